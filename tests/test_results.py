# SPDX-License-Identifier: MIT
"""What a device brings back is initialised unless nothing wrote it, and what it owes is no leak."""
import sys

import pytest
from support import PROGRAMS, analyse, execute, marked


@pytest.fixture
def results(program):
    return program("results.c")


def line(mark):
    return marked("results.c", mark)


def related(finding):
    return [(each["role"], each["site"]["line"]) for each in finding["related"]]


def test_what_a_gpu_computed_is_initialised(gpu_driver, results):
    execute("valgrind", "--log-file=plain.log", results, "computed")
    assert analyse("report", "plain.log").lines == [line("use")]
    assert analyse("run", results, "computed").clean


@pytest.mark.parametrize("driver", ["gpu", pytest.param("pocl", marks=pytest.mark.pocl)])
def test_what_nothing_wrote_names_its_buffer(request, results, driver):
    if driver == "gpu":
        request.getfixturevalue("gpu_driver")
    result = analyse("run", results, "unwritten")
    assert result.brief == [("user", "UninitCondition", line(mark)) for mark in ("second-half", "mapped")], result.text
    assert related(result.findings[0]) == [("creation", line("half-written")), ("command", line("back"))]
    assert related(result.findings[1])[0] == ("creation", line("new"))


@pytest.mark.pocl
def test_in_a_plain_log_a_value_from_the_drivers_memory_is_a_suspect(results):
    execute("valgrind", "--track-origins=yes", "--log-file=plain.log", results, "unwritten")
    result = analyse("report", "plain.log")
    assert result.brief == [("suspect", "UninitCondition", line(mark)) for mark in ("second-half", "mapped")], result.text


@pytest.mark.parametrize("options, delay", [([], None), ([], "300"), (["--native"], "20")])
def test_releases_that_a_callback_owes_are_no_leak(gpu_driver, results, monkeypatch, options, delay):
    if delay:
        monkeypatch.setenv("GPU_DRIVER_DELAY", delay)
    result = analyse("run", *options, results, "owed", 20)
    assert line("first") in result.lines and {finding["count"] for finding in result.findings} == {1}, result.text


def test_a_user_events_callback_is_owed_too(gpu_driver, results, monkeypatch):
    monkeypatch.setenv("GPU_DRIVER_DELAY", "700")
    result = analyse("run", results, "signalled")
    assert result.clean, result.text


@pytest.mark.parametrize("uses", [[], ["use"]])
def test_script_that_uses_what_nothing_wrote(gpu_driver, uses):
    result = analyse("run", sys.executable, "-S", PROGRAMS / "unwritten.py", *uses)
    assert [(verdict, line) for verdict, _, line in result.brief] == [("suspect", marked("unwritten.py", "read"))] * len(uses)
