/* SPDX-License-Identifier: MIT */
#include "cli/command.h"
#include "cli/publish.h"
#include "compare/diff.h"
#include "store/baseline.h"
#include "util/stored.h"

static struct analysis *read_side(const struct options *options, const char *path, GError **error)
{
    if (!stored_is_json(path))
        return analysis_of(options, (const char *[]){path, NULL}, error);

    struct analysis *side = analysis_new(options, error);
    if (side && !(side->report = baseline_read(path, error)))
        g_clear_pointer(&side, analysis_free);
    return side;
}

static int diff(const struct options *options, GError **error)
{
    struct analysis *older = read_side(options, options->operands[0], error);
    struct analysis *newer = older ? read_side(options, options->operands[1], error) : NULL;
    int status = STATUS_USAGE;

    if (newer) {
        diff_reports(older->report, newer->report, options->iterations, newer->classifier);
        analysis_note_settings(newer);
        if (publish_report(newer->report, options, stdout, error))
            status = publish_status(newer->report, options);
    }
    analysis_free(newer);
    analysis_free(older);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .id = COMMAND_DIFF,
    .operands = "OLD NEW",
    .summary = "show what is new, fixed or growing between two runs",
    .description =
        "Lists your new and fixed findings, and memory of any owner that has grown. OLD and\n"
        "NEW are logs, saved runs or JSON reports. Exits with 1 if something is new, or\n"
        "grows with the iterations.",
    .fewest_operands = 2,
    .most_operands = 2,
    .run = diff,
};
