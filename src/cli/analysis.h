/* SPDX-License-Identifier: MIT */
/* The pipeline from logs to a report, which most commands share. */
#ifndef VGCL_CLI_ANALYSIS_H
#define VGCL_CLI_ANALYSIS_H

#include "cli/criteria.h"
#include "triage/triage.h"

struct analysis {
    const struct options *options;
    struct criteria *criteria; /* from the user's settings, not from saved runs */

    /* Set by analysis_triage(). */
    struct log *log;
    GPtrArray *scopes;             /* private: one for each set of settings that saved runs keep */
    struct reference *reference;   /* the first scope's, which is usually the only one */
    struct classifier *classifier; /* likewise */
    struct report *report;
};

/*
 * Reads the files that the options name, so that a bad one is found before a long run. Borrows the
 * options. Returns NULL with *error set.
 */
struct analysis *analysis_new(const struct options *options, GError **error);
void analysis_free(struct analysis *analysis);

/* Reads and triages a NULL-terminated list of logs. Call it only once for an analysis. */
bool analysis_triage(struct analysis *analysis, const char *const *paths, GError **error);

/* Adds notes to the report on where settings came from. analysis_triage() does so itself. */
void analysis_note_settings(const struct analysis *analysis);

/* analysis_new() and analysis_triage() in one. Returns NULL with *error set. */
struct analysis *analysis_of(const struct options *options, const char *const *paths,
                             GError **error);

#endif
