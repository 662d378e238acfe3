# SPDX-License-Identifier: MIT
"""The tracker gets into every process, and between every loader and its callers.

NVIDIA_LOADER and KHRONOS_LOADER name directories that have those builds of libOpenCL.so.1, and
KHRONOS_STATIC_LOADER names a libOpenCL.a. Tests that need one are skipped without it.
"""
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import ICD, PROGRAMS, analyse, execute, marked

OPEN = "open:libOpenCL.so.1"
CREATE = marked("opener.c", "create")


def native(*argv):
    return analyse("run", "--native", *argv)


def setting(name):
    return os.environ.get(name) or pytest.skip(f"{name} is not set")


@pytest.fixture(autouse=True)
def vendors(environment, monkeypatch, tmp_path):
    """Only ocl-icd takes a single file."""
    (tmp_path / "vendors").mkdir()
    shutil.copy(ICD, tmp_path / "vendors")
    monkeypatch.setenv("OCL_ICD_VENDORS", f"{tmp_path}/vendors/")


@pytest.fixture(params=["layers", "no-layers", "NVIDIA_LOADER", "KHRONOS_LOADER"])
def loader(request):
    """What goes before a command to give it each loader."""
    if request.param.isupper():
        return ["env", f"LD_LIBRARY_PATH={setting(request.param)}"]
    return ["env", "-u", "OPENCL_LAYERS"] if request.param == "no-layers" else []


@pytest.fixture
def plugin(program):
    return program("opener.c", "-DPLUGIN", "-shared", "-fPIC")


def leaks(result):
    assert result.json["complete"], result.text
    return [(f.get("created_at", f["site"])["line"], f["count"]) for f in result.findings]


def test_linked(loader, program):
    assert leaks(native(*loader, program("awkward.c"), "leak")) == [(marked("awkward.c", "leak"), 1)]


def test_opened_again_and_again(loader, program):
    steps = [OPEN, "create", "release", "close"] * 12 + [OPEN, "create"]
    assert leaks(native(*loader, program("opener.c"), *steps)) == [(CREATE, 1)]


def test_linked_to_a_plugin(loader, program, plugin):
    assert leaks(native(*loader, program("opener.c"), f"open:{plugin}", "make")) == [(marked("opener.c", "plugin"), 1)]


def test_two_loaders(loader, program):
    second = shutil.copy(execute("cc", "-print-file-name=libOpenCL.so").stdout.strip(), "./second.so")
    assert leaks(native(*loader, program("opener.c"), OPEN, "create", f"open:{second}", "create",
                        OPEN, "create", "release")) == [(CREATE, 2)]


def test_each_plugin_keeps_its_own_loader(program, plugin):
    """Python's wheels bring theirs, under another name."""
    Path("own.c").write_text('int puts(); void *clCreateContextFromType() { puts("own loader"); return "handle"; }\n')
    execute("cc", "-shared", "-fPIC", "own.c", "-o", "libown.so")
    execute("cc", "-g", "-DPLUGIN", "-shared", "-fPIC", PROGRAMS / "opener.c", "./libown.so", "-o", "second.so")
    result = native(program("opener.c"), f"open:{plugin}", "make", "open:./second.so", "make", f"open:{plugin}", "make")
    assert result.text.count("own loader") == 1 and sum(count for _, count in leaks(result)) == 3


def test_plugin_that_binds_deeply_is_seen_by_the_layer(program, plugin):
    assert leaks(native(program("opener.c"), f"open-deep:{plugin}", "make")) == [(marked("opener.c", "plugin"), 1)]


@pytest.mark.parametrize("seen", [[], [OPEN, "create", "release"]], ids=["no-call", "some-calls"])
def test_says_when_it_cannot_attach(program, plugin, seen):
    result = native("env", "-u", "OPENCL_LAYERS", program("opener.c"), *seen, f"open-deep:{plugin}", "make")
    assert (result.status, result.json["tracked"]) == (3, False) and "could not attach" in result.text


def test_static_loader():
    binary = "./static"
    execute("cc", "-g", "-pthread", PROGRAMS / "awkward.c", setting("KHRONOS_STATIC_LOADER"), "-ldl", "-o", binary)
    assert "libOpenCL" not in execute("ldd", binary).stdout
    assert leaks(native(binary, "leak")) == [(marked("awkward.c", "leak"), 1)]
    assert native("env", "-u", "OPENCL_LAYERS", binary, "leak").status == 3


@pytest.mark.pocl
def test_host_memory_is_checked_after_dlopen(program):
    result = analyse("run", program("opener.c"), OPEN, "create", "overrun", "release")
    assert [f["kind"] for f in result.findings] == ["ClientCheck"]


def test_dlsym_still_counts_from_its_caller(program):
    assert native(program("opener.c"), "next:execve").clean


def test_children_keep_every_layer(program, monkeypatch):
    monkeypatch.setenv("OPENCL_LAYERS", "first.so:second.so")
    result = native(program("opener.c"), OPEN, "create", "release", "shell:echo $OPENCL_LAYERS")
    assert "first.so:second.so:/" in result.text


def pocl_settings():
    return [f"{name}={os.environ[name]}" for name in ("OCL_ICD_VENDORS", "POCL_CACHE_DIR")]


@pytest.mark.parametrize("way", ["execve", "execle", "execlp", "fexecve", "posix_spawn", "system", "popen"])
def test_child_with_an_environment_of_its_own(program, way):
    result = native(program("awkward.c"), "start", way, *pocl_settings(), "LD_PRELOAD=libm.so.6")
    assert leaks(result) == [(marked("awkward.c", "leak"), 1)]


@pytest.mark.parametrize("starter", [
    ["env", "-i"], [sys.executable, "-c", "import subprocess, sys; subprocess.run(['/usr/bin/env', *sys.argv[1:]], env={})"]])
def test_child_with_an_empty_environment(program, starter):
    assert leaks(native(*starter, *pocl_settings(), program("awkward.c"), "leak")) == [(marked("awkward.c", "leak"), 1)]
