/* SPDX-License-Identifier: MIT */
/* Reads a JSON object whose long arrays would take too much memory as Jansson's trees. */
#ifndef VGCL_UTIL_JSON_STREAM_H
#define VGCL_UTIL_JSON_STREAM_H

#include "util/json.h"
#include "util/source.h"

struct json_stream {
    const char *const *keys; /* names of the arrays to stream; NULL-terminated */
    /* Called for each element of a streamed array. The element is borrowed. */
    void (*take)(const char *key, const json_t *element, void *data);
    void *data;
};

/*
 * Returns the object, with the streamed arrays left empty. On failure, returns NULL and sets
 * source->error, whose message calls the file "not `what`". Each streamed element, and each other
 * member, must fit in LIMIT_WHOLE_FILE.
 */
json_t *json_stream_read(struct source *source, const char *what, const struct json_stream *stream);

#endif
