/* SPDX-License-Identifier: MIT */
#include "launch/deletions.h"

#include "model/process.h"
#include "tracker/log_format.h"
#include "util/diag.h"

#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

/* Further deletions can be dropped, as one is enough to keep the run from passing. */
#define MOST_NOTED 100

#define DELETED "it was deleted during the run"

struct deletions deletions_watch(const char *directory)
{
    int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    int watch = fd < 0 ? -1 : inotify_add_watch(fd, directory, IN_DELETE);

    if (watch < 0)
        diag("warning: a log that is deleted during the run will go unnoticed; inotify: %s",
             g_strerror(errno));
    return (struct deletions){fd, watch};
}

/* Returns false if the file is no log. A log's name has its pid after the first dot. */
static bool note_deletion(struct run *run, const char *name)
{
    bool of_objects = g_str_has_suffix(name, TRACK_SUFFIX);

    if (!of_objects && !g_str_has_prefix(name, TRACK_MEMCHECK_PREFIX) &&
        !g_str_has_prefix(name, TRACK_SANITIZER_LOG "."))
        return false;
    struct process *process = process_new(run, g_ascii_strtoull(strchr(name, '.') + 1, NULL, 10));
    if (of_objects)
        coverage_note(&process->objects, GAP_TRACKER_LOG_DAMAGED, DELETED);
    else
        coverage_note(&process->host_memory, GAP_LOG_MISSING, DELETED);
    g_ptr_array_add(run->witnessed, process);
    return true;
}

void deletions_note(const struct deletions *deletions, struct run *run)
{
    _Alignas(struct inotify_event) char buffer[4096];
    unsigned noted = 0;

    if (deletions->watch < 0)
        return;
    inotify_rm_watch(deletions->fd, deletions->watch);
    for (ssize_t length;
         noted < MOST_NOTED && (length = read(deletions->fd, buffer, sizeof buffer)) > 0;) {
        for (ssize_t at = 0; at < length;) {
            const struct inotify_event *event = (const void *)(buffer + at);
            at += (ssize_t)(sizeof *event + event->len);
            noted += event->len && note_deletion(run, event->name);
        }
    }
}
