/* SPDX-License-Identifier: MIT */
/* Writes what the options ask for, and turns a report into an exit status. */
#ifndef VGCL_CLI_PUBLISH_H
#define VGCL_CLI_PUBLISH_H

#include "cli/analysis.h"
#include "supp/generalise.h"

#include <stdio.h>

/* Fails if some output file plainly cannot be written. */
bool publish_check(const struct options *options, GError **error);

/* Prints on stderr why the report is not complete. */
void publish_warnings(const struct report *report);

/* What the options say for all formats alike. */
struct output_options publish_style(const struct options *options);

/*
 * Writes every format asked for, and tries them all. The main one goes to `stream` unless there is
 * a file. Without a stream, only files are written.
 */
bool publish_report(const struct report *report, const struct options *options, FILE *stream,
                    GError **error);

/* Appends suppressions to `out`, and says on stderr what they cover and what they leave. */
void publish_make_suppressions(const struct analysis *analysis,
                               const struct generalise_options *options, GString *out);

/* The report, and then --gen-suppressions. */
bool publish_analysis(const struct analysis *analysis, FILE *stream, GError **error);

int publish_status(const struct report *report, const struct options *options);

#endif
