/* SPDX-License-Identifier: MIT */
#include "supp/lint.h"

#include "supp/apply.h"
#include "supp/cover.h"
#include "supp/portable.h"
#include "supp/record_index.h"
#include "util/array.h"
#include "util/keyed.h"
#include "util/pattern.h"
#include "util/text.h"

#include <string.h>

/* An object is allocated within a few frames of the call that creates it. */
#define OBJECT_DEPTH 6

#define WARN(set, rule, format, ...)                                                               \
    supp_set_problem(set, (rule)->file, (rule)->line_number, SUPP_WARNING, "rule '%.80s' " format, \
                     (rule)->name, __VA_ARGS__)

static bool matches_one_of(const struct supp_line *line, const char *const *names)
{
    while (*names && !supp_glob(line->pattern, *names))
        names++;
    return *names;
}

static struct ownership ownership_of_object(struct classifier *classifier,
                                            const struct supp_line *line)
{
    g_autoptr(GPtrArray) drivers = rules_facts(classifier_rules(classifier), FACT_DRIVER_PATH);
    g_autofree char *path = NULL;

    FOR_EACH(const char, driver, drivers)
        if (!path && supp_glob(line->pattern, driver))
            path = g_strdup(driver);
    if (!path) {
        g_auto(GStrv) literals = g_strsplit(line->pattern, "*", -1);
        g_autofree char *joined = g_strjoinv("", literals);
        path = g_strconcat(joined, strstr(joined, ".so") ? "" : ".so", NULL);
    }
    return classifier_frame(classifier, frame_intern(&(struct frame){.object = path}));
}

/* Whether every line could be a frame of an unreleased object's allocation. */
static bool can_hide_an_object(struct classifier *classifier, const struct supp_rule *rule)
{
    static const char *const allocators[] = {"malloc", "calloc", "posix_memalign", "_Znwm", NULL};
    static const char *const creators[] = {"clCreateBuffer",
                                           "clCreateContext",
                                           "clCreateContextFromType",
                                           "clCreateCommandQueue",
                                           "clCreateCommandQueueWithProperties",
                                           "clCreateKernel",
                                           "clCreateProgramWithSource",
                                           "clCreateProgramWithBinary",
                                           "clCreateImage",
                                           "clCreateUserEvent",
                                           "clEnqueueNDRangeKernel",
                                           "clEnqueueReadBuffer",
                                           "clEnqueueWriteBuffer",
                                           NULL};
    unsigned showing_as = LEAK_DEFINITE;
    unsigned nameless = 0;
    bool dots = false;

    for (unsigned i = 0; i < MIN(rule->depth, DEFAULT_CALLERS); i++) {
        const struct supp_line *line = rule->frames[i];
        bool first = i == 0 || (i == 1 && dots);
        dots |= line->type == SUPP_DOTS;
        if (line->type == SUPP_DOTS ||
            (first && line->type == SUPP_FUN && matches_one_of(line, allocators)) ||
            (first && line->type == SUPP_OBJ && strstr(line->pattern, "vgpreload")))
            continue;
        if (i > 0 && line->type == SUPP_FUN && matches_one_of(line, creators)) {
            nameless = 0;
            continue;
        }
        struct ownership own =
            line->type == SUPP_OBJ ? ownership_of_object(classifier, line) : (struct ownership){0};
        /* The loader allocates no object itself, and only an exact rule says that it did. */
        if (!i || own.role != ROLE_VENDOR || (own.traits & TRAIT_COMPILER) ||
            (!dots && !nameless && own.loader))
            return false;
        if (own.traits & TRAIT_KEEPS_OBJECTS)
            showing_as = LEAK_DEFINITE | LEAK_REACHABLE;
        nameless++;
    }
    return nameless <= OBJECT_DEPTH && (rule->leak_kinds & showing_as);
}

static bool has_version(const char *path)
{
    const char *name = text_base_name(path);

    /* Numbers before ".so" are part of the name if the version follows, or if they end in ".0". */
    return pattern_found(
        "\\.so\\.\\d+\\.\\d|-(?!\\d\\.0\\.so)\\d+\\.\\d[\\d.]*\\.so(?!\\.)|\\.so\\.\\d+$", name);
}

/* What in the line will stop matching after an upgrade or on another machine, or NULL. */
static const char *pinned_part(const struct supp_line *line)
{
    if (line->type == SUPP_FUN)
        return strpbrk(line->pattern, ".@") &&
                       pattern_found(
                           "\\.(constprop|isra|part|lto_priv|llvm)\\.\\d+$|@GLIBC_[\\d.]+$",
                           line->pattern)
                   ? "a compiler's or linker's suffix"
                   : NULL;
    if (line->type != SUPP_OBJ)
        return NULL;
    if (has_version(line->pattern))
        return "a version";
    return *line->pattern == '/' && !line->wild ? "a path" : NULL;
}

static const char *flaw_of(const struct supp_line *line)
{
    if (line->type == SUPP_DOTS)
        return NULL;
    if (strstr(line->pattern, " #") || strstr(line->pattern, "\t#"))
        return "a comment after a pattern is part of it";
    if (*line->pattern == ' ' || *line->pattern == '\t')
        return "the space after the colon is part of the pattern";
    /* Objective-C's methods, such as -[Class name::], are not mangled. */
    if (line->type == SUPP_FUN && strstr(line->pattern, "::") && line->pattern[1] != '[')
        return "fun: needs the mangled name";
    if (line->type == SUPP_OBJ && !strchr("/*?", *line->pattern))
        return "obj: is matched against the whole path";
    return NULL;
}

static void warn_pinned(struct supp_set *set, const struct supp_rule *rule,
                        const struct supp_line *line, const char *part)
{
    const char *portable =
        line->type == SUPP_FUN ? portable_function(line->pattern) : portable_object(line->pattern);

    /* Without its version, a pattern such as *-2.5.so would match nearly any library. */
    if (g_str_has_prefix(portable, "obj:*/*-"))
        WARN(set, rule, "pins %s in '%.120s'", part, line->text);
    else
        WARN(set, rule, "pins %s in '%.120s'; try '%.120s'", part, line->text, portable);
}

static void lint_lines(struct supp_set *set, const struct supp_rule *rule)
{
    bool pinned = false;

    for (unsigned i = 0; i < rule->depth; i++) {
        const struct supp_line *line = rule->frames[i];
        const char *flaw = flaw_of(line);
        const char *part = pinned || flaw ? NULL : pinned_part(line);
        if (flaw)
            WARN(set, rule, "cannot match at '%.80s': %s", line->text, flaw);
        if (part)
            warn_pinned(set, rule, line, part);
        pinned |= part != NULL;
    }
}

/* A file that says which --num-callers it needs is taken at its word. */
static unsigned declared_callers(const struct supp_rule *rule, unsigned so_far)
{
    const char *option = rule->comments ? strstr(rule->comments, "--num-callers=") : NULL;

    if (!option)
        return so_far;
    option += strlen("--num-callers=");
    uint64_t declared = text_read_number(&option);
    return (unsigned)CLAMP(declared, so_far, MOST_CALLERS);
}

void supp_lint(struct supp_set *set, struct classifier *classifier, unsigned callers)
{
    g_autoptr(GHashTable) stand_ins = supp_drop_redundant(set);
    const char *file = NULL;
    unsigned kept = callers;

    FOR_EACH(const struct supp_rule, rule, set->rules) {
        const struct supp_rule *cover = g_hash_table_lookup(stand_ins, rule);
        kept = declared_callers(rule, rule->file == file ? kept : callers);
        file = rule->file;
        while (cover && cover->dropped)
            cover = g_hash_table_lookup(stand_ins, cover);
        if (cover)
            WARN(set, rule, "is covered by '%.80s' (%s:%u), and can go", cover->name, cover->file,
                 cover->line_number);
        if (cover || !rule->kind)
            continue;
        if (rule->depth > kept)
            WARN(set, rule,
                 "has %u frame lines, which Valgrind cuts to %u unless --num-callers is raised",
                 rule->depth, kept);
        if (!rule->leak_kinds || strcmp(rule->kind, "CoreMem") == 0)
            WARN(set, rule, "can never match: %s",
                 rule->leak_kinds ? "Valgrind ignores this kind" : "it lists no leak kind");
        lint_lines(set, rule);
        if (strcmp(rule->kind, "Leak") == 0 && can_hide_an_object(classifier, rule))
            WARN(set, rule, "is broad enough to hide %s",
                 "an OpenCL object that you never release");
    }
}

/* The records of the user's findings. */
struct faults {
    struct classifier *classifier;
    unsigned callers;
    GArray *targets;
    GPtrArray *findings; /* one for each target */
};

static void add_faults(struct faults *faults, const struct finding *finding,
                       const GPtrArray *records)
{
    FOR_EACH(const struct record, record, records) {
        supp_targets_add(faults->targets, record,
                         supp_plain_stack(faults->classifier, record->stack), faults->callers);
        g_ptr_array_add(faults->findings, (void *)finding);
    }
}

static void collect_faults(struct faults *faults, const struct report *report)
{
    g_autoptr(GHashTable) parts = keyed_lists_new();

    /* An object's records are those of the driver memory that it holds from its own line. */
    FOR_EACH(const struct finding, held, report->findings)
        if (held->holder && held->holder->object_type &&
            frame_place(held->site) == frame_place(held->holder->site))
            keyed_append(parts, (uintptr_t)held->holder, held);
    FOR_EACH(const struct finding, finding, report->findings) {
        if (!finding_selected(finding, VERDICTS_OF_THE_USER))
            continue;
        const GPtrArray *own_parts = keyed_get(parts, (uintptr_t)finding);
        add_faults(faults, finding, finding->evidence.records);
        if (own_parts)
            FOR_EACH(const struct finding, held, own_parts)
                add_faults(faults, finding, held->evidence.records);
    }
}

static void lint_hidden(struct supp_set *set, const struct faults *faults)
{
    struct record_index *index = record_index_new(faults->targets);

    FOR_EACH(const struct supp_rule, rule, set->rules) {
        g_autoptr(GArray) hidden = record_index_all(index, rule, DOUBT_IS_MISS);
        const struct finding *previous = NULL;
        for (guint i = 0; i < hidden->len; i++) {
            const struct finding *finding =
                faults->findings->pdata[g_array_index(hidden, guint, i)];
            if (finding == previous)
                continue;
            g_autofree char *place = frame_location(finding->site);
            WARN(set, rule, "hides %s at %s: %s",
                 finding->verdict == VERDICT_USER ? "your fault" : "a suspect", place,
                 finding->summary);
            previous = finding;
        }
    }
    record_index_free(index);
}

void supp_lint_against(struct supp_set *set, const struct log *log, const struct report *report,
                       struct classifier *classifier)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) targets = supp_targets_new();
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    struct faults faults = {classifier, supp_log_callers(log), targets, findings};

    supp_find_used(set, log, classifier, used);
    FOR_EACH(const struct supp_rule, rule, set->rules)
        if (!g_hash_table_contains(used, rule))
            WARN(set, rule, "matches nothing in %s", "the log");
    collect_faults(&faults, report);
    lint_hidden(set, &faults);
}
