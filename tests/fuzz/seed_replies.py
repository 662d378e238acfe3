#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Usage: seed_replies.py CACHE SEEDS. Makes seeds for the target `reply` from the rewriter's cache.

A seed is one struct rewrite_entry and then a reply; see src/tracker/rewrite_format.h.
"""
import struct
import sys
from pathlib import Path

CHECKSUM_LENGTH = 32
PROBLEMS = 32
LONGEST_FIELD = 400


def without_sources(reply: bytes) -> bytes:
    """Rewritten sources are too long for the fuzzer, and only the driver reads them."""
    kept = b""
    while len(reply) >= 16:
        _, size = struct.unpack_from("II", reply)
        span = 16 + size // 8 * 8
        kept += reply[:span] if size <= LONGEST_FIELD else b""
        reply = reply[span:]
    return kept


def main(cache: Path, seeds: Path) -> None:
    for path in cache.iterdir():
        if reply := without_sources(path.read_bytes()[CHECKSUM_LENGTH:]):
            for problem in range(1, PROBLEMS):
                entry = struct.pack("Iii9I2Q", PROBLEMS + problem, ~1, ~0, *range(9), 64, 4)
                (seeds / f"{path.name[:8]}-{problem}").write_bytes(entry + reply)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
