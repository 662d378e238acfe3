/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/host_writes.h"

#include "tracker/base/mode.h"
#include "tracker/change/guard/verdict.h"
#include "tracker/log/log.h"
#include "tracker/state/store.h"

static void log_stray_write(const struct buffer *buffer)
{
    log_count(buffer_unguarded(buffer->created, "something other than a launch wrote outside it"),
              1, 0);
}

/*
 * Logs damage to the margins, and poisons them again. Under Valgrind a write through a map is not
 * logged, as Memcheck has already reported it on the line that made it.
 */
static void mend(const struct buffer *buffer)
{
    for (enum side side = 0; side < SIDES; side++) {
        size_t reach = buffer_mend(buffer, side);
        if (reach && !buffer->mapped_by)
            log_stray_write(buffer);
        else if (reach && !mode.under_valgrind)
            verdict_log_write(
                (struct track_subject){
                    .measure = TRACK_MAP_OVERRUN,
                    .stack = buffer->mapped_by,
                    .created = buffer->created,
                    .detail = log_text(side == BEFORE ? "before the start of" : "past the end of"),
                    .limit = (uint32_t)buffer->margin},
                reach);
    }
}

void host_writes_expect(struct buffer *buffer, log_id stack)
{
    if (!buffer->memory || !store_lock())
        return;
    if (!buffer->watchers)
        mend(buffer);
    buffer->mapped_by = buffer->excluded ? 0 : stack;
    store_unlock();
}

void host_writes_exempt(struct buffer *buffer)
{
    __atomic_store_n(&buffer->mapped_by, 0, __ATOMIC_RELAXED);
}

void host_writes_check(struct buffer *buffer)
{
    if (!buffer->memory || !store_lock())
        return;
    if (buffer->mapped_by && !buffer->watchers)
        mend(buffer);
    store_unlock();
}

void host_writes_check_before_launch(struct buffer *buffer)
{
    if (!store_lock())
        return;
    if (buffer->watchers == 1)
        mend(buffer);
    store_unlock();
}
