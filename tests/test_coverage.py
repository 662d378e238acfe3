# SPDX-License-Identifier: MIT
"""A pass needs evidence that each check covered each process."""
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from logs import PRELOAD, error, frame, leak, write
from support import PROGRAMS, VGCL, analyse, execute, marked, vgcl

MAIN = frame("main", line=9)
POCL = frame(None, "/usr/lib/libpocl.so.2")
LEAK, OVERRUN = marked("escapes.c", "leak"), marked("escapes.c", "overrun")


@pytest.fixture
def escapes(program, leaky_driver):
    """On a driver that starts quickly under Valgrind."""
    return program("escapes.c")


def script(text, first_line="#!/bin/sh\n"):
    path = Path("wrapper.sh").resolve()
    path.write_text(f"{first_line}{text}\n")
    path.chmod(0o755)
    return path


def assert_escaped(result, words):
    assert (result.status, result.findings, result.json["complete"]) == (3, [], False), result.text
    [warning] = result.json["warnings"]
    assert words in warning and warning in result.text
    assert any(process["escaped"] for process in result.json["processes"])
    assert "no fault of yours" not in result.text and "every OpenCL object" not in result.text


def plain_log(host, cases, *options):
    execute("valgrind", "--log-file=log", *options, host, *cases.split())
    return Path("log")


@pytest.mark.parametrize("options", [[], ["--leak-check=full", "--show-leak-kinds=possible"]])
def test_summary_counts_a_loss_that_no_record_lists(host, options):
    log = plain_log(host, "lose", *options)
    assert_escaped(analyse("report", log), "--leak-check=full")
    assert analyse("report", "--leak-kinds=none", log).clean


def test_summary_without_a_loss_passes(host):
    result = analyse("report", plain_log(host, "keep"))
    assert result.clean and "no fault of yours" in result.text


def test_leak_checking_off_is_a_note(host):
    result = analyse("report", plain_log(host, "lose", "--leak-check=no"))
    assert result.clean and "leak checking was off" in result.json["notes"][0]
    assert "no fault of yours" not in result.text and not result.json["processes"][0]["host_memory"]


def test_losses_sent_to_an_xtree_file_are_no_pass(host_log):
    log = host_log("xml", "lose", "--xtree-leak=yes")
    assert_escaped(analyse("report", log), "--xtree-leak=yes")
    assert analyse("report", "--leak-kinds=none", log).clean


@pytest.mark.parametrize("kinds", ["none", "reachable"])
def test_xml_that_lists_no_losses_is_no_pass(host_log, kinds):
    log = host_log("xml", "lose", f"--show-leak-kinds={kinds}")
    assert_escaped(analyse("report", log), "--show-leak-kinds=all")
    assert analyse("report", "--leak-kinds=none", log).clean


@pytest.mark.parametrize("form, record", [("log", r"==\d+== Invalid write.*?== \n"), ("xml", r"<error>.*?</error>")])
def test_summary_counts_an_error_that_no_record_lists(host_log, form, record):
    log = host_log(form, "overrun", "--show-leak-kinds=definite,possible")
    Path("cut").write_text(re.sub(f"(?s){record}", "", log.read_text(), count=1))
    assert_escaped(analyse("report", "cut"), "errors that no record lists")


def test_newer_xml_has_a_summary_of_losses(nvidia):
    records = nvidia("malloc").read_text().split("<error>")
    lost = next(text for text in records if "Leak_DefinitelyLost" in text)
    records[records.index(lost) - 1] += lost.split("</error>")[1]
    Path("cut").write_text("<error>".join(text for text in records if text is not lost))
    assert_escaped(analyse("report", "cut"), "leaks that no record lists")


@pytest.mark.parametrize("form", ["log", "xml"])
def test_a_fork_does_not_answer_for_its_parents_errors(host_log, form):
    result = analyse("report", host_log(form, "overrun fork"))
    assert result.lines == [marked("host.c", "overrun")] and result.json["complete"]


def test_errors_for_every_kind_of_leak_add_up(host_log):
    assert analyse("report", host_log("log", "list keep", "--errors-for-leak-kinds=all")).json["complete"]


@pytest.mark.parametrize("form, counts", [
    ("xml", "<leakedblocks>1</leakedblocks>"), ("xml", "<leakedbytes>24</leakedbytes>"), ("log", "1 blocks are")])
def test_record_without_its_counts(host_log, form, counts):
    Path("cut").write_text(host_log(form, "lose").read_text().replace(counts, "blocks are" * (form == "log")))
    result = analyse("report", "cut")
    assert result.lines == [marked("host.c", "lose")] and "without its counts" in result.json["warnings"][0]


@pytest.mark.parametrize("damage", [
    lambda data: data[:data.index(b"<error>")], lambda data: bytes(512) + data[512:], lambda data: bytes(len(data)),
], ids=["cut", "start-zeroed", "zeroed"])
def test_damage_to_a_forks_plain_log(host, damage):
    os.mkdir("logs")
    execute("valgrind", "--xml=yes", "--xml-file=logs/%p.xml", host, "child-lose")
    log = next(path for path in Path("logs").iterdir() if b"<error>" in path.read_bytes())
    log.write_bytes(damage(log.read_bytes()))
    result = analyse("report", "logs")
    assert result.status in (1, 3) and log.name in result.json["warnings"][0]


@pytest.mark.parametrize("first_line, prefix", [("#!/bin/sh\n", []), ("", []), ("#!/usr/bin/env bash\n", []), ("", ["sh"])])
def test_scripts_are_followed(escapes, first_line, prefix):
    result = analyse("run", *prefix, script(f"{escapes} overrun\nexit $?", first_line))
    assert result.lines == [OVERRUN] and result.json["complete"], result.text


def test_a_scripts_tools_are_not_the_users(escapes):
    result = analyse("run", script(f"yes | head -1 | gzip | tar -cf /dev/null wrapper.sh\nnproc; stat . >/dev/null\nexec {escapes} none"))
    assert result.clean and result.json["all_released"], result.text
    assert [(p["host_memory"], p["objects"], p["ended"]) for p in result.json["processes"] if p["opencl"]] == [(True, True, "exit")]


def test_a_scripts_stripped_program_is_the_users(program):
    assert analyse("run", script(f"{program('host.c', '-fopenmp', '-s')} lose; true")).status == 1


@pytest.mark.parametrize("launcher", [["timeout", "600"], ["env"], ["--trace-children=no", "sh", "-c", '"$0" "$1"; true']])
def test_opencl_outside_memcheck(escapes, launcher):
    result = analyse("run", "--save=saved", *launcher, escapes, "overrun")
    assert_escaped(result, "outside Memcheck; add --trace-children")
    assert [(p["host_memory"], p["objects"]) for p in result.json["processes"] if p["escaped"]] == [(False, True)]
    assert analyse("report", "saved").json == result.json


def test_a_library_called_a_vendors_is_not_opencl(host):
    assert analyse("run", "--vendor=^keep$", host, "keep").clean


def test_child_outside_memcheck_without_the_tracker(escapes):
    assert_escaped(analyse("run", "--no-track", "timeout", 600, escapes, "overrun"), "--trace-children")


def test_child_without_opencl_outside_memcheck_is_a_note(host):
    result = analyse("run", "timeout", 600, host, "overrun")
    assert result.clean and "--trace-children" in result.json["notes"][0] and "no fault of yours" not in result.text


@pytest.mark.parametrize("mode", [[], ["--native"]])
def test_waits_for_a_child_that_outlives_the_program(escapes, mode):
    assert analyse("run", "--wait=600", *mode, escapes, "late-leak").lines == [LEAK]
    assert analyse("run", "--wait=600", *mode, escapes, "late-exit").clean


@pytest.mark.parametrize("mode", [[], ["--native"]])
def test_daemon(escapes, mode):
    result = analyse("run", "--wait=0", "--save=saved", *mode, escapes, "daemon")
    [daemon] = [p["pid"] for p in result.json["processes"] if p["ended"] == "running"]
    os.kill(daemon, signal.SIGKILL)
    assert_escaped(result, "still running")
    assert_escaped(analyse("report", "saved"), "--wait")


def test_the_shells_own_children_are_no_daemons():
    assert execute("bash", "-c", f"exec {VGCL} run --native --wait=0 true 2> >(cat)").returncode == 0


@pytest.mark.parametrize("mode", [[], ["--native"]])
@pytest.mark.parametrize("case", ["abrupt-leak", "killed-leak"])
def test_child_that_ends_with_objects_alive(escapes, mode, case):
    result = analyse("run", *mode, escapes, case)
    assert [live["site"]["line"] for live in result.json["live"]] == [LEAK] and not result.json["complete"]
    # Memcheck also sees that the handle is lost.
    assert (result.status, result.lines) == ((3, []) if mode else (1, [LEAK]))


def test_child_that_ends_abruptly_can_pass(escapes):
    Path("rules").write_text("ignore function ^leak$\n")
    assert analyse("run", "--native", escapes, "abrupt").clean
    assert analyse("run", "--native", "--rules=rules", escapes, "abrupt-leak").clean


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to change its user")
def test_process_that_cannot_write_its_log(escapes):
    assert_escaped(analyse("run", "--native", "--save=saved", escapes, "setuid"), "could not write its log (Permission denied)")
    assert_escaped(analyse("report", "saved"), "could not write its log")


@pytest.mark.parametrize("wrap", [lambda path: [path], lambda path: [script(f"{path} none; true")]], ids=["program", "child"])
def test_valgrind_gives_up_on_dwarf_5(wrap):
    if not shutil.which("clang") or "3.19" not in execute("valgrind", "--version").stdout:
        pytest.skip("needs Clang and Valgrind 3.19")
    Path("second.c").write_text("int second(int n) { return n + 1; }\n")
    subprocess.run(["clang", "-gdwarf-5", "-O2", "-w", PROGRAMS / "planted.c", "second.c", "-lOpenCL"], check=True)
    result = analyse("run", "--save=saved", *wrap("./a.out"))
    assert result.status == 125 and "Giving up" in result.text
    assert_escaped(analyse("report", "saved"), "-gdwarf-4")
    assert "-gdwarf-4" in analyse("report", plain_log("./a.out", "")).json["warnings"][0]


def test_child_that_valgrind_cannot_start(escapes):
    assert_escaped(analyse("run", script(f"TMPDIR=/absent {escapes} leak; true")), f"could not start a program that it executed ({escapes})")


def test_fork_that_is_killed_before_its_leak_check(host):
    assert_escaped(analyse("run", "--trace-children", host, "child-killed"), "stops early")


@pytest.mark.parametrize("way", ["exec", "fexec"])
def test_errors_before_an_exec_survive_while_vgcl_is_held_up(host, way):
    result = analyse("run", script(f"kill -STOP $PPID; {host} overrun {way} keep; kill -CONT $PPID"))
    assert result.lines == [marked("host.c", "overrun")]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a file away")
@pytest.mark.parametrize("wrap", [[], ["env"]], ids=["program", "child"])
def test_program_that_gains_privileges(escapes, wrap):
    copy = Path(shutil.copy(escapes, "privileged")).resolve()
    os.chown(copy, 0, 65534)
    copy.chmod(0o2755)
    result = analyse("run", "--native", *wrap, copy, "leak")
    assert result.status and "gains privileges" in result.json["warnings"][0]


def test_a_scripts_watchdog_and_ldd(host):
    result = analyse("run", "--wait=1", script(f"ldd {host}\nmkfifo up\n(sleep 600 >up 2>&1; kill $$) &\nexec 3<up\n{host} keep; kill $!"))
    [sleep] = [p["pid"] for p in result.json["processes"] if p["ended"] == "running"]
    os.kill(sleep, signal.SIGKILL)
    assert result.clean and not result.json["notes"], result.text


def test_opencl_in_the_parent_does_not_vouch_for_a_child(escapes):
    result = analyse("run", escapes, "system")
    assert result.clean and "--trace-children" in result.json["notes"][0] and "no fault of yours" not in result.text


def test_reachable_memory_that_was_asked_for_but_not_listed(host):
    assert_escaped(analyse("report", "--leak-kinds=all", plain_log(host, "keep", "--leak-check=full")), "reachable")


def test_option_that_leaves_forks_out_is_a_note(host):
    result = analyse("run", "--valgrind-option=--child-silent-after-fork=yes", host, "child")
    assert result.clean and "--child-silent-after-fork" in result.json["notes"][0]


def test_plain_log_of_a_shell_is_a_note(host):
    execute("valgrind", "--log-file=log", "sh", "-c", f"{host} overrun; true")
    assert "--trace-children" in analyse("report", "log").json["notes"][0]


def test_unrelated_log_with_the_same_pid_is_no_exec(host_log):
    whole = host_log("xml", "keep").read_text()
    Path("cut.xml").write_text(whole[:whole.index("<status>", whole.index("RUNNING"))])
    Path("other.xml").write_text(whole.replace("Command: ", "Command: other "))
    assert_escaped(analyse("report", "."), "cut.xml")


def test_valgrind_that_checks_nothing_is_no_pass():
    done = vgcl("run", f"--valgrind={script('exit 0')}", "true")
    assert done.returncode == 125 and "no fault" not in done.stderr


@pytest.mark.parametrize("case", ["killed", "none", "leak"])
def test_a_run_says_nothing_about_a_log_beside_it(escapes, nvidia, case):
    vgcl("run", "--native", "--save=saved", escapes, case)
    result = analyse("report", "saved", nvidia("buffer"))
    assert ("suspect", "Leak_PossiblyLost", 73) in result.brief
    assert not result.json["tracked"] and not result.json["all_released"]


def test_a_stopped_process_says_nothing_about_another(nvidia):
    stopped = write("stopped", "<fatal_signal><signame>SIGTERM</signame></fatal_signal>")
    assert analyse("report", stopped, nvidia("buffer")).lines == [73]


def test_a_lost_root_holds_nothing_in_another_process():
    root = leak(POCL, frame("main", line=5), size=400, indirect=64)
    member = leak(POCL, frame("main", line=7), kind="IndirectlyLost")
    held = [analyse("report", *logs).json["totals"]["held"]["records"]
            for logs in ([write("both", root, member)], [write("root", root), write("member", member)])]
    assert held == [1, 0]


def test_a_crash_joins_only_its_own_access():
    access = error("InvalidWrite", "Invalid write of size 4", [MAIN], "Address 0x0 is not stack'd", frame("malloc", PRELOAD))
    crash = f"<fatal_signal><signame>SIGSEGV</signame><stack>{MAIN}</stack></fatal_signal>"
    assert len(analyse("report", write("both", access, crash)).findings) == 1
    assert len(analyse("report", write("access", access), write("crash", crash)).findings) == 2


@pytest.mark.parametrize("linking", ["-static", "-static-pie"])
def test_static_program_is_refused(linking):
    Path("lose.c").write_text("#include <stdlib.h>\nint main(void) { return !malloc(5); }\n")
    execute("cc", linking, "lose.c")
    done = vgcl("run", "./a.out")
    assert done.returncode == 2 and "linked statically" in done.stderr


@pytest.mark.parametrize("pattern, escapes_check", [("tracker.*", True), ("scratch", False)])
def test_log_that_is_deleted_during_the_run(escapes, pattern, escapes_check):
    result = analyse("run", "--native", "--save=run", script(f"{escapes} leak; touch run/scratch; rm run/{pattern}"))
    for each in (result, analyse("report", "run")):
        if escapes_check:
            assert_escaped(each, "deleted during the run")
            assert "saw no OpenCL call" not in each.text
        else:
            assert each.lines == [LEAK] and each.json["complete"]
