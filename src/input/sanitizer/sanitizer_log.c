/* SPDX-License-Identifier: MIT */
#include "input/sanitizer/sanitizer_log.h"

#include "input/memcheck/text_syntax.h"
#include "input/sanitizer/interceptors.h"
#include "input/sanitizer/sanitizer_frame.h"
#include "input/sanitizer/sanitizer_message.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/keyed.h"
#include "util/limits.h"
#include "util/text.h"

#include <string.h>

enum state { BETWEEN_REPORTS, IN_ERROR, IN_LEAKS };

struct sanitizer_log {
    const struct reading *reading;
    GHashTable *transcripts; /* by pid */
    bool has_found;
    uint64_t undefined_count;
    const char *first_undefined;

    /* State of the report being read. Only a report's first line has a pid. */
    enum state state;
    struct transcript *transcript;
    const char *signal;
    uint64_t listed_blocks;
    GPtrArray *leaks; /* of struct record */
    bool is_fragment; /* the report's first line is missing, as in a paste */

    struct record *unexplained; /* a finished error, to which the tracker may yet add a detail */
    struct record *record;
    struct sanitizer_context context;
    GPtrArray *frames;
    bool allocates; /* the first of `frames` is the allocator's */
    int owner;      /* the index of the detail whose stack comes next, or one of these: */
};

enum { OWN_STACK = -1, UNWANTED_STACK = -2 };

uint64_t sanitizer_pid_of_log(const char *path)
{
    const char *name = text_base_name(path);

    return g_str_has_prefix(name, TRACK_SANITIZER_LOG ".")
               ? g_ascii_strtoull(name + strlen(TRACK_SANITIZER_LOG "."), NULL, 10)
               : 0;
}

static void *start(const struct reading *reading)
{
    struct sanitizer_log reader = {.reading = reading,
                                   .transcripts = keyed_new(NULL),
                                   .leaks = g_ptr_array_new(),
                                   .frames = g_ptr_array_new()};

    return g_memdup2(&reader, sizeof reader);
}

static struct transcript *transcript_of(struct sanitizer_log *reader, uint64_t pid)
{
    struct transcript *transcript = keyed_get(reader->transcripts, pid);

    if (!transcript) {
        transcript = transcript_new(reader->reading->run, reader->reading->source->name);
        transcript->process.pid = pid;
        transcript->process.memcheck.by_sanitizer = true;
        transcript->process.memcheck.finished = true;
        keyed_put(reader->transcripts, pid, transcript);
    }
    return transcript;
}

static void note_damage(struct sanitizer_log *reader, const char *cause)
{
    collector_damage(reader->reading->collector, reader->reading->source, cause);
}

static bool is_stack_of_heap(const struct sanitizer_log *reader)
{
    if (reader->owner != OWN_STACK)
        return reader->context.location != NULL;
    return reader->record->leak || reader->record->fault == FAULT_FREE;
}

static void end_stack(struct sanitizer_log *reader)
{
    GPtrArray *frames = reader->frames;
    guint depth = 0;

    if (!frames->len)
        return;
    interceptors_mark(frames, reader->allocates);
    /* Drop the frames beyond main, as Valgrind does. */
    while (depth < frames->len &&
           g_strcmp0(((const struct frame *)frames->pdata[depth++])->name, "main") != 0)
        continue;
    const struct stack *stack = stack_intern((void *)frames->pdata, depth);
    if (reader->owner == OWN_STACK)
        reader->record->stack = stack;
    else if (reader->owner != UNWANTED_STACK)
        reader->record->details[reader->owner].stack = stack;
    reader->owner = UNWANTED_STACK;
    g_ptr_array_set_size(frames, 0);
}

static bool is_trackers_probe(const struct record *record)
{
    const struct stack *stack = record->stack;

    for (unsigned i = 0; record->fault == FAULT_ACCESS && stack && i < stack->depth; i++) {
        const char *object = stack->frames[i]->object;
        if (g_strcmp0(object, SANITIZER_RUNTIME) != 0)
            return object && g_str_has_prefix(text_base_name(object), TRACK_LIBRARY);
    }
    return false;
}

/* Adds a fatal access as two records, the access and the crash, as Memcheck does. */
static void add_error(struct sanitizer_log *reader, struct record *record)
{
    const struct stack *stack = record->stack;
    bool crash_follows = reader->signal && record->fault != FAULT_CRASH;

    if (is_trackers_probe(record))
        sanitizer_make_client_check(record);
    transcript_add(reader->transcript, record, (struct loss_position){0, 0});
    if (reader->signal)
        transcript_read_signal(reader->transcript, reader->signal, true);
    if (!crash_follows)
        return;
    struct record *crash = record_new();
    message_describe_signal(crash, reader->signal);
    crash->stack = stack;
    transcript_add(reader->transcript, crash, (struct loss_position){0, 0});
}

static void add_unexplained(struct sanitizer_log *reader)
{
    if (reader->unexplained)
        add_error(reader, g_steal_pointer(&reader->unexplained));
}

static void end_record(struct sanitizer_log *reader)
{
    if (!reader->record)
        return;
    end_stack(reader);
    struct record *record = g_steal_pointer(&reader->record);
    if (record->leak) {
        reader->listed_blocks += record->tally.count;
        g_ptr_array_add(reader->leaks, record);
    } else {
        reader->unexplained = record;
    }
    g_free(reader->context.location);
    reader->context = (struct sanitizer_context){0};
}

static void begin_record(struct sanitizer_log *reader, struct record *record)
{
    end_record(reader);
    add_unexplained(reader);
    reader->record = record;
    reader->owner = OWN_STACK;
}

/* The report does not say which direct leak holds an indirect leak, so each may hold them all. */
static void add_leaks(struct sanitizer_log *reader)
{
    /* Numbered afresh, so that a later check of the same process replaces an earlier one. */
    struct loss_position position = {0, reader->leaks->len};
    uint64_t indirect_bytes = 0;

    FOR_EACH(const struct record, record, reader->leaks)
        indirect_bytes += record->leak == LEAK_INDIRECT ? record->tally.bytes : 0;
    FOR_EACH(struct record, record, reader->leaks) {
        record->tally.indirect_bytes = record->leak == LEAK_DEFINITE ? indirect_bytes : 0;
        position.number++;
        transcript_add(reader->transcript, record, position);
    }
    g_ptr_array_set_size(reader->leaks, 0);
}

static void end_report(struct sanitizer_log *reader, bool whole)
{
    if (reader->state == BETWEEN_REPORTS)
        return;
    end_record(reader);
    add_leaks(reader);
    if (!whole && !reader->is_fragment)
        note_damage(reader, "the sanitizer's report stops before its summary");
    reader->state = BETWEEN_REPORTS;
}

static void begin_report(struct sanitizer_log *reader, uint64_t pid, enum state state)
{
    end_report(reader, false);
    add_unexplained(reader);
    reader->transcript = transcript_of(reader, pid);
    reader->state = state;
    reader->signal = NULL;
    reader->listed_blocks = 0;
    reader->is_fragment = false;
}

/* "SUMMARY: AddressSanitizer: 72 byte(s) leaked in 1 allocation(s)." */
static void read_summary(struct sanitizer_log *reader, const char *summary)
{
    const char *count = strstr(summary, " leaked in ");

    end_report(reader, true);
    if (!count)
        return;
    count += strlen(" leaked in ");
    uint64_t blocks = text_read_number(&count);
    if (blocks > reader->listed_blocks)
        coverage_note(&reader->transcript->process.host_memory, GAP_SANITIZER_UNLISTED,
                      text_count(blocks - reader->listed_blocks).text);
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *why_it_failed(const char *text)
{
    if (after(text, "LeakSanitizer has encountered a fatal error"))
        return "LeakSanitizer could not look for leaks, as happens under a debugger or where "
               "ptrace is forbidden";
    if (after(text, "Shadow memory range interleaves") ||
        after(text, "ASan runtime does not come first") ||
        after(text, "ReserveShadowMemoryRange failed"))
        return "AddressSanitizer could not start; it cannot run under Valgrind, so give vgcl run "
               "--native";
    return after(text, "AddressSanitizer CHECK failed") ||
                   after(text, "ERROR: AddressSanitizer failed")
               ? text
               : NULL;
}

/* Handles a line with a pid marker. Returns false if it is not a known message of a sanitizer. */
static bool read_marked(struct sanitizer_log *reader, uint64_t pid, const char *text)
{
    const char *error = after(text, "ERROR: AddressSanitizer: ");

    if (!error)
        error = after(text, "ERROR: LeakSanitizer: ");
    if (error && after(error, "detected memory leaks")) {
        begin_report(reader, pid, IN_LEAKS);
    } else if (error) {
        begin_report(reader, pid, IN_ERROR);
        begin_record(reader, sanitizer_describe_error(error, &reader->signal));
    } else if (strcmp(text, "ABORTING") == 0 && keyed_get(reader->transcripts, pid)) {
        end_report(reader, true);
        transcript_of(reader, pid)->process.memcheck.aborted = true;
    } else if (after(text, TRACK_ERROR_MARKER) && reader->reading->run) {
        add_unexplained(reader);
        transcript_read_client_message(transcript_of(reader, pid), text);
    } else if (after(text, TRACK_BLOCK_MARKER) && reader->reading->run) {
        if (reader->unexplained)
            message_add_detail(reader->unexplained, text);
    } else if (why_it_failed(text)) {
        note_damage(reader, intern(why_it_failed(text)));
    } else if ((after(text, "ERROR: ") || after(text, "WARNING: ")) &&
               strstr(text, "Sanitizer: ") && !strstr(text, "AddressSanitizer")) {
        note_damage(reader, intern_printf("vgcl cannot judge this report: %.100s", text));
    } else {
        return false;
    }
    return true;
}

static void add_frame(struct sanitizer_log *reader, char *address, unsigned number)
{
    if (!number)
        end_stack(reader);
    if (reader->owner == UNWANTED_STACK)
        return;
    if (!reader->frames->len)
        reader->allocates = !number && is_stack_of_heap(reader);
    if (reader->frames->len == LIMIT_FRAMES)
        source_fail(reader->reading->source, "stack has more frames than the limit of %d",
                    LIMIT_FRAMES);
    else
        g_ptr_array_add(reader->frames, (void *)sanitizer_parse_frame(address));
}

static bool read_within_report(struct sanitizer_log *reader, char *line)
{
    unsigned number = 0;
    char *address = sanitizer_find_frame(line, &number);
    const char *summary = strstr(line, "SUMMARY: ");

    if (address && reader->record) {
        add_frame(reader, address, number);
    } else if (summary && strstr(summary, "Sanitizer: ")) {
        read_summary(reader, summary);
    } else if (reader->state == IN_ERROR) {
        if (strstr(line, "This frame has "))
            end_stack(reader);
        const struct detail *detail =
            sanitizer_describe_line(reader->record, &reader->context, line);
        if (detail || strstr(line, " created by T")) {
            end_stack(reader);
            reader->owner = detail ? (int)(detail - reader->record->details) : UNWANTED_STACK;
        }
    } else {
        return false;
    }
    return true;
}

/* Handles sanitizer lines that have no pid, or that belong to a report whose start was cut off. */
static bool read_stray(struct sanitizer_log *reader, char *line)
{
    char *error = strstr(line, "ERROR: AddressSanitizer: ");
    const char *summary = strstr(line, "SUMMARY: ");

    if (!strstr(line, "Sanitizer"))
        return false;
    if (error)
        return read_marked(reader, 0, g_strchomp(error));
    if (strstr(line, "Sanitizer: CHECK failed") || strstr(line, "Sanitizer: nested bug"))
        note_damage(reader, intern_printf("the sanitizer failed: %.100s", line));
    else if (summary && reader->state == BETWEEN_REPORTS &&
             !strstr(summary, "UndefinedBehaviorSanitizer"))
        note_damage(reader,
                    intern_printf("vgcl has no report that it can judge for: %.100s", summary));
    else
        return false;
    return true;
}

/* "FILE:LINE:COLUMN: runtime error: ...", or without a source "(OBJECT+0xOFFSET): ..." */
static bool read_undefined(struct sanitizer_log *reader, const char *line)
{
    const char *end = strstr(line, ": runtime error: ");
    const char *start = end;

    if (!end || end == line || !(g_ascii_isdigit(end[-1]) || strchr(")>", end[-1])))
        return false;
    while (start > line && !strchr("/( ", start[-1]))
        start--;
    if (!reader->undefined_count++)
        reader->first_undefined =
            intern_printf("%.*s", (int)MIN(end - start - (end[-1] == ')'), 100), start);
    return true;
}

/*
 * UndefinedBehaviorSanitizer's messages have no pid. Outside a saved run, they count only if the
 * file also has a sanitizer's report.
 */
static void add_undefined(struct sanitizer_log *reader)
{
    const struct reading *reading = reader->reading;
    uint64_t pid = reading->run ? sanitizer_pid_of_log(reading->source->name) : 0;

    if (!reader->undefined_count || (!pid && !reader->transcript))
        return;
    struct transcript *transcript = pid ? transcript_of(reader, pid) : reader->transcript;
    transcript->process.memcheck.undefined_count = reader->undefined_count;
    transcript->process.memcheck.first_undefined = reader->first_undefined;
}

static bool read_line(struct sanitizer_log *reader, char *line)
{
    struct text_marker marker;
    bool marked = text_find_marker(line, &marker) && marker.sign == '=';

    /* Valgrind puts a space after its marker, and the sanitizers do not. */
    if (marked && (!*marker.end || *marker.end == ' '))
        return false;
    if (marked && read_marked(reader, marker.pid, g_strchomp(marker.end)))
        return true;
    if (read_undefined(reader, line) || read_stray(reader, line))
        return true;
    struct record *leak = sanitizer_describe_leak(line);
    if (!leak)
        return reader->state != BETWEEN_REPORTS && read_within_report(reader, g_strchomp(line));
    if (reader->state != IN_LEAKS) {
        begin_report(reader, 0, IN_LEAKS);
        reader->is_fragment = true;
    }
    begin_record(reader, leak);
    return true;
}

static bool take(void *state, char *line, bool terminated G_GNUC_UNUSED)
{
    struct sanitizer_log *reader = state;
    bool taken = read_line(reader, line);

    reader->has_found |= taken;
    return taken;
}

static bool has_found(const void *state)
{
    return ((const struct sanitizer_log *)state)->has_found;
}

static void finish(void *state)
{
    struct sanitizer_log *reader = state;

    end_report(reader, false);
    add_unexplained(reader);
    add_undefined(reader);
    g_autoptr(GList) transcripts = g_hash_table_get_values(reader->transcripts);

    for (const GList *at = transcripts; at; at = at->next) {
        struct transcript *transcript = at->data;
        transcript->process.memcheck.last_line = source_line_number(reader->reading->source);
        collector_add(reader->reading->collector, transcript);
    }
    g_hash_table_unref(reader->transcripts);
    g_ptr_array_unref(reader->leaks);
    g_ptr_array_unref(reader->frames);
    g_free(reader);
}

const struct line_reader sanitizer_log_reader = {start, take, has_found, NULL, finish};
