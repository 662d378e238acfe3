# SPDX-License-Identifier: MIT
"""The whole job: real Valgrind, the tracker and POCL."""
import json
from pathlib import Path

import pytest
from support import BLAMED_MARK, TOP, analyse, execute, marked, vgcl

pytestmark = pytest.mark.pocl
SHIPPED = TOP / "suppressions/pocl.supp"


def plain_valgrind(suppressions, *command):
    return execute("valgrind", "-q", "--leak-check=full", "--error-exitcode=9",
                   f"--suppressions={suppressions}", *command)


def test_shipped_file_with_a_cold_cache(program, monkeypatch, tmp_path):
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path))
    for _ in ("cold", "warm"):
        done = plain_valgrind(SHIPPED, program("planted.c"), "none")
        assert done.returncode == 0 and "==" not in done.stderr, done.stderr


@pytest.mark.any_driver
def test_cold_cache_is_clean(cold_run):
    result = analyse("report", cold_run)
    assert result.clean and result.json["all_released"] and result.json["records"] > 100
    assert "libvgcl-track" not in json.dumps(analyse("report", "--show=all", cold_run).json)


@pytest.mark.parametrize("fault", BLAMED_MARK)
def test_one_fault_gives_one_finding(planted_run, fault):
    result = analyse("report", planted_run(fault))
    [finding] = result.findings
    assert (finding["verdict"], result.lines) == ("user", [marked("planted.c", BLAMED_MARK[fault])])
    assert [r["line"] for r in finding["retains"]] == ([marked("planted.c", "retain")] if fault == "retain" else [])
    if finding["kind"] == "UnreleasedObject":
        assert finding["count"] == (3 if fault in ("buffer", "event", "kernel") else 1)
        assert finding["held"]["records"] == result.json["totals"]["held"]["records"] > 0


@pytest.mark.parametrize("fault", BLAMED_MARK)
def test_shipped_file_leaves_each_fault_visible(planted, fault):
    # By default Valgrind shows an unreleased kernel as its lost program.
    mark = "program" if fault == "kernel" else BLAMED_MARK[fault]
    # Now and then a thread of POCL's still points to the object at exit. A rule would hide it every time.
    runs = (plain_valgrind(SHIPPED, planted, fault) for _ in range(4))
    assert any(done.returncode == 9 and f"(planted.c:{marked('planted.c', mark)})" in done.stderr for done in runs)


def test_id_is_the_same_without_the_tracker(planted, planted_run):
    untracked = analyse("run", "--no-track", planted, "buffer")
    [tracked] = analyse("report", planted_run("buffer")).findings
    [finding] = untracked.findings
    assert not untracked.json["tracked"] and (finding["verdict"], finding["id"]) == ("suspect", tracked["id"])


@pytest.mark.parametrize("seed", [1, 2])
def test_heap_layout_does_not_change_the_finding(program, seed):
    result = analyse("run", "--no-track", "--valgrind-option=--freelist-vol=0", program("layout.c"), seed)
    assert result.lines == [marked("layout.c", "buffer")], result.text


@pytest.mark.any_driver
def test_tracked_growth_is_one_finding(planted_run):
    result = analyse("diff", "--iterations=3,30", planted_run("buffer"), planted_run("buffer", "30"))
    [finding] = result.findings
    assert (result.status, result.lines, finding["api"]) == (1, [marked("planted.c", "buffer")], "clCreateBuffer")
    assert finding["count_per_iteration"] == 1 and finding["bytes_per_iteration"] >= 4096


@pytest.mark.parametrize("case", ["unset-local", "small-buffer", "far-too-short", "barely-short",
                                  "second-release"])
def test_faults_that_only_the_driver_trips_over(program, cold_run, case):
    result = analyse("run", program("arguments.c"), case)
    assert [(verdict, line) for verdict, _, line in result.brief] == [("user", marked("arguments.c", case))]


def test_objects_are_not_leaks_when_valgrind_gives_up(program):
    result = analyse("run", program("arguments.c"), "smash")
    assert (result.status, result.lines) == (125, [marked("arguments.c", "smash")]) and result.json["live"]


@pytest.mark.parametrize("case", ["none", "wrapper", "member", "vector"])
def test_cxx_bindings(program, case):
    result = analyse("run", program("bindings.cpp", "-O2"), case)
    assert result.lines == ([] if case == "none" else [marked("bindings.cpp", case)]), result.text


@pytest.mark.parametrize("case, expected", [("lines", [("loop", 2), ("last", 1)]), ("callers", [("new", 3)])])
def test_one_class_is_lost_in_several_places(program, case, expected):
    result = analyse("run", program("members.cpp"), case)
    assert [(f["site"]["line"], f["count"]) for f in result.findings] == [
        (marked("members.cpp", mark), count) for mark, count in expected], result.text


@pytest.mark.parametrize("case, leads, others", [
    ("one-of-two", ["lose"], ["structure", "pixels"]),
    ("two-bugs", ["structure", "another"], ["pixels", "buffer"]),
])
def test_a_lost_structure_is_one_fault(program, case, leads, others):
    result = analyse("run", program("structures.c"), case)
    ids = {f["site"]["line"]: f["id"] for f in result.findings}
    first = ids[marked("structures.c", leads[0])]
    assert {f["site"]["line"]: f.get("leaks_with") for f in result.findings} == {
        marked("structures.c", mark): first if mark in others else None for mark in leads + others}, result.text


def test_calibration(planted, planted_run):
    run = planted_run("buffer")
    assert vgcl("calibrate").returncode == 0
    [profile] = Path("data/vgcl/calibrations").glob("*.json")
    calibrated = analyse("report", run)
    assert "used the calibration" in calibrated.text and calibrated.lines == [marked("planted.c", "buffer")]
    assert "calibration" not in analyse("report", "--no-calibration", run).text
    # Made from tracked runs, its rules must still match without the tracker's frames.
    rules = profile.with_suffix(".supp")
    assert [plain_valgrind(rules, planted, fault).returncode for fault in ("none", "buffer")] == [0, 9]

    profile.write_text(json.dumps({**json.loads(profile.read_text()), "version": "another"}))
    assert "was not used" in analyse("report", run).text
