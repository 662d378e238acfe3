# SPDX-License-Identifier: MIT
"""--check=unwritten and --check=races find each fault once, on the kernel's lines, and change nothing else."""
import itertools
import json
import re
from pathlib import Path

import jsonschema
import pytest
from support import DATA, PROGRAMS, TOP, analyse, execute, marked, vgcl

pytestmark = pytest.mark.usefixtures("rewriter")
RACES = PROGRAMS / "races.cl"
FAULTS = {}
for number, text in enumerate(RACES.read_text().splitlines(), 1):
    if mark := re.search(r"// (\w+) (\d)$", text):
        FAULTS.setdefault(mark[1], {}).setdefault(int(mark[2]), set()).add(number)


def checked(command, *options, checks="all"):
    return analyse("run", "--native", f"--check={checks}", *options, "--", *command)


def lines_of(finding):
    return {finding["kernel_site"]["line"]} | {other["site"]["line"] for other in finding["related"] if other["role"] == "kernel-line"}


def missed(result, check):
    return [miss["cause"] for miss in result.json["checks"][check]["missed"]]


@pytest.fixture
def case(launcher):
    return lambda kernel, bad: launcher(RACES, f"{kernel} 16 8 b256 b256 i{bad}")


@pytest.mark.parametrize("kernel", FAULTS)
def test_each_fault_is_one_finding(case, kernel):
    correct = checked(case(kernel, 0))
    assert correct.clean and correct.text.startswith(execute(*case(kernel, 0)).stdout)
    assert not missed(correct, "races") and not missed(correct, "unwritten")
    for bad, lines in FAULTS[kernel].items():
        assert [lines_of(finding) for finding in checked(case(kernel, bad)).findings] == [lines], bad


def has_race(seed):
    accesses = []
    for item, step in itertools.product(range(16), range(6)):
        dice = (seed * 96 + item * 6 + step + 1) * 2654435761 % 2**32
        dice = (dice ^ dice >> 15) * 2246822519 % 2**32 >> 12
        limits = (12, 17, 20) if seed & 2 else (2, 4, 5)
        action = next((name for name, limit in zip(("read", "write", "atomic"), limits) if (dice >> 2) % 128 < limit), None)
        if action:
            accesses.append((item, step // 2, (dice & 1, item // 8 if seed & 2 else 0), (action, action == "write" and dice >> 1 & seed & 1)))
    return any(a[0] != b[0] and a[2] == b[2] and a[3] != b[3] and (a[0] // 8 != b[0] // 8 or a[1] == b[1])
               for a, b in itertools.combinations(accesses, 2))


def test_random_accesses_agree_with_a_model(case, launcher):
    racy, clean = ([seed for seed in range(200) if has_race(seed) == wanted] for wanted in (True, False))
    assert len(clean) > 20 and checked(launcher(RACES, " ".join(f"random 16 8 b256 b256 i{seed} ," for seed in clean))).clean
    assert [seed for seed in racy[:16] if checked(case("random", seed)).status != 1] == []


@pytest.mark.any_driver
def test_a_race_in_each_format(case):
    result = checked(case("tiles", 2), "--sarif=out.sarif", "--save=run")
    [finding], (write, read) = result.findings, sorted(FAULTS["tiles"][2])
    jsonschema.validate(result.json, json.loads((TOP / "docs/report.schema.json").read_text()))
    assert finding["summary"] == f"kernel tiles has a race: one work-item read an element of left that another wrote on line {write}"
    reader, index, writer = map(int, re.search(r"(?s)by work-item \((\d+)\), at index (\d) of left.*work-item \((\d+)\) wrote", result.text).groups())
    assert reader // 8 == writer // 8 and (reader + 1) % 8 == index == writer % 8
    assert finding["advice"] == f"put barrier(CLK_LOCAL_MEM_FENCE) after line {read}, before the loop comes back to line {write}"
    related = json.loads(Path("out.sarif").read_text())["runs"][0]["results"][0]["relatedLocations"]
    assert write in [place["physicalLocation"]["region"]["startLine"] for place in related]
    assert analyse("report", "run").findings == result.findings


def test_a_stored_run_opens():
    [finding] = analyse("report", DATA / "version-5/races").findings
    assert finding["kind"] == "KernelRace" and len(lines_of(finding)) == 2


def test_what_would_order_the_two(launcher):
    source = """kernel void fence(global int *a, global int *b) { int i = get_global_id(0);
        a[i] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        b[i] = a[i ^ 1]; }
    kernel void two(global int *a) { local int x[2], y[2]; int i = get_global_id(0);
        x[i] = i;
        y[i] = i;
        a[i] = x[i ^ 1];
        a[i] += y[i ^ 1]; }
    kernel void warps(global int *a) { volatile local int x[128]; int i = get_global_id(0);
        x[i] = i; barrier(CLK_LOCAL_MEM_FENCE);
        x[i] += x[i ^ 64]; }
    kernel void last(global int *a) { int i = get_global_id(0);
        a[1 + i] = i; mem_fence(CLK_GLOBAL_MEM_FENCE);
        if (atomic_inc(a) == 1) a[3] = a[1] + a[2]; }"""
    result = checked(launcher(source, "fence 2 2 b8 b8 , two 2 2 b8 , warps 128 128 b4 , last 2 1 b16"))
    assert {f["kernel"]: f["advice"] if f["verdict"] == "user" else f["verdict"] for f in result.findings} == {
        "fence": "add CLK_GLOBAL_MEM_FENCE to the barrier between lines 2 and 4",
        "two": "put barrier(CLK_LOCAL_MEM_FENCE) between lines 6 and 8", "warps": "suspect", "last": "suspect"}
    assert len(result.findings) == 4


def test_a_structure_that_goes_out_of_sight_is_no_pass(launcher):
    source = """typedef struct { char a; int b; } S; int get(S s) { return s.b; }
    kernel void k(global S *s, global int *out, int whole) { s->a = 1; if (whole) s->b = 2; *out = get(*s); }"""
    assert checked(launcher(source, "k 1 1 f8 b4 i1")).clean
    result = checked(launcher(source, "k 1 1 f8 b4 i0"))
    assert result.status == 3 and "line 2 passes on a structure" in missed(result, "unwritten")[0]


@pytest.mark.any_driver
def test_a_later_race_does_not_explain_an_unwritten_read(launcher):
    source = """kernel void sum(global int *a, global int *b) { b[get_global_id(0)] = a[0]; }
    kernel void racy(global int *a) { a[0] = get_global_id(0); }"""
    assert len(checked(launcher(source, "sum 2 2 f8 b8 , racy 2 2 f8")).findings) == 2


@pytest.mark.parametrize("code, verdicts", [
    ("int old = *p, sum = old + i; *p = sum;", ["suspect"]), ("p[i & 1] = p[i & 1] + 1;", ["suspect"]),
    ("struct { int v; } old; old.v = p[ 0 ]; *(p) = old.v + i;", ["suspect"]), ("if (i > *p) *p = i;", ["suspect"]),
    ("int old = *p; if (old != 5) *p = i;", []), ("int old = p[1]; p[0] = old + i;", [])])
def test_a_volatile_that_is_updated_in_steps_is_no_flag(launcher, code, verdicts):
    source = f"kernel void k(volatile global int *p) {{ int i = get_global_id(0) + 100; {code} }}"
    assert [finding["verdict"] for finding in checked(launcher(source, "k 16 8 b8")).findings] == verdicts


def test_waivers(case):
    assert [entry["rule"][:24] for entry in checked(case("volatiles", 0)).json["ignored"]] == ["the comment at races.cl:"]
    line = min(FAULTS["tiles"][1])
    vgcl("run", "--native", "--check=all", "--save=run", "--json=known.json", *case("tiles", 1))
    for rule, status in ((f"til*:{line}", 0), ("tiles:*", 0), (f"tiles:{line + 1}", 1), (f"other:{line}", 1), ("tiles", 2)):
        Path("race.rules").write_text(f"deliberate-race {rule}\n")
        assert vgcl("report", "--rules=race.rules", "run").returncode == status, rule
    assert [checked(case("tiles", bad), "--baseline=known.json").status for bad in (1, 2)] == [0, 1]


def test_each_check_alone(oclgrind, launcher):
    command = launcher("kernel void k(global int *a, global int *b) {\n int i = get_global_id(0);\n b[0] = i;\n b[i + 1] = a[i];\n}", "k 2 2 f8 b16")
    for checks, kinds in (("unwritten", ["KernelUnwrittenRead"]), ("races", ["KernelRace"]), ("bounds", [])):
        result = checked(command, checks=checks)
        assert [finding["kind"] for finding in result.findings] == kinds
        assert {name for name in ("bounds", "unwritten", "races") if result.json["checks"][name]["state"] == "complete"} == {"bounds", checks}
    assert checked(command, "--no-check=bounds").json["checks"]["races"]["state"] == "off"


def test_what_cannot_be_followed_is_no_pass(launcher):
    pointer = checked(launcher("typedef struct { global int *p; } Link;\nkernel void k(global Link *l) { l->p[0] = 7; }", "k 1 1 p64"))
    assert pointer.status == 3 and "line 2 writes a global variable, or a block that is no argument" in missed(pointer, "races")[0]
    opaque = checked(launcher("kernel void k(global int *a) { __builtin_nontemporal_store(1, a); }", "k 1 1 f4"))
    assert opaque.status == 3 and missed(opaque, "races") == missed(opaque, "unwritten") == missed(opaque, "bounds") != []
    assert opaque.text.count("cannot follow") == 1


def test_a_launch_too_large_to_follow_whole(launcher, monkeypatch):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")
    result = checked(launcher("kernel void k(global char *a) { a[get_global_id(0) << 22] = 1; }", "k 4 1 f16777216"), checks="races")
    assert result.status == 3 and re.search(r"only the first \d+ of the 16777216 bytes of argument 0", missed(result, "races")[0])


@pytest.mark.parametrize("way", ["writes", "kernels", "maps", "rectangles", "copies", "parts", "blocks", "held"])
def test_written_bytes_are_followed(program, way):
    assert checked([program("unwritten.c"), way, 0], checks="unwritten").clean
    result = checked([program("unwritten.c"), way, 1], checks="unwritten")
    assert [finding["summary"] for finding in result.findings] == ["kernel sum read index 17 of argument 0 (in), which nothing had written"]
    assert way == "held" or "only bytes 0 to 67, 72 to 255 had been written" in result.text


@pytest.mark.pocl
def test_uninitialised_bytes_go_both_ways(oclgrind, program):
    result = analyse("run", "--check=unwritten", program("unwritten.c"), "uploads", 1)
    assert sorted((f["kind"], f["count"]) for f in result.findings) == [("KernelUnwrittenRead", 3), ("UninitCondition", 1)]
    assert marked("unwritten.c", "comes-back") in result.lines and "wrong" not in result.text
