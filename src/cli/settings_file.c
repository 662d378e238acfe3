/* SPDX-License-Identifier: MIT */
#include "cli/settings_file.h"

#include "cli/options.h"
#include "tracker/log_format.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/source.h"
#include "util/text.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME ".vgclrc"
#define BLANKS " \t"

/* ---- Finding the file */

/* Where each user has a group of their own, new files are commonly writable by it. */
static bool is_private_group(gid_t id)
{
    const struct passwd *user = getpwuid(geteuid());
    const struct group *group = getgrgid(id);

    if (!user || !group || strcmp(user->pw_name, group->gr_name) != 0)
        return false;
    for (char **member = group->gr_mem; *member; member++)
        if (strcmp(*member, user->pw_name) != 0)
            return false;
    return true;
}

static const char *reason_to_ignore(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (status.st_uid != geteuid())
        return "someone else owns it";
    if ((status.st_mode & S_IWOTH) ||
        ((status.st_mode & S_IWGRP) && !is_private_group(status.st_gid)))
        return "others can write to it; 'chmod go-w' stops that";
    return NULL;
}

/* Outside a repository, nothing says that a parent directory is of the same project. */
static char *find_nearest(void)
{
    g_autofree char *top = directory_find_repository();
    g_autofree char *directory = realpath(".", NULL);
    struct stat status;

    while (directory) {
        g_autofree char *path = g_build_filename(directory, FILE_NAME, NULL);
        if (lstat(path, &status) == 0)
            return g_steal_pointer(&path);
        g_autofree char *child = directory;
        directory = top && strlen(child) > strlen(top) ? g_path_get_dirname(child) : NULL;
    }
    return NULL;
}

struct settings_file settings_file_find(void)
{
    g_autofree char *path = find_nearest();
    const char *reason = path ? reason_to_ignore(path) : NULL;

    if (reason)
        diag("warning: %s is ignored, as %s", path, reason);
    return (struct settings_file){intern(path), reason != NULL};
}

/* ---- What the file may not set */

/* An allowlist: Valgrind's other options can name a tool, a command, a server or more options. */
static bool only_tunes_memcheck(const char *option)
{
    static const char *const names[] = {
        /* clang-format off */
        "--alignment", "--default-suppressions", "--error-limit", "--errors-for-leak-kinds",
        "--expensive-definedness-checks", "--fair-sched", "--free-fill", "--freelist-big-blocks",
        "--freelist-vol", "--ignore-range-below-sp", "--ignore-ranges", "--keep-debuginfo",
        "--keep-stacktraces", "--leak-check", "--leak-check-heuristics", "--leak-resolution",
        "--main-stacksize", "--malloc-fill", "--max-stackframe", "--max-threads",
        "--merge-recursive-frames", "--num-callers", "--partial-loads-ok", "--read-inline-info",
        "--read-var-info", "--realloc-zero-bytes-frees", "--redzone-size", "--run-cxx-freeres",
        "--run-libc-freeres", "--show-below-main", "--show-leak-kinds", "--show-mismatched-frees",
        "--show-realloc-size-zero", "--sim-hints", "--smc-check", "--soname-synonyms",
        "--track-fds", "--track-origins", "--undef-value-errors", "--valgrind-stacksize", NULL,
        /* clang-format on */
    };
    g_autofree char *name = g_strndup(option, strcspn(option, "="));

    return g_strv_contains(names, name);
}

static bool is_allowed(const struct setting *setting, GError **error)
{
    if (setting->option == option_find("valgrind"))
        return fail(error,
                    "%s: a file cannot choose the program that vgcl runs; give --valgrind on the "
                    "command line or in " SETTINGS_VARIABLE,
                    setting->origin);
    if (setting->option == option_find("valgrind-option") && setting->value &&
        !only_tunes_memcheck(setting->value))
        return fail(error,
                    "%s: a file may only tune Memcheck's checks; give '%.80s' on the command line "
                    "or in " SETTINGS_VARIABLE,
                    setting->origin, setting_text(setting));
    return true;
}

/* ---- Reading the file */

static bool is_end(const char *text)
{
    size_t blanks = strspn(text, BLANKS);

    return !text[blanks] || (blanks && text[blanks] == '#');
}

/* Cuts the value out of the rest of a line, or returns NULL. Backslashes are left for patterns. */
static char *take_value(char *text, const char *origin, GError **error)
{
    bool quoted = *text == '"' || *text == '\'';
    char *end = quoted ? strchr(text + 1, *text) : text;

    if (!end) {
        fail(error, "%s: a quote is not closed", origin);
        return NULL;
    }
    while (!quoted && !is_end(end)) {
        end += strspn(end, BLANKS);
        if (end > text && g_str_has_prefix(end, "--"))
            break;
        end += strcspn(end, BLANKS);
    }
    if (!is_end(end + quoted)) {
        fail(error, "%s: one option a line, and its value in one pair of quotes or none", origin);
        return NULL;
    }
    *end = '\0';
    return text + quoted;
}

/* `setting` says where the line is from. */
static bool read_line(GArray *settings, enum command_id command, struct setting setting, char *line,
                      GError **error)
{
    g_autofree char *name = g_strndup(line, strcspn(line, "=" BLANKS));
    const struct option_spec *option = settings_find_option(name);
    char *rest = line + strlen(name);
    guint count = settings->len;

    if (option && !is_end(rest)) {
        rest += strspn(rest, BLANKS);
        if (*rest != '=' && option_is_switch(option))
            return fail(error, "%s: one option a line, and %s takes only =yes or =no",
                        setting.origin, name);
        rest += *rest == '=';
        setting.value = intern(
            is_end(rest) ? "" : take_value(rest + strspn(rest, BLANKS), setting.origin, error));
        if (!setting.value)
            return false;
    }
    return settings_add_named(settings, command, setting, name, error) &&
           (settings->len == count ||
            is_allowed(&g_array_index(settings, struct setting, count), error));
}

bool settings_file_read(GArray *settings, enum command_id command, const char *path, GError **error)
{
    struct source *source = source_open(path, error);
    g_autofree char *base = g_path_get_dirname(path);
    g_autoptr(GString) raw = g_string_new(NULL);
    struct setting from = {.layer = LAYER_FILE, .base = intern(base)};

    if (!source)
        return false;
    source_read_all(source);
    for (size_t length; (length = source_peek_line(source, raw)); source_consume(source, length)) {
        char *line = text_trim(raw->str);
        if (memchr(source->data, '\0', length)) {
            source_fail(source, "a NUL byte; save the file as UTF-8");
        } else if (strchr(line, '\r')) {
            source_fail(source, "a carriage return inside a line; end lines with a line feed");
        } else if (*line && *line != '#') {
            from.origin = intern_printf("%s:%" G_GUINT64_FORMAT, path, source_line_number(source));
            read_line(settings, command, from, line, &source->error);
        }
    }
    return source_close(source, error);
}

/* ---- What is lost by ignoring the file */

static unsigned checks_made(const struct options *options)
{
    unsigned checks = track_checks_in_force(options->checks, !options->native);

    return options->no_track ? checks & CHECK_BIT(CHECK_HOST) : checks;
}

/* Rules may attribute frames to the user, and a reference makes suspects of records it lacks. */
static bool may_add_findings(const struct options *with, const struct options *without)
{
    for (guint i = 0; i < with->rules->len; i++) {
        const struct setting *rule = &g_array_index(with->rules, struct setting, i);
        if (rule->layer == LAYER_FILE && rule->option != option_find("vendor"))
            return true;
    }
    return with->references->len > without->references->len ||
           with->valgrind_options->len > without->valgrind_options->len ||
           with->origins > without->origins || with->no_calibration > without->no_calibration;
}

static bool is_stricter(const struct options *with, const struct options *without)
{
    return (checks_made(with) & ~checks_made(without)) ||
           (with->named_checks & ~without->named_checks) || (with->fail_on & ~without->fail_on) ||
           (with->leak_kinds & ~without->leak_kinds) ||
           with->fail_on_growth > without->fail_on_growth ||
           (with->trace_children == CHOICE_YES && without->trace_children != CHOICE_YES) ||
           may_add_findings(with, without);
}

bool settings_file_is_stricter(const GArray *settings, enum command_id command, const char *path)
{
    g_autoptr(GArray) more = g_array_copy((GArray *)settings);
    struct options without = {0};
    struct options with = {0};

    /* Reading a pipe would block. A dangling link may have led to any settings. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return !g_file_test(path, G_FILE_TEST_EXISTS);
    bool stricter = !settings_file_read(more, command, path, NULL) ||
                    !options_resolve(&with, command, more, NULL) ||
                    !options_resolve(&without, command, settings, NULL) ||
                    is_stricter(&with, &without);
    options_clear(&with);
    options_clear(&without);
    return stricter;
}
