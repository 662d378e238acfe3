# SPDX-License-Identifier: MIT
"""Each output format, and the formats that users store."""
import html
import json
import os
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import jsonschema
import pytest
from logs import PRELOAD, error, frame, leak, write
from support import DATA, TOP, analyse, execute, vgcl

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\">]]>&\"'\x1b[2J\x9b\u202e"
STORED = DATA / "version-1"


@pytest.fixture
def hostile():
    return write("hostile.xml", leak(frame(HOSTILE, f"/{HOSTILE}", line=7, file=HOSTILE), frame("main", line=9)))


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "html", "valgrind-xml", "valgrind-text"])
def test_log_text_stays_text(hostile, form):
    done = vgcl("report", f"--format={form}", hostile)
    assert done.returncode == 1 and "onerror" in done.stdout
    assert not re.search("[\x1b\x9b\u202e]", done.stdout)


def test_json_holds_to_its_schema(nvidia, program):
    schema = json.loads((TOP / "docs/report.schema.json").read_text())
    results = [
        analyse("report", "--show=all", nvidia("buffer"), nvidia("short")),
        analyse("report", "--show=all", "--baseline", STORED / "baseline.json", nvidia("malloc")),
        analyse("report", "--show=all", STORED / "run"),
        analyse("diff", "--iterations=3,30", nvidia("malloc"), nvidia("buffer")),
        analyse("run", "--native", program("handles.c"), "pile-up", 200),
        analyse("run", "--native", program("handles.c"), "killed"),
    ]

    def closed(node):
        """Users must allow for new fields; this test must not."""
        if not isinstance(node, dict):
            return node
        extra = {"additionalProperties": False} if "properties" in node else {}
        return {key: closed(value) for key, value in node.items()} | extra
    for result in results:
        jsonschema.validate(result.json, closed(schema))


def test_sarif(nvidia):
    [run] = json.loads(vgcl("report", "--format=sarif", "--source-root=/home/user", nvidia("short")).stdout)["runs"]
    [result] = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("app/planted.c", 83)
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["help"]["text"] and len(result["stacks"]) == 2
    assert list(result["partialFingerprints"].values()) == [analyse("report", nvidia("short")).findings[0]["id"]]


def test_sarif_holds_to_its_schema(shared, nvidia, hostile):
    schema = json.loads((shared / "public/sarif-schema-2.1.0.json").read_text())
    for logs in ([nvidia("buffer"), hostile], [STORED / "run"], [DATA / "kernel-overrun.log"]):
        jsonschema.Draft4Validator(schema).validate(json.loads(vgcl("report", "--show=all", "--format=sarif", *logs).stdout))


def test_junit(nvidia, hostile):
    def outcomes(log):
        root = ElementTree.fromstring(vgcl("report", "--format=junit", log).stdout)
        return [[child.tag for child in case] for case in root.iter("testcase")]
    assert outcomes(nvidia("none")) == [[]]
    assert outcomes(hostile) == [["failure"]]
    assert outcomes(DATA / "nvidia-start-up.log") == [["error"]]


def test_several_formats_at_once(nvidia):
    done = vgcl("report", "--json=a", "--sarif=b", "--junit=c", "--html=d", nvidia("malloc"))
    assert "planted.c:83: error" in done.stdout and all("planted.c" in Path(name).read_text() for name in "abcd")


def in_browser(log, expression):
    """The value of a JavaScript expression on the report's page."""
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
    probe = f"<script>document.body.textContent = JSON.stringify({expression})</script></body>"
    Path("page.html").write_text(vgcl("report", "--format=html", log).stdout.replace("</body>", probe))
    done = execute(chromium, "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
                   "--disable-component-update", "--user-data-dir=profile", "--dump-dom",
                   *["--no-sandbox"] * (os.geteuid() == 0), Path("page.html").resolve().as_uri())
    return json.loads(html.unescape(re.search(r"(?s)<body>(.*)</body>", done.stdout)[1]))


def test_page_with_hostile_names(hostile):
    images, title, text = in_browser(hostile, "[document.images.length, document.title, byId('findings').textContent]")
    assert (images, title) == (0, "1 fault of yours") and "</script><img src=x" in text


def test_page_with_many_findings():
    log = write("log", *(leak(frame(f"function{n}", line=n + 1), frame("main", line=1)) for n in range(10000)))
    shown = "byId('findings').childElementCount"
    search = "(byId('search').value = 'function9999', byId('search').dispatchEvent(new Event('input')))"
    steps = f"[{shown}, (byId('more').click(), {shown}), ({search}, {shown}), (byId('filters').querySelector('input').click(), {shown})]"
    assert in_browser(log, steps) == [100, 200, 1, 0]


def test_page_counts_faults_and_plots_memory(program):
    vgcl("run", "--native", "--save=run", program("helpers.c"), "job,another-job")
    probe = "[document.title, byId('count').textContent, byId('findings').childElementCount, document.querySelectorAll('article').length, byId('device').hidden]"
    assert in_browser("run", probe) == ["1 fault of yours", "1 fault of yours", 1, len(analyse("report", "run").findings), False]


def test_stored_run_and_baseline_of_version_1():
    stored = json.loads((STORED / "baseline.json").read_text())
    result = analyse("report", STORED / "run")
    assert [(f["id"], f["count"], f["site"]) for f in result.findings] == [
        (f["id"], f["count"], f["site"]) for f in stored["findings"]] != []
    assert analyse("report", "--baseline", STORED / "baseline.json", STORED / "run").clean


def test_stored_calibration_of_version_1(tmp_path):
    driver = tmp_path / "libsieve.so"
    driver.write_text("x")
    os.utime(driver, (1, 1))
    profiles = tmp_path / "data/vgcl/calibrations"
    profiles.mkdir(parents=True)
    (profiles / "sieve.json").write_text((STORED / "calibration.json").read_text().replace("@DRIVER@", str(driver)))
    log = write("log", leak(frame("create_queue", str(driver), line=40, file="sieve.c"), frame("main", line=9)))
    assert analyse("report", "--no-calibration", log).status == 1 and analyse("report", log).clean


def test_newer_versions_are_refused():
    shutil.copytree(STORED, "stored", copy_function=shutil.copyfile)
    for path, key in (("stored/run/run.json", "vgcl_run"), ("stored/baseline.json", "schema")):
        Path(path).write_text(json.dumps({**json.loads(Path(path).read_text()), key: 99}))
    for arguments in (["stored/run"], ["--baseline=stored/baseline.json", STORED / "run"]):
        done = vgcl("report", *arguments)
        assert done.returncode == 2 and "needs a newer vgcl" in done.stderr


def sarif_run(*arguments, **options):
    [run] = json.loads(vgcl(*arguments[:1], "--format=sarif", *arguments[1:], **options).stdout)["runs"]
    return run


def test_sarif_paths_start_at_the_repository(tmp_path):
    for directory in (".git", "src", "build"):
        Path(directory).mkdir()
    Path("src/app.c").touch()
    Path("build/app.c").symlink_to("../src/app.c")
    log = write("log", *(leak(frame(name, line=len(name), directory=f"{tmp_path}/{name}")) for name in ("build", "gone")))

    def paths(*options):
        return sorted(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
                      for result in sarif_run("report", *options, log.resolve(), cwd="build")["results"])
    assert paths() == ["gone/app.c", "src/app.c"]
    assert paths("--source-root=.")[0] == "app.c"


def test_sarif_flows_and_links():
    block = frame("malloc", PRELOAD) + frame("make[1]", line=5) + frame("main", line=9)
    log = write("log", error("InvalidRead", "Invalid read of size 4", [frame("use", line=7), frame("main", line=10)],
                             "Address 0x10 is 0 bytes after a block of size 8 alloc'd", block))
    [result] = sarif_run("report", log)["results"]
    flows = [[step["location"]["message"]["text"] for step in flow["threadFlows"][0]["locations"]]
             for flow in result["codeFlows"]]
    assert flows == [["main", "use"], ["main", "make\\[1\\]"]]
    [related] = result["relatedLocations"]
    assert f"[app.c:5]({related['id']})" in result["message"]["text"]


def test_sarif_has_no_fixed_finding(nvidia):
    assert [r["baselineState"] for r in sarif_run("diff", nvidia("malloc"), nvidia("short"))["results"]] == ["new"]


def test_sarif_category(nvidia):
    ids = [sarif_run("report", *options, nvidia(name))["automationDetails"]["id"]
           for options, name in (([], "none"), ([], "malloc"), (["--category=gpu"], "none"))]
    assert ids == ["vgcl/planted none/", "vgcl/planted malloc/", "gpu/"]


def test_junit_fails_with_the_program():
    vgcl("run", "--native", "--junit=out", "sh", "-c", "exit 4")
    suite = ElementTree.parse("out").find("testsuite")
    assert suite.get("failures") == "1" and "status 4" in suite.findtext("testcase/failure")


def test_junit_error_has_a_body():
    root = ElementTree.fromstring(vgcl("report", "--format=junit", DATA / "nvidia-start-up.log").stdout)
    assert "nvidia-start-up.log" in root.findtext(".//error")


def test_junit_name_survives_a_moved_line():
    names = [ElementTree.fromstring(vgcl("report", "--format=junit", write("log", leak(frame("step", line=line)))).stdout)
             .find(".//testcase").get("name") for line in (7, 70)]
    assert names[0] == names[1] and "step" in names[0]


def test_finding_names_its_commands(program, host_log):
    planted = program("planted.c")
    vgcl("run", "--native", "--save=suite", "sh", "-c", f"{planted} none; {planted} event; {planted} event 2")
    [result] = sarif_run("report", "suite")["results"]
    assert analyse("report", "suite").findings[0]["commands"] == result["properties"]["commands"]
    assert result["properties"]["commands"] == [f"{planted} event", f"{planted} event 2"]
    logs = [host_log("xml", cases) for cases in ("lose", "overrun")]
    for form in ("text", "sarif", "junit", "valgrind-xml", "valgrind-text"):
        named = re.findall(r"occurred in: \S+ (\w+)", vgcl("report", f"--format={form}", *logs).stdout)
        assert named == ["overrun", "lose"] and "occurred" not in vgcl("report", f"--format={form}", logs[0]).stdout


def test_text_leaves_out_what_says_nothing():
    start = [frame(name, "/lib/x86_64-linux-gnu/libc.so.6") for name in ("start_thread", "clone")]
    text = vgcl("report", write("log", leak(frame("ns::Job::run(std::pair<int, int>, void (*)(int)) const", line=3), *start))).stdout
    assert "ns::Job::run (" in text and "pair" not in text and "clone" not in text and "start_thread" not in text
