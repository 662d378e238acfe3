/* SPDX-License-Identifier: MIT */
/* A record: one Valgrind error or loss record, summed with all records like it. */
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
    FAULT_CRASH, /* a fatal signal; not counted in tally.records */
};

/* What a detail says. Details are the lines after an error's stack, such as "Address 0x... is". */
enum detail_role {
    DETAIL_OTHER,
    DETAIL_ALLOCATED,
    DETAIL_FREED,
    DETAIL_HEAP_ORIGIN,
    DETAIL_STACK_ORIGIN,
    DETAIL_WILD_ADDRESS,
    DETAIL_STACK_ADDRESS,

    /* Memory that the tracker marked unaddressable, in the call that the detail's stack shows. */
    DETAIL_SOURCE_IN_FLIGHT,
    DETAIL_DESTINATION_IN_FLIGHT,
    DETAIL_UNMAPPED,
};

/* Where an address lies, relative to the block that the detail names. */
enum detail_position { POSITION_UNKNOWN, POSITION_BEFORE, POSITION_INSIDE, POSITION_AFTER };

struct detail {
    enum detail_role role;
    enum detail_position position;
    char *text;
    const struct stack *stack; /* or NULL */
    /* For marked memory: id of the diagnostic that has the command's stack, or 0. */
    uint64_t diagnostic;
};

struct tally {
    uint64_t records;
    uint64_t count; /* occurrences, or blocks */
    uint64_t bytes; /* direct bytes only, so that sums count nothing twice */
    uint64_t indirect_bytes;
};

#define RECORD_MAX_DETAILS 6

struct record {
    enum kind kind;
    const char *kind_name;  /* Valgrind's XML kind */
    const char *rule_kind;  /* the kind of suppression that matches the record, or NULL */
    const char *rule_extra; /* that suppression's extra line, or NULL */
    enum fault fault;
    enum leak_kind leak;
    char *what; /* NULL for a leak */
    const struct stack *stack;
    struct detail *details;
    unsigned detail_count;

    uint64_t diagnostic; /* id of the tracker's diagnostic for this error, or 0 */

    struct tally tally;
    const struct process_list *processes; /* the processes in which the record occurs */
    uint64_t circumstances;               /* process_circumstances(), equal for all of them */
    bool only_in_forks;                   /* the record occurs only in forked children */
    const char *suppressed_by; /* name of the user's suppression that matches the record */
};

struct record *record_new(void);
void record_free(struct record *record);

/* Returns one of the record's processes. They all agree in what process_circumstances() covers. */
const struct process *record_process(const struct record *record);

/* Records are alike if they differ only in their tallies and the addresses in their texts. */
guint record_hash(gconstpointer record);
gboolean record_alike(gconstpointer a, gconstpointer b);
int record_compare(const struct record *a, const struct record *b);

/*
 * Given two like records, leaves `kept` with the texts that sort first, so that the result does not
 * depend on the order of reading.
 */
void record_choose_texts(struct record *kept, struct record *other);

/*
 * Returns a suppression's "TOOL:KIND" line, interned, as the Valgrind version that made the record
 * would write it. The record must have a rule_kind.
 */
const char *record_kind_line(const struct record *record);

/* The first detail with this role, or NULL. */
const struct detail *record_detail(const struct record *record, enum detail_role role);

/* Whether Memcheck says where an uninitialised value came from. */
bool record_has_origin(const struct record *record);

/* For an invalid access to memory that the tracker marked, the detail that says so; or NULL. */
const struct detail *record_marked_memory(const struct record *record);

/*
 * Returns the direct bytes, plus the indirect bytes if the log has no records of indirect losses.
 */
uint64_t record_bytes(const struct record *record);

void tally_add(struct tally *sum, const struct tally *part);

/* "definite" and so on, as Valgrind's options spell them. LEAK_NONE for an unknown name. */
const char *leak_kind_name(enum leak_kind kind);
enum leak_kind leak_kind_parse(const char *name);

#endif
