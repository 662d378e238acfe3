/* SPDX-License-Identifier: MIT */
#include "input/memcheck/xml_log.h"

#include "input/memcheck/xml_record.h"
#include "input/memcheck/xml_split.h"
#include "util/limits.h"
#include "util/text.h"

#include <string.h>

struct document {
    struct transcript *transcript;
    GHashTable *errors; /* <unique> -> struct record, until its count is read */
    bool running;       /* a fork's document has no RUNNING status */
    bool headed;
    bool ending; /* FINISHED was seen since the last closing tag */
};

struct reader {
    struct source *source;
    struct collector *collector;
    struct xml_parser *parser;
    struct xml_record_reader *records;
    GPtrArray *open;         /* of struct document: processes that share a descriptor nest */
    struct document *closed; /* the last one, which a fork sharing the file may write on to */
    bool recovering;         /* inside the remains of a damaged record */
    bool found;
};

static void hand_over(struct reader *reader, struct document *document)
{
    if (!document)
        return;
    document->transcript->facts.forked =
        document->headed && !document->running && document->transcript->facts.parent_pid;
    document->transcript->facts.last_line = source_line_number(reader->source);
    collector_add(reader->collector, document->transcript);
    g_hash_table_unref(document->errors);
    g_free(document);
}

static struct document *open_document(struct reader *reader)
{
    struct document *document = g_new0(struct document, 1);

    hand_over(reader, g_steal_pointer(&reader->closed));
    document->transcript = transcript_new(reader->source->name);
    document->errors = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_ptr_array_add(reader->open, document);
    reader->found = true;
    return document;
}

/* The document that content belongs to. A pasted fragment starts one without a tag. */
static struct document *current(struct reader *reader)
{
    if (!reader->open->len && reader->closed) {
        reader->closed->transcript->facts.finished = false;
        g_ptr_array_add(reader->open, g_steal_pointer(&reader->closed));
    }
    return reader->open->len ? reader->open->pdata[reader->open->len - 1] : open_document(reader);
}

static void close_document(struct reader *reader)
{
    struct document *document = current(reader);

    document->transcript->facts.finished = document->ending || document->transcript->exiting;
    document->ending = false;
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
        document->transcript->facts.signal = parsed.signal;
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
            g_hash_table_remove(errors, &unique);
        }
    }
}

/* Valgrind's options come before the program's arguments. */
static void read_argument(struct document *document, struct xml_field field)
{
    static const char option[] = "--num-callers=";
    struct process_facts *facts = &document->transcript->facts;

    if (!document->headed && g_str_has_prefix(field.text, option)) {
        field.text += strlen(option);
        facts->callers = (unsigned)(text_read_number(&field.text) & 0xffff);
    }
    document->headed |= strcmp(field.name, "vargv") == 0;
}

static void read_field(struct reader *reader, enum xml_element element, struct xml_field field)
{
    struct document *document = current(reader);
    struct transcript *transcript = document->transcript;

    if (element == ELEMENT_PREAMBLE) {
        transcript_read_banner(transcript, field.text);
    } else if (element == ELEMENT_PID) {
        transcript->facts.pid = text_read_number(&field.text);
    } else if (element == ELEMENT_PARENT_PID) {
        transcript->facts.parent_pid = text_read_number(&field.text);
    } else if (element == ELEMENT_ARGS) {
        read_argument(document, field);
    } else if (element == ELEMENT_STATUS) {
        document->running |= strcmp(field.text, "RUNNING") == 0;
        if (strcmp(field.text, "FINISHED") == 0)
            document->ending = transcript->exiting = true;
    } else if (g_ascii_strcasecmp(field.text, "memcheck") != 0) {
        source_fail(reader->source, "this is a log of %.40s; vgcl reads only Memcheck's",
                    field.text);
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
        /* Cut short, it would end with the next record's, and take that record along. */
        return !memmem(reader->source->data, piece->length, "<error>", 7);
    case ELEMENT_CLIENT_MESSAGE:
    case ELEMENT_USER_COMMENT:
        return true;
    default:
        break;
    }
    if (!reader->found)
        return true;
    if (!xml_parse_part(reader->parser, reader->source, reader->source->data, piece->length))
        return false;
    if (piece->element == ELEMENT_ERROR_COUNTS)
        read_counts(reader);
    else
        for (size_t cursor = 0; xml_next_field(reader->parser, &cursor, &field);)
            read_field(reader, piece->element, field);
    return true;
}

/* Returns how much of the source it has dealt with. */
static size_t read_piece(struct reader *reader, const struct xml_piece *piece)
{
    bool record = piece->element == ELEMENT_ERROR || piece->element == ELEMENT_FATAL_SIGNAL;

    if (piece->shape == XML_NUL_GAP) {
        if (!reader->recovering && reader->found)
            note_damage(reader, "a gap of NUL bytes, where records may have been");
    } else if (piece->element == ELEMENT_DOCUMENT) {
        if (piece->shape == XML_START_ONLY)
            open_document(reader);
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

/* A fork that calls exec never closes its document, so its parent's end seems to be its own. */
static void credit_ending_to_parent(struct reader *reader)
{
    const struct document *last = reader->closed;

    if (!last || last->running || !last->transcript->facts.finished)
        return;
    for (guint i = 0; i < reader->open->len; i++) {
        struct process_facts *facts =
            &((struct document *)reader->open->pdata[i])->transcript->facts;
        if (facts->pid == last->transcript->facts.parent_pid) {
            facts->finished = true;
            facts->signal = last->transcript->facts.signal;
        }
    }
}

bool xml_log_read(struct source *source, struct collector *collector)
{
    struct reader reader = {
        .source = source,
        .collector = collector,
        .parser = xml_parser_new(),
        .open = g_ptr_array_new(),
    };
    struct xml_piece piece;

    reader.records = xml_record_reader_new(reader.parser);
    while (collector_has_room(source) && xml_split(source, &piece))
        source_consume(source, read_piece(&reader, &piece));

    credit_ending_to_parent(&reader);
    hand_over(&reader, reader.closed);
    for (guint i = 0; i < reader.open->len; i++)
        hand_over(&reader, reader.open->pdata[i]);
    g_ptr_array_unref(reader.open);
    xml_record_reader_free(reader.records);
    xml_parser_free(reader.parser);
    return reader.found;
}
