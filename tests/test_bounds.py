# SPDX-License-Identifier: MIT
"""--check=bounds finds each wrong access of a kernel on its own line, and changes nothing else."""
import json
import os
import re
import shutil
from pathlib import Path

import jsonschema
import pytest
import random_kernels
from support import BUILD, DATA, ICD, PROGRAMS, TOP, analyse, execute, marked, vgcl

pytestmark = pytest.mark.usefixtures("rewriter")
BOUNDS = PROGRAMS / "bounds.cl"
KERNELS = ["expressions", "structures", "helpers", "built_ins", "loops", "oddities", "outer"]


def checked(command, *options):
    return analyse("run", "--native", "--check=bounds", *options, "--", *command)


def lines_ending(source, ending):
    return [n for n, line in enumerate(source.read_text().splitlines(), 1) if re.search(f"// {ending}$", line)]


def kernel_lines(result):
    return sorted(finding["kernel_site"]["line"] for finding in result.findings)


def summaries(result):
    return sorted(finding["summary"] for finding in result.findings)


def missed(result):
    return [miss["cause"] for miss in result.json["checks"]["bounds"]["missed"]]


def assert_undisturbed(command):
    bare, result = execute(*command), checked(command)
    assert bare.returncode == 0 and bare.stdout and result.text.startswith(bare.stdout)
    assert result.clean and result.json["checks"]["bounds"]["state"] == "complete", result.text


def all_kernels(bad):
    return " ".join(f"{kernel} 8 8 b256 b256 i{bad} ," for kernel in KERNELS)


@pytest.mark.any_driver
def test_correct_kernels_give_the_same_results(driver, launcher):
    assert_undisturbed(launcher(BOUNDS, all_kernels(0)))


def test_each_wrong_line_is_one_finding(oclgrind, launcher):
    result = checked(launcher(BOUNDS, all_kernels(1) + " helpers 8 8 b256 b256 i1", "-cl-std=CL1.1"))
    assert kernel_lines(result) == lines_ending(BOUNDS, r"fault: \w+")
    assert {finding["site"]["line"] for finding in result.findings} == {marked("launcher.c", "launch")}
    assert "OCLGRIND" not in result.text and "Invalid" not in result.text and not missed(result)


@pytest.mark.any_driver
def test_the_same_on_a_compiling_driver(launcher):
    result = checked(launcher(BOUNDS, all_kernels(1)))
    assert result.status == 1 and kernel_lines(result) == lines_ending(BOUNDS, r"fault: \w+")
    assert result.json["processes"][0]["status"] == 0


@pytest.mark.parametrize("arguments, mark, summary", [
    ("b28 b32 l32", "to", "wrote index 7 of argument 0 (to), whose length is 7"),
    ("u28 b32 l32", "to", "wrote index 7 of argument 0 (to), whose length is 7"),
    ("h28 b32 l32", "to", "wrote index 7 of argument 0 (to), whose length is 7"),
    ("v44 b32 l32", "to", "wrote index 11 of argument 0 (to), whose length is 11"),
    ("b32 b30 l32", "from", "read index 7 of argument 1 (from), whose 30 bytes hold only 7 whole elements"),
    ("b32 b32 l28", "local", "wrote index 7 of argument 2 (stage), whose length is 7"),
    ("b32 n l32", "from", "read through argument 1 (from), which is null"),
    ("r32 b32 l32", "to", "wrote argument 0 (to), which was created with CL_MEM_READ_ONLY"),
    ("b32 w32 l32", "from", "read argument 1 (from), which was created with CL_MEM_WRITE_ONLY")])
def test_what_the_host_passes(launcher, arguments, mark, summary):
    result = checked(launcher(BOUNDS, f"copy 8 8 {arguments}"))
    assert summaries(result) == [f"kernel copy {summary}"] and kernel_lines(result) == lines_ending(BOUNDS, mark)


@pytest.mark.any_driver
def test_only_a_write_out_of_range_is_skipped(launcher):
    into_parent, read_only = launcher(BOUNDS, "inner 1 1 u16 i5"), launcher(BOUNDS, "inner 1 1 r16 i3")
    assert "untouched" in checked(into_parent).text and "untouched" not in execute(*into_parent).stdout
    assert checked(read_only).text.startswith(execute(*read_only).stdout)


@pytest.mark.parametrize("change", ["tile[a[0] & 1][x] = 1", "atomic_inc(&tile[1][x])"])
def test_an_index_beyond_its_row(launcher, change):
    source = f"kernel void k(global int *a, int x) {{ local int tile[4][8]; {change}; a[1] = tile[1][0]; }}"
    assert checked(launcher(source, "k 1 1 b8 i7")).clean
    assert summaries(checked(launcher(source, "k 1 1 b8 i8"))) == ["kernel k wrote index 8 of a row of tile, whose length is 8"]


def test_each_sort_of_memory_on_a_clone(launcher):
    assert_undisturbed(launcher(BOUNDS, "copy 8 8 w32 r32 l32 , copy 8 8 v48 h32 l32 , copy 8 8 u32 u32 l32", how="clone"))


def test_a_finding_in_each_format(launcher):
    result = checked(launcher(BOUNDS, "copy 8 8 b20 b32 l32", how="clone"), "--sarif=out.sarif", "--save=run")
    [finding], [line] = result.findings, lines_ending(BOUNDS, "to")
    jsonschema.validate(result.json, json.loads((TOP / "docs/report.schema.json").read_text()))
    assert finding["argument"] == {"index": 0, "name": "to"} and finding["kernel"] == "copy"
    assert finding["related"][0]["site"]["line"] == marked("launcher.c", "buffer")
    assert f"bounds.cl:{line}: error: kernel copy wrote index 5" in result.text and f"{line} |     to[i] = " in result.text
    assert "by 3 work-items, of which the first is (5), as far as 7\n" in result.text
    place = json.loads(Path("out.sarif").read_text())["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"].endswith("bounds.cl") and place["region"]["startLine"] == line
    assert analyse("report", "run").findings == result.findings


def test_a_stored_run_opens():
    [finding] = analyse("report", DATA / "version-4/bounds").findings
    assert finding["summary"] == "kernel copy wrote index 5 of argument 0 (to), whose length is 5"
    assert "to[i] =" in finding["kernel_site"]["source"]


def test_a_baseline_knows_one_line_and_argument(oclgrind, launcher):
    source = "kernel void k(global int *a, global int *b, global int *c) {\n a[1] = b[1];\n c[1] = 2;\n}\n"
    vgcl("run", "--native", "--check=bounds", "--json=known.json", *launcher(source, "k 1 1 b4 b8 b8"))
    for launch, status in (("b4 b8 b8", 0), ("b4 b4 b8", 1), ("b8 b8 b4", 1)):
        assert checked(launcher(f"\n\n{source}", f"k 1 1 {launch}"), "--baseline=known.json").status == status


def test_one_missing_test_is_one_fault(oclgrind, launcher):
    source = "kernel void k(global int *a, global int *b) {\n int i = get_global_id(0), v = a[i];\n b[i] = v;\n}\n"
    result = checked(launcher(source, "k 8 8 b24 b24"))
    assert kernel_lines(result) == [2, 3] and "1 fault of yours" in result.text


def test_images(launcher):
    source = """constant sampler_t bare = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST, edged = CLK_ADDRESS_CLAMP_TO_EDGE;
    int4 fetch(read_only image2d_t from, sampler_t how, int x) { return read_imagei(from, how, (float2)(x + 0.5f, 0)); }
    kernel void k(read_only image2d_t from, write_only image2d_t to, sampler_t given, int far) {
        int2 at = (int2)(get_global_id(0), 0);
        int4 pixel = read_imagei(from, at.yx);
        pixel += read_imagei(from, bare, at) + read_imagei(from, edged, at + 99);
        write_imagei(to, at, pixel + fetch(from, given, far));
    }"""
    assert_undisturbed(launcher(source, "k 4 4 R4 W4 s1 i9 , k 4 4 R4 W4 s0 i3"))
    assert summaries(checked(launcher(source, "k 4 4 R3 W2 s0 i9"))) == [
        "kernel k read x = 3 of argument 0 (from), whose size in x is 3",
        "kernel k read x = 9 of argument 0 (from), whose size in x is 3",
        "kernel k read y = 3 of argument 0 (from), whose size in y is 3",
        "kernel k wrote x = 2 of argument 1 (to), whose size in x is 2"]


def test_a_pointer_in_shared_memory(launcher):
    source = "typedef struct { global int *p; } Link;\nkernel void k(global Link *l, int i) { l->p[i] = 7; }"
    assert_undisturbed(launcher(source, "k 1 1 p64 i15"))
    assert summaries(checked(launcher(source, "k 1 1 p64 i16"))) == [
        "kernel k wrote index 16 of a block of shared memory, whose length is 16"]


def test_large_structures_are_not_copied_twice(launcher):
    source = "typedef struct { int v[1024]; } Big;\nkernel void k(global Big *a, global Big *b) { if (!get_global_id(0)) *a = *b; }"
    assert_undisturbed(launcher(source, "k 4096 4096 b4096 b4096"))


def test_a_pointer_in_a_structure_names_its_buffer(oclgrind, launcher):
    source = "typedef struct { global int *p; } View;\nkernel void k(global int *a) { View v = {a}; v.p[2] = 7; }"
    assert summaries(checked(launcher(source, "k 1 1 b8"))) == ["kernel k wrote index 2 of argument 0 (a), whose length is 2"]


def test_the_drivers_macros_and_the_options_decide(driver, launcher):
    Path("headers").mkdir()
    Path("headers/first.h").write_text('#ifdef cl_khr_byte_addressable_store\n#include "second.h"\n#endif\n')
    Path("headers/second.h").write_text("""#define VERSION __OPENCL_VERSION__
    #if defined cl_khr_fp16 /* a comment
    that goes on */ || VERSION > 120
    #define FLAVOUR 1
    #elif __has_builtin(__builtin_ia32_pause) && defined(__SPIR__) || FLT_DIG != 6
    #define FLAVOUR 2
    #else
    #define FLAVOUR 3
    #endif
    int last(global int *a) { return a[LAST]; }
    #if __has_builtin(__builtin_ia32_pause)
    #define last(a) (last(a) + 100)
    #endif
    """)
    source = """#include "first.h"
    kernel void k(global int *a) { a[0] = FLAVOUR + VERSION + __LINE__ + SUM(1, 2) + last(a) + CLK_LOCAL_MEM_FENCE; }"""
    options = "-I headers -DSUM(x,y)=x+y -D LAST=3"
    assert_undisturbed(launcher(source, "k 1 1 b16", options))
    [finding] = checked(launcher(source, "k 1 1 b12", options)).findings
    assert [finding["kernel_site"][key] for key in ("file", "line", "function")] == ["second.h", 10, "last"]


@pytest.mark.any_driver
def test_units_that_are_linked(launcher):
    assert_undisturbed(launcher(PROGRAMS / "linked.cl", "linked 1 1 b4 b256 i0", how="linked"))
    Path("scratch.h").write_text("// The program removes this before the link.\n")
    [finding] = checked(launcher(PROGRAMS / "linked.cl", "linked 1 1 b4 b256 i1", "-DHAS_SCRATCH -I.", how="linked")).findings
    assert [finding["kernel_site"][key] for key in ("file", "line")] == ["linked_library.cl", 2]


@pytest.mark.parametrize("damage", [lambda content: content[:len(content) // 2], lambda content: b"",
                                    lambda content: content.replace(b"vgcl_", b"VGCL_")])
def test_a_damaged_cache_is_made_again(launcher, monkeypatch, tmp_path, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    command = launcher("kernel void store(global int *a) { a[get_global_id(0)] = 9; }", "store 2 2 b4")
    assert kernel_lines(checked(command)) == [1]
    files = {path: path.read_bytes() for path in Path("cache/vgcl/kernels").iterdir()}
    assert any(damage(content) != content for content in files.values())
    for path, content in files.items():
        path.write_bytes(damage(content))
    assert kernel_lines(checked(command)) == [1]
    assert files == {path: path.read_bytes() for path in files}


def test_a_binary_is_checked_once_its_source_was_seen(launcher, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source = "kernel void store(global int *a) { a[get_global_id(0)] = 9; }"
    execute(*launcher(source, "", how="save"))
    unseen = checked(launcher(source, "store 2 2 b8", how="load"))
    assert unseen.status == 3 and "store was not checked: it was loaded as a binary" in missed(unseen)[0]
    assert checked(launcher(source, "store 2 2 b8", how="load"), "--check=all").status == 3
    Path("waiver.rules").write_text("unchecked-kernel sto*\n")
    assert checked(launcher(source, "store 2 2 b8", how="load"), "--rules=waiver.rules").clean
    guarded = checked(launcher(source, "store 2 2 b4", how="load"))
    assert "store wrote up to 4 bytes past the end of argument 0" in guarded.findings[0]["summary"]

    assert checked(launcher(source, "", how="save")).clean and b"vgcl" not in Path("binary").read_bytes().replace(bytes(tmp_path), b"")
    assert kernel_lines(checked(launcher(source, "store 2 2 b4", how="load"))) == [1]


@pytest.mark.parametrize("statement, cause", [
    ("__builtin_nontemporal_store(1, a);", "in full: vgcl cannot follow __builtin_nontemporal_store at kernel.cl:2"),
    ('__asm__ volatile("" : : "r"(a));', "in full: vgcl cannot follow assembly at kernel.cl:2"),
    ("a[0] = sizeof(_cl_abs(1));", "checked: Clang cannot parse kernel.cl:2")])
def test_what_cannot_be_checked_is_no_pass(launcher, statement, cause):
    result = checked(launcher(f"kernel void k(global int *a) {{\n{statement}\n}}", "k 1 1 b4"))
    assert result.status == 3 and not result.findings and cause in missed(result)[0]


def test_more_faults_than_a_report_holds(oclgrind, launcher):
    result = checked(launcher("kernel void k(global int *a) {\n" + "a[1] += 1;\n" * 60 + "}", "k 1 1 b4"))
    assert 0 < len(result.findings) < 60 and "more faults than its record holds" in missed(result)[0]


def test_the_rewriter_settles_the_order_checks_guesses(program):
    for case, before, after in (("beside-reader", "suspect", []), ("beside-writer", "suspect", ["user"])):
        command = [program("directions.c"), case]
        assert [finding["verdict"] for finding in analyse("run", "--native", *command).findings] == [before]
        assert [finding["verdict"] for finding in checked(command).findings] == after
    assert checked([program("directions.c"), "unused"]).clean


@pytest.mark.parametrize("seed", range(4))
def test_random_kernels_agree_with_oclgrind(oclgrind, launcher, seed):
    command = launcher(random_kernels.kernel(seed), f"random {random_kernels.ITEMS} {random_kernels.ITEMS} "
                       + " ".join(random_kernels.ARGUMENTS), "-cl-opt-disable")
    wanted = sorted({int(line) for line in re.findall(r"(?s)Invalid (?:read|write).*?At line (\d+)", execute(*command).stderr)})
    assert wanted and kernel_lines(checked(command)) == wanted


@pytest.mark.pocl
def test_under_valgrind(oclgrind, launcher):
    result = analyse("run", "--check=bounds", *launcher("kernel void k(global int *a) { a[1] = a[0]; }", "k 1 1 b4"))
    assert kernel_lines(result) == [1] and result.json["complete"]


def test_with_a_sanitizer(program):
    command = [program("launcher.c", "-fsanitize=address"), "source", BOUNDS, "", "copy", 8, 8]
    assert analyse("run", "--check=bounds", *command, "b32", "b32", "l32").clean
    assert kernel_lines(analyse("run", "--check=bounds", *command, "b28", "b32", "l32")) == lines_ending(BOUNDS, "to")


def test_a_child_with_no_environment(launcher, store):
    command = ["env", "-i", f"OCL_ICD_VENDORS={ICD}", f"POCL_CACHE_DIR={store}/kernels", f"PATH={os.environ['PATH']}"]
    assert kernel_lines(checked([*command, *launcher(BOUNDS, "copy 8 8 b28 b32 l32")])) == lines_ending(BOUNDS, "to")


def test_without_the_rewriter(launcher):
    Path(".libs").mkdir()
    for name in ("vgcl", "libtool", ".libs/libvgcl-track.so"):
        shutil.copy(BUILD / name, name)
    if execute("./vgcl", "run", "--native", "--check=bounds", "true").returncode == 0:
        pytest.skip("an installed rewriter is found instead")
    named = execute("./vgcl", "run", "--native", "--check=bounds", "true")
    assert named.returncode == 2 and "libclang-dev" in named.stderr
    rest = execute("./vgcl", "run", "--native", "--check=all", *launcher(BOUNDS, "copy 8 8 b32 b32 l32"))
    assert rest.returncode == 0 and "each access of a kernel (vgcl run --check=bounds)" in rest.stderr
