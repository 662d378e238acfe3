# SPDX-License-Identifier: MIT
"""A baseline accepts the faults that it was made from, and no other."""
import json
from pathlib import Path

import pytest
from logs import error, frame, leak, write
from support import DATA, analyse, marked, vgcl

MAIN = frame("main", line=90)
XMALLOC = frame("xmalloc", line=3)


def baseline_of(*records, name="base.json"):
    vgcl("report", f"--json={name}", write("old", *records))
    return f"--baseline={name}"


def as_version_1(option):
    """Takes out what the first release did not write."""
    path = Path(option.split("=")[1])
    report = json.loads(path.read_text())
    del report["sites_version"]
    for entry in report["sites"]:
        for member in ("routes", "aspects", "origin"):
            entry.pop(member, None)
    for finding in report["findings"]:
        del finding["callers"]
    path.write_text(json.dumps(report))
    return option


@pytest.fixture
def baseline():
    return baseline_of(leak(frame("load", line=10), MAIN))


def test_baseline_survives_a_rebuild_elsewhere(baseline):
    moved = write("new", leak(frame("load.constprop.0", "/ci/app", line=25, directory="/ci"), MAIN))
    result = analyse("report", baseline, moved)
    assert result.clean and result.json["totals"]["suppressed"]["records"] == 1


@pytest.mark.parametrize("line", [5, 15])
def test_second_leak_in_a_function_is_new(baseline, line):
    log = write("new", leak(frame("load", line=10), MAIN), leak(frame("load", line=line), MAIN, size=32))
    assert analyse("report", baseline, log).lines == [line]


def test_baseline_lists_what_is_gone(baseline):
    result = analyse("report", baseline, write("new"))
    assert result.clean and [entry["site"]["line"] for entry in result.json["baseline_unused"]] == [10]


def via(*callers, **options):
    """A leak through xmalloc. Callers are "function:line"."""
    return leak(XMALLOC, *(frame(c.split(":")[0], line=int(c.split(":")[1])) for c in callers), MAIN, **options)


@pytest.mark.parametrize("version", [as_version_1, str], ids=["version-1", "current"])
@pytest.mark.parametrize("records, accepted", [
    ([via("xstrdup:7", "load:20")], True),
    ([via("xstrdup:9", "load:31", blocks=50, size=3200)], True),
    ([via("load:20")], True),
    ([via("xstrdup:7", "load_one:12", "load:20")], True),
    ([via("xstrdup:7", "load:20"), via("parse:30")], False),
    ([via("xstrdup:7", "load:20"), via("xstrdup:7", "parse:30")], False),
    ([via("xstrdup:7", "load:20"), via("xstrdup:7", "load:21")], False),
    ([via("xstrdup:7", "parse:20")], False),
], ids=["same", "moved", "tail-call", "split", "new-caller", "new-outer-caller", "new-call", "other-caller"])
def test_callers_of_a_host_helper(version, records, accepted):
    old = version(baseline_of(via("xstrdup:7", "load:20")))
    assert analyse("report", old, write("new", *records)).status == (not accepted)


def test_new_caller_is_pointed_out():
    result = analyse("report", baseline_of(via("load:20")), write("new", via("load:20", size=999), via("parse:30")))
    [context] = result.findings[0]["related"]
    assert [f["function"] for f in context["stack"]] == ["xmalloc", "parse", "main"]
    assert "load (app.c:20), as in the baseline" in result.text


def test_version_1_accepts_callers_that_it_only_counted():
    both = via("load:20"), via("parse:30")
    old = as_version_1(baseline_of(*both))
    result = analyse("report", old, write("new", *both))
    assert result.clean and "make it again" in result.text
    assert analyse("report", old, write("new", *both, via("save:40"))).status == 1


def misuse(kind, where, line, caller="main"):
    frames = [frame("use", line=line), frame(caller, line=90)]
    return error(f"Invalid{kind}", f"Invalid {kind.lower()} of size 4", frames, f"Address 0x40 is 0 bytes {where}",
                 frame("use", line=2) + frames[1])


AFTER, FREED = "after a block of size 40 alloc'd", "inside a block of size 8 free'd"


@pytest.mark.parametrize("version", [as_version_1, str], ids=["version-1", "current"])
@pytest.mark.parametrize("records, accepted", [
    ([misuse("Read", AFTER, 12)], True), ([misuse("Read", FREED, 10)], False), ([misuse("Write", AFTER, 10)], False),
    ([misuse("Read", AFTER, 10), misuse("Write", AFTER, 10)], False),
], ids=["moved", "after-free", "write", "also-write"])
def test_another_fault_in_the_function(version, records, accepted):
    old = version(baseline_of(misuse("Read", AFTER, 10)))
    assert analyse("report", old, write("new", *records)).status == (not accepted)


def test_function_that_overruns_its_own_block_may_get_new_callers():
    assert analyse("report", baseline_of(misuse("Read", AFTER, 10)), write("new", misuse("Read", AFTER, 10, "other"))).clean


def test_one_leak_fixed_and_another_made():
    def at(line):
        return leak(frame("load", line=line, directory=str(Path.cwd())), MAIN)
    Path("app.c").write_text("name = malloc(64);\n")
    old = baseline_of(at(1))
    Path("app.c").write_text("\nname = malloc(64);\npath = malloc(64);\n")
    assert [analyse("report", old, write("new", at(line))).status for line in (2, 3)] == [0, 1]


def test_line_that_moved_and_got_a_comment():
    def at(line):
        return leak(frame("load", line=line, directory=str(Path.cwd())), MAIN)
    Path("app.c").write_text("name = malloc(64);\n")
    old = baseline_of(at(1))
    Path("app.c").write_text("\nname = malloc(64); /* known */\n")
    assert analyse("report", old, write("new", at(2))).clean


def test_helper_that_became_a_tail_call():
    helper, caller = (frame(name, line=line, directory=str(Path.cwd())) for name, line in (("xmalloc", 1), ("load", 2)))
    Path("app.c").write_text("return malloc(size);\nname = xmalloc(64);\n")
    for old, new in (([helper, caller], [caller]), ([caller], [helper, caller])):
        result = analyse("report", baseline_of(leak(*old, MAIN)), write("new", leak(*new, MAIN)))
        assert result.clean and not result.json["baseline_unused"]


def test_new_caller_beyond_many_helpers():
    layers = [f"layer{n}:{n + 4}" for n in range(7)]
    old = baseline_of(via(*layers, "load:20"))
    assert analyse("report", old, write("new", via(*layers, "load:20"), via(*layers, "parse:30"))).status == 1
    assert analyse("report", old, write("new", via(*layers, "renamed:20"))).clean


def test_shorter_route_with_another_size():
    assert analyse("report", baseline_of(via("load:20")), write("new", via(size=100))).status == 1


def test_baselines_add_up_but_a_repeat_accepts_no_more():
    first, again, second = (baseline_of(via(c), name=n) for c, n in (("load:20", "1"), ("load:20", "2"), ("parse:30", "3")))
    result = analyse("report", first, second, write("new", via("load:20"), via("parse:30")))
    assert result.clean and result.json["baseline"]["accepted"] == 1 and "1 finding accepted" in result.text
    assert analyse("report", first, again, write("new", via("load:20"), via("load:25"))).status == 1


@pytest.mark.parametrize("blocks, grown", [(5, []), (30, [(3, 30)])])
def test_growth_is_reported(blocks, grown):
    result = analyse("report", baseline_of(via("load:20", blocks=3, size=24)), write("new", via("load:20", blocks=blocks, size=8 * blocks)))
    assert result.clean and [(g["before"]["count"], g["count"]) for g in result.json["baseline"]["grown"]] == grown
    assert ("grown much" in result.text) == bool(grown)


@pytest.fixture
def native(program):
    def run(steps, *options, rounds=3):
        return analyse("run", "--native", *options, program("helpers.c", "-O0"), steps, rounds)
    return run


@pytest.fixture
def saved(native):
    def save(steps):
        Path(steps).write_text(json.dumps(native(steps).json))
        return f"--baseline={steps}"
    return save


@pytest.mark.parametrize("old, new, accepted", [
    ("tidy,first", "tidy,first,second", False), ("tidy,first", "tidy,second", False),
    ("first", "tidy,first", True), ("tidy,first,second", "first,second", True),
    ("first", "tidy,first,second", False), ("tidy,first", "first,second", False),
    ("job", "job,another-job", True), ("job", "job,only-fail", False), ("first", "first,retain", False),
])
def test_helper_with_and_without_evidence(native, saved, old, new, accepted):
    assert native(new, saved(old)).status == (not accepted)


@pytest.mark.parametrize("old, rounds, new", [("first", 3, ["second"]), ("both", 3, []), ("both", 30, [])])
def test_helpers_leaks_in_a_baseline_of_the_first_release(native, old, rounds, new):
    result = native("tidy,first,second", f"--baseline={DATA}/version-1/helpers-{old}.json", rounds=rounds)
    assert result.lines == [marked("helpers.c", mark) for mark in new]


def test_new_caller_of_a_helper_that_retains(native, saved):
    old = saved("keep")
    assert [native("keep", old, rounds=rounds).status for rounds in (2, 4)] == [0, 1]


def test_only_the_same_command_shows_what_is_gone(native, saved):
    old = saved("first")
    assert native("tidy", old).json["baseline_unused"] == []
    report = json.loads(Path("first").read_text())
    Path("first").write_text(json.dumps({**report, "command": "/elsewhere/helpers-c-O0 tidy 3"}))
    assert len(native("tidy", old).json["baseline_unused"]) == 1


def test_saved_run_keeps_every_baseline(native, saved):
    assert native("tidy,first,second", saved("tidy,first"), saved("tidy,second"), "--save=run").clean
    assert analyse("report", "run").clean
    Path("run/baseline.2.json").unlink()
    assert vgcl("report", "run").returncode == 2


def test_finding_inside_a_library_that_no_rule_knew():
    inside = [frame("eglCreateContext", "/usr/lib/libEGL_mesa.so.0", 40, "eglapi.c"), frame("draw", line=12), MAIN]
    Path("mine.rules").write_text("user object libEGL_mesa\n")
    vgcl("report", "--rules=mine.rules", "--json=base.json", write("log", leak(*inside)))
    assert analyse("report", "log").lines == [12]
    assert analyse("report", as_version_1("--baseline=base.json"), "log").clean


@pytest.mark.parametrize("text, cause", [('{"x": [' + "1," * 3_000_000, 'it has no "schema"'), ('{"schema": 1,\n"sites": [{}\n{}]}', "3: not a vgcl report"),
                                         ('{"schema": 1, "sites": []} x', "more follows")], ids=["other-json", "broken", "trailing"])
def test_file_that_is_no_baseline(text, cause):
    Path("base.json").write_text(text)
    done = vgcl("report", "--baseline=base.json", write("log"))
    assert done.returncode == 2 and "base.json:" in done.stderr and cause in done.stderr


def test_baseline_that_takes_many_reads():
    records = [leak(frame(f"f{n}", line=n + 1), MAIN) for n in range(1500)]
    assert analyse("report", baseline_of(*records), write("new", *records)).json["baseline"]["accepted"] == 1500
