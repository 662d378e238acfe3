/* SPDX-License-Identifier: MIT */
/* The way from logs to a report, which most commands share. */
#ifndef VGCL_CLI_ANALYSIS_H
#define VGCL_CLI_ANALYSIS_H

#include "cli/options.h"
#include "supp/set.h"
#include "triage/triage.h"

struct analysis {
    const struct options *options;
    struct rules *rules;
    struct supp_set *suppressions;
    struct report *baseline;
    GPtrArray *reference_logs;

    /* Set by analysis_triage(). */
    struct log *log;
    struct reference *reference;
    struct classifier *classifier;
    struct report *report;
};

/* Reads the files that the options name, so that a bad one is found before a long run. */
struct analysis *analysis_new(const struct options *options, GError **error);
void analysis_free(struct analysis *analysis);

/* Reads a NULL-terminated list of logs and triages them. Once for each analysis. */
bool analysis_triage(struct analysis *analysis, const char *const *paths, GError **error);

/* The two in one. Returns NULL with *error set. */
struct analysis *analysis_of(const struct options *options, const char *const *paths,
                             GError **error);

/* Reads suppression files, failing on the first that Valgrind would refuse and cannot be mended. */
bool analysis_read_suppressions(struct supp_set *set, const char *const *paths, size_t count,
                                GError **error);

/* A list option as a NULL-terminated vector, for g_free(). */
const char **analysis_vector(const GPtrArray *list);

#endif
