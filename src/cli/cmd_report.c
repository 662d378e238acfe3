/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"

static int report(const struct options *options, GError **error)
{
    struct analysis *analysis = analysis_of(options, (void *)options->operands, error);
    int status = STATUS_USAGE;

    if (analysis && publish_analysis(analysis, stdout, error))
        status = publish_status(analysis->report, options);
    analysis_free(analysis);
    return status;
}

const struct command command_report = {
    .name = "report",
    .id = COMMAND_REPORT,
    .operands = "LOG...",
    .summary = "report your faults from Memcheck's logs or a saved run",
    .description =
        "Reports your faults, and counts the rest. A LOG is Memcheck's XML or text, or a\n"
        "sanitizer's report, perhaps gzipped; a directory of them; a saved run; or - for\n"
        "standard input.",
    .fewest_operands = 1,
    .most_operands = -1,
    .run = report,
};
