"""Refuses an include that goes up through the layers.

Usage: layers.py FILE...     with paths from the top of the project
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of src/, from the bottom up.
LAYERS = ["base", "model", "format", "async", "engine", "memory", "program", "context", "command"]
# What lies outside src/ may use every layer, but for these.
HIGHEST_ALLOWED = {"backends": "format"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">/]+)/([^">]+)[">]')


def check_file(path: Path) -> Iterator[str]:
    top = path.parts[0]
    own = path.parts[1] if top == "src" else HIGHEST_ALLOWED.get(top, LAYERS[-1])

    if own not in LAYERS:
        yield f"{path}: src/{own} is no layer; give it its place in {Path(__file__).name}"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        if not include:
            continue
        if include[1] == ".." or "../" in include[2]:
            yield f"{path}:{number}: include it by its path in src/, without .."
        elif include[1] in LAYERS[LAYERS.index(own) + 1 :]:
            yield f"{path}:{number}: {include[1]}/ is above {own}/, the highest that it may use"


def main() -> int:
    findings = [finding for path in sys.argv[1:] for finding in check_file(Path(path))]

    for finding in findings:
        print(finding)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
