/* SPDX-License-Identifier: MIT */
/* Sockets for the tracker, in the abstract namespace: that needs no permission and leaves no file.
 */
#ifndef VGCL_LAUNCH_SOCKET_H
#define VGCL_LAUNCH_SOCKET_H

#define SOCKET_NAME_SIZE 64

/*
 * Opens a socket of `type`, binds it to a new name, and stores the name in `name`. Returns the
 * descriptor, which the caller closes and no child inherits, or -1 with errno set.
 */
int socket_open_unique(int type, char name[SOCKET_NAME_SIZE]);

#endif
