# SPDX-License-Identifier: MIT
"""The tutorial's commands print what it shows, once its changes are made."""
import os
import re
import shutil
from pathlib import Path

import pytest
from support import BUILD, TOP, execute


@pytest.mark.pocl
def test_tutorial(oclgrind, rewriter, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    source = Path(shutil.copyfile(TOP / "docs/ramp.c", "ramp.c"))
    statuses = []
    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", (TOP / "docs/tutorial.md").read_text()):
        if language == "diff":
            old, new = ("".join(re.findall(rf"(?m)^\{sign}(.*\n)", block)) for sign in "-+")
            assert old in source.read_text()
            source.write_text(source.read_text().replace(old, new))
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
            done = execute("sh", "-c", f"{command} 2>&1")
            assert re.search(".*".join(re.escape(part.strip()) for part in shown.split("[...]")), done.stdout, re.S), done.stdout
            statuses.append(done.returncode)
    assert statuses == [0, 1, 0, 1, 0, 0, 0] and Path("vgcl.xml").exists()
