#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""vgcl's speed, as ratios of commands timed in turn. `make bench` runs all of it.

Arguments choose parts: report, native, run, churn, merge. Needs xmllint, GNU time and 2 GB in /tmp.
"""
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import BUILD, POCL_ICD, PROGRAMS, VGCL, compile_program, execute  # noqa: E402

Command = list[object]
MEMCHECK: Command = ["valgrind", "--leak-check=full", "--show-leak-kinds=all", "--keep-debuginfo=yes"]


def seconds(command: Command) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode not in (0, 1):
        sys.exit(f"{command} failed: {done.stderr.decode()}")
    return time.perf_counter() - start


def peak_mib(command: Command) -> float:
    return int(execute("/usr/bin/time", "-f", "%M", *command).stderr.split()[-1]) / 1024


def compare(title: str, ours: Command, other: Command, rounds: int) -> float:
    """Prints the median ratio, and returns the median difference in seconds."""
    seconds(ours)
    pairs = [(seconds(ours), seconds(other)) for _ in range(rounds)]
    ratios = sorted(a / b for a, b in pairs)
    first, second = (statistics.median(side) for side in zip(*pairs))
    print(f"{title}: {statistics.median(ratios):.2f} (from {ratios[0]:.2f} to {ratios[-1]:.2f}; "
          f"{first:.3f} s against {second:.3f} s)", flush=True)
    return first - second


def built(name: str) -> Path:
    return compile_program(PROGRAMS / f"{name}.c", Path(name).resolve())


def captured(name: str, *options: str) -> Path:
    """Memcheck's log of planted.c on POCL, with a warm kernel cache."""
    command = [*MEMCHECK, "--num-callers=50", "--gen-suppressions=all", *options, built("planted"), "buffer"]
    seconds(command)
    seconds(command)
    return Path(name)


def report() -> None:
    log = captured("1.xml", "--xml=yes", "--xml-file=1.xml")
    data = log.read_bytes()
    start, end = data.index(b"<error>"), data.index(b"<errorcounts>")
    for copies in (1, 10, 10**9 // (end - start) + 1):
        big = Path(f"{copies}.xml")
        with big.open("wb") as out:
            out.writelines([data[:start], *[data[start:end]] * copies, data[end:]])
        ours = [VGCL, "report", big]
        compare(f"report / xmllint --stream, {big.stat().st_size / 1e6:.0f} MB, {peak_mib(ours):.0f} MiB",
                ours, ["xmllint", "--stream", "--noout", big], 9 if copies == 1 else 3)
    compare("report, ten times the input / once", [VGCL, "report", "10.xml"], [VGCL, "report", log], 5)


def native() -> None:
    bare = [built("planted"), "none", 20000]
    compare("run --native / bare, planted none 20000", [VGCL, "run", "--native", *bare], bare, 11)
    compare("the same with --guard", [VGCL, "run", "--native", "--guard", *bare], bare, 5)
    bare = [built("handles"), "churn", 4000000]
    extra = compare("run --native / bare, only creates and releases", [VGCL, "run", "--native", *bare], bare, 7)
    print(f"cost of a call that creates or releases: {extra / 8:.3f} microseconds")
    bare = [built("handles"), "crowd", 250000]
    compare("the same on sixteen threads", [VGCL, "run", "--native", *bare], bare, 7)


def run() -> None:
    program = [built("planted"), "none", 200]
    plain = ["valgrind", "--leak-check=full", *program]
    seconds(plain)
    compare("run / valgrind --leak-check=full", [VGCL, "run", *program], plain, 5)
    compare("run --guard / the same", [VGCL, "run", "--guard", *program], plain, 3)


def churn() -> None:
    for objects in (1000, 1000000):
        directory = Path(tempfile.mkdtemp(dir=".")).resolve()
        bare = [built("handles"), "churn", objects]
        tracked = ["env", f"LD_PRELOAD={BUILD}/.libs/libvgcl-track.so", f"VGCL_TRACK_DIR={directory}", *bare]
        extra = peak_mib(tracked) - peak_mib(bare)
        used = sum(len(log.read_bytes().rstrip(b"\0")) for log in directory.iterdir())
        print(f"{objects:,} objects: tracker adds {extra:.1f} MiB, and uses {used:,} bytes of its log")


def merge() -> None:
    raw = re.findall(r"(?ms)^\{\n.*?^\}\n", captured("raw.log", "--log-file=raw.log").read_text())
    Path("raw.supp").write_text("".join(raw[n % len(raw)] for n in range(5000)))
    compare("merge / sort -u, 5,000 generated rules", [VGCL, "merge", "raw.supp"], ["sort", "-u", "raw.supp"], 15)
    chance = random.Random(1)
    for count in (5000, 50000):
        with open(f"{count}.supp", "w") as out:
            for n in range(count):
                frames = "".join(f"fun:f{chance.randrange(300)}\n" for _ in range(chance.randrange(2, 10)))
                out.write(f"{{\nr\nMemcheck:Leak\nfun:malloc\n{'...' * (n % 9 == 0)}\n{frames}fun:g{n}_*\n}}\n")
    compare("merge, 50,000 distinct rules / 5,000", [VGCL, "merge", "50000.supp"], [VGCL, "merge", "5000.supp"], 5)


def main() -> None:
    parts = {part.__name__: part for part in (report, native, run, churn, merge)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(OCL_ICD_VENDORS=POCL_ICD, LC_ALL="C", XDG_DATA_HOME=scratch)
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
