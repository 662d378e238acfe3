/* SPDX-License-Identifier: MIT */
/*
 * Device memory: allocations, the program's views of them, and the regions mapped on the host. A
 * *block* is an allocation that the program refers to by a pointer (SVM or USM), not by a handle.
 */
#ifndef VGCL_TRACKER_STATE_MEMORY_H
#define VGCL_TRACKER_STATE_MEMORY_H

#include "tracker/log_format.h"
#include "tracker/state/history.h"

/* How the host gets at an allocation's bytes. */
enum host_access {
    HOST_BY_MAP,        /* a buffer or an image */
    HOST_LENT,          /* a buffer or image that lies in the program's own memory */
    HOST_SHARED_COARSE, /* a block with one address on both sides, which the host must map */
    HOST_SHARED_FINE,   /* likewise, but the host may use it at any time */
    HOST_NEVER,         /* a block that only a device can address */
};

/*
 * The limit of `writers`. An allocation starts at this value if it has initial contents, or if the
 * host writes it in place.
 */
#define MANY_WRITERS 2

struct allocation {
    enum host_access host_access;
    uint64_t size;
    struct extent host; /* the host addresses, unless HOST_BY_MAP */
    log_id created;
    bool has_atomics; /* a running kernel and the host can signal to each other by atomics */
    bool is_written;  /* every byte may have been written; otherwise `written` has the parts */
    struct range_tree written;
    uint64_t write_count; /* rises with each change to `is_written` or `written` */
    void *written_bytes;  /* the unwritten check's record, which overrides both; or NULL */
    struct list maps;
    struct range_tree mapped; /* the maps whose offsets in the allocation are known */
    struct history *history;
    unsigned writers; /* how many commands may have written it, up to MANY_WRITERS */
    log_id freed;     /* the stack that freed the block, once the free has taken effect */
    void *guard;      /* the guard's record, or NULL */

    /* For memory.c. */
    struct link in_unwritten;
    struct range_node in_blocks;
    uint64_t context_key;
};

static inline bool allocation_is_block(const struct allocation *allocation)
{
    return allocation->host_access >= HOST_SHARED_COARSE;
}

/* The sizes by which an image's pixels become bytes of its allocation. */
struct image_layout {
    uint64_t pixel; /* bytes in a pixel; 0 if the view is not an image */
    uint64_t row_pitch;
    uint64_t slice_pitch;
    bool is_array_of_lines; /* a 1D image array, whose second coordinate counts slices */
    bool is_depth;
    bool is_inexact; /* these sizes omit that it has mipmaps, or is a plane of another image */
};

/*
 * A memory object or a block. A view made from another, such as a sub-buffer, shares its parent's
 * allocation.
 */
struct view {
    struct allocation *allocation;
    struct view *parent;
    uint64_t offset; /* in the allocation */
    uint64_t size;
    struct image_layout image;
    uint64_t flags; /* as given at its creation */
    log_id created;
    log_id first_use;   /* the stack of the first use, when a driver may allocate the memory */
    bool is_read_only;  /* for kernels */
    bool is_write_only; /* likewise */
    uintptr_t flipped_handle;
    unsigned references;  /* from the program and from child views; the view *ends* at 0 */
    unsigned sub_buffers; /* the number that have not ended */

    /* For memory.c. */
    unsigned holders;
    struct list uses;
};

static inline struct range view_range(const struct view *view)
{
    return range_at(view->offset, view->size);
}

static inline struct view *view_root(struct view *view)
{
    while (view && view->parent)
        view = view->parent;
    return view;
}

/* One region of a view that is mapped on the host. Repeated maps of it share this record. */
struct map {
    struct link in_allocation;
    struct view *view; /* the root view; NULL if it is not known */
    struct extent host;
    unsigned count;
    bool is_shared; /* the region is in a block */
    uint64_t key;   /* the same for all maps of the region */

    /* Set by map_place(). If the region is mapped several times, these hold for all the maps. */
    struct touch touch;
    uint64_t moment;         /* history_now() when the region was mapped */
    log_id misuse;           /* the counter of a fault that used the mapped region, or 0 */
    struct follower arrival; /* follows the map command, until that is over */

    /* For checks/read_maps.c. */
    enum { SUM_NONE, SUM_AWAITED, SUM_TAKEN } summed;
    uint64_t sum;

    /* For memory.c. */
    struct range_node in_maps;
    struct range_node in_mapped;
};

/* ---- Views. A returned view is borrowed, and NULL if it is not known or memory runs out. */

/*
 * Adds a copy of `model`. If `model` has a parent, the view shares the parent's allocation.
 * Otherwise it gets a copy of `allocation`.
 */
struct view *memory_add(uintptr_t handle, const struct view *model,
                        const struct allocation *allocation, uintptr_t context);

/* A buffer whose creation was deferred (see objects.h) gets its view now. */
struct view *memory_find(uintptr_t handle);

/*
 * The block that contains this address. The address just past a block counts too, unless it is
 * aligned so that other memory of the driver's could start there.
 */
struct view *memory_find_block(uint64_t address);

/* The context's next block after `previous`, which the caller holds, or its first for NULL. */
struct view *memory_block_of(uintptr_t context, const struct view *previous);

bool memory_has_blocks(void);

void memory_retain(struct view *view);

/*
 * Drops one of the view's `references`. Returns the number of views that end as a result: this
 * view, its parent and so on.
 */
unsigned memory_release(struct view *view);

/* Holding a view keeps its record and its parents' valid after they end. Both accept NULL. */
struct view *view_hold(struct view *view);
void view_drop(struct view *view);

/* ---- The commands that use a view, or a view that was made from it. */

void view_add_use(struct view *view, struct command *command);

/*
 * Whether a command that uses the view could still be running when `command` starts, if the wait
 * list of `command` is ignored.
 */
bool view_may_be_overtaken(const struct view *view, const struct command *command);
bool view_is_idle(const struct view *view);

/* Notes that the program has learnt that all the commands that use the view are over. */
void view_learn_idle(struct view *view);

/* ---- What may have been written. */

void allocation_add_written(struct allocation *allocation, const struct extent *extent);

/* Marks the whole allocation as written, or as unwritten. */
void allocation_set_written(struct allocation *allocation, bool is_written);

/* Any allocation that has parts that nothing can have written, or NULL. */
struct allocation *memory_any_unwritten(bool only_blocks);

/* The first part of the range that nothing can have written. */
struct range allocation_first_unwritten(const struct allocation *allocation, struct range range);

/* ---- Maps. `handle` is the buffer's, or 0 for a block. `view` may be NULL. */

struct map *memory_map_region(uintptr_t handle, struct view *view, const struct extent *host);
struct map *memory_find_map(uintptr_t handle, uint64_t address);

/* Records which bytes of the allocation are mapped, and whether the host may write them. */
void map_place(struct map *map, const struct touch *touch);

/* Whether the region's host addresses exist only for this one map, and vanish at its unmap. */
bool map_owns_address(const struct map *map);

/*
 * The next map, among those given to map_place(), that overlaps this range of the allocation; or
 * the first if `previous` is NULL.
 */
struct map *allocation_next_map(const struct allocation *allocation, const struct map *previous,
                                struct range range);

/* Counts one unmap of the region. The last unmap frees the record. */
void memory_unmap(struct map *map);

bool memory_has_maps(void);

/* The next map that overlaps this range of host addresses, or the first if `previous` is NULL. */
struct map *memory_next_map(const struct map *previous, struct range range);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void memory_reset(void);

#endif
