/* SPDX-License-Identifier: MIT */
/* The result of triage, which every output format is written from. Strings are interned. */
#ifndef VGCL_MODEL_REPORT_H
#define VGCL_MODEL_REPORT_H

#include "model/log.h"

/* Of the JSON report, and of the way that ids are made. Users store both. */
#define REPORT_SCHEMA 1
#define ID_VERSION 1

/* Worst first. */
enum verdict {
    VERDICT_USER,
    VERDICT_SUSPECT,
    VERDICT_HELD,
    VERDICT_VENDOR,
    VERDICT_SYSTEM,
    VERDICT_SUPPRESSED,
    VERDICT_COUNT,
};

#define VERDICT_BIT(verdict) (1U << (verdict))
#define VERDICTS_OF_THE_USER (VERDICT_BIT(VERDICT_USER) | VERDICT_BIT(VERDICT_SUSPECT))

enum owner { OWNER_USER, OWNER_VENDOR, OWNER_SYSTEM };

struct owned_frame {
    const struct frame *frame;
    enum owner owner;
    const char *vendor; /* or the runtime's name, or NULL */
    bool wrapper;
    bool loader;
};

/* A further stack of a finding, under a heading. */
struct context {
    const char *text;
    GArray *stack; /* of struct owned_frame; may be empty */
};

enum change { CHANGE_NONE, CHANGE_NEW, CHANGE_GROWN, CHANGE_FIXED };

struct finding {
    uint64_t id;
    uint64_t group;       /* what the id hashes, less the ordinal that tells sites apart */
    uint64_t source_hash; /* of the site's line of source; 0 if that cannot be read */
    enum verdict verdict;
    bool listed;   /* false for what is only counted, such as the user's reachable memory */
    bool accepted; /* by a baseline */
    const char *fault_class;
    const char *callee;

    const char *kind;
    const char *summary;
    const char *reason;
    const char *advice; /* this and the next four may be NULL */
    const char *vendor;
    const char *api;
    const char *object_type;
    const struct frame *site;

    struct tally tally;
    uint64_t record_bytes; /* Memcheck's bytes, where the tally has the objects' sizes */
    GArray *stack;         /* of struct owned_frame */
    GArray *contexts;      /* of struct context */
    GPtrArray *retains;    /* of struct frame */
    GPtrArray *members;    /* of struct record */
    GArray *samples;       /* of struct sample */
    double objects_per_minute;

    struct finding *holder; /* of a held finding */
    struct tally held;      /* the sum of what this one holds */
    const char *held_vendor;
    GPtrArray *held_sites; /* of struct frame: other lines whose driver memory it holds */

    /* Set when two reports are compared. */
    struct finding *partner;
    struct {
        enum change change;
        struct tally before;
        struct tally after;
        double bytes_per_iteration;
        double count_per_iteration;
        uint64_t one_time_bytes;
        const struct finding *grows_with;
    } diff;
};

/* What was set aside, for one verdict and owner. */
struct owner_total {
    enum verdict verdict;
    const char *name;
    struct tally tally;
};

struct report {
    const char *command;
    const char *valgrind_version;
    GArray *drivers; /* of struct driver */
    bool complete;
    bool tracked;
    bool memcheck;
    bool all_released; /* tracked, and no object is unreleased or live */

    GPtrArray *findings; /* of every verdict, worst first */
    GPtrArray *live;     /* of struct finding: objects alive when the program stopped */
    GPtrArray *gone;     /* of struct finding: baseline entries that no longer occur */
    uint64_t records;
    struct tally totals[VERDICT_COUNT];
    GArray *owners;      /* of struct owner_total */
    GPtrArray *warnings; /* why it is not complete */
    GPtrArray *notes;    /* what could not be judged, and how to cure that */

    GArray *resident; /* of struct sample */
    double resident_bytes_per_minute;
    bool objects_flat;

    bool is_diff;
    uint64_t iterations[2]; /* both 0 if not given */
};

struct finding *finding_new(void);
void finding_free(struct finding *finding);

/* Takes the stack over. */
void finding_add_context(struct finding *finding, const char *text, GArray *stack);

/* Whether it is the user's to look at under these verdict bits. */
bool finding_selected(const struct finding *finding, unsigned verdicts);

/* Worst first, then by place; a total order on content. For g_ptr_array_sort(). */
int finding_order(gconstpointer a, gconstpointer b);

struct report *report_new(void);
void report_free(struct report *report);
void report_note(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

const char *verdict_name(enum verdict verdict);
enum verdict verdict_parse(const char *name); /* VERDICT_COUNT if unknown or NULL */
const char *owner_name(enum owner owner);
const char *change_name(enum change change);

#endif
