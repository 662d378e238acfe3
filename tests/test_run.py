# SPDX-License-Identifier: MIT
"""How `vgcl run` treats a program, under real Valgrind."""
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import VGCL, analyse, marked, vgcl

OVERRUN, LOSE = marked("host.c", "overrun"), marked("host.c", "lose")


@pytest.mark.parametrize("mode", [[], ["--native"]])
def test_streams_and_status_pass_through(mode):
    done = vgcl("run", *mode, "-o", "report", "--", "sh", "-c", 'cat; echo "$0" >&2; exit 7', "a $b", input="in\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, "in\n", "a $b\n")


@pytest.mark.parametrize("arguments, status", [
    (["./absent"], 127), (["/etc/passwd"], 126), (["--valgrind=./absent", "true"], 125)])
def test_cannot_start(arguments, status):
    done = vgcl("run", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1)


@pytest.mark.parametrize("option", ["--frob", "--suppressions=absent"])
def test_valgrind_fails(option):
    done = vgcl("run", f"--valgrind-option={option}", "true")
    assert done.returncode == 125 and option.split("=")[-1] in done.stderr


def test_valgrindrc_cannot_break_it(host, monkeypatch):
    Path(".valgrindrc").write_text("--undef-value-errors=no\n--suppressions=absent\n")
    monkeypatch.setenv("VALGRIND_OPTS", "--tool=none")
    assert analyse("run", host, "lose").lines == [LOSE]


@pytest.mark.parametrize("command", [
    ["sh", "-c", "/bin/true; echo $(/bin/echo x) | cat"],
    ["--trace-children", "bash", "-c", "ls | sort; x=$(date)"],
    [sys.executable, "-c", "import json, threading; threading.Thread(target=json.dumps, args=[1]).start()"],
], ids=["sh", "bash", "python"])
def test_correct_scripts_are_clean(command):
    result = analyse("run", *command)
    assert result.clean and result.json["records"], result.text


def test_openmp(host):
    result = analyse("run", host, "openmp")
    assert result.clean and result.json["totals"]["system"]["records"]
    assert analyse("run", host, "openmp-lose").lines == [LOSE]


def test_forks(host):
    result = analyse("run", host, "lose", "fork", "child")
    assert [(f["site"]["line"], f["count"]) for f in result.findings] == [(OVERRUN, 1), (LOSE, 1)]
    assert result.json["complete"]


def test_exec_is_followed_on_request(host):
    alone = analyse("run", host, "exec", "lose")
    assert (alone.status, alone.lines) == (3, []) and "--trace-children" in alone.text
    followed = analyse("run", "--trace-children", host, "overrun", "exec", "lose")
    assert followed.lines == [OVERRUN, LOSE] and followed.json["complete"]


def test_crash(host):
    result = analyse("run", host, "crash")
    assert (result.status, result.lines) == (128 + signal.SIGSEGV, [marked("host.c", "crash")])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_still_gives_a_report(host, monkeypatch, tmp_path, number):
    os.mkdir("tmp")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with subprocess.Popen([VGCL, "run", host, "overrun", "hang"], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as running:
        assert running.stdout.readline() == "ready\n"
        [log] = Path("tmp").glob("*/memcheck.*.xml")
        os.kill(int(log.suffixes[0][1:]) if number == signal.SIGKILL else running.pid, number)
        report = running.stderr.read()
    assert running.returncode == (-number if number == signal.SIGINT else 128 + number)
    assert f"host.c:{OVERRUN}: error" in report
    assert "incomplete" in report and os.listdir("tmp") == []


@pytest.mark.parametrize("no_color", ["", "1"])
def test_terminal_gets_progress_and_colour(host, monkeypatch, no_color):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    terminal, its_end = pty.openpty()
    subprocess.run([VGCL, "run", host, "lose"], stderr=its_end)
    os.write(its_end, b"THE END")
    shown = b""
    while not shown.endswith(b"THE END"):
        shown += os.read(terminal, 1 << 16)
    os.close(terminal)
    os.close(its_end)
    assert b"under Valgrind" in shown and (b"\x1b[" in shown) == (not no_color)


def test_interrupt_while_waiting_for_children():
    script = "(while kill -0 $$; do sleep 0.05; done; kill -INT $PPID; exec sleep 3) >/dev/null 2>&1 &"
    assert vgcl("run", "--native", "--wait=60", "sh", "-c", script).returncode == -signal.SIGINT


def test_signal_ends_vgcl_once_the_program_has_ended(monkeypatch, tmp_path):
    os.mkdir("tmp")
    os.mkfifo("first")
    os.mkfifo("never-read")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    with subprocess.Popen([VGCL, "run", "--native", "-o", "first", "--json=never-read", "true"]) as running:
        assert "no fault" in Path("first").read_text()
        running.terminate()
        assert running.wait(60) == -signal.SIGTERM and os.listdir("tmp") == []


@pytest.mark.parametrize("continued", ["vgcl", "program"])
def test_vgcl_stops_with_the_program(continued):
    with subprocess.Popen([VGCL, "run", "--native", "sh", "-c", "echo $$; kill -STOP $$; exit 7"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as running:
        program = int(running.stdout.readline())
        assert os.WIFSTOPPED(os.waitpid(running.pid, os.WUNTRACED)[1])
        os.kill(running.pid if continued == "vgcl" else program, signal.SIGCONT)
        assert running.wait(60) == 7


def test_ignored_signal_stays_ignored():
    done = vgcl("run", "--native", "sh", "-c", "kill -HUP $$ $PPID; exit 7",
                preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert done.returncode == 7


def test_directory_takes_one_run():
    assert [vgcl("run", "--native", "--save=saved", "true").returncode for _ in range(2)] == [0, 2]


def test_parallel_runs_share_no_file():
    runs = [subprocess.Popen([VGCL, "run", "--native", "--save=run.%p", "-o", "report.%p", "true"]) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4 and len(os.listdir()) == 8


def test_a_report_may_go_into_the_saved_run(host):
    assert vgcl("run", "--save=run", "-o", "run/report.txt", host, "lose").returncode == 1
    assert "1 fault of yours" in Path("run/report.txt").read_text()
    assert analyse("report", "run").lines == [marked("host.c", "lose")]
