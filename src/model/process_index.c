/* SPDX-License-Identifier: MIT */
#include "model/process_index.h"

#include "util/array.h"

struct process_index {
    GHashTable *by_pid; /* struct process -> GPtrArray of processes with its run and pid */
    GPtrArray *none;
};

static guint pid_hash(gconstpointer key)
{
    const struct process *process = key;

    return g_direct_hash(process->run) * 31 + g_int64_hash(&process->pid);
}

static gboolean pid_equal(gconstpointer left, gconstpointer right)
{
    const struct process *a = left;
    const struct process *b = right;

    return a->run == b->run && a->pid == b->pid;
}

struct process_index *process_index_new(const GPtrArray *processes)
{
    struct process_index *index = g_new(struct process_index, 1);

    index->by_pid =
        g_hash_table_new_full(pid_hash, pid_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    index->none = g_ptr_array_new();
    FOR_EACH(struct process, process, processes)
        process_index_add(index, process);
    return index;
}

void process_index_free(struct process_index *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->by_pid);
    g_ptr_array_unref(index->none);
    g_free(index);
}

void process_index_add(struct process_index *index, struct process *process)
{
    GPtrArray *namesakes = g_hash_table_lookup(index->by_pid, process);

    if (!namesakes)
        g_hash_table_insert(index->by_pid, process, namesakes = g_ptr_array_new());
    g_ptr_array_add(namesakes, process);
}

const GPtrArray *process_index_find(const struct process_index *index, const struct run *run,
                                    uint64_t pid)
{
    const struct process wanted = {.run = run, .pid = pid};
    const GPtrArray *namesakes = pid ? g_hash_table_lookup(index->by_pid, &wanted) : NULL;

    return namesakes ? namesakes : index->none;
}
