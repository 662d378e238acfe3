/* SPDX-License-Identifier: MIT */
#include "cli/stops.h"

#include "cli/publish.h"
#include "output/commands.h"
#include "util/array.h"
#include "util/json.h"

/* Whether the finding is of a kind that is certain only once the process has ended. */
static bool waits_for_end(const struct finding *finding)
{
    return finding->kind == KIND_LEAK || finding->kind == KIND_UNRELEASED_OBJECT ||
           finding->kind == KIND_UNMAPPED_REGION || finding->kind == KIND_LIVE_OBJECT ||
           finding->kind == KIND_OBJECT_GROWTH || finding->kind == KIND_DEVICE_MEMORY_BUDGET;
}

static bool is_of_process(const struct report *report, const struct finding *finding, uint64_t pid)
{
    g_autoptr(GPtrArray) processes = commands_processes(report, finding);

    FOR_EACH(const struct process, process, processes)
        if (process->pid == pid)
            return true;
    return false;
}

static void add_place(json_t *places, const struct frame *frame)
{
    json_array_append_new(places, json_pack("{sososI}", "function", json_text(frame->function),
                                            "file", json_text(frame->file), "line",
                                            (json_int_t)(frame->file ? frame->line : 0)));
}

static void add_users_frames(json_t *places, const GArray *stack)
{
    for (guint i = 0; stack && i < stack->len; i++) {
        const struct owned_frame *owned = &g_array_index(stack, struct owned_frame, i);
        if (owned->owner == OWNER_USER && !owned->kernel)
            add_place(places, owned->frame);
    }
}

static json_t *list_places(const struct finding *finding)
{
    const GArray *contexts = finding->evidence.contexts;
    json_t *places = json_array();

    if (finding->site)
        add_place(places, finding->site);
    /* The site may be an allocation or an enqueue that has long returned. */
    for (guint i = 0; i < contexts->len; i++)
        if (g_array_index(contexts, struct context, i).relation == RELATION_ACCESS)
            add_users_frames(places, g_array_index(contexts, struct context, i).stack);
    add_users_frames(places, finding->evidence.stack);
    return places;
}

static json_t *describe(const struct analysis *analysis, const struct finding *finding)
{
    struct output_options style = publish_style(analysis->options);
    const struct frame *lead = finding_lead(finding);
    g_autofree char *root = g_get_current_dir();
    g_autoptr(GString) text = g_string_new(NULL);
    /* The key is not the id, which changes when an earlier line of the function gets a finding. */
    uint64_t key = finding->identity.group ^ (lead ? frame_exact_place(lead) : 0);

    style.source_root = root;
    write_text_finding(analysis->report, finding, &style, text);
    return json_pack("{sssoso}", "key", format_id(key).text, "text", json_text(text->str), "places",
                     list_places(finding));
}

json_t *stops_list(void *data, const char *directory, uint64_t pid, GError **error)
{
    struct analysis *analysis = data;

    if (!analysis_triage(analysis, (const char *[]){directory, NULL}, error))
        return NULL;
    json_t *faults = json_array();
    /* gdb has stopped at a crash already. */
    FOR_EACH(const struct finding, finding, analysis->report->findings)
        if (finding_selected(finding, analysis->options->show & VERDICTS_OF_THE_USER) &&
            !waits_for_end(finding) && finding->kind != KIND_FATAL_SIGNAL &&
            is_of_process(analysis->report, finding, pid))
            json_array_append_new(faults, describe(analysis, finding));
    return faults;
}
