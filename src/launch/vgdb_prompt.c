/* SPDX-License-Identifier: MIT */
#include "launch/vgdb_prompt.h"

#include "launch/valgrind_messages.h"
#include "util/diag.h"

#include <string.h>

const char *vgdb_prompt_option(const char *const *options)
{
    /* --vgdb=yes and --vgdb=full need no match: they follow vgcl's --vgdb=no, and override it. */
    for (; *options; options++)
        if (g_str_has_prefix(*options, "--vgdb-"))
            return *options;
    return NULL;
}

static bool is_of_prompt(const char *line)
{
    static const char *const signs[] = {
        "TO DEBUG THIS PROCESS", "/path/to/gdb ", "give GDB the following",
        "target remote | ",      ") vgdb me ...",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(line, signs[i]))
            return true;
    return false;
}

void vgdb_prompt_relay(const char *directory)
{
    /* Lines start with their pid, so each process has its prompts printed once. */
    static GHashTable *printed;
    g_autoptr(GString) messages = valgrind_messages_read(directory);
    g_auto(GStrv) lines = g_strsplit(messages->str, "\n", -1);

    if (!printed)
        printed = g_hash_table_new(NULL, NULL);
    /* The last line is not complete yet. */
    for (char **line = lines; *line && line[1]; line++)
        if (is_of_prompt(*line) && g_hash_table_add(printed, (void *)intern(*line)))
            diag("%s", *line);
}
