/* SPDX-License-Identifier: MIT */
/* The tracker replaces dlsym(). This header gives the tracker itself access to the real one. */
#ifndef VGCL_TRACKER_ATTACH_DLSYM_H
#define VGCL_TRACKER_ATTACH_DLSYM_H

/* The next definition of the symbol after the tracker's own, as with RTLD_NEXT; or NULL. */
void *dlsym_next(const char *name);

#endif
