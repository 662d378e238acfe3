/* SPDX-License-Identifier: MIT */
/* vgcl-valgrind: `vgcl run`, with Valgrind's command line, logs and exit status. */
#include "cli/entry.h"
#include "cli/publish.h"
#include "cli/trial.h"
#include "cli/wrapper/logs.h"
#include "cli/wrapper/words.h"
#include "launch/signals.h"
#include "launch/valgrind_path.h"
#include "util/diag.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define STATUS_VALGRIND_FAILED 1

static const char *find_valgrind(const char *name, GError **error)
{
    const char *path = valgrind_find(name, error);

    if (!path || !strchr(name, '/') || !valgrind_is_stand_in(path))
        return path;
    fail(error, "--valgrind=%s: that is vgcl-valgrind itself", name);
    return NULL;
}

/* Executes the real Valgrind. Returns only on failure. */
static void become_valgrind(char **argv, GArray *settings, GError **error)
{
    struct options options = {0};
    const char *path = settings_add_variable(settings, COMMAND_RUN, error) &&
                               options_resolve(&options, COMMAND_RUN, settings, error)
                           ? find_valgrind(options.valgrind, error)
                           : NULL;

    options_clear(&options);
    if (!path)
        return;
    argv[0] = (char *)path;
    execv(path, argv);
    fail_errno(error, path);
}

/* vgcl's settings give the defaults for Valgrind's options, which then come last. */
static bool configure(struct options *options, struct request *request, char **words,
                      GArray *settings, GError **error)
{
    if (!options_load(options, COMMAND_RUN, settings, error) ||
        !request_read(request, words, options->leak_kinds, settings, error))
        return false;
    /* A project's --native is for `vgcl run`. Whoever starts Valgrind expects Memcheck. */
    struct setting memcheck = {option_find("native"), "no", LAYER_FILE, NULL, NULL};
    g_array_append_val(settings, memcheck);
    struct settings_file file = options->settings_file;
    options_clear(options);
    if (!options_resolve(options, COMMAND_RUN, settings, error))
        return false;
    options->settings_file = file;
    options->quiet = request->style.quiet;
    return options->native || (options->valgrind = find_valgrind(options->valgrind, error));
}

/* Turns --trace-children-skip into a rule, so that triage knows the skipping was deliberate. */
static bool skip_untraced(struct analysis *analysis, const char *patterns, GError **error)
{
    return !patterns || !*patterns ||
           rules_add_line(analysis->criteria->rules, intern_printf("tool %s", patterns),
                          "--trace-children-skip", error);
}

static void conclude(const struct analysis *analysis, const struct request *request,
                     struct launch_result *result, GError **error)
{
    const struct output_options style = publish_style(analysis->options);
    bool fails = false;

    if (request->leak_check != LEAK_CHECK_FULL)
        report_note(analysis->report, "leaks and unreleased objects need --leak-check=full");
    if (!wrapper_logs_write(request, analysis->report, &style, &fails, error) ||
        !publish_analysis(analysis, NULL, error))
        result->status = STATUS_VALGRIND_FAILED;
    else if (fails && request->error_status)
        result->status = request->error_status;
    else if (!analysis->report->complete && !result->status)
        result->status = STATUS_INCOMPLETE;
}

static struct launch_result check(const struct options *options, struct request *request,
                                  GError **error)
{
    struct launch_result result = {.status = STATUS_VALGRIND_FAILED};
    struct analysis *analysis =
        wrapper_logs_open(request, error) ? analysis_new(options, error) : NULL;

    if (analysis && skip_untraced(analysis, request->untraced, error)) {
        if (trial_run(analysis, &result, error))
            conclude(analysis, request, &result, error);
        else if (result.status != STATUS_NOT_FOUND && result.status != STATUS_NOT_EXECUTABLE)
            result.status = STATUS_VALGRIND_FAILED;
    }
    options_locate_error(options, error);
    analysis_free(analysis);
    return result;
}

static int stand_in(int argc, char **argv, GError **error)
{
    g_autoptr(GArray) settings = g_array_new(FALSE, FALSE, sizeof(struct setting));
    struct launch_result result = {.status = STATUS_VALGRIND_FAILED};
    struct options options = {0};
    struct request request = {0};

    if (wrapper_should_pass_through(argc, argv)) {
        become_valgrind(argv, settings, error);
        return result.status;
    }
    g_auto(GStrv) words = wrapper_gather_options(argc, argv, error);
    if (words && configure(&options, &request, words, settings, error)) {
        options.operands = request.style.argv = argv + wrapper_program_index(argc, argv);
        result = check(&options, &request, error);
    }
    request_clear(&request);
    options_clear(&options);
    if (result.signal && !*error) {
        /* Dump no core of vgcl's own: the core that matters is the program's. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signals_die_by(result.signal);
    }
    return result.status;
}

int main(int argc, char **argv)
{
    if (g_getenv(STAND_IN_QUESTION))
        return fputs(STAND_IN_ANSWER, stdout) == EOF;
    return entry_run(stand_in, argc, argv);
}
