# SPDX-License-Identifier: MIT
"""Seeded random rules, with real Valgrind as the judge of the matcher and of merge."""
import random
import re
from pathlib import Path

import pytest
from support import analyse, execute, vgcl

STEPS = ["fun:alpha", "fun:alpine", "fun:beta", "fun:inlined", "fun:alp*", "fun:?????", "fun:*"]
KINDS = ["", "", "match-leak-kinds: definite\n", "match-leak-kinds: reachable,possible\n"]


def random_rule(chance):
    """Mostly like a stack of paths.c. Nothing may match below main, which no log shows."""
    rows = [chance.choice(["fun:malloc", "fun:calloc", "fun:*alloc", "obj:*/vgpreload_*"])]
    for _ in range(chance.choice([1, 2, 2, 3, 4, 7])):
        rows += [chance.choice(["fun:descend"] * 4 + ["...", "obj:*/paths*"]), chance.choice(STEPS[:5])]
        if chance.random() < 0.15:
            rows[-1:] = [chance.choice(STEPS[5:]), "fun:descend"]
    if chance.random() < 0.3:
        rows += [chance.choice(["...", "fun:descend"]), "fun:main"]
    return "{\nrule\nMemcheck:Leak\n" + chance.choice(KINDS) + "\n".join(rows) + "\n}\n"


def valgrind_log(program, callers, name, *options):
    execute("valgrind", "--xml=yes", f"--xml-file={name}", "--show-leak-kinds=all", f"--num-callers={callers}",
            *options, program)
    return set(map(int, re.findall(r"<leakedbytes>(\d+)", Path(name).read_text())))


@pytest.mark.parametrize("callers", [12, 50])
@pytest.mark.parametrize("seed", range(6))
def test_against_valgrind(program, seed, callers):
    chance = random.Random(seed)
    paths = program("paths.c")
    Path("rules.supp").write_text("".join(random_rule(chance) for _ in range(8 + 6 * seed)))
    vgcl("merge", "-o", "merged.supp", "rules.supp")
    everything = valgrind_log(paths, callers, "all.xml")
    left = valgrind_log(paths, callers, "left.xml", "--suppressions=rules.supp")
    assert left and left < everything
    assert valgrind_log(paths, callers, "merged.xml", "--suppressions=merged.supp") == left

    ours = analyse("report", "--suppressions=rules.supp", "all.xml").json["totals"]["suppressed"]
    assert ours == {"records": len(everything - left), "bytes": sum(everything - left)}
    assert analyse("report", "--suppressions=rules.supp", "left.xml").json["totals"]["suppressed"]["records"] == 0
