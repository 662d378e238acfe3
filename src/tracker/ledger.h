/* SPDX-License-Identifier: MIT */
/* Writes the tracker's log. Callers hold the tracker's lock. */
#ifndef VGCL_TRACKER_LEDGER_H
#define VGCL_TRACKER_LEDGER_H

#include "tracker/log_format.h"

#include <stdbool.h>

/* Reads the directory from the environment. Returns false if vgcl did not ask for tracking. */
bool ledger_configure(void);

/* Creates the log if need be, and sets flags in it. */
void ledger_flag(enum track_flag flags);
void ledger_note_extension(const char *name);
bool ledger_is_open(void);

/* Each finds or adds an entry. They return 0 or NULL, and flag the log, when there is no room. */
uint32_t ledger_site(const char *api, const uintptr_t *pcs, unsigned depth);
struct track_counter *ledger_counter(struct track_subject subject);

/* `code` is any address inside the driver. Returns NULL if it is listed already. */
struct track_driver *ledger_add_driver(uintptr_t code);

/* If an OpenCL loader is in the process, lists all objects, so vgcl can tell if a driver ran. */
void ledger_list_objects_if_opencl(void);

/* In a forked child: lets go of the parent's log. */
void ledger_forget(void);

#endif
