"""Writes random text to a view in random pieces, and compares with the same text in one piece.

Usage: cut_writes.py SEED ROUNDS     in a device's directory
"""

import errno
import os
import random
import sys
from pathlib import Path

WORDS = ["0", "7", "-12", "345", "1e2", "0x1f", "2.0", '"8"', "100", "05"]
RARE_WORDS = ["2.5", "x", "#N/A", "", "1.234", "nan", "99999999999"]
SEPARATORS = [" ", "\n", "\r\n", "\r", "\t", ";", ",", ", ", " # note, 1;2\n", "\n\n"]


def make_text(chance: random.Random) -> bytes:
    separators = chance.sample(SEPARATORS, chance.randint(1, 3))
    words = WORDS + chance.sample(RARE_WORDS, chance.choice([0, 0, 1]))
    count = chance.choice([1, 3, 10, 10, 30, 600, 40000])
    text = "".join(chance.choice(words) + chance.choice(separators) for _ in range(count))
    return (chance.choice(["", "", "\ufeff"]) + text + chance.choice(["", "41"])).encode()


def outcome(view: str, pieces: list[bytes]) -> bytes | str:
    """Returns the buffer's bytes, or the message of the failure."""
    buffer = Path("buffers/x")
    buffer.write_bytes(b"previous")
    try:
        with Path(view).open("wb", buffering=0) as file:
            for piece in pieces:
                assert file.write(piece) == len(piece)
                os.close(os.dup(file.fileno()))
    except OSError as error:
        assert error.errno == errno.EINVAL, error
        assert buffer.read_bytes() == b"previous"
        return Path("error").read_text()
    return buffer.read_bytes()


def main() -> None:
    chance = random.Random(int(sys.argv[1]))
    agreed = 0
    for _ in range(rounds := int(sys.argv[2])):
        view = "buffers/x@" + chance.choice(["i16", "i32", "f32", "f64"])
        text = make_text(chance)
        cuts = sorted(chance.sample(range(len(text)), min(len(text), chance.choice([1, 4, 40]))))
        pieces = [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        whole, cut = outcome(view, [text]), outcome(view, pieces)
        refusals = [result for result in (whole, cut) if isinstance(result, str)]
        if not refusals:
            assert whole == cut, (view, text[:200], cuts)
            agreed += 1
        elif len(refusals) == 1:
            assert "can be read two ways" in refusals[0], (view, text[:200], cuts, refusals)
    assert agreed > rounds / 3, agreed


main()
