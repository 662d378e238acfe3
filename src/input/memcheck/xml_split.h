/* SPDX-License-Identifier: MIT */
/*
 * Finds Valgrind's top-level elements in a stream that need not be well-formed. No XML library
 * resumes after damage. Splitting first also lets most bytes go unparsed.
 */
#ifndef VGCL_INPUT_MEMCHECK_XML_SPLIT_H
#define VGCL_INPUT_MEMCHECK_XML_SPLIT_H

#include "util/source.h"

enum xml_element {
    ELEMENT_ERROR,
    ELEMENT_SUPPRESSION,
    ELEMENT_FATAL_SIGNAL,
    ELEMENT_STATUS,
    ELEMENT_ERROR_COUNTS,
    ELEMENT_SUPPRESSION_COUNTS,
    ELEMENT_DEFINITELY_LOST,
    ELEMENT_POSSIBLY_LOST,
    ELEMENT_STILL_REACHABLE,
    ELEMENT_ERROR_CONTEXTS,
    ELEMENT_PREAMBLE,
    ELEMENT_PID,
    ELEMENT_PARENT_PID,
    ELEMENT_PROTOCOL_TOOL,
    ELEMENT_TOOL,
    ELEMENT_ARGS,
    ELEMENT_CLIENT_MESSAGE,
    ELEMENT_USER_COMMENT,
    ELEMENT_DOCUMENT, /* only its two tags are reported, each on its own */
};

enum xml_shape {
    XML_WHOLE,
    XML_START_ONLY,
    XML_END_ONLY,
    XML_NUL_GAP, /* NULs between elements, where one writer wrote past another's end */
};

struct xml_piece {
    enum xml_element element;
    enum xml_shape shape;
    size_t length;     /* in bytes, from source->data */
    size_t tag_length; /* length of the first tag alone */
};

/*
 * Moves the source to the next piece, and leaves consuming it to the caller. Elements that are not
 * listed above are stepped into. Returns false at the end, or with source->error set.
 */
bool xml_split(struct source *source, struct xml_piece *piece);

/* Whether the text starts with "<NAME" and a character that ends a name. */
bool xml_is_tag(const char *text, const char *name);

#endif
