/* SPDX-License-Identifier: MIT */
/*
 * The table starts with a magic number, two zeros, the size of an instruction and of a pointer, and
 * the words of enum header. Functions are listed by address, as pairs of 32-bit offsets: of the
 * code, and of a record with the words of enum field. Any number in it may be wrong.
 */
#include "input/tracker/go_lines.h"

#include <gelf.h>
#include <glib.h>
#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define PREAMBLE_SIZE 8
#define PAIR_SIZE 8

/* From NAMES on, these are the offsets of the table's parts. */
enum header { FUNCTION_COUNT, FILE_COUNT, TEXT, NAMES, UNITS, FILES, VALUES, FUNCTIONS, WORDS };
enum field { FIELD_NAME = 1, FIELD_FILES = 5, FIELD_LINES = 6, FIELD_UNIT = 8 };

struct go_lines {
    const uint8_t *bytes;
    size_t size;
    uint64_t header[WORDS];
    unsigned instruction_size;
    uint64_t text; /* start of the code; header[TEXT] may still need relocating */
};

/* Returns 0 for an offset outside the table. */
static uint32_t number_at(const struct go_lines *lines, uint64_t offset)
{
    uint32_t number = 0;

    if (offset <= lines->size - sizeof number)
        memcpy(&number, lines->bytes + offset, sizeof number);
    return number;
}

static const char *text_at(const struct go_lines *lines, uint64_t offset)
{
    return offset < lines->size && memchr(lines->bytes + offset, '\0', lines->size - offset)
               ? (const char *)lines->bytes + offset
               : NULL;
}

static uint32_t start_of(const struct go_lines *lines, uint64_t function)
{
    return number_at(lines, lines->header[FUNCTIONS] + function * PAIR_SIZE);
}

static uint32_t field_of(const struct go_lines *lines, uint64_t function, enum field field)
{
    uint64_t list = lines->header[FUNCTIONS];
    uint32_t record = number_at(lines, list + function * PAIR_SIZE + sizeof(uint32_t));

    return number_at(lines, list + record + field * sizeof(uint32_t));
}

static const char *name_of(const struct go_lines *lines, uint64_t function)
{
    return text_at(lines, lines->header[NAMES] + field_of(lines, function, FIELD_NAME));
}

static uint32_t read_varint(const struct go_lines *lines, uint64_t *offset)
{
    uint32_t value = 0;

    for (unsigned shift = 0; *offset < lines->size && shift < 32; shift += 7) {
        uint8_t byte = lines->bytes[(*offset)++];
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    return 0;
}

/* A field's values are pairs: a zigzag-coded change, and for how many instructions it holds. */
static bool find_value(const struct go_lines *lines, uint32_t field, uint64_t distance,
                       uint32_t *value)
{
    uint64_t offset = lines->header[VALUES] + field;

    *value = UINT32_MAX;
    for (uint64_t end = 0; field && offset < lines->size;) {
        uint32_t change = read_varint(lines, &offset);
        if (!change && end)
            break;
        *value += change & 1 ? ~(change >> 1) : change >> 1;
        end += (uint64_t)read_varint(lines, &offset) * lines->instruction_size;
        if (distance < end)
            return true;
    }
    return false;
}

static bool read_table(struct go_lines *lines, uint64_t landmark)
{
    const uint8_t *bytes = lines->bytes;
    uint32_t magic = number_at(lines, 0);

    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || bytes[4] || bytes[5] ||
        bytes[7] != sizeof(uint64_t))
        return false;
    lines->instruction_size = bytes[6];
    memcpy(lines->header, bytes + PREAMBLE_SIZE, sizeof lines->header);
    if (lines->header[FUNCTION_COUNT] > lines->size / PAIR_SIZE)
        return false;
    for (uint64_t i = 0; i < lines->header[FUNCTION_COUNT]; i++)
        if (g_strcmp0(name_of(lines, i), GO_LANDMARK) == 0) {
            lines->text = landmark - start_of(lines, i);
            return true;
        }
    return false;
}

/* In a position-independent program, the linker merges the table into another section. */
struct go_lines *go_lines_new(Elf *elf, uint64_t landmark)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_data = gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
                       (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
        const Elf_Data *data = is_data ? elf_getdata(section, NULL) : NULL;
        struct go_lines lines = {0};

        for (size_t at = 0;
             data && data->d_buf && at + PREAMBLE_SIZE + sizeof lines.header <= data->d_size;
             at += sizeof(uint64_t)) {
            lines.bytes = (const uint8_t *)data->d_buf + at;
            lines.size = data->d_size - at;
            if (read_table(&lines, landmark))
                return g_memdup2(&lines, sizeof lines);
        }
    }
    return NULL;
}

bool go_lines_find(const struct go_lines *lines, uint64_t address, struct go_line *found)
{
    uint64_t offset = address - lines->text;
    uint64_t function = 0;
    uint64_t limit = lines->header[FUNCTION_COUNT]; /* this last entry marks the end of the code */
    uint32_t file;
    uint32_t line;

    if (offset < start_of(lines, function) || offset >= start_of(lines, limit))
        return false;
    while (limit - function > 1) {
        uint64_t middle = function + (limit - function) / 2;
        *(start_of(lines, middle) <= offset ? &function : &limit) = middle;
    }
    offset -= start_of(lines, function);
    if (!find_value(lines, field_of(lines, function, FIELD_FILES), offset, &file) ||
        !find_value(lines, field_of(lines, function, FIELD_LINES), offset, &line))
        return false;

    uint64_t index = (uint64_t)field_of(lines, function, FIELD_UNIT) + file;
    uint32_t path = number_at(lines, lines->header[UNITS] + index * sizeof(uint32_t));
    *found = (struct go_line){name_of(lines, function), text_at(lines, lines->header[FILES] + path),
                              MIN(line, G_MAXINT)};
    return found->function && found->path;
}
