/* SPDX-License-Identifier: MIT */
/* Stacks in a saved run. Each frame is written once, and a stack is a list of their positions. */
#ifndef VGCL_STORE_FRAME_TABLE_H
#define VGCL_STORE_FRAME_TABLE_H

#include "model/frame.h"
#include "util/json.h"

struct frame_table {
    GHashTable *positions; /* struct frame -> its position, plus 1 */
    json_t *frames;
};

/* The table, as read back. */
struct frame_list {
    GPtrArray *frames; /* by position */
    bool lacks_frame;  /* a stack has named a position that `frames` does not have */
};

/* Returns the stack as a list of positions, or JSON null for NULL. Adds new frames to the table. */
json_t *stack_to_json(struct frame_table *table, const struct stack *stack);

const struct frame *frame_from_json(const json_t *item);

/* Pass NULL as the table for version 1, whose stacks hold whole frames. */
const struct stack *stack_from_json(struct frame_list *table, const json_t *array);

#endif
