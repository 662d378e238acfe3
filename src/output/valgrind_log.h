/* SPDX-License-Identifier: MIT */
/* Presents findings as a Memcheck log, with summaries that agree with its records. */
#ifndef VGCL_OUTPUT_VALGRIND_LOG_H
#define VGCL_OUTPUT_VALGRIND_LOG_H

#include "output/format.h"
#include "output/valgrind_record.h"

/* The choices that Valgrind's own options make. Pointers may be NULL; vectors end in NULL. */
struct valgrind_style {
    unsigned shown_leaks;
    unsigned error_leaks;
    bool quiet;
    bool no_leak_summary;
    bool mangled;
    bool suppressions; /* follow each record with a suppression for it */
    const char *comment;
    const char *markers[2];
    GPtrArray *path_prefixes; /* as --fullpath-after gives them */
    char **options;
    char **argv;
};

/* The findings that go in one log: all of a report's, or those of one process. */
struct valgrind_part {
    const GPtrArray *findings;     /* from valgrind_log_select() */
    const struct process *process; /* the process that the log is attributed to, or NULL */
    uint64_t pid;
    uint64_t parent_pid;
    bool is_main; /* the main log also reports gaps in coverage and what was set aside */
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

/* Returns the findings that are shown or that fail, in a new array that does not own them. */
GPtrArray *valgrind_log_select(const struct report *report, const struct output_options *options);

/* Returns a part with all these findings, attributed to the report's main process. */
struct valgrind_part valgrind_log_whole(const struct report *report, const GPtrArray *findings);

/* The report and the style are borrowed. */
struct valgrind_log *valgrind_log_new(const struct report *report,
                                      const struct output_options *options,
                                      const struct valgrind_style *style,
                                      const struct valgrind_part *part);
void valgrind_log_free(struct valgrind_log *log);

/* Returns Memcheck's "N bytes in M blocks are ..." for log->losses[index], for g_free(). */
char *valgrind_log_loss_sentence(const struct valgrind_log *log, guint index);

/* Returns the name of a frame's function, mangled if the style says so, or NULL. */
const char *valgrind_log_function(const struct valgrind_log *log, const struct frame *frame);

/* Appends a record's suppression, in the syntax of a suppression file. */
void valgrind_log_write_rule(const struct valgrind_record *record, GString *out);

typedef void valgrind_writer(const struct valgrind_log *log, GString *out);
valgrind_writer valgrind_text_write, valgrind_xml_write;

#endif
