/* SPDX-License-Identifier: MIT */
#include "input/readers.h"

#include "input/lines.h"
#include "input/memcheck/text_log.h"
#include "input/memcheck/xml_log.h"
#include "input/other_xml.h"
#include "input/sanitizer/sanitizer_log.h"
#include "tracker/log_format.h"
#include "util/diag.h"
#include "util/pattern.h"
#include "util/text.h"

#include <elf.h>

/* Memcheck's reader comes last, as it takes every line that is left. */
static const struct line_reader *const line_readers[] = {&sanitizer_log_reader, &text_log_reader,
                                                         NULL};

static void read_text(const struct reading *reading)
{
    lines_read(reading, line_readers);
}

static bool may_be_text(const struct source *source)
{
    return !xml_log_starts(source);
}

/* The readers take turns with a file, since a log may follow other output or another log. */
static const struct reader {
    bool (*wants)(const struct source *source); /* NULL if the reader takes anything */
    void (*read)(const struct reading *reading);
} readers[] = {
    {other_xml_starts, other_xml_skip},
    {may_be_text, read_text},
    {NULL, xml_log_read},
};

/* What damage to report if no reader finds anything in the file; NULL if it need not be a log. */
static const char *why_a_lost_log(const struct input_file *file, struct source *source)
{
    const size_t shortest_start = 64;

    /* A process killed at its start leaves a log that is empty or barely begun. */
    if (!source_need(source, shortest_start) &&
        (source->length ? xml_log_is_barely_begun(source)
                        : !file->named && pattern_found("\\.xml(\\.gz)?$", file->path)))
        return "the log stops before it has begun";
    if (source->length && !*source->data && !file->named &&
        pattern_found("\\.(xml|log)(\\.gz)?$", file->path))
        return "the log has been overwritten with NUL bytes";
    /* A sanitizer also writes mere warnings to its log. */
    return file->run && !g_str_has_prefix(text_base_name(file->path), TRACK_SANITIZER_LOG)
               ? "not a Memcheck log any more"
               : NULL;
}

/* Archives, executables and core dumps may contain the text of a log, but are not logs. */
static bool is_passed_over(struct input_file *file, const struct source *source)
{
    if (g_str_has_prefix(source->data, "PK\3\4"))
        file->skipped = "a zip archive";
    return file->skipped || g_str_has_prefix(source->data, ELFMAG);
}

void readers_read(struct input_file *file, struct collector *collector)
{
    struct source *source = source_open(file->path, &file->error);
    const struct reading reading = {source, collector, file->run};

    if (!source)
        return;
    source->lenient = !file->named && !file->run;
    if (source->lenient && is_passed_over(file, source)) {
        source_close(source, NULL);
        return;
    }
    const char *loss = why_a_lost_log(file, source);
    if (file->named && !source->length && !source->cut)
        fail(&source->error, "%s: the log is empty; did Valgrind run, and without -q?",
             source->name);
    for (size_t turn = 0; !source->error && source_need(source, 1); turn++) {
        const struct reader *reader = &readers[turn % G_N_ELEMENTS(readers)];
        if (!reader->wants || reader->wants(source))
            reader->read(&reading);
    }
    file->found = collector_has_log_of(collector, source);

    if (source->foreign)
        file->skipped = file->found ? "in part another tool's log" : "another tool's log";
    if (source->cut && (file->found || file->named || loss))
        loss = "the gzip data is cut short or corrupt";
    else if (file->found)
        loss = NULL;
    if (loss)
        collector_damage(collector, source, loss);
    file->found |= loss != NULL;
    if (file->named && !file->found)
        fail(&source->error, "%s: not a Memcheck log, in XML or in text, nor a sanitizer's report",
             source->name);
    source_close(source, &file->error);
}
