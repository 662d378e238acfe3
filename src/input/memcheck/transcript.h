/* SPDX-License-Identifier: MIT */
/* What a reader has seen of one process. Repeated leak checks and summaries are settled here. */
#ifndef VGCL_INPUT_MEMCHECK_TRANSCRIPT_H
#define VGCL_INPUT_MEMCHECK_TRANSCRIPT_H

#include "input/memcheck/message.h"

struct transcript {
    struct process process;
    bool maybe_forked;       /* only its parent's log can tell */
    const char *tracker_log; /* the name that the tracker printed; interned */

    GHashTable *records; /* struct record -> private state */
    struct loss_position position;
    unsigned search;
    uint64_t printed[LEAK_REACHABLE + 1]; /* records, by their kind of leak */
    uint64_t summary[LEAK_REACHABLE + 1]; /* the blocks that it counts or, for LEAK_NONE, errors */
    const char *narrowing_option;
    GPtrArray *execs;         /* as in struct log */
    uint64_t next_diagnostic; /* the tracker's id for what the next error is about */
};

/* The run may be NULL. */
struct transcript *transcript_new(const struct run *run, const char *file);
void transcript_free(struct transcript *transcript);

/* Takes the record over. Returns the transcript's record of that likeness, valid while it is. */
struct record *transcript_add(struct transcript *transcript, struct record *record,
                              struct loss_position position);

/* For an error that Valgrind prints again with its count. Takes the record over. */
void transcript_recount(struct transcript *transcript, struct record *record, uint64_t count);

/* Each takes note of something that Valgrind wrote between records. */
void transcript_read_banner(struct transcript *transcript, const char *line);
void transcript_read_option(struct transcript *transcript, const char *option);
void transcript_read_client_message(struct transcript *transcript, const char *text);
void transcript_read_summary(struct transcript *transcript, enum leak_kind which, uint64_t count);
void transcript_read_signal(struct transcript *transcript, const char *name, bool crash);

/* Completes the process, and hands over the records in an array that does not free them. */
GPtrArray *transcript_finish(struct transcript *transcript);

#endif
