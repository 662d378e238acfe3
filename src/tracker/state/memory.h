/* SPDX-License-Identifier: MIT */
/* Device memory: allocations, the program's views of them, and the maps of those on the host. */
#ifndef VGCL_TRACKER_STATE_MEMORY_H
#define VGCL_TRACKER_STATE_MEMORY_H

#include "tracker/log_format.h"
#include "tracker/state/history.h"

/* How the host gets at an allocation's bytes. */
enum host_access {
    HOST_BY_MAP,        /* a buffer or an image */
    HOST_LENT,          /* one that lies in the program's own memory */
    HOST_SHARED_COARSE, /* a block with one address on both sides, which the host must map */
    HOST_SHARED_FINE,   /* likewise, but the host may use it at any time */
    HOST_NEVER,         /* a block that only a device can address */
};

/* Also of an allocation that has contents from the start, or that the host writes in place. */
#define MANY_WRITERS 2

struct allocation {
    enum host_access host_access;
    uint64_t size;
    struct extent host; /* where it lies, unless HOST_BY_MAP */
    log_id created;
    bool has_atomics; /* through which a running kernel and the host can signal to each other */
    bool is_written;  /* all of it may have been; otherwise `written` has the parts */
    struct range_tree written;
    uint64_t write_count; /* rises with each addition to those */
    void *written_bytes;  /* the unwritten check's record, which overrides them; or NULL */
    struct list maps;
    struct range_tree mapped; /* those of the maps whose place in it is known */
    struct history *history;
    unsigned writers; /* how many commands may have written it, up to MANY_WRITERS */
    log_id freed;     /* the call that has freed the block, once that has taken effect */
    void *guard;      /* the guard's record, if it has one */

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
    uint64_t pixel; /* 0 for what is no image */
    uint64_t row_pitch;
    uint64_t slice_pitch;
    bool is_array_of_lines; /* whose second coordinate counts slices */
    bool is_depth;
    bool is_inexact; /* it has mipmaps, or is a plane of another, which these sizes leave out */
};

/* A memory object or a block. One that was made from another shares its allocation. */
struct view {
    struct allocation *allocation;
    struct view *parent;
    uint64_t offset; /* in the allocation */
    uint64_t size;
    struct image_layout image;
    uint64_t flags; /* as its creation had them */
    log_id created;
    log_id first_use;   /* a driver may allocate the memory only in that call */
    bool is_read_only;  /* for kernels */
    bool is_write_only; /* likewise */
    uintptr_t flipped_handle;
    unsigned references;  /* the program's and its children's; the view has ended at 0 */
    unsigned sub_buffers; /* that have not ended */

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

/* One region of a view on the host, however often it is mapped there. */
struct map {
    struct link in_allocation;
    struct view *view; /* the one that has no parent; NULL if that is not known */
    struct extent host;
    unsigned count;
    bool is_shared; /* it is of a block */
    uint64_t key;   /* the same for all maps of the region */

    /* After map_place(). Where the region is mapped several times, these hold for all of them. */
    struct touch touch;
    uint64_t moment;         /* of the history */
    log_id misuse;           /* the counter of a command that has used the region, or 0 */
    struct follower arrival; /* of its command, until that is over */

    /* For checks/read_maps.c. */
    enum { SUM_NONE, SUM_AWAITED, SUM_TAKEN } summed;
    uint64_t sum;

    /* For memory.c. */
    struct range_node in_maps;
    struct range_node in_mapped;
};

/* ---- Views. Each is borrowed, and NULL if it is not known or memory is out. */

/* Copies both models. `model` gives a parent, or else `allocation` describes a new one. */
struct view *memory_add(uintptr_t handle, const struct view *model,
                        const struct allocation *allocation, uintptr_t context);

/* A buffer whose creation was deferred (see objects.h) gets its view now. */
struct view *memory_find(uintptr_t handle);

/* The block that has this address, or ends at it. */
struct view *memory_find_block(uint64_t address);

/* The context's next block after `previous`, which is held, or its first for NULL. */
struct view *memory_block_of(uintptr_t context, const struct view *previous);

bool memory_has_blocks(void);

void memory_retain(struct view *view);

/* Returns how many views have ended by this release: this one, its parent and so on. */
unsigned memory_release(struct view *view);

/* A holder keeps the record of a view and its parents, even after their end. Both accept NULL. */
struct view *view_hold(struct view *view);
void view_drop(struct view *view);

/* ---- The commands that use a view, or a view that was made from it. */

void view_add_use(struct view *view, struct command *command);

/* Whether one of them could still be running when this command starts, but for its wait list. */
bool view_may_be_overtaken(const struct view *view, const struct command *command);
bool view_is_idle(const struct view *view);

/* The program has learnt that they are all over. */
void view_learn_idle(struct view *view);

/* ---- What may have been written. */

void allocation_add_written(struct allocation *allocation, const struct extent *extent);

/* Of all its bytes. */
void allocation_set_written(struct allocation *allocation, bool is_written);

/* Some allocation, or some block, with parts that nothing can have written; or NULL. */
struct allocation *memory_any_unwritten(bool only_blocks);

/* The first part of the range that nothing can have written. */
struct range allocation_first_unwritten(const struct allocation *allocation, struct range range);

/* ---- Maps. `handle` is the buffer's, or 0 for a block. `view` may be NULL. */

struct map *memory_map_region(uintptr_t handle, struct view *view, const struct extent *host);
struct map *memory_find_map(uintptr_t handle, uint64_t address);

/* Notes which bytes of its allocation the map has, and whether the host may write them. */
void map_place(struct map *map, const struct touch *touch);

/* Whether the region's host memory is there only by this one map, and goes with it. */
bool map_owns_address(const struct map *map);

/* The next placed map that overlaps the range of the allocation, or the first for NULL. */
struct map *allocation_next_map(const struct allocation *allocation, const struct map *previous,
                                struct range range);

/* Ends one of the region's maps, and with the last the record. */
void memory_unmap(struct map *map);

bool memory_has_maps(void);

/* The next map that overlaps the range, or the first for NULL. */
struct map *memory_next_map(const struct map *previous, struct range range);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void memory_reset(void);

#endif
