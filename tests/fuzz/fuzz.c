/* SPDX-License-Identifier: MIT */
/* libFuzzer targets for each reader and all that follows it. VGCL_FUZZ_TARGET chooses one. */
#include "cli/options.h"
#include "cli/settings_file.h"
#include "compare/accept.h"
#include "compare/diff.h"
#include "compare/identity.h"
#include "input/join.h"
#include "input/logs.h"
#include "input/readers.h"
#include "input/tracker/track_log.h"
#include "output/format.h"
#include "reply.h"
#include "store/baseline.h"
#include "store/manifest.h"
#include "store/saved_run.h"
#include "supp/cover.h"
#include "supp/generalise.h"
#include "supp/lint.h"
#include "supp/lsan.h"
#include "supp/merge.h"
#include "supp/parse.h"
#include "tracker/log_format.h"
#include "triage/triage.h"
#include "util/array.h"
#include "util/directory.h"
#include "util/keyed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The built-in rules cost more than most inputs, so they and the pool are kept for this many. */
#define INPUTS_PER_POOL 2000

static char *directory;
static char *path;
static struct rules *rules;

/* The writers together cost more than the reading, so an input's size picks one of them. */
static size_t turn;

static void write_file(const char *file, const char *bytes, size_t size)
{
    g_assert_true(
        g_file_set_contents_full(file, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void check_outputs(const struct report *report)
{
    const struct output_options options = {.shown = ~0U, .failing = ~0U, .source_root = "/src"};
    g_autoptr(GString) out = g_string_new(NULL);

    formats[turn % FORMAT_COUNT].writer(report, &options, out);
    g_assert_true(g_utf8_validate_len(out->str, out->len, NULL));
    g_assert_null(strchr(out->str, '\033'));
}

static void check_suppressions(const struct report *report, struct classifier *classifier)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct supp_set *set = supp_set_new();

    supp_generalise(report, classifier, &(struct generalise_options){0}, out);
    supp_read_text(set, "generated", out->str, out->len);
    g_assert_true(supp_set_check(set, NULL));
    supp_set_free(set);
    lsan_generalise(report, classifier, &(struct generalise_options){0}, g_string_truncate(out, 0));
}

/* Every record is counted, except those that only the tracker's own marks may have caused. */
static void check_totals(const struct log *log, const struct report *report)
{
    uint64_t all = 0;
    uint64_t unmarked = 0;

    FOR_EACH(const struct record, record, log->records) {
        all += record->tally.records;
        unmarked += record_marked_memory(record) ? 0 : record->tally.records;
    }
    g_assert_cmpuint(report->records, <=, all);
    g_assert_cmpuint(report->records, >=, unmarked);
}

/* Frees the log. The baseline may be NULL. */
static void check_triage(struct log *log, struct report *baseline)
{
    struct classifier *classifier = classifier_new(rules, log);
    struct policy policy = {classifier, reference_new(), LEAK_ALL};
    g_autoptr(GHashTable) policies = keyed_new(NULL);
    g_autoptr(GPtrArray) baselines = g_ptr_array_new();

    keyed_put(policies, 0, &policy);
    FOR_EACH(const struct process, process, log->processes)
        keyed_put(policies, run_settings_key(process->run), &policy);
    if (baseline)
        g_ptr_array_add(baselines, baseline);
    struct report *report = triage_log(log, policies);
    identity_assign(report);
    accept_baselines(report, baselines, 0);
    accept_conclude(report);
    report_add_up(report);
    check_totals(log, report);
    check_outputs(report);
    if (turn % 4 == 0)
        check_suppressions(report, classifier);
    report_free(report);
    reference_free(policy.reference);
    classifier_free(classifier);
    log_free(log);
}

/* Like logs_read(), but without a thread, which is slow to start under ASan. */
static struct log *read_log(const char *name)
{
    struct log *log = log_new();
    struct collector *collector = collector_new(log);
    struct input_file file = {.path = (char *)name, .named = true};

    readers_read(&file, collector);
    collector_finish(collector);
    if (file.error)
        g_clear_pointer(&log, log_free);
    else
        join_processes(log);
    g_clear_error(&file.error);
    return log;
}

static void fuzz_log(void)
{
    struct log *log = read_log(path);

    if (log)
        check_triage(log, NULL);
}

static void fuzz_run(void)
{
    struct log *log = logs_read((const char *[]){directory, NULL}, NULL);

    if (log)
        check_triage(log, NULL);
}

/* No input has this run's checksum, short of guessing 64 bits, so each must show as damage. */
static void fuzz_manifest(void)
{
    g_autofree char *run = g_build_filename(directory, SAVED_RUN, NULL);
    struct log *log = log_new();

    write_file(run, directory, strlen(directory));
    manifest_check(directory, log);
    g_assert_cmpuint(log->damage->len, >, 0);
    log_free(log);
}

/* As both sides of a diff, and as the baseline of the log from which the seeds are made. */
static void fuzz_baseline(void)
{
    struct report *baseline = baseline_read(path, NULL);

    if (!baseline)
        return;
    struct report *older = baseline_read(path, NULL);
    struct report *newer = baseline_read(path, NULL);
    diff_reports(older, newer, (uint64_t[]){1, 10}, NULL);
    check_outputs(newer);
    report_free(newer);
    report_free(older);

    struct log *log = read_log("baseline.log");
    g_assert_nonnull(log);
    check_triage(log, baseline);
    report_free(baseline);
}

static void fuzz_tracker(void)
{
    struct run *run = run_new(directory);
    struct log *log = log_new();

    run->tracker = true;
    run_add_trackings(run, track_log_read(directory, run->series));
    log_add_run(log, run);
    join_processes(log);
    check_triage(log, NULL);
}

static void fuzz_supp(void)
{
    struct log *log = log_new();
    struct classifier *classifier = classifier_new(rules, log);
    struct supp_set *set = supp_set_new();
    struct supp_set *again = supp_set_new();
    g_autoptr(GString) merged = g_string_new(NULL);

    if (supp_read_file(set, path, NULL) && supp_set_check(set, NULL)) {
        supp_lint(set, classifier, DEFAULT_CALLERS);
        supp_write_merged(set, merged);
        supp_read_text(again, "merged", merged->str, merged->len);
        g_assert_true(supp_set_check(again, NULL));
    }
    supp_set_free(again);
    supp_set_free(set);
    classifier_free(classifier);
    log_free(log);
}

static void fuzz_rules(void)
{
    const struct frame frame = {.object = "/usr/lib/libpocl.so.2",
                                .name = "_ZN2cl6BufferD2Ev",
                                .file = "aaaaaaaaaaaaaaaaaaaaaaaa.c"};
    struct rules *own = rules_new();

    if (rules_add_file(own, path, NULL))
        g_assert_cmpint(rules_match(own, frame_intern(&frame)).role, <=, ROLE_ENTRY);
    rules_free(own);
}

static void fuzz_settings(void)
{
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    struct options options = {0};

    if (settings_file_read(settings, COMMAND_RUN, path, NULL) &&
        options_resolve(&options, COMMAND_RUN, settings, NULL))
        g_assert_cmpstr(options.valgrind, ==, "valgrind");
    options_clear(&options);
}

static void fuzz_reply(void)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;

    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    fuzz_reply_in_tracker(directory, bytes, size);
}

static const struct target {
    const char *name;
    const char *file;
    void (*fuzz)(void);
} targets[] = {
    {"xml", "input", fuzz_log},           {"text", "input", fuzz_log},
    {"sanitizer", "input", fuzz_log},     {"tracker", "input" TRACK_SUFFIX, fuzz_tracker},
    {"run", SAVED_RUN, fuzz_run},         {"manifest", SAVED_MANIFEST, fuzz_manifest},
    {"baseline", "input", fuzz_baseline}, {"supp", "input", fuzz_supp},
    {"rules", "input", fuzz_rules},       {"settings", "input", fuzz_settings},
    {"reply", "input", fuzz_reply},
};

static void remove_directory(void)
{
    directory_remove(directory);
}

static const struct target *start(void)
{
    const struct target *target = targets;

    while (g_strcmp0(target->name, g_getenv("VGCL_FUZZ_TARGET")) != 0)
        if (++target == targets + G_N_ELEMENTS(targets))
            g_error("VGCL_FUZZ_TARGET names no target");
    directory = directory_make_temporary(NULL);
    path = g_build_filename(directory, target->file, NULL);
    atexit(remove_directory);
    return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct target *target;
    static unsigned inputs;

    if (!target)
        target = start();
    if (inputs++ % INPUTS_PER_POOL == 0) {
        rules_free(rules);
        intern_clear();
        rules = rules_new();
    }
    write_file(path, size ? (const char *)data : "", size);
    turn = size;
    target->fuzz();
    return 0;
}
