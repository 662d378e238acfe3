# SPDX-License-Identifier: MIT
"""The tracker names the right line, in any language, or none.

JULIA names a julia, GO another go than the one in PATH, and OTHER_PYTHONS names more interpreters, with colons between them.
"""
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import PROGRAMS, analyse, compile_program, execute, marked

PLUGIN = ("-DPLUGIN", "-shared", "-fPIC")
PLUGIN_LINE = marked("opener.c", "plugin")


def native(*argv):
    return analyse("run", "--native", *argv)


def functions(finding):
    return [frame["function"] for frame in finding["stack"]]


def script_line(source, mark):
    lines = (PROGRAMS / source).read_text(encoding="utf-8").splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))


@pytest.mark.parametrize("flags", [[], ["-O2"], ["-O2", "-mincoming-stack-boundary=3"]])
def test_caller_above_a_variable_array(program, flags):
    if "-mincoming-stack-boundary=3" in flags and os.uname().machine != "x86_64":
        pytest.skip("realigning the stack is for x86")
    Path("rules").write_text("ignore function ^keeper$\n")
    [finding] = native("--rules=rules", program("contract.c", *flags), "variable-array").findings
    assert finding["count"] == 4 and functions(finding)[1:3] == ["loser", "variable_array"]


def test_stack_leads_out_of_a_signal_handler(program):
    [finding] = native(program("awkward.c"), "leak-in-handler").findings
    assert finding["site"]["line"] == marked("awkward.c", "handler") and "leak_in_handler" in functions(finding)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_plugin_where_another_was(program, build_id):
    good, evil = (shutil.copy(program("opener.c", *PLUGIN, f"-Wl,--build-id={build_id}"), f"./{name}.so")
                  for name in ("good", "evil"))
    [finding] = native(program("opener.c"), "open:libOpenCL.so.1", "create", "release",
                       f"open:{good}", "make", "release", "close", f"open:{evil}", "make").findings
    assert (Path(finding["stack"][0]["object"]).name, finding["stack"][0]["line"]) == ("evil.so", PLUGIN_LINE)


def test_chdir_after_a_relative_dlopen(program):
    plugin = shutil.copy(program("opener.c", *PLUGIN), "./plugin.so")
    assert native(program("opener.c"), f"open:{plugin}", "chdir:/", "make").lines == [PLUGIN_LINE]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_replaced_library_lends_no_names(program, build_id, order):
    flags = (*PLUGIN, f"-Wl,--build-id={build_id}")
    shutil.copy2(program("opener.c", *flags), "plugin.so")
    shutil.copy2(program("opener.c", *flags, "-Dmake=fake"), "other.so")
    steps = ["shell:mv other.so plugin.so", "make"][::order]
    [finding] = native(program("opener.c"), "open:./plugin.so", *steps).findings
    assert finding["stack"][0]["object"].endswith("/plugin.so") and functions(finding)[0] is None


def test_stripped_frame_suits_addr2line(program):
    whole = program("awkward.c")
    execute("strip", "-o", "stripped", whole)
    site = native("./stripped", "leak").findings[0]["site"]
    offset = site["offset"]
    assert f"awkward.c:{marked('awkward.c', 'leak')}" in execute("addr2line", "-e", whole, offset).stdout
    assert f"Build ID: {site['build_id']}\n" in execute("readelf", "-n", whole).stdout


@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf(version):
    binary = compile_program(PROGRAMS / "bindings.cpp", Path("split").resolve(), "-O2", "-gsplit-dwarf", f"-gdwarf-{version}")
    assert list(Path().glob("*.dwo")) and native(binary, "detached").lines == [marked("bindings.cpp", "detached")]


def test_crash_names_the_open_call(program):
    [finding] = native(program("awkward.c"), "crash").findings
    assert (finding["api"], finding["site"]["line"]) == ("clFinish", marked("awkward.c", "crash"))


@pytest.mark.parametrize("python", [sys.executable, *os.environ.get("OTHER_PYTHONS", "").split(":")])
def test_python(python):
    result = native(python or pytest.skip("OTHER_PYTHONS is not set"), PROGRAMS / "script.py")
    assert sorted((f["site"]["line"], f["site"]["function"], f["count"]) for f in result.findings) == [
        (script_line("script.py", "read"), "read", 20), (script_line("script.py", "generator"), "größe", 20)]
    assert all(("main", script_line("script.py", "loop")) in [(frame["function"], frame["line"]) for frame in f["stack"]]
               for f in result.findings)


@pytest.mark.parametrize("count, new", [(40, 0), (20, 1), (19, 2)])
def test_baseline_from_before_scripts_had_lines(count, new):
    """Its entry is as the first release wrote it, with both leaks on the interpreter's frame."""
    script = ["/usr/bin/python3", PROGRAMS / "script.py"]
    report = native(*script).json
    if Path(report["findings"][0]["stack"][0]["object"]).name != "libffi.so.8.1.2":
        pytest.skip("the entry's id is of another libffi")
    report["sites"] = [{"id": "5bfe2842c28b943d", "group": "54ac3860b96046b7", "verdict": "user",
                        "object_type": "cl_event", "count": count, "site": {"object": "libffi.so.8.1.2"}}]
    Path("old.json").write_text(json.dumps(report))
    assert len(native("--baseline=old.json", *script).findings) == new


def test_release_while_no_line_of_the_script_runs():
    Path("late.py").write_text("""import atexit, ctypes
cl = ctypes.CDLL("libOpenCL.so.1")
cl.clCreateContextFromType.restype = cl.clCreateUserEvent.restype = ctypes.c_void_p
context = ctypes.c_void_p(cl.clCreateContextFromType(None, ctypes.c_uint64(0xFFFFFFFF), None, None, None))
cl.clCreateUserEvent(context, None)
for _ in range(2):
    atexit.register(cl.clReleaseContext, context)
""")
    result = native(sys.executable, "late.py")
    assert ("user", "OverRelease", 4) in result.brief and "gave no line" in result.text, result.text


def test_interpreter_that_will_not_tell(program):
    [finding] = native(program("awkward.c", "-rdynamic", "-DLIKE_PYTHON"), "in-interpreter").findings
    assert "did not tell" in finding["site"]["function"] and finding["site"]["file"] is None


def test_julia():
    julia = os.environ.get("JULIA") or pytest.skip("JULIA is not set")
    [finding] = native(julia, "--startup-file=no", PROGRAMS / "script.jl").findings
    assert (finding["site"]["line"], finding["count"]) == (script_line("script.jl", "create"), 5)
    assert [(frame["file"].rpartition("/")[2], frame["line"]) for frame in finding["retains"]] == [
        ("script.jl", script_line("script.jl", "retain"))]


def test_julia_statement_that_is_interpreted():
    julia = os.environ.get("JULIA") or pytest.skip("JULIA is not set")
    binding = Path("packages/OpenCL/slug/binding.jl")
    binding.parent.mkdir(parents=True)
    binding.write_text((PROGRAMS / "script.jl").read_text().partition("foreach")[0])
    Path("main.jl").write_text(f'include("{binding}")\ncreate()\n\ncreate()\n')
    result = native(julia, "--startup-file=no", "main.jl")
    assert sorted((Path(f["site"]["file"]).name, f["site"]["line"]) for f in result.findings) == [("main.jl", 2), ("main.jl", 4)]


@pytest.fixture
def go_program(once):
    go = shutil.which(os.environ.get("GO", "go")) or pytest.skip("needs go")
    if os.uname().machine != "x86_64":
        pytest.skip("the tracker follows cgo only on x86-64")

    def make(path, flags):
        done = execute(go, "build", *flags, "-o", path, PROGRAMS / "calls.go", env={**os.environ, "CGO_ENABLED": "1"})
        assert done.returncode == 0, done.stderr
    return lambda *flags: once(f"calls-go{len(flags)}", lambda path: make(path, flags))


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie", "-ldflags=-s -w"]], ids=["whole", "stripped"])
def test_go(go_program, flags):
    """A stack that does not reach the goroutine's start must not look as if it did."""
    whole, cut = ["first", "second", "goroutine"], ["deep", "callback"]
    assert native(go_program(*flags)).clean
    result = native(go_program(*flags), *whole, *cut)
    assert {f["site"]["line"]: functions(f)[-1].startswith("runtime.goexit") for f in result.findings} == {
        marked("calls.go", case): case in whole for case in whole + cut}


@pytest.mark.parametrize("case", ["moved", "realigned"])
def test_go_beneath_the_programs_own_c(go_program, case):
    [finding] = native(go_program(), case).findings
    assert marked("calls.go", case) in [frame["line"] for frame in finding["stack"]]
    assert functions(finding)[-1].startswith("runtime.goexit")


def test_go_baseline_tells_lines_apart(go_program):
    Path("base.json").write_text(json.dumps(native(go_program(), "first").json))
    assert native("--baseline=base.json", go_program(), "first").clean
    assert native("--baseline=base.json", go_program(), "second").lines == [marked("calls.go", "second")]
