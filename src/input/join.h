/* SPDX-License-Identifier: MIT */
/* Makes one list of processes from what Memcheck, the tracker and the launcher each saw. */
#ifndef VGCL_INPUT_JOIN_H
#define VGCL_INPUT_JOIN_H

#include "model/log.h"

/* The log has Memcheck's processes and the runs. Also links parents, follows exec, and sorts. */
void join_processes(struct log *log);

#endif
