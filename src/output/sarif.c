/* SPDX-License-Identifier: MIT */
/* SARIF 2.1.0, as GitHub code scanning reads it. */
#include "output/format.h"

#include "output/commands.h"
#include "util/array.h"
#include "util/json.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

#define ROOT_ID "SRCROOT"
#define MOST_RELATED 20

struct writer {
    const struct report *report;
    const struct output_options *options;
    char *real_root;   /* the source root with links resolved and a trailing slash, or NULL */
    GHashTable *paths; /* a frame's path -> its artifact's */
    json_t *rules;
};

/* In a message, brackets make a link and braces a placeholder. */
static void append_literal(GString *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("[]{}", *text))
            g_string_append_c(out, *text == '[' || *text == ']' ? '\\' : *text);
        g_string_append_c(out, *text);
    }
}

static json_t *message(const char *text)
{
    g_autoptr(GString) literal = g_string_new(NULL);

    append_literal(literal, text);
    return json_pack("{so}", "text", json_text(literal->str));
}

/* ---- Locations */

static json_t *artifact(const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);

    if (*path != '/')
        return json_pack("{ssss}", "uri", escaped, "uriBaseId", ROOT_ID);
    return json_pack("{ss+}", "uri", "file://", escaped);
}

/*
 * Returns the path relative to the source root, or NULL. Links are resolved, as GitHub follows
 * none. A bare file name from a text log may also be relative to the working directory.
 */
static char *resolve_in_root(const struct writer *writer, const char *path)
{
    if (!writer->real_root)
        return NULL;
    g_autofree char *from_root = g_canonicalize_filename(path, writer->real_root);
    g_autofree char *real = realpath(from_root, NULL);
    if (!real && !g_path_is_absolute(path))
        real = realpath(path, NULL);
    return real && g_str_has_prefix(real, writer->real_root)
               ? g_strdup(real + strlen(writer->real_root))
               : NULL;
}

/* Code scanning drops a result that has no file, so a frame without source uses its binary. */
static const char *path_of(const struct writer *writer, const struct frame *frame)
{
    g_autofree char *given = frame_path(frame);

    if (!given)
        return frame && frame->object ? frame->object : "unknown";
    char *path = g_hash_table_lookup(writer->paths, given);
    if (!path) {
        path = resolve_in_root(writer, given);
        path = path ? path : format_source_path(frame, writer->options);
        g_hash_table_insert(writer->paths, g_steal_pointer(&given), path);
    }
    return path;
}

/* The label may be NULL. */
static json_t *location(const struct writer *writer, const struct frame *frame, const char *label)
{
    json_t *place = json_pack("{s{sos{si}}}", "physicalLocation", "artifactLocation",
                              artifact(path_of(writer, frame)), "region", "startLine",
                              frame && frame->line ? (int)frame->line : 1);

    if (label)
        json_object_set_new(place, "message", message(label));
    return place;
}

/* ---- Stacks */

static bool is_users(const struct owned_frame *frame)
{
    return frame->owner == OWNER_USER && !frame->wrapper;
}

static const struct frame *first_of_users(const GArray *stack)
{
    for (guint i = 0; i < stack->len; i++)
        if (is_users(&g_array_index(stack, struct owned_frame, i)))
            return g_array_index(stack, struct owned_frame, i).frame;
    return NULL;
}

static json_t *whole_stack(const struct writer *writer, const char *title, const GArray *stack)
{
    json_t *frames = json_array();

    for (guint i = 0; i < stack->len; i++) {
        const struct frame *frame = g_array_index(stack, struct owned_frame, i).frame;
        json_t *entry = json_pack("{so}", "location", location(writer, frame, frame->function));
        if (frame->object)
            json_object_set_new(entry, "module", json_text(frame->object));
        json_array_append_new(frames, entry);
    }
    return json_pack("{soso}", "message", message(title), "frames", frames);
}

/* Outermost first, and only the user's frames if there are any: GitHub can open no others. */
static json_t *code_flow(const struct writer *writer, const char *title, const GArray *stack)
{
    bool has_users = first_of_users(stack) != NULL;
    json_t *steps = json_array();

    for (guint i = stack->len; i-- > 0;) {
        const struct owned_frame *owned = &g_array_index(stack, struct owned_frame, i);
        if (!has_users || is_users(owned))
            json_array_append_new(
                steps, json_pack("{so}", "location",
                                 location(writer, owned->frame, owned->frame->function)));
    }
    return json_pack("{sos[{so}]}", "message", message(title), "threadFlows", "locations", steps);
}

/* The schema allows no repeats. */
static void add_once(json_t *array, json_t *entry)
{
    bool repeated = false;

    for (size_t i = 0; i < json_array_size(array); i++)
        repeated |= json_equal(json_array_get(array, i), entry);
    if (repeated)
        json_decref(entry);
    else
        json_array_append_new(array, entry);
}

static void add_stack(const struct writer *writer, json_t *result, const char *title,
                      const GArray *stack)
{
    if (!stack->len)
        return;
    add_once(json_object_get(result, "stacks"), whole_stack(writer, title, stack));
    add_once(json_object_get(result, "codeFlows"), code_flow(writer, title, stack));
}

/* ---- Results */

/* A kernel's line that is in no file cannot be a location, so the launch's site is used. */
static const struct frame *place_of(const struct finding *finding)
{
    const struct frame *line = finding->in_kernel.site;

    return line && !line->dir ? finding->site : finding_lead(finding);
}

/* GitHub shows a related location only where the message links to it. */
static void add_related(const struct writer *writer, json_t *related, const struct frame *frame,
                        const char *label, GString *text)
{
    size_t id = json_array_size(related) + 1;

    if (!frame || id > MOST_RELATED)
        return;
    g_autofree char *where = frame_location(frame);
    json_t *place = location(writer, frame, label);
    json_object_set_new(place, "id", json_count(id));
    json_array_append_new(related, place);
    g_string_append_c(text, '\n');
    append_literal(text, label);
    g_string_append(text, ": [");
    append_literal(text, where);
    g_string_append_printf(text, "](%zu)", id);
}

static json_t *related_locations(const struct writer *writer, const struct finding *finding,
                                 GString *text)
{
    const char *label = NULL;
    g_autoptr(GPtrArray) retains = format_retains(finding, &label);
    const struct frame *lead = place_of(finding);
    json_t *related = json_array();

    if (lead != finding->site)
        add_related(writer, related, finding->site,
                    finding->in_kernel.site ? "launched here" : "created here", text);
    FOR_EACH(const struct frame, retain, retains)
        add_related(writer, related, retain, label, text);
    for (guint i = 0; i < finding->evidence.contexts->len; i++) {
        const struct context *context =
            &g_array_index(finding->evidence.contexts, struct context, i);
        const struct frame *frame = first_of_users(context->stack);
        if (frame != lead && !g_ptr_array_find(retains, frame, NULL))
            add_related(writer, related, frame, context->text, text);
    }
    return related;
}

static GString *explain(const struct report *report, const struct finding *finding)
{
    g_autofree char *headline = format_headline(report, finding);
    g_autofree char *commands = commands_describe(report, finding);
    g_autoptr(GString) plain = g_string_new(NULL);
    GString *text = g_string_new(NULL);

    g_string_printf(plain, "%s. %s", headline, finding->reason ? finding->reason : "");
    if (finding->in_kernel.site)
        g_string_append_printf(plain, " It was on line %u of %s, by %s.",
                               finding->in_kernel.site->line, finding->in_kernel.site->file,
                               finding->in_kernel.extent);
    if (finding->advice)
        g_string_append_printf(plain, " To fix it, %s.", finding->advice);
    if (commands)
        g_string_append_printf(plain, "\nIt %s", commands);
    append_literal(text, plain->str);
    return text;
}

static json_int_t rule_index(json_t *rules, const struct finding *finding)
{
    const char *kind = finding->kind_name;
    const char *help = kind_help(kind);
    g_autoptr(json_t) id = json_text(kind);
    size_t index = 0;

    while (index < json_array_size(rules) &&
           !json_equal(json_object_get(json_array_get(rules, index), "id"), id))
        index++;
    if (index == json_array_size(rules))
        json_array_append_new(rules, json_pack("{sOsOsososo}", "id", id, "name", id,
                                               "shortDescription", message(kind), "fullDescription",
                                               message(help), "help", message(help)));
    return (json_int_t)index;
}

static json_t *properties(const struct report *report, const struct finding *finding)
{
    g_autoptr(GPtrArray) commands = commands_of(report, finding);
    json_t *object = json_pack("{ss}", "verdict", verdict_name(finding->verdict));

    if (commands->len)
        json_object_set_new(object, "commands", json_texts(commands));
    return object;
}

static json_t *result(const struct writer *writer, const struct finding *finding)
{
    static const char *const levels[VERDICT_COUNT] = {"error", "warning", "note",
                                                      "note",  "note",    "note"};
    const struct frame *lead = place_of(finding);
    g_autoptr(GString) text = explain(writer->report, finding);
    json_t *related = related_locations(writer, finding, text);
    json_t *object = json_pack(
        "{sosIsss{so}s[o]s{ss}s[]s[]soso}", "ruleId", json_text(finding->kind_name), "ruleIndex",
        rule_index(writer->rules, finding), "level",
        format_is_harmless(finding, writer->options) ? "note" : levels[finding->verdict], "message",
        "text", json_text(text->str), "locations",
        location(writer, lead, lead ? lead->function : NULL), "partialFingerprints",
        "vgclId/v" G_STRINGIFY(ID_VERSION), format_id(finding->identity.id).text, "codeFlows",
        "stacks", "relatedLocations", related, "properties", properties(writer->report, finding));

    add_stack(writer, object, finding->summary, finding->evidence.stack);
    for (guint i = 0; i < finding->evidence.contexts->len; i++) {
        const struct context *context =
            &g_array_index(finding->evidence.contexts, struct context, i);
        add_stack(writer, object, context->text, context->stack);
    }
    if (finding->diff.change)
        json_object_set_new(object, "baselineState",
                            json_string(finding->diff.change == CHANGE_NEW ? "new" : "updated"));
    if (finding->verdict == VERDICT_SUPPRESSED)
        json_object_set_new(object, "suppressions", json_pack("[{ss}]", "kind", "external"));
    return object;
}

/* One at a time, so that a long report never exists as a whole tree. */
static void write_results(const struct writer *writer, GString *out)
{
    g_autoptr(GPtrArray) listed = format_select(writer->report, writer->options);
    const char *separator = "\n";

    FOR_EACH(const struct finding, finding, listed) {
        /* GitHub ignores baselineState, and would open an alert for a fixed finding. */
        if (finding->diff.change == CHANGE_FIXED)
            continue;
        g_autoptr(json_t) object = result(writer, finding);
        g_string_append(out, separator);
        json_append(out, object, JSON_COMPACT);
        g_string_truncate(out, out->len - 1);
        separator = ",\n";
    }
}

/* ---- The run */

static json_t *invocation(const struct report *report)
{
    json_t *notifications = json_array();

    FOR_EACH(const char, warning, report->warnings)
        json_array_append_new(notifications,
                              json_pack("{ssso}", "level", "error", "message", message(warning)));
    FOR_EACH(const char, note, report->notes)
        json_array_append_new(notifications,
                              json_pack("{ssso}", "level", "note", "message", message(note)));
    return json_pack("{sbso}", "executionSuccessful", report->complete,
                     "toolExecutionNotifications", notifications);
}

/*
 * GitHub's category is the id up to its last slash. The command's directories are left out, as they
 * differ between jobs.
 */
static json_t *automation_id(const struct report *report, const struct output_options *options)
{
    g_auto(GStrv) words = g_strsplit(report->command ? report->command : "", " ", -1);
    g_autoptr(GString) id = g_string_new(options->category ? options->category : "vgcl");

    for (char **word = words; !options->category && *word; word++)
        g_string_append_printf(id, "%c%s", word == words ? '/' : ' ', text_base_name(*word));
    if (!g_str_has_suffix(id->str, "/"))
        g_string_append_c(id, '/');
    return json_text(id->str);
}

void write_sarif(const struct report *report, const struct output_options *options, GString *out)
{
    g_autofree char *root = g_build_filename(options->source_root, "/", NULL);
    g_autofree char *real = realpath(root, NULL);
    g_autofree char *real_root = real ? g_build_filename(real, "/", NULL) : NULL;
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct writer writer = {report, options, real_root, paths, json_array()};

    g_string_append(out, "{\"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\", "
                         "\"version\": \"2.1.0\", \"runs\": [{\"results\": [");
    write_results(&writer, out);
    g_string_append(out, "\n],");

    /* The rules are known only now. These members are appended to the run's open object. */
    g_autoptr(json_t) rest =
        json_pack("{s{s{ssssso}}s{so}s{so}s[o]}", "tool", "driver", "name", "vgcl", "version",
                  PACKAGE_VERSION, "rules", writer.rules, "automationDetails", "id",
                  automation_id(report, options), "originalUriBaseIds", ROOT_ID, artifact(root),
                  "invocations", invocation(report));
    json_append(out, rest, JSON_INDENT(1) | JSON_EMBED);
    g_string_append(out, "}]}\n");
}
