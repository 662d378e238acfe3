/* SPDX-License-Identifier: MIT */
/* Offers the process to the debugger of `vgcl run --debug`, as debug_format.h describes. */
#ifndef VGCL_TRACKER_CORE_DEBUG_H
#define VGCL_TRACKER_CORE_DEBUG_H

/* At the process's first OpenCL call. Returns once gdb has attached, or vgcl has declined. */
void debug_before_first_call(void);

#endif
