# SPDX-License-Identifier: MIT
"""The object tracker on POCL, without Valgrind."""
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import BUILD, PROGRAMS, TOP, analyse, compile_program, execute, marked

TRACKER = BUILD / ".libs/libvgcl-track.so"
# Without this variable the loader takes no layers, as NVIDIA's never does.
NO_LAYERS = ["env", "-u", "OPENCL_LAYERS"]
DLOPEN = [sys.executable, "-c", "import ctypes as c; c.CDLL('libOpenCL.so.1').clCreateContextFromType("
          "None, c.c_uint64(0xFFFFFFFF), None, None, None)"]


@pytest.fixture(params=[[], NO_LAYERS], ids=["layer", "preload"])
def track(request, program):
    return lambda *case, options=(): analyse("run", "--native", *options, *request.param, program("handles.c"), *case)


def line(mark):
    return marked("handles.c", mark)


@pytest.mark.parametrize("case", ["release-all", "unmapped", "queried-reference", "released-in-callback",
                                  "forked", "released-at-exit", "errno"])
def test_correct_use_is_clean(track, case):
    result = track(case)
    assert result.clean and result.json["tracked"] and result.json["all_released"], result.text
    assert "not checked: host memory" in result.text


def test_every_type(track):
    expected = {"sub-buffer": "cl_mem", "image": "cl_mem", "sampler": "cl_sampler", "user-event": "cl_event",
                "svm": "svm", "sub-device": "cl_device_id", "kernels": "cl_kernel", "clone": "cl_kernel",
                "marker": "cl_event"}
    assert [(f["site"]["line"], f["object_type"], f["count"]) for f in track("release-none").findings] == [
        (line(mark), object_type, 1) for mark, object_type in expected.items()]


@pytest.mark.any_driver
@pytest.mark.parametrize("case, kind, mark", [
    ("still-mapped", "UnmappedRegion", "map"),
    ("over-release", "OverRelease", "over-release"),
    ("stale-use", "UseAfterRelease", "stale-use"),
])
def test_misuse(track, case, kind, mark):
    assert track(case).brief == [("user", kind, line(mark))]


@pytest.mark.any_driver
def test_threads_and_reused_handles(track):
    assert [(f["site"]["line"], f["count"], f["bytes"]) for f in track("threads", 2000).findings] == [
        (line("thread"), 8, 8 * 4096)]


@pytest.mark.any_driver
def test_killed_program_has_live_objects_but_no_leaks(track):
    result = track("killed")
    assert (result.status, result.findings, result.json["complete"]) == (137, [], False)
    assert line("singleton") in [live["site"]["line"] for live in result.json["live"]]


@pytest.mark.parametrize("rule, status", [
    ("function ^singleton$", 0), ("file /handles\\.c$", 0), ("object /handles-c$", 0), ("function ^other$", 1)])
def test_ignore_rules(track, rule, status):
    Path("rules").write_text(f"ignore {rule}\n")
    assert track("singleton", options=["--rules=rules"]).status == status


def test_repeated_stacks_are_told_apart(track):
    Path("rules").write_text("ignore function ^first_caller$\n")
    [finding] = track("alternate", 30, options=["--rules=rules"]).findings
    assert finding["count"] == 10
    assert [f["function"] for f in finding["stack"][:3]] == ["singleton", "second_caller", "alternate"]


@pytest.mark.any_driver
@pytest.mark.parametrize("prefix", [[], NO_LAYERS], ids=["layer", "no-layer"])
def test_dlopen_of_the_loader(prefix):
    assert [f["object_type"] for f in analyse("run", "--native", *prefix, *DLOPEN).findings] == ["cl_context"]


@pytest.mark.any_driver
def test_functions_from_the_global_scope():
    script = DLOPEN[-1].replace("c.CDLL('libOpenCL.so.1')", "c.CDLL(None)")
    result = analyse("run", "--native", *NO_LAYERS, *DLOPEN[:-1], script)
    assert result.brief == [("user", "UnreleasedObject", 1)]


def test_users_layers_and_preloads_stay():
    script = 'echo "$LD_PRELOAD $OPENCL_LAYERS"'
    result = analyse("run", "--native", "sh", "-c", script, env={
        "PATH": "/bin", "LD_PRELOAD": "libm.so.6", "OPENCL_LAYERS": "mine.so", "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert f"libm.so.6:{TRACKER} mine.so:{TRACKER}\n" in result.text


def test_inlined_frames_are_symbolised(program):
    [finding] = analyse("run", "--native", program("bindings.cpp", "-O2"), "detached").findings
    assert finding["site"]["line"] == marked("bindings.cpp", "detached")
    assert finding["stack"][0]["file"] == "opencl.hpp"


def test_saved_run_needs_no_binary():
    binary = compile_program(PROGRAMS / "handles.c", Path("./gone").resolve())
    live = analyse("run", "--native", "--save=saved", binary, "singleton")
    binary.unlink()
    assert live.lines == [line("singleton")]
    assert analyse("report", shutil.move("saved", "moved")).findings == live.findings


def test_log_does_not_grow_with_calls(program, tmp_path):
    def log_after(rounds):
        directory = tmp_path / str(rounds)
        directory.mkdir()
        execute("env", f"LD_PRELOAD={TRACKER}", f"VGCL_TRACK_DIR={directory}", program("handles.c"), "churn", rounds)
        [log] = directory.iterdir()
        return len(log.read_bytes().rstrip(b"\0"))
    assert log_after(10) == log_after(200000)


HANDLES = {"cl_context": "CONTEXT", "cl_command_queue": "QUEUE", "cl_mem": "MEM", "cl_sampler": "SAMPLER",
           "cl_program": "PROGRAM", "cl_kernel": "KERNEL", "cl_event": "EVENT", "cl_device_id": "DEVICE",
           "cl_command_buffer_khr": "COMMAND_BUFFER", "cl_semaphore_khr": "SEMAPHORE",
           "cl_accelerator_intel": "ACCELERATOR"}


def preprocessed(source, *flags):
    return execute("cc", "-E", "-P", "-DCL_TARGET_OPENCL_VERSION=300", *flags, "-xc", "-", input=source).stdout


def prototypes():
    """Each function of the installed headers: the declarations of its result and its parameters."""
    text = preprocessed("#include <CL/cl_ext.h>\n#include <CL/cl_gl.h>\n#include <CL/cl_egl.h>\n")
    text = re.sub(r"\(\s*\*\s*\w+\s*\)\s*\([^()]*\)", "*callback", re.sub(r"__attribute__\s*\(\(.*?\)\)", "", text))
    return {name: [result, *parameters.split(",")]
            for result, name, parameters in re.findall(r"extern\s+([\w\s*]+?)\s*\b(cl[A-Z]\w+)\s*\(([^()]*)\)", text)}


def table():
    """Each function of the tracker's table: (C type, role, object type) for the same."""
    text = preprocessed('#include "tracker/opencl/signature.h"\n#define CALL(name, ...) @name __VA_ARGS__\n'
                        '#include "tracker/opencl/entry_points.def"\n', f"-I{TOP}/src")
    return {row.split()[0]: re.findall(r"\((\w+), ROLE_(\w+), TYPE_(\w+)\)", row) for row in text.split("@")[1:]}


def test_table_agrees_with_the_headers():
    ours, theirs = table(), prototypes()
    without_handles = "clUnloadCompiler|clLogMessages|clIcd|clGetICDLoaderInfo"
    assert len(theirs) > 150 and [name for name in theirs.keys() - ours.keys() if not re.match(without_handles, name)] == []
    for name in ours.keys() & theirs.keys():
        if re.match("clCommand|clUpdateMutable", name):  # these have two forms
            assert len(ours[name]) - len(theirs[name]) in (0, 1, 2), name
            continue
        assert len(ours[name]) == len(theirs[name]), name
        for (c_type, role, object_type), declaration in zip(ours[name], theirs[name]):
            handle = next((HANDLES[word] for word in re.findall(r"\w+", declaration) if word in HANDLES), None)
            if handle and not re.match("clGetDeviceIDs|clCancelCommands", name):
                assert object_type == handle, (name, declaration)
            if re.search(r"\*|\bsize_t\b", declaration):
                assert c_type == "uintptr_t", (name, declaration)
            elif re.search(r"_flags|\bcl_ulong\b|\bcl_device_type\b", declaration):
                assert c_type == "uint64_t", (name, declaration)
            assert (role == "STATUS_OUT") == ("errcode_ret" in declaration), (name, declaration)


def symbols(which):
    return {row.split()[-1].split("@")[0] for row in execute("nm", "-D", which, TRACKER).stdout.splitlines()}


def test_exports_only_what_it_replaces():
    names = symbols("--defined-only")
    assert {"clInitLayer", "clInitLayerWithProperties"} <= names
    assert [name for name in names if not re.match("cl[A-Z]|f?exec|posix_spawn|(dlsym|system|popen|__(de)?register_frame|__ubsan_on_report|vgcl_debug_stop)$", name)] == []


def test_needs_only_libc_and_never_allocates():
    needed = re.findall(r"NEEDED.*\[(\w+)", execute("readelf", "-d", TRACKER).stdout)
    assert "libc" in needed and set(needed) <= {"libc", "libdl", "libpthread", "libgcc_s", "ld"}
    assert not symbols("--undefined-only") & {"malloc", "calloc", "realloc", "strdup", "realpath", "fopen"}
