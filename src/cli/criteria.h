/* SPDX-License-Identifier: MIT */
/* The files that settings name: rules, suppressions, references and baselines. */
#ifndef VGCL_CLI_CRITERIA_H
#define VGCL_CLI_CRITERIA_H

#include "cli/options.h"
#include "owners/reference.h"
#include "supp/set.h"

struct criteria {
    struct rules *rules;
    /* The command line's part of `rules`; NULL unless other layers give rules too. */
    struct rules *command_line_rules;
    struct supp_set *suppressions;
    GPtrArray *reference_logs;    /* of struct log */
    GPtrArray *stored_references; /* of json_t */
    GPtrArray *baselines;         /* of struct report */
};

/*
 * With `given` NULL, reads the files that the user names. Otherwise `given` is the result of that
 * call, and this reads the files that a saved run keeps. The command line's rules take precedence
 * over the run's, and its baselines replace the run's. Returns NULL with *error set.
 */
struct criteria *criteria_read(const struct options *options, const struct criteria *given,
                               GError **error);
void criteria_free(struct criteria *criteria);

/*
 * These apply the references in two steps. The first adds their drivers to `rules`, and loads
 * stored references; call it before making a classifier from the rules. The second learns from
 * reference logs, with that classifier.
 */
void criteria_add_drivers(const struct criteria *criteria, struct rules *rules,
                          struct reference *reference);
void criteria_learn(const struct criteria *criteria, struct reference *reference);

/*
 * These save the criteria in a run's directory and settings, so that `vgcl report` gives the same
 * findings. References are saved as what was learnt from them, and so only after triage.
 */
bool criteria_keep(const struct criteria *criteria, const struct options *options, struct run *run,
                   GError **error);
bool criteria_keep_references(const struct criteria *criteria, const struct reference *learnt,
                              struct run *run, GError **error);

/*
 * Reads a NULL-terminated list of suppression files. Fails on a rule that Valgrind would refuse,
 * unless it can be mended.
 */
bool criteria_read_suppressions(struct supp_set *set, const char *const *paths, GError **error);

#endif
