#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Runs vgcl on real programs and libraries from Debian, and prints the table of docs/measurements.md.

A cell is the number of faults, and "wrong" unless they are on exactly the lines that the case gives.
The environment chooses the driver, and the first run on an empty kernel cache takes some minutes.
"""
import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = """clinfo clpeak hwloc-nox libhwloc-plugins ffmpeg hashcat clfft-client gegl libufo-bin ufo-filters
libclblast-dev libclfft-dev libgpuarray-dev libboost-dev libviennacl-dev
python3-opencv python3-pyopencl python3-gpyfft python3-silx"""
ENVIRONMENT = {"OPENCV_OPENCL_DEVICE": ":CPU:", "PYOPENCL_CTX": "0", "GEGL_USE_OPENCL": "cpu", "UFO_DEVICE_TYPE": "cpu"}


@dataclass
class Subject:
    name: str
    command: str  # or a source file here, and then what to link it with
    # Its argument -> the marks of the lines to blame. One in parentheses is a fault of the library's own.
    cases: dict[str, list[str]] = field(default_factory=lambda: {"": []})


SUBJECTS = [
    Subject("clinfo", "clinfo"),
    Subject("clpeak", "clpeak --kernel-latency"),
    Subject("lstopo", "lstopo-no-graphics"),
    Subject("ffmpeg", "ffmpeg -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi -i testsrc=s=322x242:d=0.2"
                      " -vf format=yuv420p,hwupload,unsharp_opencl,avgblur_opencl,hwdownload,format=yuv420p -f null -"),
    Subject("hashcat", "hashcat --force -D1 -m0 -a3 --potfile-disable --quiet 900150983cd24fb0d6963f7d28e17f72 ?l?l?l"),
    Subject("clFFT-client", "clFFT-client -c -x 256 -p 1"),
    Subject("gegl", "gegl -o out.png -- gegl:checkerboard gegl:crop width=256 height=256 gegl:box-blur"),
    Subject("ufo-launch", "ufo-launch -q dummy-data width=64 height=64 number=3 ! blur ! null"),
    Subject("CLBlast", "clblast.c -lclblast", {"correct": [], "event": ["event"]}),
    Subject("clFFT", "clfft.c -lclFFT", {"correct": [], "buffer": ["buffer"], "no-teardown": ["bake"]}),
    # It never releases the kernel with which it probes the device, and that keeps its context.
    Subject("libgpuarray", "gpuarray.c -lgpuarray", {"correct": ["(context)"], "data": ["(context)", "data"]}),
    Subject("Boost.Compute", "boost_compute.cpp", {"correct": [], "vector": ["vector"]}),
    Subject("ViennaCL", "viennacl.cpp", {"correct": [], "vector": ["vector"]}),
    Subject("OpenCV", "scripts.py opencv", {"correct": [], "leak": ["opencv"]}),
    Subject("PyOpenCL", "scripts.py pyopencl", {"correct": [], "leak": ["pyopencl"]}),
    Subject("gpyfft", "scripts.py gpyfft", {"correct": [], "leak": ["gpyfft"]}),
    # It calls PyOpenCL's all_kernels(), which retains each new kernel once more.
    Subject("silx", "scripts.py silx", {"correct": ["(silx)"]}),
]


def marked(source: Path, mark: str) -> int:
    endings = (f"/* {mark.strip('()')} */", f"# {mark.strip('()')}")
    return next(n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(endings))


def prepare(subject: Subject) -> list[str]:
    first, *rest = shlex.split(subject.command)
    source = HERE / first
    if source.suffix == ".py":
        return ["/usr/bin/python3", str(source), *rest]
    if source.suffix not in (".c", ".cpp"):
        return [first, *rest]
    subprocess.run(["cc" if source.suffix == ".c" else "c++", "-g", "-w", source, "-o", source.stem, *rest, "-lOpenCL"], check=True)
    return [f"./{source.stem}"]


def cell(vgcl: list[str], subject: Subject, command: list[str], case: str) -> str:
    out = Path("report.json")
    out.unlink(missing_ok=True)
    done = subprocess.run([*vgcl, f"--json={out}", "--", *command, *case.split()], capture_output=True, env=os.environ | ENVIRONMENT)
    report = json.loads(out.read_text()) if out.exists() else {"findings": [], "processes": [], "complete": False}
    found = sorted((f["site"] or {}).get("line") or 0 for f in report["findings"] if "leaks_with" not in f)
    marks = subject.cases[case]
    wanted = sorted(marked(HERE / subject.command.split()[0], mark) for mark in marks)
    used_opencl = any(process["opencl"] for process in report["processes"])
    if found != wanted or not report["complete"] or not used_opencl or done.returncode != bool(wanted):
        sys.stderr.buffer.write(done.stderr)
        return "wrong"
    own = sum(mark.startswith("(") for mark in marks)
    ignored = sum(entry["count"] for entry in report["ignored"])
    return f"{len(found)}" + (f" ({own} the library's)" if own else "") + (f", {ignored} objects ignored" if ignored else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"It needs these packages: {PACKAGES}")
    parser.add_argument("names", nargs="*", help="only these programs")
    parser.add_argument("--vgcl", default="vgcl")
    parser.add_argument("--options", default="--native", help="for vgcl run, as in --options='--native --guard'")
    arguments = parser.parse_args()
    vgcl = [os.path.abspath(arguments.vgcl) if "/" in arguments.vgcl else arguments.vgcl, "run", "--no-config", *shlex.split(arguments.options)]
    wrong = False

    print("| Program | As it is | With a fault switched on |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for subject in (s for s in SUBJECTS if s.name in arguments.names or not arguments.names):
            command = prepare(subject)
            plain, *faulty = ((case, cell(vgcl, subject, command, case)) for case in subject.cases)
            wrong |= any(result == "wrong" for _, result in (plain, *faulty))
            print(f"| {subject.name} | {plain[1]} |", "; ".join(f"`{case}`: {result}" for case, result in faulty), "|", flush=True)
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
