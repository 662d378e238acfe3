# SPDX-License-Identifier: MIT
"""The line to fix, where the creating call is not it: unmatched retains, crashes, stripped code."""
import json
import re
import signal
from pathlib import Path

import pytest
from support import analyse, execute, marked, vgcl


def line(mark):
    return marked("retains.cpp", mark)


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("fault, marks, doubtful", [
    ("keep", ["keep"], False), ("copy", ["copy"], False), ("early", ["early"], False), ("two", ["keep", "copy"], False),
    ("either", ["first", "second"], True), ("captured", ["keep"], False), ("created", [], False)])
def test_unmatched_retain(program, optimisation, fault, marks, doubtful):
    result = analyse("run", "--native", program("retains.cpp", optimisation), fault)
    [finding] = result.findings
    assert [frame["line"] for frame in finding["unmatched"]] == [line(mark) for mark in marks]
    assert finding.get("unmatched_doubtful", False) == doubtful
    assert finding["site"]["line"] == line("created") and line("acquire") in [r["line"] for r in finding["retains"]]
    assert f"retains.cpp:{line(marks[0] if marks and not doubtful else 'created')}: error" in result.text
    assert f"retains.cpp:{line('acquire')})" not in result.text


def test_tail_call_does_not_hide_the_retain(program):
    [finding] = analyse("run", "--native", program("retains.cpp", "-O2"), "tail").findings
    assert line("tail") in [frame["line"] for frame in finding["unmatched"]]


def test_release_in_another_thread_may_be_the_retains(program):
    result = analyse("run", "--native", program("retains.cpp", "-O0"), "handed-over")
    [finding] = result.findings
    assert finding["unmatched_doubtful"] and f"retains.cpp:{line('raw')}: error" in result.text


def test_one_retain_of_several_objects(program):
    result = analyse("run", "--native", program("retains.cpp", "-O0"), "several")
    [finding] = result.findings
    assert finding["count"] == 2 and f"retains.cpp:{line('keep')}: error" in result.text
    assert f"(retains.cpp:{line('caller')})" in result.text


def test_balanced_retains(program):
    assert analyse("run", "--native", program("retains.cpp", "-O0"), "none").clean


def test_every_format_leads_with_the_retain(program):
    vgcl("run", "--native", "--save=saved", program("retains.cpp", "-O0"), "keep")
    [result] = json.loads(vgcl("report", "--format=sarif", "saved").stdout)["runs"][0]["results"]
    assert [[place["physicalLocation"]["region"]["startLine"] for place in result[key]]
            for key in ("locations", "relatedLocations")] == [[line("keep")], [line("created")]]
    page = json.loads(re.search(r'id="report"[^>]*>(.*?)</script>', vgcl("report", "--format=html", "saved").stdout, re.S)[1])
    assert [(f["lead"]["line"], "/* keep */" in f["source"]) for f in page["findings"]] == [(line("keep"), True)]


def test_native_crash_names_the_call(program):
    result = analyse("run", "--native", "--save=saved", program("retains.cpp", "-O0"), "crash")
    assert (result.status, result.brief) == (128 + signal.SIGSEGV, [("suspect", "FatalSignal", line("crash"))])
    assert result.findings[0]["api"] == "clFinish" and analyse("report", "saved").findings == result.findings


def test_native_crash_outside_any_call(program):
    result = analyse("run", "--native", program("retains.cpp", "-O0"), "abort")
    assert result.brief == [("suspect", "FatalSignal", None)] and "no OpenCL call was in progress" in result.text


def test_crash_of_a_scripts_child_names_the_call(program):
    result = analyse("run", "--native", "sh", "-c", '"$0" crash; true', program("retains.cpp", "-O0"))
    assert result.status == 3 and f"during clFinish at retains.cpp:{line('crash')}" in result.text


@pytest.mark.parametrize("wrapper, case", [(["timeout", 100], "crash"), (["sh", "-c", '"$0" "$1" || exit'], "crash"),
                                           ([], "handled")])
def test_crash_behind_a_wrapper_or_a_handler(program, wrapper, case):
    result = analyse("run", "--native", *wrapper, program("retains.cpp", "-O0"), case)
    assert result.brief == [("suspect", "FatalSignal", line(case))]


def test_stripped_frame_works_with_addr2line(program):
    whole = program("escapes.c")
    execute("strip", "-o", "stripped", whole)
    result = analyse("run", "--native", Path("stripped").resolve(), "leak")
    [site] = [finding["site"] for finding in result.findings]
    assert f"escapes.c:{marked('escapes.c', 'leak')}" in execute("addr2line", "-e", whole, site["offset"]).stdout
    assert f"Build ID: {site['build_id']}" in execute("readelf", "-n", whole).stdout
    assert f"stripped+{site['offset']}: error" in result.text and site["build_id"] in result.text
