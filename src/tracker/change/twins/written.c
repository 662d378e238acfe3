/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/written.h"

#include "tracker/base/memory.h"
#include "tracker/change/guard/waits.h"
#include "tracker/log/log.h"
#include "tracker/state/order.h"
#include "tracker/state/store.h"

#include <string.h>

/* All the shadows together may take 1/SHARE of a device's memory. */
#define SHARE 4

/* Reading back this many bytes of a shadow costs about as much as a launch. */
#define BYTES_PER_LAUNCH (256U << 10)

#define DEAR_TO_UPLOAD (1U << 20)
#define MOST_FILLS 32

static struct list all; /* the shadows not yet retired; the list has a reference to each */
static uint64_t total_size;

static struct written *hold(struct written *written)
{
    if (written)
        written->holders++;
    return written;
}

struct written *written_find(const struct view *view)
{
    if (!store_lock())
        return NULL;
    struct written *written = hold(view->allocation->written_bytes);
    store_unlock();
    return written;
}

void written_drop(struct written *written)
{
    if (!written || !store_lock())
        return;
    struct written was = *written;
    if (--written->holders == 0) {
        total_size -= written->size;
        store_free(written, sizeof *written);
    }
    store_unlock();
    if (was.holders == 1)
        DRIVER(was.loader, ASK_RELEASE_MEM, ~was.flipped_buffer);
}

void written_retire(struct written *written)
{
    if (!written->root)
        return;
    allocation_set_written(written->root->allocation, true);
    written->root->allocation->written_bytes = NULL;
    view_drop(written->root);
    written->root = NULL;
    list_remove(&written->link);
    written->holders--;
}

bool written_give_up(struct view *view)
{
    if (!store_lock())
        return false;
    struct written *written = hold(view->allocation->written_bytes);
    bool is_news = written || !view->allocation->is_written;
    if (written)
        written_retire(written);
    allocation_set_written(view->allocation, true);
    store_unlock();
    written_drop(written);
    return is_news;
}

void written_count_miss(const struct call *call, const char *reason)
{
    log_id name = call->operation.kernel ? call->operation.kernel : log_text(call->entry->name);

    log_count(report_miss(TRACK_UNWRITTEN_UNKNOWN, call->stack, name, log_text(reason)), 1, 0);
}

/* An allocation's written ranges, both as shadow bytes and as a list of runs. */
struct drawing {
    struct snapshot content;
    struct range runs[MOST_FILLS];
    size_t count; /* of runs; may exceed MOST_FILLS */
};

/* With the store's lock. */
static void draw_ranges(const struct allocation *allocation, struct drawing *drawing)
{
    struct range rest = range_at(0, allocation->size);

    *drawing = (struct drawing){.content = {memory_map(allocation->size), rest}};
    while (drawing->content.bytes && !range_is_empty(rest)) {
        struct range gap = allocation_first_unwritten(allocation, rest);
        if (range_is_empty(gap))
            gap = (struct range){rest.end, rest.end};
        memset(drawing->content.bytes + rest.start, 1, gap.start - rest.start);
        if (gap.start > rest.start && drawing->count++ < MOST_FILLS)
            drawing->runs[drawing->count - 1] = (struct range){rest.start, gap.start};
        rest.start = gap.end;
        store_keep_alive();
    }
}

/*
 * Creates a shadow by fills in a temporary queue, so that no later command has to wait for them.
 * Returns 0 on failure.
 */
static uintptr_t create_by_fills(const struct target *target, const struct range *runs,
                                 size_t count, size_t size)
{
    const struct loader *loader = target->loader;
    uintptr_t queue =
        (uintptr_t)DRIVER(loader, ASK_NEW_QUEUE, target->context, target->device, 0, 0);
    uintptr_t buffer = (uintptr_t)DRIVER(loader, ASK_BUFFER, target->context, 0, size, 0, 0);
    struct request request = {.loader = loader, .arguments = {queue}};
    struct waits none = {.request = &request};
    bool works = queue && buffer && waits_fill(&none, buffer, 0, range_at(0, size));

    for (size_t i = 0; works && i < count; i++)
        works = waits_fill(&none, buffer, 1, runs[i]);
    if (queue) {
        works &= DRIVER(loader, ASK_FINISH, queue) == CL_SUCCESS;
        DRIVER(loader, ASK_RELEASE_QUEUE, queue);
    }
    if (buffer && !works)
        DRIVER(loader, ASK_RELEASE_MEM, buffer);
    return works ? buffer : 0;
}

static uintptr_t create_buffer(const struct target *target, const struct drawing *drawing)
{
    size_t size = range_size(drawing->content.range);

    if (!drawing->content.bytes)
        return 0;
    if (size >= DEAR_TO_UPLOAD && drawing->count <= MOST_FILLS && !order_may_stall())
        return create_by_fills(target, drawing->runs, drawing->count, size);
    return (uintptr_t)DRIVER(target->loader, ASK_BUFFER, target->context, CL_MEM_COPY_HOST_PTR,
                             size, (uintptr_t)drawing->content.bytes, 0);
}

/* The caller holds the store's lock. Takes ownership of the buffer, unless it returns NULL. */
static struct written *install(const struct request *request, struct view *view, uintptr_t buffer)
{
    struct written *written = store_new(sizeof *written);
    uint64_t size = view->allocation->size;

    if (!written)
        return NULL;
    *written = (struct written){.flipped_buffer = ~buffer,
                                .size = size,
                                .next_look = 1 + size / BYTES_PER_LAUNCH,
                                .loader = request->loader,
                                .root = view_hold(view_root(view)),
                                .holders = 2};
    total_size += size;
    list_append(&all, &written->link);
    return view->allocation->written_bytes = written;
}

/* Returns false if another thread has meanwhile written to the allocation or created its shadow. */
static bool try_to_create(const struct request *request, struct view *view,
                          const struct target *target, struct written **made,
                          struct snapshot *content)
{
    const struct allocation *allocation = view->allocation;

    if (!store_lock())
        return true;
    uint64_t writes = allocation->write_count;
    struct drawing drawing;
    draw_ranges(allocation, &drawing);
    store_unlock();
    uintptr_t buffer = create_buffer(target, &drawing);
    *content = drawing.content;
    bool is_current = true;
    if (buffer && store_lock()) {
        is_current = writes == allocation->write_count && !allocation->written_bytes;
        *made = is_current ? install(request, view, buffer) : NULL;
        store_unlock();
    }
    if (buffer && !*made)
        DRIVER(request->loader, ASK_RELEASE_MEM, buffer);
    if (!*made)
        snapshot_clear(content);
    return is_current;
}

struct written *written_get(const struct request *request, struct view *view,
                            struct snapshot *content)
{
    uintptr_t queue = (uintptr_t)request->arguments[0];
    struct written *written = written_find(view);
    struct snapshot drawn = {0};
    struct target target = {.loader = request->loader};

    if (written)
        return written;
    driver_ask(request->loader, ASK_QUEUE, queue, CL_QUEUE_CONTEXT, sizeof target.context,
               &target.context);
    driver_ask(request->loader, ASK_QUEUE, queue, CL_QUEUE_DEVICE, sizeof target.device,
               &target.device);
    uint64_t size = view->allocation->size;
    bool has_room =
        size <= UINT32_MAX && __atomic_load_n(&total_size, __ATOMIC_RELAXED) + size <=
                                  driver_limits(request->loader, target.device).memory / SHARE;
    while (has_room && !try_to_create(request, view, &target, &written, &drawn) &&
           !(written = written_find(view)))
        continue;
    if (content)
        *content = drawn;
    else
        snapshot_clear(&drawn);
    if (!written) {
        written_give_up(view);
        written_count_miss(request->call, "the device has no room to follow one of its buffers");
    }
    return written;
}

/* A new reference to the root view of the first shadowed allocation that passes `test`, or NULL. */
static struct view *find_root(bool (*test)(const struct view *root))
{
    if (!store_lock())
        return NULL;
    struct link *link = all.first;
    while (link && !test(((struct written *)link)->root))
        link = link->next;
    struct view *root = link ? view_hold(((struct written *)link)->root) : NULL;
    store_unlock();
    return root;
}

static void give_up_and_drop(struct view *view)
{
    written_give_up(view);
    if (store_lock()) {
        view_drop(view);
        store_unlock();
    }
}

/* Retires the shadows whose root views pass `test`. Returns whether there were any. */
static bool give_up_where(bool (*test)(const struct view *root))
{
    bool has_any = false;

    for (struct view *root; (root = find_root(test)); has_any = true)
        give_up_and_drop(root);
    return has_any;
}

static bool is_alive(const struct view *root)
{
    return root->references;
}

static bool has_ended(const struct view *root)
{
    return !root->references;
}

static bool is_block(const struct view *root)
{
    return allocation_is_block(root->allocation);
}

void written_give_up_all(const struct call *call, bool only_blocks, const char *reason)
{
    bool is_news = give_up_where(only_blocks ? is_block : is_alive);

    if (!store_lock())
        return;
    for (struct allocation *each; (each = memory_any_unwritten(only_blocks));) {
        is_news |= each->host_access != HOST_SHARED_FINE;
        allocation_set_written(each, true);
    }
    store_unlock();
    if (is_news)
        written_count_miss(call, reason);
}

static void note_loan(const struct call *call)
{
    if (!(call_argument(call, ROLE_MEMORY_FLAGS) & CL_MEM_USE_HOST_PTR) || !store_lock())
        return;
    struct view *block = view_hold(memory_find_block(call_argument(call, ROLE_SOURCE_POINTER)));
    store_unlock();
    if (block)
        give_up_and_drop(block);
}

void written_after(const struct call *call)
{
    const struct operation *operation = &call->operation;
    struct view *root = view_root(operation->view);

    /* The commands that write a buffer in a block do not name the block. */
    if (operation->kind == OPERATION_ALLOCATE)
        note_loan(call);
    else if (operation->kind == OPERATION_RELEASE && root && has_ended(root))
        written_give_up(root);
    else if (operation->kind == OPERATION_RELEASE && !root)
        give_up_where(has_ended);
    FOR_EACH_ACCESS(access, operation)
        if (operation->kind == OPERATION_FREE)
            written_give_up(access->view);
}

void written_reset(void)
{
    all = (struct list){0};
    total_size = 0;
}
