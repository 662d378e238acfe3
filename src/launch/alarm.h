/* SPDX-License-Identifier: MIT */
/* The socket on which a tracker says that it cannot write its log, or cannot enter a child. */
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

/* Adds a witnessed process to the run for each message that is waiting. */
void alarm_receive(const struct alarm *alarm, const struct rules *rules, struct run *run);

#endif
