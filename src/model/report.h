/* SPDX-License-Identifier: MIT */
/* The result of triage, which every output format is written from. Strings are interned. */
#ifndef VGCL_MODEL_REPORT_H
#define VGCL_MODEL_REPORT_H

#include "model/finding.h"
#include "model/log.h"

/*
 * Versions of the JSON report, of the way that ids are made, and of the report's "sites" entries.
 */
#define REPORT_SCHEMA 1
#define ID_VERSION 1
#define SITES_VERSION 2

/* The sum of the records with one verdict and one owner. */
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
    const char *explanation; /* why one of the calls failed, or NULL */
};

/* The objects of one type that one ignore rule waived. */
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
    GHashTable *by_tracking; /* struct tracking's address -> processes, for keyed_list() */
    bool several_commands;
    bool complete; /* every check that was asked for covered every process */
    bool narrowed; /* some process has a gap that the user chose */
    bool tracked;
    bool memcheck;
    bool sanitizer;    /* a sanitizer watched some process */
    bool origins;      /* Memcheck tracked origins of uninitialised values in some process */
    bool all_released; /* tracked, and no object is unreleased or live */

    /* Whether each check was on in every process, provided that the checks it builds on were. */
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
    uint64_t accepted;   /* number of findings that baselines accept */
    GPtrArray *warnings; /* why the report is not complete */
    GPtrArray *notes;    /* what could not be judged, and how to cure that */

    GPtrArray *pools; /* of struct pool, with holdings by line; highest peak first */
    bool has_device_budget;

    GArray *resident; /* of struct sample: resident memory in bytes */
    double resident_bytes_per_minute;
    bool objects_flat;

    bool is_diff;
    uint64_t iterations[2]; /* both 0 if not given */
};

struct report *report_new(void);
void report_free(struct report *report);

/* Once the verdicts are final: sums the totals, and puts the findings in order. */
void report_add_up(struct report *report);

/* Whether `report` ran the check that produced `finding` in the report `earlier`. */
bool report_looked_for(const struct report *report, const struct report *earlier,
                       const struct finding *finding);

void report_note(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
