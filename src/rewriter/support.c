/* SPDX-License-Identifier: MIT */
#include "rewriter/support.h"

#include "util/directory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static FILE *input;
static FILE *output;
static pid_t peer_process;
static char *scratch;
static GStringChunk *texts;

pid_t connection_peer(void)
{
    return peer_process;
}

void connection_open(int socket, pid_t peer)
{
    peer_process = peer;
    input = fdopen(socket, "r");
    output = fdopen(dup(socket), "w");
    if (!input || !output)
        finish();
}

GString *connection_receive(void)
{
    uint64_t size = 0;

    if (fread(&size, sizeof size, 1, input) != 1 || size > REWRITE_LONGEST_MESSAGE)
        finish();
    GString *message = g_string_set_size(g_string_new(NULL), size);
    if (fread(message->str, 1, size, input) != size)
        finish();
    return message;
}

void connection_send(const GString *message)
{
    fwrite(&(uint64_t){message->len}, sizeof(uint64_t), 1, output);
    fwrite(message->str, 1, message->len, output);
    fflush(output);
}

void refuse(const char *pattern, ...)
{
    GString *reply = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, pattern);
    g_autofree char *reason = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    message_add(reply, REWRITE_REFUSAL, reason);
    connection_send(reply);
    finish();
}

void finish(void)
{
    if (scratch)
        directory_remove(scratch);
    _exit(0);
}

const char *scratch_directory(void)
{
    GError *error = NULL;

    if (!scratch && !(scratch = g_dir_make_tmp("vgcl-rewrite-XXXXXX", &error)))
        refuse("%s", error->message);
    return scratch;
}

const char *format(const char *pattern, ...)
{
    va_list arguments;

    va_start(arguments, pattern);
    g_autofree char *text = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    if (!texts)
        texts = g_string_chunk_new(1 << 16);
    return g_string_chunk_insert(texts, text);
}

const char *read_text(const char *path)
{
    char *text = NULL;

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

void message_add_structure(GString *message, enum rewrite_tag tag, const void *structure,
                           size_t size, const char *text, size_t length)
{
    struct rewrite_field field = {tag, (uint32_t)(size + length)};
    size_t end = message->len + rewrite_field_span(field.size);

    g_string_append_len(message, (const char *)&field, sizeof field);
    g_string_append_len(message, structure, (gssize)size);
    g_string_append_len(message, text, (gssize)length);
    while (message->len < end)
        g_string_append_c(message, '\0');
}

void message_add(GString *message, enum rewrite_tag tag, const char *text)
{
    message_add_structure(message, tag, "", 0, text, strlen(text));
}

const char *message_find(const GString *message, enum rewrite_tag tag)
{
    for (const struct rewrite_field *field = NULL;
         (field = rewrite_next(message->str, message->len, field));)
        if (field->tag == tag)
            return rewrite_content(field);
    return NULL;
}
