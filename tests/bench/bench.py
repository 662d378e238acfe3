#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""vgcl's speed, as ratios of commands timed in turn. `make bench` runs all of it.

Arguments choose parts: report, native, run, transfers, order, kernels, sanitizer, churn, merge, distinct, memory.
--only=REGEX runs only the rows whose titles match. Needs xmllint, GNU time and 2 GB in /tmp.
"""
import argparse
import itertools
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import distinct_work  # noqa: E402
from support import BUILD, ICD, PROGRAMS, RUSTICL_ICD, VGCL, compile_program, execute  # noqa: E402

Command = list[object]
MEMCHECK: Command = ["valgrind", "--leak-check=full", "--show-leak-kinds=all", "--keep-debuginfo=yes"]
OPTIONS = argparse.Namespace(only="", side=512, driver=ICD)


def wanted(title: str) -> bool:
    return re.search(OPTIONS.only, title) is not None


def verdict(ratio: float, target: float | None) -> str:
    return "" if target is None else f"; target {target}, {'met' if ratio <= target else 'MISSED'}"


def seconds(command: Command) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode not in (0, 1):
        sys.exit(f"{command} failed: {done.stderr.decode()}")
    return time.perf_counter() - start


def peak_mib(command: Command) -> float:
    return int(execute("/usr/bin/time", "-f", "%M", *command).stderr.split()[-1]) / 1024


def compare(title: str, ours: Command, other: Command, rounds: int, target: float | None = None) -> float | None:
    """Prints the median ratio, and returns the median difference in seconds; None for a row not wanted."""
    if not wanted(title):
        return None
    seconds(ours)
    pairs = [(seconds(ours), seconds(other)) for _ in range(rounds)]
    ratios = sorted(a / b for a, b in pairs)
    ratio = statistics.median(ratios)
    first, second = (statistics.median(side) for side in zip(*pairs))
    print(f"{title}: {ratio:.2f} (from {ratios[0]:.2f} to {ratios[-1]:.2f}; "
          f"{first:.3f} s against {second:.3f} s{verdict(ratio, target)})", flush=True)
    return first - second


def built(name: str, *flags: str) -> Path:
    return compile_program(PROGRAMS / f"{name}.c", Path(name).resolve(), *flags)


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
                ours, ["xmllint", "--stream", "--noout", big], 9 if copies == 1 else 3, 0.35)
    compare("report, ten times the input / once", [VGCL, "report", "10.xml"], [VGCL, "report", log], 5, 12)


def native() -> None:
    bare = [built("planted"), "none", 20000]
    compare("run --native / bare, planted none 20000", [VGCL, "run", "--native", *bare], bare, 11)
    compare("the same with --guard", [VGCL, "run", "--native", "--guard", *bare], bare, 5)
    bare = [built("handles"), "churn", 4000000]
    extra = compare("run --native / bare, only creates and releases", [VGCL, "run", "--native", *bare], bare, 7)
    if extra is not None:
        print(f"cost of a call that creates or releases: {extra / 8:.3f} microseconds")
    bare = [built("handles"), "crowd", 250000]
    compare("the same on sixteen threads", [VGCL, "run", "--native", *bare], bare, 7)


def run() -> None:
    program = [built("planted"), "none", 200]
    plain = ["valgrind", "--leak-check=full", *program]
    seconds(plain)
    compare("run / valgrind --leak-check=full", [VGCL, "run", *program], plain, 5)
    compare("run --guard / the same", [VGCL, "run", "--guard", *program], plain, 3)


def transfers() -> None:
    for case, natively, in_valgrind in (("small", 10000, 500), ("large", 40, 10)):
        bare = [built("traffic"), case, natively]
        compare(f"run --native / bare, traffic {case} {natively}", [VGCL, "run", "--native", *bare], bare, 7, 1.10)
        program = [built("traffic"), case, in_valgrind]
        compare(f"run / valgrind --leak-check=full, traffic {case} {in_valgrind}", [VGCL, "run", *program],
                ["valgrind", "--leak-check=full", *program], 3, 1.15)


def order() -> None:
    program = built("backlog")
    for case, work, size in (("tiles", "commands outstanding", 100000), ("held", "commands held back", 100000),
                             ("fan", "events in one wait list", 30000), ("queues", "queues", 3000),
                             ("buffers", "buffers", 10000)):
        ours: Command = [VGCL, "run", "--native", program, case]
        compare(f"run --native, {size:,} {work} / a tenth", [*ours, size], [*ours, size // 10], 5, 12)
    bare: Command = [program, "frames", 100000]
    compare("run --native / bare, small transfers in two queues", [VGCL, "run", "--native", *bare], bare, 7, 1.10)
    bare = [built("traffic"), "small", 10000]
    compare("run --native --check=order / bare, traffic small 10000",
            [VGCL, "run", "--native", "--check=order", *bare], bare, 7)
    if wanted(title := "memory of run --native, 500,000 frames / 5,000"):
        short, long = (peak_mib([VGCL, "run", "--native", program, "frames", frames]) for frames in (5000, 500000))
        print(f"{title}: {long / short:.2f} ({long:.1f} MiB against {short:.1f} MiB{verdict(long / short, 1.02)})")


def kernels() -> None:
    """The program times its own launches, so that building them does not count."""
    cases = (("add", OPTIONS.side), ("multiply", OPTIONS.side), ("launch", 20), ("launch", 5000), ("sgemm", OPTIONS.side))
    for check, (case, size) in itertools.product(("bounds", "unwritten", "races"), cases):
        if not wanted(title := f"--check={check} / bare, {case} {size}"):
            continue
        bare = [built("gemm", "-lclblast") if case == "sgemm" else built("kernel_speed"), case, size]
        pairs = [[float(execute(*prefix, *bare).stdout) for prefix in ([VGCL, "run", "--native", f"--check={check}"], [])]
                 for _ in range(3)]
        ours, other = (statistics.median(side) for side in zip(*pairs))
        print(f"{title}: {ours / other:.2f} ({ours * 1e6:.1f} against {other * 1e6:.1f} microseconds)", flush=True)
    if shutil.which("ffmpeg"):
        bare = ("ffmpeg -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi -i testsrc=s=640x480:d=2 "
                "-vf format=yuv420p,hwupload,unsharp_opencl,hwdownload,format=yuv420p -f null -").split()
        compare("--check=bounds / bare, ffmpeg's unsharp_opencl", [VGCL, "run", "--native", "--check=bounds", *bare], bare, 3)


def sanitizer() -> None:
    ordinary = built("planted")
    checked = compile_program(PROGRAMS / "planted.c", Path("planted-asan").resolve(), "-fsanitize=address")
    seconds([checked, "none", 1])
    for iterations in (200, 20000):
        bare = [checked, "none", iterations]
        compare(f"run / bare, built with ASan, planted none {iterations}", [VGCL, "run", *bare], bare, 7, 1.5)
    if RUSTICL_ICD.exists():
        rusticl: Command = ["env", "RUSTICL_ENABLE=llvmpipe", f"OCL_ICD_VENDORS={RUSTICL_ICD}"]
        compare("the same on rusticl, planted none 200", [*rusticl, VGCL, "run", checked, "none", 200],
                [*rusticl, checked, "none", 200], 5)
    compare("run with ASan / run with Memcheck, planted none 200",
            [VGCL, "run", checked, "none", 200], [VGCL, "run", ordinary, "none", 200], 3)


def churn() -> None:
    for objects in (1000, 1000000):
        if not wanted(f"{objects:,} objects"):
            continue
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


def distinct() -> None:
    """Each row is a command for a size of work, in which no two stacks or rules are alike."""
    log, rules = distinct_work.log, distinct_work.rules
    rows: dict[str, Callable[[int], Command]] = {
        "report, findings in one source file": lambda n: ["report", log("one-file", n)],
        "diff, findings in one function": lambda n: ["diff", log("one-function", n), log("one-function", n, 10)],
        "diff, growing vendor sites": lambda n: [
            "diff", "--iterations=1,10", log("vendor-sites", n), log("vendor-sites", n, 10)],
        "suppress, vendor stacks": lambda n: ["suppress", log("vendor", 2 * n)],
        "--suppressions, rules and records": lambda n: ["report", f"--suppressions={rules(n)}", log("vendor", n)],
        "lint --against, rules and records": lambda n: ["lint", f"--against={log('vendor', n)}", rules(n)],
        "merge --prune, rules and records": lambda n: ["merge", f"--prune={log('vendor', n)}", rules(n)],
        "--suppressions, common names between dots": lambda n: [
            "report", "--suppressions", *distinct_work.common_names(n)],
        "merge, short runs between wildcards": lambda n: ["merge", distinct_work.starred_rules(n)],
        "report, processes with a finding each": lambda n: ["report", distinct_work.processes(n)],
        "run --native, stacks that retain a context": lambda n: [
            "run", "--native", distinct_work.retainer(), 5 * n],
    }
    for name, command in rows.items():
        title = f"{name}, ten times as many / once"
        if wanted(title):
            compare(title, [VGCL, *command(10000)], [VGCL, *command(1000)], 5, 12)


def memory() -> None:
    log = distinct_work.log("user", 50000)
    seconds([VGCL, "report", "--json=many.json", log])
    text = peak_mib([VGCL, "report", log])
    for option in ("--format=sarif", "--baseline=many.json"):
        title = f"memory of report {option} / text, 50,000 findings"
        if wanted(title):
            peak = peak_mib([VGCL, "report", option, log])
            print(f"{title}: {peak / text:.2f} ({peak:.0f} MiB against {text:.0f} MiB{verdict(peak / text, 2)})")


def main() -> None:
    parts = {part.__name__: part for part in (report, native, run, transfers, order, kernels, sanitizer, churn, merge,
                                              distinct, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="REGEX")
    parser.add_argument("--side", type=int, help="of the kernels' matrices")
    parser.add_argument("--driver", metavar="ICD", help="instead of POCL")
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.parse_args(namespace=OPTIONS)
    if unknown := set(OPTIONS.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(OCL_ICD_VENDORS=OPTIONS.driver, LC_ALL="C", XDG_DATA_HOME=scratch)
        for name in OPTIONS.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
