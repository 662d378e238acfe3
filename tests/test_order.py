# SPDX-License-Identifier: MIT
"""Commands that nothing orders, maps, frees and failed calls, each beside its correct twin."""
import json
from pathlib import Path

import pytest
from random_programs import generate
from support import DATA, ICD, PROGRAMS, RUSTICL_ICD, analyse, compile_program, marked

UNORDERED = "UnorderedCommands"
FAULTS = {
    **dict.fromkeys(("frames", "joined", "polled", "gated", "destroyed", "columns", "image", "relay", "lent",
                     "write_only", "halves", "unmap_elsewhere", "staged", "arriving", "pooled"), ("user", UNORDERED)),
    **dict.fromkeys(("result", "produced", "shared_out"), ("suspect", UNORDERED)),
    **dict.fromkeys(("mapped", "never_unmapped", "unmapped_late"), ("user", "UsedWhileMapped")),
    "read_map": ("user", "ReadOnlyMapWritten"),
    "freed": ("user", "FreedInUse"),
}


def line(mark):
    return marked("ordering.c", mark)


def related(finding, *roles):
    return [each["site"]["line"] for each in finding["related"] if each["role"] in roles and each["site"]]


@pytest.fixture
def native(program):
    return lambda *arguments, options=(): analyse("run", "--native", *options, program("ordering.c"), *arguments)


@pytest.mark.any_driver
@pytest.mark.parametrize("case", FAULTS)
def test_fault_and_its_correct_twin(native, case):
    if case in ("pooled", "freed") and ICD == str(RUSTICL_ICD):
        pytest.skip("needs SVM, which rusticl lacks")
    correct, faulty = native(case, 0), native(case, 1)
    assert correct.clean and correct.json["checks"]["order"]["state"] == "complete", correct.text
    assert faulty.brief == [(*FAULTS[case], line(case))], faulty.text
    assert related(faulty.findings[0], "command", "map") == [line(f"{case}-other")]


@pytest.mark.any_driver
def test_finding_has_queues_bytes_and_fix_and_is_saved_whole(native):
    result = native("columns", 1, options=["--save=run"])
    [finding] = result.findings
    assert related(finding, "creation") == [line("creation")] and line("second") in related(finding, "queue")
    assert "in queue 2" in finding["reason"] and "bytes 32 to 32 of 4,096" in finding["reason"]
    assert f"clEnqueueCopyBufferRect at ordering.c:{line('columns-other')}" in finding["advice"]
    assert analyse("report", "run").findings == result.findings


def test_const_is_read_from_the_source_where_the_driver_does_not_tell(native, monkeypatch):
    monkeypatch.setenv("BUILD_OPTIONS", "-DANY")
    assert native("result", 0).clean
    [finding] = native("result", 1).findings
    assert "argument 1, to" in finding["related"][0]["text"] and "const" in finding["advice"]


def test_suspect_says_when_const_could_not_be_seen(native, monkeypatch):
    monkeypatch.setenv("BUILD_OPTIONS", "-DANY")
    assert "-cl-kernel-arg-info" not in native("result", 1).findings[0]["advice"]
    monkeypatch.setenv("HIDE_KERNEL", "1")
    assert "-cl-kernel-arg-info" in native("result", 0).findings[0]["advice"]
    monkeypatch.setenv("BUILD_OPTIONS", "-cl-kernel-arg-info")
    assert native("result", 0).clean


@pytest.mark.any_driver
def test_two_missing_waits_are_two_findings(native):
    assert native("two_faults").lines == [line("first-fault"), line("second-fault")]


def test_baseline_hides_no_pair_that_joins_an_accepted_finding(native):
    Path("baseline.json").write_text(json.dumps(native("spreading", 0).json))
    assert [native("spreading", more, options=["--baseline=baseline.json"]).status for more in range(3)] == [0, 1, 1]


def test_command_behind_a_blocked_call_follows_it(native):
    assert native("blocked").clean


def test_order_that_is_not_followed_is_a_miss(native):
    result = native("signalled")
    [miss] = result.json["checks"]["order"]["missed"]
    assert result.clean and miss["site"]["line"] == line("signalled")
    assert native("signalled", options=["--check=order"]).status == 3


@pytest.mark.parametrize("unfinished, options, missed", [(0, [], []), (1, [], ["late-queue"]), (1, ["--check=order"], [])])
def test_long_use_of_one_queue_hides_nothing_in_silence(native, unfinished, options, missed):
    result = native("late_queue", unfinished, options=options)
    assert result.lines == [line("late-mapped"), line("late-unordered")], result.text
    assert [miss["site"]["line"] for miss in result.json["checks"]["order"]["missed"]] == list(map(line, missed))


def test_check_can_be_turned_off_and_was_off_in_earlier_releases(native):
    assert native("polled", 1, options=["--no-check=order"]).clean
    for version in (1, 2, 3):
        assert analyse("report", DATA / f"version-{version}/run").json["checks"]["order"]["state"] == "off"


@pytest.mark.parametrize("flags, options", [(["-fsanitize=address"], []), ([], ["--native", "--guard"])])
def test_what_the_in_flight_check_saw_belongs_to_the_missing_wait(program, flags, options):
    result = analyse("run", *options, program("ordering.c", *flags), "reused", 1)
    assert result.brief == [("user", UNORDERED, line("reused"))] and "in flight" in result.text, result.text


EXPLANATIONS = {
    "empty": "the size is 0",
    "beyond": "4096 bytes at offset 64 pass the end of the buffer, which has 4096",
    "unset": "argument 1 (to) of kernel copy was never set",
    "narrow": "argument 1 (to) of kernel copy takes 8 bytes, not 4",
    "uneven": "in dimension 0, the global size 100 is no multiple of the local size 7",
}


def test_failed_calls_are_explained(native):
    result = native("failures", options=["--check=all", "--no-check=guard"])
    explained = {call["site"]["line"]: call["explanation"] for call in result.json["failed_calls"]}
    assert result.clean and all(explained[line(mark)] == text and text in result.text for mark, text in EXPLANATIONS.items())


def test_calls_check_leaves_out_queries_and_consequences(native):
    result = native("failures", options=["--check=calls"])
    assert result.brief == [("user", "FailedCall", line(mark)) for mark in EXPLANATIONS], result.text
    assert all(finding["summary"].endswith(text) for finding, text in zip(result.findings, EXPLANATIONS.values()))
    assert len(result.json["failed_calls"]) == 3


def test_failed_call_excuses_only_its_own_consequences(native):
    result = native("aftermath", options=["--check=calls"])
    marks = ("map", "read", "list", "argument", "unset", "build", "unbuilt")
    assert result.lines == [line(f"after-{mark}") for mark in marks], result.text


def run_source(source):
    Path("random.c").write_text(source)
    return analyse("run", "--native", compile_program(Path("random.c"), Path("random").resolve(), f"-I{PROGRAMS}"))


def test_random_correct_programs_give_nothing():
    result = run_source(generate(range(100, 125))[0])
    assert result.clean and result.json["checks"]["order"]["state"] == "complete", result.text


def test_random_programs_that_lack_one_wait_give_one_finding_each():
    source, races = generate(range(200, 225), ("race",))
    result = run_source(source)
    assert len(races) == 25 and result.brief == [("user", UNORDERED, race.line) for race in races], result.text
