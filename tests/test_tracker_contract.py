# SPDX-License-Identifier: MIT
"""The tracker follows the specification, and leaves the program undisturbed."""
import os
from pathlib import Path

import pytest
from support import BUILD, PROGRAMS, analyse, compile_program, execute, marked

TRACKER = BUILD / ".libs/libvgcl-track.so"


def native(*argv, **options):
    return analyse("run", "--native", *argv, **options)


@pytest.mark.parametrize("case", ["link", "release-in-link-callback", "retried-free", "released-then-queried",
                                  "use-in-callback", "release-within-release", "free-while-mapped"])
def test_correct_corners(program, case):
    result = native(program("contract.c"), f"ok-{case}")
    assert result.clean and result.json["all_released"], result.text


@pytest.mark.parametrize("case, kind, count", [
    ("link", "UnreleasedObject", 3), ("refused-free", "UnreleasedObject", 1), ("three-maps", "UnmappedRegion", 3),
    ("queried-then-stale", "UseAfterRelease", 1), ("outside", "UseAfterRelease", 1), ("beside", "UnmappedRegion", 1)])
def test_faulty_corners(program, case, kind, count):
    result = native(program("contract.c"), case)
    assert result.brief == [("user", kind, marked("contract.c", case))] and result.findings[0]["count"] == count


@pytest.fixture
def extensions(once, program):
    def run(case, *flags, loader=None):
        name = "".join(("everything", *flags))
        driver = once(f"lib{name}.so", lambda path: compile_program(
            PROGRAMS / "extension_driver.c", path, "-shared", "-fPIC", "-Wl,-Bsymbolic", *flags))
        Path("vendors").mkdir()
        Path("vendors/everything.icd").write_text(f"{driver}\n")
        return native("env", f"OCL_ICD_VENDORS={Path.cwd()}/vendors", f"LD_LIBRARY_PATH={loader or ''}",
                      program("extensions.c"), case)
    return run


EXTENSION_OBJECTS = {"semaphore": "cl_semaphore_khr", "commands": "cl_command_buffer_khr",
                     "remapped": "cl_command_buffer_khr", "arm": "svm_arm", "usm": "usm", "surface": "cl_mem",
                     "gl": "cl_mem", "event": "cl_event"}


def check_extension_objects(result):
    assert sorted((f["site"]["line"], f["object_type"], f["count"]) for f in result.findings) == [
        (marked("extensions.c", mark), object_type, 1) for mark, object_type in EXTENSION_OBJECTS.items()]
    assert [f["bytes"] for f in result.findings if f["object_type"] == "cl_mem"] == [777, 777]
    [driver] = result.json["drivers"]
    assert "libeverything" in driver["object"] and driver["platform"] == "Everything" and result.json["complete"]


def test_objects_of_extensions(extensions):
    check_extension_objects(extensions("release-none"))


def test_driver_with_empty_dispatch_tables(extensions):
    loader = os.environ.get("KHRONOS_LOADER") or pytest.skip("set KHRONOS_LOADER to the directory of that loader")
    check_extension_objects(extensions("release-none", "-DEMPTY_TABLE", loader=loader))


@pytest.mark.parametrize("case", ["release-all", "failed-link", "unknown-query"])
def test_correct_use_of_extensions(extensions, case):
    assert extensions(case).clean


def test_refused_release_leaves_the_object(extensions):
    assert extensions("refused-release").lines == [marked("extensions.c", "accelerator")]


def test_unknown_extension_is_a_gap(extensions):
    result = extensions("unknown")
    assert result.status == 3 and "clBorrowWidgetACME" in result.text


@pytest.mark.parametrize("case, rounds", [("exit-in-handler", 1), ("fork-in-handler", 30), ("jump-from-handler", 100)])
def test_signal_handlers_never_hang(program, case, rounds):
    for _ in range(8 if rounds == 1 else 1):
        result = native("timeout", "-s", "KILL", 60, program("awkward.c"), case, rounds)
        assert result.clean or (result.status == 3 and "signal handler" in result.text), result.text


def test_small_stack(program):
    result = native(program("awkward.c", "-Wl,-z,now"), "fibre")
    assert (result.status, result.lines) == (1, [marked("awkward.c", "fibre")])


@pytest.mark.parametrize("limit, stacks, status", [(0, 1, 3), (2048, 1, 3), (40000, 1, 0), (40000, 1000, 3)])
def test_file_size_limit_is_at_worst_a_gap(program, limit, stacks, status):
    result = native("prlimit", f"--fsize={limit}", "sh", "-c", f"{program('contract.c')} ok-many-stacks {stacks}; echo ended=$?")
    assert result.status == status and "ended=0" in result.text and not result.findings


def test_log_holds_many_stacks(program):
    assert native(program("contract.c"), "ok-many-stacks", 200000).clean


def test_log_does_not_grow_with_threads(program, tmp_path):
    def log_after(rounds):
        directory = tmp_path / f"{rounds:04}"
        directory.mkdir()
        execute("env", f"LD_PRELOAD={TRACKER}", f"VGCL_TRACK_DIR={directory}", program("awkward.c"), "short-threads", rounds)
        [log] = directory.iterdir()
        return len(log.read_bytes().rstrip(b"\0"))
    assert log_after(2) == log_after(500)


def test_process_without_opencl_leaves_no_log(tmp_path):
    done = execute("env", f"LD_PRELOAD={TRACKER}", f"VGCL_TRACK_DIR={tmp_path}", "sh", "-c", "env -i true && ls")
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_program_with_a_sanitizer(program, sanitizer, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    binary = program("awkward.c", f"-fsanitize={sanitizer}")
    if execute(binary, "leak").returncode:
        pytest.skip("that sanitizer does not work here")
    assert native(binary, "leak").lines == [marked("awkward.c", "leak")]


def test_fault_in_a_replaced_function_is_still_the_programs():
    Path("starter.c").write_text("#include <stdlib.h>\n#include <unistd.h>\n"
                                 'int main(void) { return !execl("/absent", malloc(1), NULL); }\n')
    result = analyse("run", compile_program(Path("starter.c"), Path("starter").resolve()))
    assert ("user", "SyscallParam", 3) in result.brief
