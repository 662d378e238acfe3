# SPDX-License-Identifier: MIT
"""Checks are turned on and off by name, and a report says which of them it rests on."""
import re

import pytest
from support import TOP, analyse, marked, vgcl

CHECKS = re.findall(r'(?m)^CHECK\(\w+, "([\w-]+)"', (TOP / "src/tracker/checks.def").read_text())


def states(result):
    return {name: check["state"] for name, check in result.json["checks"].items()}


@pytest.mark.parametrize("options, wanted", [
    ([], ["complete", "complete", "complete", "off"]),
    (["--no-check=in-flight"], ["complete", "complete", "off", "off"]),
    (["--in-flight=no"], ["complete", "complete", "off", "off"]),
    (["--native"], ["off", "complete", "off", "off"]),
    (["--no-check=host"], ["off", "complete", "off", "off"]),
    (["--native", "--check=guard"], ["off", "complete", "partial", "complete"]),
    (["--native", "--guard"], ["off", "complete", "partial", "complete"]),
    (["--native", "--check=all", "--no-check=" + ",".join(sorted({*CHECKS} - {"objects", "order", "races"}))], ["off", "complete", "off", "off"]),
    (["--native", "--no-check=guard", "--check=guard"], ["off", "complete", "partial", "complete"]),
])
def test_report_lists_each_check(request, program, options, wanted):
    if wanted[0] != "off":
        request.getfixturevalue("gpu_driver")
    result = analyse("run", "--save=run", *options, program("results.c"), "computed" if wanted[0] != "off" else "unwritten")
    assert states(result) == {**dict.fromkeys(CHECKS, "off"), "order": "complete",
                              **dict(zip(("host", "objects", "in-flight", "guard"), wanted))}
    assert result.clean
    assert "each access of a kernel (vgcl run --check=bounds)" in result.text
    assert analyse("report", "run").json["checks"] == result.json["checks"]


def test_objects_that_are_not_checked_are_no_finding(gpu_driver, program):
    assert analyse("run", program("escapes.c"), "leak").findings
    result = analyse("run", "--no-check=objects", program("escapes.c"), "leak")
    assert result.clean and states(result)["objects"] == "off" and "was released" not in result.text


def test_a_check_that_was_named_and_missed_something_is_no_pass(program):
    named = analyse("run", "--native", "--check=guard", program("overruns.c"), "borrowed")
    [miss] = named.json["checks"]["guard"]["missed"]
    assert named.status == 3 and miss["site"]["line"] == marked("overruns.c", "borrowed")
    for option in ("--guard", "--check=all"):
        result = analyse("run", "--native", option, program("overruns.c"), "borrowed")
        assert result.clean and states(result)["guard"] == "partial"


@pytest.mark.parametrize("options, words", [
    (["--check=gaurd"], "gaurd"), (["--no-check="], "check"), (["--no-check=host,objects,order"], "every check")])
def test_checks_that_cannot_be_had(options, words):
    done = vgcl("run", *options, "true")
    assert done.returncode == 2 and words in done.stderr
