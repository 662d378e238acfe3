# SPDX-License-Identifier: MIT
"""Logs as users have them: text, damaged, re-encoded or hostile."""
import gzip
import os
import random
import re
import resource
import shutil
from pathlib import Path

import pytest
from logs import error, frame, leak, write
from support import analyse, execute, marked, vgcl

CASES = "overrun overrun lose list keep"


def essence(result):
    return [(f["id"], f["kind"], f["site"]["line"], f["count"], f["bytes"]) for f in result.findings]


def read(data, *options):
    Path("a log é").write_bytes(data)
    return analyse("report", *options, "a log é")


@pytest.mark.parametrize("options", [
    ("-s",), ("-v",), ("-s", "--time-stamp=yes"), ("-s", "--gen-suppressions=all"), ("-s", "--fullpath-after=")])
def test_text_agrees_with_xml(host_log, options):
    text, xml = analyse("report", host_log("log", CASES, *options)), analyse("report", host_log("xml", CASES))
    assert len(xml.findings) == 3 and essence(text) == essence(xml)
    assert text.json["totals"] == xml.json["totals"] and text.json["complete"]


def test_quiet_text(host_log):
    result = analyse("report", host_log("log", CASES, "-q"))
    assert result.lines == analyse("report", host_log("xml", CASES)).lines and result.json["complete"]


@pytest.mark.parametrize("change", [
    lambda line: b"2026-01-02T03:04:05.0000000Z 7: " + line,
    lambda line: b"\x1b[31m" + line[:-1] + b"\x1b[0m\n",
    lambda line: line + b"progress: 50% -- at 0x10 == 16\n",
    lambda line: b"no line break" + line,
    lambda line: line[:-1] + b" ",
    lambda line: line[:-1] + b"\r\n",
], ids=["prefix", "colour", "output", "unfinished-output", "one-line", "crlf"])
def test_text_from_a_terminal(host_log, change):
    log = host_log("log", CASES, "-s")
    assert essence(read(b"".join(map(change, log.read_bytes().splitlines(True))))) == essence(analyse("report", log))


def test_text_from_a_web_page(host_log):
    log = host_log("log", CASES, "-s")
    pasted = log.read_text().replace(" ", "\u00a0").replace("'", "\u2019")
    assert read(pasted.encode()).findings == analyse("report", log).findings


def test_interleaved_processes(host_log):
    first, second = (host_log("log", cases).read_bytes().splitlines(True) for cases in ("overrun", "lose"))
    mixed = b"".join(a + b for a, b in zip(first, second + [b""] * len(first)))
    assert read(mixed).lines == [marked("host.c", "overrun"), marked("host.c", "lose")]


def test_old_text():
    result = read(b"==7== 8 bytes in 1 blocks are still reachable in loss record 1 of 1\n"
                  b"==7==    at 0x4C2: malloc (vg_replace_malloc.c:207)\n"
                  b"==7==    by 0x5E1: (within /usr/lib/libamdocl64.so)\n==7== \n", "--show=all")
    assert [(f["verdict"], f["vendor"]) for f in result.findings] == [("vendor", "amd")]


@pytest.mark.parametrize("change", [
    gzip.compress,
    lambda data: b"\xef\xbb\xbf" + data,
    lambda data: data.replace(b"\n", b"\r\n"),
    lambda data: re.sub(rb">\s+<", b"><", data),
    lambda data: data.decode().encode("utf-16"),
    lambda data: data.decode().encode("utf-16-be"),
    lambda data: data.replace(b"<tid>", b"<novel>x</novel><tid>"),
    lambda data: data.replace(b"</valgrindoutput>", b"<leak_summary><still_reachable></leak_summary></valgrindoutput>"),
], ids=["gzip", "bom", "crlf", "one-line", "utf-16", "utf-16-be", "new-element", "unclosed-summary"])
def test_xml_as_saved(nvidia, change):
    assert read(change(nvidia("callback").read_bytes())).json == analyse("report", nvidia("callback")).json


def test_stdin(nvidia):
    assert analyse("report", "-", input=nvidia("malloc").read_text()).lines == [83]


@pytest.mark.parametrize("form", ["xml", "log"])
@pytest.mark.parametrize("cases", ["lose check check", "lose fork"])
def test_leaks_count_once(host_log, form, cases):
    assert [(f["count"], f["bytes"]) for f in analyse("report", host_log(form, cases)).findings] == [(1, 24)]


def test_unescaped_thread_name(host_log):
    result = analyse("report", host_log("xml", "thread"))
    assert result.lines == [marked("host.c", "overrun")] and result.json["complete"]


@pytest.mark.parametrize("form", ["xml", "log"])
def test_crash_is_one_with_its_access(host_log, form):
    assert analyse("report", host_log(form, "crash")).brief == [("user", "FatalSignal", marked("host.c", "crash"))]


@pytest.mark.parametrize("damage", [b"</fn></x>", b"\0" * 300], ids=["tag", "nul-gap"])
def test_damage_loses_one_record(nvidia, damage):
    data = nvidia("none").read_bytes()
    at = data.index(b"<leakedbytes>", len(data) // 2)
    result = read(data[:at] + damage + data[at:])
    line = data.count(b"\n", 0, data.rindex(b"<error>", 0, at)) + 1
    assert (result.status, result.json["records"]) == (3, data.count(b"<error>") - 1)
    assert f"a log é:{line}: " in result.text


def test_concatenated_documents(nvidia):
    result = read(nvidia("malloc").read_bytes() + nvidia("callback").read_bytes())
    assert result.lines == [34, 83] and result.json["complete"]


def test_any_cut_yields_the_records_before_it(nvidia):
    data = nvidia("none").read_bytes()
    ends = [match.end() + step for match in re.finditer(b"</error>", data[:20000]) for step in (-1, 0)]
    for cut in ends + random.Random(1).sample(range(20, len(data) - 20), 60):
        result = read(data[:cut])
        assert (result.status, result.json["records"]) == (3, data.count(b"</error>", 0, cut)), cut


def test_any_cut_of_text_is_no_pass(host_log):
    data = host_log("log", CASES).read_bytes()
    whole = [m.end() for m in re.finditer(rb"(?s)(Invalid write|in loss record).*?== \n", data)]
    for cut in random.Random(2).sample(range(80, data.index(b"ERROR SUMMARY")), 60):
        result = read(data[:cut])
        # The record that was cut counts too, once it has a whole frame.
        assert result.json["records"] - sum(end <= cut for end in whole) in (0, 1), cut
        assert not result.json["complete"], cut


def test_order_of_inputs_does_not_matter(nvidia, host_log):
    logs = [nvidia("short"), nvidia("callback"), nvidia("malloc"), host_log("xml", CASES), host_log("log", "lose")]
    shuffle = random.Random(3)
    reports = {vgcl("report", "--show=all", "--format=json", *shuffle.sample(logs, len(logs))).stdout for _ in range(6)}
    assert len(reports) == 1 and '"records"' in reports.pop()


def test_directory_of_ranks(nvidia):
    for rank in range(8):
        shutil.copy(nvidia("malloc"), f"rank{rank}.xml")
    Path("notes.txt").write_text("not a log\n")
    assert [(f["count"], f["records"]) for f in analyse("report", ".").findings] == [(8, 8)]


def test_unknown_kind_is_carried_through():
    log = write("log", error("BrandNew", "Something new", [frame("main", line=3)]))
    assert analyse("report", log).brief == [("user", "BrandNew", 3)]


@pytest.mark.parametrize("options", [["--log-file=log"], ["--xml=yes", "--xml-file=log"]])
def test_another_tool_is_refused_by_name(options):
    execute("valgrind", "--tool=helgrind", *options, "true")
    done = vgcl("report", "log")
    assert done.returncode == 2 and "helgrind" in done.stderr.lower()


@pytest.mark.parametrize("options", [["--log-file=log"], ["--xml=yes", "--xml-file=log"]])
def test_failed_start_is_no_pass(options):
    execute("valgrind", "--suppressions=absent", *options, "true")
    assert vgcl("report", "log").returncode == 3


def test_real_extremes_are_within_the_limits():
    log = write("log", leak(frame("f" * 10240, line=1), *(frame("g", line=n) for n in range(1, 500))))
    assert len(analyse("report", log).findings[0]["stack"]) == 501


@pytest.mark.parametrize("make, message", [
    (lambda: b"", "empty"),
    (lambda: b"<html><body/></html>", "not a Memcheck log"),
    (lambda: b"<valgrindoutput><error>" + b"<a>" * 100 + b"</error>", "nest deeper"),
    (lambda: b'<!DOCTYPE v [<!ENTITY e SYSTEM "log">]><valgrindoutput>', "entity"),
    (lambda: b"<valgrindoutput><error><stack>" + b"<frame></frame>" * 10001 + b"</stack></error>", "more frames"),
    (lambda: b"<valgrindoutput><error>" + b"x" * (65 << 20), "larger than the limit"),
    (lambda: b"x" * (17 << 20), "longer than the limit"),
    (lambda: gzip.compress(b"<valgrindoutput>" + b" " * (200 << 20)), "unpacks to over"),
], ids=["empty", "html", "nesting", "entity", "frames", "record", "line", "gzip"])
def test_refusals(unsanitized, make, message):
    Path("log").write_bytes(make())
    done = vgcl("report", "log", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)))
    assert done.returncode == 2 and done.stderr.startswith("vgcl: log:") and message in done.stderr


def test_source_is_quoted_only_from_regular_files(tmp_path):
    os.mkfifo("pipe.c")
    Path("real.c").write_text("the line\n")
    log = write("log", *(leak(frame("f", line=1, file=name, directory=str(tmp_path))) for name in ("pipe.c", "real.c")))
    assert re.findall(r" \| (.*)", vgcl("report", log).stdout) == ["the line"]


def test_other_projects_logs(shared):
    logs = [log for log in (shared / "public/xml").iterdir() if "incorrect" not in log.name]
    assert logs
    for log in logs:
        expected = re.sub(rb"(?s)<!--.*?-->", b"", log.read_bytes()).count(b"<error>")
        assert analyse("report", log).json["records"] == expected, log


BARE = b"Invalid read of size 4\n   at 0x109000: work (app.c:7)\n   by 0x109100: main (app.c:9)\n\n"
AFTER_OTHER_OUTPUT = {
    "no markers": BARE,
    "markers": b"".join(b"==7== " + line for line in BARE.splitlines(True)),
    "time stamps": b"".join(b"==00:00:00:01.250 1234567== " + line for line in BARE.splitlines(True)),
    "colours": BARE.replace(b"at 0x", b"at \033[1m0\033[0mx").replace(b"by 0x", b"by\033[1;2m 0x"),
    "typography": BARE.replace(b" 0x", b"\xc2\xa00x"),
    "sanitizer": b"Direct leak of 8 byte(s) in 1 object(s) allocated from:\n    #0 0x1 in malloc\n"
                 b"    #1 0x2 in work /src/app.c:7\n\n",
    "xml": leak(frame("work", line=7)).replace("<kind>", "<unique>0x1</unique><kind>").encode(),
}


@pytest.mark.parametrize("name", AFTER_OTHER_OUTPUT)
def test_a_log_is_found_after_much_other_output(name):
    log = AFTER_OTHER_OUTPUT[name]
    expected = essence(read(log))
    assert len(expected) == 1
    # The log starts on either side of the end of what is read at a time, and across it.
    for size in (5000, *range(2**17 - 60, 2**17 + 1, 12), 300000):
        other = (b"<Test at 0x7f00> if 1==2\n" + b"passed\n" * size)[:size - 1] + b"\n"
        assert essence(read(other + log)) == expected


def refusal(data):
    Path("other").write_bytes(data)
    done = vgcl("report", "other")
    assert done.returncode == 2
    return done.stderr


JUNIT = b'<?xml version="1.0"?>\n<testsuite>%s</testsuite>\n'
OTHER_XML = {
    "attributes": JUNIT % b'<testcase><error message="timeout">at step 3</error></testcase>',
    "bare tags": JUNIT % (b"<testcase><error>timeout</error></testcase>" * 10000),
    "no tests": JUNIT % b"",
    "error as the root": b"<error><code>404</code></error>",
    "entities": b'<!DOCTYPE book [<!ENTITY name "vgcl">]><book>&name;</book>',
}


@pytest.mark.parametrize("name", OTHER_XML)
def test_another_tools_xml_is_no_log(host_log, name):
    assert "other: not a Memcheck log" in refusal(OTHER_XML[name])
    os.mkdir("results")
    Path("results/other.xml").write_bytes(OTHER_XML[name])
    shutil.copy(host_log("xml", "keep"), "results")
    assert analyse("report", "results").clean


HELGRIND = b"==7== Helgrind, a thread error detector\n"
NEIGHBOURS = {
    "trace.json": (b"[" + b"1," * (9 << 20) + b"1]", None),
    "run.json": (b'{"benchmark": 1}', None),
    "valgrind.txt": (b"", None),
    "console.log": (b"valgrind: /usr/bin/valgrind /usr/libexec/valgrind\n", None),
    "program": (b"\x7fELF\nvalgrind: a message\n", None),
    "threads.log": (HELGRIND, "threads.log (another tool's log)"),
    "forks.log": (HELGRIND + b"==8== ERROR SUMMARY: 0 errors from 0 contexts\n", "forks.log (another tool's log)"),
    "ctest.xml": (JUNIT % (b"<out>\n" + b"".join(b"==7== " + line for line in BARE.splitlines(True)) + b"</out>"), None),
    "threads.xml": (b"<valgrindoutput><protocoltool>helgrind</protocoltool>", "threads.xml (another tool's log)"),
    "job.zip": (b"PK\3\4", "job.zip (a zip archive)"),
    ".logs/memcheck.log": (BARE, ".logs (hidden)"),
}


@pytest.mark.parametrize("name", NEIGHBOURS)
def test_other_files_beside_a_log(host_log, name):
    content, note = NEIGHBOURS[name]
    Path("results", name).parent.mkdir(parents=True)
    Path("results", name).write_bytes(content)
    shutil.copy(host_log("xml", "keep"), "results/memcheck.1.xml")
    result = analyse("report", "results")
    assert result.clean and [n.split("results/")[-1] for n in result.json["notes"]] == [note] * bool(note)


def test_a_link_to_a_directory_is_named(host_log):
    os.mkdir("results")
    os.symlink(Path.cwd(), "results/job")
    shutil.copy(host_log("xml", "keep"), "results")
    assert "results/job (a link to a directory)" in analyse("report", "results").text


def test_other_content_hides_no_log_in_a_directory(host_log):
    os.mkdir("results")
    log = host_log("log", "lose").read_bytes()
    Path("results/console").write_bytes(b"." * (17 << 20) + b"\n" + log)
    assert analyse("report", "results").lines == [marked("host.c", "lose")]
    quiet = host_log("log", "lose", "-q").read_bytes()
    for other in (HELGRIND, b"<valgrindoutput><protocoltool>helgrind</protocoltool></valgrindoutput>\n", OTHER_XML["attributes"]):
        Path("results/console").write_bytes(other + quiet)
        assert analyse("report", "results").lines == [marked("host.c", "lose")]


@pytest.mark.parametrize("forms", ["xml log", "log xml", "xml log xml"])
def test_logs_of_both_forms_in_one_file(host_log, forms):
    *clean, faulty = forms.split()
    logs = [*(host_log(form, "keep") for form in clean), host_log(faulty, "lose")]
    result = read(b"next job <2>\n".join(log.read_bytes() for log in logs))
    assert result.lines == [marked("host.c", "lose")] and result.json["complete"]
    assert len(result.json["processes"]) == len(logs)


def test_a_log_is_found_within_other_xml(host_log):
    log = host_log("xml", CASES).read_bytes()
    for size in (0, *range(2**17 - 90, 2**17 - 40, 7)):
        assert essence(read(JUNIT % (b" " * size + log))) == essence(read(log))


def test_text_after_a_document_that_stays_open(host_log):
    execute("valgrind", "--xml=yes", "--xml-file=open", "env", "true")
    clean, faulty = (host_log("log", case).read_bytes() for case in ("keep", "lose"))
    for between in (Path("open").read_bytes(), b"+ grep '<valgrindoutput>' log\n"):
        assert read(clean + between + faulty).lines == [marked("host.c", "lose")]


def test_lines_that_were_passed_over_are_counted():
    message = refusal(b"passed\n" * 100000 + b"==7== Helgrind, a thread error detector\n")
    assert "other:100001: this is a log of Helgrind" in message


@pytest.mark.parametrize("line, message", [
    (b"==7== hello\n", "none of the first 250000 lines"), (b"  at 0x1: hello\n", "none of the first 250000 lines"),
    (b"if 1==1 or thing at 0x1: hello\n", "not a Memcheck log, in XML"),
])
def test_endless_signs_of_a_log_are_refused(line, message):
    assert message in refusal(line * 250001)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_pairs_and_halves(encoding):
    log = BARE.decode().replace("work", "w\U0001f600\ud800r\udc00é")
    for padding in (0, 2**16 - log.index("\U0001f600") - 2):
        result = read(("\ufeff" + "\n" * padding + log).encode(encoding, "surrogatepass"))
        assert result.findings[0]["site"]["function"] == "w\U0001f600?r?é"


def test_a_long_line_of_typographic_spaces():
    assert len(read(b"\xc2\xa0" * 4_000_000 + BARE).findings) == 1
