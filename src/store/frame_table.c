/* SPDX-License-Identifier: MIT */
#include "store/frame_table.h"

static json_t *write_frame(const struct frame *frame)
{
    json_t *object =
        json_pack("{sosososososi}", "ip", json_count(frame->ip), "object", json_text(frame->object),
                  "name", json_text(frame->name), "dir", json_text(frame->dir), "file",
                  json_text(frame->file), "line", (int)frame->line);

    if (frame->offset)
        json_object_set_new(object, "offset", json_count(frame->offset));
    if (frame->build_id)
        json_object_set_new(object, "build_id", json_text(frame->build_id));
    if (frame->script)
        json_object_set_new(object, "script", json_true());
    return object;
}

json_t *stack_to_json(struct frame_table *table, const struct stack *stack)
{
    json_t *positions = stack ? json_array() : json_null();

    for (unsigned i = 0; stack && i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        gsize position = GPOINTER_TO_SIZE(g_hash_table_lookup(table->positions, frame));
        if (!position) {
            json_array_append_new(table->frames, write_frame(frame));
            position = json_array_size(table->frames);
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            g_hash_table_insert(table->positions, (void *)frame, GSIZE_TO_POINTER(position));
        }
        json_array_append_new(positions, json_count(position - 1));
    }
    return positions;
}

const struct frame *frame_from_json(const json_t *item)
{
    return frame_intern(&(struct frame){
        .ip = json_get_count(item, "ip"),
        .object = json_get_text(item, "object"),
        .name = json_get_text(item, "name"),
        .dir = json_get_text(item, "dir"),
        .file = json_get_text(item, "file"),
        .build_id = json_get_text(item, "build_id"),
        .offset = json_get_count(item, "offset"),
        .line = (unsigned)json_get_count(item, "line") & G_MAXINT,
        .script = json_get_flag(item, "script"),
    });
}

const struct stack *stack_from_json(struct frame_list *table, const json_t *array)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    const json_t *item;
    size_t i;

    json_array_foreach(array, i, item) {
        uint64_t position = (uint64_t)json_integer_value(item);
        if (!table)
            g_ptr_array_add(frames, (void *)frame_from_json(item));
        else if (json_is_integer(item) && position < table->frames->len)
            g_ptr_array_add(frames, table->frames->pdata[position]);
        else
            table->lacks_frame = true;
    }
    return stack_intern((void *)frames->pdata, frames->len);
}
