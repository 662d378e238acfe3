# SPDX-License-Identifier: MIT
"""Faults between host and device: memory in flight, kernels, arguments and failed calls."""
import json
from pathlib import Path

import pytest
from logs import error, frame, write
from support import HOST_FAULTS, PROGRAMS, analyse, marked


@pytest.fixture
def transfers(program):
    return program("transfers.c")


def line(mark):
    return marked("transfers.c", mark)


def context_lines(finding):
    return [frame.get("line") for context in finding["related"] for frame in context["stack"]]


@pytest.mark.pocl
def test_every_way_to_learn_of_completion(transfers, driver):
    """Oclgrind drops a callback that is set after the tracker has let its transfer finish."""
    result = analyse("run", "--show=all", "--gen-suppressions=made.supp", transfers, "correct")
    assert result.status == 0 and result.json["complete"], result.text
    assert "client-defined" not in result.text and "Memcheck:Addr4" not in Path("made.supp").read_text()


@pytest.mark.pocl
@pytest.mark.parametrize("timing", ["early", "late"])
def test_each_fault_is_one_finding_whatever_the_timing(transfers, timing):
    result = analyse("run", "--save=run", transfers, timing)
    assert sorted(result.lines) == sorted(map(line, HOST_FAULTS)), result.text
    assert {verdict for verdict, _, _ in result.brief} == {"user"}
    by_line = dict(zip(result.lines, result.findings))
    for fault in ("early-write", "early-read", "early-free"):
        assert by_line[line(fault)]["kind"] == "HostMemoryInUse"
        assert line(fault) - 2 in context_lines(by_line[line(fault)])
    assert by_line[line("after-unmap")]["kind"] == "UseAfterUnmap" and "--origins" in result.text
    assert analyse("report", "run").findings == result.findings


@pytest.mark.pocl
def test_waiting_for_something_else_is_no_excuse(transfers):
    assert analyse("run", transfers, "wrong-wait").lines == [line("wrong-wait")]
    assert analyse("run", "--in-flight=no", transfers, "wrong-wait").clean


@pytest.mark.pocl
def test_helpers_copies_and_small_transfers(transfers):
    result = analyse("run", transfers, "subtle")
    assert result.lines == [line(mark) for mark in ("first-caller", "copied", "small-read", "small-write")], result.text


@pytest.mark.pocl
def test_values_that_a_call_copies_from_a_destination(transfers, cold_run):
    result = analyse("run", transfers, "values")
    assert result.brief == [("user", "HostMemoryInUse", line(mark)) for mark in ("pattern", "value")], result.text


@pytest.mark.pocl
def test_overruns_into_the_padding_of_shared_memory(transfers):
    result = analyse("run", transfers, "svm")
    assert sorted(result.lines) == [line(mark) for mark in ("into-svm", "from-svm", "fill-svm", "after-svm")], result.text
    assert "past the end of shared memory, of size 8" in result.text


@pytest.mark.pocl
def test_drivers_read_of_what_a_script_freed_is_the_same_fault():
    script = PROGRAMS / "early_free.py"
    result = analyse("run", "/usr/bin/python3", "-S", script)
    [upload] = [number for number, text in enumerate(script.read_text().splitlines(), 1) if "# upload" in text]
    assert result.brief == [("user", "HostMemoryInUse", upload)], result.text


def test_changed_source_in_a_native_run(transfers):
    assert analyse("run", "--native", "--guard", transfers, "correct").clean
    assert line("early-write") - 2 in analyse("run", "--native", "--guard", transfers, "late").lines


@pytest.mark.pocl
def test_kernel_fault_is_on_its_launch(transfers, cold_run):
    # With the usual red zone, the overrun may damage Valgrind's own heap.
    result = analyse("run", "--save=run", "--valgrind-option=--redzone-size=256", transfers, "overrun")
    [finding] = result.findings
    assert result.brief == [("user", "KernelOverrun", line("launch"))] and finding["kernel"] == "inc"
    assert line("kernels-buffer") in context_lines(finding) and "_pocl_kernel_inc" in result.text

    # Memcheck's log alone still names the kernel, and a baseline of it accepts the same fault.
    [log] = Path("run").glob("memcheck.*.xml")
    Path("plain.xml").write_text(log.read_text())
    plain = analyse("report", "plain.xml")
    assert [f["kernel"] for f in plain.findings] == ["inc"] and plain.lines != result.lines
    Path("baseline.json").write_text(json.dumps(plain.json))
    assert analyse("report", "--baseline=baseline.json", "run").clean


@pytest.mark.parametrize("options", [["--native"], pytest.param([], marks=pytest.mark.pocl)])
def test_stale_kernel_argument(transfers, request, options):
    if not options:
        request.getfixturevalue("cold_run")
    result = analyse("run", *options, transfers, "stale-argument")
    assert result.brief == [("user", "UseAfterRelease", line("launch"))], result.text


def test_failed_calls_are_listed_and_are_no_finding(transfers):
    result = analyse("run", "--native", transfers, "failed-call", 5)
    assert result.clean and "CL_INVALID_VALUE" in result.text
    assert [(c["api"], c["status"], c["site"]["line"], c["count"]) for c in result.json["failed_calls"]] == [
        ("clEnqueueReadBuffer", "CL_INVALID_VALUE", line("failed"), 5)]


@pytest.mark.pocl
def test_baseline_that_was_made_with_origins(program):
    arguments = program("arguments.c")
    traced = analyse("run", "--origins", arguments, "unset")
    assert traced.json.pop("origins") and traced.lines == [marked("arguments.c", "unset")]
    # The first release's reports lack that member.
    Path("baseline.json").write_text(json.dumps(traced.json))
    assert analyse("run", "--baseline=baseline.json", arguments, "unset").clean


@pytest.mark.parametrize("library, lines", [("/cache/AB/CD/inc/64-1-1-goffs0-smallgrid/inc.so", 0), ("", 1)])
def test_function_that_a_kernel_calls_is_part_of_it(library, lines):
    """POCL's cache may be anywhere, and a text log gives no object with a line."""
    stack = [frame(name, library, lines, "tempfile_aB3dE9.cl") for name in ("helper", "_pocl_kernel_inc_workgroup")]
    [finding] = analyse("report", write("log", error("InvalidRead", "Invalid read of size 4", stack))).findings
    assert finding["kernel"] == "inc"
