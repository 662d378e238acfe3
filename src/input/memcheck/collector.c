/* SPDX-License-Identifier: MIT */
#include "input/memcheck/collector.h"

#include "util/array.h"
#include "util/limits.h"

#define MOST_WARNINGS_A_FILE 10

/* One record, summed over the processes of a family. */
struct share {
    struct tally tally;
    uint64_t processes;
};

/* Processes that either all are forks or all are not. */
struct family {
    uint64_t parent_pid;
    const char *command;
    bool forked;
    GHashTable *shares; /* struct record -> struct share */
};

struct collector {
    GMutex lock;
    struct log *log;
    GHashTable *records;  /* the log's records, as a set */
    GHashTable *families; /* "PARENT COMMAND" -> struct family */
    GPtrArray *processes; /* of struct process_facts */
    GHashTable *by_pid;   /* pid -> GSList of struct process_facts */
    GHashTable *warned;   /* file -> number of warnings */
    bool root_leaks;      /* a process that is no fork has leak records */
};

static void family_free(void *data)
{
    struct family *family = data;
    g_hash_table_unref(family->shares);
    g_free(family);
}

struct collector *collector_new(struct log *log)
{
    struct collector *collector = g_new0(struct collector, 1);
    g_mutex_init(&collector->lock);
    collector->log = log;
    collector->records = g_hash_table_new(record_hash, record_alike);
    collector->families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_free);
    collector->processes = g_ptr_array_new_with_free_func(g_free);
    collector->by_pid =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_slist_free);
    collector->warned = g_hash_table_new(NULL, NULL);
    return collector;
}

static struct family *find_family(struct collector *collector, const struct process_facts *facts)
{
    struct family wanted = {.forked = facts->forked};

    if (facts->maybe_forked) {
        wanted.parent_pid = facts->parent_pid;
        wanted.command = facts->command;
    }
    g_autofree char *key = g_strdup_printf("%d %" G_GUINT64_FORMAT " %p", wanted.forked,
                                           wanted.parent_pid, (const void *)wanted.command);
    struct family *family = g_hash_table_lookup(collector->families, key);
    if (!family) {
        family = g_memdup2(&wanted, sizeof wanted);
        family->shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(collector->families, g_steal_pointer(&key), family);
    }
    return family;
}

static void add_record(struct collector *collector, struct family *family, struct record *record)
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
        pool_charge(2 * sizeof *known);
    }
    struct share *share = g_hash_table_lookup(family->shares, known);
    if (!share) {
        share = g_new0(struct share, 1);
        g_hash_table_insert(family->shares, known, share);
        pool_charge(2 * sizeof *share);
    }
    tally_add(&share->tally, &tally);
    share->processes++;
}

void collector_add(struct collector *collector, struct transcript *transcript)
{
    g_autoptr(GPtrArray) records = transcript_take_records(transcript);
    struct process_facts *facts = g_memdup2(&transcript->facts, sizeof *facts);
    transcript_free(transcript);

    g_mutex_lock(&collector->lock);
    struct family *family = find_family(collector, facts);
    FOR_EACH(struct record, record, records)
        add_record(collector, family, record);
    g_ptr_array_add(collector->processes, facts);

    GSList *namesakes = g_hash_table_lookup(collector->by_pid, &facts->pid);
    g_hash_table_steal(collector->by_pid, &facts->pid);
    g_hash_table_insert(collector->by_pid, &facts->pid, g_slist_prepend(namesakes, facts));
    g_mutex_unlock(&collector->lock);
}

void collector_damage(struct collector *collector, struct source *source, const char *cause)
{
    void *file = (void *)intern(source->name);

    g_mutex_lock(&collector->lock);
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(collector->warned, file));
    if (earlier <= MOST_WARNINGS_A_FILE) {
        g_hash_table_insert(collector->warned, file, GUINT_TO_POINTER(earlier + 1));
        log_incomplete(collector->log, "%s:%" G_GUINT64_FORMAT ": %s", source->name,
                       source_line_number(source),
                       earlier < MOST_WARNINGS_A_FILE ? cause : "more damage, not listed");
    }
    g_mutex_unlock(&collector->lock);
}

bool collector_has_room(struct source *source)
{
    return pool_size() <= LIMIT_DISTINCT_DATA ||
           source_fail(source, "the distinct stacks take more than the limit of %zu MiB",
                       LIMIT_DISTINCT_DATA / MEBIBYTE);
}

/* Whether a process with this pid was read, with this command or, for NULL, with any. */
static bool was_read(const struct collector *collector, uint64_t pid, const char *command)
{
    for (const GSList *p = g_hash_table_lookup(collector->by_pid, &pid); p && pid; p = p->next)
        if (!command || ((const struct process_facts *)p->data)->command == command)
            return true;
    return false;
}

/* Whether the process went on as another program, under a Valgrind that followed it. */
static bool was_followed(const struct collector *collector, const struct process_facts *facts)
{
    for (const GSList *p = g_hash_table_lookup(collector->by_pid, &facts->pid); p; p = p->next) {
        const struct process_facts *other = p->data;
        if (other->finished && !other->forked && other->parent_pid == facts->parent_pid &&
            other->command && facts->command && other->command != facts->command)
            return true;
    }
    return false;
}

static uint64_t beyond(uint64_t value, uint64_t inherited)
{
    return value > inherited ? value - inherited : 0;
}

/* Adds the shares of the families that are forks, or of those that are not. */
static void add_shares(struct collector *collector, bool forks, GHashTable *inherited)
{
    GHashTableIter families;
    GHashTableIter shares;
    void *key;
    void *value;

    g_hash_table_iter_init(&families, collector->families);
    while (g_hash_table_iter_next(&families, NULL, &value)) {
        const struct family *family = value;
        if (forks != (family->forked || (family->command &&
                                         was_read(collector, family->parent_pid, family->command))))
            continue;
        g_hash_table_iter_init(&shares, family->shares);
        while (g_hash_table_iter_next(&shares, &key, &value)) {
            struct record *record = key;
            struct share *share = value;
            struct share *root = g_hash_table_lookup(inherited, record);
            if (!forks && record->leak) {
                collector->root_leaks = true;
                if (!root)
                    g_hash_table_insert(inherited, record, root = g_new0(struct share, 1));
                tally_add(&root->tally, &share->tally);
                root->processes += share->processes;
            } else if (root) {
                struct tally *own = &share->tally;
                const struct tally *all = &root->tally;
                uint64_t copies = share->processes;
                own->count = beyond(own->count, all->count * copies / root->processes);
                own->bytes = beyond(own->bytes, all->bytes * copies / root->processes);
                own->indirect_bytes =
                    beyond(own->indirect_bytes, all->indirect_bytes * copies / root->processes);
            }
            record->only_in_forks = forks && !root && collector->root_leaks;
            tally_add(&record->tally, &share->tally);
        }
    }
}

static const char *first_of(const char *a, const char *b)
{
    return !a || (b && g_strcmp0(b, a) < 0) ? b : a;
}

static void judge_ending(struct collector *collector, const struct process_facts *facts)
{
    struct log *log = collector->log;
    bool fork = facts->forked ? !facts->parent_pid || was_read(collector, facts->parent_pid, NULL)
                              : facts->maybe_forked && facts->command &&
                                    was_read(collector, facts->parent_pid, facts->command);

    log->memcheck = true;
    log->callers = MAX(log->callers, facts->callers);
    log->valgrind_version = first_of(log->valgrind_version, facts->valgrind_version);
    /* A fork that calls exec leaves its log open, and one that is killed was told to stop. */
    if (fork)
        return;
    if (!was_read(collector, facts->parent_pid, NULL))
        log->command = first_of(log->command, facts->command);
    if (facts->signal) {
        struct record probe = {0};
        log->stopped = true;
        if (!message_describe_signal(&probe, facts->signal))
            log_incomplete(log, "the program was stopped by %s before its end", facts->signal);
        g_free(probe.what);
    }
    if (!facts->finished && !was_followed(collector, facts))
        log_incomplete(log,
                       "%s:%" G_GUINT64_FORMAT ": the log stops early: it was cut, Valgrind "
                       "failed, or the program was killed or called exec",
                       facts->file, facts->last_line);
}

static int by_content(gconstpointer a, gconstpointer b)
{
    return record_compare(SORTED(a), SORTED(b));
}

static void sort_warnings(GPtrArray *warnings)
{
    guint kept = 0;

    array_sort_texts(warnings);
    for (guint i = 0; i < warnings->len; i++)
        if (!kept || warnings->pdata[kept - 1] != warnings->pdata[i])
            warnings->pdata[kept++] = warnings->pdata[i];
    g_ptr_array_set_size(warnings, (gint)kept);
}

void collector_finish(struct collector *collector)
{
    g_autoptr(GHashTable) inherited = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    add_shares(collector, false, inherited);
    add_shares(collector, true, inherited);
    FOR_EACH(struct process_facts, facts, collector->processes)
        judge_ending(collector, facts);
    g_ptr_array_sort(collector->log->records, by_content);
    sort_warnings(collector->log->warnings);

    g_hash_table_unref(collector->records);
    g_hash_table_unref(collector->families);
    g_hash_table_unref(collector->by_pid);
    g_hash_table_unref(collector->warned);
    g_ptr_array_unref(collector->processes);
    g_mutex_clear(&collector->lock);
    g_free(collector);
}
