# SPDX-License-Identifier: MIT
"""Writing, merging and linting suppressions."""
import re
import subprocess
from pathlib import Path

import pytest
from logs import error, frame, leak, write
from support import TOP, VGCL, analyse, execute, vgcl

SHIPPED = sorted((TOP / "suppressions").glob("*.supp"))


def rule(name, *rows):
    return "{\n" + "".join(f"   {row}\n" for row in (name, *rows)) + "}\n"


def leak_rule(name, *rows):
    return rule(name, "Memcheck:Leak", *rows)


def names(text):
    return re.findall(r"(?m)^\{\n\s*(.*)", text)


def loads(path):
    return execute("valgrind", "-q", f"--suppressions={path}", "true").returncode == 0


def merged(*texts):
    for number, text in enumerate(texts):
        Path(f"{number}.supp").write_bytes(text.encode() if isinstance(text, str) else text)
    done = vgcl("merge", *(f"{number}.supp" for number in range(len(texts))))
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_rules_are_few_portable_and_stable(nvidia):
    text = vgcl("suppress", nvidia("none")).stdout
    Path("made.supp").write_text(text)
    assert 0 < len(names(text)) == len(set(names(text))) <= 25 and loads("made.supp")
    assert not re.search(r"obj:/|\.so\.\d", text) and "--num-callers" in text
    assert vgcl("suppress", nvidia("none-30")).stdout == text
    result = analyse("report", "--suppressions=made.supp", nvidia("none-30"))
    assert result.json["totals"]["suppressed"]["records"] == result.json["records"]


@pytest.mark.parametrize("source", ["none", "same"])
@pytest.mark.parametrize("fault", ["malloc", "callback", "short", "buffer"])
def test_rules_hide_no_fault(nvidia, source, fault):
    vgcl("report", "--gen-suppressions=made.supp", nvidia(fault if source == "same" else source))
    before, after = (analyse("report", *options, nvidia(fault)) for options in ([], ["--suppressions=made.supp"]))
    assert after.brief == before.brief != [] and after.json["totals"]["suppressed"]["records"] > 100


def test_kept_memory_does_not_excuse_a_lost_object():
    stack = [frame(None, "/usr/lib/libpocl.so.2"), frame("main", line=3)]
    vgcl("suppress", "-o", "made.supp", write("clean", leak(*stack, kind="StillReachable")))
    later = write("later", *(leak(*stack, kind=k) for k in ("StillReachable", "IndirectlyLost", "DefinitelyLost")))
    assert analyse("report", "--suppressions=made.supp", later).json["totals"]["suppressed"]["records"] == 1


def test_append_leaves_the_file_as_it_was(nvidia):
    mine = "# mine\n" + leak_rule("mine", "fun:malloc", "fun:mine")
    Path("file.supp").write_text(mine)
    vgcl("suppress", "--append", "-o", "file.supp", nvidia("none"))
    grown = Path("file.supp").read_text()
    vgcl("suppress", "--append", "-o", "file.supp", nvidia("none"))
    assert grown.startswith(mine) and len(names(grown)) > 1 and Path("file.supp").read_text() == grown


def test_runs_that_append_at_once_lose_nothing():
    logs = [write(f"{n}.xml", leak(frame(None, f"/usr/lib/libpocl-{'x' * n}.so"), kind="StillReachable"))
            for n in range(1, 9)]
    Path("file.supp").write_text("".join(leak_rule(f"r{n}", f"fun:f{n}") for n in range(5000)))
    runs = [subprocess.Popen([VGCL, "suppress", "--append", "-o", "file.supp", log]) for log in logs]
    assert [run.wait() for run in runs] == [0] * 8 and len(names(Path("file.supp").read_text())) == 5008


def test_no_control_character_reaches_a_rule():
    Path("log").write_text("==1== 8 bytes in 1 blocks are still reachable in loss record 1 of 1\n"
                           "==1==    at 0x1: malloc (in /l/vgpreload_memcheck.so)\n"
                           "==1==    by 0x2: ??? (in /opt/xilinx/xrt/lib/lib\a\u009bx.so)\n==1== \n"
                           "==1== Syscall param write(\abuf) points to uninitialised byte(s)\n"
                           "==1==    at 0x3: pocl_write (in /l/libpocl.so)\n==1== \n", encoding="utf-8")
    text = vgcl("suppress", "log", encoding="utf-8").stdout
    assert "obj:*/lib???x.so*" in text and text.replace("\n", "").isprintable()


@pytest.mark.parametrize("head", ["", "# why\n"])
def test_carriage_returns_alone_are_named(head):
    Path("old.supp").write_bytes((head + leak_rule("one", "fun:f")).replace("\n", "\r").encode())
    done = vgcl("merge", "old.supp")
    assert done.returncode == 2 and "old.supp:1: a carriage return" in done.stderr


def test_merge_drops_only_twins_and_covered_rules():
    other_tool = rule("race", "Helgrind:Race", "fun:f")
    text = merged("# why\n" + leak_rule("wide", "fun:malloc", "obj:*/libpocl*") + other_tool,
                  leak_rule("twin", "fun:malloc", "obj:*/libpocl*")
                  + leak_rule("narrow", "match-leak-kinds: definite", "fun:malloc", "obj:/l/libpocl.so.2", "fun:g")
                  + rule("cond", "Memcheck:Cond", "fun:malloc", "obj:*/libpocl*"))
    assert names(text) == ["wide", "race", "cond"] and text.startswith("# why\n") and other_tool in text
    assert merged(text, text) == text


def test_merge_remembers_that_valgrind_cuts_rules():
    long_rule = leak_rule("long", *(f"fun:f{n}" for n in range(12)), "fun:deep")
    assert names(merged(leak_rule("apparent-cover", "...", "fun:deep"), long_rule)) == ["apparent-cover", "long"]


@pytest.mark.parametrize("change", [
    lambda text: text.encode("utf-8-sig"), lambda text: text.encode("utf-16"),
    lambda text: text.replace("\n", "\r\n")[:-1]], ids=["bom", "utf-16", "last-line"])
def test_merge_repairs(change):
    text = leak_rule("one", "fun:f")
    assert merged(change(text)) == text


def test_merge_takes_rules_from_a_log(host_log):
    Path("out.supp").write_text(merged(host_log("log", "overrun lose", "--gen-suppressions=all").read_bytes()))
    assert analyse("report", "--suppressions=out.supp", host_log("xml", "overrun lose")).clean


def test_merge_keeps_its_output_on_bad_input():
    good = leak_rule("one", "fun:f")
    Path("good.supp").write_text(good)
    Path("bad.supp").write_text(leak_rule("two", "func:f"))
    done = vgcl("merge", "-o", "good.supp", "good.supp", "bad.supp")
    assert done.returncode == 2 and "bad.supp:4: " in done.stderr and Path("good.supp").read_text() == good


def test_prune(nvidia):
    Path("file.supp").write_text(leak_rule("dead", "fun:absent") + leak_rule("used", "...", "fun:clGetPlatformIDs"))
    assert names(vgcl("merge", "--prune", nvidia("none"), "file.supp").stdout) == ["used"]


@pytest.mark.parametrize("options, kept", [
    (["--xml=yes", "--xml-file=log"], ["the used one"]), (["-s", "--log-file=log"], ["the used one"]),
    (["--log-file=log"], ["dead", "the used one"]), (["-q", "--xml=yes", "--xml-file=log"], ["dead", "the used one"]),
], ids=["xml", "listed", "unlisted", "quiet"])
def test_prune_keeps_the_rules_that_the_log_was_made_with(host, options, kept):
    Path("file.supp").write_text(leak_rule("dead", "fun:absent") + leak_rule("the used one", "...", "fun:main"))
    execute("valgrind", "--leak-check=full", "--suppressions=file.supp", *options, host, "lose")
    done = vgcl("merge", "--prune=log", "file.supp")
    assert names(done.stdout) == kept and ("nothing was pruned" in done.stderr) == ("dead" in kept)


def test_prune_keeps_rules_for_what_was_not_checked(host):
    Path("file.supp").write_text(leak_rule("leak", "fun:absent") + rule("read", "Memcheck:Addr4", "fun:absent"))
    execute("valgrind", "--leak-check=no", "--log-file=log", host, "lose")
    vgcl("run", "--native", "--save=native", host, "lose")
    assert names(vgcl("merge", "--prune=log", "file.supp").stdout) == ["leak"]
    assert names(vgcl("merge", "--prune=native", "file.supp").stdout) == ["leak", "read"]


def test_short_runs_between_wildcards_still_cover():
    wide = [leak_rule(f"wide{n}", f"fun:*work*{n}*x*") for n in range(100, 200)]
    narrow = [leak_rule(f"narrow{n}", f"fun:a_work_{n}_x") for n in range(150, 250)]
    assert names(merged("".join(wide + narrow))) == names("".join(wide + narrow[50:]))


@pytest.mark.parametrize("text, message, refused", [
    (rule("r", "Memcheck:Lek", "fun:f"), "3: error: Memcheck has no suppression kind", True),
    (leak_rule("r", "match-leak-kinds: definite, possible", "fun:f"), "4: error: leak kinds", True),
    (leak_rule("r", "..."), "5: error: the entry needs", True),
    (leak_rule("r", "src:a.c"), "4: error: src: cannot follow", True),
    ("\ufeff" + leak_rule("r", "fun:f"), "1: error: the file starts with a byte-order mark", True),
    (leak_rule("r", "fun:f") + "# end", "6: error: the last line", True),
    (rule("r", "memcheck:Leak", "fun:f"), "3: warning: Valgrind silently skips", False),
    (leak_rule("r", *["fun:f"] * 13), "cuts to 12", False),
    (leak_rule("r", "fun:f # why"), "a comment after a pattern", False),
    (leak_rule("r", "fun:f") + leak_rule("s", "fun:f", "fun:g"), "6: warning: rule 's' is covered by 'r'", False),
    (rule("r", "Memcheck:Cond", "obj:/usr/lib/libcuda.so.390.48"), "pins a version", False),
    (leak_rule("r", "...", "obj:*/libpocl*"), "broad enough to hide", False),
])
def test_lint_agrees_with_valgrind(text, message, refused):
    Path("file.supp").write_text(text, encoding="utf-8")
    done = vgcl("lint", "file.supp")
    assert done.returncode == 1 and done.stdout.startswith("file.supp:") and message in done.stdout
    assert loads("file.supp") != refused


def test_lint_gives_no_false_advice():
    Path("file.supp").write_text(leak_rule("r", "fun:+[Array new:::]") + leak_rule("s", "obj:*-2.2.5.so"))
    assert vgcl("lint", "file.supp").stdout == "file.supp:6: warning: rule 's' pins a version in 'obj:*-2.2.5.so'\n"


def test_lint_against_a_log(nvidia):
    Path("file.supp").write_text(leak_rule("dead", "fun:absent") + leak_rule("broad", "fun:malloc", "fun:on_*"))
    text = vgcl("lint", "--against", nvidia("callback"), "file.supp").stdout
    assert "'dead' matches nothing" in text and "'broad' hides your fault at planted.c:34" in text


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_shipped_file(path):
    done = vgcl("lint", path)
    assert (done.returncode, done.stdout) == (0, "") and names(path.read_text()) and loads(path)
    assert Path(vgcl("paths", path.stem).stdout.strip()).read_text() == path.read_text()


@pytest.mark.parametrize("fault", ["malloc", "callback", "short", "buffer"])
def test_shipped_files_hide_no_fault_on_nvidia(nvidia, fault):
    options = [f"--suppressions={path}" for path in SHIPPED]
    assert analyse("report", *options, nvidia(fault)).brief == analyse("report", nvidia(fault)).brief != []


def test_other_projects_files(shared):
    files = sorted((shared / "public/supp").iterdir())
    loadable = [path for path in files if loads(path)]
    assert vgcl("merge", "-o", "all.supp", *loadable).returncode == 0 and loads("all.supp")
    assert [path for path in loadable if ": error: " in vgcl("lint", path).stdout] == []


def test_a_file_of_too_many_lines_is_refused():
    Path("long.supp").write_bytes(b"\n" * 20_000_001)
    result = vgcl("merge", "long.supp")
    assert result.returncode == 2 and "long.supp:1: over the limit of 20000000 lines" in result.stderr


@pytest.mark.parametrize("kind, version, line", [
    ("FdBadClose", "3.27.1", "CoreError:FdBadClose"), ("FdNotClosed", "3.23.0", "CoreError:FdNotClosed"),
    ("InvalidSize", "3.25.1", "Memcheck:BadSize"), ("InvalidSize", "3.27.1", "Memcheck:UnsafeZeroSize")])
def test_kinds_are_spelt_as_the_logs_valgrind_spells_them(kind, version, line):
    log = write("log", f"<preamble><line>Using Valgrind-{version} and LibVEX</line></preamble>",
                error(kind, "Bad", [frame("probe", "/usr/lib/libpocl.so.2"), frame("main", line=9)]))
    vgcl("suppress", "-o", "made.supp", log)
    assert f"   {line}\n" in Path("made.supp").read_text()
    assert analyse("report", "--suppressions=made.supp", log).json["totals"]["suppressed"]["records"] == 1


@pytest.mark.parametrize("seen", ["StillReachable", "IndirectlyLost", "DefinitelyLost"])
def test_rules_hold_when_a_stray_pointer_makes_a_block_possibly_lost(seen):
    pocl = "/usr/lib/libpocl.so.2"
    compiler = [frame(f"_ZN4llvm5Pass{n}Ev", "/usr/lib/libLLVM-15.so.1") for n in range(10, 24)]
    starting = [frame("add_device", pocl), frame("clGetDeviceIDs", pocl), frame("main", line=3)]
    vgcl("suppress", "--clean", "--portable", "-o", "made.supp", write(
        "clean", leak(*compiler, frame("build", pocl), frame("main", line=5), kind=seen), leak(*starting, kind=seen)))
    # Valgrind's default depth cuts the compiler's stack before the driver.
    later = write("later", leak(*compiler[:11], kind="PossiblyLost"), leak(*starting, kind="PossiblyLost"),
                  leak(frame("clCreateBuffer", pocl), frame("main", line=7), kind="PossiblyLost"))
    totals = analyse("report", "--suppressions=made.supp", later).json["totals"]
    assert (totals["suppressed"]["records"], totals["vendor"]["records"]) == (2, 1)


def test_a_drivers_constructors_need_one_rule_for_that_luck():
    pocl, loader = "/usr/lib/libpocl.so.2", "/usr/lib/ld-linux-x86-64.so.2"
    callers = [frame("_dl_init", loader), *(frame(f"dl_open_{n}", loader) for n in range(12)),
               frame("clGetPlatformIDs", "/usr/lib/libOpenCL.so.1"), frame("main", line=3)]
    stacks = [[frame(f"register_{n}", pocl), *callers] for n in range(9)]
    vgcl("suppress", "--clean", "-o", "made.supp", write("clean", *(leak(*stack, kind="StillReachable") for stack in stacks)))
    later = write("later", *(leak(*stack[:11], kind="PossiblyLost") for stack in stacks))
    assert analyse("report", "--suppressions=made.supp", later).json["totals"]["suppressed"]["records"] == 9
    assert Path("made.supp").read_text().count("{") <= 3
