/* SPDX-License-Identifier: MIT */
#include "model/symbol.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* From the C++ runtime, whose header is not C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

#define RUST_HASH_LENGTH (sizeof "::h0123456789abcdef" - 1)

/* Rust ends its names with a hash that changes from build to build. */
static void drop_rust_hash(char *name)
{
    size_t length = strlen(name);
    if (length <= RUST_HASH_LENGTH)
        return;
    char *tail = name + length - RUST_HASH_LENGTH;
    if (g_str_has_prefix(tail, "::h") && !tail[3 + strspn(tail + 3, "0123456789abcdef")])
        *tail = '\0';
}

/*
 * Whether demangling could take exponential time. A back-reference repeats an earlier type, so a
 * name can double in length with every few bytes, and the demangler cannot be stopped. Each
 * doubling takes two references to one entry.
 */
static bool may_explode(const char *name)
{
    const unsigned most_doublings = 16;
    unsigned doublings = 0;
    const char *previous = "";
    size_t previous_length = 0;

    for (const char *p = name; (p = strchr(p, 'S')); p++) {
        size_t length = 1 + strspn(p + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (p[length] == '_') {
            doublings += length == previous_length && memcmp(p, previous, length) == 0;
            previous = p;
            previous_length = length;
        }
        p += length - 1;
    }
    return doublings > most_doublings;
}

char *symbol_demangle(const char *name)
{
    if (!name || !g_str_has_prefix(name, "_Z") || may_explode(name))
        return NULL;
    g_autofree char *unversioned = g_strndup(name, strcspn(name, "@"));
    int status = 0;
    char *demangled = __cxa_demangle(unversioned, NULL, NULL, &status);
    if (demangled)
        drop_rust_hash(demangled);
    return demangled;
}

bool symbol_looks_demangled(const char *name)
{
    return name && strpbrk(name, "(:") && strcmp(name, "(below main)") != 0 &&
           strcmp(name, "operator()") != 0;
}

char *symbol_plain_name(const char *function)
{
    if (!function)
        return NULL;
    const char *start = function;
    const char *end = function;
    unsigned nesting = 0;

    /* Find the last word outside all brackets, other than a qualifier such as a trailing const. */
    for (const char *p = function; *p; p++) {
        if (strchr("(<[{", *p)) {
            nesting++;
        } else if (strchr(")>]}", *p)) {
            nesting -= nesting > 0;
        } else if (!nesting && strchr(".@", *p)) {
            break;
        } else if (!nesting && !strchr(" :&*", *p)) {
            size_t length = strcspn(p, "(<[{)>]}.@ :&*");
            bool qualifier = p - function >= 2 && p[-1] == ' ' && p[-2] == ')';
            if (!qualifier) {
                start = p;
                end = p + length;
            }
            if (length >= 8 && strncmp(p, "operator", 8) == 0 && !g_ascii_isalnum(p[8]) &&
                p[8] != '_')
                return g_strdup("operator");
            p += length - 1;
        }
    }
    return end > start ? g_strndup(start, (gsize)(end - start)) : g_strdup(function);
}

bool symbol_is_constructor(const char *function)
{
    g_autofree char *name = symbol_plain_name(function);
    g_autofree char *member = name ? g_strconcat("::", name, NULL) : NULL;

    /* A constructor has the same plain name as its class. */
    for (const char *at = function; member && (at = strstr(at, member)); at++) {
        char after = at[strlen(member)];
        if (after != '(' && after != '<')
            continue;
        g_autofree char *scope = g_strndup(function, (gsize)(at - function));
        g_autofree char *class_name = symbol_plain_name(scope);
        if (strcmp(class_name, name) == 0)
            return true;
    }
    return false;
}

bool symbol_is_copier(const char *function)
{
    if (!function)
        return false;
    g_autofree char *name = symbol_plain_name(function);
    const char *parameters = strrchr(function, '(');

    if (g_strcmp0(name, "operator") == 0)
        return strstr(function, "operator=(") || g_str_has_suffix(function, "operator=");
    if (g_strcmp0(name, "clone") == 0)
        return strstr(function, "Clone") != NULL;
    return parameters && symbol_is_constructor(function) && strstr(parameters, name) &&
           g_str_has_suffix(parameters, "&)");
}

char *symbol_outer_scope(const char *function)
{
    const char *start = function;
    unsigned nesting = 0;

    /* Skip the return type, which precedes the name of a function template. */
    for (const char *p = function; p && *p && (nesting || *p != '('); p++) {
        nesting += *p == '<';
        nesting -= *p == '>' && nesting;
        start = !nesting && *p == ' ' ? p + 1 : start;
    }
    size_t length = start ? strcspn(start, ":<(") : 0;
    return length && start[length] == ':' ? g_strndup(start, length) : NULL;
}

char *symbol_without_parameters(const char *function)
{
    const char *end = function ? strrchr(function, ')') : NULL;
    int depth = 0;

    /* Parentheses that do not end the name belong to a scope, a template argument or Go's
     * receiver. */
    if (!end || (end[1] && end[1] != ' ') || strchr(end, '>'))
        return NULL;
    for (; end > function && (depth += (*end == ')') - (*end == '(')); end--)
        continue;
    char *name = g_strndup(function, (gsize)(end - function));
    if (!*name || g_str_has_suffix(name, "operator"))
        g_clear_pointer(&name, g_free);
    return name;
}
