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

static void add_route(struct finding *entry, const GPtrArray *frames, const json_t *item)
{
    struct route route = {.stack = stack_intern((void *)frames->pdata, frames->len),
                          .count = json_get_count(item, "count"),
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
    entry->identity.self_contained = json_get_flag(item, "self_contained");
    entry->identity.untold_routes = json_get_count(item, "untold_routes");
    texts_from_json(json_object_get(item, "aspects"), entry->identity.aspects);
    json_array_foreach(json_object_get(item, "routes"), i, route) {
        const json_t *names = json_object_get(route, "functions");
        g_autoptr(GPtrArray) frames = g_ptr_array_new();
        for (size_t n = 0; n < json_array_size(names); n++)
            add_function(frames, json_string_value(json_array_get(names, n)));
        add_route(entry, frames, route);
    }
}

/* ---- Entries of version 1 have no routes or aspects. The listed finding shows one of each. */

static void recover_route(const json_t *stack, struct finding *entry)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    const json_t *frame;
    size_t i;

    if (entry->identity.routes->len || !entry->site)
        return;
    json_array_foreach(stack, i, frame)
        if (frames->len ? text_of(frame, "owner") == intern("user")
                        : text_of(frame, "function") == entry->site->function &&
                              json_get_count(frame, "line") == entry->site->line)
            add_function(frames, json_get_text(frame, "function"));
    if (frames->len) {
        add_route(entry, frames, NULL);
        entry->identity.untold_routes -= entry->identity.untold_routes > 0;
    }
}

static void recover_identity(const json_t *listed, struct finding *entry)
{
    bool by_records = entry->tally.records && !entry->object_type;
    bool freed = false;
    const json_t *related;
    size_t i;

    /* Each route had a record of its own, or an object. */
    entry->identity.untold_routes = by_records ? entry->tally.records : entry->tally.count;
    recover_route(json_object_get(listed, "stack"), entry);
    json_array_foreach(json_object_get(listed, "related"), i, related) {
        const char *text = json_get_text(related, "text");
        freed |= text && strstr(text, " inside a block ") && g_str_has_suffix(text, "free'd");
        recover_route(json_object_get(related, "stack"), entry);
    }
    if (listed && entry->tally.records == 1 &&
        (entry->kind == KIND_INVALID_READ || entry->kind == KIND_INVALID_WRITE))
        g_ptr_array_add(entry->identity.aspects,
                        (void *)intern_printf("%s%s", entry->kind_name, freed ? ASPECT_FREED : ""));
}

static void recover_identities(const json_t *root, const struct report *report)
{
    g_autoptr(GHashTable) listed = keyed_new(NULL);
    const json_t *item;
    size_t i;

    json_array_foreach(json_object_get(root, "findings"), i, item)
        keyed_put(listed, hash_of(item, "id"), item);
    FOR_EACH(struct finding, entry, report->findings)
        recover_identity(keyed_get(listed, entry->identity.id), entry);
}

/* ---- Every version */

static struct finding *read_entry(const json_t *item)
{
    struct finding *finding = finding_new();
    const json_t *place = json_object_get(item, "site");
    const char *kind = text_of(item, "kind");

    finding->identity.id = hash_of(item, "id");
    finding->identity.group =
        json_get_text(item, "group") ? hash_of(item, "group") : finding->identity.id;
    finding->identity.source_hash = hash_of(item, "source");
    finding->verdict = verdict_parse(json_get_text(item, "verdict"));
    finding->listed = !json_is_false(json_object_get(item, "listed"));
    finding->excuse.accepted = json_get_flag(item, "accepted");
    finding->kind = kind ? kind_parse(kind) : KIND_OTHER;
    finding->kind_name = kind ? kind : kind_name(KIND_OTHER);
    finding->summary =
        json_get_text(item, "summary") ? text_of(item, "summary") : finding->kind_name;
    finding->reason = "This verdict was read from a JSON report.";
    finding->vendor = text_of(item, "vendor");
    finding->api = text_of(item, "api");
    finding->object_type = text_of(item, "object_type");
    finding->tally = tally_of(item);
    read_identity(item, finding);
    if (json_is_object(place))
        finding->site = frame_intern(&(struct frame){
            .object = json_get_text(place, "object"),
            .name = json_get_text(place, "function"),
            .dir = json_get_text(place, "dir"),
            .file = json_get_text(place, "file"),
            .line = (unsigned)json_get_count(place, "line") & G_MAXINT,
        });
    return finding;
}

static void link_holders(struct report *report, const json_t *sites)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);

    FOR_EACH(struct finding, finding, report->findings)
        g_hash_table_insert(by_id, &finding->identity.id, finding);
    for (guint i = 0; i < report->findings->len; i++) {
        struct finding *finding = report->findings->pdata[i];
        uint64_t holder = hash_of(json_array_get(sites, i), "held_by");
        finding->holder = holder ? g_hash_table_lookup(by_id, &holder) : NULL;
        if (finding->holder)
            tally_add(&finding->holder->held.tally, &finding->tally);
    }
}

static bool read_report(const char *path, const json_t *root, struct report *report, GError **error)
{
    const json_t *sites = json_object_get(root, "sites");
    const json_t *item;
    size_t i;

    if (json_get_count(root, "sites_version") > SITES_VERSION)
        return fail(error, "%s: its \"sites\" are of a newer version than this vgcl knows", path);
    if (!json_is_array(sites))
        return fail(error, "%s: not a vgcl report: it has no \"sites\"", path);
    json_array_foreach(sites, i, item) {
        struct finding *finding = read_entry(item);
        g_ptr_array_add(report->findings, finding);
        if (!finding->identity.id || finding->verdict == VERDICT_COUNT)
            return fail(error, "%s: entry %zu of \"sites\" has no valid id or verdict", path,
                        i + 1);
    }
    link_holders(report, sites);
    if (json_get_count(root, "sites_version") < 2)
        recover_identities(root, report);

    drivers_from_json(json_object_get(root, "drivers"), report->drivers);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        report->totals[verdict] =
            tally_of(json_object_get(json_object_get(root, "totals"), verdict_name(verdict)));
    report->records = json_get_count(root, "records");
    report->command = text_of(root, "command");
    report->valgrind_version = text_of(root, "valgrind");
    report->complete = json_get_flag(root, "complete");
    report->tracked = json_get_flag(root, "tracked");
    report->memcheck = json_get_flag(root, "memcheck");
    /* Reports that do not say come from a time when `run` always tracked them. */
    report->origins = !json_is_false(json_object_get(root, "origins"));
    report->all_released = json_get_flag(root, "all_released");
    if (!report->complete)
        g_ptr_array_add(report->warnings,
                        (void *)intern_printf("%s: this report is of an incomplete log", path));
    return true;
}

struct report *baseline_read(const char *path, GError **error)
{
    g_autoptr(json_t) root = stored_load(path, "a vgcl report", "schema", REPORT_SCHEMA, error);
    struct report *report = report_new();

    if (root && read_report(path, root, report, error))
        return report;
    report_free(report);
    return NULL;
}
