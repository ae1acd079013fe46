"""Times xpufs and its peers in one run, checks every result, and prints a table for each device."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import launching
import moving
from harness import GIB, MIB, Bench


def idle(bench: Bench) -> None:
    def cpu_time() -> int:
        children = Path(f"/proc/{bench.server}/task/{bench.server}/children").read_text().split()
        stats = (
            path
            for process in (bench.server, *children)
            for path in Path(f"/proc/{process}/task").glob("*/schedstat")
        )
        return sum(int(path.read_text().split()[0]) for path in stats)

    (bench.device / "buffers/x").write_bytes(bytes(256 * MIB))
    time.sleep(6)
    before = cpu_time()
    time.sleep(2)
    share = max(cpu_time() - before, 0) / 2e9
    resident = int(Path(f"/proc/{bench.server}/statm").read_text().split()[1]) * 4096
    figures = f"{share:.2%} of a core, workers included; {resident / 1e6:.0f} MB in the server"
    print(f"| an idle mount | {figures} | |")


WORKS = {
    work.__name__: work
    for work in (
        launching.scripts,
        moving.files,
        moving.mapped,
        moving.plain,
        launching.launches,
        launching.replays,
        launching.allocations,
        moving.copies,
        launching.long_kernel,
        moving.text,
        launching.many_buffers,
        idle,
    )
}


def measure(arguments: argparse.Namespace, scratch: Path, server: int) -> None:
    mount = scratch / "mount"
    listed = [line.split()[0] for line in (mount / "devices").read_text().splitlines()[1:]]
    for name in arguments.device or listed:
        bench = Bench(mount / name, arguments.build, scratch, int(arguments.large * GIB), server)
        print(f"\n{name}: {bench.info['name']}, {bench.info['driver_version']}\n")
        print("| work | xpufs | peers, and how many times as fast xpufs is |\n| --- | --- | --- |")
        for work in arguments.only or WORKS:
            WORKS[work](bench)
            bench.clear()
        bench.ctl("reset")
        bench.control.close()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the build directory")
    parser.add_argument("--device", action="append", help="default: every device")
    parser.add_argument("--only", action="append", choices=WORKS, help="default: every work")
    parser.add_argument("--large", type=float, default=4, help="GiB of the large inputs")
    parser.add_argument("-o", default="", metavar="OPTION,...", help="mount options")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        mount = Path(directory, "mount")
        mount.mkdir()
        server = subprocess.Popen([arguments.build / "xpufs", "-f", "-o", arguments.o, mount])
        try:
            while not mount.is_mount() and server.poll() is None:
                time.sleep(0.01)
            measure(arguments, Path(directory), server.pid)
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main()
