# SPDX-License-Identifier: MIT
"""The source is laid out as docs/architecture.md says."""
import re

from support import TOP


def test_each_folder_knows_only_those_above_it():
    folders = re.findall(r"(?m)^\| `(\w+)/` \|", (TOP / "docs/architecture.md").read_text().split("\n## ")[0])
    assert sorted(folders) == sorted(path.name for path in (TOP / "src").iterdir() if path.is_dir())
    shared = {"tracker/log_format.h", "tracker/checks.def", "model/object_type.h"}
    for source in (TOP / "src").rglob("*.[ch]"):
        own = source.relative_to(TOP / "src").parts[0]
        known = {own} if own in ("tracker", "workload") else folders[:folders.index(own) + 1]
        for header in re.findall(r'#include "(\w+/.*)"', source.read_text()):
            assert header.split("/")[0] in known or header in shared, (source, header)
