/* SPDX-License-Identifier: MIT */
#include "input/memcheck/transcript.h"

#include "util/text.h"

#include <string.h>

/* The leak check that a record was last seen in. */
struct sighting {
    unsigned search;
    bool at_exit;
};

struct transcript *transcript_new(const char *file)
{
    struct transcript *transcript = g_new0(struct transcript, 1);
    transcript->facts.file = intern(file);
    transcript->records =
        g_hash_table_new_full(record_hash, record_alike, (GDestroyNotify)record_free, g_free);
    pool_charge(1024);
    return transcript;
}

void transcript_free(struct transcript *transcript)
{
    if (!transcript)
        return;
    g_hash_table_unref(transcript->records);
    g_free(transcript);
}

/* Nothing marks the start of a leak check but its numbering starting again. */
static void follow_numbering(struct transcript *transcript, struct loss_position position)
{
    if (position.number && (position.number <= transcript->position.number ||
                            position.total != transcript->position.total))
        transcript->search++;
    transcript->position = position;
}

static void update_leak(const struct transcript *transcript, const struct sighting *sighting,
                        struct tally *known, const struct tally *again)
{
    uint64_t records = known->records + again->records;

    if (sighting->search == transcript->search)
        tally_add(known, again);
    else if (!sighting->at_exit || again->bytes > known->bytes)
        /* A later check replaces an earlier one. Two checks at exit are forks sharing a file. */
        *known = *again;
    known->records = records;
}

struct record *transcript_add(struct transcript *transcript, struct record *record,
                              struct loss_position position)
{
    void *key = NULL;
    void *value = NULL;

    if (!record->stack)
        record->stack = stack_intern(NULL, 0);
    if (record->leak)
        follow_numbering(transcript, position);
    if (g_hash_table_lookup_extended(transcript->records, record, &key, &value)) {
        struct record *known = key;
        if (record->leak)
            update_leak(transcript, value, &known->tally, &record->tally);
        else
            tally_add(&known->tally, &record->tally);
        record_choose_texts(known, record);
        record_free(record);
        record = known;
    } else {
        value = g_new(struct sighting, 1);
        g_hash_table_insert(transcript->records, record, value);
        if (record->what)
            pool_charge(sizeof *record + strlen(record->what));
        for (unsigned i = 0; i < record->detail_count; i++)
            pool_charge(sizeof(struct detail) + strlen(record->details[i].text));
    }
    *(struct sighting *)value = (struct sighting){transcript->search, transcript->exiting};
    return record;
}

void transcript_recount(struct transcript *transcript, struct record *record, uint64_t count)
{
    void *key = NULL;

    if (record->stack && g_hash_table_lookup_extended(transcript->records, record, &key, NULL)) {
        record_free(record);
        record = key;
    } else {
        record = transcript_add(transcript, record, (struct loss_position){0, 0});
    }
    record->tally.count = MAX(record->tally.count, count);
}

void transcript_read_banner(struct transcript *transcript, const char *line)
{
    const char *rest = strchr(line, ' ');

    if (g_str_has_prefix(line, "Command: ")) {
        transcript->facts.command = intern(rest + 1);
    } else if (g_ascii_strncasecmp(line, "Using Valgrind-", strlen("Using Valgrind-")) == 0) {
        const char *version = line + strlen("Using Valgrind-");
        g_autofree char *number = g_strndup(version, strcspn(version, " ,-"));
        transcript->facts.valgrind_version = intern(number);
    } else if (g_str_has_prefix(line, "Parent PID: ")) {
        rest = line + strlen("Parent PID: ");
        transcript->facts.parent_pid = text_read_number(&rest);
    }
}

GPtrArray *transcript_take_records(struct transcript *transcript)
{
    GPtrArray *records = g_ptr_array_new();
    GHashTableIter iterator;
    void *key;
    void *value;

    g_hash_table_iter_init(&iterator, transcript->records);
    while (g_hash_table_iter_next(&iterator, &key, &value)) {
        struct record *record = key;
        g_autofree struct sighting *sighting = value;
        /* A block that the check at exit no longer lists was freed, which a lost one cannot be. */
        if (record->leak > LEAK_DEFINITE && transcript->exiting && transcript->facts.finished &&
            !sighting->at_exit)
            record->tally = (struct tally){.records = record->tally.records};
        g_ptr_array_add(records, record);
        g_hash_table_iter_steal(&iterator);
    }
    return records;
}
