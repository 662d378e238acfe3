/* SPDX-License-Identifier: MIT */
/* From a place in preprocessed text back to the file and line that its author knows. */
#include "rewriter/unit.h"

#include <string.h>

/* How far to look for the files that a source was read from. */
#define DEEPEST_SEARCH 2
#define MOST_ROOTS 16
#define MOST_ENTRIES 1000 /* directory entries to read under each root */
#define SHORTEST_FILE 24

#define LONGEST_QUOTE 300

/* A run of lines in the source string that equals a whole file. */
struct piece {
    const char *file;
    unsigned first;
    unsigned count;
};

struct search {
    struct unit *unit;
    GArray *pieces;
    unsigned entries_left;
};

static unsigned count_lines(const char *text, size_t length)
{
    unsigned count = 1;

    while (length--)
        count += text[length] == '\n';
    return count;
}

static void try_file(const struct search *search, const char *path)
{
    const char *source = search->unit->source;
    g_autofree char *content = (char *)read_text(path);
    const char *found =
        content && strlen(g_strchomp(content)) >= SHORTEST_FILE ? strstr(source, content) : NULL;

    if (!found)
        return;
    struct piece piece = {g_intern_string(path), count_lines(source, (size_t)(found - source)),
                          count_lines(content, strlen(content))};
    g_array_append_val(search->pieces, piece);
    g_hash_table_insert(search->unit->files, (void *)piece.file, g_steal_pointer(&content));
}

static bool is_kernel_file(const char *name)
{
    static const char *const suffixes[] = {".cl", ".ocl", ".clc", ".clh", ".opencl", NULL};
    const char *dot = strrchr(name, '.');

    return dot && g_strv_contains(suffixes, dot);
}

static void search_directory(struct search *search, const char *directory, unsigned depth)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);

    for (const char *name; listing && search->entries_left && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_canonicalize_filename(name, directory);
        search->entries_left--;
        if (!depth && is_kernel_file(name))
            try_file(search, path);
        else if (depth && *name != '.')
            search_directory(search, path, depth - 1);
    }
}

/* Returns the longest piece that has this line, or NULL. Ties go to the first file by name. */
static const struct piece *longest_piece_with(const GArray *pieces, unsigned number)
{
    const struct piece *best = NULL;

    for (guint i = 0; i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);
        if (number - piece->first < piece->count &&
            (!best || piece->count > best->count ||
             (piece->count == best->count && strcmp(piece->file, best->file) < 0)))
            best = piece;
    }
    return best;
}

static void add_root(GPtrArray *roots, const struct unit *unit, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, unit->directory);
    g_autofree char *parent = g_path_get_dirname(path);
    const char *root = g_file_test(path, G_FILE_TEST_IS_DIR) ? path : parent;

    if (roots->len < MOST_ROOTS && g_file_test(path, G_FILE_TEST_EXISTS) &&
        !g_str_has_suffix(root, "/usr/bin"))
        array_add_once(roots, g_intern_string(root));
}

/*
 * Lists where to search: the -I and working directories, the paths on the process's command line,
 * and the directories around its executable.
 */
static GPtrArray *list_roots(const struct unit *unit, pid_t process)
{
    GPtrArray *roots = g_ptr_array_new();
    g_autofree char *executable = g_file_read_link(format("/proc/%d/exe", process), NULL);
    g_autofree char *words = NULL;
    gsize size = 0;

    FOR_EACH(const char, directory, unit->options.directories)
        add_root(roots, unit, directory);
    add_root(roots, unit, ".");
    add_root(roots, unit, executable ? executable : ".");
    g_file_get_contents(format("/proc/%d/cmdline", process), &words, &size, NULL);
    for (gsize at = 0; at < size; at += strlen(words + at) + 1)
        add_root(roots, unit, words + at);
    if (executable && !g_str_has_prefix(executable, "/usr/"))
        add_root(roots, unit, format("%s/../..", executable));
    return roots;
}

void unit_find_files(struct unit *unit, pid_t process)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    g_autoptr(GPtrArray) roots = list_roots(unit, process);

    for (unsigned depth = 0; depth <= DEEPEST_SEARCH && !pieces->len; depth++)
        FOR_EACH(const char, root, roots)
            search_directory(&(struct search){unit, pieces, MOST_ENTRIES}, root, depth);
    for (guint i = 0; i < unit->lines->len; i++) {
        struct line *line = &g_array_index(unit->lines, struct line, i);
        const struct piece *piece =
            strcmp(line->file, SOURCE_NAME) == 0 ? longest_piece_with(pieces, line->number) : NULL;
        if (piece) {
            line->file = piece->file;
            line->number -= piece->first - 1;
        }
    }
}

const struct line *unit_line_at(const struct unit *unit, unsigned offset)
{
    const struct line *lines = (const void *)unit->lines->data;
    guint low = 0;

    for (guint high = unit->lines->len; high - low > 1;) {
        guint middle = low + (high - low) / 2;
        *(lines[middle].offset <= offset ? &low : &high) = middle;
    }
    return lines + low;
}

void unit_replace_all(struct unit *unit, const GArray *offsets, const char *old, const char *new)
{
    const unsigned *at = (const void *)offsets->data;
    GString *text = g_string_new(NULL);
    size_t copied = 0;

    for (guint i = 0; i < offsets->len; copied = at[i++] + strlen(old))
        g_string_append(g_string_append_len(text, unit->text + copied, (gssize)(at[i] - copied)),
                        new);
    unit->text = g_string_free(g_string_append(text, unit->text + copied), FALSE);
    for (guint i = 0, before = 0; i < unit->lines->len; i++) {
        struct line *line = &g_array_index(unit->lines, struct line, i);
        while (before < offsets->len && at[before] < line->offset)
            before++;
        line->offset += before * (unsigned)(strlen(new) - strlen(old));
    }
}

/* Where each line of the content starts. */
static const GPtrArray *starts_of(const char *content)
{
    static GHashTable *known;

    if (!known)
        known = g_hash_table_new(NULL, NULL);
    GPtrArray *starts = g_hash_table_lookup(known, content);
    if (starts)
        return starts;
    g_hash_table_insert(known, (void *)content, starts = g_ptr_array_new());
    for (const char *at = content; at; at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL)
        g_ptr_array_add(starts, (void *)at);
    return starts;
}

const char *unit_quote(const struct unit *unit, const struct line *line)
{
    const char *content = g_hash_table_lookup(unit->files, line->file);
    const GPtrArray *starts = content ? starts_of(content) : NULL;
    const char *start = starts && line->number - 1 < starts->len ? starts->pdata[line->number - 1]
                                                                 : unit->text + line->offset;
    const char *quote = format("%.*s", LONGEST_QUOTE, start);

    return format("%.*s", (int)strcspn(quote, "\r\n"), quote);
}

const char *line_describe(const struct line *line)
{
    g_autofree char *name = g_path_get_basename(line->file);

    return *line->file == '<' ? format("line %u", line->number)
                              : format("%s:%u", name, line->number);
}
