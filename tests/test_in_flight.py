# SPDX-License-Identifier: MIT
"""Host memory is watched whole, every time, and the watching causes nothing."""
from pathlib import Path

import pytest
from logs import error, frame, write
from random_programs import generate
from support import PROGRAMS, analyse, compile_program, execute, marked

ASAN = ("-fsanitize=address", "-fsanitize-recover=address")
EVERY_FAULT = ("write-source", "read-destination", "write-destination", "map")

# The compiler's flags, vgcl's options, and the faults that the mode can see.
MODES = pytest.mark.parametrize("flags, options, faults", [
    pytest.param((), [], EVERY_FAULT, id="valgrind", marks=pytest.mark.pocl),
    pytest.param(ASAN, [], EVERY_FAULT, id="asan"),
    pytest.param((), ["--native", "--guard"], ("write-source",), id="native"),
])


def build(source, flags):
    Path("random.c").write_text(source)
    return compile_program(Path("random.c"), Path("random").resolve(), f"-I{PROGRAMS}", *flags)


def missed_lines(result):
    return {miss["site"]["line"] for miss in result.json["checks"]["in-flight"].get("missed", []) if miss["site"]}


@MODES
def test_random_correct_programs_give_nothing(request, flags, options, faults):
    if not flags and not options:
        request.getfixturevalue("cold_run")
    program = build(generate(range(40))[0], flags)
    result = analyse("run", "--show=all", *options, program)
    assert result.status == 0 and result.text.startswith(execute(program).stdout), result.text
    assert not [finding for finding in result.findings if not finding["kind"].startswith("Leak")]


@MODES
def test_each_random_fault_is_found_or_said_to_be_missed(request, flags, options, faults):
    under_valgrind = not flags and not options
    if under_valgrind:
        request.getfixturevalue("cold_run")
    source, made = generate(range(40, 100), faults)
    result = analyse("run", *options, build(source, flags))
    found = [fault for fault in made if set(result.lines) & {fault.line, *fault.commands}]
    assert len(found) == len(result.findings) >= (60 if under_valgrind else 48), result.text
    assert all(fault in found or fault.commands & missed_lines(result) for fault in made)


@MODES
def test_commands_that_wait_for_the_host_cause_no_deadlock(program, flags, options, faults):
    result = analyse("run", *options, program("flights.c", *flags), "correct")
    assert result.clean, result.text


@pytest.mark.parametrize("flags", [pytest.param((), marks=pytest.mark.pocl), ASAN])
def test_nothing_that_is_over_weakens_a_later_check(program, flags):
    result = analyse("run", program("flights.c", *flags), "early")
    marks = ("last-of-many", "after-stalls", "last-line", "before-cancelled", "refilled", "overwritten",
             "released-queue", "moved")
    assert sorted(result.lines) == [marked("flights.c", mark) for mark in marks], result.text
    assert "another map has some of the same memory" in result.text and result.text.count("was freed") == 1


@pytest.mark.pocl
def test_constructors_and_fills_read_host_memory_too(program):
    result = analyse("run", program("flights.c"), "short")
    assert sorted(result.lines) == [marked("flights.c", mark) for mark in ("for-buffer", "for-image", "colour")], result.text


def access_to_marked(role, *frames):
    detail = f"Address 0x5000 is 0 bytes inside a {role} of a transfer in flight, enqueued as 8 of size 64 client-defined"
    return analyse("report", write("marked.xml", error("InvalidRead", "Invalid read of size 4", list(frames), detail,
                                                       frame("main", line=3))))


@pytest.mark.parametrize("function, library, lines", [("glDrawPixels", "/usr/lib/libGL.so.1", [5]), (None, "/usr/lib/libpocl.so.2", [])])
def test_only_opencls_driver_may_touch_a_destination(function, library, lines):
    assert access_to_marked("destination", frame(function, library), frame("main", line=5)).lines == lines


def test_reading_a_source_leaves_the_host_check_partial():
    result = access_to_marked("source", frame("main", line=5))
    assert not result.findings and [miss["site"]["line"] for miss in result.json["checks"]["host"]["missed"]] == [5]
