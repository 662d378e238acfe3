# SPDX-License-Identifier: MIT
"""AddressSanitizer's and LeakSanitizer's logs, and runs of programs that were built with them."""
import os
import re
import shutil
from pathlib import Path

import pytest
from support import DATA, PROGRAMS, analyse, compile_program, execute, marked, vgcl

ASAN = "-fsanitize=address"
UBSAN = "-fsanitize=undefined"
WHOLE_STACKS = "fast_unwind_on_malloc=0:malloc_context_size=100"


@pytest.fixture(params=["gcc", "clang"])
def sanitized(request, once):
    def make(path, source, flags):
        done = execute(request.param, "-g", "-w", ASAN, *flags, "-pthread", PROGRAMS / source, "-o", path, "-lOpenCL")
        if done.returncode:
            pytest.skip(f"{request.param} has no AddressSanitizer")
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    return lambda source, *flags: once(f"{Path(source).name}-{request.param}-asan{''.join(flags)}", lambda path: make(path, source, flags))


@pytest.fixture
def planted_asan(once, program):
    """Its first run is without the sanitizer, which makes compiling the kernel slow."""
    once("native-kernel", lambda path: (execute(program("planted.c"), "none"), path.touch()))
    return program("planted.c", ASAN)


def plain_log(*command, options=WHOLE_STACKS):
    Path("asan.log").write_text(execute(*command, env={**os.environ, "ASAN_OPTIONS": options}).stderr)
    return "asan.log"


@pytest.mark.parametrize("case, mark", [("none", None), ("malloc", "malloc"), ("callback", "callback"), ("buffer", "buffer"), ("short", "malloc")])
def test_run_gives_one_report(planted_asan, case, mark):
    result = analyse("run", "--save=run", planted_asan, case)
    assert result.lines == ([marked("planted.c", mark)] if mark else []) and result.status == bool(mark)
    assert result.json["complete"] and result.json["sanitizer"] and not result.json["memcheck"]
    assert "Sanitizer:" not in result.text and analyse("report", "run").findings == result.findings


FAULTS = ["lose", "overrun", "stale", "twice", "null", "local", "global", "copy"]


@pytest.mark.parametrize("case", FAULTS)
def test_each_kind_of_fault_is_on_its_line(sanitized, case):
    program = sanitized("unsafe.c")
    ran, read = analyse("run", program, case), analyse("report", plain_log(program, case))
    assert ran.lines == read.lines == [marked("unsafe.c", case)] and ran.status == read.status == 1
    assert ran.findings[0]["id"] == read.findings[0]["id"] and ran.findings[0]["verdict"] == "user"


@pytest.mark.parametrize("symbolize", [1, 0])
def test_interceptors_are_not_the_users_code(sanitized, monkeypatch, symbolize):
    cases = ["fread", "printf", "writev", "getline", "opendir"]
    monkeypatch.setenv("ASAN_OPTIONS", f"symbolize={symbolize}")
    assert sorted(analyse("run", sanitized("unsafe.c"), *cases).lines) == [marked("unsafe.c", case) for case in cases]


@pytest.mark.parametrize("inner, outer, site", [
    ("helper(void*)", "__isoc99_sscanf", "main"), ("getdelim", "readdir64_r", "main"), ("stream", "fill", "stream"),
    ("compare", "qsort", "compare"), ("read(Box&)", "fill", "read(Box&)")])
def test_only_interceptors_give_way_in_a_program_without_lines(inner, outer, site):
    frames = "".join(f"    #{n} 0x55{n}0 in {name} (/home/app+0x{n}0)\n" for n, name in enumerate((inner, outer, "main")))
    [finding] = report_on("==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\nREAD of size 4 at 0x60 thread T0\n"
                          f"{frames}\nSUMMARY: AddressSanitizer: heap-buffer-overflow\n").findings
    assert finding["site"]["function"] == site


def test_message_of_ubsans_is_counted_and_hides_nothing(sanitized):
    program = sanitized("unsafe.c", UBSAN)
    note = rf"reported 2 errors, one of them at unsafe.c:{marked('unsafe.c', 'undefined')}:"
    alone, among = analyse("run", program, "undefined"), analyse("run", program, "copy", "undefined", "fread", "lose")
    assert alone.clean and alone.json["checks"]["host"]["state"] == "complete" and alone.text.count("signed integer overflow") == 1
    assert sorted(among.lines) == [marked("unsafe.c", mark) for mark in ("lose", "copy", "fread")] and "ERROR: " not in among.text
    assert re.search(note, str(alone.json["notes"])) and re.search(note, str(among.json["notes"]))
    assert "UndefinedBehavior" not in analyse("run", program).text
    assert re.search(note, str(analyse("report", plain_log(program, "undefined", "copy")).json["notes"]))


def test_error_after_a_suppressed_message_of_ubsans(sanitized, monkeypatch):
    Path("ubsan.supp").write_text("signed-integer-overflow:unsafe.c\nshift-exponent:unsafe.c\n")
    monkeypatch.setenv("UBSAN_OPTIONS", "suppressions=ubsan.supp")
    result = analyse("run", sanitized("unsafe.c", UBSAN), "undefined", "copy")
    assert (result.status, result.lines) == (1, [marked("unsafe.c", "copy")])


@pytest.mark.parametrize("flags, options", [(["-static-libasan", "-static-libubsan"], []), ([], ["--no-track"]), ([], ["--native", "timeout", 60])])
def test_message_of_gccs_ubsan_hides_nothing_however_it_runs(program, flags, options):
    result = analyse("run", *options, program("unsafe.c", ASAN, UBSAN, *flags), "copy", "undefined", "fread", "lose")
    assert sorted(result.lines) == [marked("unsafe.c", mark) for mark in ("lose", "copy", "fread")]
    assert result.json["complete"] and len(result.json["processes"]) == 1 + ("timeout" in options) and "turned off" not in result.text


def test_fatal_message_of_ubsans_fails(sanitized):
    result = analyse("run", sanitized("unsafe.c", UBSAN, "-fno-sanitize-recover=undefined"), "undefined")
    assert result.status and not result.findings and "reported 1 error" in result.text


def test_ubsans_status_is_not_for_the_drivers_leaks(sanitized, leaky_driver, monkeypatch):
    monkeypatch.setenv("UBSAN_OPTIONS", "exitcode=9")
    result = analyse("run", sanitized("handles.c"), "queues", 3)
    assert result.clean and result.json["totals"]["vendor"]["records"]


@pytest.mark.parametrize("variable, options", [
    ("ASAN_OPTIONS", "malloc_context_size=1"), ("UBSAN_OPTIONS", "malloc_context_size=1"),
    ("ASAN_OPTIONS", "leak_check_at_exit=0:detect_leaks=1"), ("LSAN_OPTIONS", "detect_leaks='0'"),
    ("ASAN_OPTIONS", "include_if_exists=off"), ("ASAN_OPTIONS", "detect_leaks=0:include_if_exists=on"),
    ("UBSAN_OPTIONS", "detect_leaks=0")])
def test_leak_check_is_never_off_unnoticed(sanitized, monkeypatch, variable, options):
    """Where an option leaves the check on, the leak has to show. Only the runtime knows which do."""
    Path("off").write_text("detect_leaks=0\n")
    Path("on").write_text("detect_leaks=1\n")
    monkeypatch.setenv(variable, f"symbolize=0:{options}")
    is_on = "malloc_context_size" in options or "Direct leak" in execute(sanitized("unsafe.c"), "lose").stderr
    for launcher in [], ["--native", "env", "-u", "LSAN_OPTIONS", f"{variable}=symbolize=0:{options}"]:
        result = analyse("run", *launcher, sanitized("unsafe.c"), "lose")
        assert result.lines == ([marked("unsafe.c", "lose")] if is_on else [])
        assert ("leak check was turned off" in result.text) != is_on and "Processing thread" not in result.text


def test_heap_is_guarded_whatever_the_options(sanitized, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "poison_heap=0")
    assert analyse("run", sanitized("unsafe.c"), "overrun").lines == [marked("unsafe.c", "overrun")]


@pytest.mark.parametrize("flags, options", [([ASAN, "-static-libasan"], []), (["-fsanitize=leak"], []), ([ASAN], ["--no-track"])])
def test_leak_check_shows_where_the_tracker_cannot_ask(program, monkeypatch, flags, options):
    command = "run", *options, program("unsafe.c", *flags)
    assert "turned off" not in analyse(*command).text
    monkeypatch.setenv("LSAN_OPTIONS", "leak_check_at_exit='0'")
    assert "turned off" in analyse(*command).text


def test_quick_stacks_are_libgccs(sanitized, program, monkeypatch):
    # The counter is preloaded into vgcl too, which may itself be built with a sanitizer.
    monkeypatch.setenv("ASAN_OPTIONS", "symbolize=0:verify_asan_link_order=0")
    monkeypatch.setenv("LD_PRELOAD", str(program("unwinds.c", "-DCOUNTER", "-shared", "-fPIC")))
    quick, slow = (analyse("run", *options, sanitized("unwinds.c", "-O2", "-fomit-frame-pointer")) for options in ([], ["--no-track"]))
    stacks = [sorted([(frame["function"], frame["line"]) for frame in f["stack"]] for f in result.findings) for result in (quick, slow)]
    assert stacks[0] == stacks[1] and len(stacks[0]) == 3 and all(stack[-1][0] == "main" for stack in stacks[0])
    assert quick.json["processes"][0]["status"] == 0
    if os.uname().machine != "x86_64" or os.confstr("CS_GNU_LIBC_VERSION") < "glibc 2.35":
        pytest.skip("the quick unwinder needs x86-64 and glibc 2.35")
    assert int(re.search(r"(\d+) walks", quick.text)[1]) < 1000 < int(re.search(r"(\d+) walks", slow.text)[1])


def test_frames_get_lines_without_the_sanitizers_symboliser(sanitized, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "symbolize=0")
    assert analyse("run", sanitized("unsafe.c"), "lose", "copy").lines == [marked("unsafe.c", mark) for mark in ("copy", "lose")]


def test_same_ids_as_under_memcheck(program):
    cases = ["lose", "overrun", "stale", "twice", "copy", "null"]
    memcheck = analyse("run", program("unsafe.c"), *cases)
    found = [analyse("run", program("unsafe.c", ASAN), case).findings[0]["id"] for case in cases]
    assert sorted(found) == sorted(finding["id"] for finding in memcheck.findings)


def test_memchecks_baseline_accepts_the_same_faults(program):
    vgcl("run", "--json=base.json", program("unsafe.c"), "lose", "copy")
    assert analyse("run", "--baseline=base.json", program("unsafe.c", ASAN), "lose", "copy").clean


def test_accepted_error_that_ends_the_program_is_no_pass(program):
    vgcl("run", "--json=base.json", program("unsafe.c", ASAN), "overrun")
    result = analyse("run", "--baseline=base.json", program("unsafe.c", ASAN), "overrun", "lose")
    assert (result.status, result.findings) == (3, [])


def test_tracker_asks_the_sanitizer_about_host_memory(program):
    assert analyse("run", program("transfers.c", ASAN), "correct").clean
    assert marked("transfers.c", "early-read") in analyse("run", program("transfers.c", ASAN), "late").lines
    lines = analyse("run", program("transfers.c", ASAN, "-fsanitize-recover=address"), "late").lines
    assert len(lines) == 6 and {
        marked("transfers.c", mark) for mark in ("early-read", "early-free", "backing-freed", "short-rect")} <= set(lines)


def test_users_options_stay(program, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    result = analyse("run", program("unsafe.c", ASAN), "lose")
    assert result.clean and not result.json["processes"][0]["host_memory"] and "leak check was turned off" in result.text


def test_leak_check_that_never_ran_is_no_pass(program):
    assert analyse("run", program("unsafe.c", ASAN), "lose", "quit").status == 3


@pytest.mark.parametrize("launcher", [["--native", "env", "-i"], ["--native", "env", "ASAN_OPTIONS=verbosity=0"], ["env"]])
def test_child_with_the_sanitizer_is_checked(program, launcher):
    result = analyse("run", *launcher, shutil.copy(program("unsafe.c", ASAN), "./child"), "lose")
    assert result.lines == [marked("unsafe.c", "lose")] and "Direct leak" not in result.text


def test_runtime_that_gcc_links_statically(planted_asan, program):
    assert analyse("run", program("planted.c", ASAN, "-static-libasan", "-s"), "none").clean
    assert analyse("run", program("unsafe.c", ASAN, "-static-libasan"), "lose", "quit").status == 3


def test_mere_mention_of_the_sanitizer():
    Path("weak.c").write_text("#include <stdlib.h>\nvoid __asan_init(void) __attribute__((weak));\nint main(void) { return !malloc(9) || __asan_init; }\n")
    result = analyse("run", compile_program(Path("weak.c"), Path("weak").resolve()))
    assert result.json["memcheck"] and result.lines == [3]


def test_program_that_sends_the_reports_elsewhere(sanitized):
    Path("own.c").write_text('#include <stdlib.h>\n#include <string.h>\nvoid __sanitizer_set_report_path(const char *); void *volatile p; volatile int n = 10;\n'
                             'void lose(void) { for (int i = 0; i < 9; i++) p = malloc(9); }\n'
                             'void before(void) { memset(p, 0, n); }\n'
                             'void after(void) { memset(p, 0, n); }\n'
                             'int main(int argc, char **argv) { lose(); before(); __sanitizer_set_report_path("own"); if (argc > 1) after(); }\n')
    program = sanitized(Path("own.c").resolve())
    assert sorted(analyse("run", program).lines) == [4, 5]
    assert sorted(analyse("run", program, "after").lines) == [4, 5, 6]


def test_fatal_error_under_a_wrapper_is_one_finding(program):
    result = analyse("run", "--native", "timeout", 60, program("unsafe.c", ASAN), "overrun")
    assert result.lines == [marked("unsafe.c", "overrun")] and result.status == 1


def test_sanitizers_own_words_reach_the_user(program, monkeypatch):
    Path("mine.supp").write_text("leak:lose\n")
    for name, words, status in (("mine.supp", "24 lose", 0), ("absent.supp", "failed to read suppressions", 1)):
        monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={Path(name).resolve()}")
        done = vgcl("run", program("unsafe.c", ASAN), "lose")
        assert words in done.stderr and bool(done.returncode) == status


def test_local_variable_is_named_by_its_line(sanitized):
    [finding] = analyse("run", sanitized("unsafe.c"), "borrow").findings
    assert finding["related"][0]["stack"][0]["line"] == marked("unsafe.c", "borrow")


def test_unwinding_tables_of_a_jit(program):
    """libgcc frees them under the lock that the sanitizer's unwinder needs."""
    assert analyse("run", program("jit.c", ASAN), "register").clean


def test_lost_cycle_in_the_driver_is_not_hidden(planted_asan):
    result = analyse("report", plain_log(planted_asan, "context"))
    assert result.brief == [("suspect", "Leak_IndirectlyLost", marked("planted.c", "context"))]


LEAKS = """==7==ERROR: LeakSanitizer: detected memory leaks

Direct leak of 24 byte(s) in 2 object(s) allocated from:
    #0 0x55e25fa08400 in operator new(unsigned long) (/home/a b/app+0xe1) (BuildId: 0f)
    #1 0x55e25fa084c8 in ns::Box<int, char>::fill(char const*) const /home/a b/box.cpp:34:9
    #2 0x55e25fa08500 in main /home/a b/app.cpp:9:3

Direct leak of 16 byte(s) in 1 object(s) allocated from:
    #0 0x7fe82f2b94c8 in __interceptor_malloc ../../../../src/libsanitizer/asan/asan_malloc_linux.cpp:69
    #1 0x7fe825ef2ed0  (/lib/libLLVM-15.so.1+0x3af2ed0)
    #2 0x7fe82d1c1e4a in pocl_llvm_build_program (/lib/libpocl.so.2.10.0+0xc3e4a)

SUMMARY: AddressSanitizer: 40 byte(s) leaked in 3 allocation(s).
"""


def report_on(text, *options):
    Path("log").write_bytes(text.encode())
    return analyse("report", *options, "log")


@pytest.mark.parametrize("change", [
    str, lambda text: text.replace("\n", "\r\n"), lambda text: "".join(f"12: {line}" for line in text.splitlines(True)),
    lambda text: text.replace("Direct", "\033[1m\033[34mDirect").replace("from:", "from:\033[0m"),
    lambda text: text.replace("    #2", "result ok\n    #2"), lambda text: text[text.index("Direct"):text.index("SUMMARY")],
], ids=["plain", "crlf", "ctest", "colour", "mixed", "paste"])
def test_log_as_it_is_saved(change):
    result = report_on(change(LEAKS))
    [finding] = result.findings
    assert (finding["site"]["dir"], finding["site"]["file"], finding["site"]["line"], finding["count"]) == ("/home/a b", "box.cpp", 34, 2)
    assert result.json["complete"] and result.json["totals"]["vendor"]["records"] == 1


@pytest.mark.parametrize("text", [LEAKS[:LEAKS.index("SUMMARY")], LEAKS.replace("in 3 allocation", "in 9 allocation"),
                                  LEAKS + "==8==LeakSanitizer has encountered a fatal error.\n",
                                  "    #1 0x4005 in main a.c:3\nSUMMARY: AddressSanitizer: SEGV a.c:3 in main\n" + LEAKS,
                                  LEAKS + "AddressSanitizer: nested bug in the same thread, aborting.\n"],
                         ids=["cut", "unlisted", "ptrace", "headless", "nested"])
def test_partial_log_is_no_pass(text):
    assert report_on(text, "--leak-kinds=none").status == 3


def test_messages_of_ubsans_count_however_far_they_are_from_a_report():
    messages = "".join(f"/src/app.c:{n}:5: runtime error: division by zero\n" for n in range(1, 301))
    result = report_on(messages + "panic: runtime error: index out of range\n" + LEAKS)
    assert "reported 300 errors, one of them at app.c:1:5" in result.text and len(result.findings) == 1


def test_one_job_has_both_tools():
    result = report_on((DATA / "host-table.log").read_text() + LEAKS)
    assert result.json["memcheck"] and result.json["sanitizer"]
    assert len(result.findings) == len(analyse("report", DATA / "host-table.log").findings) + 1


def rules_of(done):
    return [line for line in done.stdout.splitlines() if line.startswith("leak:")]


def test_suppressions_hide_no_finding():
    Path("log").write_text(LEAKS)
    assert rules_of(vgcl("suppress", "--lsan", "log")) == ["leak:/libLLVM*.so"]
    Path("log").write_text(LEAKS.replace("    #2 0x55e25fa08500", "    #2 0x7fe825ef2000  (/lib/libLLVM-15.so.1+0x3af2000)\n    #3 0x55e25fa08500"))
    assert rules_of(vgcl("suppress", "--lsan", "log")) == ["leak:^pocl_llvm_build_program$"]
    assert vgcl("suppress", "log").returncode == 2


def test_suppressions_are_appended_once():
    Path("log").write_text(LEAKS)
    Path("lsan.supp").write_text("leak:mine\n")
    for _ in range(2):
        vgcl("suppress", "--lsan", "--append", "-o", "lsan.supp", "log")
    assert [line for line in Path("lsan.supp").read_text().splitlines() if line.startswith("leak:")] == ["leak:mine", "leak:/libLLVM*.so"]


def test_suppressions_work_in_leaksanitizer(program, leaky_driver):
    command = program("handles.c", ASAN), "queues", "3"
    assert vgcl("suppress", "--lsan", "--clean", "--vendor=sieve|leaky_driver", "-o", "lsan.supp", plain_log(*command)).returncode == 0
    assert "Direct leak" in Path("asan.log").read_text()
    assert execute(*command, env={**os.environ, "LSAN_OPTIONS": "suppressions=lsan.supp"}).returncode == 0
