/* SPDX-License-Identifier: MIT */
/* The checks of tracker/checks.def, and how much of a run each one covered. */
#ifndef VGCL_MODEL_CHECK_H
#define VGCL_MODEL_CHECK_H

#include "model/frame.h"
#include "tracker/log_format.h"

struct check_words {
    const char *name;
    const char *subject; /* what goes unchecked if the check is off */
    const char *cure;    /* how to turn the check on */
};

const struct check_words *check_words(enum check check);

/* Returns CHECK_COUNT for an unknown name or NULL. */
enum check check_named(const char *name);

enum check_state { CHECK_STATE_OFF, CHECK_STATE_PARTIAL, CHECK_STATE_COMPLETE };

const char *check_state_name(enum check_state state);

/* Something that a check could not watch. */
struct miss {
    const struct frame *site; /* NULL if the miss concerns whole processes */
    const char *cause;        /* interned */
    uint64_t count;           /* number of calls from the site, or of processes */
};

struct check_result {
    enum check_state state;
    GArray *missed; /* of struct miss */
};

#endif
