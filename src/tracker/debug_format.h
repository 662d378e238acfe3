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

/* Precedes the socket's name in TRACK_CHECKS_VARIABLE, through which children inherit it. */
#define DEBUG_WORD ",debug="

/* A Valgrind monitor command that stops the process from waiting for gdb at each error. */
#define DEBUG_NEVER_WAIT "v.set vgdb-error 999999999"

struct debug_offer {
    uint8_t uses_opencl; /* the process links to OpenCL, or is making its first OpenCL call */
    uint8_t under_valgrind;
    uint8_t under_asan;
    char executable[PATH_MAX]; /* under Valgrind, /proc/PID/exe would show vgcl the tool instead */
};

#endif
