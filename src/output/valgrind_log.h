/* SPDX-License-Identifier: MIT */
/* Findings as a log of Memcheck's, whose summaries agree with its records. */
#ifndef VGCL_OUTPUT_VALGRIND_LOG_H
#define VGCL_OUTPUT_VALGRIND_LOG_H

#include "output/format.h"
#include "output/valgrind_record.h"

/* What Valgrind's own options would decide. Pointers may be NULL, and vectors end in one. */
struct valgrind_style {
    unsigned shown_leaks;
    unsigned error_leaks;
    bool quiet;
    bool no_leak_summary;
    bool mangled;
    bool suppressions; /* each record is followed by a rule for it */
    const char *comment;
    const char *markers[2];
    GPtrArray *path_prefixes; /* as --fullpath-after gives them */
    char **options;
    char **argv;
};

/* Some of a report's findings, or all. */
struct valgrind_part {
    const GPtrArray *findings;     /* from valgrind_log_select() */
    const struct process *process; /* in whose name it is written, or NULL */
    uint64_t pid;
    uint64_t parent_pid;
    bool is_main; /* so it also tells what escaped and what was set aside */
};

struct valgrind_log {
    const struct report *report;
    const struct valgrind_style *style;
    struct valgrind_part part;
    GPtrArray *preamble; /* of interned lines */

    GPtrArray *errors;         /* of struct valgrind_record */
    GPtrArray *losses;         /* likewise */
    const struct stack *crash; /* where a signal ended the process, or NULL */
    int signal;

    struct tally leaked[LEAK_KIND_COUNT];
    struct tally error_total; /* its records are Valgrind's contexts */
    struct tally suppressed_leaks;
    struct tally suppressed_errors;
    bool fails;
};

/* The findings that are shown or that fail, in a new array that does not own them. */
GPtrArray *valgrind_log_select(const struct report *report, const struct output_options *options);

/* The part that has all these findings, in the name of the report's main process. */
struct valgrind_part valgrind_log_whole(const struct report *report, const GPtrArray *findings);

/* The report and the style are borrowed. */
struct valgrind_log *valgrind_log_new(const struct report *report,
                                      const struct output_options *options,
                                      const struct valgrind_style *style,
                                      const struct valgrind_part *part);
void valgrind_log_free(struct valgrind_log *log);

/* The sentence of the loss with this index, for g_free(). */
char *valgrind_log_loss_sentence(const struct valgrind_log *log, guint index);

/* What to call a frame's function, or NULL. */
const char *valgrind_log_function(const struct valgrind_log *log, const struct frame *frame);

/* Appends a record's suppression, as a file of them has it. */
void valgrind_log_write_rule(const struct valgrind_record *record, GString *out);

typedef void valgrind_writer(const struct valgrind_log *log, GString *out);
valgrind_writer valgrind_text_write, valgrind_xml_write;

#endif
