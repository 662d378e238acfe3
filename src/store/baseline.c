/* SPDX-License-Identifier: MIT */
#include "store/baseline.h"

#include "model/log_json.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/keyed.h"
#include "util/stored.h"

#include <string.h>

static const char *text_of(const json_t *object, const char *key)
{
    return intern(json_get_text(object, key));
}

static uint64_t hash_of(const json_t *object, const char *key)
{
    const char *digits = json_get_text(object, key);
    return digits ? g_ascii_strtoull(digits, NULL, 16) : 0;
}

static struct tally tally_of(const json_t *object)
{
    return (struct tally){json_get_count(object, "records"), json_get_count(object, "count"),
                          json_get_count(object, "bytes"), 0};
}

static const struct frame *site_of(const json_t *item)
{
    const json_t *place = json_object_get(item, "site");

    if (!json_is_object(place))
        return NULL;
    return frame_intern(&(struct frame){
        .object = json_get_text(place, "object"),
        .name = json_get_text(place, "function"),
        .dir = json_get_text(place, "dir"),
        .file = json_get_text(place, "file"),
        .build_id = json_get_text(place, "build_id"),
        .offset = hash_of(place, "offset"),
        .line = (unsigned)json_get_count(place, "line") & G_MAXINT,
    });
}

static void add_route(struct finding *entry, const struct stack *stack, const json_t *item)
{
    struct route route = {.stack = stack,
                          .count = json_get_count(item, "count"),
                          .size = json_get_count(item, "size"),
                          .source_hash = hash_of(item, "source")};

    g_ptr_array_add(entry->identity.routes, g_memdup2(&route, sizeof route));
}

static void add_function(GPtrArray *frames, const char *name)
{
    g_ptr_array_add(frames, (void *)frame_intern(&(struct frame){.name = name}));
}

static void read_identity(const json_t *item, struct finding *entry)
{
    const json_t *origin = json_object_get(item, "origin");
    const json_t *route;
    size_t i;

    entry->identity.origin = (struct origin){hash_of(origin, "group"), hash_of(origin, "source"),
                                             (unsigned)json_get_count(origin, "line")};
    entry->identity.unlisted_routes = json_get_count(item, "untold_routes");
    texts_from_json(json_object_get(item, "aspects"), entry->identity.aspects);
    json_array_foreach(json_object_get(item, "routes"), i, route) {
        const json_t *names = json_object_get(route, "functions");
        g_autoptr(GPtrArray) frames = g_ptr_array_new();
        for (size_t n = 0; n < json_array_size(names); n++)
            add_function(frames, json_string_value(json_array_get(names, n)));
        add_route(entry, stack_intern((void *)frames->pdata, frames->len), route);
    }
}

/* ---- Version 1 "sites" have no routes or aspects. One of each is recovered from "findings". */

struct example {
    const struct stack *route; /* or NULL */
    bool freed;
};

static const struct stack *recover_route(const json_t *stack, const json_t *site)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    const json_t *frame;
    size_t i;

    json_array_foreach(stack, i, frame)
        if (frames->len ? g_strcmp0(json_get_text(frame, "owner"), "user") == 0
                        : json_equal(json_object_get(frame, "function"),
                                     json_object_get(site, "function")) &&
                              json_get_count(frame, "line") == json_get_count(site, "line"))
            add_function(frames, json_get_text(frame, "function"));
    return frames->len ? stack_intern((void *)frames->pdata, frames->len) : NULL;
}

static struct example *read_example(const json_t *listed)
{
    const json_t *site = json_object_get(listed, "site");
    struct example example = {recover_route(json_object_get(listed, "stack"), site), false};
    const json_t *related;
    size_t i;

    json_array_foreach(json_object_get(listed, "related"), i, related) {
        const char *text = json_get_text(related, "text");
        example.freed |=
            text && strstr(text, " inside a block ") && g_str_has_suffix(text, "free'd");
        if (!example.route)
            example.route = recover_route(json_object_get(related, "stack"), site);
    }
    return g_memdup2(&example, sizeof example);
}

static void recover_identity(const struct example *example, struct finding *entry)
{
    /* Each route had its own record or object, so their count bounds the number of routes. */
    uint64_t routes =
        entry->tally.records && !entry->object_type ? entry->tally.records : entry->tally.count;

    if (example && example->route)
        add_route(entry, example->route, NULL);
    entry->identity.unlisted_routes = routes - MIN(routes, entry->identity.routes->len);
    if (example && entry->tally.records == 1 &&
        (entry->kind == KIND_INVALID_READ || entry->kind == KIND_INVALID_WRITE))
        g_ptr_array_add(
            entry->identity.aspects,
            (void *)intern_printf("%s%s", entry->kind_name, example->freed ? ASPECT_FREED : ""));
}

/* ---- Every version */

/* What is kept of the long arrays, which are read an element at a time. */
struct reader {
    struct report *report;
    GArray *holders;      /* of uint64_t: for each entry, its holder's id or 0 */
    GHashTable *examples; /* by id */
};

/* Takes the kernel's name from an overrun's summary, which has named it in every release. */
static const char *kernel_of(const struct finding *entry)
{
    if (entry->kind != KIND_KERNEL_OVERRUN || !g_str_has_prefix(entry->summary, "kernel ") ||
        g_str_has_prefix(entry->summary, "kernel of unknown name "))
        return NULL;
    const char *name = strchr(entry->summary, ' ') + 1;
    return intern_printf("%.*s", (int)strcspn(name, " "), name);
}

static struct finding *read_entry(const json_t *item)
{
    struct finding *finding = finding_new();
    const char *kind = text_of(item, "kind");

    finding->identity.id = hash_of(item, "id");
    finding->identity.group =
        json_get_text(item, "group") ? hash_of(item, "group") : finding->identity.id;
    finding->identity.source_hash = hash_of(item, "source");
    finding->verdict = verdict_parse(json_get_text(item, "verdict"));
    finding->listed = !json_is_false(json_object_get(item, "listed"));
    finding->waiver.accepted = json_get_flag(item, "accepted");
    finding->kind = kind ? kind_parse(kind) : KIND_OTHER;
    finding->kind_name = kind ? kind : kind_name(KIND_OTHER);
    finding->summary =
        json_get_text(item, "summary") ? text_of(item, "summary") : finding->kind_name;
    finding->reason = "This verdict was read from a JSON report.";
    finding->vendor = text_of(item, "vendor");
    finding->api = text_of(item, "api");
    finding->object_type = text_of(item, "object_type");
    finding->kernel = kernel_of(finding);
    finding->tally = tally_of(item);
    read_identity(item, finding);
    finding->site = site_of(item);
    return finding;
}

static void take_element(const char *key, const json_t *item, void *data)
{
    struct reader *reader = data;

    if (strcmp(key, "sites") == 0) {
        g_ptr_array_add(reader->report->findings, read_entry(item));
        g_array_append_vals(reader->holders, &(uint64_t){hash_of(item, "held_by")}, 1);
    } else if (strcmp(key, "findings") == 0 && !json_object_get(item, "callers")) {
        keyed_put(reader->examples, hash_of(item, "id"), read_example(item));
    }
}

static void link_holders(struct report *report, const GArray *holders)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);

    FOR_EACH(struct finding, finding, report->findings)
        g_hash_table_insert(by_id, &finding->identity.id, finding);
    for (guint i = 0; i < report->findings->len; i++) {
        struct finding *finding = report->findings->pdata[i];
        uint64_t holder = g_array_index(holders, uint64_t, i);
        finding->holder = holder ? g_hash_table_lookup(by_id, &holder) : NULL;
        if (finding->holder)
            tally_add(&finding->holder->held.tally, &finding->tally);
    }
}

static bool check_entries(const char *path, const json_t *root, const struct report *report,
                          GError **error)
{
    if (json_get_count(root, "sites_version") > SITES_VERSION)
        return fail(error, "%s: its \"sites\" are of a version that needs a newer vgcl", path);
    if (!json_is_array(json_object_get(root, "sites")))
        return fail(error, "%s: not a vgcl report: it has no \"sites\"", path);
    for (guint i = 0; i < report->findings->len; i++) {
        const struct finding *entry = report->findings->pdata[i];
        if (!entry->identity.id || entry->verdict == VERDICT_COUNT)
            return fail(error, "%s: entry %u of \"sites\" has no valid id or verdict", path, i + 1);
    }
    return true;
}

/* A report without "checks" shows which checks ran only by its top-level flags. */
static void read_checks(const json_t *checks, struct report *report)
{
    const bool flags[CHECK_COUNT] = {
        [CHECK_HOST] = report->memcheck || report->sanitizer,
        [CHECK_OBJECTS] = report->tracked,
        [CHECK_IN_FLIGHT] = report->tracked && report->in_flight,
        [CHECK_GUARD] = report->guard,
    };

    for (enum check check = 0; check < CHECK_COUNT; check++) {
        const char *name =
            json_get_text(json_object_get(checks, check_words(check)->name), "state");
        report->checks[check].state =
            !checks && flags[check] ? CHECK_STATE_COMPLETE : CHECK_STATE_OFF;
        for (enum check_state state = 0; state <= CHECK_STATE_COMPLETE; state++)
            if (g_strcmp0(name, check_state_name(state)) == 0)
                report->checks[check].state = state;
    }
}

static void read_peak(const json_t *device, GPtrArray *pools)
{
    const json_t *peak = json_object_get(device, "peak");
    struct pool *pool = pool_limits_from_json(device, pools);
    const json_t *item;
    size_t i;

    pool->peak = json_get_count(peak, "bytes");
    json_array_foreach(json_object_get(peak, "sites"), i, item) {
        struct holding *line = pool_add_holding(pool);
        line->site = site_of(item);
        line->source_hash = hash_of(item, "source");
        line->api = text_of(item, "api");
        line->figures[FIGURE_PEAK] = amount_from_json(item);
    }
}

static void read_summary(const char *path, const json_t *root, struct report *report)
{
    const json_t *memory = json_object_get(root, "device_memory");
    const json_t *devices = json_object_get(memory, "devices");

    for (size_t i = 0; i < json_array_size(devices); i++)
        read_peak(json_array_get(devices, i), report->pools);
    report->has_device_budget = json_get_flag(memory, "budgeted");
    drivers_from_json(json_object_get(root, "drivers"), report->drivers);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        report->totals[verdict] =
            tally_of(json_object_get(json_object_get(root, "totals"), verdict_name(verdict)));
    report->records = json_get_count(root, "records");
    report->command = text_of(root, "command");
    report->valgrind_version = text_of(root, "valgrind");
    report->complete = json_get_flag(root, "complete");
    report->tracked = json_get_flag(root, "tracked");
    report->sanitizer = json_get_flag(root, "sanitizer");
    report->memcheck = json_get_flag(root, "memcheck");
    /* A report without "origins" is from a release in which `run` always tracked origins. */
    report->origins = !json_is_false(json_object_get(root, "origins"));
    report->lists_losses = !json_is_false(json_object_get(root, "lists_losses"));
    report->guard = json_get_flag(root, "guard");
    report->in_flight = !json_is_false(json_object_get(root, "in_flight"));
    read_checks(json_object_get(root, "checks"), report);
    report->all_released = json_get_flag(root, "all_released");
    if (!report->complete)
        g_ptr_array_add(report->warnings,
                        (void *)intern_printf("%s: this report is of an incomplete log", path));
}

struct report *baseline_read(const char *path, GError **error)
{
    static const struct stored_format format = {"a vgcl report", "schema", REPORT_SCHEMA};
    static const char *const long_arrays[] = {
        "sites", "findings", "live", "baseline_unused", "processes", "failed_calls", NULL};
    g_autoptr(GArray) holders = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) examples = keyed_new(g_free);
    struct reader reader = {report_new(), holders, examples};
    g_autoptr(json_t) root = stored_stream(
        path, &format, &(struct json_stream){long_arrays, take_element, &reader}, error);

    if (!root || !check_entries(path, root, reader.report, error)) {
        report_free(reader.report);
        return NULL;
    }
    link_holders(reader.report, holders);
    if (json_get_count(root, "sites_version") < 2)
        FOR_EACH(struct finding, entry, reader.report->findings)
            recover_identity(keyed_get(examples, entry->identity.id), entry);
    read_summary(path, root, reader.report);
    return reader.report;
}
