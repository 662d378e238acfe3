/* SPDX-License-Identifier: MIT */
#include "reply.h"

#include "tracker/change/twins/reply.h"
#include "tracker/change/twins/report.h"
#include "tracker/log/log.h"

#include <glib.h>
#include <string.h>

#define ARGUMENTS 2

static void read_kernels(const struct message *reply)
{
    for (const struct rewrite_field *kernel = NULL;
         (kernel = message_next(reply, REWRITE_KERNEL, kernel));) {
        const struct rewrite_kernel *head = (const void *)rewrite_content(kernel);
        g_assert_nonnull(reply_kernel(reply, head->name));
        for (const struct rewrite_field *field = kernel;
             (field = reply_next_part(reply, field, REWRITE_PARAMETER));)
            log_text(((const struct rewrite_parameter *)rewrite_content(field))->name);
        for (const struct rewrite_field *field = kernel;
             (field = reply_next_part(reply, field, REWRITE_GAP));)
            log_text(rewrite_content(field));
    }
}

static void log_entry(struct rewriting *rewriting, const char *bytes)
{
    struct report *report = g_malloc0(sizeof *report + ARGUMENTS * sizeof *report->arguments);
    struct rewrite_entry entry;

    *report = (struct report){.rewriting = rewriting,
                              .kernel = log_text("kernel"),
                              .size = {4, 4, 1},
                              .dimensions = 2,
                              .argument_count = ARGUMENTS};
    memcpy(&entry, bytes, sizeof entry);
    report_log_entry(report, &entry);
    g_free(report);
}

void fuzz_reply_in_tracker(const char *directory, const char *bytes, size_t size)
{
    if (size < sizeof(struct rewrite_entry))
        return;
    /* A copy of the exact size lets ASan see any read past the reply. */
    size -= sizeof(struct rewrite_entry);
    g_autofree char *copy = g_memdup2(bytes + sizeof(struct rewrite_entry), size);
    struct rewriting rewriting = {.reply = {.bytes = copy, .size = size}};

    if (!reply_is_sound(&rewriting.reply))
        return;
    if (!log_file_header()) {
        g_setenv(TRACK_DIRECTORY_VARIABLE, directory, TRUE);
        log_file_configure();
        log_file_open();
    }
    read_kernels(&rewriting.reply);
    log_entry(&rewriting, bytes);
}
