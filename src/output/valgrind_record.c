/* SPDX-License-Identifier: MIT */
#include "output/valgrind_record.h"

#include "output/commands.h"
#include "output/format.h"
#include "supp/set.h"
#include "util/array.h"

#include <string.h>

#define LOADER "libOpenCL.so.1"
#define INVALID_FREE "Invalid free() / delete / delete[] / realloc()"

static const struct {
    const char *kind;
    const char *words;
} leaks[LEAK_KIND_COUNT] = {
    {"Leak_DefinitelyLost", "definitely lost"},
    {"Leak_IndirectlyLost", "indirectly lost"},
    {"Leak_PossiblyLost", "possibly lost"},
    {"Leak_StillReachable", "still reachable"},
};

const char *valgrind_leak_words(enum leak_kind kind)
{
    return leaks[leak_kind_index(kind)].words;
}

enum leak_kind valgrind_leak_kind(const struct finding *finding)
{
    enum leak_kind kind = LEAK_DEFINITE;

    if (!finding_is_of_memory(finding) || finding_is_misuse(finding))
        return LEAK_NONE;
    /* A suspect stands for an unreleased object, even if the driver can still reach it. */
    if (finding->verdict == VERDICT_SUSPECT)
        return LEAK_DEFINITE;
    for (unsigned i = 0; i < LEAK_KIND_COUNT; i++)
        if (strcmp(finding->kind_name, leaks[i].kind) == 0)
            kind = (enum leak_kind)(1U << i);
    /* Tools count only definite losses, and this indirect loss has no listed root. */
    return kind == LEAK_INDIRECT && finding->verdict == VERDICT_USER ? LEAK_DEFINITE : kind;
}

/* Returns the Memcheck error that the finding describes, else another of its errors, or NULL. */
static const struct record *find_error(const struct finding *finding)
{
    const struct record *found = NULL;

    FOR_EACH(const struct record, record, finding->evidence.records) {
        if (record->leak || record->fault == FAULT_CRASH)
            continue;
        if (g_str_has_prefix(finding->summary, record->what))
            return record;
        if (!found || (found->kind != finding->kind && record->kind == finding->kind))
            found = record;
    }
    return found;
}

/* `callee` may be NULL. */
static const struct stack *make_stack(const struct frame *callee, const GArray *owned, guint from)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_sized_new(owned->len + 1);

    if (callee)
        g_ptr_array_add(frames, (void *)callee);
    for (guint i = from; i < owned->len; i++)
        g_ptr_array_add(frames, (void *)g_array_index(owned, struct owned_frame, i).frame);
    return frames->len ? stack_intern((void *)frames->pdata, frames->len) : NULL;
}

static const struct stack *single_frame(const struct frame *frame)
{
    frame = frame ? frame : frame_intern(&(struct frame){0});
    return stack_intern(&frame, 1);
}

static guint first_in_driver(const GArray *owned)
{
    for (guint i = 0; i < owned->len; i++)
        if (g_array_index(owned, struct owned_frame, i).owner == OWNER_VENDOR)
            return i;
    return 0;
}

static const struct stack *first_stack(const struct finding *finding, bool is_leak)
{
    const GArray *owned = finding->evidence.stack;

    if (!owned->len)
        return single_frame(finding->site);
    /* The tracker's stacks start at the caller, where a loss record's starts at the allocator. */
    if (is_leak && finding->object_type && finding->api &&
        !g_array_index(owned, struct owned_frame, 0).loader)
        return make_stack(frame_intern(&(struct frame){.object = LOADER, .name = finding->api}),
                          owned, 0);
    /* A suspect stands for all that the call keeps alive, so one block's C library frames go. */
    if (is_leak && finding->verdict == VERDICT_SUSPECT &&
        strcmp(finding->kind_name, leaks[0].kind) != 0)
        return make_stack(NULL, owned, first_in_driver(owned));
    return make_stack(NULL, owned, 0);
}

static void add_detail(struct valgrind_record *record, const char *text, const struct stack *stack)
{
    struct valgrind_detail detail = {intern(text), stack};

    g_array_append_val(record->details, detail);
}

static const char *uncapitalised(const char *text)
{
    if (!g_ascii_isupper(text[0]) || g_ascii_isupper(text[1]) || g_str_has_prefix(text, "OpenCL"))
        return text;
    return intern_printf("%c%s", g_ascii_tolower(*text), text + 1);
}

static void add_remark(struct valgrind_record *record, const char *label, const char *text)
{
    if (text)
        add_detail(record, intern_printf("vgcl: %s%s", label, text), NULL);
}

static void add_details(struct valgrind_record *record, const struct report *report,
                        const struct finding *finding)
{
    g_autofree char *headline = format_headline(report, finding);
    g_autofree char *commands = commands_describe(report, finding);

    for (guint i = 0; i < finding->evidence.contexts->len; i++) {
        const struct context *context =
            &g_array_index(finding->evidence.contexts, struct context, i);
        add_detail(record, context->text, make_stack(NULL, context->stack, 0));
    }
    if (finding->verdict != VERDICT_USER)
        add_remark(record, "the verdict is ", verdict_name(finding->verdict));
    if (finding->kind != KIND_LEAK && g_strcmp0(headline, record->sentence) != 0)
        add_remark(record, "", uncapitalised(finding->summary));
    add_remark(record, "", commands);
    add_remark(record, "why: ", finding->reason);
    add_remark(record, "fix: ", finding->advice);
}

static void describe_leak(struct valgrind_record *record, const struct finding *finding)
{
    const struct tally *held = &finding->held.tally;

    record->kind = leaks[leak_kind_index(record->leak)].kind;
    record->size = (struct tally){.count = finding->tally.count, .bytes = finding->tally.bytes};
    /* An object's own size is part of what it holds in the driver, so the two are not added. */
    if (finding->object_type) {
        record->size.bytes = record->size.bytes ? record->size.bytes : held->bytes;
        return;
    }
    if (record->leak == LEAK_DEFINITE) {
        record->size.indirect_bytes = held->bytes;
        record->indirect_blocks = held->count;
    }
    record->rule_kind = "Memcheck:Leak";
}

static void describe_as_argument(struct valgrind_record *record, const char *api, bool unset)
{
    record->kind = "SyscallParam";
    record->sentence = intern_printf("Syscall param %s(argument) %s byte(s)", api ? api : "OpenCL",
                                     unset ? "contains uninitialised" : "points to unaddressable");
}

/* Rewords a sanitizer's record, where necessary, as Memcheck's sentence for that kind of error. */
static const char *memchecks_sentence(const struct record *error)
{
    bool is_access = error->kind == KIND_INVALID_READ || error->kind == KIND_INVALID_WRITE;

    if (strcmp(error->kind_name, "InvalidFree") == 0 && !strstr(error->what, " / delete"))
        return INVALID_FREE;
    if (is_access && !strstr(error->what, " of size "))
        return intern_printf("%s of size 0", error->what);
    return intern(error->what);
}

/* A fault that Memcheck has no error for gets the nearest of Memcheck's kinds. */
static void describe_error(struct valgrind_record *record, const struct finding *finding)
{
    const struct record *error = find_error(finding);
    const struct diagnosis_row *row = diagnosis_of_kind(finding->kind_name);
    bool by_tracker =
        !error || finding_is_misuse(finding) || (error->kind == KIND_CLIENT_CHECK && finding->api);

    record->size.count = MAX(finding->tally.count, 1);
    if (!by_tracker) {
        record->kind = error->kind_name;
        record->sentence = memchecks_sentence(error);
        if (finding->kind == error->kind || finding->kind == KIND_FATAL_SIGNAL) {
            record->rule_kind = error->rule_kind ? record_kind_line(error) : NULL;
            record->rule_extra = error->rule_extra;
        }
    } else if (finding->kind == KIND_OVER_RELEASE) {
        record->kind = "InvalidFree";
        record->sentence = INVALID_FREE;
    } else if (row && g_str_has_prefix(row->memcheck_kind, "Invalid")) {
        record->kind = finding->in_kernel.site && !finding->in_kernel.writes ? "InvalidRead"
                                                                             : row->memcheck_kind;
        record->sentence = kind_parse(record->kind) == KIND_INVALID_READ
                               ? "Invalid read of size 1"
                               : "Invalid write of size 1";
    } else if (finding->kind == KIND_FATAL_SIGNAL) {
        record->kind = "InvalidRead";
        record->sentence = "Invalid read of size 0";
    } else {
        describe_as_argument(record, finding->api, error && error->fault == FAULT_UNINIT);
    }
}

static struct valgrind_record *new_record(void)
{
    struct valgrind_record *record = g_new0(struct valgrind_record, 1);

    record->details = g_array_new(FALSE, FALSE, sizeof(struct valgrind_detail));
    return record;
}

struct valgrind_record *valgrind_record_new(const struct report *report,
                                            const struct finding *finding)
{
    struct valgrind_record *record = new_record();

    record->leak = valgrind_leak_kind(finding);
    record->stack = first_stack(finding, record->leak);
    record->rule_stack = finding->evidence.stack;
    FOR_EACH(const struct record, loss, finding->evidence.records)
        record->has_indirect |= loss->leak == LEAK_INDIRECT || loss->tally.indirect_bytes;
    if (record->leak)
        describe_leak(record, finding);
    else
        describe_error(record, finding);
    add_details(record, report, finding);
    return record;
}

struct valgrind_record *valgrind_record_of_escapes(const struct report *report)
{
    struct valgrind_record *record = new_record();

    record->is_escape = true;
    record->leak = LEAK_POSSIBLE;
    record->kind = leaks[leak_kind_index(record->leak)].kind;
    record->stack = single_frame(frame_intern(&(struct frame){.name = "(not checked)"}));
    add_remark(record, "", "something escaped a check, so this is no pass");
    /* "FATAL" is how Valgrind marks an unreliable log, and how `vgcl report` recognises one. */
    FOR_EACH(const char, warning, report->warnings)
        add_detail(record, intern_printf("FATAL: %s", warning), NULL);
    return record;
}

void valgrind_record_free(struct valgrind_record *record)
{
    if (!record)
        return;
    g_array_unref(record->details);
    g_free(record);
}

GPtrArray *valgrind_record_rule_lines(const struct valgrind_record *record)
{
    GPtrArray *lines = g_ptr_array_new();
    const char *last = NULL;

    for (guint i = 0; i < record->rule_stack->len && lines->len < DEFAULT_CALLERS; i++) {
        const struct owned_frame *owned = &g_array_index(record->rule_stack, struct owned_frame, i);
        const struct frame *frame = owned->frame;
        /* The tracker makes a call pass through the loader twice. */
        const char *line = owned->loader ? intern("...")
                           : frame->symbol
                               ? intern_printf("fun:%s", frame->symbol)
                               : intern_printf("obj:%s", frame->object ? frame->object : "*");
        if (!owned->loader || line != last)
            g_ptr_array_add(lines, (void *)line);
        last = line;
    }
    return lines;
}
