/* SPDX-License-Identifier: MIT */
#include "launch/sanitizer.h"

#include "input/sanitizer/sanitizer_frame.h"
#include "input/tracker/symbolize.h"
#include "launch/backend.h"
#include "launch/environment.h"
#include "model/process.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/outfile.h"
#include "util/source.h"

#include <signal.h>

#define MOST_LINES_SHOWN 12

static bool user_has_set(char **environment, const char *option)
{
    g_autofree char *name = g_strndup(option, strcspn(option, "=") + 1);
    const char *asan = g_environ_getenv(environment, "ASAN_OPTIONS");
    const char *lsan = g_environ_getenv(environment, "LSAN_OPTIONS");

    return (asan && strstr(asan, name)) || (lsan && strstr(lsan, name));
}

char **sanitizer_adjust_environment(char **environment, const char *directory)
{
    static const char *const defaults[] = {
        "fast_unwind_on_malloc=0", /* drivers keep no frame pointers */
        "malloc_context_size=100",
        "protect_shadow_gap=0", /* NVIDIA's driver maps its memory there */
        "halt_on_error=0",      /* a driver's error is no reason to stop */
        "suppress_equal_pcs=0", /* nor to hide the next that memcpy() finds */
    };
    const char *quote = strchr(directory, '"') ? "'" : "\"";
    g_autoptr(GString) options = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (!user_has_set(environment, defaults[i]))
            g_string_append_printf(options, "%s:", defaults[i]);
    /* The tracker could not tell if a file of options turns it off. */
    if (user_has_set(environment, "include=") && !user_has_set(environment, "detect_leaks="))
        g_string_append(options, "detect_leaks=1:");
    g_string_append_printf(options, "%s:log_path=%s%s/" TRACK_SANITIZER_LOG "%s",
                           TRACK_SANITIZER_OPTIONS, quote, directory, quote);
    /* AddressSanitizer reads both, and the second wins. */
    environment = environment_append(environment, "ASAN_OPTIONS", options->str);
    return environment_append(environment, "LSAN_OPTIONS", options->str);
}

/* Clang's runtime names no function unless llvm-symbolizer or addr2line is installed. */
static bool append_symbolised(struct symbolizer *symbolizer, const char *line, GString *out)
{
    g_autofree char *copy = g_strdup(line);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    unsigned number = 0;
    char *address = sanitizer_find_frame(copy, &number);
    const struct frame *bare = address ? sanitizer_parse_frame(address, false) : NULL;

    if (!bare || bare->name || !bare->object)
        return false;
    symbolize(symbolizer, bare, frames);
    if (!((const struct frame *)frames->pdata[0])->name)
        return false;
    FOR_EACH(const struct frame, frame, frames) {
        g_autofree char *path = frame->line ? frame_path(frame) : NULL;
        /* Only 0 means anything: it starts a stack. */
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

/* What is in no report is for the user: the runtime's complaints, its count of suppressed leaks,
 * and what Clang's UndefinedBehaviorSanitizer finds. */
static void relay(struct relaying *relaying, const char *line)
{
    relaying->in_report |=
        strstr(line, "==ERROR: AddressSanitizer: ") || strstr(line, "==ERROR: LeakSanitizer: ");
    if (strstr(line, ": runtime error: ") || g_str_has_prefix(line, "Suppressions used:")) {
        relaying->in_report = false;
        relaying->shown = 0;
    }
    bool is_text = line[strspn(line, "=- ")] && !strstr(line, TRACK_ERROR_MARKER) &&
                   !strstr(line, TRACK_BLOCK_MARKER) && !strstr(line, "DEADLYSIGNAL") &&
                   !g_str_has_prefix(line, "SUMMARY: ");
    if (is_text && !relaying->in_report && relaying->shown++ < MOST_LINES_SHOWN)
        diag("%s", line);
}

/* Returns whether the process was aborted. */
static bool finish_log(const char *path, struct symbolizer *symbolizer)
{
    struct source *source = source_open(path, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct relaying relaying = {0};
    bool aborted = false;
    bool changed = false;

    for (size_t length; source && (length = source_peek_line(source, line));
         source_consume(source, length)) {
        relay(&relaying, line->str);
        aborted |= g_str_has_suffix(line->str, "==ABORTING");
        if (append_symbolised(symbolizer, line->str, text))
            changed = true;
        else
            g_string_append_len(text, source->data, (gssize)length);
    }
    if (source && source_close(source, NULL) && changed)
        outfile_write(path, text, NULL);
    return aborted;
}

void sanitizer_conclude(const struct run *run, struct launch_result *result)
{
    g_autoptr(GPtrArray) logs = directory_list(run->directory, TRACK_SANITIZER_LOG ".", "", NULL);
    g_autofree char *programs = g_strdup_printf(".%" G_GUINT64_FORMAT, run->pid);

    struct symbolizer *symbolizer = symbolizer_new();

    FOR_EACH(const char, path, logs)
        if (finish_log(path, symbolizer) && g_str_has_suffix(path, programs) &&
            (result->signal == SIGABRT || result->status == TRACK_SANITIZER_STATUS))
            *result = (struct launch_result){0};
    symbolizer_free(symbolizer);
}

/* Without the tracker, only the environment tells what the sanitizer was asked to do. */
static bool conclude(struct run *run, G_GNUC_UNUSED struct launch_result *result,
                     G_GNUC_UNUSED GError **error)
{
    struct process *program = run->witnessed->pdata[0];

    if (!track_checks_leaks(g_getenv("LSAN_OPTIONS"),
                            track_checks_leaks(g_getenv("ASAN_OPTIONS"), true)))
        coverage_note(&program->host_memory, GAP_SANITIZER_NO_LEAKS, NULL);
    return true;
}

const struct backend backend_sanitizer = {.sanitizer = true, .conclude = conclude};
