#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs each fault of planted.c under `vgcl run`, and prints one row of the driver table.

The environment chooses the driver (OCL_ICD_VENDORS) and the loader (LD_LIBRARY_PATH). A cell is
the number of findings, and "wrong" if they are not exactly the one that the fault should give.
"""
import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import BLAMED_MARK, PROGRAMS, marked  # noqa: E402


def cell(command: list[str], program: str, fault: str, scratch: Path) -> str:
    out = scratch / f"{fault}.json"
    done = subprocess.run([*command, "--json", str(out), "--", program, fault], capture_output=True)
    if not out.exists():
        sys.exit(done.stderr.decode(errors="replace"))
    report = json.loads(out.read_text())
    found = [(f["verdict"], (f["site"] or {}).get("line")) for f in report["findings"]]
    wanted = [("user", marked("planted.c", BLAMED_MARK[fault]))] if fault != "none" else []
    if found == wanted and report["tracked"] and report["complete"] and done.returncode == len(wanted):
        return str(len(found))
    sys.stderr.buffer.write(done.stderr)
    return "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("label", help="the row's first cell")
    parser.add_argument("--vgcl", default="vgcl")
    parser.add_argument("--valgrind", default="valgrind")
    parser.add_argument("--program", help="planted.c, built already")
    parser.add_argument("--jobs", type=int, default=1, help="how many faults to run at once")
    arguments = parser.parse_args()
    command = [arguments.vgcl, "run", "--no-calibration", f"--valgrind={arguments.valgrind}"]
    faults = ["none", *BLAMED_MARK]

    with tempfile.TemporaryDirectory() as scratch:
        program = arguments.program or f"{scratch}/planted"
        if not arguments.program:
            subprocess.run(["cc", "-g", PROGRAMS / "planted.c", "-o", program, "-lOpenCL"], check=True)
        with ThreadPoolExecutor(arguments.jobs) as pool:
            cells = list(pool.map(lambda fault: cell(command, program, fault, Path(scratch)), faults))
    for row in (["Driver, loader", *faults], ["---"] * (len(faults) + 1), [arguments.label, *cells]):
        print("|", " | ".join(row), "|")
    return int("wrong" in cells)


if __name__ == "__main__":
    sys.exit(main())
