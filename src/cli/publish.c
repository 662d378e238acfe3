/* SPDX-License-Identifier: MIT */
#include "cli/publish.h"

#include "supp/lsan.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/outfile.h"
#include "util/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool publish_check(const struct options *options, GError **error)
{
    bool writable = outfile_check(options->output, error);

    for (size_t i = 0; i < FORMAT_COUNT; i++)
        writable = writable && outfile_check(options->also[i], error);
    return writable && outfile_check(options->vendor_report, error) &&
           outfile_check(options->gen_suppressions, error);
}

static bool wants_colour(const struct options *options, FILE *stream)
{
    const char *no_color = g_getenv("NO_COLOR");

    if (strcmp(options->color, "auto") != 0)
        return strcmp(options->color, "always") == 0;
    return !options->output && isatty(fileno(stream)) && !(no_color && *no_color) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void publish_warnings(const struct report *report)
{
    FOR_EACH(const char, warning, report->warnings)
        diag("warning: %s", warning);
}

static bool goes_where_stderr_does(FILE *stream)
{
    struct stat own;
    struct stat errors;

    return fstat(fileno(stream), &own) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           own.st_dev == errors.st_dev && own.st_ino == errors.st_ino;
}

/* GitHub takes SARIF's paths from the top of the repository. */
static const char *source_root(const struct options *options, report_writer *writer)
{
    g_autofree char *top =
        !options->source_root && writer == write_sarif ? directory_find_repository() : NULL;
    g_autofree char *root = g_canonicalize_filename(options->source_root ? options->source_root
                                                    : top                ? top
                                                                         : ".",
                                                    NULL);

    return intern(strcmp(root, "/") == 0 ? "" : root);
}

struct output_options publish_style(const struct options *options)
{
    return (struct output_options){
        .shown = options->show,
        .failing = options->fail_on,
        .growth_fails = options->fail_on_growth,
        .device_memory = options->device_memory,
        .category = options->category,
    };
}

/* Writes to the path or, without one, to the stream. Does nothing if both are NULL. */
static bool write_output(const struct report *report, const struct options *options,
                         report_writer *writer, const char *path, FILE *stream, GError **error)
{
    if (!path && !stream)
        return true;
    struct output_options style = publish_style(options);
    g_autoptr(GString) text = g_string_new(NULL);

    style.colour = stream && wants_colour(options, stream);
    style.source_root = source_root(options, writer);
    writer(report, &style, text);
    return path ? outfile_write(path, text, error)
                : outfile_write_stream(
                      stream, stream == stdout ? "standard output" : "standard error", text, error);
}

bool publish_report(const struct report *report, const struct options *options, FILE *stream,
                    GError **error)
{
    report_writer *writer = format_writer(options->format);

    /* The text report has the warnings too, and once is enough for one terminal. */
    if (stream && (options->output || writer != write_text || !goes_where_stderr_does(stream)))
        publish_warnings(report);
    bool written = write_output(report, options, writer, options->output, stream, error);
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        written &= write_output(report, options, formats[i].writer, options->also[i], NULL, error);
    return write_output(report, options, write_vendor_report, options->vendor_report, NULL,
                        error) &&
           written;
}

void publish_make_suppressions(const struct analysis *analysis,
                               const struct generalise_options *options, GString *out)
{
    struct generalise_result result = (options->lsan ? lsan_generalise : supp_generalise)(
        analysis->report, analysis->classifier, options, out);

    diag("%u rule%s for %s record%s of noise", result.rules, text_plural(result.rules),
         text_count(result.covered).text, text_plural(result.covered));
    if (result.left)
        diag("left %s record%s of noise, as a rule for them could hide a fault of yours%s",
             text_count(result.left).text, text_plural(result.left),
             result.wanted_symbols ? "; rerunning Valgrind with --xml=yes --demangle=no "
                                     "--keep-debuginfo=yes may help"
                                   : "");
}

bool publish_analysis(const struct analysis *analysis, FILE *stream, GError **error)
{
    const struct options *options = analysis->options;
    g_autoptr(GString) rules = g_string_new(NULL);

    if (options->gen_suppressions)
        publish_make_suppressions(
            analysis,
            &(struct generalise_options){.lsan = !analysis->report->memcheck &&
                                                 analysis->report->sanitizer},
            rules);
    bool written = publish_report(analysis->report, options, stream, error);
    return (!options->gen_suppressions || outfile_write(options->gen_suppressions, rules, error)) &&
           written;
}

int publish_status(const struct report *report, const struct options *options)
{
    const struct output_options style = publish_style(options);

    FOR_EACH(const struct finding, finding, report->findings)
        if (format_fails(report, finding, &style))
            return STATUS_FINDINGS;
    return report->complete ? STATUS_OK : STATUS_INCOMPLETE;
}
