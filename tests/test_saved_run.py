# SPDX-License-Identifier: MIT
"""A saved run keeps its settings, and shows any damage."""
import gzip
import json
import os
import random
import shutil
from pathlib import Path

import pytest
from logs import frame, leak, write
from support import DATA, analyse, marked, vgcl

OVERRUN, LOSE, KEEP = (marked("host.c", mark) for mark in ("overrun", "lose", "keep"))


@pytest.fixture
def ranks(once, program, host, leaky_driver):
    """Runs of several processes each. Only one process has a fault, which only one file shows."""
    def make(faulty):
        def save(path):
            escapes = program("escapes.c")
            vgcl("run", f"--save={path}/0", "sh", "-c", f"{escapes} none; {host} fork keep")
            vgcl("run", f"--save={path}/1", "--native", escapes, "none")
            vgcl("run", f"--save={path}/2", *{
                "object": ["--native", "sh", "-c", f"{escapes} none; {escapes} leak"],
                "memory": ["sh", "-c", f"{host} fork child-lose; true"],
                "nothing": ["--native", escapes, "abrupt"]}[faulty])
        return Path(shutil.copytree(once(f"ranks-{faulty}", save), "ranks"))
    return make


def damaged(data, generator):
    start = generator.randrange(len(data))
    end = min(len(data), start + generator.choice([1, 8, 200, len(data)]))
    digits = [at for at, byte in enumerate(data) if byte in b"123456789"]
    digit = generator.choice(digits)
    return generator.choice([
        data[:start], data[:start] + data[end:], data[:start] + bytes(end - start) + data[end:],
        data[:start] + generator.randbytes(end - start) + data[end:], data[:digit] + b"0" + data[digit + 1:],
        data.replace(b"true", b"false", 1), data.replace(b"false", b"true", 1), b""])


@pytest.mark.parametrize("faulty", ["object", "memory"])
def test_no_damage_makes_a_faulty_run_pass(ranks, faulty):
    top, generator = ranks(faulty), random.Random(faulty)
    assert len(analyse("report", top).findings) == 1
    files = sorted(path for path in top.glob("*/*") if path.stat().st_size)
    for trial in range(150):
        chosen = generator.sample([f for f in files if f.parent.name == "2" or trial % 5 == 0], generator.choice([1, 1, 2]))
        originals = {path: path.read_bytes() for path in chosen}
        for path, data in originals.items():
            path.unlink()
            if generator.random() < 0.8:
                path.write_bytes(damaged(data, generator))
        done = vgcl("report", top)
        assert done.returncode in (1, 2, 3), (trial, chosen, done.stdout, done.stderr)
        for path, data in originals.items():
            path.write_bytes(data)


def test_any_file_that_is_lost_or_changed_is_named(ranks):
    top = ranks("nothing")
    assert analyse("report", top).clean
    for path in [path for path in top.glob("*/*") if path.name != "valgrind.txt"]:
        data = path.read_bytes()
        for change in (path.unlink, lambda: path.write_bytes(data[:-20])):
            change()
            done = vgcl("report", top)
            assert done.returncode in (1, 2, 3) and str(path) in done.stderr
        path.write_bytes(data)


def test_rank_that_lost_every_file(ranks):
    top = ranks("object")
    for path in (top / "2").iterdir():
        path.unlink()
    for arguments in ([top], sorted(top.iterdir())):
        done = vgcl("report", *arguments)
        assert done.returncode == 3 and "ranks/2" in done.stderr


def test_rank_behind_a_link(ranks):
    top = ranks("object")
    (top / "2").rename("elsewhere")
    (top / "2").symlink_to("../elsewhere")
    assert analyse("report", top).lines == [marked("escapes.c", "leak")]


@pytest.mark.parametrize("suffix, change", [(".gz", gzip.compress), ("", lambda data: data.replace(b"\n", b"\r\n"))])
def test_run_as_users_store_it(ranks, suffix, change):
    top = ranks("object")
    whole = analyse("report", top).json
    for path in list(top.glob("*/*")):
        data = path.read_bytes()
        path.unlink()
        Path(f"{path}{suffix}").write_bytes(change(data))
    assert analyse("report", top).json == whole


@pytest.fixture
def settings(host_log):
    Path("mine.supp").write_text("{\nmine\nMemcheck:Leak\nfun:malloc\nfun:lose\n}\n")
    Path("mine.rules").write_text("vendor function ^overrun$\n")
    vgcl("report", "--json=mine.json", host_log("xml", "lose"))


@pytest.mark.parametrize("option, lines", [
    ("--suppressions=mine.supp", [OVERRUN]), ("--baseline=mine.json", [OVERRUN]), ("--rules=mine.rules", [LOSE]),
    ("--vendor=^overrun$", [LOSE]), ("--leak-kinds=all", [OVERRUN, LOSE, KEEP]), ("--leak-kinds=none", [OVERRUN])])
def test_settings_are_kept_and_stay_with_their_run(host, host_log, settings, option, lines):
    live = analyse("run", "--save=saved", option, host, "overrun", "lose", "keep")
    for path in Path().glob("mine.*"):
        path.unlink()
    assert live.lines == lines and analyse("report", "saved").json == live.json
    assert {OVERRUN, LOSE} <= set(analyse("report", "saved", host_log("xml", "overrun lose")).lines)


def test_reference_is_kept(host):
    Path("loses.rules").write_text("vendor function ^lose$\n")
    assert analyse("run", "--save=reference", "--rules=loses.rules", host, "lose").brief[0][0] == "suspect"
    live = analyse("run", "--save=saved", "--rules=loses.rules", "--reference=reference", host, "lose")
    shutil.rmtree("reference")
    assert live.clean and analyse("report", "saved").json == live.json


def test_command_line_wins(host):
    vgcl("run", "--save=saved", "--leak-kinds=all", "--fail-on=none", host, "lose", "keep")
    assert analyse("report", "--leak-kinds=definite", "saved").lines == [LOSE]
    assert analyse("report", "saved").status == 1


@pytest.mark.parametrize("setting", ["--output=stolen", "--rules=../rules", "--leak-kinds=some", ""])
def test_run_cannot_bring_other_settings(setting):
    vgcl("run", "--native", "--save=saved", "true")
    stored = Path("saved/run.json")
    stored.write_text(json.dumps({**json.loads(stored.read_text()), "settings": [setting]}))
    done = vgcl("report", "saved")
    assert done.returncode == 2 and "saved/run.json: " in done.stderr and os.listdir() == ["saved"]


def test_stored_run_of_version_2():
    result = analyse("report", "--show=user,suppressed", DATA / "version-2/run")
    assert result.json["complete"] and len(result.json["processes"]) == 3
    assert [(f["verdict"], f["kind"], f["site"]["function"]) for f in result.findings] == [
        ("user", "Leak_StillReachable", "keep"), ("user", "UnreleasedObject", "leak"),
        ("suppressed", "InvalidWrite", "overrun"), ("suppressed", "Leak_DefinitelyLost", "lose")]


@pytest.mark.parametrize("rules", ["version 1\nvendor:loader object libicd\ntidy object libacme\nvendor object libacme\n",
                                   (DATA / "version-2/acme.rules").read_text()], ids=["version-1", "version-2"])
def test_stored_rules(rules):
    Path("rules").write_text(rules)
    stack = [frame(None, "/libicd.so"), frame("main", line=9)]
    log = write("log", *(leak(frame(f"f{n}", "/libacme.so"), *stack, kind="StillReachable") for n in range(64)))
    result = analyse("report", "--rules=rules", log)
    assert [d["object"] for d in result.json["drivers"]] == ["/libacme.so"]
    assert result.json["totals"]["vendor"]["records"] == 64
    assert analyse("report", "--rules=rules", write("log", *(
        leak(frame(f"f{n}", "/libacme.so"), stack[1], kind="StillReachable") for n in range(64)))).lines == [9]


def test_stored_run_of_version_3():
    result = analyse("report", DATA / "version-3/run")
    assert [(f["site"]["function"], f["created_at"]["function"]) for f in result.findings] == [("lose_second", "device_alloc")]
    assert result.json["complete"] and result.json["sanitizer"] and result.json["baseline"]["accepted"] == 1
    assert result.json["totals"]["held"]["records"] > 0


def test_stored_run_of_version_4():
    result = analyse("report", DATA / "version-4/run")
    assert result.brief == [("user", "UnorderedCommands", 152)] and result.json["complete"]
    assert "in queue 2" in result.findings[0]["reason"]
    assert [result.json["checks"][name]["state"] for name in ("host", "guard", "calls")] == ["off", "complete", "complete"]


@pytest.mark.parametrize("position", [4, -1, "0"])
def test_stack_that_names_no_frame_is_refused(position):
    stored = Path(shutil.copytree(DATA / "version-2/run", "saved"), "run.json")
    run = json.loads(stored.read_text())
    run["tracked"][0]["objects"][0]["stack"][0] = position
    stored.write_text(json.dumps(run))
    Path("saved/run.manifest").unlink(missing_ok=True)
    done = vgcl("report", "saved")
    assert done.returncode == 2 and 'saved/run.json: entry 1 of "tracked" names a frame' in done.stderr


def test_kernel_fault_whose_first_launch_has_no_line_of_the_users():
    stored = Path(shutil.copytree(DATA / "version-5/races", "saved"), "run.json")
    Path("saved/run.manifest").unlink()
    run = json.loads(stored.read_text())
    diagnostics = run["tracked"][0]["diagnostics"]
    diagnostics += [{**each, "stack": []} for each in diagnostics if "access" in each]
    stored.write_text(json.dumps(run))
    assert [f["kind"] for f in analyse("report", "saved").findings] == [
        f["kind"] for f in analyse("report", DATA / "version-5/races").findings]
