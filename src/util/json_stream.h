/* SPDX-License-Identifier: MIT */
/* Reads a JSON object whose long arrays would take too much memory as Jansson's trees. */
#ifndef VGCL_UTIL_JSON_STREAM_H
#define VGCL_UTIL_JSON_STREAM_H

#include "util/json.h"
#include "util/source.h"

struct json_stream {
    const char *const *keys; /* the members whose elements are handed over; NULL-terminated */
    /* The element is borrowed. */
    void (*take)(const char *key, const json_t *element, void *data);
    void *data;
};

/*
 * Returns the object, in which those arrays are empty; or NULL, with an error in the source that
 * calls the file "not `what`". No other member, and no element, may exceed LIMIT_WHOLE_FILE.
 */
json_t *json_stream_read(struct source *source, const char *what, const struct json_stream *stream);

#endif
