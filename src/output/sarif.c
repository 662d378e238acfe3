/* SPDX-License-Identifier: MIT */
/* SARIF 2.1.0, as GitHub code scanning reads it. */
#include "output/format.h"

#include "util/array.h"
#include "util/json.h"

#include <string.h>

#define ROOT_ID "SRCROOT"

static json_t *message(const char *text)
{
    return json_pack("{so}", "text", json_text(text));
}

static json_t *artifact(const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);

    if (*path != '/')
        return json_pack("{ssss}", "uri", escaped, "uriBaseId", ROOT_ID);
    return json_pack("{ss+}", "uri", "file://", escaped);
}

/* Code scanning drops a result that has no file, so one without source falls back on its object. */
static json_t *location(const struct frame *frame, const struct output_options *options)
{
    g_autofree char *source = format_source_path(frame, options);
    const char *path = source ? source : frame && frame->object ? frame->object : "unknown";
    json_t *place =
        json_pack("{s{sos{si}}}", "physicalLocation", "artifactLocation", artifact(path), "region",
                  "startLine", frame && frame->line ? (int)frame->line : 1);

    if (frame && frame->function)
        json_object_set_new(place, "message", message(frame->function));
    return place;
}

static void add_stack(json_t *stacks, const char *title, const GArray *stack,
                      const struct output_options *options)
{
    json_t *frames = json_array();

    for (guint i = 0; i < stack->len; i++) {
        const struct frame *frame = g_array_index(stack, struct owned_frame, i).frame;
        json_t *entry = json_pack("{so}", "location", location(frame, options));
        if (frame->object)
            json_object_set_new(entry, "module", json_text(frame->object));
        json_array_append_new(frames, entry);
    }
    g_autoptr(json_t) entry = json_pack("{soso}", "message", message(title), "frames", frames);
    bool repeated = false;
    for (size_t i = 0; i < json_array_size(stacks); i++)
        repeated |= json_equal(json_array_get(stacks, i), entry);
    if (stack->len && !repeated)
        json_array_append(stacks, entry);
}

static json_int_t rule_index(json_t *rules, const struct finding *finding)
{
    const char *kind = finding->kind_name;
    const char *help = kind_help(finding->kind);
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

static void add_related(json_t *related, const struct frame *frame, const char *label,
                        const struct output_options *options)
{
    json_t *place = location(frame, options);

    json_object_set_new(place, "id", json_count(json_array_size(related)));
    json_object_set_new(place, "message", message(label));
    json_array_append_new(related, place);
}

static json_t *related_locations(const struct finding *finding,
                                 const struct output_options *options)
{
    const char *label = NULL;
    g_autoptr(GPtrArray) retains = format_retains(finding, &label);
    json_t *related = json_array();

    FOR_EACH(const struct frame, retain, retains)
        add_related(related, retain, label, options);
    if (finding_lead(finding) != finding->site)
        add_related(related, finding->site, "created here", options);
    return related;
}

static json_t *result(const struct report *report, const struct finding *finding, json_t *rules,
                      const struct output_options *options)
{
    static const char *const levels[VERDICT_COUNT] = {"error", "warning", "note",
                                                      "note",  "note",    "note"};
    static const char *const states[] = {NULL, "new", "updated", "absent"};
    g_autofree char *headline = format_headline(report, finding);
    g_autofree char *text = g_strdup_printf(
        "%s. %s%s%s%s", headline, finding->reason, finding->advice ? " To fix it, " : "",
        finding->advice ? finding->advice : "", finding->advice ? "." : "");
    json_t *stacks = json_array();
    json_t *related = related_locations(finding, options);

    add_stack(stacks, finding->summary, finding->evidence.stack, options);
    for (guint i = 0; i < finding->evidence.contexts->len; i++) {
        const struct context *context =
            &g_array_index(finding->evidence.contexts, struct context, i);
        add_stack(stacks, context->text, context->stack, options);
    }
    json_t *object = json_pack(
        "{sosIsssos[o]s{ss}sosos{ss}}", "ruleId", json_text(finding->kind_name), "ruleIndex",
        rule_index(rules, finding), "level",
        format_is_harmless(finding, options) ? "note" : levels[finding->verdict], "message",
        message(text), "locations", location(finding_lead(finding), options), "partialFingerprints",
        "vgclId/v" G_STRINGIFY(ID_VERSION), format_id(finding->identity.id).text, "stacks", stacks,
        "relatedLocations", related, "properties", "verdict", verdict_name(finding->verdict));
    if (finding->diff.change)
        json_object_set_new(object, "baselineState", json_string(states[finding->diff.change]));
    if (finding->verdict == VERDICT_SUPPRESSED)
        json_object_set_new(object, "suppressions", json_pack("[{ss}]", "kind", "external"));
    return object;
}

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

void write_sarif(const struct report *report, const struct output_options *options, GString *out)
{
    g_autoptr(GPtrArray) listed = format_select(report, options);
    g_autofree char *root = g_build_filename(options->source_root, "/", NULL);
    json_t *rules = json_array();
    json_t *results = json_array();

    FOR_EACH(const struct finding, finding, listed)
        json_array_append_new(results, result(report, finding, rules, options));
    json_t *run =
        json_pack("{s{s{ssssso}}s{so}s[o]so}", "tool", "driver", "name", "vgcl", "version",
                  PACKAGE_VERSION, "rules", rules, "originalUriBaseIds", ROOT_ID, artifact(root),
                  "invocations", invocation(report), "results", results);
    g_autoptr(json_t) document =
        json_pack("{sssss[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json",
                  "version", "2.1.0", "runs", run);
    json_append(out, document, JSON_INDENT(1));
}
