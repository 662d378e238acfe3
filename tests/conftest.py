# SPDX-License-Identifier: MIT
"""Fixtures. What is slow to make is made once, and shared between pytest's worker processes."""
import fcntl
import gzip
import os
import signal
from pathlib import Path

import pytest
from support import BUILD, DATA, ICD, OCLGRIND, PROGRAMS, SHARED, analyse, compile_program, execute

# A shell starts a background job with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path, store):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OCL_ICD_VENDORS", ICD)
    monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    monkeypatch.setenv("POCL_CACHE_DIR", str(store / "kernels"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(store / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("ASAN_OPTIONS", "exitcode=99")
    monkeypatch.setenv("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")
    for name in ("VGCL_OPTS", "VALGRIND_OPTS", "NO_COLOR", "OPENCL_LAYERS", "DEBUGINFOD_URLS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def once(store):
    def make_once(name, make):
        path = store / name
        with open(store / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                make(path)
        return path
    return make_once


@pytest.fixture
def program(once):
    def build(source, *flags):
        name = source.replace(".", "-") + "".join(flags)
        return once(name, lambda path: compile_program(PROGRAMS / source, path, *flags))
    return build


@pytest.fixture
def launcher(program):
    def command(source, launches, options="", how="source"):
        if isinstance(source, str):
            Path("kernel.cl").write_text(source)
            source = "kernel.cl"
        return [program("launcher.c"), how, source, options, *launches.split()]
    return command


@pytest.fixture
def host(program):
    return program("host.c", "-fopenmp")


@pytest.fixture
def cold_run(once, program):
    """The first run of planted.c, which fills the kernel cache for all later ones."""
    return once("cold", lambda path: analyse("run", "--save", path, program("planted.c"), "none"))


@pytest.fixture
def planted(program, cold_run):
    return program("planted.c")


@pytest.fixture
def planted_run(once, planted):
    def saved(*arguments):
        return once("-".join(("run", *arguments)),
                    lambda path: analyse("run", "--save", path, planted, *arguments))
    return saved


@pytest.fixture
def host_log(once, host):
    """Plain Valgrind's log of host.c, as XML or as text."""
    def log(form, cases, *options):
        def make(path):
            destination = ["--xml=yes", f"--xml-file={path}"] if form == "xml" else [f"--log-file={path}"]
            execute("valgrind", "--leak-check=full", "--show-leak-kinds=all", *destination, *options,
                    host, *cases.split())
        return once("-".join((*cases.split(), *options)) + f".{form}", make)
    return log


@pytest.fixture
def nvidia(once):
    """A capture of planted.c on an NVIDIA GPU."""
    def unpack(name):
        packed = DATA / f"nvidia-{name}.xml.gz"
        return once(packed.stem, lambda path: path.write_bytes(gzip.decompress(packed.read_bytes())))
    return unpack


@pytest.fixture
def use_driver(once, monkeypatch):
    def use(name, source):
        library = once(f"lib{name}.so", lambda path: compile_program(
            PROGRAMS / source, path, "-shared", "-fPIC", "-Wl,-Bsymbolic"))
        monkeypatch.setenv("OCL_ICD_VENDORS", str(once(f"{name}.icd", lambda path: path.write_text(f"{library}\n"))))
    return use


@pytest.fixture
def leaky_driver(use_driver):
    use_driver("sieve", "leaky_driver.c")


@pytest.fixture
def gpu_driver(use_driver):
    use_driver("distant", "gpu_driver.c")


@pytest.fixture
def oclgrind(once, monkeypatch):
    if not OCLGRIND.exists():
        pytest.skip("needs Oclgrind")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(once("oclgrind.icd", lambda path: path.write_text(f"{OCLGRIND}\n"))))


@pytest.fixture(params=["usual", "oclgrind"])
def driver(request):
    """The guard's buffers are its own memory on POCL, and sub-buffers on Oclgrind, as on a GPU."""
    if request.param == "oclgrind":
        request.getfixturevalue("oclgrind")
    return request.param


@pytest.fixture
def rewriter():
    if not (BUILD / "vgcl-rewrite").exists():
        pytest.skip("needs a build with libclang")


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs other projects' files, in ../shared")
    return SHARED


@pytest.fixture
def unsanitized():
    if "-fsanitize" in execute("grep", "^SANITIZE =", BUILD / "Makefile").stdout:
        pytest.skip("needs a build without sanitizers")


def pytest_collection_modifyitems(items):
    """Workers are given runs of neighbours, so the slow tests are spread out, and none comes late."""
    slow = [item for item in items if item.get_closest_marker("pocl")]
    rest = [item for item in items if not item.get_closest_marker("pocl")]
    slow.sort(key=lambda item: item.name != "test_calibration")
    for index, item in enumerate(slow):
        rest.insert(index * len(items) * 3 // (4 * len(slow)), item)
    items[:] = rest


def pytest_terminal_summary(terminalreporter):
    def count(*outcomes):
        return sum(len(terminalreporter.stats.get(outcome, [])) for outcome in outcomes)
    terminalreporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed")
