# SPDX-License-Identifier: MIT
"""GL, Vulkan, CUDA and the desktop's libraries, beside OpenCL or without it."""
import json
import os
from pathlib import Path

import pytest
from logs import error, frame, leak, write
from support import DATA, TOP, analyse, vgcl

LOGS = DATA / "neighbours"
MAIN = frame("main", line=9)
FREED = "Address 0x10 is 0 bytes inside a block of size 64 free'd"
PAST_END = "Address 0x50 is 0 bytes after a block of size 64 alloc'd"

# A short array, a freed one, a short destination, a leak in a callback, a lost array, an unset value.
GL_FAULTS = [("user", "InvalidRead", 26), ("user", "InvalidRead", 30), ("user", "InvalidWrite", 38),
             ("user", "Leak_DefinitelyLost", 12), ("user", "Leak_DefinitelyLost", 26),
             ("suspect", "UninitCondition", 36), ("suspect", "UninitCondition", 37)]
FAULTS = {
    "mesa-egl": GL_FAULTS,
    "nvidia-egl": GL_FAULTS,
    # A short array, a destroyed fence, and a buffer, its memory and a pipeline that never were.
    "lavapipe": [("user", "InvalidRead", 22), ("user", "InvalidRead", 27),
                 *(("suspect", "Leak_DefinitelyLost", line) for line in (14, 15, 18))],
    # A short array, a freed one, and leaks in a callback and in the program's cudaUploadTable().
    "cuda": [("user", "InvalidRead", 12), ("user", "InvalidWrite", 15),
             ("user", "Leak_DefinitelyLost", 7), ("user", "Leak_DefinitelyLost", 8)],
}


def library(name, function=None):
    return frame(function, f"/usr/lib/{name}")


def verdicts(*arguments):
    return [f["verdict"] for f in analyse("report", "--show=all", *arguments).findings]


@pytest.mark.parametrize("name", FAULTS)
def test_only_the_programs_faults_show_with_or_without_rules(name):
    log = LOGS / f"{name}.xml.gz"
    plain = analyse("report", log)
    assert sorted(plain.brief) == sorted(FAULTS[name])
    assert "vgcl run" not in plain.text and not plain.json["processes"][0]["opencl"]
    vgcl("suppress", "-o", "made.supp", log)
    shipped = vgcl("paths", "valgrind-3.22/nvidia-egl" if name == "nvidia-egl" else name).stdout.strip()
    for rules in ("made.supp", shipped):
        result = analyse("report", "--suppressions", rules, log)
        assert sorted(result.brief) == sorted(FAULTS[name])
        assert result.json["totals"]["vendor"]["records"] <= 1 < plain.json["totals"]["vendor"]["records"]


def test_what_a_desktop_library_hands_out_is_the_programs():
    log = LOGS / "desktop.xml.gz"
    vgcl("suppress", "-o", "made.supp", log)
    for options in ([], ["--suppressions=made.supp"]):
        result = analyse("report", *options, log)
        # Not line 7, where fontconfig loses a block of its configuration.
        assert [line for verdict, kind, line in result.brief if "Leak" in kind and verdict == "user"] == [
            8, 9, 10, 14, 15]
    assert result.json["totals"]["system"]["records"] == 0


@pytest.mark.parametrize("name, verdict", [
    ("cuda-static", "vendor"), ("desktop-library", "system"), ("gl-mesa", "suspect"), ("gl-nvidia", "vendor"),
    ("hip", "vendor"), ("unloaded-frames", "suspect"), ("vulkan", "suspect")])
def test_text_log(name, verdict):
    assert verdicts(LOGS / f"{name}.log") == [verdict]


@pytest.mark.parametrize("name, starts, creates, uses", [
    ("libcuda.so.1", "cuInit", "cuStreamCreate", "cuLaunchKernel"),
    ("libamdhip64.so.6", "hipInit", "hipStreamCreate", "hipMemcpy"),
    ("libze_intel_gpu.so.1", "zeInit", "zeCommandListCreate", "zeCommandListClose"),
    ("libEGL_mesa.so.0", "eglInitialize", "eglCreateContext", "eglSwapBuffers"),
    ("libGLX_mesa.so.0", "glXQueryVersion", "glXChooseVisual", "glXSwapBuffers")])
def test_a_loss_is_suspect_under_a_call_that_may_create(name, starts, creates, uses):
    log = write("log", *(leak(library(name), library(name, call), frame("main", line=line))
                         for line, call in enumerate((starts, creates, uses, None), 1)),
                leak(library(name), library("libc.so.6", "start_thread")))
    result = analyse("report", log)
    assert result.brief == [("suspect", "Leak_DefinitelyLost", line) for line in (2, 4)]
    assert result.json["totals"]["vendor"]["records"] == 3
    assert analyse("report", "--reference", log, log).clean


@pytest.mark.parametrize("inner", ["libcuda.so.1", "libgallium-25.0.so", "libvulkan_lvp.so", "libX11.so.6"])
def test_opencl_keeps_what_it_allocates_through_a_neighbour(inner):
    log = write("log", leak(library(inner), library("libpocl.so.2"), MAIN))
    [finding] = analyse("report", log).findings
    assert (finding["verdict"], finding["vendor"]) == ("suspect", "pocl") and "vgcl run" in finding["advice"]


def test_rules_for_cuda_leave_the_opencl_objects_that_it_allocates():
    kept = [library("libcuda.so.1"), library("libnvidia-opencl.so.1"), MAIN]
    clean = write("clean", leak(library("libcuda.so.1"), library("libcuda.so.1", "cuCtxCreate"), MAIN,
                                kind="StillReachable"), leak(*kept, kind="StillReachable"))
    vgcl("suppress", "--portable", "-o", "made.supp", clean)
    for rules in ("made.supp", TOP / "suppressions/cuda.supp"):
        assert verdicts("--suppressions", rules, write("later", leak(*kept, kind="StillReachable"))) == ["vendor"]
    assert "suppressed" in verdicts("--suppressions=made.supp", clean)


def test_static_runtime_is_told_from_the_program():
    runtime = [frame("libcudart_static_" + "0f" * 20), frame("cudaMalloc")]
    vgcl("suppress", "-o", "made.supp", write("clean", leak(*runtime, MAIN, kind="PossiblyLost")))
    log = write("log", leak(*runtime, MAIN, kind="PossiblyLost"),
                leak(frame("cudaSetUp"), MAIN, kind="PossiblyLost"),
                leak(*runtime, frame("cudaSetUpAll"), MAIN))
    found = analyse("report", "--show=all", "--suppressions=made.supp", log).findings
    assert sorted((f["verdict"], f["site"]["function"]) for f in found) == [
        ("suppressed", "main"), ("suspect", "cudaSetUpAll"), ("user", "cudaSetUp")]


def test_callback_next_to_the_static_runtime_is_the_programs():
    Path("log").write_text("==1== 8 bytes in 1 blocks are definitely lost in loss record 1 of 1\n"
                           "==1==    at 0x4848000: malloc (vg_replace_malloc.c:1)\n"
                           "==1==    by 0x109100: on_done (app.cu:7)\n"
                           "==1==    by 0x110000: cudart::callbackTrampoline() (in /srv/app)\n"
                           "==1==    by 0x4A70000: start_thread (pthread_create.c:442)\n==1== \n")
    assert analyse("report", "log").brief == [("user", "Leak_DefinitelyLost", 7)]


def test_destroyed_object_and_shared_memory():
    lavapipe, malloc = library("libvulkan_lvp.so"), library("vgpreload_memcheck.so", "malloc")
    log = write("log", error("InvalidRead", "Invalid read of size 8", [lavapipe, frame("main", line=5)], FREED,
                             malloc + lavapipe + frame("main", line=4)),
                error("InvalidRead", "Invalid read of size 8", [library("libpocl.so.2"), frame("main", line=8)],
                      PAST_END, malloc + library("swrast_dri.so") + frame("main", line=7)))
    result = analyse("report", log)
    assert result.brief == [("user", "InvalidRead", 5), ("suspect", "InvalidRead", 8)]
    assert "OpenCL" not in result.findings[0]["reason"]


@pytest.mark.parametrize("kind", ["InvalidFree", "Overlap", "FishyValue"])
def test_a_bad_argument_that_reaches_the_c_library(kind):
    def verdict_under(call):
        return verdicts(write("log", error(kind, "Bad", [library("libc.so.6"), library("libcuda.so.1", call), MAIN])))
    assert (verdict_under("cuMemcpy"), verdict_under("cuInit")) == (["suspect"], ["vendor"])


def test_a_family_of_the_users():
    log = write("log", leak(library("libacme-render.so"), MAIN))
    result = analyse("report", "--rules", DATA / "version-3/acme.rules", log)
    assert result.lines == [9] and "Acme Render" in result.findings[0]["reason"]


@pytest.mark.parametrize("version", [1, 2])
def test_calibration_outlives_the_rules_that_it_was_made_with(tmp_path, version):
    """When version 1 was written, no rule knew libEGL or lavapipe, so both were the driver's."""
    driver = tmp_path / "libsieve.so"
    driver.write_text("x")
    os.utime(driver, (1, 1))
    profiles = tmp_path / "data/vgcl/calibrations"
    profiles.mkdir(parents=True)
    stored = (DATA / f"version-{version}/calibration-with-gl.json").read_text()
    assert json.loads(stored)["vgcl_calibration"] == version
    (profiles / "sieve.json").write_text(stored.replace("@DRIVER@", str(driver)))
    sieve = frame("create_queue", "@DRIVER@", line=40, file="sieve.c").replace("@DRIVER@", str(driver))
    log = write("log", leak(library("libvulkan_lvp.so"), library("libEGL.so.1"), sieve, MAIN),
                leak(library("libvulkan_lvp.so"), library("libEGL.so.1"), frame("main", line=10)),
                leak(sieve, frame("main", line=11)))
    assert analyse("report", "--no-calibration", log).lines != [11] == analyse("report", log).lines


def test_damaged_reference_is_refused():
    Path("stored.json").write_text('{"vgcl_reference": 2, "frames": [["1"]], "records": [["lost", 0, 1]]}')
    done = vgcl("report", "--reference=stored.json", write("log", leak(MAIN)))
    assert done.returncode == 2 and "stored.json: record 0 is damaged" in done.stderr


@pytest.mark.parametrize("frames", [
    ["lp_build_matrix (lp.c:2)"], ["lp_setup_rows (lp.c:2)", "st_create_context (lp.c:7)"], ["hip::solve() (solve.cpp:2)"],
    ["draw (in /opt/app/libvulkan_backend.so)"]])
def test_programs_own_names_that_look_like_a_drivers(frames):
    lines = ["64 bytes in 1 blocks are definitely lost in loss record 1 of 1", "   at 0x4841000: malloc (vg_replace_malloc.c:381)",
             *(f"   by 0x10{n}100: {text}" for n, text in enumerate(frames)), "   by 0x109000: main (app.c:9)", ""]
    Path("log").write_text("".join(f"==1== {line}\n" for line in lines))
    assert [f["verdict"] for f in analyse("report", "log").findings] == ["user"]


@pytest.mark.parametrize("through, findings", [([], 1), ([("cairo_select_font_face", "/usr/lib/libcairo.so.2")], 0)])
def test_fontconfigs_blocks_that_another_library_keeps(through, findings):
    stack = [("FcPatternDuplicate", "/usr/lib/libfontconfig.so.1"), *through]
    assert len(analyse("report", write("log", leak(*(frame(*each) for each in stack), frame("main", line=9)))).findings) == findings
