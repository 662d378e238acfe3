/* SPDX-License-Identifier: MIT */
#include "tracker/checks/observer.h"

#include "tracker/base/mode.h"
#include "tracker/state/store.h"

static const struct row {
    const struct observer *observer;
    enum check check;
} rows[] = {
#define OBSERVER(name, check) {&name##_observer, CHECK_##check},
#include "tracker/checks.def"
};

/* Objects are counted even if they are not reported, as they explain a driver's memory. */
static bool is_on(const struct row *row)
{
    return row->check == CHECK_OBJECTS || mode_has(row->check);
}

/* The observers of the enabled checks, ending with NULL. */
static const struct observer *active[LENGTH(rows) + 1];

#define TELL(event, arguments)                                 \
    for (const struct observer **each = active; *each; each++) \
        if ((*each)->event)                                    \
    (*each)->event arguments

void observers_settle(void)
{
    TELL(settle, ());
}

void observers_before(struct operation *operation)
{
    TELL(before, (operation));
    observers_settle();
}

void observers_after(struct operation *operation)
{
    TELL(after, (operation));
    observers_settle();
}

void observers_exit(void)
{
    if (mode.is_lean || !store_lock_unlogged())
        return;
    mode_set_quiet(true);
    TELL(at_exit, ());
    mode_set_quiet(false);
    store_unlock();
}

void observers_after_fork(void)
{
    mode_set_quiet(true);
    TELL(after_fork, ());
    mode_set_quiet(false);
}

void observers_reset(void)
{
    size_t count = 0;

    for (const struct row *row = rows; row < rows + LENGTH(rows); row++) {
        if (is_on(row))
            active[count++] = row->observer;
        if (row->observer->reset)
            row->observer->reset();
    }
}
