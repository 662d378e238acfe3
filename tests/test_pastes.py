# SPDX-License-Identifier: MIT
"""Logs as people paste them into bug reports."""
from pathlib import Path

import pytest
from support import DATA, analyse, vgcl

PASTES = DATA / "pastes"
MALLOC = "at 0x4848000: malloc (vg_replace_malloc.c:381)"
LOST = "8 bytes in 1 blocks are definitely lost in loss record 1 of 1"


def read(text):
    Path("paste").write_text(text)
    return analyse("report", "--show=all", "paste")


def marked(*lines):
    return "".join(f"==7== {line}\n" for line in lines)


@pytest.mark.parametrize("name, finding", [
    ("callback-release", ("suspect", "InvalidRead", 77)), ("compiler-mismatch", ("vendor", "MismatchedFree", None)),
    ("first-line-prefix", ("user", "InvalidRead", 28)), ("glibc-source-frame", ("vendor", "SyscallParam", None)),
    ("last-record", ("user", "InvalidWrite", 44)), ("llvm-only", ("vendor", "InvalidRead", None)),
    ("stray-frames", ("vendor", "Leak_DefinitelyLost", None))])
def test_paste(name, finding):
    text = (PASTES / f"{name}.log").read_text()
    for form in (text, text.rstrip(), f"Here is what I get:\n\n```\n{text}```\nIs that a bug of mine?\n",
                 text.replace("\n", "\n\n"), text.replace("\n", "\r"), text.replace("\n", "\r\n")):
        assert read(form).brief == [finding], form


@pytest.mark.parametrize("name", ["compiler-mismatch", "llvm-only"])
def test_a_cut_stack_in_a_compiler_gets_a_rule(name):
    vgcl("suppress", "-o", "made.supp", PASTES / f"{name}.log")
    totals = analyse("report", "--suppressions=made.supp", PASTES / f"{name}.log").json["totals"]
    assert totals["suppressed"]["records"] == 1


def test_a_compilers_own_source_is_not_the_programs():
    inside = ["Conditional jump or move depends on uninitialised value(s)",
              "at 0x9900000: foldLoad (Peephole.cpp:460)", "by 0x9500000: visitBlock (Peephole.cpp:900)",
              "by 0x8000000: llvm::FPPassManager::runOnFunction(llvm::Function&) (PassManager.cpp:1)"]
    assert read(marked(*inside)).brief == [("vendor", "UninitCondition", None)]
    assert read(marked(*inside, "by 0x109000: main (app.c:9)")).brief == [("user", "UninitCondition", 460)]


def test_a_release_in_another_calls_callback_is_the_programs_fault():
    text = (PASTES / "callback-release.log").read_text()
    assert read(text.replace("0x10B031: watch_upload (relay.cpp:77)", "0x10B090: watch_upload (relay.cpp:80)", 1)
                ).brief == [("user", "InvalidRead", 80)]


@pytest.mark.parametrize("left", ["", "=7== ", "7== ", "== "])
def test_any_first_line_may_lose_its_marker(left):
    record = left + LOST + "\n" + marked(MALLOC, "by 0x109000: main (app.c:{})")
    assert read(record.format(3) + "\nAnd later on I also get this:\n\n" + record.format(4)).lines == [3, 4]


def test_half_a_frame_is_left_out():
    text = (PASTES / "last-record.log").read_text()
    result = read(text[:text.index("tiles.c:91") + 9])
    assert [len(f["stack"]) for f in result.findings] == [1] and not result.json["complete"]


@pytest.mark.parametrize("banner, between, depth", [
    (False, "and someone else saw these frames", 2), (False, "```\n```", 2), (False, "...", 3),
    (False, "[12 frames left out here]", 3), (True, "rank 3 has finished its work", 3),
    (True, "\nThe second run had these instead:\n", 2)])
def test_what_ends_a_stack(banner, between, depth):
    text = marked(*["Memcheck, a memory error detector"] * banner, LOST, MALLOC, "by 0x109000: grow (app.c:3)")
    result = read(text + between + "\n" + marked("by 0x109100: main (app.c:9)", ""))
    assert [len(f["stack"]) for f in result.findings] == [depth]


@pytest.mark.parametrize("frames", [
    ["build_trtable (regexec.c:3300)", "regexec@@GLIBC_2.3.4 (regexec.c:214)"],
    ["glob_in_dir (glob.c:1400)", "glob@@GLIBC_2.27 (glob.c:1100)"], ["getcwd (getcwd.c:70)"],
    ["helper (/build/glibc-SzIz7B/glibc-2.31/misc/helper.c:5)"]])
def test_glibcs_source_is_not_the_programs(frames):
    lines = [f"by 0x49{n}0000: {name}" for n, name in enumerate(frames)]
    assert read(marked(LOST, MALLOC, *lines, "by 0x109000: main (app.c:9)")).lines == [9]


def test_a_thread_next_to_glibc_is_the_programs():
    assert read(marked(LOST, MALLOC, "by 0x4900000: work (glob.c:5)", "by 0x4901000: start_thread (pthread_create.c:4)")
                ).brief == [("user", "Leak_DefinitelyLost", 5)]


@pytest.mark.parametrize("name, pinned", [
    ("libglib-2.0.so.*", False), ("libglib-2.0.so*", False), ("libevent-2.1.so.*", False),
    ("libglib-2.0.so.0.7400.6", True), ("libc-2.31.so", True), ("ld-2.19.so*", True)])
def test_digits_in_a_name_are_no_version(name, pinned):
    Path("file.supp").write_text(f"{{\nrule\nMemcheck:Cond\nobj:*/{name}\n}}\n")
    assert ("pins a version" in vgcl("lint", "file.supp").stdout) == pinned


def test_reallocarray_of_no_size():
    result = read(marked("reallocarray() with size 0", "at 0x4848000: reallocarray (vg_replace_malloc.c:1)",
                         "by 0x109000: main (app.c:9)"))
    assert result.brief == [("user", "ReallocSizeZero", 9)]
