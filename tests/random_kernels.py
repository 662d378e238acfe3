# SPDX-License-Identifier: MIT
"""Seeded kernels with one access to a line, some of which are out of range. Oclgrind judges them."""
import random

ITEMS = 4
# A pointer's name, its address space, and how many ints it has.
ARRAYS = [("a", "global", 16), ("b", "global", 24), ("stage", "local", 8), ("tile", "local", 12),
          ("mine", "private", 8), ("table", "constant", 8)]
ARGUMENTS = ["b64", "b96", "l32", "i0"]
SPACES = ["global", "local", "private", "constant"]


def pointer(chance: random.Random, name: str, space: str, shift: int, depth: int) -> str:
    """An expression for `name + shift`. `zero` is 0, but no compiler knows that."""
    if not depth:
        return f"({name} + {shift})"
    step = chance.randint(-3, 3)
    inner = pointer(chance, name, space, shift - step, depth - 1)
    other = chance.choice([each for each, its, _ in ARRAYS if its == space])
    return chance.choice([
        f"({inner} + {step})", f"({step} + {inner})", f"(&{inner}[{step}])", f"move_{space}({inner}, {step})",
        f"(zero ? {other} : {inner} + {step})", f"(({space} int *)(({space} char *){inner} + {4 * step}))",
        f"(held_{space} = {inner}, held_{space} += {step})", f"(({space} int *)((size_t){inner} + {4 * step}))"])


def statement(chance: random.Random) -> str:
    name, space, length = chance.choice(ARRAYS)
    forms = [(1, "sum += {p}[{i}];"), (1, "sum += *({p} + {i});"), (2, "sum += vload2(0, {p} + {i}).x * vload2(0, {p} + {i}).y;"),
             (3, "for (int k = 0; k < 3 + zero; k++) sum += {p}[{i} + k];")]
    if space != "constant":
        forms += [(1, "{p}[{i}] = sum;"), (1, "sum += {p}[{i}]++;"), (1, "{p}[{i}] ^= sum;"), (2, "vstore2((int2)sum, 0, {p} + {i});")]
    if space in ("global", "local"):
        forms += [(1, "sum += atomic_inc({p} + {i});")]
    width, form = chance.choice(forms)
    last = length - width - (ITEMS - 1)
    first = chance.choice([0, last, chance.randint(0, last), chance.choice([-1, -2, last + 1, last + 3])])
    shift = chance.randint(-4, 4)
    return form.format(p=pointer(chance, name, space, shift, chance.randint(0, 2)), i=f"item + zero + {first - shift}")


def kernel(seed: int, statements: int = 40) -> str:
    chance = random.Random(seed)
    return "\n".join([
        "constant int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};",
        *(f"{space} int *move_{space}({space} int *from, int by) {{ return from + by; }}" for space in SPACES),
        "kernel void random(global int *a, global int *b, local int *stage, int zero) {",
        "    local int tile[12];",
        "    int mine[8] = {0}, item = get_global_id(0), sum = 0;",
        *(f"    {space} int *held_{space};" for space in SPACES),
        *(f"    {statement(chance)}" for _ in range(statements)),
        "    a[item] = sum + mine[item];",
        "}\n"])
