/* SPDX-License-Identifier: MIT */
/* Sockets for the tracker. They are abstract, so they need no permissions and leave no files. */
#ifndef VGCL_LAUNCH_SOCKET_H
#define VGCL_LAUNCH_SOCKET_H

#define SOCKET_NAME_SIZE 64

/*
 * Opens a socket of `type`, binds it to a new name, and stores the name in `name`. Returns the
 * descriptor, which the caller closes and no child inherits, or -1 with errno set.
 */
int socket_open_unique(int type, char name[SOCKET_NAME_SIZE]);

#endif
