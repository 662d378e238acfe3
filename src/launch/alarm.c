/* SPDX-License-Identifier: MIT */
#include "launch/alarm.h"

#include "model/process.h"
#include "tracker/log_format.h"
#include "util/diag.h"

#include <sys/socket.h>

/* Further alarms can be dropped, as one is enough to keep the run from passing. */
#define MOST_WITNESSED 1000

bool alarm_open(struct alarm *alarm, GError **error)
{
    alarm->fd = socket_open_unique(SOCK_DGRAM | SOCK_NONBLOCK, alarm->name);
    return alarm->fd >= 0 || fail_errno(error, "the tracker's socket");
}

void alarm_receive(const struct alarm *alarm, const struct rules *rules, struct run *run)
{
    struct track_alarm message;

    for (ssize_t length; (length = recv(alarm->fd, &message, sizeof message, 0)) >= 0;) {
        message.command[sizeof message.command - 1] = '\0';
        if (length != sizeof message || run->witnessed->len >= MOST_WITNESSED ||
            (!message.error && rules_is_tool(rules, message.command)))
            continue;
        /* If the tracker cannot be loaded into a child, the message has the parent's pid. */
        struct process *process = process_new(run, message.error ? message.pid : 0);
        process->command = *message.command ? intern(message.command) : NULL;
        if (message.error)
            coverage_note(&process->objects, GAP_TRACKER_LOG_UNWRITABLE, g_strerror(message.error));
        else
            coverage_note(&process->objects, GAP_PRIVILEGED, NULL);
        g_ptr_array_add(run->witnessed, process);
    }
}
