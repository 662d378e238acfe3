/* SPDX-License-Identifier: MIT */
/*
 * The socket on which a tracker reports that it cannot write its log, or cannot be loaded into a
 * child process.
 */
#ifndef VGCL_LAUNCH_ALARM_H
#define VGCL_LAUNCH_ALARM_H

#include "launch/socket.h"
#include "model/run.h"
#include "owners/rules.h"

struct alarm {
    int fd;
    char name[SOCKET_NAME_SIZE];
};

/* Returns false with *error set. */
bool alarm_open(struct alarm *alarm, GError **error);

/* For each waiting message, adds a process with a coverage gap to run->witnessed. */
void alarm_receive(const struct alarm *alarm, const struct rules *rules, struct run *run);

#endif
