/* SPDX-License-Identifier: MIT */
/* Turns the sentences of AddressSanitizer and LeakSanitizer into Memcheck's kinds of record. */
#ifndef VGCL_INPUT_SANITIZER_SANITIZER_MESSAGE_H
#define VGCL_INPUT_SANITIZER_SANITIZER_MESSAGE_H

#include "model/record.h"

/*
 * Returns a new record for a line such as "Direct leak of 72 byte(s) in 1 object(s) allocated
 * from:", or NULL for any other line.
 */
struct record *sanitizer_describe_leak(const char *line);

/*
 * Returns a new record for the text after "ERROR: AddressSanitizer: ". Sets *signal to the signal's
 * name if the program crashed, or else to NULL.
 */
struct record *sanitizer_describe_error(const char *text, const char **signal);

/* What the lines between the stacks of an error say. */
struct sanitizer_context {
    char *location; /* where the address lies; for g_free() */
    enum detail_position position;
};

/*
 * Reads a line between an error's stacks into the record, or into the context if a later line needs
 * it. Returns the detail that the next stack belongs to, or NULL.
 */
struct detail *sanitizer_describe_line(struct record *record, struct sanitizer_context *context,
                                       const char *line);

/* Turns the record into a ClientCheck, for an access that the tracker made to check an argument. */
void sanitizer_make_client_check(struct record *record);

#endif
