/* SPDX-License-Identifier: MIT */
#include "model/object_type.h"

#include <string.h>

#define AS_WORDS(constant, name, noun, release) {name, noun, release},

static const struct object_words words[TYPE_COUNT] = {
    {"object", "OpenCL object", "its release function"}, OBJECT_TYPES(AS_WORDS)};

const struct object_words *object_type_words(enum object_type type)
{
    return &words[type];
}

enum object_type object_type_named(const char *name)
{
    enum object_type type = TYPE_COUNT - 1;

    while (type != TYPE_NONE && strcmp(words[type].name, name) != 0)
        type--;
    return type;
}
