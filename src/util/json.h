/* SPDX-License-Identifier: MIT */
/* Conveniences over Jansson. Functions that return json_t * hand over a reference. */
#ifndef VGCL_UTIL_JSON_H
#define VGCL_UTIL_JSON_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Returns a JSON string that is valid UTF-8 whatever the bytes were, or JSON null for NULL. */
json_t *json_text(const char *text);
json_t *json_count(uint64_t count);
json_t *json_texts(const GPtrArray *texts);

/* Each reads a member of an object. A missing or mistyped member reads as NULL, 0 or false. */
const char *json_get_text(const json_t *object, const char *key);
uint64_t json_get_count(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);

/* Appends the value and a line break. `flags` are those of json_dumps(). */
void json_append(GString *out, const json_t *value, size_t flags);

/* Replaces the file atomically. Returns false with *error set. */
bool json_save(const char *path, const json_t *value, GError **error);

#endif
