/* SPDX-License-Identifier: MIT */
/* The files that settings name: rules, suppressions, references and baselines. */
#ifndef VGCL_CLI_CRITERIA_H
#define VGCL_CLI_CRITERIA_H

#include "cli/options.h"
#include "owners/reference.h"
#include "supp/set.h"

struct criteria {
    struct rules *rules;
    struct rules *command_line_rules; /* those of them; NULL unless other layers give some too */
    struct supp_set *suppressions;
    GPtrArray *reference_logs;    /* of struct log */
    GPtrArray *stored_references; /* of json_t */
    GPtrArray *baselines;         /* of struct report */
};

/*
 * Reads what the user gives or, once that is in `given`, what a saved run keeps. The command line's
 * rules come before the run's, and its baselines replace them.
 */
struct criteria *criteria_read(const struct options *options, const struct criteria *given,
                               GError **error);
void criteria_free(struct criteria *criteria);

/* Adds what the references know. The rules need theirs before a classifier is made of them. */
void criteria_add_drivers(const struct criteria *criteria, struct rules *rules,
                          struct reference *reference);
void criteria_learn(const struct criteria *criteria, struct classifier *classifier,
                    struct reference *reference);

/*
 * These write them into a run's directory and its settings, so that `vgcl report` gives the same
 * findings. References are kept as what was learnt from them, and so only once the run is triaged.
 */
bool criteria_keep(const struct criteria *criteria, const struct options *options, struct run *run,
                   GError **error);
bool criteria_keep_references(const struct criteria *criteria, const struct reference *learnt,
                              struct run *run, GError **error);

/* Reads a NULL-terminated list, failing on what Valgrind would refuse and cannot be mended. */
bool criteria_read_suppressions(struct supp_set *set, const char *const *paths, GError **error);

#endif
