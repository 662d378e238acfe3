/* SPDX-License-Identifier: MIT */
#include "cli/wrapper/request.h"

#include "cli/options.h"
#include "launch/launch.h"
#include "supp/set.h"
#include "util/diag.h"

#include <stddef.h>
#include <string.h>

#define TOOL_PREFIX "--memcheck:"

struct valgrind_option;

/* Returns false for a bad value. */
typedef bool option_reader(struct request *request, const struct valgrind_option *option,
                           const char *value);

struct valgrind_option {
    const char *name;    /* it ends in '=' if it has a value */
    option_reader *read; /* NULL if the option is dropped */
    size_t offset;       /* in struct request, for the readers that several share */
    int detail;
};

static void *member(struct request *request, const struct valgrind_option *option)
{
    return (char *)request + option->offset;
}

static void add_setting(struct request *request, const char *name, const char *value)
{
    struct setting setting = {option_find(name), intern(value), LAYER_COMMAND_LINE, NULL, NULL};

    g_array_append_val(request->settings, setting);
}

static bool is_switch(const char *value)
{
    return strcmp(value, "yes") == 0 || strcmp(value, "no") == 0;
}

/* `detail` is true if the member means the opposite of the option. */
static bool read_switch(struct request *request, const struct valgrind_option *option,
                        const char *value)
{
    *(bool *)member(request, option) = strcmp(value, option->detail ? "no" : "yes") == 0;
    return is_switch(value);
}

static bool read_loudness(struct request *request, const struct valgrind_option *option,
                          G_GNUC_UNUSED const char *value)
{
    request->style.quiet = option->detail;
    return true;
}

static bool read_text(struct request *request, const struct valgrind_option *option,
                      const char *value)
{
    *(const char **)member(request, option) = value;
    return true;
}

static bool read_destination(struct request *request, const struct valgrind_option *option,
                             const char *value)
{
    *(struct destination *)member(request, option) =
        (struct destination){.type = (enum destination_type)option->detail, .name = intern(value)};
    return *value;
}

/* For an option that `vgcl run` has under the same name. */
static bool read_setting(struct request *request, const struct valgrind_option *option,
                         const char *value)
{
    g_autofree char *name = g_strndup(option->name + 2, strlen(option->name) - 3);

    add_setting(request, name, value);
    return true;
}

static bool read_status(struct request *request, G_GNUC_UNUSED const struct valgrind_option *option,
                        const char *value)
{
    gint64 status = 0;
    bool valid = g_ascii_string_to_signed(value, 10, G_MININT, G_MAXINT, &status, NULL);

    request->error_status = (int)status;
    return valid;
}

static bool read_leak_check(struct request *request,
                            G_GNUC_UNUSED const struct valgrind_option *option, const char *value)
{
    request->leak_check = strcmp(value, "no") == 0        ? LEAK_CHECK_NO
                          : strcmp(value, "summary") == 0 ? LEAK_CHECK_SUMMARY
                                                          : LEAK_CHECK_FULL;
    return request->leak_check != LEAK_CHECK_FULL || strcmp(value, "full") == 0 ||
           strcmp(value, "yes") == 0;
}

static bool read_leak_kinds(struct request *request, const struct valgrind_option *option,
                            const char *value)
{
    g_autofree char *list = g_strndup(value, strlen(value) - (size_t)g_str_has_suffix(value, ","));

    return *list && options_parse_set(list, OPTION_LEAK_KINDS, member(request, option));
}

/* --show-reachable=yes shows every kind. */
static bool read_shown_kind(struct request *request, const struct valgrind_option *option,
                            const char *value)
{
    unsigned kind = (unsigned)option->detail;

    if (strcmp(value, "yes") == 0)
        request->style.shown_leaks |= kind == LEAK_REACHABLE ? LEAK_ALL : kind;
    else
        request->style.shown_leaks &= ~kind;
    return is_switch(value);
}

/* Verdicts need deep stacks, so --num-callers can only raise the depth. */
static bool read_callers(struct request *request, const struct valgrind_option *option,
                         const char *value)
{
    guint64 callers = 0;

    if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_CALLERS, &callers, NULL))
        return false;
    if (callers > LAUNCH_CALLERS)
        add_setting(request, "valgrind-option", intern_printf("%s%s", option->name, value));
    return true;
}

/* "yes" is treated as "all", since Valgrind would prompt at each error, even the driver's. */
static bool read_generation(struct request *request,
                            G_GNUC_UNUSED const struct valgrind_option *option, const char *value)
{
    request->style.suppressions = strcmp(value, "no") != 0;
    return is_switch(value) || strcmp(value, "all") == 0;
}

static bool read_markers(struct request *request,
                         G_GNUC_UNUSED const struct valgrind_option *option, const char *value)
{
    g_auto(GStrv) markers = g_strsplit(value, ",", 2);

    request->style.markers[0] = request->style.markers[1] = NULL;
    for (size_t i = 0; markers[i]; i++)
        request->style.markers[i] = *markers[i] ? intern(markers[i]) : NULL;
    return true;
}

static bool read_path_prefix(struct request *request,
                             G_GNUC_UNUSED const struct valgrind_option *option, const char *value)
{
    g_ptr_array_add(request->style.path_prefixes, (void *)value);
    return true;
}

#define AT(name) offsetof(struct request, name)

static const struct valgrind_option table[] = {
    {"--log-fd=", read_destination, AT(text), DESTINATION_FD},
    {"--log-file=", read_destination, AT(text), DESTINATION_FILE},
    {"--log-socket=", read_destination, AT(text), DESTINATION_SOCKET},
    {"--xml-fd=", read_destination, AT(xml), DESTINATION_FD},
    {"--xml-file=", read_destination, AT(xml), DESTINATION_FILE},
    {"--xml-socket=", read_destination, AT(xml), DESTINATION_SOCKET},
    {"--xml=", read_switch, AT(wants_xml), false},
    {"--xml-user-comment=", read_text, AT(style.comment), 0},
    {"--demangle=", read_switch, AT(style.mangled), true},
    {"-q", read_loudness, 0, true},
    {"--quiet", read_loudness, 0, true},
    {"-v", read_loudness, 0, false},
    {"--verbose", read_loudness, 0, false},
    {"--error-exitcode=", read_status, 0, 0},
    {"--error-markers=", read_markers, 0, 0},
    {"--fullpath-after=", read_path_prefix, 0, 0},
    {"--gen-suppressions=", read_generation, 0, 0},
    {"--suppressions=", read_setting, 0, 0},
    {"--trace-children=", read_setting, 0, 0},
    {"--trace-children-skip=", read_text, AT(untraced), 0},
    {"--num-callers=", read_callers, 0, 0},
    {"--leak-check=", read_leak_check, 0, 0},
    {"--show-leak-kinds=", read_leak_kinds, AT(style.shown_leaks), 0},
    {"--errors-for-leak-kinds=", read_leak_kinds, AT(style.error_leaks), 0},
    {"--show-reachable=", read_shown_kind, 0, LEAK_REACHABLE},
    {"--show-possibly-lost=", read_shown_kind, 0, LEAK_POSSIBLE},

    /* Dropped: these are handled elsewhere, or would act on noise or on a log that no one sees. */
    {"--tool=", NULL, 0, 0},
    {"--command-line-only=", NULL, 0, 0},
    {"--exit-on-first-error=", NULL, 0, 0},
    {"--show-error-list=", NULL, 0, 0},
    {"-s", NULL, 0, 0},
    {"--time-stamp=", NULL, 0, 0},
};

static bool read_option(struct request *request, const char *word, GError **error)
{
    const char *plain = g_str_has_prefix(word, TOOL_PREFIX)
                            ? intern_printf("--%s", word + strlen(TOOL_PREFIX))
                            : word;

    for (const struct valgrind_option *option = table; option < table + G_N_ELEMENTS(table);
         option++)
        if (g_str_has_suffix(option->name, "=") ? g_str_has_prefix(plain, option->name)
                                                : strcmp(plain, option->name) == 0)
            return !option->read || option->read(request, option, plain + strlen(option->name)) ||
                   fail(error, "%s: a bad value; see 'valgrind --help'", word);
    add_setting(request, "valgrind-option", plain);
    return true;
}

/* Triage must list the kinds that are shown or are errors. Definite losses imply indirect ones. */
static void settle_leaks(struct request *request)
{
    struct valgrind_style *style = &request->style;
    g_autoptr(GString) names = g_string_new("none");

    /* Valgrind's XML always has a full check. */
    if (request->wants_xml)
        request->leak_check = LEAK_CHECK_FULL;
    if (request->leak_check != LEAK_CHECK_FULL)
        style->shown_leaks = style->error_leaks = 0;
    style->no_leak_summary = request->leak_check == LEAK_CHECK_NO;

    unsigned kinds = style->shown_leaks | style->error_leaks;
    kinds |= kinds & LEAK_DEFINITE ? LEAK_INDIRECT : 0;
    for (unsigned kind = LEAK_DEFINITE; kind <= LEAK_REACHABLE; kind <<= 1)
        if (kinds & kind)
            g_string_append_printf(names, ",%s", leak_kind_name((enum leak_kind)kind));
    add_setting(request, "leak-kinds", names->str);
    /* The kinds are filtered above, so Valgrind itself must log them all. */
    add_setting(request, "valgrind-option", "--leak-check=full");
    add_setting(request, "valgrind-option", "--show-leak-kinds=all");
}

bool request_read(struct request *request, char **options, unsigned leak_kinds, GArray *settings,
                  GError **error)
{
    *request = (struct request){
        .style = {.shown_leaks = leak_kinds,
                  .error_leaks = leak_kinds,
                  .path_prefixes = g_ptr_array_new(),
                  .options = options},
        .text = {.type = DESTINATION_FD, .name = "2"},
        .settings = settings,
    };
    for (; *options; options++)
        if (!read_option(request, *options, error))
            return false;
    if (request->wants_xml && !request->xml.type)
        return fail(error, "--xml=yes needs --xml-file, --xml-fd or --xml-socket");
    settle_leaks(request);
    return true;
}

void request_clear(struct request *request)
{
    g_clear_pointer(&request->style.path_prefixes, g_ptr_array_unref);
    destination_close(&request->text);
    destination_close(&request->xml);
}
