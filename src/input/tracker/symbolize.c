/* SPDX-License-Identifier: MIT */
#include "input/tracker/symbolize.h"

#include "util/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#define MOST_NESTING 256

struct symbolizer {
    GHashTable *sessions; /* interned path -> Dwfl with that one module, or NULL */
};

static void end_session(void *session)
{
    dwfl_end(session);
}

struct symbolizer *symbolizer_new(void)
{
    struct symbolizer *symbolizer = g_new(struct symbolizer, 1);

    /* libdw would ask these servers about every stripped library. */
    g_unsetenv("DEBUGINFOD_URLS");
    symbolizer->sessions = g_hash_table_new_full(NULL, NULL, NULL, end_session);
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_hash_table_unref(symbolizer->sessions);
    g_free(symbolizer);
}

static Dwfl *session_for(struct symbolizer *symbolizer, const char *object)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
    };
    void *session = NULL;

    if (g_hash_table_lookup_extended(symbolizer->sessions, object, NULL, &session))
        return session;
    if (g_file_test(object, G_FILE_TEST_IS_REGULAR) && (session = dwfl_begin(&callbacks))) {
        dwfl_report_elf(session, object, object, -1, 0, true);
        dwfl_report_end(session, NULL, NULL);
    }
    g_hash_table_insert(symbolizer->sessions, (void *)object, session);
    return session;
}

static int take_module(Dwfl_Module *module, G_GNUC_UNUSED void **data,
                       G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr start, void *found)
{
    *(Dwfl_Module **)found = module;
    return DWARF_CB_ABORT;
}

static Dwfl_Module *module_for(struct symbolizer *symbolizer, const char *object)
{
    Dwfl *session = session_for(symbolizer, object);
    Dwfl_Module *module = NULL;

    if (session)
        dwfl_getmodules(session, take_module, &module, 0);
    return module;
}

const char *build_id_text(const unsigned char *bytes, size_t size)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return size ? intern(text->str) : NULL;
}

const char *symbolizer_build_id(struct symbolizer *symbolizer, const char *object)
{
    Dwfl_Module *module = module_for(symbolizer, object);
    const unsigned char *bytes = NULL;
    GElf_Addr address;
    int size = module ? dwfl_module_build_id(module, &bytes, &address) : 0;

    return size > 0 ? build_id_text(bytes, (size_t)size) : NULL;
}

/* With split DWARF, the unit in the object has the lines, and one in a .dwo file has the rest. */
static Dwarf_Die full_unit(Dwarf_Die *unit)
{
    uint8_t type = 0;
    Dwarf_Die split = {0};

    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    return type == DW_UT_skeleton && split.addr ? split : *unit;
}

static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    /* Clang writes no address index. */
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

/*
 * Appends the inlined calls that contain the address, innermost first. A lambda's code is described
 * inside a function that does not contain it, so only a thorough search finds that.
 */
static bool find_inlined(Dwarf_Die *parent, Dwarf_Addr address, bool thorough, unsigned nesting,
                         GArray *calls)
{
    Dwarf_Die die;

    if (nesting > MOST_NESTING || dwarf_child(parent, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        bool code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                    tag == DW_TAG_lexical_block;
        if (code && dwarf_haspc(&die, address) > 0) {
            find_inlined(&die, address, false, nesting + 1, calls);
            if (tag == DW_TAG_inlined_subroutine)
                g_array_append_val(calls, die);
            return true;
        }
        if ((thorough || tag == DW_TAG_namespace || tag == DW_TAG_module) &&
            find_inlined(&die, address, thorough, nesting + 1, calls))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static void add_frame(GPtrArray *frames, struct frame frame, Dwarf_Die *unit, const char *source)
{
    g_autofree char *path = NULL;

    if (source) {
        const char *built_in = string_attribute(unit, DW_AT_comp_dir);
        bool relative = built_in && *source != '/' && !g_str_has_prefix(source, built_in);
        path = relative ? g_build_filename(built_in, source, NULL) : g_strdup(source);
        frame.file = text_base_name(path);
        if (frame.file != path) {
            path[frame.file - path - 1] = '\0';
            frame.dir = path;
        }
    }
    if (frame.file && frame.line) {
        frame.offset = 0;
        frame.build_id = NULL;
    }
    g_ptr_array_add(frames, (void *)frame_intern(&frame));
}

static void describe(Dwfl_Module *module, Dwarf_Addr address, struct frame frame, GPtrArray *frames)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    const char *source = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    Dwarf_Die full = unit ? full_unit(unit) : (Dwarf_Die){0};
    Dwarf_Files *files = NULL;
    int number = 0;

    if (line && dwarf_lineno(line, &number) == 0 && dwarf_getsrcfiles(&full, &files, NULL) == 0 &&
        !find_inlined(&full, address - bias, false, 0, calls))
        find_inlined(&full, address - bias, true, 0, calls);
    frame.line = (unsigned)number;
    for (guint i = 0; i < calls->len; i++) {
        Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
        frame.name = string_attribute(call, DW_AT_name);
        add_frame(frames, frame, unit, source);
        source = dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
        frame.line = (unsigned)number_attribute(call, DW_AT_call_line);
    }

    GElf_Off offset = 0;
    GElf_Sym symbol = {0};
    frame.name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    if (offset >= symbol.st_size)
        frame.name = NULL;
    add_frame(frames, frame, unit, source);
}

void symbolize(struct symbolizer *symbolizer, const struct frame *bare, GPtrArray *frames)
{
    Dwfl_Module *module = module_for(symbolizer, bare->object);

    if (module)
        describe(module, bare->offset, *bare, frames);
    else
        g_ptr_array_add(frames, (void *)frame_intern(bare));
}
