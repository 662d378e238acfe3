/* SPDX-License-Identifier: MIT */
#include "input/memcheck/xml_log.h"

#include "input/memcheck/xml_record.h"
#include "input/memcheck/xml_split.h"
#include "input/skim.h"
#include "util/pattern.h"
#include "util/text.h"

#include <string.h>

struct document {
    struct transcript *transcript;
    GHashTable *errors; /* <unique> -> struct record; NULL once its count is read */
    bool opened;        /* the <valgrindoutput> start tag was seen */
    bool running;       /* RUNNING was seen; a fork's document lacks that status */
    bool headed;
    bool foreign; /* written by a Valgrind tool other than Memcheck */
    bool ending;  /* FINISHED was seen since the last closing tag */
};

struct reader {
    struct source *source;
    struct collector *collector;
    const struct run *run;
    struct xml_parser *parser;
    struct xml_record_reader *records;
    GPtrArray *open;         /* of struct document: processes that share a descriptor nest */
    struct document *closed; /* the last to close; a fork that shares the file may add to it */
    bool recovering;         /* inside the remains of a damaged record */
    bool found;
};

static void hand_over(struct reader *reader, struct document *document)
{
    if (!document)
        return;
    struct process *process = &document->transcript->process;
    process->forked = document->headed && !document->running && process->parent_pid;
    process->memcheck.last_line = source_line_number(reader->source);
    if (document->foreign)
        transcript_free(document->transcript);
    else
        collector_add(reader->collector, document->transcript);
    g_hash_table_unref(document->errors);
    g_free(document);
}

static struct document *open_document(struct reader *reader)
{
    struct document *document = g_new0(struct document, 1);

    hand_over(reader, g_steal_pointer(&reader->closed));
    document->transcript = transcript_new(reader->run, reader->source->name);
    document->errors = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_ptr_array_add(reader->open, document);
    reader->found = true;
    return document;
}

/* Returns the document that content now belongs to. A pasted fragment opens one without a tag. */
static struct document *current(struct reader *reader)
{
    if (!reader->open->len && reader->closed) {
        reader->closed->transcript->process.memcheck.finished = false;
        g_ptr_array_add(reader->open, g_steal_pointer(&reader->closed));
    }
    return reader->open->len ? reader->open->pdata[reader->open->len - 1] : open_document(reader);
}

static void close_document(struct reader *reader)
{
    struct document *document = current(reader);

    document->transcript->process.memcheck.finished =
        document->ending || document->transcript->process.memcheck.reached_exit;
    document->ending = false;
    if (!document->opened)
        collector_damage(reader->collector, reader->source, "the start of this log is missing");
    g_ptr_array_set_size(reader->open, (gint)reader->open->len - 1);
    hand_over(reader, reader->closed);
    reader->closed = document;
}

static void note_damage(struct reader *reader, const char *cause)
{
    if (!reader->source->error)
        collector_damage(reader->collector, reader->source, cause);
    reader->recovering = true;
}

static bool read_record(struct reader *reader, size_t length)
{
    struct xml_record parsed;

    if (!xml_record_read(reader->records, reader->source, length, &parsed))
        return false;
    struct document *document = current(reader);
    if (parsed.signal)
        transcript_read_signal(document->transcript, parsed.signal, parsed.crash);
    if (parsed.lacks_counts)
        collector_damage(reader->collector, reader->source, "a loss record without its counts");
    if (parsed.signal && !parsed.crash) {
        record_free(parsed.record);
        return true;
    }
    struct record *record = transcript_add(document->transcript, parsed.record, parsed.position);
    if (!record->leak && !parsed.signal)
        g_hash_table_insert(document->errors, g_memdup2(&parsed.unique, sizeof(uint64_t)), record);
    return true;
}

static void read_counts(struct reader *reader)
{
    GHashTable *errors = current(reader)->errors;
    uint64_t *unlisted = &current(reader)->transcript->process.memcheck.unlisted_errors;
    uint64_t count = 0;
    uint64_t unique = 0;
    struct xml_field field;

    for (size_t cursor = 0; xml_next_field(reader->parser, &cursor, &field);) {
        if (strcmp(field.name, "count") == 0) {
            count = text_read_number(&field.text);
        } else if (strcmp(field.name, "unique") == 0) {
            unique = g_ascii_strtoull(field.text, NULL, 16);
        } else if (strcmp(field.name, "pair") == 0) {
            struct record *record = g_hash_table_lookup(errors, &unique);
            if (record && count)
                record->tally.count += count - 1;
            bool listed = g_hash_table_contains(errors, &unique);
            if (listed)
                g_hash_table_insert(errors, g_memdup2(&unique, sizeof unique), NULL);
            *unlisted += !listed;
        }
    }
}

static void read_field(struct reader *reader, enum xml_element element, struct xml_field field)
{
    struct document *document = current(reader);
    struct transcript *transcript = document->transcript;

    if (element == ELEMENT_PREAMBLE) {
        transcript_read_banner(transcript, field.text);
    } else if (element == ELEMENT_PID) {
        transcript->process.pid = text_read_number(&field.text);
    } else if (element == ELEMENT_PARENT_PID) {
        transcript->process.parent_pid = text_read_number(&field.text);
    } else if (element == ELEMENT_ARGS) {
        /* Valgrind's options come before the program's arguments. */
        if (!document->headed)
            transcript_read_option(transcript, field.text);
        document->headed |= strcmp(field.name, "vargv") == 0;
    } else if (element >= ELEMENT_DEFINITELY_LOST && element <= ELEMENT_STILL_REACHABLE) {
        if (strcmp(field.name, "blocks") == 0)
            transcript_read_summary(transcript,
                                    element == ELEMENT_DEFINITELY_LOST ? LEAK_DEFINITE
                                    : element == ELEMENT_POSSIBLY_LOST ? LEAK_POSSIBLE
                                                                       : LEAK_REACHABLE,
                                    text_read_number(&field.text));
    } else if (element == ELEMENT_ERROR_CONTEXTS) {
        transcript_read_summary(transcript, LEAK_NONE, text_read_number(&field.text));
    } else if (element == ELEMENT_SUPPRESSION_COUNTS) {
        if (strcmp(field.name, "name") == 0)
            collector_note_suppression(reader->collector, field.text);
    } else if (element == ELEMENT_CLIENT_MESSAGE) {
        transcript_read_client_message(transcript, field.text);
    } else if (element == ELEMENT_STATUS) {
        document->running |= strcmp(field.text, "RUNNING") == 0;
        if (strcmp(field.text, "FINISHED") == 0)
            document->ending = transcript->process.memcheck.reached_exit = true;
    } else if (g_ascii_strcasecmp(field.text, "memcheck") != 0) {
        document->foreign = true;
        collector_refuse_tool(reader->source, field.text, strlen(field.text));
    }
}

/* Returns false if the element is damaged. */
static bool read_element(struct reader *reader, const struct xml_piece *piece)
{
    struct xml_field field;

    switch (piece->element) {
    case ELEMENT_ERROR:
    case ELEMENT_FATAL_SIGNAL:
        return read_record(reader, piece->length);
    case ELEMENT_SUPPRESSION:
        /* A truncated suppression would run to the next one's end tag, swallowing a record. */
        return !memmem(reader->source->data, piece->length, "<error>", 7);
    case ELEMENT_CLIENT_MESSAGE:
        /* The program's own messages may hold anything. */
        if (!reader->run ||
            !memmem(reader->source->data, piece->length, "vgcl: ", strlen("vgcl: ")))
            return true;
        break;
    case ELEMENT_USER_COMMENT:
        return true;
    default:
        break;
    }
    if (!reader->found)
        return true;
    if (piece->element == ELEMENT_SUPPRESSION_COUNTS)
        current(reader)->transcript->process.memcheck.names_suppressions = true;
    if (!xml_parse_part(reader->parser, reader->source, reader->source->data, piece->length))
        return false;
    if (piece->element == ELEMENT_ERROR_COUNTS)
        read_counts(reader);
    else
        for (size_t cursor = 0; xml_next_field(reader->parser, &cursor, &field);)
            read_field(reader, piece->element, field);
    return true;
}

/* Returns the number of bytes to consume. */
static size_t read_piece(struct reader *reader, const struct xml_piece *piece)
{
    bool record = piece->element == ELEMENT_ERROR || piece->element == ELEMENT_FATAL_SIGNAL;

    if (piece->shape == XML_NUL_GAP) {
        if (!reader->recovering && reader->found)
            note_damage(reader, "a gap of NUL bytes, where records may have been");
    } else if (piece->element == ELEMENT_DOCUMENT) {
        if (piece->shape == XML_START_ONLY)
            open_document(reader)->opened = true;
        else
            close_document(reader);
    } else if (piece->shape == XML_WHOLE && read_element(reader, piece)) {
        reader->recovering &= !record;
    } else {
        if (record && (piece->shape != XML_END_ONLY || !reader->recovering))
            note_damage(reader, "skipped a record that is damaged or cut short");
        return piece->tag_length;
    }
    return piece->length;
}

/*
 * A fork that calls exec never closes its document, so the parent's ending seems to be the fork's.
 */
static void credit_ending_to_parent(struct reader *reader)
{
    const struct document *last = reader->closed;

    if (!last || last->running || !last->transcript->process.memcheck.finished)
        return;
    for (guint i = 0; i < reader->open->len; i++) {
        struct transcript *parent = ((struct document *)reader->open->pdata[i])->transcript;
        const struct process *ended = &last->transcript->process;
        if (parent->process.pid == ended->parent_pid) {
            parent->process.memcheck.finished = true;
            transcript_read_signal(parent, ended->signal, ended->memcheck.crashed);
        }
    }
}

static bool starts_as_xml(const struct source *source)
{
    const char *start = source->data + strspn(source->data, " \t\r\n");
    return g_str_has_prefix(start, "<?xml") || g_str_has_prefix(start, "<!DOCTYPE") ||
           xml_is_tag(start, "valgrindoutput") || xml_is_tag(start, "error");
}

/* Other tools' XML has <error> too, but none of the signs below. */
bool xml_log_starts(const struct source *source)
{
    static const char *const signs[] = {"valgrindoutput", "<unique>0x", "<ip>0x"};
    const size_t reach = 4096;

    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (memmem(source->data, MIN(source->length, reach), signs[i], strlen(signs[i])))
            return starts_as_xml(source);
    return false;
}

bool xml_log_is_barely_begun(const struct source *source)
{
    return starts_as_xml(source) &&
           !pattern_found("<(?!valgrindoutput|error)[\\w:.-]+[\\s/>]", source->data);
}

bool xml_log_shows_in(const char *line, const struct source *source)
{
    const size_t reach = 256;

    if (!strchr(line, '<'))
        return false;
    /* Other formats have <error> too. */
    return strstr(line, "<valgrindoutput") || strstr(line, "</valgrindoutput") ||
           (strstr(line, "<error>") &&
            memmem(source->data, MIN(source->length, strlen(line) + reach), "<unique>",
                   strlen("<unique>")));
}

static bool is_followed_by_text(const struct reader *reader)
{
    const size_t longest_banner = 128;
    struct source *source = reader->source;
    size_t space = strspn(source->data, " \t\r\n");

    source_need(source, space + longest_banner);
    /* A program that calls exec leaves its document open. */
    if (reader->open->len && source->data[space] == '=')
        return memmem(source->data + space, MIN(source->length - space, longest_banner),
                      "== Memcheck, ", strlen("== Memcheck, ")) != NULL;
    return !reader->open->len && reader->closed && source->data[space] && !starts_as_xml(source) &&
           skim_to_log(source).at_text;
}

void xml_log_read(const struct reading *reading)
{
    struct source *source = reading->source;
    struct reader reader = {
        .source = source,
        .collector = reading->collector,
        .run = reading->run,
        .parser = xml_parser_new(),
        .open = g_ptr_array_new(),
    };
    struct xml_piece piece;

    reader.records = xml_record_reader_new(reader.parser);
    while (collector_has_room(source) && !is_followed_by_text(&reader) && xml_split(source, &piece))
        source_consume(source, read_piece(&reader, &piece));

    credit_ending_to_parent(&reader);
    hand_over(&reader, reader.closed);
    for (guint i = 0; i < reader.open->len; i++)
        hand_over(&reader, reader.open->pdata[i]);
    g_ptr_array_unref(reader.open);
    xml_record_reader_free(reader.records);
    xml_parser_free(reader.parser);
}
