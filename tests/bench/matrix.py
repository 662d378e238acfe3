#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs a program's faults under `vgcl run`, and prints one row of a driver table.

The environment chooses the driver (OCL_ICD_VENDORS) and the loader (LD_LIBRARY_PATH). A cell is
the number of findings, and "wrong" if they are not exactly those that the case should give.
"""
import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support import BLAMED_MARK, HOST_FAULTS, PROGRAMS, marked  # noqa: E402

# For each program: vgcl's options and the case, and the marks of the lines to be blamed.
TABLES: dict[str, dict[str, list[str]]] = {
    "planted.c": {"none": [], **{fault: [mark] for fault, mark in BLAMED_MARK.items()}},
    "transfers.c": {"correct": [], "early": HOST_FAULTS, "late": HOST_FAULTS, "stale-argument": ["launch"],
                    "--native --guard overrun": ["launch"]},
}


def cell(command: list[str], source: str, program: str, column: str, scratch: Path) -> str:
    *options, case = column.split()
    out = scratch / f"{column}.json"
    done = subprocess.run([*command, *options, "--json", str(out), "--", program, case], capture_output=True)
    if not out.exists():
        sys.exit(done.stderr.decode(errors="replace"))
    report = json.loads(out.read_text())
    found = sorted((f["verdict"], (f["site"] or {}).get("line") or 0) for f in report["findings"])
    wanted = sorted(("user", marked(source, mark)) for mark in TABLES[source][column])
    ended_well = report["complete"] and done.returncode == bool(wanted)
    # A driver may crash on a stale argument.
    if found == wanted and report["tracked"] and (ended_well or case == "stale-argument"):
        return str(len(found))
    sys.stderr.buffer.write(done.stderr)
    return "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("label", help="the row's first cell")
    parser.add_argument("--source", choices=TABLES, default="planted.c")
    parser.add_argument("--vgcl", default="vgcl")
    parser.add_argument("--valgrind", default="valgrind")
    parser.add_argument("--program", help="the source, built already")
    parser.add_argument("--jobs", type=int, default=1, help="how many cases to run at once")
    arguments = parser.parse_args()
    command = [arguments.vgcl, "run", "--no-calibration", f"--valgrind={arguments.valgrind}"]
    source, columns = arguments.source, TABLES[arguments.source]

    with tempfile.TemporaryDirectory() as scratch:
        program = arguments.program or f"{scratch}/program"
        if not arguments.program:
            subprocess.run(["cc", "-g", "-w", PROGRAMS / source, "-o", program, "-lOpenCL"], check=True)
        with ThreadPoolExecutor(arguments.jobs) as pool:
            cells = list(pool.map(lambda column: cell(command, source, program, column, Path(scratch)), columns))
    for row in (["Driver, loader", *columns], ["---"] * (len(columns) + 1), [arguments.label, *cells]):
        print("|", " | ".join(row), "|")
    return int("wrong" in cells)


if __name__ == "__main__":
    sys.exit(main())
