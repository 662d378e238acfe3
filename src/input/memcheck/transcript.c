/* SPDX-License-Identifier: MIT */
#include "input/memcheck/transcript.h"

#include "tracker/log_format.h"
#include "util/array.h"
#include "util/number.h"
#include "util/text.h"

#include <string.h>

/* The leak check that a record was last seen in. */
struct sighting {
    unsigned search;
    bool at_exit;
};

struct transcript *transcript_new(const struct run *run, const char *file)
{
    struct transcript *transcript = g_new0(struct transcript, 1);
    transcript->process =
        (struct process){.run = run, .status = STATUS_UNKNOWN, .memcheck.file = intern(file)};
    transcript->records =
        g_hash_table_new_full(record_hash, record_alike, (GDestroyNotify)record_free, g_free);
    transcript->execs = g_ptr_array_new_with_free_func(g_free);
    intern_charge(1024);
    return transcript;
}

void transcript_free(struct transcript *transcript)
{
    if (!transcript)
        return;
    g_hash_table_unref(transcript->records);
    if (transcript->execs)
        g_ptr_array_unref(transcript->execs);
    g_free(transcript);
}

/* The only sign of a new leak check is that the numbering of loss records starts again. */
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
    transcript->printed[record->leak] += record->fault != FAULT_CRASH;
    transcript->process.memcheck.errors_before_exit +=
        !record->leak || !transcript->process.memcheck.reached_exit;
    transcript->process.memcheck.origins |= record_has_origin(record);
    if (record->kind == KIND_CLIENT_CHECK)
        record->diagnostic = transcript->next_diagnostic;
    transcript->next_diagnostic = 0;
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
            intern_charge(sizeof *record + strlen(record->what));
        for (unsigned i = 0; i < record->detail_count; i++)
            intern_charge(sizeof(struct detail) + strlen(record->details[i].text));
    }
    *(struct sighting *)value =
        (struct sighting){transcript->search, transcript->process.memcheck.reached_exit};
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
        transcript->process.command = intern(rest + 1);
    } else if (g_ascii_strncasecmp(line, "Using Valgrind-", strlen("Using Valgrind-")) == 0) {
        const char *version = line + strlen("Using Valgrind-");
        g_autofree char *number = g_strndup(version, strcspn(version, " ,-"));
        transcript->process.memcheck.version = intern(number);
    } else if (g_str_has_prefix(line, "Parent PID: ")) {
        rest = line + strlen("Parent PID: ");
        transcript->process.parent_pid = text_read_number(&rest);
    }
}

void transcript_read_option(struct transcript *transcript, const char *option)
{
    struct process *process = &transcript->process;
    const char *value = option + strcspn(option, "=");

    if (g_str_has_prefix(option, "--num-callers=")) {
        value++;
        process->memcheck.callers = (unsigned)(text_read_number(&value) & 0xffff);
    } else if (g_str_has_prefix(option, "--show-leak-kinds=") ||
               strcmp(option, "--show-reachable=yes") == 0) {
        process->memcheck.hides_losses =
            !strstr(value, "definite") && !strstr(value, "all") && !strstr(value, "yes");
    } else if (g_str_has_prefix(option, "--suppressions=")) {
        process->memcheck.may_have_suppressed = true;
    } else if (g_str_has_prefix(option, "--xtree-leak=")) {
        process->memcheck.diverts_losses = strcmp(value, "=yes") == 0;
    } else if (strcmp(option, "--child-silent-after-fork=yes") == 0 ||
               strcmp(option, "--undef-value-errors=no") == 0) {
        transcript->narrowing_option = intern(option);
    } else if (g_str_has_prefix(option, "--track-origins=")) {
        process->memcheck.origins = strcmp(value, "=yes") == 0;
    }
}

void transcript_read_client_message(struct transcript *transcript, const char *text)
{
    if (g_str_has_prefix(text, TRACK_MARKER)) {
        transcript->tracker_log = intern(text + strlen(TRACK_MARKER));
    } else if (g_str_has_prefix(text, TRACK_ERROR_MARKER)) {
        transcript->next_diagnostic = g_ascii_strtoull(text + strlen(TRACK_ERROR_MARKER), NULL, 10);
    } else if (g_str_has_prefix(text, TRACK_EXEC_MARKER)) {
        char *path = NULL;
        struct process *exec = process_new(
            transcript->process.run, g_ascii_strtoull(text + strlen(TRACK_EXEC_MARKER), &path, 10));
        exec->executed = intern(path + (*path == ' '));
        if (exec->pid == transcript->process.pid)
            transcript->process.executed = exec->executed;
        g_ptr_array_add(transcript->execs, exec);
    }
}

/*
 * Keeps the highest count of errors and of definite losses: a lost block is never found again, and
 * forks that share a file each print a summary.
 */
void transcript_read_summary(struct transcript *transcript, enum leak_kind which, uint64_t count)
{
    if (which == LEAK_DEFINITE)
        transcript->process.memcheck.hides_losses = false;
    if (which <= LEAK_DEFINITE)
        count = MAX(transcript->summary[which], count);
    transcript->summary[which] = count;
}

void transcript_read_signal(struct transcript *transcript, const char *name, bool crash)
{
    transcript->process.signal = intern(name);
    transcript->process.memcheck.crashed = crash;
}

/*
 * The summary counts definite and possible losses as errors and, on request, indirect and reachable
 * ones too.
 */
static uint64_t count_unlisted_errors(const struct transcript *transcript)
{
    const uint64_t *printed = transcript->printed;
    uint64_t rest =
        subtract_or_zero(transcript->summary[LEAK_NONE],
                         printed[LEAK_NONE] + printed[LEAK_DEFINITE] + printed[LEAK_POSSIBLE]);
    bool explained = rest == printed[LEAK_INDIRECT] || rest == printed[LEAK_REACHABLE] ||
                     rest == printed[LEAK_INDIRECT] + printed[LEAK_REACHABLE];

    return explained ? 0 : rest;
}

static void compare_with_summaries(struct transcript *transcript, const GPtrArray *records)
{
    struct memcheck_log *log = &transcript->process.memcheck;
    uint64_t blocks[LEAK_REACHABLE + 1] = {0};

    FOR_EACH(const struct record, record, records)
        blocks[record->leak] += record->tally.count;
    for (unsigned bit = 0; bit < LEAK_KIND_COUNT; bit++)
        log->unlisted_blocks[bit] =
            subtract_or_zero(transcript->summary[1U << bit], blocks[1U << bit]);
    log->unlisted_errors = MAX(log->unlisted_errors, count_unlisted_errors(transcript));
    log->lists_indirect_losses = transcript->printed[LEAK_INDIRECT] > 0;
}

static GPtrArray *take_records(struct transcript *transcript)
{
    GPtrArray *records = g_ptr_array_new();
    GHashTableIter iterator;
    void *key;
    void *value;

    g_hash_table_iter_init(&iterator, transcript->records);
    while (g_hash_table_iter_next(&iterator, &key, &value)) {
        struct record *record = key;
        g_autofree struct sighting *sighting = value;
        /* A block missing from the check at exit was freed, unless it was definitely lost. */
        if (record->leak > LEAK_DEFINITE && transcript->process.memcheck.reached_exit &&
            transcript->process.memcheck.finished && !sighting->at_exit)
            record->tally = (struct tally){.records = record->tally.records};
        g_ptr_array_add(records, record);
        g_hash_table_iter_steal(&iterator);
    }
    return records;
}

GPtrArray *transcript_finish(struct transcript *transcript)
{
    struct process *process = &transcript->process;
    GPtrArray *records = take_records(transcript);

    compare_with_summaries(transcript, records);
    if (transcript->narrowing_option)
        coverage_note(&process->host_memory, GAP_OPTION, transcript->narrowing_option);
    if (process->signal || process->memcheck.aborted)
        process->ending = ENDING_SIGNAL;
    else if (process->memcheck.reached_exit || process->memcheck.finished)
        process->ending = ENDING_EXIT;
    return records;
}
