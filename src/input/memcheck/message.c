/* SPDX-License-Identifier: MIT */
#include "input/memcheck/message.h"

#include "tracker/log_format.h"
#include "util/text.h"

#include <string.h>

static const struct wording {
    const char *name;
    const char *opening; /* how the first sentence starts, */
    const char *phrase;  /* and what else it contains */
    const char *rule_kind;
    enum fault fault;
    enum leak_kind leak;
} wordings[] = {
    {"Leak_StillReachable", "", " are still reachable", "Leak", FAULT_LEAK, LEAK_REACHABLE},
    {"Leak_PossiblyLost", "", " are possibly lost", "Leak", FAULT_LEAK, LEAK_POSSIBLE},
    {"Leak_IndirectlyLost", "", " are indirectly lost", "Leak", FAULT_LEAK, LEAK_INDIRECT},
    {"Leak_DefinitelyLost", "", " are definitely lost", "Leak", FAULT_LEAK, LEAK_DEFINITE},
    {"InvalidRead", "Invalid read of size", "", "Addr", FAULT_ACCESS, 0},
    {"InvalidWrite", "Invalid write of size", "", "Addr", FAULT_ACCESS, 0},
    {"InvalidJump", "Jump to the invalid address", "", "Jump", FAULT_ACCESS, 0},
    {"UninitValue", "Use of uninitialised value", "", "Value", FAULT_UNINIT, 0},
    {"UninitCondition", "Conditional jump or move", "", "Cond", FAULT_UNINIT, 0},
    {"SyscallParam", "Syscall param ", "", "Param", FAULT_ACCESS, 0},
    {"ClientCheck", "Un", "found during client check", "User", FAULT_ACCESS, 0},
    {"InvalidFree", "Invalid free()", "", "Free", FAULT_FREE, 0},
    {"MismatchedFree", "Mismatched free()", "", "Free", FAULT_FREE, 0},
    {"MismatchedAllocateDeallocateSize", "Mismatched ", " size", "SizeMismatch", FAULT_FREE, 0},
    {"MismatchedAllocateDeallocateAlignment", "Mismatched ", " alignment", "AlignMismatch",
     FAULT_FREE, 0},
    {"Overlap", "Source and destination overlap", "", "Overlap", FAULT_OTHER, 0},
    {"InvalidMemPool", "Illegal memory pool address", "", "Mempool", FAULT_OTHER, 0},
    {"FishyValue", "Argument '", "has a fishy", "FishyValue", FAULT_OTHER, 0},
    {"ReallocSizeZero", "realloc() with size 0", "", "ReallocZero", FAULT_OTHER, 0},
    {"ReallocSizeZero", "reallocarray() with size 0", "", "ReallocZero", FAULT_OTHER, 0},
    {"InvalidAlignment", "Invalid alignment value", "", "BadAlign", FAULT_OTHER, 0},
    {"InvalidSizeAndAlignment", "Invalid size value", "alignment", "BadAlign", FAULT_OTHER, 0},
    {"InvalidSize", "Unsafe allocation with size", "", "BadSize", FAULT_OTHER, 0},
    {"InvalidSize", "", "nvalid size value", "BadSize", FAULT_OTHER, 0},
    {"CoreMemError", "", " contains unaddressable byte", NULL, FAULT_ACCESS, 0},
    {"FdBadClose", "File descriptor ", "is already closed", "FdBadClose", FAULT_OTHER, 0},
    {"FdBadUse", "File descriptor ", "", "FdBadUse", FAULT_OTHER, 0},
    {"FdNotClosed", "Open ", "", "FdNotClosed", FAULT_OTHER, 0},
};

const char *message_kind(const char *text)
{
    for (const struct wording *wording = wordings; wording < wordings + G_N_ELEMENTS(wordings);
         wording++)
        if ((wording->leak ? g_ascii_isdigit(*text) : g_str_has_prefix(text, wording->opening)) &&
            strstr(text, wording->phrase))
            return wording->name;
    return NULL;
}

static uint64_t number_after(const char *text, const char *words)
{
    const char *at = text ? strstr(text, words) : NULL;
    if (!at)
        return 0;
    at += strlen(words);
    return text_read_number(&at);
}

/* "30 (+15) (10 (+5) direct, 20 (+10) indirect) bytes in 2 (+1) blocks are ... record 1 of 2" */
static struct loss_position describe_leak(struct record *record, const char *text)
{
    const char *cursor = text;
    uint64_t bytes = text_read_number(&cursor);
    const char *position = strstr(text, "loss record ");

    record->tally.indirect_bytes = MIN(bytes, number_after(text, " direct, "));
    record->tally.bytes = bytes - record->tally.indirect_bytes;
    record->tally.count = number_after(text, " bytes in ");
    return (struct loss_position){number_after(position, "record "),
                                  number_after(position, " of ")};
}

/* The text from after `before` up to `after`, for g_free(); NULL if either is missing. */
static char *between(const char *text, const char *before, const char *after)
{
    const char *start = strstr(text, before);
    const char *end = start ? strstr(start + strlen(before), after) : NULL;
    return end ? g_strndup(start + strlen(before), (gsize)(end - start) - strlen(before)) : NULL;
}

static void describe_error(struct record *record, const char *rule_kind, const char *text)
{
    if (strcmp(rule_kind, "Addr") == 0 || strcmp(rule_kind, "Value") == 0) {
        record->rule_kind =
            intern_printf("%s%" G_GUINT64_FORMAT, rule_kind, number_after(text, "of size "));
    } else if (strcmp(rule_kind, "Param") == 0) {
        g_autofree char *pointer = between(text, "Syscall param ", " points to");
        g_autofree char *value = between(text, "Syscall param ", " contains");
        record->rule_extra = intern(pointer ? pointer : value);
    } else if (strcmp(rule_kind, "FishyValue") == 0) {
        g_autofree char *argument = between(text, "Argument '", "'");
        g_autofree char *function = between(text, "of function ", " has a");
        if (argument && function)
            record->rule_extra = intern_printf("%s(%s)", function, argument);
    }
    if (record->fault == FAULT_ACCESS && strstr(text, "ninitialised byte"))
        record->fault = FAULT_UNINIT;
}

struct loss_position message_describe(struct record *record, const char *name, const char *text)
{
    const struct wording *wording = NULL;

    for (size_t i = 0; !wording && i < G_N_ELEMENTS(wordings); i++)
        if (strcmp(wordings[i].name, name) == 0)
            wording = &wordings[i];
    record->kind = kind_parse(name);
    record->kind_name = intern(name);
    record->tally = (struct tally){.records = 1, .count = 1};
    if (wording) {
        record->fault = wording->fault;
        record->leak = wording->leak;
        record->rule_kind = intern(wording->rule_kind);
    }
    if (record->leak)
        return describe_leak(record, text);
    record->what = g_strdup(*text ? text : name);
    if (wording && wording->rule_kind)
        describe_error(record, wording->rule_kind, text);
    return (struct loss_position){0, 0};
}

static enum detail_role detail_role(const char *text)
{
    if (strstr(text, "value was created"))
        return strstr(text, "stack allocation") ? DETAIL_STACK_ORIGIN : DETAIL_HEAP_ORIGIN;
    if (strstr(text, " inside a " TRACK_SOURCE_BLOCK))
        return DETAIL_SOURCE_IN_FLIGHT;
    if (strstr(text, " inside a " TRACK_DESTINATION_BLOCK))
        return DETAIL_DESTINATION_IN_FLIGHT;
    if (strstr(text, " inside a " TRACK_UNMAPPED_BLOCK))
        return DETAIL_UNMAPPED;
    if (strstr(text, "not stack'd"))
        return DETAIL_WILD_ADDRESS;
    if (g_str_has_suffix(text, "free'd"))
        return DETAIL_FREED;
    if (strstr(text, "alloc'd") || strstr(text, "client-defined"))
        return DETAIL_ALLOCATED;
    if (strstr(text, "'s stack"))
        return DETAIL_STACK_ADDRESS;
    /* The address is so far from any block that Valgrind names only a mapping or a heap arena. */
    if (strstr(text, " segment") || strstr(text, " in arena"))
        return DETAIL_WILD_ADDRESS;
    return DETAIL_OTHER;
}

static enum detail_position detail_position(const char *text)
{
    if (strstr(text, " before a block"))
        return POSITION_BEFORE;
    if (strstr(text, " inside a block"))
        return POSITION_INSIDE;
    return strstr(text, " after a block") ? POSITION_AFTER : POSITION_UNKNOWN;
}

struct detail *message_add_detail(struct record *record, const char *text)
{
    if (record->detail_count == RECORD_MAX_DETAILS)
        return NULL;
    record->details = g_renew(struct detail, record->details, record->detail_count + 1);
    struct detail *detail = &record->details[record->detail_count++];
    *detail = (struct detail){
        .role = detail_role(text), .position = detail_position(text), .text = g_strdup(text)};
    if (detail->role >= DETAIL_SOURCE_IN_FLIGHT)
        detail->diagnostic = number_after(text, TRACK_BLOCK_COUNTER);
    return detail;
}

bool message_has_counts(const char *text)
{
    const char *blocks = strstr(text, " bytes in ");

    return g_ascii_isdigit(*text) && blocks && g_ascii_isdigit(blocks[strlen(" bytes in ")]);
}

bool message_is_unknown_instruction(const char *text)
{
    return g_str_has_prefix(text, "valgrind: Unrecognised instruction");
}

const char *message_giving_up(const char *text)
{
    static const char *const openings[] = {
        "valgrind: ", "Valgrind: ", "FATAL: ", "Valgrind's memory management: "};

    if (g_str_has_prefix(text, "Valgrind: debuginfo reader"))
        return "it cannot read the debug information; before 3.20 it cannot read Clang's DWARF 5, "
               "so build with -gdwarf-4";
    /* Valgrind goes on, and raises SIGILL in the program. */
    if (message_is_unknown_instruction(text))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++)
        if (g_str_has_prefix(text, openings[i]))
            return text + strlen(openings[i]) + strspn(text + strlen(openings[i]), " ");
    return NULL;
}

bool message_describe_signal(struct record *record, const char *name)
{
    record->kind = KIND_FATAL_SIGNAL;
    record->kind_name = intern(kind_name(record->kind));
    record->fault = FAULT_CRASH;
    record->what = g_strdup_printf("Crash by %s", name);
    record->tally = (struct tally){.count = 1};
    return signal_is_crash(name);
}
