/* SPDX-License-Identifier: MIT */
#include "model/diagnosis.h"

#include "model/status.h"
#include "util/text.h"

static const struct diagnosis_row rows[DIAGNOSIS_COUNT] = {
#define FACT(id, stored) {.name = (stored), .nature = DIAGNOSIS_IS_FACT},
#define MISS(id, stored, of, message) \
    {.name = (stored), .nature = DIAGNOSIS_IS_MISS, .check = CHECK_##of, .sentence = (message)},
#define ROW(is_guess, id, stored, of, kind, memcheck_kind, identity, ...)   \
    {stored, DIAGNOSIS_IS_FAULT, CHECK_##of, IDENTITY_##identity, is_guess, \
     kind,   memcheck_kind,      __VA_ARGS__},
#define FAULT(...) ROW(false, __VA_ARGS__)
#define SUSPECT(...) ROW(true, __VA_ARGS__)
#include "tracker/checks.def"
};

const struct diagnosis_row *diagnosis_row(enum diagnosis diagnosis)
{
    return &rows[diagnosis];
}

enum diagnosis diagnosis_named(const char *name)
{
    enum diagnosis diagnosis = 0;

    while (diagnosis < DIAGNOSIS_COUNT && g_strcmp0(rows[diagnosis].name, name) != 0)
        diagnosis++;
    return diagnosis;
}

const struct diagnosis_row *diagnosis_of_kind(const char *kind)
{
    for (const struct diagnosis_row *row = rows; row < rows + DIAGNOSIS_COUNT; row++)
        if (row->kind && g_strcmp0(row->kind, kind) == 0)
            return row;
    return NULL;
}

const char *participant_name(const struct participant *participant)
{
    if (participant->kernel)
        return intern_printf("kernel %s", participant->kernel);
    return participant->api ? participant->api : "a command";
}

static void quote_pair(GString *sentence, const struct diagnostic *diagnostic)
{
    g_string_replace(sentence, "{use}", diagnostic->own.use ? diagnostic->own.use : "uses", 0);
    g_string_replace(sentence, "{other use}",
                     diagnostic->other.use ? diagnostic->other.use : "uses", 0);
    g_string_replace(sentence, "{call}", participant_name(&diagnostic->own), 0);
    g_string_replace(sentence, "{other}", participant_name(&diagnostic->other), 0);
}

const char *diagnostic_sentence(const struct diagnostic *diagnostic)
{
    g_autoptr(GString) sentence = g_string_new(rows[diagnostic->diagnosis].sentence);
    g_autofree char *number = g_strdup_printf("%d", diagnostic->number);
    g_autofree char *distance =
        g_strdup_printf("%s %s", diagnostic->amount < diagnostic->limit ? "up to" : "at least",
                        text_size(diagnostic->amount).text);

    quote_pair(sentence, diagnostic);
    if (diagnostic->access.site)
        g_string_replace(sentence, "{access}", kernel_access_sentence(diagnostic), 0);
    g_string_replace(sentence, "{status}", status_name(diagnostic->number), 0);
    g_string_replace(sentence, "{explanation}",
                     diagnostic->explanation ? intern_printf(": %s", diagnostic->explanation) : "",
                     0);
    g_string_replace(sentence, "{number}", number, 0);
    g_string_replace(sentence, "{distance}", distance, 0);
    g_string_replace(sentence, "{api}", diagnostic->api ? diagnostic->api : "OpenCL", 0);
    g_string_replace(sentence, "{text}", diagnostic->text ? diagnostic->text : "(unknown)", 0);
    return intern(sentence->str);
}
