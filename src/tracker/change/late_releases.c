/* SPDX-License-Identifier: MIT */
#include "tracker/change/late_releases.h"

#include "tracker/log_format.h"
#include "tracker/opencl/driver.h"
#include "tracker/stack/library.h"
#include "tracker/state/order.h"

#include <time.h>

#define POLL_NANOSECONDS 10000
#define MOST_POLLS 20000

static char words[TRACK_LONGEST_CHECKS];
static uintptr_t last_other; /* the last callback found to be outside the named libraries */
static unsigned set;
static unsigned returned;

void late_releases_configure(const char *checks)
{
    if (checks && strlen(checks) < sizeof words)
        memcpy(words, checks, strlen(checks) + 1);
}

static bool is_named(uintptr_t function)
{
    struct library library;

    if (!library_at(function, &library))
        return false;
    const char *slash = strrchr(library.name, '/');
    for (const char *word = words; (word = strstr(word, TRACK_AWAIT));) {
        word += strlen(TRACK_AWAIT);
        if (strncmp(slash ? slash + 1 : library.name, word, strcspn(word, ",")) == 0)
            return true;
    }
    return false;
}

bool late_releases_await_event(const struct call *call, uintptr_t function)
{
    if (order_may_stall() || function == __atomic_load_n(&last_other, __ATOMIC_RELAXED))
        return false;
    if (!is_named(function)) {
        __atomic_store_n(&last_other, function, __ATOMIC_RELAXED);
        return false;
    }
    DRIVER(&call->binding->loader, ASK_WAIT, 1,
           (uintptr_t) & (uintptr_t){(uintptr_t)call->arguments[0]});
    return true;
}

void late_releases_note_return(void)
{
    __atomic_fetch_add(&returned, 1, __ATOMIC_RELEASE);
}

void late_releases_await_return(void)
{
    unsigned wanted = __atomic_add_fetch(&set, 1, __ATOMIC_RELAXED);

    for (unsigned polls = 0; polls < MOST_POLLS; polls++) {
        if ((int)(__atomic_load_n(&returned, __ATOMIC_ACQUIRE) - wanted) >= 0)
            return;
        nanosleep(&(struct timespec){0, POLL_NANOSECONDS}, NULL);
    }
    /* Timed out: this driver delays its callbacks, so stop waiting for them. */
    words[0] = '\0';
}
