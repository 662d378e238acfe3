/* SPDX-License-Identifier: MIT */
#include "input/sanitizer/sanitizer_message.h"

#include "input/memcheck/message.h"
#include "util/pattern.h"
#include "util/text.h"

#include <string.h>

#define REGION "-byte region"

struct record *sanitizer_describe_leak(const char *line)
{
    const char *direct = strstr(line, "Direct leak of ");
    const char *opening = direct ? direct : strstr(line, "Indirect leak of ");
    const char *blocks = opening ? strstr(opening, " byte(s) in ") : NULL;

    if (!blocks)
        return NULL;
    const char *bytes = strstr(opening, " of ") + strlen(" of ");
    struct record *record = record_new();
    blocks += strlen(" byte(s) in ");
    message_describe(record, direct ? "Leak_DefinitelyLost" : "Leak_IndirectlyLost", "");
    record->tally.bytes = text_read_number(&bytes);
    record->tally.count = text_read_number(&blocks);
    record->tally.count = MAX(record->tally.count, 1);
    return record;
}

static void describe(struct record *record, const char *kind, const char *sentence)
{
    g_clear_pointer(&record->what, g_free);
    message_describe(record, kind, sentence);
}

static const char *signal_of(const char *word)
{
    const char *name =
        strcmp(word, "stack-overflow") == 0 ? "SIGSEGV" : intern_printf("SIG%s", word);

    return signal_is_crash(name) ? name : NULL;
}

struct record *sanitizer_describe_error(const char *text, const char **signal)
{
    static const struct {
        const char *phrase;
        const char *kind;
        const char *sentence;
    } errors[] = {
        {"attempting double-free", "InvalidFree", "Invalid free(): the block was free already"},
        {"attempting free on", "InvalidFree", "Invalid free(): the address is no block's"},
        {"alloc-dealloc-mismatch", "MismatchedFree", "Mismatched free() / delete / delete []"},
        {"new-delete-type-mismatch", "MismatchedAllocateDeallocateSize",
         "Mismatched new and delete size"},
        {"-param-overlap", "Overlap", "Source and destination overlap"},
        {"negative-size-param", "FishyValue", "A size is negative"},
        {"requested allocation size", "FishyValue", "An allocation's size is beyond all reason"},
        {"invalid alignment requested", "InvalidAlignment", "Invalid alignment value"},
    };
    g_autofree char *word = g_strndup(text, strcspn(text, " :"));
    struct record *record = record_new();

    *signal = signal_of(word);
    if (*signal) {
        message_describe_signal(record, *signal);
        return record;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(errors) && !record->what; i++)
        if (strstr(text, errors[i].phrase))
            describe(record, errors[i].kind, errors[i].sentence);
    /* Most other errors are reads or writes, which the next line will show. */
    if (!record->what)
        describe(record, "Unknown", strchr(word, '-') ? word : text);
    return record;
}

static struct detail *add_detail(struct record *record, enum detail_role role,
                                 enum detail_position position, const char *text)
{
    struct detail *detail = message_add_detail(record, text);

    if (detail) {
        detail->role = role;
        detail->position = position;
    }
    return detail;
}

/* "READ of size 4 at 0x... thread T0", or "The signal is caused by a READ memory access." */
static bool describe_access(struct record *record, const char *line)
{
    const char *size = strstr(line, " of size ");
    bool by_signal = strstr(line, "The signal is caused by a ") != NULL;
    bool write = strstr(line, by_signal ? " WRITE " : "WRITE of size ") != NULL;

    if (!write && !strstr(line, by_signal ? " READ " : "READ of size "))
        return false;
    size = size ? size + strlen(" of size ") : NULL;
    g_autofree char *sentence =
        size ? g_strdup_printf("Invalid %s of size %" G_GUINT64_FORMAT, write ? "write" : "read",
                               text_read_number(&size))
             : g_strdup(write ? "Invalid write" : "Invalid read");
    describe(record, write ? "InvalidWrite" : "InvalidRead", sentence);
    /* Memcheck's suppressions name the size of one instruction's access, not of a range. */
    if (!pattern_found("^Addr(1|2|4|8|16|32)$", record->rule_kind))
        record->rule_kind = intern("Addr1");
    if (by_signal)
        add_detail(record, DETAIL_WILD_ADDRESS, POSITION_UNKNOWN,
                   "The address is in no memory of the program's");
    return true;
}

static enum detail_position position_of(const char *text)
{
    if (strstr(text, " bytes inside of "))
        return POSITION_INSIDE;
    if (strstr(text, " bytes before ") || strstr(text, " bytes to the left of "))
        return POSITION_BEFORE;
    return POSITION_AFTER;
}

/*
 * "... global variable 'NAME' defined in 'FILE:LINE:COLUMN'". The definition serves as the stack.
 */
static void describe_global(struct record *record, const char *text)
{
    g_auto(GStrv) quoted = g_strsplit(text, "'", 5);
    g_auto(GStrv) place = g_strv_length(quoted) == 5 ? g_strsplit(quoted[3], ":", 3) : NULL;

    if (!place || !place[0] || record->detail_count)
        return;
    g_autofree char *sentence =
        g_strdup_printf("The address is %s'%s', defined", quoted[0], quoted[1]);
    g_autofree char *dir = strchr(place[0], '/') ? g_path_get_dirname(place[0]) : NULL;
    const struct frame *frame = frame_intern(&(struct frame){
        .name = quoted[1],
        .dir = dir,
        .file = text_base_name(place[0]),
        .line = place[1] ? (unsigned)MIN(g_ascii_strtoull(place[1], NULL, 10), G_MAXINT) : 0});
    add_detail(record, DETAIL_ALLOCATED, position_of(text), sentence)->stack =
        stack_intern(&frame, 1);
}

static struct detail *describe_location(struct record *record, struct sanitizer_context *context,
                                        const char *text)
{
    static const char *const words[] = {
        [POSITION_BEFORE] = "before", [POSITION_INSIDE] = "inside", [POSITION_AFTER] = "after"};
    const char *size = strstr(text, REGION);

    if (g_str_has_prefix(text, "in stack of thread"))
        return add_detail(
            record, g_str_has_suffix(text, "in frame") ? DETAIL_ALLOCATED : DETAIL_STACK_ADDRESS,
            POSITION_UNKNOWN,
            "The address is beside a local variable, or in one whose scope has ended");
    if (strstr(text, " global variable '"))
        describe_global(record, text);
    if (!size || context->location)
        return NULL;
    while (size > text && g_ascii_isdigit(size[-1]))
        size--;
    context->position = position_of(text);
    uint64_t distance = text_read_number(&text);
    context->location =
        g_strdup_printf("The address is %s bytes %s a block of size %s", text_count(distance).text,
                        words[context->position], text_count(text_read_number(&size)).text);
    return NULL;
}

/* "[32, 48) 'name' (line 26) <== Memory access at offset 48 overflows this variable" */
static void describe_local(struct record *record, const char *text)
{
    struct detail *function = record->detail_count ? &record->details[0] : NULL;
    const char *number = strstr(text, "' (line ");

    if (!number || !function || !function->stack || function->stack->depth != 1)
        return;
    struct frame fields = *function->stack->frames[0];
    number += strlen("' (line ");
    uint64_t line = text_read_number(&number);
    fields.line = (unsigned)MIN(line, G_MAXINT);
    const struct frame *variable = frame_intern(&fields);
    function->stack = stack_intern(&variable, 1);
}

struct detail *sanitizer_describe_line(struct record *record, struct sanitizer_context *context,
                                       const char *line)
{
    const char *located = strstr(line, " is located ");
    bool freed = strstr(line, "freed by thread ") != NULL;

    if (!record->stack && describe_access(record, line))
        return NULL;
    if (located)
        return describe_location(record, context, located + strlen(" is located "));
    if (strstr(line, " <== Memory access"))
        describe_local(record, line);
    if (strstr(line, " is a wild pointer"))
        add_detail(record, DETAIL_WILD_ADDRESS, POSITION_UNKNOWN, "The address is in no block");
    if (strstr(line, "previously allocated by thread "))
        return add_detail(record, DETAIL_ALLOCATED, POSITION_UNKNOWN, "Block was alloc'd at");
    if (!freed && !strstr(line, "allocated by thread "))
        return NULL;
    g_autofree char *text =
        g_strdup_printf("%s %s", context->location ? context->location : "The block was",
                        freed ? "free'd" : "alloc'd");
    return add_detail(record, freed ? DETAIL_FREED : DETAIL_ALLOCATED, context->position, text);
}

void sanitizer_make_client_check(struct record *record)
{
    describe(record, "ClientCheck", "Unaddressable byte(s) found during client check request");
}
