/* SPDX-License-Identifier: MIT */
#include "input/memcheck/collector.h"

#include "model/process_index.h"
#include "util/array.h"
#include "util/limits.h"
#include "util/number.h"

#define MOST_WARNINGS_A_FILE 10

/* One record, summed over the processes of a family. */
struct share {
    struct tally tally;
    uint64_t processes;
};

/* A group of processes that are either all forks or all not forks. */
struct family {
    struct process *member; /* any one */
    GHashTable *shares;     /* struct record -> struct share */
};

struct collector {
    GMutex lock;
    struct log *log;
    GHashTable *records;     /* the log's records, as a set */
    GHashTable *families;    /* find_family()'s key -> struct family */
    GHashTable *trackings;   /* "RUN NAME" -> struct tracking */
    GHashTable *warned;      /* file -> number of warnings */
    GHashTable *log_files;   /* a set of the files that gave a process */
    GPtrArray *maybe_forked; /* of struct process */
};

static void family_free(void *data)
{
    struct family *family = data;

    g_hash_table_unref(family->shares);
    g_free(family);
}

static char *tracking_key(const struct run *run, const char *name)
{
    return g_strdup_printf("%p %p", (const void *)run, (const void *)name);
}

/* A sanitizer's log gives only a pid, so it is matched to the last program that had the pid. */
static const char *name_by_pid(uint64_t pid)
{
    return intern_printf("pid %" G_GUINT64_FORMAT, pid);
}

static void add_tracking(struct collector *collector, struct tracking *tracking)
{
    char *key = tracking_key(tracking->run, name_by_pid(tracking->pid));
    const struct tracking *other = g_hash_table_lookup(collector->trackings, key);

    g_hash_table_insert(collector->trackings, key,
                        other && other->started > tracking->started ? (void *)other : tracking);
    if (tracking->name)
        g_hash_table_insert(collector->trackings, tracking_key(tracking->run, tracking->name),
                            tracking);
}

struct collector *collector_new(struct log *log)
{
    struct collector *collector = g_new0(struct collector, 1);

    g_mutex_init(&collector->lock);
    collector->log = log;
    collector->records = g_hash_table_new(record_hash, record_alike);
    collector->families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_free);
    collector->trackings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    collector->warned = g_hash_table_new(NULL, NULL);
    collector->log_files = g_hash_table_new(NULL, NULL);
    collector->maybe_forked = g_ptr_array_new();
    FOR_EACH(const struct run, run, log->runs)
        FOR_EACH(struct tracking, tracking, run->trackings)
            add_tracking(collector, tracking);
    return collector;
}

static struct family *find_family(struct collector *collector, struct process *process,
                                  bool maybe_forked)
{
    g_autofree char *key = g_strdup_printf("%d %" G_GUINT64_FORMAT " %p", process->forked,
                                           maybe_forked ? process->parent_pid : 0,
                                           maybe_forked ? (const void *)process->command : NULL);
    struct family *family = g_hash_table_lookup(collector->families, key);

    if (!family) {
        family = g_new(struct family, 1);
        *family = (struct family){process, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        g_hash_table_insert(collector->families, g_steal_pointer(&key), family);
    }
    return family;
}

/* Takes ownership of the record. Returns the log's like record, to which it was added. */
static struct record *add_record(struct collector *collector, struct family *family,
                                 struct record *record)
{
    struct tally tally = record->tally;
    struct record *known = g_hash_table_lookup(collector->records, record);

    if (known) {
        record_choose_texts(known, record);
        record_free(record);
    } else {
        known = record;
        known->tally = (struct tally){0};
        g_hash_table_add(collector->records, known);
        g_ptr_array_add(collector->log->records, known);
        intern_charge(2 * sizeof *known);
    }

    struct share *share = g_hash_table_lookup(family->shares, known);
    if (!share) {
        share = g_new0(struct share, 1);
        g_hash_table_insert(family->shares, known, share);
        intern_charge(2 * sizeof *share);
    }
    tally_add(&share->tally, &tally);
    share->processes++;
    return known;
}

/*
 * Adds the process, which must be the log's last, to the record's list. `extended` maps each old
 * list to its extended form, so that records go on sharing lists.
 */
static void add_to_list(struct log *log, struct record *record, struct process *process,
                        GHashTable *extended)
{
    struct process_list *list = g_hash_table_lookup(extended, record->processes);

    if (!list) {
        list = g_new(struct process_list, 1);
        *list = (struct process_list){process, record->processes, log->processes->len};
        g_hash_table_insert(extended, (void *)record->processes, list);
        g_ptr_array_add(log->lists, list);
        intern_charge(2 * sizeof *list);
    }
    record->processes = list;
}

void collector_add(struct collector *collector, struct transcript *transcript)
{
    g_autoptr(GPtrArray) records = transcript_finish(transcript);
    g_autoptr(GHashTable) extended = g_hash_table_new(NULL, NULL);
    struct process *process = g_memdup2(&transcript->process, sizeof *process);
    g_autofree char *key =
        tracking_key(process->run, process->memcheck.by_sanitizer ? name_by_pid(process->pid)
                                                                  : transcript->tracker_log);

    process->tracking = g_hash_table_lookup(collector->trackings, key);
    if (process->tracking && process->memcheck.by_sanitizer) {
        process->command = process->tracking->command;
        process->parent_pid = process->tracking->parent_pid;
    }
    uint64_t circumstances = process_circumstances(process);

    g_mutex_lock(&collector->lock);
    struct family *family = find_family(collector, process, transcript->maybe_forked);
    g_ptr_array_add(collector->log->processes, process);
    g_hash_table_add(collector->log_files, (void *)process->memcheck.file);
    g_ptr_array_extend_and_steal(collector->log->execs, g_steal_pointer(&transcript->execs));
    if (transcript->maybe_forked)
        g_ptr_array_add(collector->maybe_forked, process);
    FOR_EACH(struct record, record, records) {
        record->circumstances = circumstances;
        add_to_list(collector->log, add_record(collector, family, record), process, extended);
    }
    g_mutex_unlock(&collector->lock);
    transcript_free(transcript);
}

void collector_refuse_tool(struct source *source, const char *tool, size_t length)
{
    source->foreign = true;
    if (!source->lenient)
        source_fail(source, "this is a log of %.*s; vgcl reads only Memcheck's",
                    (int)MIN(length, 40), tool);
}

void collector_note_suppression(struct collector *collector, const char *name)
{
    g_mutex_lock(&collector->lock);
    g_ptr_array_add(collector->log->used_suppressions, (void *)intern(name));
    g_mutex_unlock(&collector->lock);
}

void collector_damage(struct collector *collector, struct source *source, const char *cause)
{
    void *file = (void *)intern(source->name);

    g_mutex_lock(&collector->lock);
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(collector->warned, file));
    if (earlier <= MOST_WARNINGS_A_FILE) {
        g_hash_table_insert(collector->warned, file, GUINT_TO_POINTER(earlier + 1));
        log_note_damage(collector->log, "%s:%" G_GUINT64_FORMAT ": %s", source->name,
                        source_line_number(source),
                        earlier < MOST_WARNINGS_A_FILE ? cause : "more damage, not listed");
    }
    g_mutex_unlock(&collector->lock);
}

bool collector_has_log_of(struct collector *collector, const struct source *source)
{
    const char *file = intern(source->name);

    g_mutex_lock(&collector->lock);
    bool known = g_hash_table_contains(collector->log_files, file) ||
                 g_hash_table_contains(collector->warned, file);
    g_mutex_unlock(&collector->lock);
    return known;
}

bool collector_has_room(struct source *source)
{
    return intern_size() <= LIMIT_DISTINCT_DATA ||
           source_fail(source, "the distinct stacks take more than the limit of %zu MiB",
                       LIMIT_DISTINCT_DATA / MEBIBYTE);
}

/* In a separate text log, a fork differs from an exec only in having its parent's command. */
static void find_forks(const struct collector *collector)
{
    struct process_index *index = process_index_new(collector->log->processes);

    FOR_EACH(struct process, process, collector->maybe_forked) {
        const GPtrArray *parents = process_index_find(index, process->run, process->parent_pid);
        FOR_EACH(const struct process, parent, parents)
            process->forked |= process->command && parent->command == process->command;
    }
    process_index_free(index);
}

/* Compares records by their runs' settings, not their circumstances, which a fork may not share. */
static gboolean inheritance_equal(gconstpointer left, gconstpointer right)
{
    struct record a = *(const struct record *)left;
    const struct record *b = right;

    a.circumstances = b->circumstances;
    return run_settings_key(record_process(&a)->run) == run_settings_key(record_process(b)->run) &&
           record_alike(&a, b);
}

/* Each fork is taken to have inherited what the average parent has. */
static void subtract_inherited(struct share *forks, const struct share *parents)
{
    struct tally *own = &forks->tally;
    const struct tally *all = &parents->tally;

    own->count = subtract_or_zero(own->count, all->count * forks->processes / parents->processes);
    own->bytes = subtract_or_zero(own->bytes, all->bytes * forks->processes / parents->processes);
    own->indirect_bytes = subtract_or_zero(
        own->indirect_bytes, all->indirect_bytes * forks->processes / parents->processes);
}

/*
 * Adds a family's tallies to its records. Families that are not forks must come first: they fill
 * `inherited` with their leaks, which are then subtracted from the forks'.
 */
static void add_shares(const struct family *family, GHashTable *inherited)
{
    bool forks = family->member->forked;
    GHashTableIter shares;
    void *key;
    void *value;

    g_hash_table_iter_init(&shares, family->shares);
    while (g_hash_table_iter_next(&shares, &key, &value)) {
        struct record *record = key;
        struct share *share = value;
        struct share *parents = inherited ? g_hash_table_lookup(inherited, record) : NULL;
        if (inherited && !forks && record->leak) {
            if (!parents)
                g_hash_table_insert(inherited, record, parents = g_new0(struct share, 1));
            tally_add(&parents->tally, &share->tally);
            parents->processes += share->processes;
        } else if (parents) {
            subtract_inherited(share, parents);
        }
        record->only_in_forks = forks && !parents;
        tally_add(&record->tally, &share->tally);
    }
}

static void add_up_families(const struct collector *collector)
{
    g_autoptr(GList) families = g_hash_table_get_values(collector->families);
    g_autoptr(GHashTable) inherited = NULL;

    FOR_EACH(const struct process, process, collector->log->processes)
        if (process->forked && !inherited)
            inherited = g_hash_table_new_full(record_hash, inheritance_equal, NULL, g_free);
    for (int forks = 0; forks < 2; forks++)
        for (const GList *at = families; at; at = at->next)
            if (((const struct family *)at->data)->member->forked == forks)
                add_shares(at->data, inherited);
}

static int by_content(gconstpointer a, gconstpointer b)
{
    return record_compare(SORTED(a), SORTED(b));
}

void collector_finish(struct collector *collector)
{
    find_forks(collector);
    add_up_families(collector);
    g_ptr_array_sort(collector->log->records, by_content);
    FOR_EACH(struct process, process, collector->log->processes)
        if (g_hash_table_contains(collector->warned, process->memcheck.file))
            coverage_note(&process->host_memory, GAP_DAMAGED_LOG, NULL);

    g_hash_table_unref(collector->records);
    g_hash_table_unref(collector->families);
    g_hash_table_unref(collector->trackings);
    g_hash_table_unref(collector->warned);
    g_hash_table_unref(collector->log_files);
    g_ptr_array_unref(collector->maybe_forked);
    g_mutex_clear(&collector->lock);
    g_free(collector);
}
