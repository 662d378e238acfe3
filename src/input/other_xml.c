/* SPDX-License-Identifier: MIT */
#include "input/other_xml.h"

#include "input/memcheck/xml_log.h"
#include "util/pattern.h"

#include <string.h>

#define LONGEST_PROLOGUE 4096

/* Bytes kept between reads: enough for a record's first tag, and for any end tag searched for. */
#define OVERLAP 256

bool other_xml_starts(const struct source *source)
{
    return g_str_has_prefix(source->data + strspn(source->data, " \t\r\n"), "<?xml") &&
           !xml_log_starts(source);
}

/* Returns the root element's name, or NULL if the element is empty or cannot be found. */
static const char *name_of_root(const struct source *source)
{
    g_autofree char *head = g_strndup(source->data, MIN(source->length, LONGEST_PROLOGUE));
    struct pattern *pattern =
        pattern_new_built_in("^(?:[^<]|<[?!])*+<(?<root>[\\w:.-]{1,100}+)[^>]*+(?<!/)>");
    const char *name = pattern_capture(pattern, "root", head);

    pattern_free(pattern);
    return name;
}

static size_t first_of(const struct source *source, size_t within, const char *text)
{
    const char *found = memmem(source->data, within, text, strlen(text));

    return found ? (size_t)(found - source->data) : within;
}

void other_xml_skip(const struct reading *reading)
{
    struct source *source = reading->source;
    const char *root = name_of_root(source);
    g_autofree char *end_tag = root ? g_strdup_printf("</%s>", root) : NULL;

    for (bool more = root != NULL; more;) {
        size_t stop = first_of(source, source->length, end_tag);
        stop = first_of(source, first_of(source, stop, "<valgrindoutput"), "<unique>0x");
        more = stop == source->length;
        bool whole = g_str_has_prefix(source->data + stop, end_tag);
        source_consume(source, whole ? stop : stop - MIN(stop, OVERLAP));
        more = more && source_fill(source);
    }
}
