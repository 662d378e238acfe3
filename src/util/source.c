/* SPDX-License-Identifier: MIT */
#include "util/source.h"

#include "util/diag.h"
#include "util/limits.h"
#include "util/text.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Small enough to stay in the processor's cache between being read and being scanned. */
#define CHUNK ((size_t)128 << 10)

struct source_state {
    gzFile file;
    char *buffer;
    size_t capacity;
    bool ended;
    uint64_t unpacked;

    size_t counted; /* buffer offset up to which `line` counts line breaks */
    uint64_t line;

    GByteArray *undecoded; /* only for UTF-16 */
    bool big_endian;
};

static atomic_uint_least64_t bytes_read;

uint64_t source_bytes_read(void)
{
    return bytes_read;
}

uint64_t source_line_number(struct source *source)
{
    struct source_state *state = source->state;
    size_t offset = (size_t)(source->data - state->buffer);

    state->line += text_count_line_breaks(state->buffer + state->counted, offset - state->counted);
    state->counted = offset;
    return state->line;
}

bool source_fail(struct source *source, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    return fail(&source->error, "%s:%" G_GUINT64_FORMAT ": %s", source->name,
                source_line_number(source), message);
}

static size_t read_raw(struct source *source, void *into)
{
    struct source_state *state = source->state;
    int count = gzread(state->file, into, CHUNK);

    if (count <= 0) {
        int status = Z_OK;
        gzerror(state->file, &status);
        if (status == Z_ERRNO)
            fail_errno(&source->error, source->name);
        source->cut = status != Z_OK;
        state->ended = true;
        return 0;
    }
    state->unpacked += (uint64_t)count;
    bytes_read += (uint64_t)count;
    if (source->packed && state->unpacked > LIMIT_UNPACK_ALLOWANCE) {
        z_off_t packed = gzoffset(state->file);
        if (packed >= 0 &&
            state->unpacked - LIMIT_UNPACK_ALLOWANCE > (uint64_t)packed * LIMIT_UNPACK_RATIO)
            source_fail(source, "unpacks to over %d times its size, which is the limit",
                        LIMIT_UNPACK_RATIO);
    }
    return (size_t)count;
}

static gunichar unit_at(const struct source_state *state, size_t at)
{
    const guint8 *bytes = state->undecoded->data + at;

    return (gunichar)bytes[!state->big_endian] << 8 | bytes[state->big_endian];
}

/*
 * Converts `undecoded` to UTF-8, keeping back a character that the chunk's end has split. An
 * unpaired surrogate becomes '?'; neither iconv nor GLib resumes quickly after such an error.
 */
static size_t decode_utf16(struct source_state *state, char *into)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, HALF = 0x400 };
    size_t length = state->undecoded->len;
    size_t at = 0;
    char *out = into;

    for (; at + 2 <= length; at += 2) {
        gunichar c = unit_at(state, at);
        bool opens_pair = c - HIGH < HALF;
        if (opens_pair && at + 4 > length)
            break;
        if (opens_pair && unit_at(state, at + 2) - LOW < HALF) {
            at += 2;
            c = 0x10000 + (c - HIGH) * HALF + (unit_at(state, at) - LOW);
        } else if (c - HIGH < 2 * HALF) {
            c = '?';
        }
        if (c < 0x80)
            *out++ = (char)c;
        else
            out += g_unichar_to_utf8(c, out);
    }
    g_byte_array_remove_range(state->undecoded, 0, (guint)at);
    return (size_t)(out - into);
}

/* Makes room for one more chunk, even if UTF-16 grows as UTF-8. Returns where the chunk goes. */
static char *make_room(struct source *source)
{
    struct source_state *state = source->state;

    if (source->data != state->buffer) {
        source_line_number(source);
        memmove(state->buffer, source->data, source->length);
        state->counted = 0;
    }
    if (state->capacity < source->length + 2 * CHUNK) {
        state->capacity = source->length + source->length / 2 + 2 * CHUNK;
        state->buffer = g_realloc(state->buffer, state->capacity);
    }
    source->data = state->buffer;
    return source->data + source->length;
}

bool source_fill(struct source *source)
{
    struct source_state *state = source->state;
    size_t count = 0;

    while (!count && !state->ended && !source->error) {
        char *into = make_room(source);
        count = read_raw(source, into);
        if (state->undecoded) {
            g_byte_array_append(state->undecoded, (guint8 *)into, (guint)count);
            count = decode_utf16(state, into);
        }
        source->length += count;
        source->data[source->length] = '\0';
    }
    return count > 0 && !source->error;
}

bool source_need(struct source *source, size_t length)
{
    while (source->length < length)
        if (!source_fill(source))
            return false;
    return true;
}

bool source_read_all(struct source *source)
{
    if (source_need(source, LIMIT_WHOLE_FILE + 1))
        fail(&source->error, "%s: larger than the limit of %zu MiB", source->name,
             LIMIT_WHOLE_FILE / MEBIBYTE);
    if (source->cut)
        fail(&source->error, "%s: the gzip data is cut short or corrupt", source->name);
    return !source->error;
}

void source_consume(struct source *source, size_t length)
{
    source->data += length;
    source->length -= length;
}

size_t source_peek_line(struct source *source, GString *line)
{
    size_t searched = 0;
    const char *end;

    while (!(end = memchr(source->data + searched, '\n', source->length - searched))) {
        searched = source->length;
        if (searched > LIMIT_LINE_LENGTH || !source_fill(source))
            break;
    }
    size_t length = end ? (size_t)(end - source->data) : source->length;
    if (length > LIMIT_LINE_LENGTH)
        source_fail(source, "line is longer than the limit of %zu MiB",
                    LIMIT_LINE_LENGTH / MEBIBYTE);
    if (source->error)
        return 0;

    g_string_truncate(line, 0);
    for (size_t at = 0; at < length; at++) {
        size_t run = strnlen(source->data + at, length - at);
        g_string_append_len(line, source->data + at, (gssize)run);
        at += run;
    }
    return length + (end != NULL);
}

static bool starts_with(const struct source *source, const char *magic)
{
    return g_str_has_prefix(source->data, magic);
}

enum utf16 { NOT_UTF16, UTF16_LITTLE, UTF16_BIG };

static enum utf16 utf16_flavour(const struct source *source)
{
    const char *d = source->data;

    if (starts_with(source, "\xff\xfe"))
        return UTF16_LITTLE;
    if (starts_with(source, "\xfe\xff"))
        return UTF16_BIG;
    if (source->length >= 6 && d[0] && !d[1] && d[2] && !d[3] && d[4] && !d[5])
        return UTF16_LITTLE;
    if (source->length >= 6 && !d[0] && d[1] && !d[2] && d[3] && !d[4] && d[5])
        return UTF16_BIG;
    return NOT_UTF16;
}

static void start_decoding(struct source *source, enum utf16 flavour)
{
    struct source_state *state = source->state;

    state->big_endian = flavour == UTF16_BIG;
    source->utf16 = true;
    state->undecoded = g_byte_array_new();
    g_byte_array_append(state->undecoded, (guint8 *)source->data, (guint)source->length);
    source->length = decode_utf16(state, source->data);
    source->data[source->length] = '\0';
}

static void detect_encoding(struct source *source)
{
    static const struct {
        const char *magic, *tool;
    } packers[] = {{"\3757zXZ", "xz"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"BZh91AY", "bzip2"}};

    source->packed = !gzdirect(source->state->file);
    source_fill(source);
    for (size_t i = 0; i < G_N_ELEMENTS(packers); i++)
        if (starts_with(source, packers[i].magic))
            fail(&source->error, "%s: packed with %s; pipe it through '%s -dc' and read -",
                 source->name, packers[i].tool, packers[i].tool);

    enum utf16 flavour = utf16_flavour(source);
    if (flavour)
        start_decoding(source, flavour);
    source->had_bom = starts_with(source, "\xef\xbb\xbf");
    if (source->had_bom)
        source_consume(source, 3);
}

struct source *source_open(const char *path, GError **error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    gzFile file = fd < 0 ? NULL : gzdopen(fd, "rb");

    if (!file) {
        fail_errno(error, path);
        return NULL;
    }
    struct source *source = g_new0(struct source, 1);
    source->name = g_strdup(is_stdin ? "<stdin>" : path);
    source->state = g_new0(struct source_state, 1);
    source->state->file = file;
    source->state->line = 1;
    *make_room(source) = '\0';
    detect_encoding(source);
    if (!source->error)
        return source;
    source_close(source, error);
    return NULL;
}

bool source_close(struct source *source, GError **error)
{
    struct source_state *state = source->state;
    bool succeeded = !source->error || fail(error, "%s", source->error->message);

    g_clear_pointer(&state->undecoded, g_byte_array_unref);
    gzclose(state->file);
    g_clear_error(&source->error);
    g_free(state->buffer);
    g_free(state);
    g_free(source->name);
    g_free(source);
    return succeeded;
}

uint64_t source_size_without(const char *path, const char *text)
{
    struct source *source =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? source_open(path, NULL) : NULL;
    size_t length = strlen(text);
    uint64_t searched = 0;
    bool found = false;

    if (!source)
        return 0;
    while (!found && source_need(source, length)) {
        found = memmem(source->data, source->length, text, length) != NULL;
        searched += source->length - length + 1;
        source_consume(source, source->length - length + 1);
    }
    searched += source->length;
    source_close(source, NULL);
    return found ? 0 : searched;
}
