/* SPDX-License-Identifier: MIT */
/* Turns the sentences of AddressSanitizer and LeakSanitizer into the records that Memcheck has. */
#ifndef VGCL_INPUT_SANITIZER_SANITIZER_MESSAGE_H
#define VGCL_INPUT_SANITIZER_SANITIZER_MESSAGE_H

#include "model/record.h"

/* For "Direct leak of 72 byte(s) in 1 object(s) allocated from:". NULL for any other line. */
struct record *sanitizer_describe_leak(const char *line);

/* For what follows "ERROR: AddressSanitizer: ". *signal is set if the program crashed, or else
 * NULL. */
struct record *sanitizer_describe_error(const char *text, const char **signal);

/* What the lines between the stacks of an error say. */
struct sanitizer_context {
    char *location; /* where the address lies; for g_free() */
    enum detail_position position;
};

/*
 * Adds what such a line tells to the record, or to the context if a later line needs it. Returns
 * the detail that the next stack belongs to, or NULL.
 */
struct detail *sanitizer_describe_line(struct record *record, struct sanitizer_context *context,
                                       const char *line);

/* For a read or write that the tracker made to check a call's argument. */
void sanitizer_make_client_check(struct record *record);

#endif
