/* SPDX-License-Identifier: MIT */
#include "tracker/api/entry_point.h"

#include "tracker/api/signature.h"

#include <string.h>

const struct entry_point entry_points[ENTRY_COUNT] = {
#define CALL(name, result, ...)                  \
    {#name,                                      \
     ROLE_BITS(result) | ROLE_BITS(__VA_ARGS__), \
     HOW_MANY(__VA_ARGS__),                      \
     DESCRIPTIONS(result),                       \
     {DESCRIPTIONS(__VA_ARGS__)}},
#include "tracker/api/entry_points.def"
};

enum entry_id entry_point_named(const char *name)
{
    enum entry_id id = 0;

    while (id < ENTRY_COUNT && strcmp(entry_points[id].name, name) != 0)
        id++;
    return id;
}
