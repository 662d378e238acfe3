/* SPDX-License-Identifier: MIT */
#include "model/coverage.h"

#include "model/frame.h"

static const struct {
    const char *name;
    const char *reason;
    const char *cure;
} gaps[GAP_COUNT] = {
    [GAP_NONE] = {"none", NULL, NULL},
    [GAP_NO_MEMCHECK] = {"no-memcheck", "it ran without Valgrind", NULL},
    [GAP_NO_TRACKER] = {"no-tracker", "it ran without the tracker", NULL},
    [GAP_NO_LEAK_CHECK] = {"no-leak-check", "leak checking was off",
                           "rerun Valgrind with --leak-check=full"},
    [GAP_LEAKS_NOT_SHOWN] = {"leaks-not-shown", "Valgrind was not asked to list all lost blocks",
                             "rerun it with --leak-check=full --show-leak-kinds=all"},
    [GAP_OPTION] = {"option", "an option of Valgrind's left something out", NULL},
    [GAP_EXEC_BEFORE_LEAK_CHECK] = {"exec-before-leak-check",
                                    "it called exec, and Memcheck looks for leaks only at exit",
                                    NULL},
    [GAP_NOT_FOLLOWED] = {"not-followed", "a child ran outside Memcheck, or was killed",
                          "--trace-children follows exec"},
    [GAP_DAMAGED_LOG] = {"damaged-log", "its log is damaged", NULL},
    [GAP_LOG_STOPS_EARLY] = {"log-stops-early",
                             "the log stops early: it was cut, Valgrind failed, or the program was "
                             "killed or called exec",
                             "--trace-children follows exec"},
    [GAP_LOG_MISSING] = {"log-missing", "Memcheck's log is missing", "make the run again"},
    [GAP_HIDDEN_LEAKS] = {"hidden-leaks", "Valgrind was asked not to list definite losses",
                          "rerun it with --show-leak-kinds=all"},
    [GAP_DIVERTED_LEAKS] = {"diverted-leaks", "its leaks went to another file than the log",
                            "rerun Valgrind without --xtree-leak=yes"},
    [GAP_UNLISTED_LEAKS] = {"unlisted-leaks", "the summary counts leaks that no record lists",
                            "rerun Valgrind with --leak-check=full --show-leak-kinds=all"},
    [GAP_UNLISTED_ERRORS] =
        {"unlisted-errors", "the summary counts errors that no record lists",
         "give the whole log, made with --leak-check=full --show-leak-kinds=all"},
    [GAP_VALGRIND_FAILED] = {"valgrind-failed", "Valgrind gave up", NULL},
    [GAP_CHILD_NOT_STARTED] =
        {"child-not-started", "Valgrind could not start a program that it executed",
         "see Valgrind's message above; a 'tool' rule leaves that program unchecked"},
    [GAP_PRIVILEGED] = {"privileged",
                        "it gains privileges, which keeps the tracker and Valgrind out",
                        "start vgcl with those privileges, or name the program in a 'tool' rule if "
                        "it uses no OpenCL"},
    [GAP_OUTSIDE_MEMCHECK] =
        {"outside-memcheck", "it used OpenCL outside Memcheck",
         "add --trace-children, or put 'vgcl run' directly before that program"},
    [GAP_MAYBE_OUTSIDE_MEMCHECK] =
        {"maybe-outside-memcheck",
         "a child left Memcheck by exec, and nothing shows that it used no OpenCL",
         "add --trace-children"},
    [GAP_STOPPED] = {"stopped", "a signal ended it", NULL},
    [GAP_OUTLIVED] = {"outlived", "it was still running after the program had ended",
                      "have the program wait for it, or raise --wait"},
    [GAP_STILL_RUNNING] = {"still-running", "the run has not finished; this is its state so far",
                           NULL},
    [GAP_ENDED_ABRUPTLY] = {"ended-abruptly",
                            "it was killed, or called _exit or exec, with OpenCL objects alive "
                            "that may or may not be leaks",
                            "release them first, or cover them with an ignore rule"},
    [GAP_NOT_ATTACHED] = {"not-attached", "the tracker could not attach to its OpenCL library",
                          "run it with a loader that has layers, such as ocl-icd"},
    [GAP_TRACKER_LOG_UNWRITABLE] =
        {"tracker-log-unwritable", "the tracker could not write its log",
         "start vgcl as the user that the program becomes, with room in TMPDIR"},
    [GAP_TRACKER_LOG_DAMAGED] = {"tracker-log-damaged", "the tracker's log cannot be read",
                                 "make the run again"},
    [GAP_TRACKER_OVERFLOWED] = {"tracker-overflowed",
                                "the tracker ran out of room, and missed objects",
                                "its log holds 1 GiB, which is some millions of call stacks; below "
                                "that, check the free memory, TMPDIR and 'ulimit -f'"},
    [GAP_UNKNOWN_EXTENSION] = {"unknown-extension",
                               "it fetched an extension function that may make objects and that "
                               "the tracker does not know",
                               "--no-track checks the rest"},
    [GAP_TRACKER_INTERRUPTED] = {"tracker-interrupted",
                                 "a signal handler broke into the tracker, which then missed calls",
                                 "have the handler set a flag, and act on it outside"},
    [GAP_SANITIZER_NO_LEAKS] = {"sanitizer-no-leaks",
                                "the sanitizer's leak check was turned off, or did not run",
                                "look for detect_leaks and leak_check_at_exit in its options"},
    [GAP_SANITIZER_ONLY_LEAKS] = {"sanitizer-only-leaks", "LeakSanitizer alone checks no accesses",
                                  "build with -fsanitize=address"},
    [GAP_SANITIZER_HIDDEN] =
        {"sanitizer-hidden",
         "the tracker cannot ask its sanitizer about the memory of OpenCL calls",
         "link without -static-libasan, or with -rdynamic"},
    [GAP_SANITIZER_CHILD_SKIPPED] =
        {"sanitizer-child-skipped",
         "a child without OpenCL ended before the sanitizer's leak check", NULL},
    [GAP_SANITIZER_ABORTED] =
        {"sanitizer-aborted",
         "the sanitizer ended it at an error, before the rest and the leak check", NULL},
    [GAP_SANITIZER_SKIPPED] =
        {"sanitizer-skipped",
         "it was killed, or called _exit or exec, so the sanitizer did not look for leaks",
         "have it return from main or call exit"},
    [GAP_SANITIZER_UNLISTED] = {"sanitizer-unlisted",
                                "the sanitizer's summary counts leaks that no record lists",
                                "give the whole report, made without max_leaks"},
    [GAP_NOT_SANITIZED] =
        {"not-sanitized", "it used OpenCL, but was not built with the sanitizer",
         "build it so, put 'vgcl run' directly before it, or settle for --native"},
};

bool gap_escapes(enum gap gap)
{
    return gap >= GAP_DAMAGED_LOG;
}

const char *gap_cure(enum gap gap)
{
    return gaps[gap].cure;
}

const char *gap_name(enum gap gap)
{
    return gaps[gap].name;
}

enum gap gap_parse(const char *name)
{
    enum gap gap = GAP_NONE;

    while (gap < GAP_COUNT && g_strcmp0(name, gaps[gap].name) != 0)
        gap++;
    return gap;
}

void coverage_note(struct coverage *coverage, enum gap gap, const char *detail)
{
    if (!coverage->gap || (gap_escapes(gap) && !gap_escapes(coverage->gap)))
        *coverage = (struct coverage){gap, intern(detail)};
}

const char *coverage_reason(const struct coverage *coverage)
{
    const char *reason = gaps[coverage->gap].reason;

    return reason && coverage->detail ? intern_printf("%s (%s)", reason, coverage->detail)
                                      : intern(reason);
}
