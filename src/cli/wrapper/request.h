/* SPDX-License-Identifier: MIT */
/* Parses Valgrind's options. vgcl implements those about output; the rest go to Valgrind. */
#ifndef VGCL_CLI_WRAPPER_REQUEST_H
#define VGCL_CLI_WRAPPER_REQUEST_H

#include "cli/settings.h"
#include "cli/wrapper/destination.h"
#include "output/valgrind_log.h"

enum leak_check { LEAK_CHECK_FULL, LEAK_CHECK_SUMMARY, LEAK_CHECK_NO };

struct request {
    struct valgrind_style style;
    struct destination text;
    struct destination xml;
    bool wants_xml;
    enum leak_check leak_check;
    int error_status;     /* from --error-exitcode; 0 keeps the program's own status */
    const char *untraced; /* patterns for programs that are not to be followed, or NULL */
    GArray *settings;     /* borrowed */
};

/*
 * Parses and borrows the NULL-terminated `options`, and appends to `settings`, an array of struct
 * setting. `leak_kinds` is the default for the kinds to report. Call request_clear() even after a
 * failure.
 */
bool request_read(struct request *request, char **options, unsigned leak_kinds, GArray *settings,
                  GError **error);
void request_clear(struct request *request);

#endif
