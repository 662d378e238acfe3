/* SPDX-License-Identifier: MIT */
#include "store/reference_json.h"

#include "util/array.h"
#include "util/stored.h"

#define REFERENCE_VERSION 1

static json_t *write_signatures(const struct reference *reference)
{
    g_autoptr(GPtrArray) digits = g_ptr_array_new_with_free_func(g_free);
    json_t *array = json_array();
    GHashTableIter iterator;
    void *key;

    g_hash_table_iter_init(&iterator, reference->signatures);
    while (g_hash_table_iter_next(&iterator, &key, NULL))
        g_ptr_array_add(digits, g_strdup_printf("%016" G_GINT64_MODIFIER "x", *(guint64 *)key));
    array_sort_texts(digits);
    FOR_EACH(const char, signature, digits)
        json_array_append_new(array, json_string(signature));
    return array;
}

void reference_to_json(const struct reference *reference, const GPtrArray *objects, json_t *root)
{
    json_object_set_new(root, "vendors", json_texts(reference->vendors));
    json_object_set_new(root, "objects", json_texts(objects));
    json_object_set_new(root, "signatures", write_signatures(reference));
}

void reference_from_json(const json_t *root, struct rules *rules, struct reference *reference)
{
    const json_t *item;
    size_t i;

    json_array_foreach(json_object_get(root, "objects"), i, item)
        if (json_is_string(item))
            rules_add_driver(rules, json_string_value(item));
    json_array_foreach(json_object_get(root, "vendors"), i, item)
        if (json_is_string(item))
            array_add_once(reference->vendors, intern(json_string_value(item)));
    json_array_foreach(json_object_get(root, "signatures"), i, item)
        if (json_is_string(item))
            reference_add_signature(reference, g_ascii_strtoull(json_string_value(item), NULL, 16));
}

bool reference_save(const char *path, const struct reference *reference, const GPtrArray *objects,
                    GError **error)
{
    g_autoptr(json_t) root = json_pack("{si}", "vgcl_reference", REFERENCE_VERSION);

    reference_to_json(reference, objects, root);
    return json_save(path, root, error);
}

json_t *reference_load(const char *path, GError **error)
{
    return stored_load(path, "a reference", "vgcl_reference", REFERENCE_VERSION, error);
}
