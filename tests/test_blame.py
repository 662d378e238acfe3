# SPDX-License-Identifier: MIT
"""One bug is one fault through any wrapper, and a baseline hides no other."""
import functools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import DATA, PROGRAMS, analyse, marked, warm_kernel_cache

GUARD = ("--native", "--guard")
STORED = DATA / "version-3"


def faults(result):
    return [f for f in result.findings if "leaks_with" not in f]


def with_fault(program, fault, *options, case="helper"):
    return analyse("run", *GUARD, *options, program("launches.c"), case, env={**os.environ, "FAULT": fault})


@pytest.mark.parametrize("fault", ["kernel", "argument", "side"])
def test_kernel_argument_and_side_are_part_of_a_fault(program, fault):
    with_fault(program, "known", "--save=old")
    assert with_fault(program, "known", "--baseline=" + saved_report("old")).clean
    result = with_fault(program, fault, "--baseline=old.json", "--save=new")
    assert result.status == 1 and result.lines == [marked("launches.c", "helper")]
    assert "new" in [f["change"] for f in analyse("diff", "old", "new").findings]


def saved_report(run):
    Path(f"{run}.json").write_text(json.dumps(analyse("report", run).json))
    return f"{run}.json"


def test_stored_baseline_knows_its_kernel(program):
    baseline = f"--baseline={STORED / 'overrun.json'}"
    assert with_fault(program, "known", baseline).clean
    assert [f["kernel"] for f in with_fault(program, "kernel", baseline).findings] == ["other"]


def test_one_short_buffer_is_one_finding(program):
    [finding] = analyse("run", *GUARD, program("launches.c"), "short").findings
    assert (finding["site"]["line"], finding["count"]) == (marked("launches.c", "first"), 3)
    assert finding["argument"] == {"index": 1, "name": "out"}
    [creation] = [related for related in finding["related"] if related["role"] == "creation"]
    assert creation["site"]["line"] == marked("launches.c", "short") and "4,092 bytes" in creation["text"]


@pytest.mark.parametrize("case, count", [("short-for-two", 1), ("short-and-wrong", 2)])
def test_kernels_that_overrun_one_buffer(program, case, count):
    result = analyse("run", *GUARD, program("launches.c"), case)
    assert len(faults(result)) == count and {f["kernel"] for f in result.findings} == {"shift", "other"}


@pytest.mark.parametrize("known", ["one-launch", "one-caller"])
def test_new_launch_on_a_known_buffer_is_not_accepted(program, known):
    run = functools.partial(with_fault, program, case="stages")
    run(known, "--save=old")
    baseline = "--baseline=" + saved_report("old")
    assert run(known, baseline).clean
    assert len(run(f"{known} and more", baseline).findings) == 1


def test_overrun_entry_without_routes_knows_its_own_line(program):
    run = functools.partial(with_fault, program, case="stages")
    sites = [site for fault in ("launch", "more") for site in run(fault).json["sites"]]
    report = run("launch").json
    for name, known in ("one", sites[:1]), ("both", sites):
        Path(f"{name}.json").write_text(json.dumps({**report, "sites": [{**site, "routes": []} for site in known]}))
    assert run("launch", "--baseline=one.json").clean
    assert run("launch and more", "--baseline=one.json").status == 1
    result = run("launch and more", "--baseline=both.json")
    assert result.clean and not result.json["baseline_unused"]


@pytest.mark.pocl
def test_argument_among_the_buffers_that_one_launch_allocates(program):
    """Only a size can tell them apart. The access may start inside the buffer, if the kernel is vectorised."""
    warm_kernel_cache(program("launches.c"), "stages")
    result = analyse("run", "--save=run", program("launches.c"), "stages", env={**os.environ, "FAULT": "launch"})
    assert ["outside its buffers" in f["summary"] for f in result.findings] == [True]
    Path("run/run.manifest").unlink()
    run = json.loads(Path("run/run.json").read_text())
    for launch in run["tracked"][0]["diagnostics"]:
        if launch.get("argument_name") == "in":
            launch["buffer_size"] *= 2
    Path("run/run.json").write_text(json.dumps(run))
    assert [f["argument"] for f in analyse("report", "run").findings] == [{"index": 1, "name": "out"}]


def test_stale_argument_is_named(program):
    result = analyse("run", "--native", program("launches.c"), "stale")
    assert result.lines == [marked("launches.c", "stale")] and "as argument 1 of kernel shift" in result.text
    assert result.findings[0]["argument"]["index"] == 1


def test_loading_is_no_growth(program):
    result = analyse("run", "--native", program("launches.c"), "loading")
    assert result.clean and "a minute" not in result.text


@pytest.fixture(params=["-O0", "-O2"])
def holders(program, request):
    return program("holders.cpp", request.param, "-fno-optimize-sibling-calls")


@pytest.mark.parametrize("case, mark", [("one-of-three", "grid"), ("only-one", "domain"), ("header", "header"),
                                        ("many", "many"), ("pool", "pool")])
def test_line_that_makes_the_holder(holders, case, mark):
    result = analyse("run", "--native", holders, case)
    assert [f["site"]["line"] for f in faults(result)] == [marked("holders.cpp", mark)]
    assert "remove it" not in result.text


@pytest.mark.parametrize("case, marks", [("strays", ["one stray", "other stray"]), ("steps", ["step", "careless"])])
def test_leak_of_a_constructor_keeps_its_line(holders, case, marks):
    assert set(analyse("run", "--native", holders, case).lines) == {marked("holders.cpp", mark) for mark in marks}


def test_own_header_keeps_the_blame(holders):
    lines = analyse("run", "--native", holders, "own-header").lines
    assert sorted(lines) == [marked("tally/array.hpp", mark) for mark in ("scratch", "class")]


def test_retain_of_a_copy_is_not_to_be_removed(holders):
    result = analyse("run", "--native", holders, "copy")
    assert [[frame["line"] for frame in f["unmatched"]] for f in result.findings] == [[marked("holders.cpp", "copy")]]
    assert "destroy the copy" in result.text and "remove it" not in result.text


def test_holders_that_are_destroyed(holders):
    assert analyse("run", "--native", holders, "correct").clean


def test_growing_leak_stands_alone(holders):
    result = analyse("run", "--native", holders, "growing")
    assert sorted(f["count"] for f in faults(result)) == [1, 100]


@pytest.mark.parametrize("case", ["one-of-three", "only-one", "header"])
def test_stored_baseline_of_holders(program, case):
    holders = program("holders.cpp", "-O0", "-fno-optimize-sibling-calls")
    assert analyse("run", "--native", f"--baseline={STORED / f'holders-{case}.json'}", holders, case).clean


def script(*arguments, options=()):
    return analyse("run", "--native", *options, sys.executable, PROGRAMS / "binding.py", *arguments)


@pytest.mark.parametrize("function, mark", [("step", "step"), ("two_callers", "helper"), ("twice", "twice")])
def test_line_of_a_binding_is_never_blamed(function, mark):
    assert script(function).lines[-1:] == [marked("binding.py", mark)]


def test_stored_baseline_of_a_binding():
    options = [f"--baseline={STORED / 'binding.json'}"]
    assert script("step", options=options).clean
    assert script("step", "two_callers", options=options).lines == [marked("binding.py", "helper")]


def test_stored_over_release_in_a_binding_knows_its_caller():
    options = [f"--baseline={STORED / 'binding-twice.json'}"]
    assert not script("twice", options=options).findings
    assert marked("binding.py", "elsewhere") in script("elsewhere", options=options).lines


@pytest.mark.parametrize("is_cut", [False, True])
def test_cut_stack_is_accepted_only_as_often_as_known(program, is_cut):
    analyse("run", "--native", "--save=run", program("holders.cpp", "-O0", "-fno-optimize-sibling-calls"), "growing")
    Path("run/run.manifest").unlink()

    def with_count(name, count):
        run = json.loads(Path("run/run.json").read_text())
        for objects in run["tracked"][0]["objects"]:
            objects.update(count=count, stack=objects["stack"][:2 if is_cut else None])
        Path(shutil.copytree("run", name), "run.json").write_text(json.dumps(run))
        return name
    baseline = "--baseline=" + saved_report(with_count("old", 5))
    assert not analyse("report", baseline, with_count("same", 5)).findings
    result = analyse("report", baseline, with_count("more", 6))
    assert [f.get("stack_cut") for f in result.findings] == [True, True] * is_cut
    assert ("hides its callers" in result.text) == is_cut
