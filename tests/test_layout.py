# SPDX-License-Identifier: MIT
"""The source is laid out as docs/architecture.md says."""
import re

from support import TOP


def test_each_folder_knows_only_those_above_it():
    folders = re.findall(r"(?m)^\| `(\w+)/` \|", (TOP / "docs/architecture.md").read_text().split("\n## ")[0])
    assert sorted(folders) == sorted(path.name for path in (TOP / "src").iterdir() if path.is_dir())
    shared = {"tracker/log_format.h", "tracker/rewrite_format.h", "tracker/debug_format.h", "tracker/checks.def",
              "tracker/ledger_format.h", "model/object_type.h"}
    for source in (TOP / "src").rglob("*.[ch]"):
        own = source.relative_to(TOP / "src").parts[0]
        known = {own} if own in ("tracker", "workload") else folders[:folders.index(own) + 1]
        for header in re.findall(r'#include "(\w+/.*)"', source.read_text()):
            assert header.split("/")[0] in known or header in shared, (source, header)


def test_the_trackers_folders_do_likewise():
    section = (TOP / "docs/architecture.md").read_text().split("\n## The tracker\n")[1].split("\n## ")[0]
    folders = re.findall(r"(?m)^\| `(\w+)/` \|", section)
    tracker = TOP / "src/tracker"
    assert sorted(folders) == sorted(path.name for path in tracker.iterdir() if path.is_dir())
    for source in tracker.glob("*/**/*.[ch]"):
        known = folders[:folders.index(source.relative_to(tracker).parts[0]) + 1]
        for folder in re.findall(r'#include "tracker/(\w+)/', source.read_text()):
            assert folder in known, (source, folder)


def test_the_state_and_the_checks_speak_no_opencl():
    for folder in ("state", "checks"):
        for source in (TOP / "src/tracker" / folder).glob("*.[ch]"):
            assert not re.search(r"tracker/opencl/|<CL/|\b(ENTRY|ROLE)_", source.read_text()), source
