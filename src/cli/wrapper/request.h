/* SPDX-License-Identifier: MIT */
/*
 * What Valgrind's options ask for. Those about its output are
 * vgcl's to honour; the rest go to it.
 */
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
    int error_status;     /* 0 for the program's own */
    const char *untraced; /* patterns for programs that are not to be followed, or NULL */
    GArray *settings;     /* borrowed */
};

/*
 * Reads a NULL-terminated vector, which it borrows, and appends to an array of struct setting.
 * `leak_kinds` are those to report if no option says. Call request_clear() whether or not it fails.
 */
bool request_read(struct request *request, char **options, unsigned leak_kinds, GArray *settings,
                  GError **error);
void request_clear(struct request *request);

#endif
