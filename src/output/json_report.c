/* SPDX-License-Identifier: MIT */
#include "output/json_report.h"

#include "model/log_json.h"
#include "output/commands.h"
#include "output/device_memory.h"
#include "util/array.h"

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static json_t *write_id(uint64_t id)
{
    return json_string(format_id(id).text);
}

json_t *json_report_frame(const struct frame *frame)
{
    if (!frame)
        return json_null();
    json_t *object = json_object();
    set(object, "function", json_text(frame->function));
    set(object, "file", json_text(frame->file));
    set(object, "line", frame->line ? json_count(frame->line) : json_null());
    set(object, "object", json_text(frame->object));
    if (frame->dir)
        set(object, "dir", json_text(frame->dir));
    if (frame->offset)
        set(object, "offset", json_sprintf("0x%" G_GINT64_MODIFIER "x", frame->offset));
    if (frame->build_id)
        set(object, "build_id", json_text(frame->build_id));
    return object;
}

json_t *json_report_frames(const GPtrArray *frames)
{
    json_t *array = json_array();

    FOR_EACH(const struct frame, frame, frames)
        json_array_append_new(array, json_report_frame(frame));
    return array;
}

/* Writes a frame with a copy of itself under "site", so it can be read as a frame or a finding. */
static json_t *write_place(const struct frame *frame)
{
    json_t *object = json_report_frame(frame);

    set(object, "site", json_report_frame(frame));
    return object;
}

static json_t *write_stack(const GArray *stack)
{
    json_t *frames = json_array();

    for (guint i = 0; i < stack->len; i++) {
        const struct owned_frame *owned = &g_array_index(stack, struct owned_frame, i);
        json_t *frame = json_report_frame(owned->frame);
        set(frame, "owner", json_string(owner_name(owned->owner)));
        if (owned->vendor)
            set(frame, "vendor", json_text(owned->vendor));
        json_array_append_new(frames, frame);
    }
    return frames;
}

static json_t *write_tally(const struct tally *tally)
{
    return json_pack("{soso}", "records", json_count(tally->records), "bytes",
                     json_count(tally->bytes));
}

static json_t *write_size(const struct tally *tally)
{
    return json_pack("{soso}", "count", json_count(tally->count), "bytes",
                     json_count(tally->bytes));
}

/* The members that the entries of "findings" and "sites" have in common. */
static json_t *write_core(const struct finding *finding)
{
    json_t *object = json_object();

    set(object, "id", write_id(finding->identity.id));
    set(object, "verdict", json_string(verdict_name(finding->verdict)));
    set(object, "kind", json_text(finding->kind_name));
    set(object, "summary", json_text(finding->summary));
    set(object, "vendor", json_text(finding->vendor));
    set(object, "api", json_text(finding->api));
    set(object, "object_type", json_text(finding->object_type));
    set(object, "site", json_report_frame(finding->site));
    set(object, "count", json_count(finding->tally.count));
    set(object, "bytes", json_count(finding->tally.bytes));
    set(object, "records", json_count(finding->tally.records));
    if (finding->holder)
        set(object, "held_by", write_id(finding->holder->identity.id));
    return object;
}

static json_t *write_route(const struct route *route)
{
    json_t *functions = json_array();

    for (unsigned i = 0; i < route->stack->depth; i++)
        json_array_append_new(functions, json_text(route->stack->frames[i]->plain_name));
    json_t *object = json_pack("{soso}", "functions", functions, "count", json_count(route->count));
    if (route->size)
        set(object, "size", json_count(route->size));
    if (route->source_hash)
        set(object, "source", write_id(route->source_hash));
    return object;
}

static void add_identity(json_t *object, const struct identity *identity)
{
    const struct origin *origin = &identity->origin;

    set(object, "group", write_id(identity->group));
    if (identity->source_hash)
        set(object, "source", write_id(identity->source_hash));
    if (origin->group)
        set(object, "origin",
            json_pack("{sososo}", "group", write_id(origin->group), "source",
                      write_id(origin->source_hash), "line", json_count(origin->line)));
    if (identity->aspects->len)
        set(object, "aspects", json_texts(identity->aspects));
    if (identity->unlisted_routes)
        set(object, "untold_routes", json_count(identity->unlisted_routes));
    if (!identity->routes->len)
        return;
    json_t *routes = json_array();
    FOR_EACH(const struct route, route, identity->routes)
        json_array_append_new(routes, write_route(route));
    set(object, "routes", routes);
}

static json_t *write_entry(const struct finding *finding)
{
    json_t *object = write_core(finding);

    add_identity(object, &finding->identity);
    if (!finding->listed)
        set(object, "listed", json_false());
    if (finding->waiver.accepted)
        set(object, "accepted", json_true());
    return object;
}

static void add_change(json_t *object, const struct report *report, const struct finding *finding)
{
    set(object, "change", json_text(change_name(finding->diff.change)));
    set(object, "before", write_size(&finding->diff.before));
    set(object, "after", write_size(&finding->diff.after));
    if (finding->cause.lead && finding->verdict != VERDICT_USER)
        set(object, "grows_with", write_id(finding->cause.lead->identity.id));
    if (!report->iterations[1])
        return;
    set(object, "bytes_per_iteration", json_real(finding->diff.bytes_per_iteration));
    set(object, "count_per_iteration", json_real(finding->diff.count_per_iteration));
    set(object, "one_time_bytes", json_count(finding->diff.one_time_bytes));
}

static json_t *write_callers(const struct finding *finding)
{
    g_autoptr(GArray) callers = routes_callers(finding->identity.routes);
    json_t *array = json_array();

    for (guint i = 0; i < callers->len; i++) {
        const struct caller_count *caller = &g_array_index(callers, struct caller_count, i);
        json_t *object = write_place(caller->frame);
        set(object, "count", json_count(caller->count));
        json_array_append_new(array, object);
    }
    return array;
}

json_t *json_report_finding(const struct report *report, const struct finding *finding)
{
    json_t *object = write_core(finding);
    json_t *retains = json_array();
    json_t *related = json_array();

    FOR_EACH(const struct frame, retain, finding->references.retains)
        json_array_append_new(retains, write_place(retain));

    for (guint i = 0; i < finding->evidence.contexts->len; i++) {
        const struct context *context =
            &g_array_index(finding->evidence.contexts, struct context, i);
        json_array_append_new(related,
                              json_pack("{sssososo}", "role", relation_name(context->relation),
                                        "text", json_text(context->text), "site",
                                        json_report_frame(context_site(context)), "stack",
                                        write_stack(context->stack)));
    }
    set(object, "kernel", json_text(finding->kernel));
    if (finding->in_kernel.site) {
        json_t *site = json_report_frame(finding->in_kernel.site);
        set(site, "source", json_text(finding->in_kernel.quote));
        set(object, "kernel_site", site);
        set(object, "work_items", json_text(finding->in_kernel.extent));
    }
    if (finding->argument.is_known)
        set(object, "argument",
            json_pack("{siso}", "index", finding->argument.index, "name",
                      json_text(finding->argument.name)));
    if (finding->occurrence.first)
        set(object, "first", occurrence_to_json(finding->occurrence));
    set(object, "reason", json_text(finding->reason));
    set(object, "advice", json_text(finding->advice));
    set(object, "stack", write_stack(finding->evidence.stack));
    set(object, "related", related);
    set(object, "retains", retains);
    set(object, "unmatched", json_report_frames(finding->references.unmatched));
    if (finding->references.doubtful)
        set(object, "unmatched_doubtful", json_true());
    set(object, "callers", write_callers(finding));
    g_autoptr(GPtrArray) commands = commands_of(report, finding);
    if (commands->len)
        set(object, "commands", json_texts(commands));
    if (finding->object_type)
        set(object, "released", json_count(finding->released));
    if (finding->identity.is_cut)
        set(object, "stack_cut", json_true());
    if (finding->identity.made_at)
        set(object, "created_at", json_report_frame(finding->identity.made_at));
    if (finding->cause.lead && finding->verdict == VERDICT_USER)
        set(object, "leaks_with", write_id(finding->cause.lead->identity.id));
    set(object, "held", write_tally(&finding->held.tally));
    if (finding->growth.per_minute > 0) {
        set(object, "objects_per_minute", json_real(finding->growth.per_minute));
        set(object, "samples", samples_to_json(finding->growth.samples));
    }
    if (report->is_diff)
        add_change(object, report, finding);
    return object;
}

static json_t *write_owners(const struct report *report)
{
    json_t *owners = json_array();

    for (guint i = 0; i < report->owners->len; i++) {
        const struct owner_total *owner = &g_array_index(report->owners, struct owner_total, i);
        json_t *object = write_tally(&owner->tally);
        set(object, "verdict", json_string(verdict_name(owner->verdict)));
        set(object, "name", json_text(owner->name));
        json_array_append_new(owners, object);
    }
    return owners;
}

static void set_coverage(json_t *object, const char *key, const char *reason_key,
                         const struct coverage *coverage)
{
    set(object, key, json_boolean(!coverage->gap));
    set(object, reason_key, json_text(coverage_reason(coverage)));
}

static json_t *write_processes(const struct report *report)
{
    json_t *processes = json_array();

    FOR_EACH(const struct process, process, report->processes) {
        json_t *object = json_object();
        set(object, "command", json_text(process->command));
        set(object, "pid", process->pid ? json_count(process->pid) : json_null());
        set(object, "parent_pid",
            process->parent_pid ? json_count(process->parent_pid) : json_null());
        set(object, "forked", json_boolean(process->forked));
        set(object, "ended", json_string(ending_name(process->ending)));
        set(object, "status",
            process->status == STATUS_UNKNOWN ? json_null() : json_integer(process->status));
        set(object, "signal", json_text(process->signal));
        set(object, "opencl", json_boolean(process->uses_opencl));
        set_coverage(object, "host_memory", "host_memory_reason", &process->host_memory);
        set_coverage(object, "objects", "objects_reason", &process->objects);
        set(object, "escaped",
            json_boolean(gap_escapes(process->host_memory.gap) ||
                         gap_escapes(process->objects.gap)));
        json_array_append_new(processes, object);
    }
    return processes;
}

static json_t *write_failed_calls(const struct report *report)
{
    json_t *calls = json_array();

    for (guint i = 0; i < report->failed_calls->len; i++) {
        const struct failed_call *call =
            &g_array_index(report->failed_calls, struct failed_call, i);
        json_array_append_new(calls, json_pack("{sososososo}", "api", json_text(call->api),
                                               "status", json_text(call->status), "site",
                                               json_report_frame(call->site), "count",
                                               json_count(call->count), "explanation",
                                               json_text(call->explanation)));
    }
    return calls;
}

static json_t *write_checks(const struct report *report)
{
    json_t *checks = json_object();

    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const struct check_result *result = &report->checks[check];
        json_t *missed = json_array();
        for (guint i = 0; i < result->missed->len; i++) {
            const struct miss *miss = &g_array_index(result->missed, struct miss, i);
            json_array_append_new(
                missed, json_pack("{sososo}", "site", json_report_frame(miss->site), "cause",
                                  json_text(miss->cause), "count", json_count(miss->count)));
        }
        set(checks, check_words(check)->name,
            json_pack("{ssso}", "state", check_state_name(result->state), "missed", missed));
    }
    return checks;
}

static json_t *write_acceptance(const struct report *report)
{
    json_t *grown = json_array();

    FOR_EACH(const struct finding, finding, report->findings) {
        if (!finding_has_outgrown_baseline(finding))
            continue;
        json_t *object = write_core(finding);
        set(object, "before", write_size(&finding->waiver.before));
        json_array_append_new(grown, object);
    }
    return json_pack("{soso}", "accepted", json_count(report->accepted), "grown", grown);
}

static json_t *write_ignored(const struct report *report)
{
    json_t *array = json_array();

    for (guint i = 0; i < report->ignored->len; i++) {
        const struct ignored *ignored = &g_array_index(report->ignored, struct ignored, i);
        json_array_append_new(array, json_pack("{sososo}", "rule", json_text(ignored->rule),
                                               "object_type", json_text(ignored->object_type),
                                               "count", json_count(ignored->count)));
    }
    return array;
}

json_t *json_report_summary(const struct report *report)
{
    json_t *root = json_object();
    json_t *totals = json_object();

    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        set(totals, verdict_name(verdict), write_tally(&report->totals[verdict]));
    set(root, "schema", json_integer(REPORT_SCHEMA));
    set(root, "id_version", json_integer(ID_VERSION));
    set(root, "sites_version", json_integer(SITES_VERSION));
    set(root, "complete", json_boolean(report->complete));
    set(root, "tracked", json_boolean(report->tracked));
    set(root, "memcheck", json_boolean(report->memcheck));
    set(root, "sanitizer", json_boolean(report->sanitizer));
    set(root, "origins", json_boolean(report->origins));
    set(root, "lists_losses", json_boolean(report->lists_losses));
    set(root, "guard", json_boolean(report->guard));
    set(root, "in_flight", json_boolean(report->in_flight));
    set(root, "checks", write_checks(report));
    set(root, "all_released", json_boolean(report->all_released));
    set(root, "command", json_text(report->command));
    set(root, "valgrind", json_text(report->valgrind_version));
    set(root, "drivers", drivers_to_json(report->drivers));
    set(root, "processes", write_processes(report));
    set(root, "failed_calls", write_failed_calls(report));
    set(root, "device_memory", json_report_device_memory(report));
    set(root, "warnings", json_texts(report->warnings));
    set(root, "notes", json_texts(report->notes));
    set(root, "records", json_count(report->records));
    set(root, "totals", totals);
    set(root, "owners", write_owners(report));
    set(root, "baseline", write_acceptance(report));
    set(root, "ignored", write_ignored(report));
    if (report->resident->len)
        set(root, "resident",
            json_pack("{sfsbso}", "bytes_per_minute", report->resident_bytes_per_minute,
                      "objects_flat", report->objects_flat, "samples",
                      samples_to_json(report->resident)));
    if (report->iterations[1])
        set(root, "iterations",
            json_pack("[oo]", json_count(report->iterations[0]),
                      json_count(report->iterations[1])));
    return root;
}

/* Elements are written one at a time, so a long report never exists as a whole tree. */
static void write_array(GString *out, const char *key, const GPtrArray *findings,
                        const struct report *whole)
{
    const char *separator = "\n";

    g_string_append_printf(out, ",\n  \"%s\": [", key);
    FOR_EACH(const struct finding, finding, findings) {
        if (!whole && finding->diff.change == CHANGE_FIXED)
            continue;
        g_autoptr(json_t) object =
            whole ? json_report_finding(whole, finding) : write_entry(finding);
        g_string_append_printf(out, "%s    ", separator);
        json_append(out, object, 0);
        g_string_truncate(out, out->len - 1);
        separator = ",\n";
    }
    g_string_append(out, *separator == ',' ? "\n  ]" : "]");
}

void write_json(const struct report *report, const struct output_options *options, GString *out)
{
    g_autoptr(json_t) summary = json_report_summary(report);
    g_autoptr(GPtrArray) listed = format_select(report, options);

    json_append(out, summary, JSON_INDENT(2));
    g_string_truncate(out, out->len - sizeof "\n}");
    write_array(out, "findings", listed, report);
    write_array(out, "live", report->live, report);
    write_array(out, "baseline_unused", report->gone, NULL);
    write_array(out, "sites", report->findings, NULL);
    g_string_append(out, "\n}\n");
}
