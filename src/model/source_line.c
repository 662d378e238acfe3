/* SPDX-License-Identifier: MIT */
#include "model/source_line.h"

#include "util/text.h"

#include <string.h>
#include <sys/stat.h>

#define LARGEST_FILE (16 << 20)
#define LONGEST_LINE 400

char *source_line(const struct frame *frame)
{
    g_autofree char *path = frame && frame->line ? frame_path(frame) : NULL;
    g_autofree char *content = NULL;
    struct stat status;

    /* Files under /proc claim to be regular, but have no size. */
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > LARGEST_FILE || !g_file_get_contents(path, &content, NULL, NULL))
        return NULL;

    const char *line = content;
    for (unsigned number = 1; number < frame->line; number++) {
        line = strchr(line, '\n');
        if (!line)
            return NULL;
        line++;
    }
    size_t length = strcspn(line, "\r\n");
    if (!length || length > LONGEST_LINE)
        return NULL;
    GString *text = g_string_new(NULL);
    text_append_utf8(text, line, length);
    g_strdelimit(text->str, "\t", ' ');
    return g_string_free(text, FALSE);
}
