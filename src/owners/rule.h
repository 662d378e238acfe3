/* SPDX-License-Identifier: MIT */
/* One line of a rules file. vgcl-formats(5) has the syntax. */
#ifndef VGCL_OWNERS_RULE_H
#define VGCL_OWNERS_RULE_H

#include "util/pattern.h"

#define RULES_VERSION 3
#define DEFAULT_FAMILY "OpenCL"

enum role {
    ROLE_NONE, /* no rule matches */
    ROLE_USER,
    ROLE_VENDOR,
    ROLE_KERNEL, /* the user's kernel, as the driver compiled it */
    ROLE_HELPER, /* belongs to its caller or, with no caller, to its own vendor */
    ROLE_SHARED, /* a driver's if a driver calls it; otherwise the user's */
    ROLE_SYSTEM,
    ROLE_RUNTIME,
    ROLE_TRACKER,

    /* The classifier resolves these two to ROLE_VENDOR or ROLE_USER, so no view has them. */
    ROLE_OTHER_API, /* a driver or loader of an API other than OpenCL */
    ROLE_ENTRY,     /* an entry point of such a driver, if its callee confirms that */
};

static inline bool role_is_driver(enum role role)
{
    return role == ROLE_VENDOR || role == ROLE_TRACKER;
}

/* vgcl-formats(5) explains each trait. */
enum trait {
    TRAIT_WRAPPER = 1 << 0,
    TRAIT_STARTUP = 1 << 1,
    TRAIT_COMPILER = 1 << 2,
    TRAIT_INTERNAL = 1 << 3,
    TRAIT_STRING = 1 << 4,
    TRAIT_ROOT = 1 << 5,
    TRAIT_API = 1 << 6,
    TRAIT_CREATES = 1 << 7,
    TRAIT_CREATES_CONTEXT = 1 << 8,
    TRAIT_ENQUEUES = 1 << 9,
    TRAIT_RELEASES = 1 << 10,
    TRAIT_KEEPS_OBJECTS = 1 << 11,
    TRAIT_IGNORED = 1 << 12,
    TRAIT_INSTALLED = 1 << 13,
    TRAIT_SHELL = 1 << 14,
    TRAIT_IDLE = 1 << 15,
    TRAIT_NEIGHBOURS_API = 1 << 16, /* TRAIT_API for an API other than OpenCL */
    TRAIT_ONCE = 1 << 17,
    TRAIT_OFFSETS = 1 << 18,
    TRAIT_MONOLITH = 1 << 24,
    TRAIT_CALLS_BACK = 1 << 25,
};

struct ownership {
    enum role role;
    unsigned traits;
    const char *name; /* of the vendor or runtime; interned */
    /* The API that the code serves; interned, or NULL for OpenCL and for none. */
    const char *family;
    bool by_user; /* the owner comes from a rule of the user's */
    /* Matched a runtime by name only, inside the executable; right only if the program is that
     * runtime. */
    bool in_program;
    bool loader; /* a vendor's code that only dispatches to drivers */
};

/* What vgcl needs to know of drivers and runtimes besides their frames. */
enum fact {
    FACT_NONE,
    FACT_DRIVER_PATH,      /* where a driver is typically installed */
    FACT_TOOL,             /* globs for programs that are not the user's and use no OpenCL */
    FACT_KERNEL_CACHE,     /* an environment variable that names a kernel cache's directory */
    FACT_MEMCHECK_ENV,     /* NAME=VALUE, for a program under Memcheck */
    FACT_RELEASES_LATE,    /* name prefix of a library that releases objects in callbacks */
    FACT_BOUNDS_ENV,       /* NAME=VALUE that makes a library build from source, not its cache */
    FACT_UNCHECKED_KERNEL, /* a glob for kernels that may go unchecked without failing the run */
    FACT_DELIBERATE_RACE,  /* a glob for kernels, a colon, and a line or a star */
};

enum field { FIELD_OBJECT, FIELD_FUNCTION, FIELD_FILE, FIELD_COUNT };

/* Either a pattern with the ownership that it gives, or a fact. Strings are interned. */
struct rule {
    const char *line;
    const char *origin; /* FILE:LINE, or the option that gave the rule */
    bool built_in;

    struct pattern *pattern;
    struct ownership gives;
    unsigned fields; /* a bit for each enum field that the pattern applies to */
    bool bare;       /* only for frames that have no object */
    unsigned types;  /* for an ignore rule: a bit for each enum object_type covered */

    enum fact fact;
    const char *value;
};

/* State that earlier lines of a rules file set for the lines that follow. */
struct rule_context {
    unsigned version; /* 0 if none was given */
    const char *family;
    bool built_in;
};

/*
 * Parses one line into *rule, for rule_free(). *rule is NULL for a line that holds no rule, such as
 * a comment. Returns false with an error that starts with `origin`. Pass the same context, zeroed
 * at first, for all lines of a file.
 */
bool rule_parse(const char *line, const char *origin, struct rule_context *context,
                struct rule **rule, GError **error);
void rule_free(struct rule *rule);

/* Returns `first`, unless it is NULL or only `second` is the user's. Either may be NULL. */
const struct rule *rule_preferred(const struct rule *first, const struct rule *second);

#endif
