/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "cli/trial.h"
#include "launch/signals.h"

#include <signal.h>

static int run(const struct options *options, GError **error)
{
    struct analysis *analysis = analysis_new(options, error);
    struct launch_result result = {.status = STATUS_USAGE};

    if (analysis && trial_run(analysis, &result, error)) {
        if (!publish_analysis(analysis, stderr, error))
            result.status = STATUS_CANNOT_RUN;
        else if (!result.status)
            result.status = publish_status(analysis->report, options);
    }
    analysis_free(analysis);
    /* A shell leaves a loop only if the command died of SIGINT, not if it exited with 130. */
    if (result.signal == SIGINT && result.status == 128 + SIGINT)
        signals_die_by(SIGINT);
    return result.status;
}

const struct command command_run = {
    .name = "run",
    .id = COMMAND_RUN,
    .operands = "[--] PROGRAM [ARGUMENT...]",
    .summary = "run a program under Memcheck and the object tracker, then report",
    .description =
        "Runs PROGRAM under Memcheck, tracks its OpenCL objects, and reports your faults\n"
        "on standard error. A build with AddressSanitizer runs without Valgrind. If PROGRAM\n"
        "fails, vgcl exits with its status. In the names of files to write, %p is the\n"
        "process id and %q{VAR} an environment variable.",
    .fewest_operands = 1,
    .most_operands = -1,
    .run = run,
};
