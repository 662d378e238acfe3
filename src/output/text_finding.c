/* SPDX-License-Identifier: MIT */
/* One finding, written like a compiler's message. */
#include "output/format.h"

#include "model/symbol.h"
#include "output/commands.h"
#include "util/array.h"
#include "util/text.h"

#define INDENT "      "
#define MOST_STACK_LINES 10
#define MOST_HELD_SITES 8
#define MOST_RETAINS 10
#define MOST_ROUTES 50
#define FEWEST_REPEATS 3 /* a leak that repeats this often may grow with the work */
#define LONGEST_NAME 160

static void write_frame(GString *out, const struct frame *frame)
{
    g_autofree char *location = frame_location(frame);
    /* A line number tells overloads apart, so the parameters can be left out. */
    g_autofree char *brief = frame->line ? symbol_without_parameters(frame->function) : NULL;
    const char *name = brief ? brief : frame->function ? frame->function : "???";
    bool is_long = g_utf8_strlen(name, -1) > LONGEST_NAME;
    int length = is_long ? (int)(g_utf8_offset_to_pointer(name, LONGEST_NAME) - name) : G_MAXINT;

    text_line(out, "%.*s%s (%s)", length, name, is_long ? "..." : "", location);
}

static bool is_foldable(const struct owned_frame *frame)
{
    return (frame->owner != OWNER_USER && !frame->kernel) || frame->wrapper;
}

/* Writes a run of frames that are not the user's as one line, and returns its length. */
static guint write_folded(GString *out, const struct owned_frame *frames, guint count)
{
    const struct owned_frame *telling = frames;
    guint length = 1;

    for (; length < count && is_foldable(&frames[length]) &&
           (frames[length].owner == frames->owner ||
            (frames->owner == OWNER_VENDOR && frames[length].owner == OWNER_SYSTEM));
         length++)
        /* Name the line after the driver's own library, or the system function that was called. */
        if (frames[length].owner == frames->owner && (frames[length].vendor || !telling->vendor) &&
            (frames->owner != OWNER_VENDOR || !frames[length].loader))
            telling = &frames[length];

    if (frames->owner == OWNER_VENDOR) {
        g_autofree char *location = frame_location(telling->frame);
        text_line(out, "[%u frame%s of %s, %s]", length, text_plural(length), telling->vendor,
                  telling->frame->object ? text_base_name(telling->frame->object) : location);
    } else if (frames->owner == OWNER_SYSTEM && !telling->vendor && telling->frame->function) {
        text_line(out, "%.*s", LONGEST_NAME, telling->frame->function);
    } else if (telling->vendor && length > 1) {
        text_line(out, "[%u frames of %s]", length, telling->vendor);
    } else {
        write_frame(out, telling->frame);
    }
    return length;
}

guint write_text_frames(const GArray *stack, guint at, GString *out)
{
    const struct owned_frame *frame = &g_array_index(stack, struct owned_frame, at);

    if (is_foldable(frame))
        return write_folded(out, frame, stack->len - at);
    write_frame(out, frame->frame);
    return 1;
}

/* Whether the frames from `at` on are only the system's code that starts a user's thread. */
static bool is_thread_start(const GArray *stack, guint at)
{
    const struct owned_frame *frames = (const void *)stack->data;

    for (guint i = at; i < stack->len; i++)
        if (frames[i].owner != OWNER_SYSTEM || frames[i].vendor)
            return false;
    return at > 0 && frames[at - 1].owner == OWNER_USER;
}

static void write_stack(GString *out, const GArray *stack)
{
    for (guint at = 0, lines = 0; at < stack->len && !is_thread_start(stack, at); lines++) {
        g_string_append(out, at ? INDENT "  by " : INDENT "  at ");
        if (lines == MOST_STACK_LINES && stack->len - at > 1) {
            text_line(out, "[%u more frames]", stack->len - at);
            return;
        }
        at += write_text_frames(stack, at, out);
    }
}

static void write_heading(const struct report *report, const struct finding *finding,
                          const struct output_options *options, bool follower, GString *out)
{
    static const char *const labels[] = {"error",  "warning", "held",
                                         "vendor", "system",  "suppressed"};
    static const char *const colours[] = {"31", "35", "36", "36", "36", "36"};
    const struct frame *lead = finding_lead(finding);
    g_autofree char *path = format_source_path(lead, options);
    g_autofree char *location = frame_location(lead);
    g_autofree char *headline = format_headline(report, finding);
    bool harmless = finding->verdict == VERDICT_USER && format_is_harmless(finding, options);
    const char *label = report->is_diff ? change_name(finding->diff.change)
                        : follower      ? "also"
                        : harmless      ? "note"
                                        : labels[finding->verdict];
    bool fixed = finding->diff.change == CHANGE_FIXED;

    g_string_append(out, options->colour ? "\033[1m" : "");
    if (path && lead->line && (*path != '/' || g_file_test(path, G_FILE_TEST_EXISTS)))
        text_printf(out, "%s:%u: ", path, lead->line);
    else
        text_printf(out, "%s: ", location);
    if (options->colour)
        g_string_append_printf(out, "\033[%sm%s:\033[0m ",
                               fixed      ? "32"
                               : harmless ? "36"
                                          : colours[finding->verdict],
                               label);
    else
        g_string_append_printf(out, "%s: ", label);
    text_printf(out, "%s", headline);
    if (!finding_is_of_memory(finding) && finding->tally.count > 1)
        text_printf(out, " (%s times)", text_count(finding->tally.count).text);
    g_string_append_c(out, '\n');

    g_autofree char *source =
        fixed || (follower && frame_place(lead) == frame_place(finding_lead(finding->cause.lead)))
            ? NULL
            : finding_quote(finding);
    if (source)
        text_line(out, "%5u | %s", lead->line, source);
}

static void write_held(const struct finding *finding, GString *out)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_copy(finding->held.sites, NULL, NULL);
    const char *vendor = finding->held.vendor;
    g_autofree char *driver = vendor && strcmp(vendor, "driver") != 0
                                  ? g_strconcat(vendor, " driver", NULL)
                                  : g_strdup("driver");

    if (!finding->held.tally.records)
        return;
    text_printf(out, INDENT "keeps %s of %s memory alive (%s record%s)",
                text_size(finding->held.tally.bytes).text, driver,
                text_count(finding->held.tally.records).text,
                text_plural(finding->held.tally.records));
    g_ptr_array_sort(sites, frame_order);
    /* Without the tracker, one of these lines may be where the unreleased object was made. */
    for (guint i = 0; !finding->object_type && i < MIN(sites->len, MOST_HELD_SITES); i++) {
        g_autofree char *location = frame_location(sites->pdata[i]);
        text_printf(out, "%s%s", i ? ", " : ", some allocated at ", location);
    }
    g_string_append_c(out, '\n');
}

static void write_growth(const struct report *report, const struct finding *finding, GString *out)
{
    const struct tally *before = &finding->diff.before;
    const struct tally *after = &finding->diff.after;

    if (finding->growth.per_minute > 0)
        text_line(out, INDENT "they pile up at about %.0f a minute", finding->growth.per_minute);
    if (finding->diff.bytes_per_iteration > 0 || finding->diff.count_per_iteration > 0)
        text_line(out, INDENT "%s after %s iterations, %s after %s; one-time cost %s",
                  text_size(before->bytes).text, text_count(report->iterations[0]).text,
                  text_size(after->bytes).text, text_count(report->iterations[1]).text,
                  text_size(finding->diff.one_time_bytes).text);
    if (finding->cause.lead && finding->verdict != VERDICT_USER) {
        g_autofree char *location = frame_location(finding->cause.lead->site);
        text_line(out, INDENT "probably grows only because %s does", location);
    }
}

static void write_retains(const struct finding *finding, GString *out)
{
    const char *label = NULL;
    g_autoptr(GPtrArray) retains = format_retains(finding, &label);

    for (guint i = 0; i < MIN(retains->len, MOST_RETAINS); i++) {
        text_printf(out, INDENT "%s: ", label);
        write_frame(out, retains->pdata[i]);
    }
    if (retains->len > MOST_RETAINS)
        text_line(out, INDENT "and %u more, which the JSON report lists",
                  retains->len - MOST_RETAINS);
}

/* Writes as many callers as it takes to tell the route from the others, which are sorted. */
static void write_route(const GPtrArray *routes, guint index, GString *out)
{
    const struct route *route = routes->pdata[index];
    unsigned shared = route->site + 1;

    if (index > 0)
        shared = MAX(shared, route_shared_frames(route, routes->pdata[index - 1]));
    if (index + 1 < routes->len)
        shared = MAX(shared, route_shared_frames(route, routes->pdata[index + 1]));
    text_printf(out, INDENT "  %s", text_count(route->count).text);
    for (unsigned i = route->site + 1; i <= shared && i < route->stack->depth; i++) {
        const struct frame *frame = route->stack->frames[i];
        g_autofree char *location = frame_location(frame);
        text_printf(out, "%s from %.*s (%s)", i > route->site + 1 ? "," : "", LONGEST_NAME,
                    frame->plain_name ? frame->plain_name : "???", location);
    }
    g_string_append(out, route->site + 1 >= route->stack->depth ? " with no known caller" : "");
    g_string_append(out, route->accepted ? ", as in the baseline\n" : "\n");
}

static void write_callers(const struct finding *finding, GString *out)
{
    const GPtrArray *routes = finding->identity.routes;

    bool in_doubt = false;

    FOR_EACH(const struct route, route, routes) {
        /* Launches on several lines have been shown with their stacks. */
        if (finding->kernel &&
            frame_place(route->stack->frames[route->site]) != frame_place(finding->site))
            return;
        in_doubt |= !route->self_contained;
    }
    if (routes->len < 2 || !in_doubt)
        return;
    text_line(out, INDENT "by callers, which may be where the fault is:");
    for (guint i = 0; i < MIN(routes->len, MOST_ROUTES); i++)
        write_route(routes, i, out);
    if (routes->len > MOST_ROUTES)
        text_line(out, INDENT "  and %u more, which the JSON report lists",
                  routes->len - MOST_ROUTES);
}

static void write_stacks(const struct finding *finding, GString *out)
{
    bool misuse = finding_is_misuse(finding);
    g_autofree char *occurrence = format_occurrence(finding);

    write_retains(finding, out);
    if (finding->in_kernel.site)
        text_line(out, INDENT "by %s", finding->in_kernel.extent);
    if (finding->api)
        text_line(out, INDENT "%s %s", finding->object_type && !misuse ? "created by" : "in",
                  finding->api);
    write_stack(out, finding->evidence.stack);
    if (finding->identity.is_cut)
        text_line(out, INDENT "  by [callers that the stack does not show, perhaps several]");
    if (occurrence)
        text_line(out, INDENT "first %s", occurrence);
    for (guint i = 0; i < finding->evidence.contexts->len; i++) {
        const struct context *context =
            &g_array_index(finding->evidence.contexts, struct context, i);
        text_line(out, INDENT "%s", context->text);
        write_stack(out, context->stack);
    }
}

static void write_commands(const struct report *report, const struct finding *finding, GString *out)
{
    g_autofree char *commands = commands_describe(report, finding);

    if (commands)
        text_line(out, INDENT "%s", commands);
}

void write_text_finding(const struct report *report, const struct finding *finding,
                        const struct output_options *options, GString *out)
{
    write_heading(report, finding, options, false, out);
    if (finding->diff.change == CHANGE_FIXED)
        return;
    write_growth(report, finding, out);
    write_stacks(finding, out);
    write_callers(finding, out);
    write_commands(report, finding, out);
    if (finding->site && finding->site->build_id && !finding->site->line)
        text_line(out, INDENT "build id: %s", finding->site->build_id);
    if (!report->is_diff)
        write_held(finding, out);
    if (strcmp(finding->reason, OBVIOUS_REASON) != 0 &&
        (!finding->object_type || finding->verdict != VERDICT_USER ||
         finding->evidence.contexts->len > (finding->released > 0)))
        text_line(out, INDENT "why: %s", finding->reason);
    if (finding->advice)
        text_line(out, INDENT "fix: %s", finding->advice);
}

void write_text_follower(const struct report *report, const struct finding *finding,
                         const struct output_options *options, GString *out)
{
    write_heading(report, finding, options, true, out);
    if (finding_repeats(finding) >= FEWEST_REPEATS || !finding_is_of_memory(finding)) {
        write_growth(report, finding, out);
        write_stacks(finding, out);
    } else if (finding->identity.made_at) {
        text_printf(out, INDENT "created by %s in ", finding->api);
        write_frame(out, finding->identity.made_at);
    }
    write_callers(finding, out);
    write_held(finding, out);
}
