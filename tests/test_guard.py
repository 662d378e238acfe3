# SPDX-License-Identifier: MIT
"""--guard finds a kernel's writes outside a buffer, and the program cannot tell that it is there."""
import json
from pathlib import Path

import pytest
from support import RUSTICL_ICD, analyse, execute, marked, warm_kernel_cache


def guarded(*command):
    return analyse("run", "--native", "--guard", *command)


def overruns(result):
    return [(f["site"]["line"], f["count"], f["summary"])
            for f in result.findings if f["kind"] == "KernelOverrun"]


def uncovered(result):
    return [note for note in result.json["notes"] if "--guard" in note]


@pytest.mark.any_driver
@pytest.mark.parametrize("case, mark, count, where", [
    ("after", "after", 3, "96 bytes past the end"),
    ("before", "before", 1, "8 bytes before the start"),
    ("one-byte", "one-byte", 1, "1 byte past the end"),
    ("part", "part", 1, "12 bytes past the end"),
    ("backlog", "backlog", 1, "96 bytes past the end"),
    ("gated", "gated", 1, "96 bytes past the end"),
    ("queues", "chain", 12, "96 bytes past the end"),
    ("polled", "polled", 1, "96 bytes past the end"),
    ("abandoned", "abandoned", 1, "96 bytes past the end"),
    ("cut-short", "cut-short", 1, "96 bytes past the end"),
])
def test_the_guilty_launch_alone_is_blamed(driver, program, case, mark, count, where):
    result = guarded(program("overruns.c"), case)
    assert overruns(result) == [
        (marked("overruns.c", mark), count, f"kernel fill wrote up to {where} of argument 1 (a)")]


@pytest.mark.any_driver
def test_a_second_overrun_with_the_same_values_is_found(driver, program):
    result = guarded(program("overruns.c"), "twice")
    [finding] = result.findings
    assert [place["site"]["line"] for place in (finding, finding["related"][-1])] == [marked("overruns.c", mark) for mark in ("twice", "again")]


@pytest.mark.any_driver
@pytest.mark.parametrize("apart", [1, 512])
def test_a_copy_from_margin_to_margin_is_found(driver, program, apart):
    [finding] = guarded(program("overruns.c"), "copied", apart).findings
    assert finding["kernel"] == "copy" and finding["argument"]["index"] == 1


def test_an_overrun_through_the_margin_is_one_finding(driver, program):
    assert guarded(program("overruns.c"), "far").lines == [marked("overruns.c", "far")]


@pytest.mark.pocl
def test_memcheck_still_sees_a_read_past_the_end(program):
    warm_kernel_cache(program("overruns.c"), "read")
    [finding] = analyse("run", "--guard", program("overruns.c"), "read").findings
    assert finding["site"]["line"] == marked("overruns.c", "read")
    assert finding["summary"].startswith("kernel copy read past the end of argument 0")


def test_very_many_buffers_leave_room_for_a_thread(program):
    result = guarded(program("overruns.c"), "crowded", 140000)
    assert [found[0] for found in overruns(result)] == [marked("overruns.c", "crowded")]
    assert "narrow" in uncovered(result)[0]


@pytest.mark.parametrize("options, mark", [(["--native"], "map"), pytest.param([], "past-map", marks=pytest.mark.pocl)])
def test_the_hosts_write_past_a_map_is_a_fault(program, options, mark):
    [finding] = analyse("run", "--guard", *options, program("overruns.c"), "mapped").findings
    assert finding["verdict"] == "user"
    assert marked("overruns.c", mark) in [frame.get("line") for frame in finding["stack"]]


@pytest.mark.any_driver
def test_threads_that_release_without_waiting(program):
    result = guarded(program("overruns.c"), "threads", 200)
    assert [found[:2] for found in overruns(result)] == [(marked("overruns.c", "work"), 200)]
    assert len(result.findings) == 1 and not uncovered(result)


@pytest.mark.parametrize("case, reason", [
    ("borrowed", "the program's own memory"),
    ("never-run", "never ended"),
])
def test_what_is_not_covered_is_noted(program, case, reason):
    result = guarded(program("overruns.c"), case)
    [note] = uncovered(result)
    assert reason in note and not overruns(result)


@pytest.mark.parametrize("case", ["flags", "sizes", "transfers", "parts", "image", "kernels", "events",
                                  "cancelled", "lifetimes", "callback", "refused", "probed", "handover",
                                  "migrated"])
def test_the_program_cannot_tell(driver, program, case):
    plain = execute(program("observer.c"), case)
    result = guarded(program("observer.c"), case)
    assert plain.returncode == 0 and plain.stdout and result.text.startswith(plain.stdout)
    assert result.clean


@pytest.mark.any_driver
def test_pinned_memory_keeps_no_context_alive(program, monkeypatch):
    """POCL needs none, and Oclgrind has no callback for the end of a context."""
    if not RUSTICL_ICD.exists():
        pytest.skip("needs rusticl")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(RUSTICL_ICD))
    result = guarded(program("observer.c"), "ended")
    assert [line.split()[1] for line in result.text.splitlines()[:2]] == ["0", "1"] and result.clean


def test_saved_run_has_the_argument_and_the_size_of_its_buffer(program):
    guarded("--save=run", program("overruns.c"), "after")
    [tracked] = json.loads(Path("run/run.json").read_text())["tracked"]
    assert [(each["argument_name"], each["buffer_size"]) for each in tracked["diagnostics"]] == [("a", 4000)]
