/* SPDX-License-Identifier: MIT */
#include "launch/valgrind_messages.h"

#include "input/memcheck/message.h"
#include "input/memcheck/text_syntax.h"
#include "model/process.h"
#include "store/saved_run.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/outfile.h"
#include "util/text.h"

#include <string.h>
#include <unistd.h>

#define MOST_LINES_SHOWN 12

static GPtrArray *list_parts(const char *directory)
{
    return directory_list(directory, "valgrind.", ".txt", NULL);
}

GString *valgrind_messages_read(const char *directory)
{
    g_autoptr(GPtrArray) parts = list_parts(directory);
    GString *all = g_string_new(NULL);

    FOR_EACH(const char, path, parts) {
        g_autofree char *bytes = NULL;
        gsize length = 0;
        g_file_get_contents(path, &bytes, &length, NULL);
        /* Processes that start together share a file, and leave NULs in it. */
        for (gsize at = 0; at < length; at += strlen(bytes + at) + 1)
            g_string_append(all, bytes + at);
    }
    return all;
}

static GString *gather(const char *directory)
{
    g_autoptr(GPtrArray) parts = list_parts(directory);
    g_autofree char *whole = g_build_filename(directory, SAVED_MESSAGES, NULL);
    GString *all = valgrind_messages_read(directory);

    if (outfile_write(whole, all, NULL))
        FOR_EACH(const char, path, parts)
            if (strcmp(path, whole) != 0)
                unlink(path);
    return all;
}

static void show(char **lines)
{
    for (unsigned shown = 0;
         *lines && shown < MOST_LINES_SHOWN && !g_str_has_prefix(*lines, "host stacktrace:");
         lines++) {
        if (**lines)
            diag("%s", *lines);
        shown += **lines != '\0';
    }
}

static void note_failure(struct run *run, uint64_t pid, const char *reason)
{
    struct process *process = run->witnessed->pdata[0];

    if (pid != run->pid)
        g_ptr_array_add(run->witnessed, process = process_new(run, pid));
    coverage_note(&process->host_memory, GAP_VALGRIND_FAILED, reason);
}

bool valgrind_messages_relay(struct run *run, bool program_failed)
{
    g_autoptr(GString) all = gather(run->directory);
    g_auto(GStrv) lines = g_strsplit(all->str, "\n", -1);

    for (char **line = lines; *line; line++) {
        /* An assertion's message has no marker. */
        struct text_marker marker = {.end = *line, .pid = program_failed ? run->pid : 0};
        text_find_marker(*line, &marker);
        const char *text = marker.end + strspn(marker.end, " ");
        const char *reason = message_giving_up(text);
        /* A program may try an instruction on purpose, and handle the signal. */
        if (!reason && program_failed && message_is_unknown_instruction(text))
            reason =
                "it does not know one of the program's instructions; build for an older processor";
        if (reason) {
            show(line);
            note_failure(run, marker.pid, reason);
            return true;
        }
    }
    return false;
}
