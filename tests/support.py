# SPDX-License-Identifier: MIT
"""What the tests and the benchmarks share: where things are, and how to run vgcl."""
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TESTS = Path(__file__).resolve().parent
TOP = TESTS.parent
PROGRAMS = TESTS / "programs"
DATA = TESTS / "data"
SHARED = TOP.parent / "shared"
BUILD = Path(os.environ.get("VGCL_BUILD", TOP / "build")).resolve()
VGCL = BUILD / "vgcl"
# The driver of every test that names no other. Only the tests marked any_driver must pass with another.
ICD = os.environ.get("VGCL_TEST_ICD", "/etc/OpenCL/vendors/pocl.icd")
RUSTICL_ICD = Path("/etc/OpenCL/vendors/rusticl.icd")
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")

# Each fault of planted.c, and the mark on the line that vgcl should blame for it.
BLAMED_MARK = {"malloc": "malloc", "callback": "callback", "short": "malloc", "uninit": "uninit",
               "buffer": "buffer", "event": "event", "kernel": "kernel", "program": "program",
               "queue": "queue", "context": "context", "retain": "context"}
# The faults that one run of transfers.c makes, which are also the marks of their lines.
HOST_FAULTS = ["early-write", "early-read", "early-free", "out-of-scope", "after-unmap", "backing-freed",
               "short-rect", "unset-size"]


def marked(source: str, mark: str) -> int:
    """The first line of a test program that ends in this comment."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */"))


def execute(*argv: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(a) for a in argv], capture_output=True, timeout=600, text=True,
                          errors="replace", **options)


def vgcl(*arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return execute(VGCL, *arguments, **options)


def warm_kernel_cache(*argv: object) -> None:
    """POCL compiles for the processor that Valgrind presents, and does so faster without Memcheck."""
    execute("valgrind", "--tool=none", *argv)


def compile_program(source: Path, program: Path, *flags: str) -> Path:
    compiler = "c++" if source.suffix == ".cpp" else "cc"
    subprocess.run([compiler, "-g", "-w", "-pthread", source, "-o", program, "-Wl,--as-needed",
                    "-lOpenCL", *flags], check=True)
    return program


@dataclass
class Result:
    status: int
    text: str  # both streams
    json: dict[str, Any]

    @property
    def findings(self) -> list[dict[str, Any]]:
        return self.json["findings"]

    @property
    def brief(self) -> list[tuple[str, str, int | None]]:
        return [(f["verdict"], f["kind"], (f["site"] or {}).get("line")) for f in self.findings]

    @property
    def lines(self) -> list[int | None]:
        return [line for _, _, line in self.brief]

    @property
    def clean(self) -> bool:
        return self.status == 0 and not self.findings and self.json["complete"]


def analyse(command: str, *arguments: object, **options: Any) -> Result:
    """Runs a command that reports, and checks what must hold of every report."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "report.json")
        done = vgcl(command, "--json", out, *arguments, **options)
        assert out.exists(), done.stderr
        report = json.loads(out.read_text(encoding="utf-8"))
    assert report["records"] == sum(total["records"] for total in report["totals"].values())
    return Result(done.returncode, done.stdout + done.stderr, report)
