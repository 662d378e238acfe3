# SPDX-License-Identifier: MIT
"""Diffs, and growth in native runs."""
import subprocess
import time
from pathlib import Path

import pytest
from logs import error, frame, leak, write
from support import VGCL, analyse, execute, marked, vgcl

MAIN = frame("main", line=90)
POCL = frame(None, "/usr/lib/libpocl.so.2")


def test_new_and_fixed(nvidia):
    vgcl("report", "--json=old.json", nvidia("malloc"))
    for old in (nvidia("malloc"), "old.json"):
        result = analyse("diff", old, nvidia("callback"))
        assert result.status == 1
        assert [(f["change"], f["site"]["line"]) for f in result.findings] == [("new", 34), ("fixed", 83)]


def test_new_caller_of_a_helper_is_new():
    first, second = (leak(frame("helper", line=3), frame(name, line=n), MAIN) for name, n in (("a", 10), ("b", 20)))
    old, new = write("old.xml", first), write("new.xml", first, second)
    assert [f["change"] for f in analyse("diff", old, new).findings] == ["new"]
    assert analyse("diff", new, new).clean


def test_another_kind_of_fault_on_a_line_is_new():
    read, written = (error(f"Invalid{kind}", f"Invalid {kind.lower()} of size 4", [MAIN]) for kind in ("Read", "Write"))
    result = analyse("diff", write("old.xml", read), write("new.xml", read, written))
    assert (result.status, [f["change"] for f in result.findings]) == (1, ["new"])


def test_what_was_not_looked_for_is_not_fixed(host, host_log):
    execute("valgrind", "--leak-check=no", "--log-file=unchecked", host, "lose")
    vgcl("run", "--native", "--save=native", host, "lose")
    for new in ("unchecked", "native"):
        result = analyse("diff", host_log("xml", "lose"), new)
        assert not result.findings and "1 of the old findings may still be there" in result.text


def test_correct_program_does_not_grow(nvidia):
    assert analyse("diff", "--iterations=3,30", nvidia("none"), nvidia("none-30")).clean


@pytest.mark.parametrize("blocks, rates", [(12, []), (17, []), (37, [(100, 700)])], ids=["wobble", "cache", "growth"])
def test_rate_is_told_from_one_time_cost(blocks, rates):
    old, new = (write(f"{n}.xml", leak(POCL, MAIN, kind="StillReachable", size=100 * n, blocks=n)) for n in (10, blocks))
    result = analyse("diff", "--iterations=3,30", old, new)
    assert [(f["bytes_per_iteration"], f["one_time_bytes"]) for f in result.findings] == rates
    assert result.status == len(rates)


@pytest.mark.pocl
def test_cold_kernel_cache_is_not_growth(cold_run, planted_run):
    warm = planted_run("none")
    assert analyse("diff", "--iterations=3,30", cold_run, warm).clean
    assert analyse("diff", "--iterations=3,30", warm, cold_run).clean


def test_a_few_new_paths_in_a_driver_are_not_growth():
    def run(paths):
        return write(f"{paths}.xml", *(leak(*[POCL] * depth, MAIN, kind="StillReachable", size=9000) for depth in range(1, paths)))
    assert analyse("diff", "--iterations=3,30", run(4), run(9)).clean


def test_compiling_in_each_iteration_is_growth():
    compiler = frame("llvm::Module::Module", "/usr/lib/libLLVM-15.so.1")
    old, new = (write(f"{n}.xml", leak(compiler, POCL, MAIN, size=80 * n, blocks=n)) for n in (3, 30))
    assert [f["bytes_per_iteration"] for f in analyse("diff", "--iterations=3,30", old, new).findings] == [80]


def test_follower_is_marked():
    def run(n):
        return write(f"{n}.xml", leak(POCL, frame("step", line=5), MAIN, size=400 * n, blocks=n),
                     leak(POCL, frame("step", line=7), MAIN, kind="StillReachable", size=8 * n, blocks=n))
    leader, follower = analyse("diff", "--iterations=3,30", run(3), run(30)).findings
    assert follower["grows_with"] == leader["id"] and "grows_with" not in leader


def test_drivers_growth_is_written_up(program, leaky_driver):
    for rounds in (3, 30):
        assert analyse("run", f"--save={rounds}", program("handles.c"), "queues", rounds).clean
    result = analyse("diff", "--iterations=3,30", "--vendor-report=report.md", 3, 30)
    [finding] = result.findings
    assert (result.status, finding["verdict"], finding["bytes_per_iteration"]) == (1, "vendor", 65536)
    assert result.lines == [marked("handles.c", "queues")]
    for fact in ("Sieve 7.1", "clCreateCommandQueue", "64 KiB", "create_queue", "released every object", "Valgrind:  3."):
        assert fact in Path("report.md").read_text()


def test_memory_climbs_while_objects_are_flat(program, leaky_driver):
    result = analyse("run", "--native", program("handles.c"), "queues", 400)
    assert result.clean and "objects are flat but memory climbs" in result.text


def test_objects_pile_up_though_released(program):
    result = analyse("run", "--native", "--save=saved", program("handles.c"), "pile-up", 400)
    assert result.brief == [("user", "ObjectGrowth", marked("handles.c", "pile"))] and result.json["all_released"]
    assert result.status == 0 and "no fault of yours" in result.text
    assert analyse("report", "--fail-on-growth", "saved").status == 1


def test_report_on_a_run_in_progress(program):
    command = [VGCL, "run", "--native", "--save=saved", program("handles.c"), "pile-up", "100000"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as running:
        try:
            while "pile up" not in vgcl("report", "saved").stdout and running.poll() is None:
                time.sleep(0.3)
            result = analyse("report", "saved")
            assert running.poll() is None and (result.status, result.findings) == (3, [])
            assert marked("handles.c", "pile") in [live["site"]["line"] for live in result.json["live"]]
        finally:
            running.terminate()


def test_an_overrun_is_fixed_only_under_guard(program):
    overruns = program("overruns.c")
    vgcl("run", "--native", "--guard", "--json=old.json", overruns, "after")
    vgcl("run", "--native", "--json=unguarded.json", overruns, "after")
    vgcl("run", "--native", "--guard", "--json=fixed.json", program("planted.c"), "none")
    assert not analyse("diff", "old.json", "unguarded.json").findings
    assert [f["change"] for f in analyse("diff", "old.json", "fixed.json").findings] == ["fixed"]
