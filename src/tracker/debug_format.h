/* SPDX-License-Identifier: MIT */
/*
 * How a process offers itself to the debugger of `vgcl run --debug`. The process connects to an
 * abstract SOCK_SEQPACKET socket, sends a struct debug_offer, and waits. One byte in reply means
 * that gdb has attached. If vgcl closes the connection instead, the process runs on without gdb.
 */
#ifndef VGCL_TRACKER_DEBUG_FORMAT_H
#define VGCL_TRACKER_DEBUG_FORMAT_H

#include <limits.h>
#include <stdint.h>

/* Names the socket. Children get it with the other words of TRACK_CHECKS_VARIABLE. */
#define DEBUG_WORD ",debug="

/* Given to Valgrind's monitor, this keeps errors from waiting for gdb. */
#define DEBUG_NEVER_WAIT "v.set vgdb-error 999999999"

struct debug_offer {
    uint8_t uses_opencl; /* the process links to it, or is making its first call */
    uint8_t under_valgrind;
    uint8_t under_asan;
    char executable[PATH_MAX]; /* under Valgrind, /proc shows others the tool instead */
};

#endif
