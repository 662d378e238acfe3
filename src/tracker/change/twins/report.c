/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/report.h"

#include "tracker/base/memory.h"
#include "tracker/change/twins/shadows.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

#include <sys/mman.h>

/*
 * Counts the context's shared blocks, and stores each start and size in `words` unless that is
 * NULL. The caller holds the store's lock.
 */
static size_t list_blocks(uintptr_t context, uint64_t *words)
{
    size_t count = 0;

    for (const struct view *block = NULL; (block = memory_block_of(context, block)); count++)
        if (words) {
            words[2 * count] = extent_span(&block->allocation->host).start;
            words[2 * count + 1] = block->size;
        }
    return count;
}

static uintptr_t create_buffer(const struct rewriting *rewriting, const void *content, size_t size)
{
    return (uintptr_t)DRIVER(rewriting->loader, ASK_BUFFER, ~rewriting->flipped_context,
                             CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, (uintptr_t)content, 0);
}

static uintptr_t create_with_blocks(const struct rewriting *rewriting, bool is_open)
{
    if (!store_lock())
        return 0;
    size_t count = list_blocks(~rewriting->flipped_context, NULL);
    size_t size = sizeof(struct rewrite_report) + 2 * count * sizeof(uint64_t);
    struct rewrite_report *content = memory_map(size);
    if (content) {
        content->is_open = is_open;
        content->block_count = list_blocks(~rewriting->flipped_context, (uint64_t *)(content + 1));
    }
    store_unlock();
    if (!content)
        return 0;
    uintptr_t buffer = create_buffer(rewriting, content, size);
    munmap(content, size);
    return buffer;
}

static size_t size_for(uint32_t argument_count)
{
    return sizeof(struct report) + argument_count * sizeof(struct report_argument);
}

static void read_shape(struct report *report, const struct call *call)
{
    unsigned offsets = call_position(call, ROLE_WORK_SIZES);
    uint64_t dimensions = call_argument(call, ROLE_DIMENSIONS);

    report->dimensions = dimensions >= 1 && dimensions <= 3 ? (uint32_t)dimensions : 1;
    for (size_t i = 0; i < 3; i++) {
        bool is_given = dimensions <= 3 && i < dimensions;
        report->offset[i] =
            is_given && call->arguments[offsets] ? call_element(call, offsets, i) : 0;
        report->size[i] =
            is_given && call->arguments[offsets + 1] ? call_element(call, offsets + 1, i) : 1;
        report->group_size[i] = !is_given                      ? 1
                                : call->arguments[offsets + 2] ? call_element(call, offsets + 2, i)
                                                               : 0;
    }
}

struct report *report_new(const struct twin *twin, const struct call *call, uint32_t argument_count,
                          bool is_open)
{
    static const struct rewrite_report empty;
    const struct rewrite_kernel *kernel = (const void *)rewrite_content(twin->description);

    if (!store_lock())
        return NULL;
    bool has_blocks = kernel->looks_up && (is_open || memory_has_blocks());
    struct report *report = store_new(size_for(argument_count));
    if (report)
        *report = (struct report){.rewriting = rewriting_hold(twin->rewriting),
                                  .is_reusable = !has_blocks,
                                  .call = log_calls(call->stack),
                                  .stack = call->stack,
                                  .kernel = call->operation.kernel,
                                  .signature = call->operation.signature,
                                  .argument_count = argument_count};
    store_unlock();
    if (!report)
        return NULL;
    read_shape(report, call);
    uintptr_t buffer = has_blocks ? create_with_blocks(twin->rewriting, is_open)
                                  : rewriting_take_buffer(twin->rewriting);
    if (!buffer && !has_blocks)
        buffer = create_buffer(twin->rewriting, &empty, sizeof empty);
    report->flipped_buffer = ~buffer;
    if (buffer)
        return report;
    report_free(report);
    return NULL;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    shadows_free(report);
    uintptr_t buffer = ~report->flipped_buffer;
    if (buffer && report->is_reusable && !report->unread)
        rewriting_keep_buffer(report->rewriting, buffer);
    else if (buffer)
        DRIVER(report->rewriting->loader, ASK_RELEASE_MEM, buffer);
    rewriting_drop(report->rewriting);
    if (store_lock()) {
        store_free(report, size_for(report->argument_count));
        store_unlock();
    }
}

void report_expect(struct report *report)
{
    report->unread = report_miss(TRACK_KERNEL_UNCHECKED, report->stack, report->kernel,
                                 log_text("its launch failed, or never ended"));
    log_count(report->unread, 1, 0);
}

void report_judge(struct report *report, const struct rewrite_report *content)
{
    shadows_settle(report);
    if (content->is_full)
        log_count(report_miss(TRACK_KERNEL_PARTLY_CHECKED, report->stack, report->kernel,
                              log_text("one launch had more faults than its record holds")),
                  1, 0);
    for (size_t i = 0; i < REPORT_ENTRIES && content->entries[i].key; i++) {
        report->is_reusable = false;
        report_log_entry(report, &content->entries[i]);
    }
    log_count(report->unread, -1, 0);
    report->unread = 0;
}
