/* SPDX-License-Identifier: MIT */
#include "tracker/attach/children.h"

#include "tracker/log_format.h"
#include "tracker/rewrite_format.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DIRECTORY, PRELOAD, ALARM, CHECKS, REWRITER, LAYERS, ASAN, LSAN, UBSAN, VARIABLES };

static char directory[PATH_MAX];
static char alarm_name[128];
static char rewriter_name[128];
static char checks[TRACK_LONGEST_CHECKS];
static char tracker[PATH_MAX];

static const struct variable {
    const char *name;
    const char *value;
    enum {
        SINGLE,
        LIST,           /* colon-separated; the value is appended */
        OPTIONS,        /* a list in which the last setting of an option wins */
        OPTIONS_IF_SET, /* likewise, but needed only to override the program's own options */
    } form;
} variables[VARIABLES] = {
    [DIRECTORY] = {TRACK_DIRECTORY_VARIABLE, directory, SINGLE},
    [PRELOAD] = {"LD_PRELOAD", tracker, LIST},
    [ALARM] = {TRACK_ALARM_VARIABLE, alarm_name, SINGLE},
    [CHECKS] = {TRACK_CHECKS_VARIABLE, checks, SINGLE},
    [REWRITER] = {REWRITE_VARIABLE, rewriter_name, SINGLE},
    [LAYERS] = {"OPENCL_LAYERS", tracker, LIST},
    [ASAN] = {"ASAN_OPTIONS", TRACK_SANITIZER_OPTIONS, OPTIONS},
    [LSAN] = {"LSAN_OPTIONS", TRACK_SANITIZER_OPTIONS, OPTIONS},
    [UBSAN] = {"UBSAN_OPTIONS", TRACK_REPORT_OPTIONS, OPTIONS_IF_SET},
};

static char *layer_list;
static size_t layer_list_length;

static void keep(char *copy, size_t size, const char *value)
{
    if (value && strlen(value) < size)
        memcpy(copy, value, strlen(value) + 1);
}

__attribute__((constructor)) static void remember_variables(void)
{
    Dl_info self;

    keep(directory, sizeof directory, secure_getenv(TRACK_DIRECTORY_VARIABLE));
    keep(alarm_name, sizeof alarm_name, secure_getenv(TRACK_ALARM_VARIABLE));
    keep(rewriter_name, sizeof rewriter_name, secure_getenv(REWRITE_VARIABLE));
    keep(checks, sizeof checks, secure_getenv(TRACK_CHECKS_VARIABLE));
    keep(tracker, sizeof tracker, dladdr(tracker, &self) ? self.dli_fname : NULL);
    layer_list = getenv(variables[LAYERS].name);
    layer_list_length = layer_list ? strlen(layer_list) : 0;
}

void children_mend_layer_list(void)
{
    if (!layer_list || getenv(variables[LAYERS].name) != layer_list)
        return;
    for (size_t i = 0; i < layer_list_length; i++)
        if (!layer_list[i])
            layer_list[i] = ':';
}

static const char *value_in(const char *setting, const char *name)
{
    size_t length = strlen(name);
    return strncmp(setting, name, length) == 0 && setting[length] == '=' ? setting + length + 1
                                                                         : NULL;
}

static const char *look_up(char *const *environment, const char *name)
{
    const char *value = NULL;

    while (environment && *environment && !value)
        value = value_in(*environment++, name);
    return value;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/*
 * Whether the variable must be added or extended for the child. If the child's environment names a
 * log directory, it was set up deliberately: the child may run under a vgcl of its own, or be meant
 * to have no layers. It just must not lose the tracker altogether.
 */
static bool is_missing(char *const *environment, const struct variable *variable)
{
    const char *value = look_up(environment, variable->name);
    const char *childs_directory = look_up(environment, TRACK_DIRECTORY_VARIABLE);

    if (!*directory || !*variable->value)
        return false;
    if (childs_directory &&
        (strcmp(childs_directory, directory) != 0 || (variable == &variables[LAYERS] && !value)))
        return false;
    if (!value)
        return variable->form != OPTIONS_IF_SET;
    if (variable->form == LIST)
        return !strstr(value, variable->value);
    return variable->form != SINGLE && !ends_with(value, variable->value);
}

static size_t setting_size(char *const *environment, const struct variable *variable)
{
    const char *old = look_up(environment, variable->name);

    if (!is_missing(environment, variable))
        return 0;
    return strlen(variable->name) + (old ? strlen(old) : 0) + strlen(variable->value) + sizeof "=:";
}

static size_t settings_size(char *const *environment)
{
    size_t size = 0;

    for (size_t i = 0; i < VARIABLES; i++)
        size += setting_size(environment, &variables[i]);
    return size;
}

static size_t pointers_needed(char *const *environment)
{
    size_t count = 0;

    while (environment && environment[count])
        count++;
    return count + VARIABLES + 1;
}

size_t children_room(char *const *environment)
{
    size_t size = settings_size(environment);
    return size ? pointers_needed(environment) + size / sizeof(char *) + 1 : 0;
}

/* Returns the end of the setting, where its terminator is. */
static char *put_setting(char *out, char *const *environment, const struct variable *variable)
{
    const char *old = look_up(environment, variable->name);

    out = stpcpy(stpcpy(out, variable->name), "=");
    if (old && *old)
        out = stpcpy(stpcpy(out, old), ":");
    return stpcpy(out, variable->value);
}

static bool is_replaced(char *const *environment, const char *setting)
{
    for (size_t i = 0; i < VARIABLES; i++)
        if (value_in(setting, variables[i].name))
            return is_missing(environment, &variables[i]);
    return false;
}

char *const *children_environment(char *const *environment, char **room)
{
    char *text = (char *)(room + pointers_needed(environment));
    char **out = room;

    for (char *const *setting = environment; setting && *setting; setting++)
        if (!is_replaced(environment, *setting))
            *out++ = *setting;
    for (size_t i = 0; i < VARIABLES; i++)
        if (is_missing(environment, &variables[i])) {
            *out++ = text;
            text = put_setting(text, environment, &variables[i]) + 1;
        }
    *out = NULL;
    return room;
}

/* Every character of a setting may be a quote, which takes four characters to escape. */
size_t children_command_size(const char *command)
{
    size_t size = command ? settings_size(environ) : 0;
    return size ? 5 * size + VARIABLES * sizeof "export ''; " + strlen(command) + 1 : 0;
}

const char *children_command(const char *command, char *room)
{
    char *setting = room;
    char *start = room + settings_size(environ);
    char *out = start;

    for (size_t i = 0; i < VARIABLES; i++) {
        if (!is_missing(environ, &variables[i]))
            continue;
        put_setting(setting, environ, &variables[i]);
        out = stpcpy(out, "export '");
        for (const char *c = setting; *c; c++)
            out = *c == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, c, 1);
        out = stpcpy(out, "'; ");
    }
    stpcpy(out, command);
    return start;
}
