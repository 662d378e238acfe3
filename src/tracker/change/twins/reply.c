/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/reply.h"

#include <string.h>

/* A site's file and function each end with a zero, and the field's padding ends the third text. */
static bool has_texts_of_site(const struct rewrite_field *field)
{
    unsigned zeros = 0;

    for (size_t at = sizeof(struct rewrite_site); at < field->size; at++)
        zeros += !rewrite_content(field)[at];
    return zeros >= 2;
}

static bool is_sound(const struct rewrite_field *field)
{
    const struct rewrite_parameter *parameter = (const void *)rewrite_content(field);

    switch (field->tag) {
    case REWRITE_KERNEL:
        return field->size >= sizeof(struct rewrite_kernel);
    case REWRITE_PARAMETER:
        return field->size >= sizeof *parameter && parameter->kind <= REWRITE_SAMPLER;
    case REWRITE_SITE:
        return has_texts_of_site(field);
    default:
        return true;
    }
}

bool reply_is_sound(const struct message *reply)
{
    size_t size = 0;

    for (const struct rewrite_field *field = NULL;
         (field = rewrite_next(reply->bytes, reply->size, field)) && is_sound(field);)
        size += rewrite_field_span(field->size);
    return size == reply->size;
}

const struct rewrite_field *reply_kernel(const struct message *reply, const char *name)
{
    const struct rewrite_field *field = NULL;

    while ((field = message_next(reply, REWRITE_KERNEL, field)) &&
           strcmp(((const struct rewrite_kernel *)rewrite_content(field))->name, name) != 0)
        continue;
    return field;
}

const struct rewrite_field *reply_next_part(const struct message *reply,
                                            const struct rewrite_field *previous,
                                            enum rewrite_tag tag)
{
    while ((previous = rewrite_next(reply->bytes, reply->size, previous)) &&
           (previous->tag == REWRITE_PARAMETER || previous->tag == REWRITE_GAP))
        if (previous->tag == tag)
            return previous;
    return NULL;
}
