/* SPDX-License-Identifier: MIT */
/* Turns an <error> or <fatal_signal> element into a record. */
#ifndef VGCL_INPUT_MEMCHECK_XML_RECORD_H
#define VGCL_INPUT_MEMCHECK_XML_RECORD_H

#include "input/memcheck/message.h"
#include "input/memcheck/xml_fragment.h"
#include "util/source.h"

struct xml_record_reader;

/* The parser is borrowed. */
struct xml_record_reader *xml_record_reader_new(struct xml_parser *parser);
void xml_record_reader_free(struct xml_record_reader *reader);

struct xml_record {
    struct record *record; /* the caller's to free */
    struct loss_position position;
    uint64_t unique;
    const char *signal; /* interned; only for <fatal_signal> */
    bool crash;
    bool lacks_counts; /* a loss record without counts, so its tally is a guess */
};

/*
 * Reads the first `length` bytes of the source. Returns false if they are damaged, and also sets
 * source->error if they exceed a limit.
 */
bool xml_record_read(struct xml_record_reader *reader, struct source *source, size_t length,
                     struct xml_record *result);

/*
 * Runs xml_parse() on part of a source. Returns false on failure, and also sets source->error if
 * elements nest too deeply.
 */
bool xml_parse_part(struct xml_parser *parser, struct source *source, const char *xml,
                    size_t length);

#endif
