/* SPDX-License-Identifier: MIT */
/*
 * Bindings release the global interpreter lock around a call, and taking it back could deadlock the
 * program. So this file reads only the thread's own frames, which cannot change during the call,
 * and calls only functions that neither lock nor allocate.
 */
#include "tracker/stack/python.h"

#include "tracker/base/lock.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define ABSENT (-1)

/* Offsets that have been the same in every 64-bit CPython 3 with a global lock. */
enum { OBJECT_TYPE = 8, TYPE_NAME = 24, TYPE_SIZE = 32, STRING_LENGTH = 16, STRING_STATE = 32 };

static const struct layout {
    int minor_version;
    int thread_frame;  /* in the thread's state */
    int current_frame; /* in what `thread_frame` points to, unless that is the frame */
    int previous, code, instruction; /* in a frame */
    int file, function;              /* in a code object */
    int ascii_text, other_text;      /* in a string */
} layouts[] = {
    {6, 24, ABSENT, 24, 32, ABSENT, 96, 104, 48, 72},
    {7, 24, ABSENT, 24, 32, ABSENT, 96, 104, 48, 72},
    {8, 24, ABSENT, 24, 32, ABSENT, 104, 112, 48, 72},
    {9, 24, ABSENT, 24, 32, ABSENT, 104, 112, 48, 72},
    {10, 24, ABSENT, 24, 32, ABSENT, 104, 112, 48, 72},
    {11, 56, 8, 48, 32, 56, 112, 120, 48, 72},
    {12, 56, 0, 8, 0, 56, 112, 120, 40, 56},
    {13, 72, ABSENT, 8, 0, 56, 112, 120, 40, 56},
    {14, 72, ABSENT, 8, 0, 56, 112, 120, 40, 56},
};

static struct {
    const struct layout *layout; /* NULL for a version that is not known */
    int (*is_initialized)(void);
    const char *(*this_thread)(void);
    int (*line_of_frame)(const void *frame);
    int (*line_of_offset)(const void *code, int offset);
} python;

struct string {
    const void *characters;
    size_t length;
    size_t width;
};

static const char *pointer_at(const char *object, int offset)
{
    return *(const char *const *)(object + offset);
}

static size_t size_at(const char *object, int offset)
{
    return *(const size_t *)(object + offset);
}

static const struct layout *layout_of(const struct library *library)
{
    const char *(*version)(void) = as_pointer(library_symbol(library, "Py_GetVersion", NULL));
    const char *code_type = as_pointer(library_symbol(library, "PyCode_Type", NULL));
    const char *text = version ? version() : "";

    /* Builds with no global lock, or with traced references, have longer object headers. */
    if (sizeof(void *) != 8 || strncmp(text, "3.", 2) != 0 || !code_type ||
        !library_contains(library, size_at(code_type, TYPE_NAME)) ||
        strcmp(pointer_at(code_type, TYPE_NAME), "code") != 0)
        return NULL;
    for (size_t i = 0; i < LENGTH(layouts); i++)
        if (layouts[i].minor_version == strtol(text + 2, NULL, 10))
            return &layouts[i];
    return NULL;
}

enum python_part python_part_at(const struct library *library, uintptr_t address)
{
    size_t size = 0;
    uintptr_t this_thread = library_symbol(library, "PyGILState_GetThisThreadState", NULL);

    if (!this_thread)
        return PYTHON_NONE;
    if (this_thread != (uintptr_t)python.this_thread) {
        python.is_initialized = as_pointer(library_symbol(library, "Py_IsInitialized", NULL));
        python.line_of_frame = as_pointer(library_symbol(library, "PyFrame_GetLineNumber", NULL));
        python.line_of_offset = as_pointer(library_symbol(library, "PyCode_Addr2Line", NULL));
        python.this_thread = as_pointer(this_thread);
        bool whole = python.is_initialized && python.line_of_frame && python.line_of_offset;
        python.layout = whole ? layout_of(library) : NULL;
    }
    uintptr_t evaluator = library_symbol(library, "_PyEval_EvalFrameDefault", &size);
    if (!evaluator)
        evaluator = library_symbol(library, "PyEval_EvalFrameEx", &size);
    return address - evaluator < size ? PYTHON_EVALUATOR : PYTHON_LIBRARY;
}

static struct string string_at(const char *code, int offset)
{
    const char *object = pointer_at(code, offset);
    struct state {
        unsigned interned : 2, width : 3, compact : 1, ascii : 1;
    } state = *(const struct state *)(object + STRING_STATE);
    const char *text =
        object + (state.ascii ? python.layout->ascii_text : python.layout->other_text);

    return state.compact ? (struct string){text, size_at(object, STRING_LENGTH), state.width}
                         : (struct string){"?", 1, 1};
}

static char *put_utf8(char *out, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};

    /* Python keeps each undecodable byte of a file name as a surrogate in this range. */
    if (character >= 0xdc80 && character <= 0xdcff) {
        *out++ = (char)character;
        return out;
    }
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(leads[following] | character >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return out;
}

/* The caller holds the main lock. */
static log_id log_string(struct string string)
{
    static char text[PATH_MAX];
    char *out = text;

    for (size_t i = 0; i < string.length && out < text + sizeof text - 4; i++)
        out = put_utf8(out, string.width == 1   ? ((const uint8_t *)string.characters)[i]
                            : string.width == 2 ? ((const uint16_t *)string.characters)[i]
                                                : ((const uint32_t *)string.characters)[i]);
    *out = '\0';
    return log_text(text);
}

/* The key is made from the names, since a code object's address may be reused. */
static log_id log_frame(struct string file, struct string function, int line)
{
    uint64_t key = key_add(key_of(TRACK_SCRIPT_FRAME), (uint64_t)line);

    key = key_add_bytes(key, file.characters, file.length * file.width);
    key = key_add_bytes(key, function.characters, function.length * function.width);
    log_id id = log_find(key);
    if (id)
        return id;

    main_lock();
    struct track_script_frame frame = {.file = log_string(file), .line = (uint32_t)line};
    frame.function = log_string(function);
    id = log_index_entry(key, log_intern(TRACK_SCRIPT_FRAME, &frame, sizeof frame));
    main_unlock();
    return id;
}

/* 0 for the frames that the interpreter inserts for its own use. */
static log_id describe(const char *frame)
{
    const struct layout *layout = python.layout;
    /* The mask removes the pointer's tag bits. */
    const char *code = as_pointer(size_at(frame, layout->code) & ~(size_t)3);
    const char *type = code ? pointer_at(code, OBJECT_TYPE) : NULL;

    if (!type || strcmp(pointer_at(type, TYPE_NAME), "code") != 0)
        return 0;
    struct string file = string_at(code, layout->file);
    if (file.length == strlen("<shim>") && memcmp(file.characters, "<shim>", file.length) == 0)
        return 0;

    const char *instructions = code + size_at(type, TYPE_SIZE);
    int line = layout->instruction == ABSENT
                   ? python.line_of_frame(frame)
                   : python.line_of_offset(
                         code, (int)(pointer_at(frame, layout->instruction) - instructions));
    return log_frame(file, string_at(code, layout->function), line > 0 ? line : 0);
}

static const char *innermost_frame(void)
{
    const struct layout *layout = python.layout;
    /* An interpreter that is shutting down frees the states of its threads. */
    const char *thread = layout && python.is_initialized() ? python.this_thread() : NULL;
    const char *frame = thread ? pointer_at(thread, layout->thread_frame) : NULL;

    return frame && layout->current_frame != ABSENT ? pointer_at(frame, layout->current_frame)
                                                    : frame;
}

unsigned python_frames(log_id *frames, unsigned room, enum python_part reached)
{
    unsigned count = 0;

    for (const char *frame = innermost_frame(); frame && count < room;
         frame = pointer_at(frame, python.layout->previous))
        if ((frames[count] = describe(frame)))
            count++;
    if (!count && room && reached == PYTHON_EVALUATOR) {
        struct track_script_frame unknown = {.function = log_text(TRACK_UNTOLD("Python"))};
        frames[count++] = log_intern(TRACK_SCRIPT_FRAME, &unknown, sizeof unknown);
    }
    return count;
}
