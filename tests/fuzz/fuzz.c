/* SPDX-License-Identifier: MIT */
/* libFuzzer targets for each reader and all that follows it. VGCL_FUZZ_TARGET chooses one. */
#include "cli/options.h"
#include "cli/settings_file.h"
#include "compare/identity.h"
#include "input/join.h"
#include "input/logs.h"
#include "input/tracker/track_log.h"
#include "output/format.h"
#include "supp/cover.h"
#include "supp/generalise.h"
#include "supp/lint.h"
#include "supp/merge.h"
#include "supp/parse.h"
#include "tracker/log_format.h"
#include "triage/triage.h"
#include "util/array.h"
#include "util/directory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *directory;
static char *path;

static void check_outputs(const struct report *report, struct classifier *classifier)
{
    static report_writer *const writers[] = {write_text,         write_json, write_sarif,
                                             write_junit,        write_html, write_valgrind_xml,
                                             write_valgrind_text};
    const struct output_options options = {.shown = ~0U, .failing = ~0U, .source_root = "/src"};
    g_autoptr(GString) out = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        writers[i](report, &options, out);
    g_assert_true(g_utf8_validate_len(out->str, out->len, NULL));
    g_assert_null(strchr(out->str, '\033'));

    struct supp_set *set = supp_set_new();
    g_string_truncate(out, 0);
    supp_generalise(report, classifier, &(struct generalise_options){0}, out);
    supp_read_text(set, "generated", out->str, out->len);
    g_assert_true(supp_set_check(set, NULL));
    supp_set_free(set);
}

static void check_triage(struct rules *rules, struct log *log)
{
    struct classifier *classifier = classifier_new(rules, log);
    struct policy policy = {classifier, reference_new(), LEAK_ALL};
    g_autoptr(GHashTable) policies = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint64_t no_settings = 0;
    uint64_t records = 0;

    g_hash_table_insert(policies, &no_settings, &policy);
    struct report *report = triage_log(log, policies);
    identity_assign(report);
    report_add_up(report);
    FOR_EACH(const struct record, record, log->records)
        records += record->tally.records;
    g_assert_cmpuint(records, ==, report->records);
    check_outputs(report, classifier);
    report_free(report);
    reference_free(policy.reference);
    classifier_free(classifier);
}

static void fuzz_log(struct rules *rules)
{
    struct log *log = logs_read((const char *[]){path, NULL}, NULL);

    if (log)
        check_triage(rules, log);
    log_free(log);
}

static void fuzz_tracker(struct rules *rules)
{
    struct run *run = run_new(directory);
    struct log *log = log_new();

    run->tracker = true;
    run_add_trackings(run, track_log_read(directory, run->series));
    log_add_run(log, run);
    join_processes(log);
    check_triage(rules, log);
    log_free(log);
}

static void fuzz_supp(struct rules *rules)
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
    struct rules *rules = rules_new();

    if (rules_add_file(rules, path, NULL))
        g_assert_cmpint(rules_match(rules, frame_intern(&frame)).role, <=, ROLE_TRACKER);
    rules_free(rules);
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

static void remove_directory(void)
{
    directory_remove(directory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *target = g_getenv("VGCL_FUZZ_TARGET");
    struct rules *rules = rules_new();

    if (!directory) {
        directory = directory_make_temporary(NULL);
        path = g_build_filename(directory, "input" TRACK_SUFFIX, NULL);
        atexit(remove_directory);
    }
    g_assert_true(g_file_set_contents_full(path, size ? (const char *)data : "", (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    if (g_strcmp0(target, "rules") == 0) {
        fuzz_rules();
    } else if (g_strcmp0(target, "settings") == 0) {
        fuzz_settings();
    } else {
        if (g_strcmp0(target, "supp") == 0)
            fuzz_supp(rules);
        else if (g_strcmp0(target, "tracker") == 0)
            fuzz_tracker(rules);
        else
            fuzz_log(rules);
    }
    rules_free(rules);
    pool_clear();
    return 0;
}
