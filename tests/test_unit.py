# SPDX-License-Identifier: MIT
"""Runs the cmocka tests, so that one summary counts everything."""
from support import BUILD, execute


def test_units():
    done = execute(BUILD / "vgcl-unit")
    assert done.returncode == 0, done.stdout + done.stderr
