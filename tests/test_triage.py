# SPDX-License-Identifier: MIT
"""Verdicts and findings from logs. Lines are those of planted.c when the captures were made."""
from pathlib import Path

import pytest
from logs import PRELOAD, error, frame, leak, write
from support import DATA, analyse, execute, marked, vgcl

MAIN = frame("main", line=9)
POCL = frame(None, "/usr/lib/libpocl.so.2")


@pytest.mark.parametrize("name, expected", [
    ("none", []),
    ("none-30", []),
    ("malloc", [("user", "Leak_DefinitelyLost", 83)]),
    ("callback", [("user", "Leak_DefinitelyLost", 34)]),
    ("short", [("user", "InvalidRead", 83)]),
    ("buffer", [("suspect", "Leak_PossiblyLost", 73)]),
])
def test_nvidia(nvidia, name, expected):
    result = analyse("report", nvidia(name))
    assert (result.brief, result.status) == (expected, len(expected))
    assert result.json["records"] == nvidia(name).read_text().count("<error>")


def test_plain_log_says_that_objects_were_not_tracked(nvidia):
    assert "objects were not tracked" in analyse("report", nvidia("none")).text
    assert "objects were not tracked" not in analyse("report", write("log", leak(MAIN))).text


@pytest.mark.parametrize("name, verdict, line", [
    ("host-table", "user", 137),
    ("stale-program", "user", 58),
    ("kernel-overrun", "suspect", None),
    ("driver-with-line-numbers", "suspect", 31),
    ("library-above-opencl", "user", None),
    ("nvidia-start-up", "vendor", 18),
    ("rocm-broken-unwind", "vendor", None),
])
def test_fragments(name, verdict, line):
    [(seen_verdict, _, seen_line)] = analyse("report", "--show=all", DATA / f"{name}.log").brief
    assert (seen_verdict, seen_line) == (verdict, line)


@pytest.mark.parametrize("library, vendor", [
    ("libOpenCL.so.1.0.0", "loader"), ("libnvidia-opencl.so.460.91.03", "nvidia"),
    ("libamdocl64.so", "amd"), ("libamdocl-orca64.so", "amd"), ("libintelocl.so.2021", "intel"),
    ("libigdrcl.so", "intel"), ("beignet/libcl.so", "beignet"), ("libMesaOpenCL.so.1", "mesa"),
    ("libRusticlOpenCL.so.1", "mesa"), ("liboclgrind-rt-icd.so", "oclgrind"),
    ("libmali-bifrost-g52-r16.so", "mali"), ("libOpenCL_adreno.so", "adreno"),
    ("libVivanteOpenCL.so", "vivante"), ("libPVROCL.so.1", "powervr"), ("libxilinxopencl.so.2", "xilinx"),
])
def test_drivers_are_known(library, vendor):
    log = write("log", leak(frame(None, f"/usr/lib/{library}"), MAIN, kind="StillReachable"))
    assert [(f["verdict"], f["vendor"]) for f in analyse("report", "--show=all", log).findings] == [("vendor", vendor)]


@pytest.mark.parametrize("library", ["libtbb.so.12", "libLLVM-15.so.1", "libgsl.so.27"])
def test_helpers_belong_to_their_caller(library):
    helper = frame(None, f"/usr/lib/{library}")
    log = write("log", leak(helper, frame("mine", line=5), MAIN), leak(helper, POCL, MAIN, kind="PossiblyLost"))
    result = analyse("report", log)
    assert result.brief == [("user", "Leak_DefinitelyLost", 5)]
    assert result.json["totals"]["vendor"]["records"] == 1


def test_one_site_is_one_finding():
    site = frame("build", line=4)
    log = write("log", leak(site, MAIN), leak(site, frame("other", line=7), MAIN, kind="PossiblyLost"),
                leak(site, MAIN, kind="IndirectlyLost"))
    assert [(f["records"], f["count"], f["bytes"]) for f in analyse("report", log).findings] == [(3, 3, 192)]


def test_site_is_outside_the_bindings():
    bindings = frame("cl::Buffer::Buffer()", line=3956, file="opencl.hpp", directory="/opt/sdk/CL")
    assert analyse("report", write("log", leak(POCL, bindings, MAIN))).lines == [9]


def test_reachable_memory_is_only_counted():
    log = write("log", leak(MAIN, kind="StillReachable"))
    result = analyse("report", log)
    assert result.clean and result.json["totals"]["user"] == {"records": 1, "bytes": 64}
    assert analyse("report", "--leak-kinds=all", log).status == 1


def test_show_and_fail_on_are_independent(nvidia):
    quiet = analyse("report", "--fail-on=none", nvidia("malloc"))
    strict = analyse("report", "--fail-on=vendor", nvidia("none"))
    assert (quiet.status, quiet.lines, strict.status, strict.lines) == (0, [83], 1, [])


@pytest.mark.parametrize("owner, verdict", [(MAIN, "user"), (POCL + MAIN, "vendor")])
def test_origin_decides_an_uninitialised_value(owner, verdict):
    log = write("log", error("UninitCondition", "Conditional jump", [POCL, frame("main", line=12)],
                             "Uninitialised value was created by a heap allocation",
                             frame("malloc", PRELOAD) + owner))
    assert analyse("report", "--show=all", log).brief[0][0] == verdict


@pytest.mark.parametrize("record, cure", [
    (leak(POCL, POCL), "--num-callers"),
    (error("UninitCondition", "Conditional jump", [POCL, MAIN]), "--track-origins=yes"),
    (leak(frame("main")), "build with -g"),
])
def test_says_what_is_missing(record, cure):
    assert cure in " ".join(analyse("report", write("log", record)).json["notes"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_rules_change_owners(encoding):
    log = write("log", leak(frame(None, "/opt/libdépôt.so"), MAIN, kind="PossiblyLost"))
    Path("rules").write_bytes("version 1\r\n# ours\r\nvendor:acme object libdépôt\r\n".encode(encoding))
    assert analyse("report", log).status == 1
    assert analyse("report", "--vendor=libdépôt", log).clean
    assert [f["vendor"] for f in analyse("report", "--rules=rules", "--show=all", log).findings] == ["acme"]


def test_user_option_claims_a_driver():
    assert analyse("report", "--user=libpocl", write("log", leak(POCL, MAIN))).brief[0][0] == "user"


@pytest.mark.parametrize("text, message", [
    ("\nvendor object (", "rules:2: bad pattern"), ("version 4", "newer vgcl"),
    ("\nignore:cl_mem,cl_contxt file x", "rules:2: 'cl_contxt' is no object type"), ("ignore: file x", "no object type"), ("mine file x", "rules:1: 'mine'")])
def test_bad_rules_are_located(nvidia, text, message):
    Path("rules").write_text(text)
    done = vgcl("report", "--rules=rules", nvidia("none"))
    assert done.returncode == 2 and message in done.stderr


def test_slow_pattern_ends_in_a_message():
    done = vgcl("report", "--user=^(a+)+$", write("log", leak(frame("a" * 60 + "!", line=1))))
    assert done.returncode == 2 and "takes too long" in done.stderr


def test_reference_settles_a_suspect():
    log = write("log", leak(POCL, MAIN))
    reference = write("reference", leak(POCL, frame("other", line=70), MAIN))
    assert analyse("report", log).brief[0][0] == "suspect"
    assert analyse("report", "--reference", reference, log).clean


def test_reference_names_the_line_on_nvidia(nvidia):
    assert 46 in analyse("report", "--reference", nvidia("none"), nvidia("buffer")).lines


def test_one_overrun_in_a_kernel_is_one_finding():
    driver, main = frame(None, "/usr/lib/libpocl.so.2"), frame("main", line=9)
    block = frame("malloc", PRELOAD) + driver + main

    def read(offset, detail, second=""):
        kernel = frame("_pocl_kernel_inc_workgroup", "/c/kcache/inc.so").replace("</ip>", f"{offset}</ip>")
        return error("InvalidRead", "Invalid read of size 4", [kernel, driver], f"Address 0x10 is {detail}", second)
    log = write("log", read(1, "0 bytes after a block of size 64 alloc'd", block),
                read(2, '8 bytes after a block of size 80 in arena "client"'),
                read(3, "8 bytes before a block of size 32 alloc'd", block.replace(">9<", ">5<")))
    assert analyse("report", log).brief == [("suspect", "InvalidRead", 9)]


@pytest.mark.parametrize("library, status", [("/usr/lib/libinterconnect.so.4", 0), ("/home/user/libmine.so", 1)])
def test_library_that_a_runtime_loads(library, status):
    log = write("log", leak(frame(None, library), frame("_dl_init", "/lib/ld-linux-x86-64.so.2"),
                            frame("PMPI_Init", "/usr/lib/libmpi.so.40"), MAIN))
    assert analyse("report", log).status == status


@pytest.mark.parametrize("size, with_buffer, lines", [(8, True, [5]), (8, False, [3]), (224, True, [3, 5])])
def test_inner_block_of_a_lost_cycle(size, with_buffer, lines):
    context = leak(POCL, frame("main", line=3), size=size, indirect=2000)
    buffer = leak(POCL, frame("main", line=5), size=416, indirect=4096)
    assert sorted(analyse("report", write("log", context, buffer * with_buffer)).lines) == lines


@pytest.mark.parametrize("with_buffer, lines", [(True, [5]), (False, [3])])
def test_inner_object_of_a_lost_cycle(with_buffer, lines):
    context = leak(POCL, frame("main", line=3), size=224, kind="IndirectlyLost")
    inner_queue = leak(POCL, POCL, frame("main", line=3), size=224, indirect=2000)
    buffer = leak(POCL, frame("main", line=5), size=416, indirect=4096)
    assert analyse("report", write("log", context, inner_queue, buffer * with_buffer)).lines == lines


@pytest.mark.parametrize("made_on, verdict", [(9, "vendor"), (5, "suspect")])
def test_block_that_a_driver_makes_frees_and_reads_in_one_call(made_on, verdict):
    """NVIDIA's clEnqueueSVMMemFill does so."""
    call = POCL + frame("clEnqueueSVMMemFill", "/usr/lib/vgcl/libvgcl-track.so")
    made = frame("malloc", PRELOAD) + call + frame("main", line=made_on)
    record = error("InvalidRead", "Invalid read of size 4", [call, MAIN],
                   "Address 0x10 is 16 bytes inside a block of size 152 free'd", frame("free", PRELOAD) + call + MAIN)
    record = record.replace("</error>", f"<auxwhat>Block was alloc'd at</auxwhat><stack>{made}</stack></error>")
    assert [seen[0] for seen in analyse("report", "--show=all", write("log", record)).brief] == [verdict]


@pytest.mark.parametrize("api, verdict", [("clCloneKernel", "vendor"), ("clEnqueueWriteBuffer", "suspect")])
def test_driver_that_copies_past_its_own_block(api, verdict):
    """NVIDIA's clCloneKernel does so for an argument in local memory."""
    stack = [frame("memcpy", PRELOAD), POCL, frame(api, "/usr/lib/vgcl/libvgcl-track.so"), MAIN]
    record = error("InvalidRead", "Invalid read of size 16", stack).replace(
        "</error>", '<auxwhat>Address 0x30 is 16 bytes after a block of size 16 in arena "client"</auxwhat></error>')
    assert [seen[0] for seen in analyse("report", "--show=all", write("log", record)).brief] == [verdict]


@pytest.mark.parametrize("binary", [
    "/home/julia/app", "/home/user/julia/bin/julia", "/opt/gconv/app", "/opt/beignet/app", "/opt/libeventbus.so",
    "/opt/libdrmanager.so", "/opt/libmpi_helpers.so", "/opt/libclang_plugin.so", "/opt/libpocl_tools.so",
    "/opt/libmalign.so"])
def test_a_like_name_does_not_make_a_binary_someone_elses(binary):
    log = write("log", leak(frame("work", binary, line=3), MAIN))
    assert analyse("report", log).brief == [("user", "Leak_DefinitelyLost", 3)]


@pytest.mark.parametrize("function, file", [
    ("work", "cl_alloc.c"), ("work", "pocl_test.c"), ("work", "gameobject.c"), ("work", "fcfs.c"),
    ("work", "fileops.c"), ("work", "dl_model.c"), ("clCreateProgramWithFile", "app.c"), ("hwloc_report", "app.c"),
    ("work", "Programs/demo.c"), ("MPI_helper", "app.c")])
@pytest.mark.parametrize("tool", ["memcheck", "sanitizer"])
def test_a_like_name_in_a_text_log_is_still_the_programs(tool, function, file):
    Path("log").write_text({
        "memcheck": f"==7== Invalid write of size 1\n==7==    at 0x109140: {function} ({file}:3)\n"
                    "==7==    by 0x109180: main (main.c:9)\n==7== \n",
        "sanitizer": "Direct leak of 8 byte(s) in 1 object(s) allocated from:\n    #0 0x7f0000001000 in malloc\n"
                     f"    #1 0x55d000001140 in {function} /src/{file}:3\n    #2 0x55d000001180 in main /src/main.c:9\n\n",
    }[tool])
    assert [(verdict, line) for verdict, _, line in analyse("report", "log").brief] == [("user", 3)]


@pytest.mark.parametrize("frames, expected", [
    (["list_resize (listobject.c:82)", "_PyEval_EvalFrameDefault (ceval.c:4)"], []),
    (["pocl_alloc (in /usr/lib/libpocl.so.2)", "clCreateBuffer (icd_dispatch_generated.c:495)", "main (app.c:3)"], [3]),
], ids=["interpreter", "loader"])
def test_what_really_is_linked_into_the_program(frames, expected):
    Path("log").write_text("==7== 64 bytes in 1 blocks are definitely lost in loss record 1 of 1\n"
                           "==7==    at 0x4840000: malloc (vg_replace_malloc.c:381)\n"
                           + "".join(f"==7==    by 0x{0x501000 + 64 * n:X}: {text}\n" for n, text in enumerate(frames))
                           + "==7== \n")
    assert analyse("report", "log").lines == expected


@pytest.mark.parametrize("command, expected", [("/opt/bin/python3 app.py", []), ("./embedder", [7])])
def test_a_text_log_of_an_interpreter_with_debug_information(command, expected):
    Path("log").write_text("".join(f"==7== {line}\n" for line in (
        "Memcheck, a memory error detector", f"Command: {command}", "",
        "64 bytes in 1 blocks are definitely lost in loss record 1 of 1",
        "   at 0x4840000: malloc (vg_replace_malloc.c:381)", "   by 0x200000: PyUnicode_New (unicodeobject.c:5)",
        "   by 0x500000: setup_table (posixmodule.c:7)", "   by 0x210000: _PyEval_Vector (ceval.c:9)",
        "", "ERROR SUMMARY: 1 errors from 1 contexts")))
    assert analyse("report", "log").lines == expected


def test_a_quiet_log_after_a_tools_is_not_that_tools(host_log):
    execute("valgrind", "--log-file=tool", "/bin/true")
    Path("log").write_bytes(Path("tool").read_bytes() + host_log("log", "lose", "-q").read_bytes())
    assert analyse("report", "log").lines == [marked("host.c", "lose")]
