# SPDX-License-Identifier: MIT
"""Writes small Memcheck logs, for stacks that no driver at hand produces."""
from pathlib import Path
from xml.sax.saxutils import escape

PRELOAD = "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so"


def frame(function: str | None, library: str = "/home/user/app", line: int = 0, file: str = "app.c",
          directory: str = "/home/user") -> str:
    address = 0x4000000 + sum(map(ord, f"{function}{library}")) * 4096 + line
    parts = [f"<ip>0x{address:X}</ip><obj>{escape(library)}</obj>"]
    if function:
        parts.append(f"<fn>{escape(function)}</fn>")
    if line:
        parts.append(f"<dir>{escape(directory)}</dir><file>{escape(file)}</file><line>{line}</line>")
    return f"<frame>{''.join(parts)}</frame>\n"


def leak(*frames: str, kind: str = "DefinitelyLost", size: int = 64, blocks: int = 1, indirect: int = 0) -> str:
    text = f"{size + indirect} ({size} direct, {indirect} indirect) bytes" if indirect else "lost"
    return (f"<error><kind>Leak_{kind}</kind><xwhat><text>{text}</text><leakedbytes>{size + indirect}</leakedbytes>"
            f"<leakedblocks>{blocks}</leakedblocks></xwhat>\n"
            f"<stack>{frame('malloc', PRELOAD)}{''.join(frames)}</stack></error>\n")


def error(kind: str, what: str, frames: list[str], detail: str = "", second: str = "") -> str:
    more = f"<auxwhat>{detail}</auxwhat><stack>{second}</stack>" if detail else ""
    return f"<error><kind>{kind}</kind><what>{what}</what><stack>{''.join(frames)}</stack>{more}</error>\n"


def write(name: str, *records: str) -> Path:
    path = Path(name)
    path.write_text('<?xml version="1.0"?>\n<valgrindoutput><protocoltool>memcheck</protocoltool>\n'
                    "<status><state>RUNNING</state></status><status><state>FINISHED</state></status>\n"
                    f"{''.join(records)}</valgrindoutput>\n", encoding="utf-8")
    return path
