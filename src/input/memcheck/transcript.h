/* SPDX-License-Identifier: MIT */
/* What a reader has seen of one process. Reconciles repeated leak checks, records and summaries. */
#ifndef VGCL_INPUT_MEMCHECK_TRANSCRIPT_H
#define VGCL_INPUT_MEMCHECK_TRANSCRIPT_H

#include "input/memcheck/message.h"

struct transcript {
    struct process process;
    bool maybe_forked;       /* only the parent's log can tell whether this is a fork */
    const char *tracker_log; /* name of the tracker's log, as the tracker printed it; interned */

    GHashTable *records; /* struct record -> private state */
    struct loss_position position;
    unsigned search;
    uint64_t printed[LEAK_REACHABLE + 1]; /* number of records, by kind of leak */
    uint64_t summary[LEAK_REACHABLE + 1]; /* blocks in the summary or, for LEAK_NONE, errors */
    const char *narrowing_option;
    GPtrArray *execs;         /* as in struct log */
    uint64_t next_diagnostic; /* id of the tracker's diagnostic for the next error */
};

/* The run may be NULL. */
struct transcript *transcript_new(const struct run *run, const char *file);
void transcript_free(struct transcript *transcript);

/*
 * Takes ownership of the record. Returns the transcript's like record, which lives as long as the
 * transcript.
 */
struct record *transcript_add(struct transcript *transcript, struct record *record,
                              struct loss_position position);

/* For an error that Valgrind prints again with its count. Takes ownership of the record. */
void transcript_recount(struct transcript *transcript, struct record *record, uint64_t count);

/* Each takes note of something that Valgrind wrote between records. */
void transcript_read_banner(struct transcript *transcript, const char *line);
void transcript_read_option(struct transcript *transcript, const char *option);
void transcript_read_client_message(struct transcript *transcript, const char *text);
void transcript_read_summary(struct transcript *transcript, enum leak_kind which, uint64_t count);
void transcript_read_signal(struct transcript *transcript, const char *name, bool crash);

/* Completes the process. Returns the records, which the caller must free: the array does not. */
GPtrArray *transcript_finish(struct transcript *transcript);

#endif
