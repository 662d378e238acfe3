# SPDX-License-Identifier: MIT
"""run --debug stops gdb at each new fault of the user's, and at nothing else."""
import os
import pty
import re
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import PROGRAMS, VGCL, analyse, marked, vgcl

needs_gdb = pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")


@pytest.fixture(autouse=True)
def leaves_nothing(environment, monkeypatch, tmp_path):
    temporary = tmp_path / "it's temporary"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("HOME", str(tmp_path))
    yield
    assert not list(temporary.iterdir())


def debug(commands, *arguments):
    return analyse("run", "--debug", *arguments, input="".join(f"{command}\n" for command in commands))


def stops(result):
    """The line of the frame that was selected at each stop."""
    return [int(line) for line in re.findall(r"(?m)^#\d+ [^#]*?\sat \S+:(\d+)\n\d+\t", result.text)]


def fake_gdb(monkeypatch, script):
    Path("gdb").write_text(f"#!/bin/sh\n{script}\n")
    Path("gdb").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")


@needs_gdb
def test_stops_in_the_users_frame_and_continues(program):
    result = debug(["print release", "run", "continue"], "--native", program("handles.c"), "stale-use")
    assert stops(result) == result.lines == [marked("handles.c", "stale-use")]
    assert re.search(r"(?s)used after the last release.*\$1 = 0", result.text)
    assert "cannot restart" in result.text and "Traceback" not in result.text
    assert result.status == 1 and result.json["complete"]


@needs_gdb
def test_runs_past_what_a_baseline_accepts(program):
    command = ["--native", program("handles.c"), "stale-use"]
    vgcl("run", "--json=accepted.json", *command)
    result = debug([], "--baseline=accepted.json", *command)
    assert not stops(result) and result.clean and "1 finding accepted" in result.text


@needs_gdb
def test_stops_once_at_the_launch_that_overruns(program):
    result = debug(["print i", "continue"], "--native", "--check=guard", program("overruns.c"), "after")
    assert "$1 = 0" in result.text and "(3 times)" in result.text
    assert len(stops(result)) == 1 and stops(result) == result.lines


@needs_gdb
def test_stops_at_the_launch_of_a_rewritten_kernel(launcher, rewriter):
    command = launcher(PROGRAMS / "bounds.cl", "copy 8 8 b16 b256 l256")
    result = debug(["continue"], "--native", "--check=bounds", "--", *command)
    assert stops(result) == [marked("launcher.c", "launch")]


@needs_gdb
def test_stops_at_an_error_of_memchecks_but_not_in_a_fork(host):
    result = debug(["print block != 0", "continue"], host, "child", "overrun")
    assert stops(result) == [marked("host.c", "overrun")] and "$1 = 1" in result.text
    assert result.status == 1 and result.json["complete"]


@needs_gdb
def test_runs_past_an_accepted_error_of_memchecks(host):
    vgcl("run", "--json=accepted.json", host, "overrun")
    result = debug([], "--baseline=accepted.json", host, "overrun")
    assert not stops(result) and result.clean and "1 finding accepted" in result.text


@needs_gdb
@pytest.mark.parametrize("wrapper", [[], ["--native", "nice"]])
def test_stops_at_a_sanitizers_error_and_still_finds_leaks(program, wrapper):
    host = program("host.c", "-fopenmp", "-fsanitize=address", "-fsanitize-recover=address")
    result = debug(["continue"], *wrapper, host, "overrun", "lose")
    assert stops(result) == [marked("host.c", "overrun")]
    assert len(result.findings) == 2 and result.json["complete"]


@needs_gdb
@pytest.mark.parametrize("commands", [["quit"], ["kill"], []])
def test_follows_a_script_and_quitting_ends_all_of_it(program, commands):
    script = 'sleep 100 & echo $! >pid; "$0" release-all; "$0" stale-use; : >went-on'
    result = debug(commands, "--native", "sh", "-c", script, program("handles.c"))
    assert stops(result) == [marked("handles.c", "stale-use")] and result.status == 1
    assert not Path("went-on").exists() and not Path("/proc", Path("pid").read_text().strip()).exists()


@needs_gdb
def test_says_which_process_it_does_not_follow(program):
    result = debug([], "--native", "timeout", "60", program("handles.c"), "stale-use")
    assert re.search("gdb does not follow process .*stale-use.*--trace-children", result.text)
    assert not stops(result) and result.status == 1


@needs_gdb
def test_control_c_stops_the_program_and_not_vgcl(host):
    pid, terminal = pty.fork()
    if not pid:
        os.execv(VGCL, [VGCL, "run", "--native", "--debug", host, "hang"])
    try:
        for awaited, keys in ((b"ready", b"\3"), (b"(gdb) ", b"quit\n"), (b"vgcl: no fault found", b"")):
            seen = b""
            while awaited not in seen:
                assert select.select([terminal], [], [], 60)[0], seen
                seen += os.read(terminal, 4096)
            os.write(terminal, keys)
    except BaseException:
        os.kill(pid, signal.SIGKILL)
        raise
    finally:
        status = os.waitpid(pid, 0)[1]
        os.close(terminal)
    assert os.waitstatus_to_exitcode(status) == 3


def test_says_what_to_install(host, monkeypatch):
    fake_gdb(monkeypatch, "exit 1")
    done = vgcl("run", "--native", "--debug", host)
    assert done.returncode == 125 and "needs a gdb with Python" in done.stderr
    monkeypatch.setenv("PATH", "/nonexistent")
    done = vgcl("run", "--native", "--debug", host)
    assert done.returncode == 125 and "install the package gdb" in done.stderr


def test_fails_if_gdb_cannot_attach(host, monkeypatch):
    fake_gdb(monkeypatch, '[ "$1" = -nx ] && echo 42')
    done = vgcl("run", "--native", "--debug", host, "hang")
    assert done.returncode == 125 and "could not attach" in done.stderr and "ready" not in done.stdout


@pytest.mark.parametrize("option", ["--no-track", "--valgrind-option=--vgdb-error=1", "--valgrind-option=--vgdb=no"])
def test_refuses_what_conflicts(host, option):
    done = vgcl("run", "--debug", option, host)
    assert done.returncode == 2 and f"so not {option.removeprefix('--valgrind-option=')}" in done.stderr


def test_shows_the_users_own_vgdb_prompt(host):
    options = ["--valgrind-option=--vgdb-error=0", f"--valgrind-option=--vgdb-prefix={Path.cwd()}/pipe"]
    with subprocess.Popen(["timeout", "-sKILL", "60", VGCL, "run", *options, host], stderr=subprocess.PIPE,
                          text=True) as run:
        prompt = next(line for line in run.stderr if "target remote | " in line)
        os.kill(int(prompt.split("--pid=")[1]), signal.SIGKILL)
        run.stderr.read()
    assert f"--vgdb-prefix={Path.cwd()}/pipe" in prompt
