# SPDX-License-Identifier: MIT
"""vgcl-valgrind, and the formats valgrind-xml and valgrind-text."""
import os
import re
import shutil
import signal
import socket
import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from logs import error, frame, write
from support import BUILD, DATA, VGCL, analyse, execute, marked, vgcl

WRAPPER = BUILD / "vgcl-valgrind"
FORMS = ["valgrind-xml", "valgrind-text"]


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


def wrapper(*arguments, **options):
    return execute(WRAPPER, *arguments, **options)


def kinds(xml):
    return [record.findtext("kind") for record in ElementTree.fromstring(xml).findall("error")]


def losses(text):
    return re.findall(r"blocks are (\w+ \w+) in loss record", text)


def contexts(text):
    return int(re.search(r"ERROR SUMMARY: \d+ errors from (\d+)", text)[1])


def script(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)


def test_text_log_has_one_record_a_fault(host):
    done = wrapper("--error-exitcode=9", "--error-markers=begin,end", "--gen-suppressions=all", host,
                   "overrun", "list", "keep")
    assert (done.returncode, losses(done.stderr), contexts(done.stderr)) == (9, ["definitely lost"], 2)
    assert "definitely lost: 80 bytes" in done.stderr and "still reachable: 40 bytes" in done.stderr
    assert done.stderr.count("== begin\n") == done.stderr.count("== end\n") == 2

    Path("own.supp").write_text("".join(re.findall(r"(?ms)^\{.*?^\}\n", done.stderr)))
    done = wrapper("-q", "--error-exitcode=9", "--suppressions=own.supp", host, "overrun", "list")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("options", [
    "--leak-check=summary", "--leak-check=full --show-reachable=yes --errors-for-leak-kinds=none",
    "--memcheck:leak-check=yes --show-leak-kinds=none --errors-for-leak-kinds=reachable"])
def test_leak_kinds_agree_with_valgrind(program, options):
    ours, theirs = (execute(tool, "--error-exitcode=9", *options.split(), program("host.c"), "lose", "keep")
                    for tool in (WRAPPER, "valgrind"))
    assert (ours.returncode, sorted(losses(ours.stderr)), contexts(ours.stderr)) == (
        theirs.returncode, sorted(losses(theirs.stderr)), contexts(theirs.stderr))


def test_options_come_from_where_valgrind_reads_them(host, monkeypatch):
    Path("home/.valgrindrc").write_text("-q --error-exitcode=5\r\n--log-file=first\r\n")
    monkeypatch.setenv("VALGRIND_OPTS", "--error-exitcode=6 --log-file=second")
    Path(".valgrindrc").write_text("--log-file=third")
    assert wrapper(host, "lose").returncode == 6
    assert sorted(os.listdir()) == [".valgrindrc", "home", "third"] and "SUMMARY" not in Path("third").read_text()
    Path(".valgrindrc").chmod(0o666)
    assert "is ignored" in wrapper("./absent").stderr and Path("second").exists()
    Path("second").unlink()
    assert wrapper("--command-line-only=yes", "./absent").returncode == 127 and not Path("second").exists()


def test_file_for_each_process(host):
    script("suite", f"{host} lose; {host} overrun; exit 4")
    with subprocess.Popen([WRAPPER, "--trace-children=yes", "--xml=yes", "--xml-file=%p.xml", "./suite"]) as child:
        assert child.wait() == 4
    logs = {path.stem: path.read_text() for path in Path().glob("*.xml")}
    assert kinds(logs.pop(str(child.pid))) == []
    assert sorted(map(kinds, logs.values())) == [["InvalidWrite"], ["Leak_DefinitelyLost"]]


def test_crash_ends_it_by_the_same_signal(host):
    with open("xml", "w") as out:
        done = wrapper("--error-exitcode=9", "--xml=yes", f"--xml-fd={out.fileno()}", host, "crash",
                       pass_fds=[out.fileno()])
    assert (done.returncode, kinds(Path("xml").read_text())) == (-signal.SIGSEGV, ["InvalidWrite"])
    assert ElementTree.parse("xml").findtext("fatal_signal/signo") == "11"
    assert analyse("report", "xml").brief == [("user", "FatalSignal", marked("host.c", "crash"))]


def test_socket_and_project_settings(program, monkeypatch):
    monkeypatch.setenv("VGCL_OPTS", "--native")
    Path(".vgclrc").write_text("--junit=junit.xml\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        done = wrapper("--xml=yes", f"--xml-socket=127.0.0.1:{server.getsockname()[1]}", "--error-exitcode=9",
                       program("planted.c"), "event")
        with server.accept()[0] as connection, connection.makefile() as stream:
            xml = stream.read()
    assert (done.returncode, kinds(xml)) == (9, ["Leak_DefinitelyLost"]) and Path("junit.xml").exists()
    assert int(ElementTree.fromstring(xml).findall("error/stack/frame")[1].findtext("line")) == marked("planted.c", "event")


def test_no_setting_takes_losses_out_of_the_log(host):
    Path(".vgclrc").write_text("--native\n--valgrind-option=--show-leak-kinds=none\n")
    done = wrapper("--error-exitcode=9", "--xtree-leak=yes", host, "lose")
    assert (done.returncode, losses(done.stderr)) == (9, ["definitely lost"])


def test_indirect_losses_alone_can_be_the_errors(host):
    assert wrapper("--error-exitcode=9", "--errors-for-leak-kinds=indirect", host, "list").returncode == 9


def test_rule_for_a_root_covers_what_only_it_points_to(host):
    Path("root.supp").write_text("{\nlist\nMemcheck:Leak\nmatch-leak-kinds: definite\nfun:malloc\nfun:lose_list\n}\n")
    done = wrapper("--error-exitcode=9", "--suppressions=root.supp", host, "list", "lose")
    assert (done.returncode, contexts(done.stderr)) == (9, 1) and "lose_list" not in done.stderr


def test_skipped_shell_of_system_is_no_escape():
    Path("system.c").write_text('#include <stdlib.h>\nint main(void) { return system("true"); }\n')
    execute("cc", "system.c")
    done = wrapper("--error-exitcode=9", "--trace-children=yes", "--trace-children-skip=*/sh", "./a.out")
    assert (done.returncode, contexts(done.stderr)) == (0, 0)


def test_killed_run_leaves_a_log_that_fails(host, monkeypatch, tmp_path):
    monkeypatch.setenv("VGCL_OPTS", "--native")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([WRAPPER, "-q", "--log-file=log", host, "hang"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.kill()
    assert losses(Path("log").read_text()) and vgcl("report", "log").returncode == 3


def test_escape_fails_without_an_error_exitcode(monkeypatch):
    monkeypatch.setenv("VGCL_OPTS", "--native --wait=0")
    done = wrapper("sh", "-c", "/usr/bin/python3 -c 'import time; time.sleep(1)' &")
    assert (done.returncode, contexts(done.stderr)) == (3, 1) and "still running" in done.stderr


def test_skipped_child_is_no_escape(host):
    script("suite", f"{host} lose; true")
    done = wrapper("--error-exitcode=9", "--trace-children=yes", f"--trace-children-skip=*/{host.name}", "./suite")
    assert (done.returncode, contexts(done.stderr)) == (0, 0)


@pytest.mark.parametrize("arguments", ["--version", "--tool=helgrind --help", "-q --tool=none true", "--tool=absent true", ""])
def test_the_rest_is_plain_valgrind(arguments):
    ours, theirs = wrapper(*arguments.split()), execute("valgrind", *arguments.split())
    assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)


@pytest.mark.parametrize("option, message", [
    ("--frob", "Unknown option: --frob"), ("--error-exitcode=x", "bad value"), ("--xml=yes", "needs --xml-file"),
    ("--log-file=absent/log", "absent/log"), ("--log-fd=77", "descriptor 77"), ("--suppressions=absent", "absent")])
def test_misuse(option, message):
    done = wrapper(option, "true")
    assert done.returncode == 1 and message in done.stderr


def test_never_takes_itself_for_valgrind(host, monkeypatch):
    script("script/valgrind", f'exec {WRAPPER} "$@"')
    Path("link").mkdir()
    Path("link/valgrind").symlink_to(WRAPPER)
    stand_ins = f"{Path('link').resolve()}:{Path('script').resolve()}"
    assert "not found" in wrapper("--version", env={"PATH": stand_ins}).stderr
    monkeypatch.setenv("PATH", f"{stand_ins}:{os.environ['PATH']}")
    assert "Filtered by vgcl" in execute("valgrind", host).stderr
    assert analyse("run", host, "lose").lines == [marked("host.c", "lose")]
    monkeypatch.setenv("VGCL_OPTS", f"--valgrind={WRAPPER}")
    assert "itself" in wrapper("true").stderr


def ctest_defects(commands, tool=WRAPPER):
    """What CTest counts for each named command that has a defect."""
    if not shutil.which("ctest"):
        pytest.skip("needs CMake")
    Path("CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\ninclude(CTest)\n" + "".join(
        f"add_test(NAME {name} COMMAND {command})\n" for name, command in commands.items()))
    execute("cmake", ".", f"-DMEMORYCHECK_COMMAND={tool}")
    said = execute("ctest", "-T", "memcheck").stdout
    return {name: int(count) for name, count in re.findall(r"MemCheck: +#\d+: (\w+) \.+ +Defects: (\d+)", said)}


def test_ctest_counts_each_fault_once(host):
    assert ctest_defects({"clean": host, "faulty": f"{host} list overrun"}) == {"faulty": 2}


SANITIZER_ERRORS = [
    "attempting double-free on 0x60 in thread T0:", "attempting free on address which was not malloc()-ed: 0x60",
    "alloc-dealloc-mismatch (malloc vs operator delete) on 0x60", "new-delete-type-mismatch on 0x60 in thread T0:",
    "memcpy-param-overlap: memory ranges", "negative-size-param: (size=-1)", "requested allocation size 0xffff exceeds",
    "invalid alignment requested in aligned_alloc: 3", "invalid-pointer-pair: 0x60 0x61", "FPE on unknown address 0x60",
    "stack-overflow on address 0x7f", "heap-use-after-free on address 0x60\nREAD of size 4096 at 0x60 thread T0",
    "stack-buffer-overflow on address 0x60\nWRITE of size 3 at 0x60 thread T0",
    *(f"SEGV on unknown address 0x00\n==7==The signal is caused by a {access} memory access." for access in ("READ", "WRITE", "UNKNOWN"))]
MEMCHECK_ERRORS = [
    ("InvalidRead", "Invalid read of size 8"), ("InvalidWrite", "Invalid write of size 1"),
    ("InvalidJump", "Jump to the invalid address stated on the next line"), ("UninitValue", "Use of uninitialised value of size 8"),
    ("UninitCondition", "Conditional jump or move depends on uninitialised value(s)"),
    ("SyscallParam", "Syscall param write(buf) points to uninitialised byte(s)"),
    ("SyscallParam", "Syscall param read(buf) points to unaddressable byte(s)"),
    ("InvalidFree", "Invalid free() / delete / delete[] / realloc()"), ("MismatchedFree", "Mismatched free() / delete / delete []"),
    ("MismatchedAllocateDeallocateSize", "Mismatched new/delete size value: 8"), ("InvalidMemPool", "Illegal memory pool address"),
    ("ClientCheck", "Uninitialised byte(s) found during client check request"), ("ReallocSizeZero", "realloc() with size 0"),
    ("FishyValue", "Argument 'size' of function malloc has a fishy (possibly negative) value: -1")]


def test_ctest_counts_every_sentence_once():
    """In the place of Valgrind, a script filters the log that each test names."""
    logs = [write(f"memcheck{n}", error(kind, sentence, [frame("main", line=3)])) for n, (kind, sentence) in enumerate(MEMCHECK_ERRORS)]
    for n, sentence in enumerate(SANITIZER_ERRORS):
        logs.append(Path(f"sanitizer{n}"))
        logs[-1].write_text(f"==7==ERROR: AddressSanitizer: {sentence}\n    #0 0x40 in free (/lib/libasan.so.8+0x40)\n"
                            "    #1 0x50 in main /home/app.c:3\n\nSUMMARY: AddressSanitizer: error\n")
    script("filter/valgrind", f'for log; do :; done\nexec {VGCL} report --format=valgrind-text -o "${{1#--log-file=}}" "$log"')
    commands = {str(log): f"/bin/true {Path(log).resolve()}" for log in logs}
    assert ctest_defects(commands, Path("filter/valgrind").resolve()) == dict.fromkeys(commands, 1)


def test_double_free_under_a_sanitizer_has_memchecks_words(program):
    done = wrapper(program("unsafe.c", "-fsanitize=address"), "twice")
    assert done.stderr.count("== Invalid free() / delete / delete[]") == 1 and "was free already" in done.stderr


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("capture", ["none", "malloc", "short", "buffer"])
def test_filtered_log_reads_back(nvidia, form, capture):
    first = analyse("report", f"--format={form}", "-o", "log", nvidia(capture))
    again = analyse("report", "log")
    assert (again.status, again.lines, again.json["complete"]) == (first.status, first.lines, True)
    assert [(f["id"], f["verdict"]) for f in again.findings] == [(f["id"], f["verdict"]) for f in first.findings]


@pytest.mark.parametrize("form", FORMS)
def test_incomplete_log_stays_no_pass(form):
    assert vgcl("report", f"--format={form}", "-o", "log", DATA / "nvidia-start-up.log").returncode == 3
    assert vgcl("report", "log").returncode == 3 and losses(Path("log").read_text()) == ["possibly lost"]


def test_kind_that_ctest_lacks_is_counted():
    log = write("log", error("Overlap", "Source and destination overlap in memcpy(0x1, 0x2, 8)", [frame("main", line=3)]))
    text = vgcl("report", "--format=valgrind-text", log).stdout
    Path("filtered").write_text(text)
    assert text.count("Invalid read of size") == 1 and analyse("report", "filtered").brief == [("user", "Overlap", 3)]


@pytest.mark.parametrize("case, kind", [("stale-use", "SyscallParam"), ("still-mapped", "Leak_DefinitelyLost")])
def test_trackers_findings_become_memchecks_kinds(program, case, kind):
    first = analyse("run", "--native", "--format=valgrind-xml", "-o", "log", program("handles.c"), case)
    assert kinds(Path("log").read_text()) == [kind] and analyse("report", "log").lines == first.lines
