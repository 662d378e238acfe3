# SPDX-License-Identifier: MIT
"""Usage, help, the manual, and output that cannot be written."""
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest
from support import BUILD, TOP, VGCL, execute, vgcl

COMMANDS = ["run", "report", "diff", "suppress", "merge", "lint", "calibrate", "paths"]


@pytest.mark.parametrize("arguments, message", [
    ("", "which command?"),
    ("frob", "'frob' is no command"),
    ("report", "usage: vgcl report"),
    ("report --frob x", "unknown option '--frob'"),
    ("report --format=pdf x", "expected text, json"),
    ("report --show=mine x", "--show=mine"),
    ("report --leak-kinds=big x", "--leak-kinds=big"),
    ("report --user=( x", "bad pattern"),
    ("report absent.xml", "absent.xml: No such file"),
    ("report .", "no Memcheck logs"),
    ("diff one", "usage: vgcl diff"),
    ("diff --iterations=30,3 a b", "the smaller first"),
    ("suppress --append x", "needs -o"),
    ("paths vivante", "no such file"),
    ("run --native --no-track true", "would check nothing"),
    ("run -o absent/report true", "absent/report"),
    ("run --save=%q{UNSET_VARIABLE} true", "is set"),
    ("calibrate --platform=absent", "no OpenCL platform"),
])
def test_misuse_gets_one_line(arguments, message):
    done = vgcl(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_manual_has_every_option(command):
    manual = "".join((TOP / "man" / page).read_text() for page in ("vgcl.1", "vgcl-run.1")).replace("\\-", "-")
    options = re.findall(r"(?m)^  (?:-., )?(--[a-z-]+)", vgcl(command, "--help").stdout)
    assert f"\n  {command} " in vgcl("--help").stdout
    assert options and [option for option in options if option not in manual] == []


def test_version():
    assert re.fullmatch(r"vgcl \d+\.\d+\S*\n", vgcl("--version").stdout)


def test_does_not_link_to_opencl():
    libraries = execute("ldd", VGCL).stdout
    assert "libexpat" in libraries and "OpenCL" not in libraries


@pytest.mark.parametrize("words, offer", [
    ("vgcl run --nat", "--native"), ("vgcl-valgrind -q --qui", "--quiet"),
    ("vgcl report --format valgrind", "valgrind-xml valgrind-text"), ("vgcl run --check o", "objects order"),
    ("vgcl run --show s", "suspect system suppressed"), ("vgcl run --color a", "auto always")])
def test_completion_offers_options(words, offer):
    library = Path("/usr/share/bash-completion/bash_completion")
    if not library.exists():
        pytest.skip("needs bash-completion")
    program = words.split()[0]
    script = (f'. "$1"; . "$2"; COMP_LINE="{words}"; COMP_POINT={len(words)}; COMP_WORDS=({words});'
              f'COMP_CWORD={len(words.split()) - 1}; _{program.replace("-", "_")} "$3"; echo "${{COMPREPLY[@]}}"')
    assert execute("bash", "-c", script, "-", library, TOP / "src/cli/vgcl.bash", BUILD / program).stdout == f"{offer}\n"


def test_full_disk_leaves_the_old_file(nvidia):
    log = nvidia("malloc")
    Path("out.json").write_text("old")
    done = vgcl("report", "--format=json", "-o", "out.json", log,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert done.returncode == 2 and "out.json" in done.stderr
    assert os.listdir() == ["out.json"] and Path("out.json").read_text() == "old"


def test_closed_pipe_is_reported(nvidia):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([VGCL, "report", nvidia("none")], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 2 and b"Broken pipe" in done.stderr


@pytest.mark.parametrize("command", ["report --show=all --html=a --sarif=b --junit=c --json=d", "suppress"])
def test_clean_under_memcheck(unsanitized, nvidia, command):
    done = execute("valgrind", "-q", "--leak-check=full", "--error-exitcode=99", VGCL, *command.split(),
                   nvidia("none"))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_descriptor_is_appended_to(nvidia, name):
    Path("out").write_text("earlier\n")
    with open("out", "a") as out:
        os.symlink(f"/dev/fd/{out.fileno()}", "link")
        vgcl("report", "-o", name.format(out.fileno()), nvidia("none"), pass_fds=[out.fileno()])
        out.write("later\n")
    assert re.fullmatch(r"(?s)earlier\n.*no fault.*\nlater\n", Path("out").read_text())


def test_descriptor_for_reading_is_refused(nvidia):
    Path("in").write_text("input")
    with open("in") as stream:
        done = vgcl("report", "-o", "/dev/stdin", nvidia("none"), stdin=stream)
    assert done.returncode == 2 and "not open for writing" in done.stderr and Path("in").read_text() == "input"
