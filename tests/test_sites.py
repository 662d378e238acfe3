# SPDX-License-Identifier: MIT
"""The line to fix, where objects come through helpers, leak together, or are a library's own."""
import json
import shutil
from pathlib import Path

import pytest
from logs import frame, leak, write
from support import DATA, PROGRAMS, analyse, compile_program, marked

MAIN = frame("main", line=90)


def line(mark):
    return marked("helpers.c", mark)


@pytest.fixture(params=["-O0", "-O2"])
def helpers(request, program):
    return lambda steps, *options: analyse("run", "--native", *options, program("helpers.c", request.param), steps)


def test_each_caller_of_a_helper_is_a_finding(helpers):
    result = helpers("tidy,first,second,nested", "--save=run")
    assert result.lines == [line("first"), line("second"), line("nested")]
    assert [f["created_at"]["line"] for f in result.findings] == [line("helper")] * 3
    assert "3 faults of yours" in result.text
    assert analyse("report", "run").findings == result.findings


def test_without_evidence_the_callers_are_listed(helpers):
    result = helpers("first,second,nested")
    [finding] = result.findings
    assert finding["site"]["line"] == line("helper") and finding["released"] == 0
    assert [(c["line"], c["count"]) for c in finding["callers"]] == [(line("tensor"), 1), (line("first"), 3), (line("second"), 3)]
    assert "3 from lose_first" in result.text and "3 from lose_second" in result.text


def test_owner_keeps_the_blame_and_its_objects_go_together(helpers):
    result = helpers("job,another-job")
    buffer, event = result.findings
    assert result.lines == [line("job buffer"), line("job event")]
    assert (buffer["count"], buffer["released"], event["leaks_with"]) == (2, 101, buffer["id"])
    assert "2 of 103 cl_mem objects never released" in result.text and "1 fault of yours" in result.text


def test_release_in_another_thread(helpers):
    """The blame moves only as far as it takes to tell callers apart."""
    assert helpers("thread").lines == [line("helper")]
    assert [f["site"]["function"] for f in helpers("thread,first").findings] == ["device_alloc", "lose_first"]


def test_retain_of_a_helpers_object(helpers):
    [finding] = helpers("tidy,retain").findings
    assert [retain["line"] for retain in finding["unmatched"]] == [line("retain")] and "created_at" not in finding


@pytest.mark.parametrize("steps, faults", [("two", 2), ("teardown", 1), ("teardown,first", 2), ("job,first", 2)])
def test_only_what_has_one_cause_goes_together(helpers, steps, faults):
    assert sum("leaks_with" not in finding for finding in helpers(steps).findings) == faults


@pytest.mark.parametrize("case, marks", [("all", ["buffer", "event"]), ("one", ["new", "new"])])
def test_members_of_a_lost_object_go_together(program, case, marks):
    result = analyse("run", "--native", program("members.cpp"), case)
    assert result.lines == [marked("members.cpp", mark) for mark in marks] and "1 fault of yours" in result.text


def lost(function, at, **more):
    return leak(frame(function, line=at), frame("main", line=at // 10), **more)


@pytest.mark.parametrize("roots, cause", [
    ([lost("a", 10, indirect=64), lost("b", 20, indirect=64)], 20),
    ([lost("a", 10, indirect=64), lost("b", 20, indirect=8)], 10),
    ([lost("b", 20, indirect=64), lost("b", 21, indirect=64)], None),
    ([lost("b", 20)], None),
], ids=["nearest", "room", "either", "none"])
def test_an_indirect_loss_goes_with_its_only_likely_root(roots, cause):
    result = analyse("report", write("log", *roots, lost("b", 25, kind="IndirectlyLost")))
    lines = {f["id"]: f["site"]["line"] for f in result.findings}
    assert [(f["site"]["line"], lines[f["leaks_with"]]) for f in result.findings if "leaks_with" in f] == [
        (25, cause)] * bool(cause)


def test_a_baselines_root_does_not_accept_a_new_member():
    root = lost("b", 20, indirect=64)
    Path("old.json").write_text(json.dumps(analyse("report", write("old", root)).json))
    result = analyse("report", "--baseline=old.json", write("new", root, lost("b", 25, kind="IndirectlyLost")))
    assert (result.status, result.lines) == (1, [25]) and "1 fault of yours" in result.text


def test_callers_are_told_apart_beyond_a_second_helper():
    xstrdup = [frame("xmalloc", line=3), frame("xstrdup", line=7)]
    result = analyse("report", write("log", leak(*xstrdup, frame("load", line=20), MAIN, blocks=2),
                                     leak(*xstrdup, frame("parse", line=30), MAIN)))
    assert [(c["function"], c["count"]) for c in result.findings[0]["callers"]] == [("xstrdup", 3)]
    assert "2 from xstrdup (app.c:7), from load (app.c:20)" in result.text
    assert "1 from xstrdup (app.c:7), from parse (app.c:30)" in result.text


def test_ignore_rule_selects_a_type_and_is_counted(helpers):
    Path("rules").write_text("ignore:cl_event function ^job$\n")
    result = helpers("job", "--rules=rules")
    assert [f["object_type"] for f in result.findings] == ["cl_mem"]
    assert result.json["ignored"] == [{"rule": "ignore:cl_event function ^job$", "object_type": "cl_event", "count": 1}]


def test_librarys_singletons_pass_but_not_its_buffers():
    Path("cv.cpp").write_text("""#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
namespace cv { namespace ocl { struct OpenCLExecutionContext { static cl_context getCurrent(); }; } }
cl_context cv::ocl::OpenCLExecutionContext::getCurrent() { return clCreateContextFromType(0, CL_DEVICE_TYPE_ALL, 0, 0, 0); }
int main() { clCreateBuffer(cv::ocl::OpenCLExecutionContext::getCurrent(), 0, 64, 0, 0); }
""")
    result = analyse("run", "--native", compile_program(Path("cv.cpp"), Path("cv").resolve()))
    assert [f["object_type"] for f in result.findings] == ["cl_mem"]
    assert [(entry["object_type"], entry["count"]) for entry in result.json["ignored"]] == [("cl_context", 1)]


@pytest.mark.parametrize("seconds, last_build, climbs", [(1.5, 0, False), (20, 19, False), (20, 2, True), (600, 599, True)],
                         ids=["start-up", "compiling", "slope", "compiling-for-good"])
def test_step_is_told_from_slope(seconds, last_build, climbs):
    shutil.copytree(DATA / "version-1/run", "run")
    run = json.loads(Path("run/run.json").read_text())
    run.update(last_build=last_build, resident=[[seconds * i / 50, (80 + 3 * i) << 20] for i in range(50)])
    Path("run/run.json").write_text(json.dumps(run))
    assert ("memory climbs" in analyse("report", "run").text) == climbs


def test_library_that_releases_late(once):
    library = once("liblate.so", lambda path: compile_program(PROGRAMS / "late.c", path, "-DLIBRARY", "-shared", "-fPIC"))
    Path("rules").write_text("releases-late liblate.\n")
    assert analyse("run", "--native", "--rules=rules", once("late", lambda path: compile_program(PROGRAMS / "late.c", path, library)), "fill").clean


def test_release_in_a_callback_moves_no_blame(helpers):
    assert helpers("callback,first").lines == [line("helper")]


def test_sites_without_lines_a_page_apart_are_two():
    def lost_at(address):
        return leak(f"<frame><ip>{address:#x}</ip><obj>/home/user/app</obj><fn>main</fn></frame>")
    assert len(analyse("report", write("log.xml", lost_at(0x401123), lost_at(0x402123))).findings) == 2


def test_baseline_of_many_sites_without_lines():
    """Each site is on a page of its own, and the sizes change between the runs."""
    sites = 'asm(".p2align 12"); if (--left >= 0) clCreateBuffer(context, 0, size++, NULL, NULL);\n' * 301
    Path("pages.c").write_text(f'''#include "{PROGRAMS}/session.h"
static int left, size;
static void lose(void) {{ {sites} }}
int main(int argc, char **argv) {{
    left = atoi(argv[2]), size = atoi(argv[3]);
    return run_case((struct test_case[]){{{{"lose", lose}}, {{0}}}}, 2, argv);
}}''')
    binary = compile_program(Path("pages.c"), Path("pages").resolve(), "-g0")
    first = analyse("run", "--native", binary, "lose", 300, 1)
    Path("old.json").write_text(json.dumps(first.json))
    assert len(first.findings) == 300
    assert analyse("run", "--native", "--baseline=old.json", binary, "lose", 300, 1000).status == 0
    assert len(analyse("run", "--native", "--baseline=old.json", binary, "lose", 301, 1).findings) == 1


def test_baseline_survives_a_wrapper_above_many_callers():
    def log(name, *outer):
        return write(name, *(leak(frame("helper", line=3), frame(f"f{n}", line=10 + n), *outer) for n in range(600)))
    Path("old.json").write_text(json.dumps(analyse("report", log("old.xml", MAIN)).json))
    assert analyse("report", "--baseline=old.json", log("new.xml", frame("wrapper", line=5), MAIN)).status == 0


ENGINE = """
#include "session.h"
static int handles;
struct Engine {
    Engine()
    {
        if (handles > 0)
            first = clCreateCommandQueue(context, device, 0, nullptr);
        if (handles > 1)
            clCreateCommandQueue(context, device, 0, nullptr);
    }
    cl_command_queue first;
};
static Engine *volatile engine;
int main(int, char **argv)
{
    handles = atoi(argv[1]);
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    engine = new Engine;
    engine = nullptr;
    clReleaseContext(context);
}
"""


def test_an_accepted_lost_object_hides_no_new_handle(leaky_driver):
    Path("engine.cpp").write_text(ENGINE)
    engine = compile_program(Path("engine.cpp"), Path("engine").resolve(), f"-I{PROGRAMS}")
    for n in range(3):
        assert len(analyse("run", f"--save=run{n}", engine, n).findings) == 1
        Path(f"{n}.json").write_text(json.dumps(analyse("report", f"run{n}").json))
    for old in range(3):
        for new in range(old, 3):
            assert analyse("report", f"--baseline={old}.json", f"run{new}").status == (new > old)
            assert analyse("diff", f"{old}.json", f"{new}.json").status == (new > old)
