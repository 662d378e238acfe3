/* SPDX-License-Identifier: MIT */
/* The tracker takes the place of dlsym(). This is for its own use of the real one. */
#ifndef VGCL_TRACKER_ATTACH_DLSYM_H
#define VGCL_TRACKER_ATTACH_DLSYM_H

/* The definition that follows the tracker's own, or NULL. */
void *dlsym_next(const char *name);

#endif
