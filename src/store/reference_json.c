/* SPDX-License-Identifier: MIT */
#include "store/reference_json.h"

#include "util/array.h"
#include "util/diag.h"
#include "util/limits.h"
#include "util/stored.h"

#define REFERENCE_VERSION 2

static json_t *write_signatures(const struct reference *reference)
{
    g_autoptr(GPtrArray) digits = g_ptr_array_new_with_free_func(g_free);
    json_t *array = json_array();
    GHashTableIter iterator;
    void *key;

    g_hash_table_iter_init(&iterator, reference->of_version_1.hashes);
    while (g_hash_table_iter_next(&iterator, &key, NULL))
        g_ptr_array_add(digits, g_strdup_printf("%016" G_GINT64_MODIFIER "x", *(guint64 *)key));
    array_sort_texts(digits);
    FOR_EACH(const char, signature, digits)
        json_array_append_new(array, json_string(signature));
    return array;
}

static json_t *write_frame(const struct frame *frame)
{
    g_autofree char *ip = g_strdup_printf("%" G_GINT64_MODIFIER "x", frame->ip);

    return json_pack("[sooooo]", ip, json_text(frame->object), json_text(frame->name),
                     json_text(frame->dir), json_text(frame->file), json_count(frame->line));
}

static void write_examples(const GArray *examples, json_t *root)
{
    /* Frame -> its position, plus 1. */
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    json_t *frames = json_array();
    json_t *records = json_array();

    for (guint i = 0; i < examples->len; i++) {
        const struct example *example = &g_array_index(examples, struct example, i);
        json_t *record = json_pack("[o]", json_text(example->sort));
        for (unsigned at = 0; at < example->stack->depth; at++) {
            const struct frame *frame = example->stack->frames[at];
            if (!g_hash_table_contains(positions, frame)) {
                json_array_append_new(frames, write_frame(frame));
                g_hash_table_insert(positions, (void *)frame,
                                    GSIZE_TO_POINTER(json_array_size(frames)));
            }
            json_array_append_new(
                record, json_count(GPOINTER_TO_SIZE(g_hash_table_lookup(positions, frame)) - 1));
        }
        json_array_append_new(records, record);
    }
    json_object_set_new(root, "frames", frames);
    json_object_set_new(root, "records", records);
}

void reference_to_json(const struct reference *reference, const GPtrArray *objects, json_t *root)
{
    json_object_set_new(root, "objects", json_texts(objects));
    write_examples(reference->examples, root);
    if (!reference->of_version_1.vendors->len)
        return;
    json_object_set_new(root, "vendors", json_texts(reference->of_version_1.vendors));
    json_object_set_new(root, "signatures", write_signatures(reference));
}

static const char *text_at(const json_t *array, size_t position)
{
    return json_string_value(json_array_get(array, position));
}

static const struct frame *read_frame(const json_t *fields)
{
    json_int_t line = json_integer_value(json_array_get(fields, 5));

    return frame_intern(&(struct frame){.ip = g_ascii_strtoull(text_at(fields, 0), NULL, 16),
                                        .object = text_at(fields, 1),
                                        .name = text_at(fields, 2),
                                        .dir = text_at(fields, 3),
                                        .file = text_at(fields, 4),
                                        .line = (unsigned)CLAMP(line, 0, G_MAXINT)});
}

static bool is_record(const json_t *record, size_t frame_count)
{
    for (size_t i = 1; i < json_array_size(record); i++) {
        const json_t *position = json_array_get(record, i);
        if (!json_is_integer(position) || (uint64_t)json_integer_value(position) >= frame_count)
            return false;
    }
    return text_at(record, 0) && json_array_size(record) <= LIMIT_FRAMES + 1;
}

bool reference_check(const json_t *root, const char *path, GError **error)
{
    const json_t *frames = json_object_get(root, "frames");
    const json_t *item;
    size_t i;

    json_array_foreach(frames, i, item)
        if (!text_at(item, 0))
            return fail(error, "%s: frame %zu is damaged", path, i);
    json_array_foreach(json_object_get(root, "records"), i, item)
        if (!is_record(item, json_array_size(frames)))
            return fail(error, "%s: record %zu is damaged", path, i);
    return true;
}

static void read_examples(const json_t *root, struct reference *reference)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    const json_t *item;
    size_t i;

    json_array_foreach(json_object_get(root, "frames"), i, item)
        g_ptr_array_add(frames, (void *)read_frame(item));
    json_array_foreach(json_object_get(root, "records"), i, item) {
        g_ptr_array_set_size(stack, 0);
        for (size_t at = 1; at < json_array_size(item); at++)
            g_ptr_array_add(stack, frames->pdata[json_integer_value(json_array_get(item, at))]);
        reference_add_example(reference,
                              (struct example){intern(text_at(item, 0)),
                                               stack_intern((void *)stack->pdata, stack->len)});
    }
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
            array_add_once(reference->of_version_1.vendors, intern(json_string_value(item)));
    json_array_foreach(json_object_get(root, "signatures"), i, item)
        if (json_is_string(item))
            signatures_add(&reference->of_version_1,
                           g_ascii_strtoull(json_string_value(item), NULL, 16));
    read_examples(root, reference);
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
    g_autoptr(json_t) root =
        stored_load(path, "a reference", "vgcl_reference", REFERENCE_VERSION, error);

    return root && reference_check(root, path, error) ? g_steal_pointer(&root) : NULL;
}
