# SPDX-License-Identifier: MIT
"""Each example of `vgcl explain` gives its kind of finding, and its corrected form gives none."""
import json
import re
from pathlib import Path

import pytest
from support import PROGRAMS, TOP, analyse, compile_program, vgcl

SOURCE = (TOP / "src/model/kinds.txt").read_text()
KINDS = re.findall(r"(?m)^# (\w+)", SOURCE)
PROGRAM = """#include "%(programs)s/session.h"
#include <assert.h>
#include <signal.h>
#include <unistd.h>
static cl_mem buffer;
static void launch(cl_mem argument) {
    const char *source = %(kernel)s;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof argument, &argument));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){64}, &(size_t){64}, 0, NULL, NULL));
    CHECK(clFinish(queue) | clReleaseKernel(kernel) | clReleaseProgram(program));
}
static void example(void) {
%(host)s
}
static void with_buffer(void) {
    buffer = clCreateBuffer(context, 0, 256, NULL, NULL);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 256, (int[64]){0}, 0, NULL, NULL));
    example();
    CHECK(clFinish(queue) | clReleaseMemObject(buffer));
}
int main(void) {
    if (%(uses_opencl)d)
        return run_case((struct test_case[]){{"", with_buffer}, {0}}, 2, (char *[]){"", ""});
    example();
    return 0;
}
"""


def build(entry, left_out):
    parts = {title: re.sub(r"(?m)^  [-+]", "", re.sub(rf"(?m)^  \{left_out}.*\n", "", code))
             for title, code in re.findall(r"(?m)^(Host code|Kernel):\n((?:  .*\n)+)", entry)}
    host = parts.get("Host code", "launch(buffer);")
    Path("example.c").write_text(PROGRAM % {
        "programs": PROGRAMS, "host": host, "uses_opencl": bool(re.search(r"\bcl[A-Z]|launch", host)),
        "kernel": json.dumps(f"kernel void k(global int *a) {{\n{parts.get('Kernel', '')}}}")})
    return compile_program(Path("example.c"), Path("example").resolve(), "-fno-builtin")


@pytest.mark.parametrize("kind", KINDS)
def test_example(request, kind):
    entry = vgcl("explain", kind).stdout
    options = re.search(r"Found by: vgcl run(.*)", entry)[1].split()
    if "--native" not in options:
        request.getfixturevalue("gpu_driver")
    elif "Kernel:" in entry:
        request.getfixturevalue("rewriter")
        request.getfixturevalue("oclgrind")
    faulty = analyse("run", *options, build(entry, "+"))
    assert [f["kind"] for f in faulty.findings] == [kind] or (kind, faulty.findings) == (faulty.json["live"][0]["kind"], []), faulty.text
    corrected = analyse("run", *options, build(entry, "-"))
    assert corrected.clean and not corrected.json["live"], corrected.text


def test_each_kind_of_the_trackers_is_explained():
    named = set(re.findall(r'(?m)^(?:FAULT|SUSPECT)\(\w+, "[^"]*", \w+,\s+"(\w+)"', (TOP / "src/tracker/checks.def").read_text()))
    assert len(named) > 10 and named <= set(KINDS) <= set(vgcl("explain").stdout.split())


def test_names():
    assert vgcl("explain", "leak_possiblylost").stdout == vgcl("explain", "Leak_DefinitelyLost").stdout != ""
    assert [vgcl("explain", name).returncode for name in ("Leak", "", "#")] == [2, 2, 2]


def test_reports_have_the_same_text(nvidia):
    [rule] = json.loads(vgcl("report", "--format=sarif", nvidia("malloc")).stdout)["runs"][0]["tool"]["driver"]["rules"]
    assert "Fix: free the memory" in rule["help"]["text"] in " ".join(vgcl("explain", rule["id"]).stdout.split())
    assert rule["help"]["text"] in vgcl("report", "--format=html", nvidia("malloc")).stdout
