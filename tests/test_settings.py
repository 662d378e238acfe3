# SPDX-License-Identifier: MIT
""".vgclrc and VGCL_OPTS."""
import os
from pathlib import Path

import pytest
from logs import frame, leak, write
from support import analyse, vgcl


@pytest.fixture
def log():
    """Two faults, in a repository."""
    Path(".git").mkdir()
    Path("build/tests").mkdir(parents=True)
    return write("log", *(leak(frame(name, line=line), frame("main", line=30))
                          for name, line in (("first", 10), ("second", 20)))).resolve()


def settle(content, path=".vgclrc"):
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    Path(path).chmod(0o644)


def test_paths_start_from_the_file(log):
    vgcl("report", "--json=known.json", log)
    settle("--baseline=known.json\n--trace-children\n--junit junit.xml\n")
    result = analyse("report", log, cwd="build/tests")
    assert result.clean and Path("junit.xml").exists()
    assert f"settings were read from {Path('.vgclrc').resolve()}" in result.json["notes"]
    assert vgcl("report", "--no-config", log).returncode == 1


def test_search_ends_at_the_top_of_the_repository(log):
    settle("--fail-on=none")
    assert vgcl("report", log, cwd="build").returncode == 0
    settle("# nothing", "build/.vgclrc")
    assert vgcl("report", log, cwd="build/tests").returncode == 1
    Path("build/.vgclrc").rename("build/.git")
    assert vgcl("report", log, cwd="build/tests").returncode == 1
    Path("build/.git").unlink()
    Path(".git").rmdir()
    assert [vgcl("report", log, cwd=place).returncode for place in (".", "build")] == [0, 1]


def test_precedence(log, monkeypatch):
    settle("--fail-on=none\n")
    monkeypatch.setenv("VGCL_OPTS", "--guard --fail-on 'user'")
    assert [vgcl("report", *options, log).returncode for options in ([], ["--fail-on=none"])] == [1, 0]
    monkeypatch.setenv("VGCL_OPTS", "--no-config")
    assert vgcl("report", log).returncode == 1


def test_lists_add_up(log, monkeypatch):
    for name in ("first", "second"):
        Path(f"{name}.supp").write_text(f"{{\n{name}\nMemcheck:Leak\nfun:malloc\nfun:{name}\n}}\n")
    settle("--suppressions=first.supp\n")
    assert analyse("report", log).lines == [20]
    assert analyse("report", "--suppressions=second.supp", log).clean
    monkeypatch.setenv("VGCL_OPTS", "--suppressions=second.supp")
    assert analyse("report", log).clean


def test_flag_is_turned_off_again():
    settle("--flags\n")
    assert [vgcl("paths", *options, "pocl").stdout[0] for options in ([], ["--flags=no"])] == ["-", "/"]


@pytest.mark.parametrize("content", [
    b"--fail-on=none", b"\xef\xbb\xbf# caf\xe9\r\n\r\n\t--fail-on=none \r\n", "--fail-on=none\r\n".encode("utf-16"),
    b"--fail-on none # for now\n", b"--fail-on = 'none'  # quoted\n", b"--user=\"a #b --c\"\n--fail-on=none"])
def test_files_as_people_write_them(log, content):
    settle(content)
    assert vgcl("report", log).returncode == 0


@pytest.mark.parametrize("line, message", [
    ("--frob", "unknown option '--frob'"),
    ("./app", "is no option"),
    ("--show=mine", "expected all"),
    ("--guard=maybe", "expected yes or no"),
    ("--baseline", "needs a value"),
    ("--baseline=absent.json", "absent.json: No such file"),
    ("--user=(", "bad pattern"),
    ("--user='a", "not closed"),
    ("--user=a --guard", "one option a line"),
    ("--native --guard", "one option a line"),
    ("# old\r--guard", "carriage return"),
    ("--help", "on the command line"),
    ("--valgrind=./other", "cannot choose the program"),
    ("--valgrind-option=--tool=other", "may only tune"),
    ("--valgrind-option=./other", "may only tune"),
    ("--valgrind-option=--command-line-only=no", "may only tune"),
    ("--rules=variable.rules", "sets environment variables"),
])
def test_errors_are_located(line, message):
    Path("variable.rules").write_text("memcheck-env VALGRIND_LIB=.\n")
    settle(f"--valgrind-option=--redzone-size=64\n{line}\n")
    done = vgcl("run", "true")
    assert done.returncode == 2 and ".vgclrc:2: " in done.stderr and message in done.stderr
    assert vgcl("run", "--help").returncode == 0


@pytest.mark.parametrize("value", ["--frob", "'--guard", "--show=mine"])
def test_errors_in_the_variable_are_located(log, monkeypatch, value):
    monkeypatch.setenv("VGCL_OPTS", value)
    done = vgcl("report", log)
    assert done.returncode == 2 and done.stderr.startswith("vgcl: VGCL_OPTS: ")


@pytest.mark.parametrize("mode, owner, group", [(0o646, -1, -1), (0o644, 1, -1), (0o664, -1, 1)])
def test_file_that_others_control_is_ignored(log, mode, owner, group):
    if os.geteuid() and (owner, group) != (-1, -1):
        pytest.skip("needs root")
    settle("--fail-on=none\n")
    os.chown(".vgclrc", owner, group)
    os.chmod(".vgclrc", mode)
    done = vgcl("report", log)
    assert done.returncode == 1 and ".vgclrc is ignored" in done.stderr


def test_saved_run_keeps_what_the_settings_came_to(host):
    analyse("run", "--save=first", host, "lose")
    vgcl("report", "--json=known.json", "first")
    settle("--baseline=known.json\n--leak-kinds=definite\n--vendor=^keep$\n")
    ran = analyse("run", "--leak-kinds=all", "--user=^keep$", "--save=second", host, "lose", "keep")
    assert [kind for _, kind, _ in ran.brief] == ["Leak_StillReachable"]
    for options in ([], ["--no-config"]):
        again = analyse("report", *options, "second")
        assert (again.brief, again.json["baseline_unused"]) == (ran.brief, [])


@pytest.mark.parametrize("content, given, status", [
    ("--guard", [], 3), ("--check=all", [], 3), ("--fail-on-growth", [], 3), ("--leak-kinds=all", [], 3),
    ("--user=libacme", [], 3), ("--frob", [], 3), ("--guard", ["--guard"], 0), ("--guard", ["--no-check=guard"], 0),
    ("--guard", ["--no-config"], 0), ("--color=never\n--vendor=libacme\n--fail-on=user", [], 0)])
def test_ignored_file_that_asks_for_more_is_no_pass(content, given, status):
    settle(content + "\n")
    os.chmod(".vgclrc", 0o646)
    result = analyse("run", "--native", *given, "true")
    assert result.status == status and result.json["complete"] == (status == 0)
    assert (".vgclrc was ignored" in result.text) == (status == 3)
