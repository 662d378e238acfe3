/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/prototype.h"

#include "tracker/log/log.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_WORD 64
#define SPACE " \t\r\n\v\f\\"

/* What the words of one parameter have said so far. */
struct parameter_words {
    char last[LONGEST_WORD];
    unsigned count;
    uint16_t size;
    enum direction access; /* from a read_only or write_only qualifier */
    bool is_const;         /* before any star */
    bool is_pointer;
    bool is_image;
    bool is_local;
    bool is_pipe;
};

static bool is_letter(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

uint16_t prototype_size_of(const char *type)
{
    static const struct {
        const char *name;
        uint16_t size;
    } scalars[] = {{"char", 1}, {"short", 2}, {"int", 4},   {"long", 8},
                   {"half", 2}, {"float", 4}, {"double", 8}};

    type += *type == 'u';
    for (size_t i = 0; i < LENGTH(scalars); i++) {
        size_t length = strlen(scalars[i].name);
        char *end = NULL;
        if (strncmp(type, scalars[i].name, length) != 0)
            continue;
        unsigned long lanes = type[length] ? strtoul(type + length, &end, 10) : 1;
        if ((!end || !*end) && lanes <= 16)
            return (uint16_t)(scalars[i].size * (lanes == 3 ? 4 : lanes));
    }
    return 0;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, SPACE);
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (end)
            at = end + 2;
        else if (*at == '#' || strncmp(at, "//", 2) == 0)
            at += strcspn(at, "\n");
        else
            return at;
    }
}

static const char *skip_brackets(const char *at)
{
    unsigned depth = 0;

    do
        depth += (unsigned)((*at == '(' || *at == '[') - (*at == ')' || *at == ']'));
    while (*++at && depth);
    return at;
}

static bool is_keyword(const char *word, const char *keyword)
{
    return strcmp(strncmp(word, "__", 2) == 0 ? word + 2 : word, keyword) == 0;
}

static const char *read_word(const char *at, struct parameter_words *words)
{
    char word[LONGEST_WORD] = "";

    for (size_t length = 0; is_letter(*at); at++)
        if (length < sizeof word - 1)
            word[length++] = *at;
    if (is_keyword(word, "attribute__"))
        return at;
    /* An image is read-only by default, but a word before it may be a macro for a qualifier. */
    bool is_image = strncmp(word, "image", strlen("image")) == 0 && strstr(word, "_t");
    if (is_keyword(word, "read_only") || (is_image && !words->count))
        words->access = DIRECTION_IN;
    else if (is_keyword(word, "write_only"))
        words->access = DIRECTION_OUT;
    words->is_image |= is_image;
    words->is_const |=
        !words->is_pointer && (is_keyword(word, "const") || is_keyword(word, "constant"));
    words->is_local |= is_keyword(word, "local");
    words->is_pipe |= is_keyword(word, "pipe");
    if (!words->size)
        words->size = prototype_size_of(word);
    words->count++;
    memcpy(words->last, word, sizeof word);
    return at;
}

/* Returns where the parameter ends. */
static const char *read_parameter(const char *at, struct parameter_words *words)
{
    while (*(at = skip_blanks(at)) && !strchr(",);{", *at)) {
        words->is_pointer |= *at == '*' || *at == '[';
        if (is_letter(*at))
            at = read_word(at, words);
        else
            at = *at == '(' || *at == '[' ? skip_brackets(at) : at + 1;
    }
    return at;
}

static struct declaration declaration_of(const struct parameter_words *words)
{
    struct declaration declaration = {words->count > 1 ? log_text(words->last) : 0, words->size,
                                      DIRECTION_UNKNOWN};

    if (words->is_pointer || words->is_image || words->is_pipe)
        declaration.size = words->is_local ? 0 : sizeof(void *);
    if (words->is_pointer && words->is_const)
        declaration.direction = DIRECTION_IN;
    else if (words->is_image && !words->is_pointer)
        declaration.direction = (uint16_t)words->access;
    return declaration;
}

static struct declaration merge(struct declaration a, struct declaration b)
{
    struct declaration merged = {a.name == b.name ? a.name : 0, a.size == b.size ? a.size : 0,
                                 a.direction == b.direction ? a.direction : DIRECTION_UNKNOWN};

    if (a.direction == DIRECTION_IN || b.direction == DIRECTION_IN)
        merged.direction = DIRECTION_IN;
    return merged;
}

/* Returns the number of parameters, or 0 if the text is not a parameter list. */
static uint32_t read_list(const char *at, struct declaration *declarations, bool merges)
{
    uint32_t count = 0;

    for (char separator = '('; *at == separator; separator = ',', count++) {
        struct parameter_words words = {0};
        at = read_parameter(at + 1, &words);
        if (declarations)
            declarations[count] = merges ? merge(declarations[count], declaration_of(&words))
                                         : declaration_of(&words);
    }
    return *at == ')' ? count : 0;
}

/* A function's name follows its type or an attribute. */
static bool may_be_declared_at(const char *source, const char *name)
{
    const size_t length = strlen("void");
    const char *at = name;

    while (at > source && strchr(SPACE, at[-1]))
        at--;
    return at > source && (at[-1] == ')' || (at < name && (size_t)(at - source) >= length &&
                                             strncmp(at - length, "void", length) == 0));
}

void prototype_read(const char *source, const char *name, struct signature *signature)
{
    bool has_one = false;

    for (const char *at = source; *name && signature->count && (at = strstr(at, name)); at++) {
        if (!may_be_declared_at(source, at))
            continue;
        const char *list = skip_blanks(at + strlen(name));
        if (read_list(list, NULL, false) != signature->count)
            continue;
        if (*skip_blanks(skip_brackets(list)) != ';') {
            read_list(list, signature->declarations, has_one);
            has_one = true;
        }
    }
}
