/* SPDX-License-Identifier: MIT */
/* Parses the sentences that Memcheck writes, which are the same in XML and in text. */
#ifndef VGCL_INPUT_MEMCHECK_MESSAGE_H
#define VGCL_INPUT_MEMCHECK_MESSAGE_H

#include "model/record.h"

/* "loss record `number` of `total`". Both are 0 if the text does not say. */
struct loss_position {
    uint64_t number;
    uint64_t total;
};

/* The XML kind of the record that this line of a text log opens, or NULL. */
const char *message_kind(const char *text);

/* Fills in a record's kinds, text and tally from its XML kind's name and first sentence. */
struct loss_position message_describe(struct record *record, const char *name, const char *text);

/* Adds a detail to the record. Returns NULL if the record has no room for more. */
struct detail *message_add_detail(struct record *record, const char *text);

/* Whether a leak's first sentence gives its bytes and its blocks. */
bool message_has_counts(const char *text);

/* If Valgrind says in this line that it gives up, the reason; otherwise NULL. */
const char *message_giving_up(const char *text);
bool message_is_unknown_instruction(const char *text);

/*
 * Fills in the record as a crash by the named signal. Returns false if the signal is only a request
 * to stop.
 */
bool message_describe_signal(struct record *record, const char *name);

#endif
