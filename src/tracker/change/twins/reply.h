/* SPDX-License-Identifier: MIT */
/* Reads the rewriter's reply, whose fields tracker/rewrite_format.h describes. */
#ifndef VGCL_TRACKER_CHANGE_TWINS_REPLY_H
#define VGCL_TRACKER_CHANGE_TWINS_REPLY_H

#include "tracker/change/twins/message.h"

/*
 * Whether the message consists of whole fields, each long enough for what its tag says. Nothing
 * else may read a message from the rewriter until this has accepted it.
 */
bool reply_is_sound(const struct message *reply);

/* The field of the kernel with this name, or NULL. */
const struct rewrite_field *reply_kernel(const struct message *reply, const char *name);

/*
 * A kernel's next REWRITE_PARAMETER or REWRITE_GAP field, as `tag` says, or NULL at the end. Start
 * with the kernel's own field as `previous`.
 */
const struct rewrite_field *reply_next_part(const struct message *reply,
                                            const struct rewrite_field *previous,
                                            enum rewrite_tag tag);

#endif
