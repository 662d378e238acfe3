/* SPDX-License-Identifier: MIT */
#include "output/format.h"

#include "util/array.h"
#include "util/text.h"

#include <string.h>

const struct format formats[FORMAT_COUNT] = {
#define FORMAT(id, name) {name, write_##id},
#include "output/formats.def"
};

const char *format_names(void)
{
    const char *names = formats[0].name;

    for (size_t i = 1; i < FORMAT_COUNT; i++)
        names =
            intern_printf("%s%s%s", names, i + 1 < FORMAT_COUNT ? ", " : " or ", formats[i].name);
    return names;
}

report_writer *format_writer(const char *name)
{
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (strcmp(name, formats[i].name) == 0)
            return formats[i].writer;
    return NULL;
}

GPtrArray *format_select(const struct report *report, const struct output_options *options)
{
    GPtrArray *selected = g_ptr_array_new();

    FOR_EACH(struct finding, finding, report->findings)
        if (report->is_diff ? finding->diff.change != CHANGE_NONE
                            : finding_selected(finding, options->shown))
            g_ptr_array_add(selected, finding);
    return selected;
}

bool format_is_harmless(const struct finding *finding, const struct output_options *options)
{
    return finding->growth.ended && !options->growth_fails;
}

bool format_fails(const struct report *report, const struct finding *finding,
                  const struct output_options *options)
{
    if (!report->is_diff)
        return finding_selected(finding, options->failing) && !format_is_harmless(finding, options);
    return (finding->diff.change == CHANGE_NEW && !format_is_harmless(finding, options)) ||
           (finding->diff.change == CHANGE_GROWN && report->iterations[1]);
}

char *format_source_path(const struct frame *frame, const struct output_options *options)
{
    g_autofree char *path = frame_path(frame);

    if (!path)
        return NULL;
    bool absolute = g_path_is_absolute(path);
    g_autofree char *normal = g_canonicalize_filename(path, "/");
    size_t root = strlen(options->source_root);
    if (!absolute)
        return g_strdup(strstr(path, "..") ? path : normal + 1);
    if (strncmp(normal, options->source_root, root) == 0 && normal[root] == '/')
        return g_strdup(normal + root + 1);
    return g_steal_pointer(&normal);
}

struct id_text format_id(uint64_t id)
{
    struct id_text result;
    g_snprintf(result.text, sizeof result.text, "%016" G_GINT64_MODIFIER "x", id);
    return result;
}

static const char *unit_of(const struct finding *finding)
{
    return finding->object_type ? "object" : "block";
}

GPtrArray *format_retains(const struct finding *finding, const char **label)
{
    const struct references *references = &finding->references;
    GPtrArray *shown = g_ptr_array_new();

    *label = references->uncounted  ? "retained"
             : references->doubtful ? "one of several retains that may lack a release"
             : references->has_copy ? "retained or copied, and never released"
                                    : "retained without a release";
    const GPtrArray *retains = references->uncounted ? references->retains : references->unmatched;
    FOR_EACH(struct frame, retain, retains)
        if (retain != finding_lead(finding) || retain == finding->site)
            g_ptr_array_add(shown, retain);
    return shown;
}

static const char *ordinal_ending(uint64_t number)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};

    return endings[number % 10 < G_N_ELEMENTS(endings) && number / 10 % 10 != 1 ? number % 10 : 0];
}

char *format_occurrence(const struct finding *finding)
{
    const struct occurrence *occurrence = &finding->occurrence;
    bool is_here = frame_place(finding->first_at) == frame_place(finding_lead(finding));

    if (!occurrence->first || occurrence->calls < 2)
        return NULL;
    g_autofree char *line = is_here ? g_strdup("this line") : frame_location(finding->first_at);
    return g_strdup_printf("on the %s%s of %s calls from %s%s", text_count(occurrence->first).text,
                           ordinal_ending(occurrence->first), text_count(occurrence->calls).text,
                           line, occurrence->shares_line ? " by these callers" : "");
}

char *format_headline(const struct report *report, const struct finding *finding)
{
    const struct tally *before = &finding->diff.before;
    const struct tally *after = &finding->diff.after;
    const char *whose = finding->verdict == VERDICT_USER ? "your" : finding->vendor;

    if (!report->is_diff || finding->diff.change != CHANGE_GROWN)
        return g_strconcat(finding_lead(finding) == finding->site || finding->in_kernel.site ? ""
                           : finding->references.has_copy ? "this copy is never destroyed: "
                                                          : "no release balances this retain: ",
                           finding->summary, NULL);
    g_autofree char *subject = finding->object_type
                                   ? g_strdup(finding->object_type)
                                   : g_strdup_printf("%s memory", whose ? whose : "system");
    if (report->iterations[1])
        return g_strdup_printf("%s grows by %s and %.3g %s%s per iteration", subject,
                               text_size((uint64_t)(finding->diff.bytes_per_iteration + 0.5)).text,
                               finding->diff.count_per_iteration, unit_of(finding),
                               finding->diff.count_per_iteration == 1 ? "" : "s");
    return g_strdup_printf("%s grew from %s in %s to %s in %s %s%s", subject,
                           text_size(before->bytes).text, text_count(before->count).text,
                           text_size(after->bytes).text, text_count(after->count).text,
                           unit_of(finding), text_plural(after->count));
}
