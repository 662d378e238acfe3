/* SPDX-License-Identifier: MIT */
/* A record: one Valgrind error or loss record, with the sum of all that are like it. */
#ifndef VGCL_MODEL_RECORD_H
#define VGCL_MODEL_RECORD_H

#include "model/kind.h"
#include "model/process.h"

/* Bits, so that a set of kinds is an unsigned. */
enum leak_kind {
    LEAK_NONE = 0,
    LEAK_DEFINITE = 1,
    LEAK_INDIRECT = 2,
    LEAK_POSSIBLE = 4,
    LEAK_REACHABLE = 8,
    LEAK_ALL = 15,
};

enum fault {
    FAULT_OTHER,
    FAULT_LEAK,
    FAULT_ACCESS, /* an invalid read, write or jump */
    FAULT_UNINIT,
    FAULT_FREE,
    FAULT_CRASH, /* a fatal signal, which counts as no record */
};

/* What one of an error's explanations says. */
enum detail_role {
    DETAIL_OTHER,
    DETAIL_ALLOCATED,
    DETAIL_FREED,
    DETAIL_HEAP_ORIGIN,
    DETAIL_STACK_ORIGIN,
    DETAIL_WILD_ADDRESS,
    DETAIL_STACK_ADDRESS,

    /* Memory that the tracker had marked, in the call that is the detail's stack. */
    DETAIL_SOURCE_IN_FLIGHT,
    DETAIL_DESTINATION_IN_FLIGHT,
    DETAIL_UNMAPPED,
};

/* Where an address lies, seen from the block that the explanation names. */
enum detail_position { POSITION_UNKNOWN, POSITION_BEFORE, POSITION_INSIDE, POSITION_AFTER };

struct detail {
    enum detail_role role;
    enum detail_position position;
    char *text;
    const struct stack *stack; /* or NULL */
    uint64_t diagnostic;       /* of marked memory: the id that has its command's stack, or 0 */
};

struct tally {
    uint64_t records;
    uint64_t count; /* occurrences, or blocks */
    uint64_t bytes; /* direct ones only, so that sums count nothing twice */
    uint64_t indirect_bytes;
};

#define RECORD_MAX_DETAILS 6

struct record {
    enum kind kind;
    const char *kind_name;  /* Valgrind's XML kind */
    const char *rule_kind;  /* the kind of suppression that matches it, or NULL */
    const char *rule_extra; /* that suppression's extra line, or NULL */
    enum fault fault;
    enum leak_kind leak;
    char *what; /* NULL for a leak */
    const struct stack *stack;
    struct detail *details;
    unsigned detail_count;

    uint64_t diagnostic; /* the id of the tracker's that it belongs to, or 0 */

    struct tally tally;
    const struct process_list *processes; /* those that have it */
    uint64_t circumstances;               /* which they all share */
    bool only_in_forks;                   /* no process but forked children has it */
    const char *suppressed_by;            /* the name of the user's suppression that matches it */
};

struct record *record_new(void);
void record_free(struct record *record);

/* One of its processes, which answers for all in what process_circumstances() covers. */
const struct process *record_process(const struct record *record);

/* Like records differ at most in their tallies and in the addresses that their texts quote. */
guint record_hash(gconstpointer record);
gboolean record_alike(gconstpointer a, gconstpointer b);
int record_compare(const struct record *a, const struct record *b);

/* Of two like records, leaves `kept` with the texts that sort first, whichever was read first. */
void record_choose_texts(struct record *kept, struct record *other);

/* "TOOL:KIND" for a record with a rule_kind, as the Valgrind that made it would write. Interned. */
const char *record_kind_line(const struct record *record);

/* The first detail with this role, or NULL. */
const struct detail *record_detail(const struct record *record, enum detail_role role);

/* Whether Memcheck says where an uninitialised value came from. */
bool record_has_origin(const struct record *record);

/* The detail that says that the access was to memory which the tracker had marked, or NULL. */
const struct detail *record_marked_memory(const struct record *record);

/* Its own bytes, and those of its indirect losses where these have no records. */
uint64_t record_bytes(const struct record *record);

void tally_add(struct tally *sum, const struct tally *part);

/* "definite" and so on, as Valgrind's options spell them. LEAK_NONE for an unknown name. */
const char *leak_kind_name(enum leak_kind kind);
enum leak_kind leak_kind_parse(const char *name);

#endif
