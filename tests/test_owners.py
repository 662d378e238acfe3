# SPDX-License-Identifier: MIT
"""Who owns a frame where the log names no library, and on macOS. The logs are made up."""
import json
from pathlib import Path

import pytest
from logs import frame, leak, write
from support import analyse, vgcl

LOST = "64 bytes in 1 blocks are definitely lost in loss record 1 of 1"
MALLOC = "4840100: malloc (vg_replace_malloc.c:381)"
MEMMOVE = "4850100: memmove (vg_replace_strmem.c:1382)"
MAIN = "109800: main (app.c:9)"
PAST_END = " Address 0x9001400 is 0 bytes after a block of size 64 alloc'd"
IRIS = "6200100: ??? (in /usr/lib/x86_64-linux-gnu/dri/iris_dri.so)"


def stack(*frames):
    return [f"   {'by' if n else 'at'} 0x{text}" for n, text in enumerate(frames)]


def text_log(*lines):
    Path("log").write_text("".join(f"==1== {line}\n" for line in (*lines, "")))
    return "log"


def judged(log, *options):
    """The verdict of the worst finding, and the line of its site."""
    first = analyse("report", "--show=all", *options, log).findings[0]
    return first["verdict"], (first["site"] or {}).get("line")


def accepted_after(rule, log):
    """Whether a baseline holds that was made while the rule still gave a library to the user."""
    Path("old.rules").write_text(f"user {rule}\n")
    vgcl("report", "--rules=old.rules", "--json=known.json", log)
    assert json.loads(Path("known.json").read_text())["findings"] != analyse("report", log).findings
    return analyse("report", "--baseline=known.json", log).status == 0


# ---- Mesa, whose one library has tens of megabytes of code

FAR_INSIDE = ["8E00100: pack_rows (pack_rows.c:80)", "7B00100: stage_upload (staging.c:95)"]


@pytest.mark.parametrize("outer", [
    ["6100100: _mesa_BufferSubData (bufferobj.c:2600)"],
    ["6100100: _mesa_marshal_BufferSubData (marshal_generated1.c:7)"],
    # The entry point left by a tail call.
    ["6100100: st_TexImage (st_cb_texture.c:2300)", "6900100: teximage (teximage.c:3200)"],
    ["6100100: st_TexImage (st_cb_texture.c:2300)", "6140100: store_image (store.c:12)"],
    ["6100100: lvp_UpdateDescriptorSets (lvp_descriptor_set.c:40)"]])
@pytest.mark.parametrize("caller", ["109700", "4860700"])
def test_mesas_far_frames_are_not_the_line_to_fix(outer, caller):
    log = text_log("Invalid read of size 8", *stack(MEMMOVE, *FAR_INSIDE, *outer, f"{caller}: upload (app.c:5)", MAIN),
                   PAST_END, *stack(MALLOC, f"{caller}: upload (app.c:3)", MAIN))
    [finding] = analyse("report", log).findings
    assert (finding["verdict"], finding["site"]["line"]) == ("user", 3)
    assert [f["function"] for f in finding["stack"] if f["owner"] == "user"] == ["upload", "main"]
    assert accepted_after("function ^(pack_rows|stage_upload)$", log)


@pytest.mark.parametrize("outer", [
    ["6100100: util_queue_thread_func (u_queue.c:309)", "6108100: impl_thrd_routine (threads_posix.c:67)",
     "4A70000: start_thread (pthread_create.c:442)"],
    ["6100100: amdgpu_cs_submit_ib (amdgpu_cs.c:1500)", "7100100: si_flush (si_fence.c:4)"]])
def test_mesas_threads_and_cut_stacks(outer):
    log = text_log("Conditional jump or move depends on uninitialised value(s)", *stack(*FAR_INSIDE, *outer))
    assert judged(log) == ("vendor", None)


@pytest.mark.parametrize("callback, through, caller", [
    ("109100", ["6100100: _mesa_Flush (context.c:1)"], MAIN),
    ("4860100", ["6100100: _mesa_Flush (context.c:1)"], "4870100: draw (draw.c:9)"),
    ("4860100", ["6200100: _mesa_error (errors.c:320)", "6100100: _mesa_Enable (enable.c:1)"], MAIN),
    ("4860100", ["6100100: vk_alloc (vk_alloc.h:37)", "6100100: lvp_CreateFence (lvp_device.c:1)"], MAIN),
    ("4860100", ["6100100: clover::event::trigger() (event.cpp:60)"], MAIN)])
def test_what_mesa_calls_back_is_the_programs(callback, through, caller):
    assert judged(text_log(LOST, *stack(MALLOC, f"{callback}: on_message (log.c:4)", *through, caller))) == ("user", 4)


@pytest.mark.parametrize("file", ["si_units.c", "lp_solve.c", "teximage.c", "u_string.c"])
@pytest.mark.parametrize("callers", [[MAIN], []])
def test_a_library_of_the_programs_with_files_named_like_mesas(file, callers):
    assert judged(text_log(LOST, *stack(MALLOC, f"4860100: make ({file}:4)", *callers))) == ("user", 4)


# ---- GTK

GLIB = frame("g_malloc", "/usr/lib/libglib-2.0.so.0")
GOBJECT = frame("g_object_new", "/usr/lib/libgobject-2.0.so.0")


@pytest.mark.parametrize("module, verdict", [
    ("/usr/lib/x86_64-linux-gnu/gio/modules/libdconfsettings.so", "system"),
    ("/usr/lib64/gio/modules/libgioremote-volume-monitor.so", "system"),
    ("/usr/lib/x86_64-linux-gnu/librsvg-2.so.2.48.0", "system"),
    ("/usr/lib/aarch64-linux-gnu/gtk-3.0/3.0.0/immodules/im-xim.so", "system"),
    ("/usr/lib/gtk-3.0/modules/libcolorreload-gtk-module.so", "system"),
    ("/home/user/build/gio/modules/libmine.so", "user"), ("/usr/lib/libmine.so.1", "user")])
def test_modules_that_gtk_loads(module, verdict):
    inside = [frame(None, module), GOBJECT, frame("main", line=9)]
    assert judged(write("log", leak(*inside, kind="PossiblyLost")))[0] == verdict


def test_an_image_that_a_module_decoded_is_the_programs_to_free():
    loader = frame(None, "/usr/lib/gdk-pixbuf-2.0/2.10.0/loaders/libpixbufloader-svg.so")
    log = write("log", leak(loader, frame("gdk_pixbuf_new_from_file", "/usr/lib/libgdk_pixbuf-2.0.so.0"),
                            frame("main", line=9)))
    assert judged(log) == ("user", 9) and accepted_after("object libpixbufloader", log)
    loading = frame("g_type_module_use", "/usr/lib/libgobject-2.0.so.0")
    assert judged(write("log", leak(GLIB, loader, loading, frame("main", line=9))))[0] == "system"


@pytest.mark.parametrize("frames, expected", [
    (["4B00100: g_malloc (gmem.c:130)", "9100100: dconf_engine_new (dconf-engine.c:250)",
      "4C00100: g_object_new (gobject.c:2000)"], "system"),
    (["4B00100: g_malloc (gmem.c:130)", "4D00100: gtk_label_new (gtklabel.c:1700)"], ("user", 9)),
    (["4B00100: g_malloc (gmem.c:130)", "4BF0100: on_click (panel.c:4)", "4C00100: g_closure_invoke (gclosure.c:830)"],
     ("user", 4))])
def test_gtk_with_source_lines(frames, expected):
    found = judged(text_log(LOST, *stack(MALLOC, *frames, MAIN)))
    assert expected in (found, found[0])


# ---- Records that were cut

@pytest.mark.parametrize("sentence", ["Invalid read of size 8", "Invalid free() / delete / delete[] / realloc()",
                                      "Syscall param write(buf) points to unaddressable byte(s)"])
@pytest.mark.parametrize("rest, verdict", [
    ([], "suspect"), (["..."], "suspect"), ([PAST_END], "suspect"), ([PAST_END, *stack(MALLOC)], "suspect"),
    ([PAST_END, *stack(MALLOC, IRIS)], "vendor"), ([PAST_END, *stack(MALLOC, MAIN)], "user")])
def test_memory_is_the_drivers_only_if_the_log_shows_so(sentence, rest, verdict):
    pocl = "6200100: ??? (in /usr/lib/libpocl.so.2)"
    for frames in ([IRIS, MAIN], [pocl, MAIN], [pocl, "4A70000: start_thread (pthread_create.c:442)"]):
        own = [line.replace(IRIS, frames[0]) for line in rest]
        assert judged(text_log(sentence, *stack(MEMMOVE, *frames), *own))[0] == verdict, frames


# ---- macOS

ASAN = "libclang_rt.asan_osx_dynamic.dylib"


def darwin_stack(frames, architecture, offset):
    """Of (function, image or FILE:LINE) pairs. Newer sanitizers append an offset to a function."""
    def text(function, place):
        if ":" in place:
            return f"in {function} {place}"
        return f"{f'in {function}{offset}' if function else ''} ({place}:{architecture}+0x1a00)"
    return "".join(f"    #{n} 0x{0x100000000 if ':' in each[1] else 0x180000000 + (n << 24):x} {text(*each)}\n"
                   for n, each in enumerate([*frames, ("main", "app.c:9"), ("start", "dyld")]))


@pytest.mark.parametrize("architecture, offset", [("x86_64h", ""), ("arm64e", "+0x5c")])
@pytest.mark.parametrize("frames, expected", [
    ([("_malloc_type_malloc_outlined", "libsystem_malloc.dylib"), ("grow", "app.c:4")], ("user", 4)),
    ([("vasprintf_l", "libsystem_c.dylib")], ("user", 9)),
    ([("CFStringCreateCopy", "CoreFoundation")], ("user", 9)),
    ([("on_done", "app.c:4"), (None, "OpenCL"), ("_dispatch_client_callout", "libdispatch.dylib")], ("user", 4)),
    ([("grow", "libCoreEngine.dylib")], ("user", None)),
    ([("_fetchInitializingClassList(bool)", "libobjc.A.dylib")], ("system", 9)),
    ([("IOServiceOpen", "IOKit"), ("clGetDeviceIDs", "OpenCL")], ("vendor", 9)),
    ([(None, "AGXMetalG13X"), (None, "AppleMetalOpenGLRenderer"), ("clFinish", "OpenCL")], ("vendor", 9)),
    ([(None, "AMDRadeonX4000GLDriver"), ("clCreateBuffer", "OpenCL")], ("suspect", 9))])
def test_leaks_on_macos(architecture, offset, frames, expected):
    Path("log").write_text("==7==ERROR: LeakSanitizer: detected memory leaks\n\n"
                           "Direct leak of 48 byte(s) in 1 object(s) allocated from:\n"
                           f"{darwin_stack([('wrap_malloc', ASAN), *frames], architecture, offset)}\n"
                           "SUMMARY: AddressSanitizer: 48 byte(s) leaked in 1 allocation(s).\n")
    assert judged("log") == expected
    if expected[0] == "suspect":
        assert analyse("report", "log").findings[0]["api"] == "clCreateBuffer"
    if expected[1] == 9 and expected[0] in ("user", "suspect"):
        assert accepted_after(f"object ^{frames[0][1]}", "log")


@pytest.mark.parametrize("maker, expected", [([], ("user", 9)), ([("clEnqueueFillBuffer", "OpenCL")], ("vendor", 9))])
def test_an_overrun_in_apples_driver(maker, expected):
    access = [("wrap_memcpy", ASAN), ("gldCopyBufferDataWithQueue", "AppleIntelHD5000GraphicsGLDriver"), (None, "OpenCL"),
              ("asan_dispatch_call_block_and_release", ASAN)]
    Path("log").write_text("==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020 at pc 0x1 bp 0x2 sp 0x3\n"
                           f"READ of size 16 at 0x6020 thread T3\n{darwin_stack(access, 'x86_64', '')}\n"
                           "0x6020 is located 0 bytes after 4-byte region [0x601c,0x6020)\nallocated by thread T0 here:\n"
                           f"{darwin_stack([('wrap_malloc', ASAN), *maker], 'x86_64', '')}\n"
                           "SUMMARY: AddressSanitizer: heap-buffer-overflow\n")
    assert judged("log") == expected


@pytest.mark.parametrize("images, verdict", [
    (["/usr/lib/libobjc.A.dylib", "/usr/lib/dyld"], "system"),
    (["/usr/lib/system/libsystem_c.dylib", "/Users/me/app", "/usr/lib/system/libdyld.dylib"], "user"),
    (["/System/Library/Frameworks/OpenCL.framework/Versions/A/OpenCL", "/Users/me/app"], "suspect"),
    (["/Users/me/OpenCL"], "user"), (["/home/me/Foundation"], "user")])
def test_valgrind_on_macos(images, verdict):
    log = text_log(LOST, *stack("100110FF0: calloc (in /opt/lib/valgrind/vgpreload_memcheck-amd64-darwin.so)",
                                *(f"10{n}6D8F21: ??? (in {image})" for n, image in enumerate(images))))
    assert judged(log)[0] == verdict


# ---- What the program's end and Valgrind's options leave unknown

CRASH = ("<fatal_signal><signo>11</signo><signame>SIGSEGV</signame><stack>"
         f"{frame('_pocl_kernel_fill', '/tmp/fill.so')}</stack></fatal_signal>")


def test_after_a_crash_the_drivers_blocks_are_no_suspects():
    lost = leak(frame("make_kernel", "/usr/lib/libpocl.so.2"), frame("clCreateKernel", "/usr/lib/libOpenCL.so.1"),
                frame("main", line=5))
    own = leak(frame("main", line=7))
    crashed, ended = write("crashed", CRASH, lost, own), write("ended", lost, own)
    assert sorted(kind for _, kind, _ in analyse("report", crashed).brief) == ["FatalSignal", "Leak_DefinitelyLost"]
    assert ("user", "Leak_DefinitelyLost", 7) in analyse("report", crashed).brief
    suspect = ("suspect", "Leak_DefinitelyLost", 5)
    assert suspect in analyse("report", crashed, ended).brief
    # The block may still be an object, so no rule hides it in a later run.
    vgcl("suppress", "-o", "made.supp", crashed)
    assert suspect in analyse("report", "--suppressions=made.supp", ended).brief


def test_after_a_crash_what_may_be_an_object_is_no_noise_for_leaksanitizer():
    lost = leak(frame("make_kernel", "/usr/lib/libpocl.so.2"), frame("pocl_llvm_build_program", "/usr/lib/libpocl.so.2"),
                frame("clBuildProgram", "/usr/lib/libOpenCL.so.1"), frame("main", line=4))
    kernel = leak(frame("make_kernel", "/usr/lib/libpocl.so.2"), frame("clCreateKernel", "/usr/lib/libOpenCL.so.1"),
                  frame("main", line=5))
    crashed, ended = (vgcl("suppress", "--lsan", write(*log, lost, kernel)) for log in (["crashed", CRASH], ["ended"]))
    assert "leak:^pocl_llvm_build_program$" in crashed.stdout
    assert (crashed.stdout, crashed.stderr) == (ended.stdout, ended.stderr)


@pytest.mark.parametrize("tracked", [False, True])
def test_origins_are_not_advised_where_they_were_tracked(tracked):
    unset = "Conditional jump or move depends on uninitialised value(s)"
    origin = [" Uninitialised value was created by a heap allocation", *stack(MALLOC, MAIN)]
    result = analyse("report", text_log(unset, *stack(IRIS, MAIN), "", unset, *stack("109900: main (app.c:12)"),
                                        *origin * tracked))
    assert len(result.findings) == 2 and json.dumps(result.json).count("--track-origins") == (0 if tracked else 2)
