# SPDX-License-Identifier: MIT
"""Inputs in which no two stacks or rules are alike, written to the current directory."""
import random
from collections.abc import Callable
from functools import cache
from pathlib import Path

from logs import leak, write
from support import compile_program

POCL = "/usr/lib/libpocl.so.2"
LOADER = "/usr/lib/libOpenCL.so.1"

# Each bit of the count chooses between two calls, so each retain has a stack of its own.
RETAINER = """
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
static cl_context context;
static void descend(int bits, int left)
{
    if (!left)
        clRetainContext(context);
    else if (bits & 1)
        descend(bits >> 1, left - 1);
    else
        descend(bits / 2, left - 1);
}
int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    int count = atoi(argv[1]);
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    for (int i = 0; i < count; i++)
        descend(i, 16);
    for (int i = 0; i <= count; i++)
        clReleaseContext(context);
}
"""


def frame(address: int, library: str, function: str, file: str = "", line: int = 0) -> str:
    source = f"<dir>{Path.cwd()}</dir><file>{file}</file><line>{line}</line>" if file else ""
    return f"<frame><ip>0x{address:X}</ip><obj>{library}</obj><fn>{function}</fn>{source}</frame>\n"


def own(n: int, function: str, file: str, line: int) -> str:
    return frame(0x200000 + 16 * n, "/app", function, file, line)


def scattered(n: int) -> str:
    return own(n, f"step_{n}", f"part_{n // 20}.c", 10 + n % 20)


def driver(n: int) -> str:
    return frame(0x5000000 + 64 * n, POCL, f"pocl_work_{n}")


@cache
def log(shape: str, size: int, blocks: int = 1) -> Path:
    """`size` leaks of so many blocks each."""
    lost, kept = ["DefinitelyLost"], ["StillReachable"]
    shapes: dict[str, tuple[list[str], Callable[[int], str]]] = {
        "user": (lost, scattered),
        "one-file": (lost, lambda n: own(n, f"step_{n}", f"long_{size}.c", 1 + 10 * n)),
        "one-function": (lost, lambda n: own(n, "work", "work.c", 10 + n + blocks)),
        "vendor": ([*kept, "PossiblyLost", *lost], lambda n: "".join(
            driver(n * factor % size) for factor in (1, 7, 131, 1009)) + frame(0x4900000, LOADER, "clBuildProgram")),
        "vendor-sites": (kept, lambda n: driver(n) + frame(0x4900100, LOADER, "clEnqueueNDRangeKernel") + scattered(n)),
    }
    kinds, stack = shapes[shape]
    if shape == "one-file":
        Path(f"long_{size}.c").write_text("    block = malloc(size); /* in a long source file */\n" * 10 * size)
    main = frame(0x109000, "/app", "main", "main.c", 9)
    return write(f"{shape}-{size}-{blocks}.xml", *(
        leak(stack(n), main, kind=kinds[n % len(kinds)], size=(4096 + n) * blocks, blocks=blocks) for n in range(size)))


@cache
def rules(size: int) -> Path:
    """Rules with names, wildcards and objects, of which half match a stack of the vendor's log."""
    forms = ["fun:malloc\nfun:pocl_work_{}\n...\nfun:clBuildProgram", "...\nfun:*_work_{}\nobj:*/libpocl.so*",
             "obj:*/vgpreload_*\nobj:*/libother{}.so*", "fun:malloc\nfun:pocl_idle_{}*"]
    return rule_file("distinct", [forms[n % len(forms)].format(n) for n in range(size)])


def rule_file(name: str, bodies: list[str]) -> Path:
    path = Path(f"{name}-{len(bodies)}.supp")
    path.write_text("".join(f"{{\nr{n}\nMemcheck:Leak\n{body}\n}}\n" for n, body in enumerate(bodies)))
    return path


@cache
def starred_rules(size: int) -> Path:
    return rule_file("starred", [f"...\nfun:*work*{n}*x*" for n in range(size)])


@cache
def common_names(size: int) -> tuple[Path, Path]:
    """Rules and a log in which no name is rare, and dots part all the lines of a rule."""
    chance = random.Random(1)
    stacks = [[chance.randrange(60) for _ in range(8)] for _ in range(size)]
    return (rule_file("dotted", ["".join(f"...\nfun:pocl_work_{n}\n" for n in stack[::2]) + "..." for stack in stacks]),
            write(f"common-{size}.xml", *(leak(*map(driver, stack), kind="StillReachable") for stack in stacks)))


@cache
def processes(size: int) -> Path:
    """One file with the logs of so many processes, each with a leak of its own."""
    path = Path(f"processes-{size}.xml")
    path.write_text("".join(write("one.xml", f"<pid>{n + 1}</pid>", leak(scattered(n))).read_text() for n in range(size)))
    return path


@cache
def retainer() -> Path:
    """A correct program that retains a context from as many stacks as its argument says."""
    Path("retainer.c").write_text(RETAINER)
    return compile_program(Path("retainer.c"), Path("retainer").resolve())
