/* SPDX-License-Identifier: MIT */
#include "util/json.h"

#include "util/array.h"
#include "util/outfile.h"
#include "util/text.h"

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = text_to_utf8(text);
    return json_string_nocheck(valid);
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

json_t *json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    FOR_EACH(const char, text, texts)
        json_array_append_new(array, json_text(text));
    return array;
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

uint64_t json_get_count(const json_t *object, const char *key)
{
    json_int_t value = json_integer_value(json_object_get(object, key));
    return value > 0 ? (uint64_t)value : 0;
}

bool json_get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static int append_chunk(const char *chunk, size_t length, void *out)
{
    g_string_append_len(out, chunk, (gssize)length);
    return 0;
}

void json_append(GString *out, const json_t *value, size_t flags)
{
    /* ASCII-only output keeps a log's control characters from reaching a terminal. */
    json_dump_callback(value, append_chunk, out,
                       flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    g_string_append_c(out, '\n');
}

bool json_save(const char *path, const json_t *value, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, value, JSON_COMPACT);
    return outfile_write(path, text, error);
}
