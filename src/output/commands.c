/* SPDX-License-Identifier: MIT */
#include "output/commands.h"

#include "util/array.h"
#include "util/keyed.h"
#include "util/text.h"

#define MOST_COMMANDS 5
#define LONGEST_COMMAND 200

static void add_tracked(const struct report *report, const struct tracking *tracking,
                        GHashTable *found)
{
    const GPtrArray *processes = keyed_list(report->by_tracking, (uintptr_t)tracking);

    FOR_EACH(struct process, process, processes)
        g_hash_table_add(found, process);
}

GPtrArray *commands_processes(const struct report *report, const struct finding *finding)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) walked = g_hash_table_new(NULL, NULL);
    GPtrArray *processes = g_ptr_array_new();
    GHashTableIter iterator;

    FOR_EACH(const struct object_record, objects, finding->evidence.objects)
        add_tracked(report, objects->tracking, found);
    FOR_EACH(const struct tracking, tracking, finding->evidence.trackings)
        add_tracked(report, tracking, found);
    FOR_EACH(const struct record, record, finding->evidence.records)
        for (const struct process_list *at = record->processes;
             at && g_hash_table_add(walked, (void *)at); at = at->rest)
            g_hash_table_add(found, at->process);
    g_hash_table_iter_init(&iterator, found);
    for (void *process; g_hash_table_iter_next(&iterator, &process, NULL);)
        g_ptr_array_add(processes, process);
    g_ptr_array_sort(processes, process_order);
    return processes;
}

GPtrArray *commands_of(const struct report *report, const struct finding *finding)
{
    GPtrArray *commands = g_ptr_array_new();

    if (!report->several_commands)
        return commands;
    g_autoptr(GPtrArray) processes = commands_processes(report, finding);
    FOR_EACH(const struct process, process, processes)
        if (process->command)
            g_ptr_array_add(commands, (void *)process->command);
    array_sort_distinct(commands);
    return commands;
}

char *commands_describe(const struct report *report, const struct finding *finding)
{
    g_autoptr(GPtrArray) commands = commands_of(report, finding);

    if (!commands->len)
        return NULL;
    GString *text = g_string_new("occurred in: ");
    for (guint i = 0; i < MIN(commands->len, MOST_COMMANDS); i++) {
        g_autofree char *command = text_to_utf8(commands->pdata[i]);
        bool is_long = g_utf8_strlen(command, -1) > LONGEST_COMMAND;
        if (is_long)
            *g_utf8_offset_to_pointer(command, LONGEST_COMMAND) = '\0';
        g_string_append_printf(text, "%s%s%s", i ? "; " : "", command, is_long ? "..." : "");
    }
    if (commands->len > MOST_COMMANDS)
        g_string_append_printf(text, "; and %u more", commands->len - MOST_COMMANDS);
    return g_string_free(text, FALSE);
}
