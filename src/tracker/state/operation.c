/* SPDX-License-Identifier: MIT */
#include "tracker/state/operation.h"

#include "tracker/state/store.h"

#include <string.h>

#define FIRST_ROOM 4

static bool make_room(struct operation *operation)
{
    size_t room = operation->access_room ? 2 * operation->access_room : FIRST_ROOM;
    struct access *grown = store_new(room * sizeof *grown);

    if (!grown)
        return false;
    if (operation->accesses)
        memcpy(grown, operation->accesses, operation->access_count * sizeof *grown);
    store_free(operation->accesses, operation->access_room * sizeof *grown);
    operation->accesses = grown;
    operation->access_room = room;
    return true;
}

struct access *operation_add_access(struct operation *operation, struct view *view)
{
    if (operation->access_count == operation->access_room && !make_room(operation))
        return NULL;
    struct access *access = &operation->accesses[operation->access_count++];

    access->view = view_hold(view);
    return access;
}

void operation_clear(struct operation *operation)
{
    FOR_EACH_ACCESS(access, operation)
        view_drop(access->view);
    store_free(operation->accesses, operation->access_room * sizeof *operation->accesses);
    view_drop(operation->view);
    command_drop(operation->command);
}
