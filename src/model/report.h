/* SPDX-License-Identifier: MIT */
/* The result of triage, which every output format is written from. Strings are interned. */
#ifndef VGCL_MODEL_REPORT_H
#define VGCL_MODEL_REPORT_H

#include "model/finding.h"
#include "model/log.h"

/* Of the JSON report, of the way that ids are made, and of what a baseline knows of each site. */
#define REPORT_SCHEMA 1
#define ID_VERSION 1
#define SITES_VERSION 2

/* What was set aside, for one verdict and owner. */
struct owner_total {
    enum verdict verdict;
    const char *name;
    struct tally tally;
};

/* The calls from one line that failed with one status. */
struct failed_call {
    const char *api;
    const char *status;
    const struct frame *site; /* or NULL */
    uint64_t count;
    const char *explanation; /* of one of the calls, or NULL */
};

/* The objects of one type that one rule let pass. */
struct ignored {
    const char *rule;
    const char *object_type;
    uint64_t count;
};

struct report {
    const char *command;
    const char *valgrind_version;
    GArray *drivers;         /* of struct driver */
    GPtrArray *processes;    /* of struct process; borrowed from the log */
    GHashTable *by_tracking; /* lists of those, for keyed_list() */
    bool several_commands;
    bool complete; /* every check that was asked for covered every process */
    bool narrowed; /* the way that Valgrind was run left something out */
    bool tracked;
    bool memcheck;
    bool sanitizer;    /* one watched some process */
    bool origins;      /* Memcheck tracked those of uninitialised values, in some process */
    bool all_released; /* tracked, and no object is unreleased or live */

    /* Whether every process had these checks, if it had those that they build on. */
    bool lists_losses;
    bool guard;
    bool in_flight;

    struct check_result checks[CHECK_COUNT];

    GPtrArray *findings;  /* of every verdict, worst first */
    GPtrArray *live;      /* of struct finding: objects alive when the program stopped */
    GPtrArray *gone;      /* of struct finding: baseline entries that no longer occur */
    GArray *failed_calls; /* of struct failed_call */
    uint64_t records;
    struct tally totals[VERDICT_COUNT];
    GArray *owners;      /* of struct owner_total */
    GArray *ignored;     /* of struct ignored */
    uint64_t accepted;   /* findings, by baselines */
    GPtrArray *warnings; /* why it is not complete */
    GPtrArray *notes;    /* what could not be judged, and how to cure that */

    GPtrArray *pools; /* of struct pool, by line; the highest peak first */
    bool has_device_budget;

    GArray *resident; /* of struct sample */
    double resident_bytes_per_minute;
    bool objects_flat;

    bool is_diff;
    uint64_t iterations[2]; /* both 0 if not given */
};

struct report *report_new(void);
void report_free(struct report *report);

/* Once the verdicts are final: sums the totals, and puts the findings in order. */
void report_add_up(struct report *report);

/* Whether it made the check by which an earlier report came to this finding. */
bool report_looked_for(const struct report *report, const struct report *earlier,
                       const struct finding *finding);

void report_note(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
