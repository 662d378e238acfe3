# SPDX-License-Identifier: MIT
"""Device memory: what held it at the peak and at a shortage, the budget, and diffs. Also when a fault first happened."""
import json
from pathlib import Path

import jsonschema
import pytest
from support import DATA, TOP, analyse, marked, vgcl

UNIT = 1 << 16


def at(mark):
    return marked("peaks.c", mark)


def by_line(figure):
    return {site["site"]["line"]: site["bytes"] / UNIT for site in figure["sites"]}


@pytest.fixture
def run(program):
    return lambda case, *options: analyse("run", "--native", *options, "--", program("peaks.c", "-pthread"), *case.split())


@pytest.mark.any_driver
@pytest.mark.parametrize("checks", ["objects", "guard"])
def test_the_peak_and_its_waste_by_line(run, checks):
    result = run("helpers", f"--check={checks}", "--save=run")
    memory = result.json["device_memory"]
    jsonschema.validate(result.json, json.loads((TOP / "docs/report.schema.json").read_text()))
    assert result.clean and memory["peak"]["bytes"] == 17 * UNIT and memory["at_failure"] is None
    assert by_line(memory["peak"]) == {at("idle"): 2, at("never"): 3, at("busy"): 5, at("scratch"): 7}
    assert by_line(memory["devices"][0]["never_used"]) == {at("never"): 3}
    assert by_line(memory["devices"][0]["idle"]) == {at("idle"): 2, at("never"): 3}
    assert "device memory: peak 1.1 MiB of " in result.text and "Alive at the peak" not in result.text
    assert f"peaks.c:{at('busy')} in helpers" in vgcl("report", "--device-memory", "run").stdout
    assert analyse("report", "run").json["device_memory"] == memory


def test_views_take_nothing_and_keep_their_parent(run):
    [device] = run("kinds").json["device_memory"]["devices"]
    assert by_line(device["peak"]) == {at("image"): 1, at("whole"): 2, at("block"): 4} and not device["at_failure"]
    assert at("whole") not in by_line(device["never_used"]) and at("block") not in by_line(device["never_used"])


def test_devices_are_kept_apart(run, monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "pthread pthread")
    assert [device["peak"]["bytes"] / UNIT for device in run("two_devices").json["device_memory"]["devices"]] == [3, 2]


def test_threads(run):
    assert run("threads").json["device_memory"]["peak"]["bytes"] == 8 * UNIT


@pytest.mark.parametrize("rounds", [0, 1])
def test_a_shortage(run, rounds):
    result = run(f"exhausted {rounds}")
    shortage = result.json["device_memory"]["at_failure"]
    assert (shortage["requested"], shortage["site"]["line"], by_line(shortage)) == (UNIT << 30, at("scratch"), {at("held"): 5})
    assert "asked for 64 TiB and failed" in result.text and "device memory ran out" in result.text
    assert result.text.count("clCreateBuffer gave") == 1 and not result.findings


def test_a_driver_that_aborts_for_want_of_memory(run):
    shortage = run("limited").json["device_memory"]["at_failure"]
    assert (shortage["api"], shortage["requested"]) == ("clEnqueueFillBuffer", 2048 * UNIT)
    assert by_line(shortage) == {at("small"): 1, at("large"): 2048}


@pytest.mark.any_driver
def test_the_budget(run):
    assert run("helpers", "--max-device-memory=1088K").clean
    result = run("helpers", "--max-device-memory=1MiB", "--save=run", "--sarif=a", "--junit=b", "--html=c")
    assert (result.status, result.brief) == (1, [("user", "DeviceMemoryBudget", at("scratch"))])
    assert all("over the budget of 1.0 MiB" in Path(name).read_text() for name in "abc")
    for form in ("text", "valgrind-xml", "valgrind-text"):
        assert "over the budget" in vgcl("report", f"--format={form}", "run").stdout
    assert [vgcl("report", f"--max-device-memory={size}", "run").returncode for size in ("1.5m", "0", "1X", "-1")] == [0, 2, 2, 2]


def test_a_baseline_accepts_no_higher_peak_and_no_other_line(run, program):
    peaks, options = program("peaks.c", "-pthread"), ("--max-device-memory=100K", "--baseline=known.json")
    Path("known.json").write_text(json.dumps(run("helpers 4", options[0]).json))
    assert [run(f"helpers {rounds}", *options).status for rounds in (3, 4, 5)] == [0, 0, 1]
    assert analyse("run", "--native", *options, "sh", "-c", f"{peaks} helpers 4; {peaks} kinds").lines == [at("block")]


def test_a_budget_that_cannot_be_checked_is_no_pass(nvidia):
    assert vgcl("report", "--max-device-memory=1G", "--fail-on=none", nvidia("none")).returncode == 3


def test_a_diff_compares_peaks_by_line(run):
    run("helpers 3", "--save=old")
    run("helpers 5", "--save=new")
    older = json.loads(vgcl("report", "--format=json", "old").stdout)
    for site in older["device_memory"]["devices"][0]["peak"]["sites"]:
        site["site"]["line"] += 1
    Path("moved.json").write_text(json.dumps(older))
    for old in ("old", "moved.json"):
        lines = vgcl("diff", old, "new").stdout.splitlines()
        assert lines[0].endswith("went from 1.1 MiB to 1.2 MiB:") and lines[2] == ""
        assert lines[1].split() == f"448 KiB to 576 KiB peaks.c:{at('scratch')} in filter".split()


def test_the_timeline(run):
    lines = {line["site"]["line"]: line["bytes"] for line in run("slow").json["device_memory"]["devices"][0]["timeline"]["sites"]}
    assert (lines[at("early")][0], lines[at("late")][0], max(lines[at("late")])) == (UNIT, 0, 2 * UNIT)


def test_a_stored_run_has_its_peak():
    assert analyse("report", DATA / "version-5/races").json["device_memory"]["peak"]["bytes"] == 512


@pytest.mark.any_driver
def test_when_a_fault_first_happened(run):
    result = run("frames", "--check=calls")
    assert {f["site"]["line"]: f["first"]["call"] for f in result.findings} == {at("frame"): 51, at("flush"): 12}
    assert "first on the 12th of 100 calls from this line" in result.text and "the 51st of 100 calls from peaks.c:" in result.text


@pytest.mark.parametrize("check", ["guard", "bounds"])
def test_a_kernels_fault_is_dated_by_its_launch(launcher, check, request):
    if check == "bounds":
        request.getfixturevalue("rewriter")
    command = launcher("kernel void k(global int *a) { a[get_global_id(0)] = 1; }", "k 2 1 b8 , k 3 1 b8 , k 2 1 b8")
    [finding] = analyse("run", "--native", f"--check={check}", "--", *command).findings
    assert (finding["first"]["call"], finding["first"]["calls"]) == (2, 3)
