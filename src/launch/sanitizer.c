/* SPDX-License-Identifier: MIT */
#include "launch/sanitizer.h"

#include "input/memcheck/text_syntax.h"
#include "input/sanitizer/sanitizer_frame.h"
#include "input/sanitizer/sanitizer_log.h"
#include "input/tracker/symbolize.h"
#include "launch/backend.h"
#include "launch/environment.h"
#include "model/process.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/keyed.h"
#include "util/outfile.h"
#include "util/source.h"
#include "util/text.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define MOST_LINES_SHOWN 12

/* Drivers keep no frame pointers. */
#define WHOLE_STACKS "fast_unwind_on_malloc=0"

/*
 * GCC's UBSan initialises at its first message, and then redirects AddressSanitizer's reports to
 * its own log_path. A runtime truncates the log that it opens, so UBSan needs a different path.
 */
#define LATE_LOG TRACK_SANITIZER_LOG ".late"

/* With log_threads=1, a leak check logs this for each thread, even if it finds nothing. */
#define SIGN_OF_LEAK_CHECK "Processing thread "

static bool user_has_set(char **environment, const char *option)
{
    g_autofree char *name = g_strndup(option, strcspn(option, "=") + 1);
    const char *asan = g_environ_getenv(environment, "ASAN_OPTIONS");
    const char *lsan = g_environ_getenv(environment, "LSAN_OPTIONS");

    return (asan && strstr(asan, name)) || (lsan && strstr(lsan, name));
}

static char *log_option(const char *directory, const char *prefix)
{
    const char *quote = strchr(directory, '"') ? "'" : "\"";

    return g_strdup_printf("log_path=%s%s/%s%s:", quote, directory, prefix, quote);
}

static char **adjust_ubsan_options(char **environment, const struct run *run)
{
    g_autofree char *log = log_option(run->directory, LATE_LOG);
    const char *unwinder = user_has_set(environment, WHOLE_STACKS) ? "" : WHOLE_STACKS ":";
    g_autofree char *options =
        g_strconcat(unwinder, log, TRACK_EXIT_OPTIONS ":" TRACK_REPORT_OPTIONS, NULL);

    /* Other sanitizers read this variable too, and keep their own ways to report and to exit. */
    if (run->sanitizer)
        return environment_append(environment, "UBSAN_OPTIONS", options);
    return g_environ_getenv(environment, "UBSAN_OPTIONS")
               ? environment_append(environment, "UBSAN_OPTIONS", TRACK_REPORT_OPTIONS)
               : environment;
}

char **sanitizer_adjust_environment(char **environment, const struct run *run)
{
    static const char *const defaults[] = {
        WHOLE_STACKS, "protect_shadow_gap=0", /* NVIDIA's driver maps its memory there */
        "halt_on_error=0",                    /* a driver's error is no reason to stop */
        "suppress_equal_pcs=0",               /* or to hide later errors that memcpy() finds */
    };
    g_autofree char *log = log_option(run->directory, TRACK_SANITIZER_LOG);
    g_autoptr(GString) options = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (!user_has_set(environment, defaults[i]))
            g_string_append_printf(options, "%s:", defaults[i]);
    g_string_append_printf(options, "%s%s", log, TRACK_SANITIZER_OPTIONS);
    /* AddressSanitizer reads two of these variables, or all three with Clang. The last wins. */
    environment = adjust_ubsan_options(environment, run);
    environment = environment_append(environment, "ASAN_OPTIONS", options->str);
    return environment_append(environment, "LSAN_OPTIONS", options->str);
}

static void join_late_logs(const char *directory)
{
    g_autoptr(GPtrArray) logs = directory_list(directory, LATE_LOG ".", "", NULL);

    FOR_EACH(const char, late, logs) {
        g_autofree char *path =
            g_strconcat(directory, "/" TRACK_SANITIZER_LOG, strrchr(late, '.'), NULL);
        g_autofree char *text = NULL;
        gsize length = 0;
        FILE *file = g_file_get_contents(late, &text, &length, NULL) ? fopen(path, "ae") : NULL;
        bool written = file && fwrite(text, 1, length, file) == length;
        /* A late log that cannot be merged stays, and is read as a log of its own. */
        if (file && fclose(file) == 0 && written)
            unlink(late);
    }
}

/* Clang's runtime names no function unless llvm-symbolizer or addr2line is installed. */
static bool append_symbolised(struct symbolizer *symbolizer, const char *line, GString *out)
{
    g_autofree char *copy = g_strdup(line);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    unsigned number = 0;
    char *address = sanitizer_find_frame(copy, &number);
    const struct frame *bare = address ? sanitizer_parse_frame(address) : NULL;

    if (!bare || bare->name || !bare->object)
        return false;
    symbolize(symbolizer, bare, frames);
    if (!((const struct frame *)frames->pdata[0])->name)
        return false;
    FOR_EACH(const struct frame, frame, frames) {
        g_autofree char *path = frame->line ? frame_path(frame) : NULL;
        /* Frame numbers need not be exact: only #0 matters, as it starts a stack. */
        g_string_append_printf(out, "    #%u 0x%" G_GINT64_MODIFIER "x in %s", number++, frame->ip,
                               frame->function ? frame->function : "???");
        if (path)
            g_string_append_printf(out, " %s:%u", path, frame->line);
        g_string_append_printf(out, " (%s+0x%" G_GINT64_MODIFIER "x)\n", bare->object,
                               bare->offset);
    }
    return true;
}

struct relaying {
    bool in_report;
    unsigned shown;
};

/*
 * Prints the lines that belong to no report: the runtime's complaints, its count of suppressed
 * leaks, and what Clang's UndefinedBehaviorSanitizer finds.
 */
static void relay(struct relaying *relaying, const char *line)
{
    relaying->in_report |=
        strstr(line, "==ERROR: AddressSanitizer: ") || strstr(line, "==ERROR: LeakSanitizer: ");
    if (strstr(line, ": runtime error: ") || g_str_has_prefix(line, "Suppressions used:")) {
        relaying->in_report = false;
        relaying->shown = 0;
    }
    bool is_text = line[strspn(line, "=- ")] && !strstr(line, TRACK_ERROR_MARKER) &&
                   !strstr(line, TRACK_BLOCK_MARKER) && !strstr(line, TRACK_UNDEFINED_MARKER) &&
                   !strstr(line, "DEADLYSIGNAL") && !g_str_has_prefix(line, "SUMMARY: ");
    if (is_text && !relaying->in_report && relaying->shown++ < MOST_LINES_SHOWN)
        diag("%s", line);
}

/* A leak check runs in a helper process, whose pid is kept in *checker. */
static bool is_of_leak_check(char *line, uint64_t *checker)
{
    struct text_marker marker;

    if (!text_find_marker(line, &marker))
        return false;
    if (g_str_has_prefix(marker.end, SIGN_OF_LEAK_CHECK))
        *checker = marker.pid;
    return *checker && marker.pid == *checker;
}

struct log_signs {
    bool aborted;
    bool checked_leaks;
};

static struct log_signs finish_log(const char *path, struct symbolizer *symbolizer)
{
    struct source *source = source_open(path, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct relaying relaying = {0};
    uint64_t checker = 0;
    bool aborted = false;
    bool changed = false;

    for (size_t length; source && (length = source_peek_line(source, line));
         source_consume(source, length)) {
        if (!is_of_leak_check(line->str, &checker))
            relay(&relaying, line->str);
        aborted |= g_str_has_suffix(line->str, "==ABORTING");
        if (append_symbolised(symbolizer, line->str, text))
            changed = true;
        else
            g_string_append_len(text, source->data, (gssize)length);
    }
    if (source && source_close(source, NULL) && changed)
        outfile_write(path, text, NULL);
    return (struct log_signs){aborted, checker != 0};
}

/* `checked` is the set of the pids whose logs show a leak check. */
static void settle_leak_checks(const struct run *run, GHashTable *checked)
{
    struct process *program = run->witnessed->pdata[0];
    bool is_tracked = false;
    bool reached_exit = false;

    FOR_EACH(struct tracking, tracking, run->trackings) {
        struct sanitizing *sanitizer = &tracking->sanitizer;
        bool was_checked = keyed_get(checked, tracking->pid) != NULL;
        /* If the user has set `exitcode`, the leak check itself ends the process. */
        sanitizer->reached_exit |= was_checked && sanitizer->died;
        if (sanitizer->reached_exit && (sanitizer->accesses || sanitizer->leaks))
            sanitizer->leaks = was_checked;
        is_tracked |= tracking->pid == run->pid;
        reached_exit |= tracking->pid == run->pid && sanitizer->reached_exit;
    }
    /* This covers a runtime that the tracker cannot see. Triage explains any other ending. */
    if (run->sanitizer && !keyed_get(checked, run->pid) &&
        (is_tracked ? reached_exit : program->ending == ENDING_EXIT))
        coverage_note(&program->host_memory, GAP_SANITIZER_NO_LEAKS, NULL);
}

void sanitizer_conclude(const struct run *run, struct launch_result *result)
{
    join_late_logs(run->directory);

    g_autoptr(GPtrArray) logs = directory_list(run->directory, TRACK_SANITIZER_LOG ".", "", NULL);
    g_autoptr(GHashTable) checked = keyed_new(NULL);
    struct symbolizer *symbolizer = symbolizer_new();

    FOR_EACH(const char, path, logs) {
        struct log_signs signs = finish_log(path, symbolizer);
        uint64_t pid = sanitizer_pid_of_log(path);
        if (signs.checked_leaks)
            keyed_put(checked, pid, checked);
        if (signs.aborted && pid == run->pid &&
            (result->signal == SIGABRT || result->status == TRACK_SANITIZER_STATUS))
            *result = (struct launch_result){0};
    }
    symbolizer_free(symbolizer);
    settle_leak_checks(run, checked);
}

const struct backend backend_sanitizer = {.sanitizer = true};
