/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/launch.h"

#include "tracker/base/mode.h"
#include "tracker/change/twins/arena.h"
#include "tracker/change/twins/shadows.h"
#include "tracker/change/twins/written.h"
#include "tracker/log/log.h"
#include "tracker/state/objects.h"

#include <stdio.h>

#define LONGEST_REASON 200

/* The memory that one argument gives the kernel. */
struct reach {
    uint64_t before;
    uint64_t size;
    uint32_t flags;
    struct view *view;
};

static const struct rewrite_field *next_parameter(const struct twin *twin,
                                                  const struct rewrite_field *previous)
{
    return reply_next_part(&twin->rewriting->reply, previous ? previous : twin->description,
                           REWRITE_PARAMETER);
}

static const struct rewrite_parameter *parameter_in(const struct rewrite_field *field)
{
    return (const void *)rewrite_content(field);
}

/* Returns why the twin cannot run, or NULL. Passing on a stale handle could crash the driver. */
static const char *check_handle(enum object_type type, struct argument_value value)
{
    return value.form == ARGUMENT_BYTES && value.word &&
                   !objects_describe((struct handle){type, value.word}).alive
               ? "an argument has been released, or its creation was not seen"
               : NULL;
}

static const char *check_arguments(const struct twin *twin, uint32_t *count)
{
    const char *obstacle = NULL;

    for (const struct rewrite_field *field = NULL;
         !obstacle && (field = next_parameter(twin, field)); ++*count) {
        struct argument_value value = twin_argument(twin, *count);
        unsigned kind = parameter_in(field)->kind;
        if (value.form == ARGUMENT_UNSET)
            obstacle = "an argument has not been set";
        else if (kind != REWRITE_VALUE && kind != REWRITE_LOCAL)
            obstacle = check_handle(kind == REWRITE_SAMPLER ? TYPE_SAMPLER : TYPE_MEM, value);
    }
    return obstacle;
}

static struct reach reach_of_sampler(const struct loader *loader, uintptr_t sampler)
{
    cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
    cl_bool is_normalised = CL_FALSE;

    driver_ask(loader, ASK_SAMPLER, sampler, CL_SAMPLER_ADDRESSING_MODE, sizeof addressing,
               &addressing);
    driver_ask(loader, ASK_SAMPLER, sampler, CL_SAMPLER_NORMALIZED_COORDS, sizeof is_normalised,
               &is_normalised);
    return (struct reach){.size = (addressing == CL_ADDRESS_NONE ? SAMPLER_UNCLAMPED : 0U) |
                                  (is_normalised ? SAMPLER_NORMALISED : 0U)};
}

static struct reach reach_of(const struct twin *twin, const struct operation *operation,
                             unsigned kind, uint32_t index)
{
    struct argument_value value = twin_argument(twin, index);

    if (kind == REWRITE_LOCAL)
        return (struct reach){.size = value.size};
    if (!value.word)
        return (struct reach){.flags = REGION_NULL};
    if (kind == REWRITE_SAMPLER)
        return reach_of_sampler(twin->rewriting->loader, value.word);
    FOR_EACH_ACCESS(access, operation)
        if (access->argument == index)
            return (struct reach){access->pointed_at, access->view->size,
                                  (access->view->is_read_only ? REGION_NO_WRITE : 0U) |
                                      (access->view->is_write_only ? REGION_NO_READ : 0U),
                                  access->view};
    return (struct reach){.flags = REGION_UNKNOWN};
}

static bool set(const struct twin *twin, uint32_t index, const void *value, size_t size)
{
    return DRIVER(twin->rewriting->loader, ASK_SET_ARGUMENT, twin->kernel, index, size,
                  (uintptr_t)value) == CL_SUCCESS;
}

static void describe_arguments(const struct twin *twin, const struct operation *operation,
                               struct report *report)
{
    uint32_t index = 0;

    for (const struct rewrite_field *field = NULL; (field = next_parameter(twin, field)); index++) {
        const struct rewrite_parameter *parameter = parameter_in(field);
        struct reach reach = parameter->kind == REWRITE_VALUE
                                 ? (struct reach){0}
                                 : reach_of(twin, operation, parameter->kind, index);
        report->arguments[index] = (struct report_argument){
            .kind = parameter->kind,
            .uses = parameter->uses,
            .view = reach.view,
            .range = reach.view ? view_range(reach.view) : range_at(0, reach.size),
            .created = reach.view ? reach.view->created : 0,
            .extent = {reach.before, reach.size},
            .region = reach.flags | (index < REGION_ARGUMENT ? index + 1 : 0)};
    }
}

/* `flipped` may be NULL, for no buffer. */
static bool set_buffer(const struct twin *twin, uint32_t index, const uintptr_t *flipped)
{
    return set(twin, index, &(uintptr_t){flipped ? ~*flipped : 0}, sizeof(uintptr_t));
}

static bool set_hidden_arguments(const struct twin *twin, const struct report *report)
{
    uint32_t next = report->argument_count;
    bool has_shadows = mode_has_kernel_shadows();
    bool works = set_buffer(twin, next++, &report->flipped_buffer);

    if (has_shadows)
        works = works &&
                set_buffer(twin, next++, report->arena ? &report->arena->flipped_buffer : NULL) &&
                set(twin, next++, &report->plan, sizeof report->plan) &&
                set(twin, next++, &(cl_ulong){0}, sizeof(cl_ulong));
    for (uint32_t i = 0; works && i < report->argument_count; i++) {
        const struct report_argument *argument = &report->arguments[i];
        if (argument->kind == REWRITE_VALUE)
            continue;
        works = set(twin, next++, &argument->extent, sizeof argument->extent) &&
                set(twin, next++, &argument->region, sizeof argument->region);
        if (has_shadows)
            works = works &&
                    set_buffer(twin, next++,
                               argument->written ? &argument->written->flipped_buffer : NULL) &&
                    set(twin, next++, &argument->shadow, sizeof argument->shadow);
    }
    return works;
}

/* With fine-grained system SVM, a kernel that is given any pointer may follow it to any other. */
static bool is_open(const struct twin *twin, const struct operation *operation)
{
    cl_device_svm_capabilities capabilities = 0;
    bool has_pointer = operation->may_touch_any_host;

    FOR_EACH_ACCESS(access, operation)
        has_pointer |= access->view->allocation->host_access != HOST_BY_MAP;
    if (has_pointer)
        driver_ask(twin->rewriting->loader, ASK_DEVICE, ~twin->rewriting->flipped_device,
                   CL_DEVICE_SVM_CAPABILITIES, sizeof capabilities, &capabilities);
    return capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
}

static const char *prepare(struct checked_launch *launch, const struct request *request)
{
    const struct call *call = request->call;
    const struct twin *twin = &launch->twin;
    uint32_t count = 0;
    const char *obstacle = check_arguments(twin, &count);

    if (obstacle)
        return obstacle;
    if (!(launch->report = report_new(twin, call, count, is_open(twin, &call->operation))))
        return "there was no memory for its record of faults";
    describe_arguments(twin, &call->operation, launch->report);
    if (mode_has_kernel_shadows() &&
        !shadows_plan(launch->report, request, (const void *)rewrite_content(twin->description)))
        return "the device had no memory for its shadows";
    if (!twin_copy_settings(twin) || !set_hidden_arguments(twin, launch->report))
        return "the driver refused an argument of the rewritten kernel";
    launch->report->has_gaps =
        reply_next_part(&twin->rewriting->reply, twin->description, REWRITE_GAP);
    return NULL;
}

bool checked_launch_begin(struct checked_launch *launch, const struct request *request)
{
    *launch = (struct checked_launch){0};
    if (!twin_take(&launch->twin, request->call, &launch->obstacle))
        return false;
    const char *obstacle = prepare(launch, request);
    if (!obstacle)
        return true;
    report_free(launch->report);
    twin_give_back(&launch->twin);
    *launch = (struct checked_launch){.obstacle = log_text(obstacle)};
    return false;
}

void checked_launch_end(struct checked_launch *launch, const struct call *call, cl_int status)
{
    const struct twin *twin = &launch->twin;
    char reason[LONGEST_REASON];

    for (const struct rewrite_field *gap = twin->description;
         status == CL_SUCCESS &&
         (gap = reply_next_part(&twin->rewriting->reply, gap, REWRITE_GAP));) {
        snprintf(reason, sizeof reason, "vgcl cannot follow %s", rewrite_content(gap));
        log_count(report_miss(TRACK_KERNEL_PARTLY_CHECKED, call->stack, call->operation.kernel,
                              log_text(reason)),
                  1, 0);
    }
    if (status != CL_SUCCESS) {
        snprintf(reason, sizeof reason,
                 "once rewritten it no longer fits the device (status %d); try smaller work-groups",
                 (int)status);
        launch->obstacle = log_text(reason);
    }
    twin_give_back(twin);
}

void checked_launch_count_miss(const struct call *call, log_id kernel, log_id obstacle)
{
    log_count(report_miss(TRACK_KERNEL_UNCHECKED, call->stack, kernel, obstacle), 1, 0);
}
