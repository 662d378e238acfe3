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

struct process {
    struct process_facts facts;
    bool exiting; /* leak records now come from the check at exit */

    GHashTable *records; /* struct record -> private state */
    struct loss_position position;
    unsigned search;
};

struct process *process_new(const char *file);
void process_free(struct process *process);

/* Takes the record over. Returns the process's record of that likeness, valid while it is. */
struct record *process_add(struct process *process, struct record *record,
                           struct loss_position position);

/* For an error that Valgrind prints again with its count. Takes the record over. */
void process_recount(struct process *process, struct record *record, uint64_t count);

/* Takes note of a line of Valgrind's banner. */
void process_read_banner(struct process *process, const char *line);

/* Hands over the records, in an array that does not free them. */
GPtrArray *process_take_records(struct process *process);

#endif
