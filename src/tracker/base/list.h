/* SPDX-License-Identifier: MIT */
/* Doubly linked lists whose links lie inside their members. Zero a list or link to initialise. */
#ifndef VGCL_TRACKER_BASE_LIST_H
#define VGCL_TRACKER_BASE_LIST_H

#include "tracker/base/base.h"

struct link {
    struct link *previous;
    struct link *next;
    struct list *list; /* NULL while the member is in no list */
};

struct list {
    struct link *first;
    struct link *last;
};

/* The `type` whose `member` is at `part`, or NULL if `part` is NULL. */
#define CONTAINER_OF(part, type, member) ((type *)container_at(part, offsetof(type, member)))

static inline void *container_at(const void *part, size_t offset)
{
    return part ? (char *)part - offset : NULL;
}

static inline void list_append(struct list *list, struct link *link)
{
    *link = (struct link){list->last, NULL, list};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

/* Does nothing to a link that is in no list. */
static inline void list_remove(struct link *link)
{
    if (!link->list)
        return;
    *(link->previous ? &link->previous->next : &link->list->first) = link->next;
    *(link->next ? &link->next->previous : &link->list->last) = link->previous;
    *link = (struct link){0};
}

#endif
