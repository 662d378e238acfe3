/* SPDX-License-Identifier: MIT */
/* The output formats: one writer each, over the same findings. */
#ifndef VGCL_OUTPUT_FORMAT_H
#define VGCL_OUTPUT_FORMAT_H

#include "model/report.h"

struct output_options {
    unsigned shown;          /* the verdicts to list, as bits */
    unsigned failing;        /* the verdicts that fail the command, as bits */
    bool growth_fails;       /* objects that piled up fail even if they were released in the end */
    bool device_memory;      /* the text has the tables of device memory even if none ran out */
    bool colour;             /* for text */
    const char *source_root; /* absolute; paths under this directory are written relative to it */
    const char *category;    /* for SARIF, or NULL */
};

typedef void report_writer(const struct report *report, const struct output_options *options,
                           GString *out);

#define FORMAT(id, name) report_writer write_##id;
#include "output/formats.def"

enum format_id {
#define FORMAT(id, name) FORMAT_##id,
#include "output/formats.def"
    FORMAT_COUNT
};

extern const struct format {
    const char *name;
    report_writer *writer;
} formats[FORMAT_COUNT];

/* A Markdown report for a driver's maker, about the driver's growth that a diff found. */
report_writer write_vendor_report;

/* NULL if there is no format of this name. */
report_writer *format_writer(const char *name);

/* The names of all formats, as in "text, json or html". Interned. */
const char *format_names(void);

/* The findings to list, in order, in a new array that does not own them. */
GPtrArray *format_select(const struct report *report, const struct output_options *options);

/* Whether a finding is only for information: objects piled up, but were all released. */
bool format_is_harmless(const struct finding *finding, const struct output_options *options);

/* Whether a finding makes the command fail. */
bool format_fails(const struct report *report, const struct finding *finding,
                  const struct output_options *options);

/* The frame's source file, relative to the source root if possible. For g_free(), or NULL. */
char *format_source_path(const struct frame *frame, const struct output_options *options);

/* The finding's id as users see it. */
struct id_text {
    char text[17];
};
struct id_text format_id(uint64_t id);

/* One finding as the text format has it, which JUnit quotes. */
void write_text_finding(const struct report *report, const struct finding *finding,
                        const struct output_options *options, GString *out);

/* Writes one line of a stack (of struct owned_frame), from frame `at`. Returns how many frames the
 * line stands for. */
guint write_text_frames(const GArray *stack, guint at, GString *out);

/* Writes a short form of a finding that is listed under another finding with the same cause. */
void write_text_follower(const struct report *report, const struct finding *finding,
                         const struct output_options *options, GString *out);

/*
 * The frames of the retains to list under the finding's headline, in a new array. Sets *label to
 * the words that go before each frame.
 */
GPtrArray *format_retains(const struct finding *finding, const char **label);

/* Such as "on the 51st of 100 calls from this line", for g_free(); NULL for a single call. */
char *format_occurrence(const struct finding *finding);

/* The finding's first line, after its place and label. For g_free(). */
char *format_headline(const struct report *report, const struct finding *finding);

#endif
