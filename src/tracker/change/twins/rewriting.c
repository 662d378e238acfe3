/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/rewriting.h"

#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/change/twins/arena.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define LONGEST_REASON 240

struct idle_buffer {
    struct link link; /* the first member */
    uintptr_t flipped_handle;
};

struct rewriting *rewriting_new(const struct target *target, struct message reply)
{
    struct rewriting *rewriting = NULL;

    if (store_lock()) {
        rewriting = store_new(sizeof *rewriting);
        store_unlock();
    }
    if (!rewriting) {
        message_clear(&reply);
        return NULL;
    }
    *rewriting =
        (struct rewriting){target->loader, ~target->context, ~target->device, reply, .holders = 1};
    if (message_at(&reply, REWRITE_REFUSAL, 0))
        rewriting->failure = log_text(message_at(&reply, REWRITE_REFUSAL, 0));
    return rewriting;
}

void rewriting_drop(struct rewriting *rewriting)
{
    if (!rewriting || !store_lock())
        return;
    if (--rewriting->holders == 0) {
        message_clear(&rewriting->reply);
        store_free(rewriting, sizeof *rewriting);
    }
    store_unlock();
}

uintptr_t rewriting_take_buffer(struct rewriting *rewriting)
{
    if (!store_lock())
        return 0;
    struct idle_buffer *idle = (struct idle_buffer *)rewriting->idle_buffers.last;
    uintptr_t buffer = idle ? ~idle->flipped_handle : 0;
    if (idle)
        list_remove(&idle->link);
    store_free(idle, sizeof *idle);
    store_unlock();
    return buffer;
}

void rewriting_keep_buffer(struct rewriting *rewriting, uintptr_t buffer)
{
    if (!store_lock())
        return;
    struct idle_buffer *idle = rewriting->is_closed ? NULL : store_new(sizeof *idle);
    if (idle) {
        idle->flipped_handle = ~buffer;
        list_append(&rewriting->idle_buffers, &idle->link);
    }
    store_unlock();
    if (!idle)
        DRIVER(rewriting->loader, ASK_RELEASE_MEM, buffer);
}

void rewriting_close(struct rewriting *rewriting)
{
    if (!store_lock())
        return;
    uintptr_t flipped_twin = rewriting->flipped_twin;
    rewriting->flipped_twin = 0;
    rewriting->is_closed = true;
    store_unlock();
    if (flipped_twin)
        DRIVER(rewriting->loader, ASK_RELEASE_PROGRAM, ~flipped_twin);
    for (uintptr_t buffer; (buffer = rewriting_take_buffer(rewriting));)
        DRIVER(rewriting->loader, ASK_RELEASE_MEM, buffer);
    arenas_close(rewriting);
    rewriting_drop(rewriting);
}

/* Quotes the first error in the build's log. */
static log_id explain_failure(const struct target *target, uintptr_t program)
{
    char reason[LONGEST_REASON];
    size_t size = 0;

    if (program)
        DRIVER(target->loader, ASK_BUILD_RESULT, program, target->device, CL_PROGRAM_BUILD_LOG, 0,
               0, (uintptr_t)&size);
    char *log = size ? memory_map(size + 1) : NULL;
    if (log)
        DRIVER(target->loader, ASK_BUILD_RESULT, program, target->device, CL_PROGRAM_BUILD_LOG,
               size, (uintptr_t)log, 0);
    const char *error = log ? strstr(log, "error") : NULL;
    snprintf(reason, sizeof reason, "the driver did not build its rewritten source%s%.*s",
             error ? ": " : "", error ? (int)strcspn(error, "\n") : 0, error ? error : "");
    if (log)
        munmap(log, size + 1);
    return log_text(reason);
}

/* Returns the program if it was built. Otherwise sets `*failure`, releases it and returns 0. */
static uintptr_t accept_build(const struct target *target, uintptr_t program, uint64_t status,
                              log_id *failure)
{
    if (program && (cl_int)status == CL_SUCCESS)
        return program;
    *failure = explain_failure(target, program);
    if (program)
        DRIVER(target->loader, ASK_RELEASE_PROGRAM, program);
    return 0;
}

static uintptr_t build_unit(const struct target *target, const struct message *reply,
                            uint32_t index, enum own_call own_call, log_id *failure)
{
    const char *texts[] = {
        mode_has(CHECK_UNWRITTEN) ? "#define VGCL_UNWRITTEN 1\n" : "#define VGCL_UNWRITTEN 0\n",
        mode_has(CHECK_RACES) ? "#define VGCL_RACES 1\n" : "#define VGCL_RACES 0\n",
        message_at(reply, REWRITE_SOURCE, index)};
    uintptr_t program = target_create_program(target, texts, LENGTH(texts));
    uint64_t status = CL_SUCCESS;

    /* Enough arguments for clCompileProgram(); clBuildProgram() takes only the first six. */
    if (program)
        status = DRIVER(target->loader, own_call, program, 1, (uintptr_t)&target->device,
                        (uintptr_t)message_at(reply, REWRITE_OPTIONS, index), 0, 0, 0, 0, 0);
    return accept_build(target, program, status, failure);
}

static uintptr_t link_units(const struct target *target, const struct message *reply,
                            log_id *failure)
{
    uint32_t count = 0;
    uint32_t compiled = 0;
    uintptr_t program = 0;

    while (message_at(reply, REWRITE_SOURCE, count))
        count++;
    uintptr_t *units = memory_map(count * sizeof *units);
    while (units && compiled < count &&
           (units[compiled] = build_unit(target, reply, compiled, ASK_COMPILE, failure)))
        compiled++;
    if (compiled == count) {
        cl_int status = CL_SUCCESS;
        program = (uintptr_t)DRIVER(target->loader, ASK_LINK, target->context, 1,
                                    (uintptr_t)&target->device,
                                    (uintptr_t)message_at(reply, REWRITE_LINK_OPTIONS, 0), count,
                                    (uintptr_t)units, 0, 0, (uintptr_t)&status);
        program = accept_build(target, program, (uint64_t)status, failure);
    }
    while (compiled)
        DRIVER(target->loader, ASK_RELEASE_PROGRAM, units[--compiled]);
    if (units)
        munmap(units, count * sizeof *units);
    return program;
}

/* No lock is held during a build, so two threads may each build a twin. The first is kept. */
uintptr_t rewriting_twin(struct rewriting *rewriting, log_id *reason)
{
    const struct target target = {rewriting->loader, ~rewriting->flipped_context,
                                  ~rewriting->flipped_device};
    uintptr_t known = __atomic_load_n(&rewriting->flipped_twin, __ATOMIC_ACQUIRE);

    if (known || (*reason = __atomic_load_n(&rewriting->failure, __ATOMIC_RELAXED)))
        return known ? ~known : 0;
    uintptr_t twin = message_at(&rewriting->reply, REWRITE_LINK_OPTIONS, 0)
                         ? link_units(&target, &rewriting->reply, reason)
                         : build_unit(&target, &rewriting->reply, 0, ASK_BUILD, reason);
    if (!twin)
        __atomic_store_n(&rewriting->failure, *reason, __ATOMIC_RELAXED);
    if (!twin || __atomic_compare_exchange_n(&rewriting->flipped_twin, &known, ~twin, false,
                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return twin;
    DRIVER(target.loader, ASK_RELEASE_PROGRAM, twin);
    return ~known;
}
