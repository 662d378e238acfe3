/* SPDX-License-Identifier: MIT */
#include "model/frame.h"

#include "model/source_line.h"
#include "model/symbol.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/text.h"

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <xxhash.h>

/* What a hash table slot and malloc's header add to each entry. */
#define ENTRY_OVERHEAD 48

static GMutex lock;
static GHashTable *strings, *frames, *stacks;
static atomic_size_t charged;

static guint string_hash(gconstpointer text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}

#define FRAME_KEY_SIZE (offsetof(struct frame, script) + sizeof(bool))

static guint frame_hash(gconstpointer frame)
{
    return (guint)XXH3_64bits(frame, FRAME_KEY_SIZE);
}

static gboolean frame_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, FRAME_KEY_SIZE) == 0;
}

static guint stack_hash(gconstpointer key)
{
    const struct stack *stack = key;
    return (guint)XXH3_64bits(stack->frames, stack->depth * sizeof(void *));
}

static gboolean stack_equal(gconstpointer left, gconstpointer right)
{
    const struct stack *a = left;
    const struct stack *b = right;
    return a->depth == b->depth && memcmp(a->frames, b->frames, a->depth * sizeof(void *)) == 0;
}

static void enter(void)
{
    g_mutex_lock(&lock);
    if (strings)
        return;
    strings = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    frames = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL);
    stacks = g_hash_table_new_full(stack_hash, stack_equal, g_free, NULL);
}

static void leave(void)
{
    g_mutex_unlock(&lock);
}

static void *keep(GHashTable *table, const void *value, size_t size)
{
    void *copy = g_memdup2(value, size);
    g_hash_table_add(table, copy);
    intern_charge(size + ENTRY_OVERHEAD);
    return copy;
}

static const char *intern_locked(const char *text)
{
    if (!text)
        return NULL;
    const char *known = g_hash_table_lookup(strings, text);
    return known ? known : keep(strings, text, strlen(text) + 1);
}

const char *intern(const char *text)
{
    enter();
    text = intern_locked(text);
    leave();
    return text;
}

const char *intern_printf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return intern(text);
}

static uint64_t place_of(const struct frame *frame)
{
    uint64_t place = hash_text(0, frame->plain_name);

    if (frame->line)
        return hash_number(hash_text(place, text_base_name(frame->file)), frame->line);
    /* Objects load at page boundaries, so the offset in the page is the same in every process. */
    return hash_number(hash_text(place, text_base_name(frame->object)), frame->ip & 0xfff);
}

const struct frame *frame_intern(const struct frame *fields)
{
    enter();
    struct frame key = {
        .ip = fields->ip,
        .object = intern_locked(fields->object),
        .name = intern_locked(fields->name),
        .dir = intern_locked(fields->dir),
        .file = intern_locked(fields->file),
        .build_id = intern_locked(fields->build_id),
        .offset = fields->offset,
        .line = fields->line,
        .script = fields->script,
    };
    const struct frame *frame = g_hash_table_lookup(frames, &key);
    if (!frame) {
        g_autofree char *demangled = symbol_demangle(key.name);
        key.index = g_hash_table_size(frames);
        key.function = demangled ? intern_locked(demangled) : key.name;
        g_autofree char *plain = symbol_plain_name(key.function);
        key.plain_name = intern_locked(plain);
        key.place = place_of(&key);
        key.symbol = symbol_looks_demangled(key.name) ? NULL : key.name;
        frame = keep(frames, &key, sizeof key);
    }
    leave();
    return frame;
}

const struct stack *stack_intern(const struct frame *const *members, unsigned depth)
{
    size_t size = sizeof(struct stack) + depth * sizeof(void *);
    struct stack *key = g_malloc(size);

    key->depth = depth;
    if (depth)
        memcpy(key->frames, members, depth * sizeof(void *));
    enter();
    const struct stack *stack = g_hash_table_lookup(stacks, key);
    if (!stack)
        stack = keep(stacks, key, size);
    leave();
    g_free(key);
    return stack;
}

bool frame_lacks_symbol(const struct frame *frame)
{
    return frame->name && !g_atomic_pointer_get(&((struct frame *)frame)->symbol);
}

void frame_learn_symbol(const struct frame *frame, const char *symbol)
{
    /* The symbol is no part of a frame's identity, so it may be filled in later. */
    if (frame_lacks_symbol(frame))
        g_atomic_pointer_set(&((struct frame *)frame)->symbol, intern(symbol));
}

bool frame_is_in_executable(const struct frame *frame)
{
    return (frame->ip >= 0x100000 && frame->ip < 0x4000000) ||
           (frame->ip >= UINT64_C(0x550000000000) && frame->ip < UINT64_C(0x660000000000));
}

int frame_compare(const struct frame *a, const struct frame *b)
{
    if (a == b || !a || !b)
        return (a != NULL) - (b != NULL);
    ORDER_BY(g_strcmp0(a->file, b->file));
    ORDER_BY(COMPARE(a->line, b->line));
    ORDER_BY(g_strcmp0(a->name, b->name));
    ORDER_BY(g_strcmp0(a->object, b->object));
    ORDER_BY(g_strcmp0(a->dir, b->dir));
    return COMPARE(a->ip, b->ip);
}

int frame_order(gconstpointer a, gconstpointer b)
{
    return frame_compare(SORTED(a), SORTED(b));
}

int stack_compare(const struct stack *a, const struct stack *b)
{
    if (a == b || !a || !b)
        return (a != NULL) - (b != NULL);
    for (unsigned i = 0; i < a->depth && i < b->depth; i++)
        ORDER_BY(frame_compare(a->frames[i], b->frames[i]));
    return COMPARE(a->depth, b->depth);
}

unsigned stack_shared_callers(const struct stack *a, const struct stack *b)
{
    unsigned shared = 0;

    while (shared < a->depth && shared < b->depth) {
        const struct frame *x = a->frames[a->depth - 1 - shared];
        const struct frame *y = b->frames[b->depth - 1 - shared];
        if (x != y &&
            (x->line ? x->line != y->line || g_strcmp0(x->file, y->file) : x->ip != y->ip))
            break;
        shared++;
    }
    return shared;
}

uint64_t frame_hash_under(uint64_t callers, const struct frame *frame)
{
    return frame->line ? hash_number(hash_text(callers, frame->file), frame->line)
                       : hash_number(callers, frame->ip);
}

uint64_t frame_place(const struct frame *frame)
{
    return frame ? frame->place : 0;
}

uint64_t frame_exact_place(const struct frame *frame)
{
    return frame && frame->offset ? hash_number(frame->place, frame->offset) : frame_place(frame);
}

char *frame_path(const struct frame *frame)
{
    if (!frame || !frame->file)
        return NULL;
    if (!frame->dir || g_path_is_absolute(frame->file))
        return g_strdup(frame->file);
    return g_build_filename(frame->dir, frame->file, NULL);
}

char *frame_location(const struct frame *frame)
{
    if (frame && frame->file && frame->line)
        return g_strdup_printf("%s:%u", frame->file, frame->line);
    if (frame && frame->object && frame->offset)
        return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", text_base_name(frame->object),
                               frame->offset);
    if (frame && (frame->file || frame->object))
        return g_strdup(text_base_name(frame->file ? frame->file : frame->object));
    return g_strdup("(unknown)");
}

unsigned stack_depth_within(const struct frame *const *members, unsigned depth, unsigned callers)
{
    unsigned shown = 0;

    for (; shown < depth && callers > 0; shown++) {
        const struct frame *frame = members[shown];
        /* A recursive call repeats the whole frame; an inlined one repeats only its address. */
        bool inlined =
            shown + 1 < depth && members[shown + 1] != frame && members[shown + 1]->ip == frame->ip;
        callers -= !inlined;
    }
    return shown;
}

void intern_charge(size_t bytes)
{
    charged += bytes;
}

size_t intern_size(void)
{
    return charged;
}

void intern_clear(void)
{
    source_line_forget();
    g_clear_pointer(&stacks, g_hash_table_unref);
    g_clear_pointer(&frames, g_hash_table_unref);
    g_clear_pointer(&strings, g_hash_table_unref);
    charged = 0;
}
