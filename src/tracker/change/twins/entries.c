/* SPDX-License-Identifier: MIT */
/* Turns the entries of a launch's report into the log's counters. */
#include "tracker/base/mode.h"
#include "tracker/change/twins/report.h"
#include "tracker/log/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_TEXT 240
#define MOST_RUNS 3

/* An entry, with what its numbers refer to. */
struct fault {
    const struct report *report;
    const struct rewrite_entry *entry;
    uint32_t problem;
    uint32_t region;
    const struct rewrite_site *site;
    const struct rewrite_site *other;
    const struct report_argument *argument; /* or NULL */
};

log_id report_miss(enum track_measure measure, log_id stack, log_id kernel, log_id reason)
{
    log_id counter = log_counter((struct track_subject){
        .measure = measure, .stack = stack, .detail = kernel, .other = reason});

    if (!log_example(counter))
        log_set_example(counter, &(struct track_example){.explanation = reason});
    return counter;
}

static void count_miss(const struct report *report, enum track_measure measure, log_id reason)
{
    log_count(report_miss(measure, report->stack, report->kernel, reason), 1, 0);
}

static log_id explain_lack_of_cells(const struct fault *fault)
{
    if (!fault->argument)
        return log_printf("line %u writes a global variable, or a block that is no argument",
                          fault->site->line);
    return log_printf("there was room to follow only the first %u of the %zu bytes of argument %td",
                      fault->argument->shadow.followed, range_size(fault->argument->range),
                      fault->argument - fault->report->arguments);
}

static void count_lack_of_slot(const struct report *report)
{
    log_id reason = log_text("a work-group's local memory had no shadow");

    if (mode_has(CHECK_UNWRITTEN))
        count_miss(report, TRACK_UNWRITTEN_UNKNOWN, reason);
    if (mode_has(CHECK_RACES))
        count_miss(report, TRACK_RACES_UNKNOWN, reason);
}

/* Logs a miss, and returns true, if the problem is that a check could not follow an access. */
static bool log_miss(const struct fault *fault)
{
    const struct report *report = fault->report;

    if (fault->problem == PROBLEM_UNPROVEN)
        count_miss(report, TRACK_KERNEL_PARTLY_CHECKED,
                   log_printf("line %u follows a pointer into memory whose size is not known",
                              fault->site->line));
    else if (fault->problem == PROBLEM_NO_CELLS)
        count_miss(report, TRACK_RACES_UNKNOWN, explain_lack_of_cells(fault));
    else if (fault->problem == PROBLEM_NO_NUMBER)
        count_miss(report, TRACK_RACES_UNKNOWN,
                   log_printf("%u of its %" PRIu64 " work-items were too many to follow",
                              fault->entry->items,
                              report->size[0] * report->size[1] * report->size[2]));
    else if (fault->problem == PROBLEM_NO_EPOCH)
        count_miss(
            report, TRACK_RACES_UNKNOWN,
            log_printf("line %u comes after more barriers than vgcl can count", fault->site->line));
    else if (fault->problem == PROBLEM_NO_ORIGIN)
        count_miss(
            report, TRACK_UNWRITTEN_UNKNOWN,
            log_printf("line %u passes on a structure with a member that nothing has written",
                       fault->site->line));
    else if (fault->problem == PROBLEM_NO_SLOT)
        count_lack_of_slot(report);
    else
        return false;
    return true;
}

static enum track_measure measure_of(const struct fault *fault)
{
    static const enum track_measure measures[PROBLEMS] = {
        [PROBLEM_BEFORE] = TRACK_ACCESS_BEFORE,        [PROBLEM_AFTER] = TRACK_ACCESS_AFTER,
        [PROBLEM_MISALIGNED] = TRACK_MISALIGNED,       [PROBLEM_FORBIDDEN] = TRACK_AGAINST_FLAGS,
        [PROBLEM_UNWRITTEN] = TRACK_UNWRITTEN_READ,    [PROBLEM_LOCAL_RACE] = TRACK_LOCAL_RACE,
        [PROBLEM_GLOBAL_RACE] = TRACK_GLOBAL_RACE,     [PROBLEM_GROUPS_RACE] = TRACK_GROUPS_RACE,
        [PROBLEM_VOLATILE_RACE] = TRACK_VOLATILE_RACE, [PROBLEM_FENCED_RACE] = TRACK_FENCED_RACE,
        [PROBLEM_DIVERGENCE] = TRACK_DIVERGENCE,       [PROBLEM_UNEQUAL_COPY] = TRACK_UNEQUAL_COPY,
    };

    if (fault->region & REGION_NULL)
        return TRACK_NULL_ACCESS;
    return measures[fault->problem] ? measures[fault->problem] : TRACK_STRAY_ACCESS;
}

static bool is_race(const struct fault *fault)
{
    return fault->problem >= PROBLEM_LOCAL_RACE && fault->problem <= PROBLEM_FENCED_RACE;
}

static const char *file_of(const struct rewrite_site *site)
{
    return (const char *)(site + 1);
}

static const char *function_of(const struct rewrite_site *site)
{
    return file_of(site) + strlen(file_of(site)) + 1;
}

static const char *verb_of(uint32_t uses)
{
    bool updates = (uses & REWRITE_READS) && (uses & REWRITE_WRITES);

    if (uses & REWRITE_ASYNCHRONOUS)
        return uses & REWRITE_WRITES ? "copied to" : "copied from";
    if (uses & REWRITE_ATOMIC)
        return uses & REWRITE_WRITES ? "atomically changed" : "atomically read";
    return updates ? "updated" : uses & REWRITE_WRITES ? "wrote" : "read";
}

static log_id log_access(const struct fault *fault, const struct rewrite_site *site, log_id other)
{
    const char *function = function_of(site);
    uint32_t number = (fault->region & REGION_ARRAY) >> REGION_ARRAY_SHIFT;
    const char *array =
        number ? message_at(&fault->report->rewriting->reply, REWRITE_ARRAY, number - 1) : NULL;
    bool is_read_at_fault = fault->problem == PROBLEM_UNWRITTEN ||
                            (fault->region & REGION_NO_READ && site->uses & REWRITE_READS);
    struct track_kernel_access access = {
        .file = *file_of(site) ? log_text(file_of(site)) : 0,
        .function = log_text(function),
        .quote = log_text(function + strlen(function) + 1),
        .array = array ? log_text(array) : 0,
        .verb = is_race(fault) ? log_text(verb_of(site->uses)) : 0,
        .other = other,
        .line = site->line,
        .element = site->element,
        .axis = site->axis,
        .writes = (site->uses & REWRITE_WRITES) && !is_read_at_fault,
    };

    return log_intern(TRACK_KERNEL_ACCESS, &access, sizeof access);
}

/* Describes which of the argument's bytes were written before the launch; 0 if that is unknown. */
static log_id describe_written(const struct report_argument *argument)
{
    struct range rest = argument->range;
    char runs[LONGEST_TEXT] = "";
    size_t length = 0;

    if (!argument->before.bytes)
        return 0;
    for (unsigned count = 0; count <= MOST_RUNS; count++) {
        struct range run = snapshot_first_run(&argument->before, rest, true);
        if (range_is_empty(run))
            break;
        length += (size_t)snprintf(
            runs + length, sizeof runs - length,
            count == MOST_RUNS ? "%sand others" : "%s%" PRIu64 " to %" PRIu64, count ? ", " : "",
            run.start - argument->range.start, run.end - 1 - argument->range.start);
        rest.start = run.end;
    }
    return length ? log_printf("before this launch, only bytes %s had been written", runs)
                  : log_text("before this launch, none of its bytes had been written");
}

/* Advice on how to fix a race between two work-items of one work-group. */
static log_id place_barrier(const struct fault *fault)
{
    bool is_in_order = fault->other->line <= fault->site->line;
    const struct rewrite_site *first = is_in_order ? fault->other : fault->site;
    const struct rewrite_site *last = is_in_order ? fault->site : fault->other;
    bool is_local = fault->problem != PROBLEM_GLOBAL_RACE;
    const char *fence = is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
    bool has_fence = is_local ? first->phase.local_fences != last->phase.local_fences
                              : first->phase.global_fences != last->phase.global_fences;

    if (first->uses & REWRITE_ASYNCHRONOUS && !(first->phase.loop && has_fence))
        return log_printf("call wait_group_events() between lines %u and %u", first->line,
                          last->line);
    if (first->line == last->line && first->uses == last->uses)
        return log_text("give each work-item its own element, or use atomics");
    if (first->line == last->line)
        return log_printf("split the line, and put barrier(%s) between its read and its write",
                          fence);
    if (strcmp(function_of(first), function_of(last)) != 0)
        return log_printf("put barrier(%s) between line %u in %s and line %u in %s", fence,
                          first->line, function_of(first), last->line, function_of(last));
    if (!has_fence && first->phase.barriers != last->phase.barriers)
        return log_printf("add %s to the barrier between lines %u and %u", fence, first->line,
                          last->line);
    if (has_fence && first->phase.loop && first->phase.loop == last->phase.loop)
        return log_printf("put barrier(%s) after line %u, before the loop comes back to line %u",
                          fence, last->line, first->line);
    return log_printf("%s barrier(%s) between lines %u and %u",
                      has_fence ? "always reach a" : "put", fence, first->line, last->line);
}

static log_id explain(const struct fault *fault)
{
    if (fault->problem == PROBLEM_UNWRITTEN && fault->argument)
        return describe_written(fault->argument);
    return fault->problem == PROBLEM_LOCAL_RACE || fault->problem == PROBLEM_GLOBAL_RACE
               ? place_barrier(fault)
               : 0;
}

static void locate_item(const struct report *report, uint64_t item, uint64_t id[3])
{
    for (size_t i = 0; i < 3 && report->size[i]; item /= report->size[i++])
        id[i] = report->offset[i] + item % report->size[i];
}

/* For a race, the offset is that of the access that the two work-items made, not the nearest. */
static struct track_example example_of(const struct fault *fault)
{
    const struct rewrite_entry *entry = fault->entry;
    uint32_t nearest = ~entry->flipped_nearest;
    struct track_example example = {
        .buffer_size = entry->size,
        .explanation = explain(fault),
        .offset = nearest == UINT32_MAX || is_race(fault) ? entry->distance : nearest,
        .size = entry->width,
        .items = {.farthest = entry->farthest == UINT32_MAX ? entry->distance : entry->farthest,
                  .count = entry->items,
                  .dimensions = fault->report->dimensions},
    };

    locate_item(fault->report, is_race(fault) ? entry->item : (uint32_t)~entry->flipped_first_item,
                example.items.first);
    locate_item(fault->report, entry->other_item, example.items.other);
    return example;
}

static void log_fault(const struct fault *fault)
{
    const struct report *report = fault->report;
    int32_t index = fault->argument ? (int32_t)(fault->argument - report->arguments) : -1;
    bool has_other = is_race(fault) || fault->problem == PROBLEM_DIVERGENCE;
    log_id counter = log_counter((struct track_subject){
        .measure = measure_of(fault),
        .stack = report->stack,
        .created = fault->argument ? fault->argument->created : 0,
        .other = log_access(fault, fault->site, has_other ? log_access(fault, fault->other, 0) : 0),
        .detail = report->kernel,
        .number = index});

    if (!log_example(counter)) {
        struct track_example example = example_of(fault);
        example.argument_name = signature_at(report->signature, (uint32_t)index).name;
        log_set_example(counter, &example);
    }
    log_count(log_note_first_call(counter, report->call), 1, 0);
    mode.has_read_unwritten |= fault->problem == PROBLEM_UNWRITTEN;
}

void report_log_entry(const struct report *report, const struct rewrite_entry *entry)
{
    const struct message *reply = &report->rewriting->reply;
    uint32_t argument = (~entry->flipped_region & REGION_ARGUMENT) - 1;
    struct fault fault = {report,
                          entry,
                          entry->key % PROBLEMS,
                          ~entry->flipped_region,
                          message_at(reply, REWRITE_SITE, entry->key / PROBLEMS),
                          message_at(reply, REWRITE_SITE, ~entry->flipped_other),
                          argument < report->argument_count ? &report->arguments[argument] : NULL};

    if (fault.problem != PROBLEM_NO_SLOT && (!fault.site || !fault.other))
        count_miss(report, TRACK_KERNEL_PARTLY_CHECKED,
                   log_text("something overwrote its record of faults"));
    else if (!log_miss(&fault))
        log_fault(&fault);
}
