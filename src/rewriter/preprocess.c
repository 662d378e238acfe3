/* SPDX-License-Identifier: MIT */
/* Runs `clang -E` with the driver's macros, as libclang cannot return preprocessed text. */
#include "rewriter/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADERS "/headers/"
#define SCRATCH "/<scratch>" /* replaces the scratch directory, which differs by process */

static void add_words(GPtrArray *array, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(array, (void *)*words);
}

GPtrArray *unit_dialect(const struct unit *unit, const struct device *device)
{
    unsigned version = macros_version(unit);
    GPtrArray *words = g_ptr_array_new();

    add_words(words,
              (const char *[]){"-x", "cl", "-w", "-target", device->is_32_bit ? "spir" : "spir64",
                               format("-cl-std=CL%u.%u", version / 100, version / 10 % 10), NULL});
    if (version > 200 && !macros_have_generic_pointers(unit))
        add_words(words, (const char *[]){"-Xclang",
                                          "-cl-ext=-__opencl_c_generic_address_space,"
                                          "-__opencl_c_pipes,-__opencl_c_device_enqueue",
                                          NULL});
    return words;
}

static const char *write_scratch(const char *name, const char *content)
{
    const char *path = format("%s/%s", scratch_directory(), name);
    g_autofree char *directory = g_path_get_dirname(path);
    GError *error = NULL;

    g_mkdir_with_parents(directory, 0700);
    if (!g_file_set_contents(path, content, -1, &error))
        refuse("%s", error->message);
    return path;
}

static void write_headers(const struct unit *unit)
{
    for (guint i = 0; i + 1 < unit->headers->len; i += 2) {
        const char *name = unit->headers->pdata[i];
        g_autofree char *path = g_canonicalize_filename(name, HEADERS);
        if (!g_str_has_prefix(path, HEADERS))
            refuse("the name of its header %s is no relative path", name);
        write_scratch(path + 1, unit->headers->pdata[i + 1]);
    }
}

static const char *name_of(const struct unit *unit, const char *path)
{
    if (!g_str_has_prefix(path, SCRATCH)) {
        g_autofree char *whole = g_canonicalize_filename(path, unit->directory);
        return g_intern_string(*path == '<' ? path : whole);
    }
    path += strlen(SCRATCH);
    return g_intern_string(g_str_has_prefix(path, HEADERS) ? path + strlen(HEADERS) : path + 1);
}

/* Reads `# 12 "file" flags`, which says where the next line is from. */
static bool read_marker(struct unit *unit, const char *text, struct line *line)
{
    const char *open = strchr(text, '"');

    if (!g_str_has_prefix(text, "# ") || !g_ascii_isdigit(text[2]) || !open)
        return false;
    g_autofree char *escaped = g_strndup(open + 1, (gsize)(strrchr(text, '"') - open - 1));
    g_autofree char *path = g_strcompress(escaped);
    line->file = name_of(unit, path);
    line->number = (unsigned)strtoul(text + 2, NULL, 10);
    const char *real = g_str_has_prefix(path, SCRATCH)
                           ? format("%s%s", scratch_directory(), path + strlen(SCRATCH))
                           : path;
    if (*line->file != '<' && !g_hash_table_contains(unit->files, line->file))
        g_hash_table_insert(unit->files, (void *)line->file, (void *)read_text(real));
    return true;
}

/*
 * Returns whether the line is an unroll pragma, and saves it in `line`, as it must move with its
 * loop. A pragma that names a macro is dropped, since Clang leaves the macro unexpanded.
 */
static bool take_pragma(const char *text, struct line *line)
{
    static GRegex *any;
    static GRegex *plain;

    if (!any) {
        any = g_regex_new("^\\s*#pragma (no)?unroll\\b", G_REGEX_RAW, 0, NULL);
        plain = g_regex_new("unroll[^A-Za-z_]*$", G_REGEX_RAW, 0, NULL);
    }
    bool is_of_loop = strchr(text, '#') && g_regex_match(any, text, 0, NULL);
    line->pragma = is_of_loop && g_regex_match(plain, text, 0, NULL) ? text : NULL;
    return is_of_loop;
}

static void read_output(struct unit *unit)
{
    char *output = (char *)format("%s", unit->preprocessed);
    GString *text = g_string_new(NULL);
    struct line line = {.file = g_intern_string(SOURCE_NAME), .number = 1};

    unit->lines = g_array_new(FALSE, FALSE, sizeof line);
    for (char *each; (each = strsep(&output, "\n"));) {
        if (read_marker(unit, each, &line))
            continue;
        line.offset = (unsigned)text->len;
        if (!take_pragma(each, &line))
            g_string_append(text, each);
        g_string_append_c(text, '\n');
        g_array_append_val(unit->lines, line);
        line.number++;
    }
    unit->text = g_string_free(text, FALSE);
}

static const char *first_error(const char *messages)
{
    const char *error = strstr(messages, "error: ");

    error = error ? error + strlen("error: ") : messages;
    return format("%.*s", (int)strcspn(error, "\n"), error);
}

/* Returns Clang's first error, or NULL. */
static const char *run_clang(struct unit *unit, const struct device *device)
{
    g_autoptr(GPtrArray) argv = unit_dialect(unit, device);
    char *output = NULL;
    char *messages = NULL;
    int status = 0;
    GError *error = NULL;

    g_ptr_array_insert(argv, 0, CLANG_PROGRAM);
    add_words(argv, (const char *[]){"-E", "-cl-no-stdinc", "-nostdinc", "-include",
                                     write_scratch("<macros>", macros_prelude(unit)),
                                     format("-I%s" HEADERS, scratch_directory()), NULL});
    g_ptr_array_extend(argv, unit->options.of_preprocessor, NULL, NULL);
    FOR_EACH(const char, directory, unit->options.directories)
        add_words(argv, (const char *[]){"-I", directory, NULL});
    add_words(argv, (const char *[]){"-I.", write_scratch(SOURCE_NAME, unit->source), NULL});
    g_ptr_array_add(argv, NULL);
    if (!g_spawn_sync(NULL, (char **)argv->pdata, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output,
                      &messages, &status, &error))
        refuse("%s; install Clang", error->message);
    GString *text = g_string_new(output);
    g_string_replace(text, scratch_directory(), SCRATCH, 0);
    unit->preprocessed = g_string_free(text, FALSE);
    read_output(unit);
    return status ? first_error(messages) : NULL;
}

/* The macros decide which files are included, and those files may test more macros. */
void unit_preprocess(struct unit *unit, const struct device *device)
{
    const char *complaint = NULL;

    if (chdir(unit->directory) != 0 && chdir(scratch_directory()) != 0)
        refuse("its working directory is gone");
    unit->macros = g_hash_table_new(g_str_hash, g_str_equal);
    unit->files = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(unit->files, (void *)g_intern_string(SOURCE_NAME), (void *)unit->source);
    write_headers(unit);
    if (unit->preprocessed) {
        macros_learn(unit, device);
        read_output(unit);
        return;
    }
    while (macros_learn(unit, device) || !unit->text)
        complaint = run_clang(unit, device);
    if (complaint)
        refuse("Clang cannot preprocess it: %s", complaint);
}
