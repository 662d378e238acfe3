/* SPDX-License-Identifier: MIT */
/*
 * Chooses a few suppression rules that cover a report's noise (the records of drivers and the
 * system), and checks that they match none of the user's records.
 */
#ifndef VGCL_SUPP_GENERALISE_H
#define VGCL_SUPP_GENERALISE_H

#include "owners/classifier.h"
#include "supp/set.h"

struct generalise_options {
    bool clean;                      /* suspects, and what they hold, are noise too */
    bool portable;                   /* name none of the program's functions */
    bool lsan;                       /* in LeakSanitizer's format */
    const struct supp_set *existing; /* skip records that these rules cover; may be NULL */
};

struct generalise_result {
    unsigned rules;
    uint64_t covered;    /* records of noise that the new rules cover */
    uint64_t left;       /* records of noise that no safe rule covers */
    bool wanted_symbols; /* some records in `left` lack mangled names or objects */
};

/* Whether a rule may hide this record of the finding. `view` is of the record's stack. */
bool supp_is_noise(const struct finding *finding, const struct record *record,
                   const struct view *view, bool clean);

/* Appends a suppression file, with its header, to `out`. No count or address affects the text. */
struct generalise_result supp_generalise(const struct report *report, struct classifier *classifier,
                                         const struct generalise_options *options, GString *out);

#endif
