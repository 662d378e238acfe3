/* SPDX-License-Identifier: MIT */
/* The output formats: one writer each, over the same findings. */
#ifndef VGCL_OUTPUT_FORMAT_H
#define VGCL_OUTPUT_FORMAT_H

#include "model/report.h"

struct output_options {
    unsigned shown;          /* verdict bits */
    unsigned failing;        /* likewise */
    bool growth_fails;       /* even if the objects were released in the end */
    bool device_memory;      /* the text has its tables even if nothing ran out */
    bool colour;             /* for text */
    const char *source_root; /* absolute; paths under it are written relative to it */
    const char *category;    /* for SARIF, or NULL */
};

typedef void report_writer(const struct report *report, const struct output_options *options,
                           GString *out);

report_writer write_text, write_json, write_sarif, write_junit, write_html;
report_writer write_valgrind_xml, write_valgrind_text;

/* What to send to a driver's maker about the growth that a diff found in it. */
report_writer write_vendor_report;

/* NULL if there is no format of this name. */
report_writer *format_writer(const char *name);

/* All those names, as words for a sentence. Interned. */
const char *format_names(void);

/* The findings to list, in order, in a new array that does not own them. */
GPtrArray *format_select(const struct report *report, const struct output_options *options);

/* Whether it is listed only for information: objects piled up, and were all released. */
bool format_is_harmless(const struct finding *finding, const struct output_options *options);

/* Whether a finding makes the command fail. */
bool format_fails(const struct report *report, const struct finding *finding,
                  const struct output_options *options);

/* The site's source file, relative to the source root if it is under it. For g_free(), or NULL. */
char *format_source_path(const struct frame *frame, const struct output_options *options);

/* The finding's id as users see it. */
struct id_text {
    char text[17];
};
struct id_text format_id(uint64_t id);

/* One finding as the text format has it, which JUnit quotes. */
void write_text_finding(const struct report *report, const struct finding *finding,
                        const struct output_options *options, GString *out);

/* The line of the text format that starts at this struct owned_frame. Returns how many it has. */
guint write_text_frames(const GArray *stack, guint at, GString *out);

/* A finding in brief, for one that follows another with which it leaks. */
void write_text_follower(const struct report *report, const struct finding *finding,
                         const struct output_options *options, GString *out);

/* The retains worth showing beside the line that it leads with, in a new array, and what to call
 * each. */
GPtrArray *format_retains(const struct finding *finding, const char **label);

/* Such as "on the 51st of 100 calls from this line", for g_free(); NULL if there was but one. */
char *format_occurrence(const struct finding *finding);

/* The finding's first line, after its place and label. For g_free(). */
char *format_headline(const struct report *report, const struct finding *finding);

#endif
