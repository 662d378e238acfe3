/* SPDX-License-Identifier: MIT */
#include "supp/frame_index.h"

#include "supp/name_index.h"
#include "util/array.h"

#include <string.h>

/* All frames that look the same to a rule. */
struct look {
    const struct frame *frame;
    guint number;
    size_t uses;
};

struct frame_index {
    GPtrArray *looks; /* of struct look, by number less one */
    GHashTable *known;

    bool filed;
    struct name_index *symbols;
    struct name_index *demangled;
    struct name_index *objects;
    struct name_index *sources; /* FILE:LINE; NULL until a src: line asks */
    struct frame_set *without_symbol;
    struct frame_set *without_object;
    struct frame_set *none;
    GHashTable *answers; /* struct supp_line -> struct frame_set */
};

static guint hash_look(gconstpointer key)
{
    const struct frame *frame = key;

    return ((g_direct_hash(frame->function) * 31 + g_direct_hash(frame->object)) * 31 +
            g_direct_hash(frame->file)) *
               31 +
           frame->line;
}

static gboolean same_look(gconstpointer left, gconstpointer right)
{
    const struct frame *a = left;
    const struct frame *b = right;

    return a->function == b->function && a->symbol == b->symbol && a->object == b->object &&
           a->file == b->file && a->line == b->line;
}

static struct frame_set *frame_set_new(void)
{
    struct frame_set *set = g_new0(struct frame_set, 1);

    set->numbers = g_array_new(FALSE, FALSE, sizeof(guint));
    return set;
}

static void frame_set_free(void *data)
{
    struct frame_set *set = data;

    g_array_unref(set->numbers);
    g_free(set);
}

struct frame_index *frame_index_new(void)
{
    struct frame_index index = {
        .looks = g_ptr_array_new_with_free_func(g_free),
        .known = g_hash_table_new(hash_look, same_look),
        .symbols = name_index_new(),
        .demangled = name_index_new(),
        .objects = name_index_new(),
        .without_symbol = frame_set_new(),
        .without_object = frame_set_new(),
        .none = frame_set_new(),
        .answers = g_hash_table_new_full(NULL, NULL, NULL, frame_set_free),
    };

    return g_memdup2(&index, sizeof index);
}

void frame_index_free(struct frame_index *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->answers);
    frame_set_free(index->none);
    frame_set_free(index->without_object);
    frame_set_free(index->without_symbol);
    name_index_free(index->sources);
    name_index_free(index->objects);
    name_index_free(index->demangled);
    name_index_free(index->symbols);
    g_hash_table_unref(index->known);
    g_ptr_array_unref(index->looks);
    g_free(index);
}

guint frame_index_add(struct frame_index *index, const struct frame *frame)
{
    struct look *look = g_hash_table_lookup(index->known, frame);

    if (!look) {
        look = g_new(struct look, 1);
        *look = (struct look){frame, index->looks->len + 1, 0};
        g_ptr_array_add(index->looks, look);
        g_hash_table_insert(index->known, (void *)frame, look);
    }
    look->uses++;
    return look->number;
}

static void include(struct frame_set *set, const struct look *look)
{
    g_array_append_val(set->numbers, look->number);
    set->uses += look->uses;
}

static void file_names(struct frame_index *index)
{
    FOR_EACH(const struct look, look, index->looks) {
        const char *symbol = supp_symbol_of(look->frame);
        const char *object = supp_object_of(look->frame);
        if (symbol) {
            name_index_add(index->symbols, symbol, look->number);
        } else {
            name_index_add(index->demangled, look->frame->function, look->number);
            include(index->without_symbol, look);
        }
        if (object)
            name_index_add(index->objects, object, look->number);
        else
            include(index->without_object, look);
    }
    index->filed = true;
}

static void search_sources(struct frame_index *index, const struct supp_line *line, GArray *numbers)
{
    guint64 number = 0;
    g_autofree char *file = supp_line_source(line, &number);
    g_autofree char *pattern = number ? g_strdup_printf("%s:%" G_GUINT64_FORMAT, file, number)
                                      : g_strconcat(file, ":*", NULL);

    if (!index->sources) {
        index->sources = name_index_new();
        FOR_EACH(const struct look, look, index->looks)
            name_index_add(index->sources,
                           intern_printf("%s:%u", supp_file_of(look->frame), look->frame->line),
                           look->number);
    }
    name_index_search(index->sources, pattern, numbers);
}

static struct frame_set *search_names(struct frame_index *index, struct supp_line *line)
{
    struct frame_set *set = frame_set_new();

    if (line->type == SUPP_SRC)
        search_sources(index, line, set->numbers);
    else
        name_index_search(line->type == SUPP_FUN ? index->symbols : index->objects, line->pattern,
                          set->numbers);
    if (line->type == SUPP_FUN && !line->wild && index->without_symbol->uses)
        name_index_get(index->demangled, supp_line_demangled(line), set->numbers);
    numbers_sort(set->numbers);
    for (guint i = 0; i < set->numbers->len; i++) {
        const struct look *look = index->looks->pdata[g_array_index(set->numbers, guint, i) - 1];
        set->uses += look->uses;
    }
    return set;
}

struct line_frames frame_index_search(struct frame_index *index, struct supp_line *line,
                                      enum doubt doubt)
{
    struct frame_set *named = g_hash_table_lookup(index->answers, line);

    if (!index->filed)
        file_names(index);
    if (!named)
        g_hash_table_insert(index->answers, line, named = search_names(index, line));
    if (!supp_line_takes_unknown(line, doubt))
        return (struct line_frames){named, index->none};
    return (struct line_frames){named, line->type == SUPP_FUN ? index->without_symbol
                                                              : index->without_object};
}
