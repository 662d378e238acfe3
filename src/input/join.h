/* SPDX-License-Identifier: MIT */
/* Makes one list of processes from what Memcheck, the tracker and the launcher each saw. */
#ifndef VGCL_INPUT_JOIN_H
#define VGCL_INPUT_JOIN_H

#include "model/log.h"

/*
 * The log must already hold Memcheck's processes and the runs. Also links processes to their
 * parents, detects execs, and sorts the processes.
 */
void join_processes(struct log *log);

#endif
