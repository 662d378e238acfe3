/* SPDX-License-Identifier: MIT */
/*
 * Chooses few rules that cover a report's noise, and proves that
 * they match nothing of the user's.
 */
#ifndef VGCL_SUPP_GENERALISE_H
#define VGCL_SUPP_GENERALISE_H

#include "owners/classifier.h"
#include "supp/set.h"

struct generalise_options {
    bool clean;                      /* suspects, and what they hold, are noise too */
    bool portable;                   /* name none of the program's functions */
    bool lsan;                       /* in LeakSanitizer's format */
    const struct supp_set *existing; /* skip what these cover; may be NULL */
};

struct generalise_result {
    unsigned rules;
    uint64_t covered;    /* records */
    uint64_t left;       /* records of noise that no safe rule covers */
    bool wanted_symbols; /* some of those have only demangled names */
};

/* Appends a suppression file, with its header. It depends on neither counts nor addresses. */
struct generalise_result supp_generalise(const struct report *report, struct classifier *classifier,
                                         const struct generalise_options *options, GString *out);

#endif
