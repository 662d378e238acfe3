/* SPDX-License-Identifier: MIT */
#include "cli/wrapper/words.h"

#include "util/diag.h"
#include "util/source.h"
#include "util/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME ".valgrindrc"

static int count_options(int argc, char **argv)
{
    int count = 0;

    while (count + 1 < argc && *argv[count + 1] == '-' && strcmp(argv[count + 1], "--") != 0)
        count++;
    return count;
}

int wrapper_program_index(int argc, char **argv)
{
    int index = count_options(argc, argv) + 1;

    return index + (index < argc && strcmp(argv[index], "--") == 0);
}

/* For the options that Valgrind takes only from its command line. */
static const char *last_value(int argc, char **argv, const char *opening, const char *otherwise)
{
    for (int i = count_options(argc, argv); i > 0; i--)
        if (g_str_has_prefix(argv[i], opening))
            return argv[i] + strlen(opening);
    return otherwise;
}

bool wrapper_should_pass_through(int argc, char **argv)
{
    static const char *const questions[] = {
        "-h", "--help", "--help-debug", "--help-dyn-options", "--version", NULL};

    for (int i = count_options(argc, argv); i > 0; i--)
        if (g_strv_contains(questions, argv[i]))
            return true;
    return wrapper_program_index(argc, argv) >= argc ||
           strcmp(last_value(argc, argv, "--tool=", "memcheck"), "memcheck") != 0;
}

/* Takes ownership of `given`, which is NULL if splitting the words failed. */
static bool add_words(GStrvBuilder *all, char **given, const char *origin, GError **error)
{
    g_auto(GStrv) words = given;

    for (char **word = words; word && *word; word++) {
        /* Valgrind would take such a word for the program. */
        if (**word != '-' || strcmp(*word, "--") == 0)
            return fail(error, "%s: '%.80s' is no option", origin, *word);
        g_strv_builder_add(all, *word);
    }
    return words != NULL;
}

static bool add_file(GStrvBuilder *all, const char *directory, GError **error)
{
    g_autofree char *path = directory ? g_build_filename(directory, FILE_NAME, NULL) : NULL;
    struct stat status;

    if (!path || stat(path, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & S_IWOTH)) {
        diag("warning: %s is ignored, as it is no regular file that only you control", path);
        return true;
    }
    struct source *source = source_open(path, error);
    if (source && source_read_all(source))
        add_words(all, words_split(source->data, path, &source->error), path, &source->error);
    return source && source_close(source, error);
}

char **wrapper_gather_options(int argc, char **argv, GError **error)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_autofree char *home = g_getenv("HOME") ? realpath(g_getenv("HOME"), NULL) : NULL;
    g_autofree char *here = realpath(".", NULL);
    int count = count_options(argc, argv);

    if (strcmp(last_value(argc, argv, "--command-line-only=", "no"), "yes") != 0 &&
        !(add_file(all, home, error) &&
          add_words(all, words_of_variable("VALGRIND_OPTS", error), "VALGRIND_OPTS", error) &&
          (g_strcmp0(home, here) == 0 || add_file(all, here, error))))
        return NULL;
    for (int i = 1; i <= count; i++)
        g_strv_builder_add(all, argv[i]);
    return g_strv_builder_end(all);
}
