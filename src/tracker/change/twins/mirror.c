/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/mirror.h"

#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/change/twins/written.h"
#include "tracker/shadow/contents.h"
#include "tracker/state/order.h"
#include "tracker/state/store.h"

#include <string.h>

/* Bytes in one of the tracker's buffers. */
struct box {
    uintptr_t buffer;
    struct extent extent;
};

static uint64_t size_of(const struct extent *extent)
{
    return extent->width * extent_row_count(extent);
}

/* An extent of the same shape that starts at 0 and has no gaps. */
static struct extent packed(const struct extent *extent)
{
    return (struct extent){~UINT64_C(0),   extent->width, extent->rows,
                           extent->slices, extent->width, extent->width * extent->rows};
}

static bool has_same_shape(const struct extent *a, const struct extent *b)
{
    return a->width == b->width && a->rows == b->rows && a->slices == b->slices;
}

static bool copy_box(struct waits *waits, struct box to, struct box from)
{
    const struct request *request = waits->request;
    const size_t origins[2][3] = {{extent_span(&from.extent).start},
                                  {extent_span(&to.extent).start}};
    const size_t region[3] = {to.extent.width, to.extent.rows, to.extent.slices};
    bool has_slices = to.extent.slices > 1;
    uintptr_t event = 0;

    if (extent_row_count(&to.extent) == 1)
        DRIVER(request->loader, ASK_COPY, request->arguments[0], from.buffer, to.buffer,
               origins[0][0], origins[1][0], region[0], waits->count, waits_list(waits),
               (uintptr_t)&event);
    else
        DRIVER(request->loader, ASK_COPY_BOX, request->arguments[0], from.buffer, to.buffer,
               (uintptr_t)origins[0], (uintptr_t)origins[1], (uintptr_t)region,
               from.extent.row_pitch, has_slices ? from.extent.slice_pitch : 0, to.extent.row_pitch,
               has_slices ? to.extent.slice_pitch : 0, waits->count, waits_list(waits),
               (uintptr_t)&event);
    if (event)
        waits_add(waits, event);
    return event != 0;
}

/*
 * Writes `to` through a packed temporary buffer. That holds `content` or, if that is NULL, a copy
 * of `from` or, if that is NULL too, all ones.
 */
static bool copy_through(struct waits *waits, struct box to, const struct box *from,
                         const unsigned char *content)
{
    const struct loader *loader = waits->request->loader;
    uintptr_t context = 0;

    driver_ask(loader, ASK_MEM, to.buffer, CL_MEM_CONTEXT, sizeof context, &context);
    uintptr_t between =
        (uintptr_t)DRIVER(loader, ASK_BUFFER, context, content ? CL_MEM_COPY_HOST_PTR : 0,
                          size_of(&to.extent), (uintptr_t)content, 0);
    if (!between)
        return false;
    bool works =
        (content || (from ? copy_box(waits, (struct box){between, packed(&from->extent)}, *from)
                          : waits_fill(waits, between, 1, range_at(0, size_of(&to.extent))))) &&
        copy_box(waits, to, (struct box){between, packed(&to.extent)});
    DRIVER(loader, ASK_RELEASE_MEM, between);
    return works;
}

static bool lies_within(const struct extent *extent, const struct view *view)
{
    return extent->rows && extent_span(extent).end <= view_range(view).end;
}

/*
 * Whether the view's bytes can have a shadow. Twins do not track an image's pixels, and the host
 * writes unseen to a fine-grained block or to its own memory behind a buffer.
 */
static bool is_followed(const struct view *view)
{
    return !view_root((struct view *)view)->image.pixel &&
           view->allocation->host_access != HOST_SHARED_FINE &&
           view->allocation->host_access != HOST_LENT;
}

/* Drops `written` after an update. If the update failed, gives up on the allocation. */
static void conclude(const struct waits *waits, struct view *view, struct written *written,
                     bool works)
{
    if (!works && written_give_up(view))
        written_count_miss(waits->request->call, "the driver refused a command that follows it");
    written_drop(written);
}

static void mark_written(struct waits *waits, struct view *view, const struct extent *extent)
{
    if (size_of(extent) >= view->allocation->size || view->image.is_inexact) {
        written_give_up(view);
        return;
    }
    if (!store_lock())
        return;
    allocation_add_written(view->allocation, extent);
    store_unlock();
    struct written *written = written_find(view);
    if (!written)
        return;
    struct box to = {~written->flipped_buffer, *extent};
    conclude(waits, view, written,
             extent_row_count(extent) == 1 ? waits_fill(waits, to.buffer, 1, extent_span(extent))
                                           : copy_through(waits, to, NULL, NULL));
}

/*
 * A new reference to the shadow, or NULL, for a command that may make bytes unwritten again. No
 * shadow is created while commands may be held back: their writes would not reach it, and they may
 * run after this command.
 */
static struct written *record_to_erase(const struct waits *waits, struct view *view)
{
    if (!is_followed(view) || view->image.pixel)
        return NULL;
    struct written *written =
        order_may_stall() ? written_find(view) : written_get(waits->request, view, NULL);
    if (written)
        __atomic_add_fetch(&written->erasures, 1, __ATOMIC_RELAXED);
    else if (order_may_stall())
        written_count_miss(waits->request->call,
                           "it may bring unwritten bytes while a user event holds commands back");
    return written;
}

static bool may_be_unwritten(const struct access *source)
{
    if (!is_followed(source->view) || source->view->image.pixel ||
        !lies_within(&source->device, source->view) || !store_lock())
        return false;
    const struct allocation *allocation = source->view->allocation;
    bool may =
        allocation->written_bytes ||
        !range_is_empty(allocation_first_unwritten(allocation, extent_span(&source->device)));
    store_unlock();
    return may;
}

/* This and carry_from_host() return whether they have updated the target's shadow. */
static bool carry_from_device(struct waits *waits, const struct access *target,
                              const struct access *source)
{
    struct written *to = may_be_unwritten(source) ? record_to_erase(waits, target->view) : NULL;
    struct written *from = to ? written_get(waits->request, source->view, NULL) : NULL;

    if (!from) {
        written_drop(to);
        return false;
    }
    struct box sides[] = {{~to->flipped_buffer, target->device},
                          {~from->flipped_buffer, source->device}};
    conclude(waits, target->view, to,
             to != from && has_same_shape(&target->device, &source->device)
                 ? copy_box(waits, sides[0], sides[1])
                 : copy_through(waits, sides[0], &sides[1], NULL));
    written_drop(from);
    return true;
}

/*
 * Copies Memcheck's definedness of the host bytes to the shadow. Skipped while commands may be held
 * back, since such a command may have yet to fill the source.
 */
static bool carry_from_host(struct waits *waits, struct view *view, const struct extent *device,
                            const struct extent *host)
{
    if (!mode.under_valgrind || order_may_stall() || size_of(host) != size_of(device))
        return false;
    struct snapshot content = contents_initialised(host);
    struct written *to = content.bytes ? record_to_erase(waits, view) : NULL;

    if (to)
        conclude(
            waits, view, to,
            copy_through(waits, (struct box){~to->flipped_buffer, *device}, NULL, content.bytes));
    snapshot_clear(&content);
    return to != NULL;
}

/* Under Valgrind, reads the source's shadow, by which checks/definedness.c marks the host bytes. */
static void send_to_host(struct waits *waits, const struct access *source)
{
    if (!mode.under_valgrind)
        return;
    /* A map for writing is about to count as a write, so a shadow must keep the earlier state. */
    bool needs_record = source->writes && !order_may_stall() && may_be_unwritten(source);
    struct written *written =
        needs_record ? written_get(waits->request, source->view, NULL) : written_find(source->view);

    if (written && lies_within(&source->device, source->view))
        waits->request->call->operation.written_bytes =
            waits_read(waits, ~written->flipped_buffer, extent_span(&source->device));
    written_drop(written);
}

static void mirror_write(struct waits *waits, const struct access *target)
{
    const struct operation *operation = &waits->request->call->operation;
    const struct access *source =
        target > operation->accesses && target->kind == ACCESS_EXACT ? &target[-1] : NULL;

    if (!lies_within(&target->device, target->view))
        return;
    if (source && source->view && carry_from_device(waits, target, source))
        return;
    if (!source || source->view ||
        !carry_from_host(waits, target->view, &target->device, &source->host))
        mark_written(waits, target->view, &target->device);
}

/* The map counted as writing all its bytes, but Memcheck knows which the host really wrote. */
static void mirror_unmap(struct waits *waits, const struct map *map)
{
    if (map && map->view && map->count == 1 && map->touch.extent.rows &&
        map->touch.kind != TOUCH_READ && !map->arrival.command)
        carry_from_host(waits, map->view, &map->touch.extent, &map->host);
}

void mirror_command(struct waits *waits)
{
    const struct call *call = waits->request->call;
    const struct operation *operation = &call->operation;

    if (!mode_has(CHECK_UNWRITTEN) || !waits->room || !operation->command)
        return;
    if (operation->kind == OPERATION_UNMAP)
        mirror_unmap(waits, operation->map);
    if (operation->reach)
        written_give_up_all(call, operation->reach == REACH_BLOCKS,
                            "it may write memory that it does not name");
    FOR_EACH_ACCESS(access, operation) {
        bool has_target = access + 1 < operation->accesses + operation->access_count;
        if (access->view && access->kind == ACCESS_EXACT &&
            (operation->kind == OPERATION_MAP ||
             (access->reads && has_target && access[1].writes && access[1].host.rows)))
            send_to_host(waits, access);
        if (access->view && access->writes &&
            (operation->kind != OPERATION_LAUNCH || !access->view->is_read_only))
            mirror_write(waits, access);
    }
}
