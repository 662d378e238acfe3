/* SPDX-License-Identifier: MIT */
#include "tracker/change/bounds/report.h"

#include "tracker/base/memory.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define LONGEST_REASON 200

static log_id counter_of_miss(enum track_measure measure, log_id stack, log_id kernel,
                              log_id reason)
{
    log_id counter = log_counter((struct track_subject){
        .measure = measure, .stack = stack, .detail = kernel, .other = reason});

    if (!log_example(counter))
        log_set_example(counter, &(struct track_example){.explanation = reason});
    return counter;
}

log_id report_unchecked(log_id stack, log_id kernel, log_id reason)
{
    return counter_of_miss(TRACK_KERNEL_UNCHECKED, stack, kernel, reason);
}

log_id report_partly_checked(log_id stack, log_id kernel, log_id reason)
{
    return counter_of_miss(TRACK_KERNEL_PARTLY_CHECKED, stack, kernel, reason);
}

/* ---- The buffer */

/* With the store's lock. Stores each block's start and size, if there is a place for them. */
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
    return sizeof(struct report) + argument_count * sizeof(log_id);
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
    report->unread = report_unchecked(report->stack, report->kernel,
                                      log_text("its launch failed, or never ended"));
    log_count(report->unread, 1, 0);
}

/* ---- Its content */

static void count_gap(const struct report *report, const char *reason)
{
    log_count(report_partly_checked(report->stack, report->kernel, log_text(reason)), 1, 0);
}

static enum track_measure measure_of(uint32_t problem, uint32_t region)
{
    if (region & REGION_NULL)
        return TRACK_NULL_ACCESS;
    switch (problem) {
    case PROBLEM_BEFORE:
        return TRACK_ACCESS_BEFORE;
    case PROBLEM_AFTER:
        return TRACK_ACCESS_AFTER;
    case PROBLEM_MISALIGNED:
        return TRACK_MISALIGNED;
    case PROBLEM_FORBIDDEN:
        return TRACK_AGAINST_FLAGS;
    default:
        return TRACK_STRAY_ACCESS;
    }
}

static log_id log_access(const struct report *report, const struct rewrite_site *site,
                         uint32_t region)
{
    const char *file = (const char *)(site + 1);
    const char *function = file + strlen(file) + 1;
    uint32_t number = (region & REGION_ARRAY) >> REGION_ARRAY_SHIFT;
    const char *array =
        number ? message_at(&report->rewriting->reply, REWRITE_ARRAY, number - 1) : NULL;
    struct track_kernel_access access = {
        .file = *file ? log_text(file) : 0,
        .function = log_text(function),
        .quote = log_text(function + strlen(function) + 1),
        .array = array ? log_text(array) : 0,
        .line = site->line,
        .element = site->element,
        .axis = site->axis,
        .writes = (site->uses & REWRITE_WRITES) &&
                  !(region & REGION_NO_READ && site->uses & REWRITE_READS),
    };

    return log_intern(TRACK_KERNEL_ACCESS, &access, sizeof access);
}

static struct track_example example_of(const struct report *report, const struct rewrite_slot *slot)
{
    uint32_t nearest = ~slot->flipped_nearest;
    uint64_t item = (uint32_t)~slot->flipped_first_item;
    struct track_example example = {
        .buffer_size = slot->size,
        .offset = nearest == UINT32_MAX ? slot->distance : nearest,
        .size = slot->width,
        .items = {.farthest = slot->farthest == UINT32_MAX ? slot->distance : slot->farthest,
                  .count = slot->items,
                  .dimensions = report->dimensions},
    };

    for (size_t i = 0; i < 3 && report->size[i]; item /= report->size[i++])
        example.items.first[i] = report->offset[i] + item % report->size[i];
    return example;
}

static void judge_slot(const struct report *report, const struct rewrite_slot *slot)
{
    const struct rewrite_site *site =
        message_at(&report->rewriting->reply, REWRITE_SITE, slot->key / PROBLEMS);
    uint32_t region = ~slot->flipped_region;
    uint32_t argument = (region & REGION_ARGUMENT) - 1;
    bool has_argument = argument < report->argument_count;
    char reason[LONGEST_REASON];

    if (!site) {
        count_gap(report, "something overwrote its record of faults");
        return;
    }
    if (slot->key % PROBLEMS == PROBLEM_UNPROVEN) {
        snprintf(reason, sizeof reason,
                 "line %u follows a pointer into memory whose size is not known", site->line);
        count_gap(report, reason);
        return;
    }
    log_id counter =
        log_counter((struct track_subject){.measure = measure_of(slot->key % PROBLEMS, region),
                                           .stack = report->stack,
                                           .created = has_argument ? report->created[argument] : 0,
                                           .other = log_access(report, site, region),
                                           .detail = report->kernel,
                                           .number = has_argument ? (int32_t)argument : -1});
    if (!log_example(counter)) {
        struct track_example example = example_of(report, slot);
        example.argument_name = signature_at(report->signature, argument).name;
        log_set_example(counter, &example);
    }
    log_count(counter, 1, 0);
}

void report_judge(struct report *report, const struct rewrite_report *content)
{
    if (content->is_full)
        count_gap(report, "one launch had more faults than its record holds");
    for (size_t i = 0; i < REPORT_SLOTS && content->slots[i].key; i++) {
        report->is_reusable = false;
        judge_slot(report, &content->slots[i]);
    }
    log_count(report->unread, -1, 0);
    report->unread = 0;
}
