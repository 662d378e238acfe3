/* SPDX-License-Identifier: MIT */
/* Parses one XML element with Expat, mending the text that Valgrind leaves unescaped. */
#ifndef VGCL_INPUT_MEMCHECK_XML_FRAGMENT_H
#define VGCL_INPUT_MEMCHECK_XML_FRAGMENT_H

#include <stdbool.h>
#include <stddef.h>

/* An element of the fragment. Fields come in the order of their end tags. */
struct xml_field {
    const char *name;
    const char *text; /* trimmed; empty for an element with children */
};

enum xml_result { XML_FRAGMENT_OK, XML_FRAGMENT_DAMAGED, XML_FRAGMENT_TOO_DEEP };

struct xml_parser;

struct xml_parser *xml_parser_new(void);
void xml_parser_free(struct xml_parser *parser);

enum xml_result xml_parse(struct xml_parser *parser, const char *xml, size_t length);

/* Steps through the last fragment. Start with *cursor at 0. Strings last until the next parse. */
bool xml_next_field(const struct xml_parser *parser, size_t *cursor, struct xml_field *field);

/* The text of the first field of this name, or NULL. */
const char *xml_find(const struct xml_parser *parser, const char *name);

#endif
