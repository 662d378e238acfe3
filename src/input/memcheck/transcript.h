/* SPDX-License-Identifier: MIT */
/* What a reader has seen of one process. Repeated leak checks are settled here. */
#ifndef VGCL_INPUT_MEMCHECK_TRANSCRIPT_H
#define VGCL_INPUT_MEMCHECK_TRANSCRIPT_H

#include "input/memcheck/message.h"

/* What is worth keeping of a process once its records have been summed. Strings are interned. */
struct process_facts {
    const char *file;
    uint64_t last_line;
    uint64_t pid;
    uint64_t parent_pid;
    const char *command;
    const char *valgrind_version;
    unsigned callers;   /* 0 if the log does not say */
    const char *signal; /* the one that ended it */
    bool forked;        /* the log shows it to be a fork with no exec */
    bool maybe_forked;  /* only its parent's log can tell */
    bool finished;      /* its log runs to the end */
};

struct transcript {
    struct process_facts facts;
    bool exiting; /* leak records now come from the check at exit */

    GHashTable *records; /* struct record -> private state */
    struct loss_position position;
    unsigned search;
};

struct transcript *transcript_new(const char *file);
void transcript_free(struct transcript *transcript);

/* Takes the record over. Returns the process's record of that likeness, valid while it is. */
struct record *transcript_add(struct transcript *transcript, struct record *record,
                              struct loss_position position);

/* For an error that Valgrind prints again with its count. Takes the record over. */
void transcript_recount(struct transcript *transcript, struct record *record, uint64_t count);

/* Takes note of a line of Valgrind's banner. */
void transcript_read_banner(struct transcript *transcript, const char *line);

/* Hands over the records, in an array that does not free them. */
GPtrArray *transcript_take_records(struct transcript *transcript);

#endif
