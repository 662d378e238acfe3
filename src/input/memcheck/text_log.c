/* SPDX-License-Identifier: MIT */
#include "input/memcheck/text_log.h"

#include "input/memcheck/frame_cache.h"
#include "input/memcheck/text_syntax.h"
#include "util/limits.h"
#include "util/pattern.h"
#include "util/text.h"

#include <string.h>

#define MOST_IDLE_MESSAGES 250000
#define MEMCHECK_BANNER "Memcheck, a memory error detector"

/* The lines of one process. Lines of other processes may come between them. */
struct stream {
    struct transcript *transcript;
    bool announced; /* a banner was seen, so a summary should follow */
    bool summarised;
    bool cut;
    bool gave_up;
    bool distinctive; /* has a message that no other Valgrind tool would write */
    bool foreign;     /* written by a Valgrind tool other than Memcheck */
    bool substantial; /* has a message that only Valgrind writes */

    GString *sentence; /* the last line, which opens a record if a stack follows */
    struct record *record;
    struct loss_position position;
    bool stopping;    /* the record is a signal that is no crash */
    uint64_t repeats; /* from "N errors in context": the next record was printed before */
    GPtrArray *frames;
};

/* The unmarked text since the last marked line: the program's output, or prose in a pasted log. */
struct interlude {
    bool blank;
    bool prose;
    GString *opening; /* the last line, less any cut marker, if it opens a record */
};

struct text_log {
    struct source *source;
    struct collector *collector;
    const struct run *run;
    struct frame_cache *cache;
    GHashTable *streams; /* pid -> struct stream */
    struct pattern *used_suppression;
    struct pattern *list_of_paths; /* matches the output of "whereis valgrind" */
    struct interlude interlude;
    bool line_ended;
    bool any_marker;
    bool any_banner;
    bool found;
    unsigned idle_messages; /* lines with a marker or an address, before a log was found */

    /* The stack that a generated suppression would now describe, and its next frame's index. */
    const struct stack *last_stack;
    unsigned symbols_seen;
};

static void end_stack(struct stream *stream)
{
    struct record *record = stream->record;

    if (!stream->frames->len)
        return;
    const struct stack *stack = stack_intern((void *)stream->frames->pdata, stream->frames->len);
    g_ptr_array_set_size(stream->frames, 0);
    if (!record->stack)
        record->stack = stack;
    else if (record->detail_count && !record->details[record->detail_count - 1].stack)
        record->details[record->detail_count - 1].stack = stack;
}

static void end_record(struct text_log *reader, struct stream *stream)
{
    if (!stream->record)
        return;
    end_stack(stream);
    struct record *record = g_steal_pointer(&stream->record);
    reader->last_stack = record->stack;
    reader->symbols_seen = 0;
    if (stream->stopping || (!record->stack && record->fault != FAULT_CRASH))
        record_free(record);
    else if (stream->repeats && !record->leak)
        transcript_recount(stream->transcript, record, stream->repeats);
    else
        transcript_add(stream->transcript, record, stream->position);
    stream->repeats = 0;
    stream->stopping = false;
}

static void begin_record(struct stream *stream, const char *kind, const char *sentence)
{
    stream->record = record_new();
    stream->position = message_describe(stream->record, kind, sentence);
}

/* "Process terminating with default action of signal 11 (SIGSEGV): dumping core" */
static void begin_signal(struct stream *stream, const char *text)
{
    const char *open = strchr(text, '(');
    g_autofree char *name = open ? g_strndup(open + 1, strcspn(open + 1, ")")) : NULL;

    const char *signal = name ? name : "a signal";
    stream->record = record_new();
    stream->stopping = !message_describe_signal(stream->record, signal);
    transcript_read_signal(stream->transcript, signal, !stream->stopping);
    stream->substantial = true;
}

static void add_frame(struct text_log *reader, struct stream *stream, char *text)
{
    const char *sentence = stream->sentence->str;

    /* Keep errors of kinds that only a newer Valgrind has, but not warnings with stacks. */
    if (!stream->record && *text == 'a' && g_ascii_isupper(*sentence) &&
        g_ascii_strncasecmp(sentence, "warning", 7) != 0 && !g_str_has_suffix(sentence, ":"))
        begin_record(stream, "Unknown", sentence);
    g_string_truncate(stream->sentence, 0);
    if (!stream->record)
        return;
    if (*text == 'a')
        end_stack(stream);
    if (stream->frames->len == LIMIT_FRAMES) {
        source_fail(reader->source, "stack has more frames than the limit of %d", LIMIT_FRAMES);
        return;
    }
    const struct frame **slot = frame_cache_slot(reader->cache, text + 3, strlen(text + 3));
    if (!*slot)
        *slot = text_parse_frame(text);
    g_ptr_array_add(stream->frames, (void *)*slot);
    stream->substantial = true;
}

static void end_stream(struct text_log *reader, struct stream *stream)
{
    struct process *process = &stream->transcript->process;

    /* A record still open means that the log was cut, or the paste ends here. Keep the record. */
    stream->cut |= stream->record != NULL;
    end_record(reader, stream);

    process->memcheck.last_line = source_line_number(reader->source);
    process->forked = !stream->announced && reader->any_banner;
    stream->transcript->maybe_forked = stream->announced && process->parent_pid;
    /* With -q there is neither banner nor summary. */
    process->memcheck.finished |=
        !stream->announced && !stream->cut && !(process->forked && process->memcheck.reached_exit);
    /* Another tool's fork has no banner either, so a mixed file needs a sign of Memcheck. */
    if (stream->substantial && !stream->foreign &&
        (!reader->source->foreign || stream->announced || stream->distinctive ||
         process->memcheck.reached_exit)) {
        reader->found = true;
        collector_add(reader->collector, stream->transcript);
    } else {
        transcript_free(stream->transcript);
    }
    g_string_free(stream->sentence, TRUE);
    g_ptr_array_unref(stream->frames);
    g_free(stream);
}

static struct stream *find_stream(struct text_log *reader, uint64_t pid)
{
    struct stream *stream = g_hash_table_lookup(reader->streams, &pid);

    if (!stream) {
        stream = g_new0(struct stream, 1);
        stream->transcript = transcript_new(reader->run, reader->source->name);
        stream->transcript->process.pid = pid;
        stream->sentence = g_string_new(NULL);
        stream->frames = g_ptr_array_new();
        g_hash_table_insert(reader->streams, &stream->transcript->process.pid, stream);
    }
    return stream;
}

static struct stream *restart_stream(struct text_log *reader, struct stream *stream)
{
    uint64_t pid = stream->transcript->process.pid;

    if (!stream->substantial && !stream->foreign)
        return stream;
    g_hash_table_remove(reader->streams, &pid);
    end_stream(reader, stream);
    return find_stream(reader, pid);
}

/* A second banner for one pid is an exec, or another run in a container. */
static void begin_process(struct text_log *reader, struct stream *stream)
{
    stream = restart_stream(reader, stream);
    stream->announced = stream->substantial = reader->any_banner = true;
}

static bool is_other_tool(const char *text)
{
    static const char *const tools[] = {"Helgrind, ",   "drd, ",  "Massif, ", "Callgrind, ",
                                        "Cachegrind, ", "DHAT, ", "Lackey, ", "Nulgrind, "};

    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (g_str_has_prefix(text, tools[i]))
            return true;
    return false;
}

static void note_giving_up(struct text_log *reader, struct stream *stream, const char *text)
{
    if (!stream->gave_up)
        collector_damage(reader->collector, reader->source,
                         intern_printf("Valgrind gave up: %s", message_giving_up(text)));
    stream->gave_up = true;
}

static void read_summary(struct transcript *transcript, const char *text)
{
    static const struct {
        enum leak_kind which;
        const char *opening;
        const char *before_count;
    } lines[] = {
        {LEAK_DEFINITE, "definitely lost: ", " bytes in "},
        {LEAK_POSSIBLE, "possibly lost: ", " bytes in "},
        {LEAK_REACHABLE, "still reachable: ", " bytes in "},
        {LEAK_NONE, "ERROR SUMMARY: ", " from "},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        const char *count =
            g_str_has_prefix(text, lines[i].opening) ? strstr(text, lines[i].before_count) : NULL;
        if (count) {
            count += strlen(lines[i].before_count);
            transcript_read_summary(transcript, lines[i].which, text_read_number(&count));
        }
    }
    if (g_str_has_prefix(text, "ERROR SUMMARY: ") || g_str_has_prefix(text, "suppressed: ")) {
        const char *count = strstr(text, "suppressed: ");
        transcript->process.memcheck.may_have_suppressed |=
            count && count[strlen("suppressed: ")] > '0';
    }
    if (g_str_has_prefix(text, "For a detailed leak analysis"))
        coverage_note(&transcript->process.host_memory, GAP_NO_LEAK_CHECK, NULL);
}

/* Handles a line that Valgrind writes between records. Returns false for any other line. */
static bool read_status(struct text_log *reader, struct stream *stream, const char *text)
{
    struct transcript *transcript = stream->transcript;

    if (g_str_has_prefix(text, MEMCHECK_BANNER)) {
        end_record(reader, stream);
        begin_process(reader, stream);
        return true;
    }
    read_summary(transcript, text);
    bool race =
        g_str_has_prefix(text, "Possible data race") || g_str_has_prefix(text, "Conflicting ");
    if (race || is_other_tool(text)) {
        const char *tool = race ? "Helgrind or DRD" : text;
        /* Earlier lines with this pid may be Memcheck's, run with -q. */
        stream = race ? stream : restart_stream(reader, stream);
        stream->foreign = true;
        collector_refuse_tool(reader->source, tool, strcspn(tool, ","));
        return true;
    }
    if (message_giving_up(text))
        note_giving_up(reader, stream, text);
    else if (g_str_has_prefix(text, "More than ") && strstr(text, "not reporting any more"))
        collector_damage(reader->collector, reader->source,
                         "Valgrind stopped reporting errors; rerun with --error-limit=no");
    else if (g_str_has_prefix(text, "HEAP SUMMARY:"))
        transcript->process.memcheck.reached_exit = true;
    else if (g_str_has_prefix(text, "ERROR SUMMARY:"))
        transcript->process.memcheck.finished = stream->summarised = true;
    else if (g_str_has_prefix(text, "LEAK SUMMARY:"))
        transcript->process.memcheck.finished = stream->summarised;
    else
        return false;
    end_record(reader, stream);
    stream->substantial = true;
    return true;
}

static void read_sentence(struct text_log *reader, struct stream *stream, const char *text)
{
    const char *kind = message_kind(text);
    bool signal = g_str_has_prefix(text, "Process terminating with");
    bool reprint = g_ascii_isdigit(*text) && strstr(text, " errors in context ");

    if (!*text || kind || signal || reprint)
        end_record(reader, stream);
    if (kind) {
        begin_record(stream, kind, text);
        stream->distinctive = true;
        if (stream->record->leak && !message_has_counts(text)) {
            stream->record->tally.count = MAX(stream->record->tally.count, 1);
            if (stream->announced && reader->line_ended)
                collector_damage(reader->collector, reader->source,
                                 "a loss record without its counts");
        }
        /* Before Valgrind 3.5, the error summary came before the leaks. */
        if (stream->record->leak && !stream->repeats)
            stream->transcript->process.memcheck.finished = false;
    } else if (signal) {
        begin_signal(stream, text);
    } else if (reprint) {
        const char *number = text;
        stream->repeats = text_read_number(&number);
    } else if (!stream->record) {
        transcript_read_banner(stream->transcript, text);
        g_string_assign(stream->sentence, text);
    } else if (stream->record->fault == FAULT_CRASH && stream->frames->len) {
        /* What follows a crash's stack is general advice. */
        end_record(reader, stream);
    } else {
        end_stack(stream);
        message_add_detail(stream->record, text);
    }
}

/* A paste may begin in the middle of a record's first line, and quote frames after some prose. */
static void end_interlude(struct text_log *reader, struct stream *stream, const char *text)
{
    struct interlude *interlude = &reader->interlude;

    /* In a whole log, another process may print a line in the middle of a stack. */
    if (interlude->prose && (interlude->blank || !stream->announced) && stream->frames->len &&
        text_is_frame(text))
        end_record(reader, stream);
    if (interlude->opening->len && text_is_frame(text) && *text == 'a' &&
        (!stream->record || stream->frames->len))
        read_sentence(reader, stream, interlude->opening->str);
    interlude->blank = interlude->prose = false;
    g_string_truncate(interlude->opening, 0);
}

static void count_idle_message(struct text_log *reader)
{
    if (!reader->found && ++reader->idle_messages > MOST_IDLE_MESSAGES)
        source_fail(
            reader->source,
            "not a Memcheck log: none of the first %d lines with a pid or an address is Memcheck's",
            MOST_IDLE_MESSAGES);
}

static void read_message(struct text_log *reader, uint64_t pid, char *text)
{
    struct stream *stream = find_stream(reader, pid);

    text = text_trim(text);
    /* An empty last line seems to close the record, but may be a frame line that was cut off. */
    if (!*text && stream->announced && !reader->line_ended)
        return;
    /* Drop a truncated frame, which would name the wrong place. */
    if (stream->announced && !reader->line_ended && stream->record && !text_is_whole(text))
        return;
    if (stream->foreign && !g_str_has_prefix(text, MEMCHECK_BANNER)) {
        if (g_str_has_prefix(text, "ERROR SUMMARY:"))
            restart_stream(reader, stream);
        return;
    }
    if (reader->any_marker)
        end_interlude(reader, stream, text);
    if (text_is_frame(text))
        add_frame(reader, stream, text);
    else if (!read_status(reader, stream, text))
        read_sentence(reader, stream, text);
    stream = find_stream(reader, pid);
    reader->found |= stream->substantial && !stream->foreign;
    if (reader->any_marker)
        count_idle_message(reader);
}

/* A generated suppression has no marker. Its lines give the mangled names of the last stack. */
static void read_suppression_line(struct text_log *reader, char *text)
{
    const struct stack *stack = reader->last_stack;
    char *function = strstr(text, "   fun:");

    if (!stack || reader->symbols_seen >= stack->depth || (!function && !strstr(text, "   obj:")))
        return;
    if (function)
        frame_learn_symbol(stack->frames[reader->symbols_seen], text_trim(function + 7));
    reader->symbols_seen++;
}

static void extend_interlude(struct interlude *interlude, const char *trimmed)
{
    const char *rest = text_skip_cut_marker(trimmed);

    interlude->blank |= !*trimmed;
    interlude->prose |= text_is_prose(trimmed);
    if (*trimmed)
        g_string_assign(interlude->opening, message_kind(rest) ? rest : "");
}

static void read_unmarked(struct text_log *reader, char *text)
{
    if (g_str_has_prefix(text, "valgrind: ") &&
        pattern_search(reader->list_of_paths, text) != PATTERN_MATCH) {
        collector_damage(reader->collector, reader->source, text);
        reader->found = true;
        return;
    }
    if (reader->any_marker)
        read_suppression_line(reader, text);
    text = text_trim(text);
    /* A paste may have lost all markers. Only a known sentence and a stack make it a log. */
    struct stream *bare = reader->any_marker ? NULL : find_stream(reader, 0);
    if (bare && (bare->record || message_kind(text)))
        read_message(reader, 0, text);
    else if (text_is_frame(text))
        count_idle_message(reader);
    extend_interlude(&reader->interlude, text);
}

/* " used_suppression:      3 NAME FILE:LINE", and more for a leak. The name may have spaces. */
static void read_used_suppression(struct text_log *reader, uint64_t pid, const char *text)
{
    if (!g_str_has_prefix(text, " used_suppression:"))
        return;
    const char *name = pattern_capture(reader->used_suppression, "name", text);

    if (name)
        collector_note_suppression(reader->collector, name);
    find_stream(reader, pid)->transcript->process.memcheck.names_suppressions = true;
}

/* A line holds several messages if a pasted log has lost its line breaks. */
static bool take(void *state, char *line, bool terminated)
{
    struct text_log *reader = state;
    struct text_marker marker;
    struct text_marker next;
    bool more = text_find_marker(line, &next);

    if (!more)
        read_unmarked(reader, line);
    while (more && collector_has_room(reader->source) && !reader->source->error) {
        marker = next;
        more = text_find_marker(marker.end, &next);
        while (more && next.pid != marker.pid &&
               !g_hash_table_contains(reader->streams, &next.pid) && next.start[-1] != ' ')
            more = text_find_marker(next.end, &next);
        if (more)
            *next.start = '\0';
        reader->line_ended = more || terminated;
        if (marker.sign == '=') {
            reader->any_marker = true;
            read_message(reader, marker.pid, marker.end);
        } else if (marker.sign == '-') {
            read_used_suppression(reader, marker.pid, marker.end);
        } else {
            g_string_truncate(find_stream(reader, marker.pid)->sentence, 0);
        }
    }
    return true;
}

static void *start(const struct reading *reading)
{
    struct text_log reader = {
        .source = reading->source,
        .collector = reading->collector,
        .run = reading->run,
        .cache = frame_cache_new(),
        .used_suppression =
            pattern_new_built_in(": +\\d+ (?<name>.+) \\S+:\\d+( suppressed: |\\s*$)"),
        .list_of_paths = pattern_new_built_in("^valgrind:( /[^ :]+)+\\s*$"),
        .interlude.opening = g_string_new(NULL),
        .streams = g_hash_table_new(g_int64_hash, g_int64_equal),
    };

    return g_memdup2(&reader, sizeof reader);
}

static bool has_begun(const void *state)
{
    return ((const struct text_log *)state)->any_marker;
}

static bool has_found(const void *state)
{
    return ((const struct text_log *)state)->found;
}

static void finish(void *state)
{
    struct text_log *reader = state;
    g_autoptr(GList) streams = g_hash_table_get_values(reader->streams);

    g_hash_table_unref(reader->streams);
    for (GList *stream = streams; stream; stream = stream->next)
        end_stream(reader, stream->data);
    pattern_free(reader->used_suppression);
    pattern_free(reader->list_of_paths);
    g_string_free(reader->interlude.opening, TRUE);
    frame_cache_free(reader->cache);
    g_free(reader);
}

const struct line_reader text_log_reader = {start, take, has_found, has_begun, finish};
