/* SPDX-License-Identifier: MIT */
#include "input/tracker/symbolize.h"

#include "util/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#define MOST_NESTING 256

struct symbolizer {
    GHashTable *sessions; /* interned path -> Dwfl with that one module, or NULL */
    GHashTable *known;    /* frame with only an object and address -> its stack of frames */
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
    symbolizer->known = g_hash_table_new(NULL, NULL);
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_hash_table_unref(symbolizer->sessions);
    g_hash_table_unref(symbolizer->known);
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
    g_ptr_array_add(frames, (void *)frame_intern(&frame));
}

static void describe(Dwfl_Module *module, Dwarf_Addr address, struct frame frame, GPtrArray *frames)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    const char *source = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    Dwarf_Files *files = NULL;
    int number = 0;

    if (line && dwarf_lineno(line, &number) == 0 && dwarf_getsrcfiles(unit, &files, NULL) == 0 &&
        !find_inlined(unit, address - bias, false, 0, calls))
        find_inlined(unit, address - bias, true, 0, calls);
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

void symbolize(struct symbolizer *symbolizer, const char *object, uint64_t bias, uint64_t ip,
               GPtrArray *frames)
{
    const struct frame *bare = frame_intern(&(struct frame){.ip = ip, .object = object});
    const struct stack *known = g_hash_table_lookup(symbolizer->known, bare);

    if (!known) {
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        Dwfl *session = session_for(symbolizer, bare->object);
        Dwfl_Module *module = session ? dwfl_addrmodule(session, ip - bias) : NULL;
        if (module)
            describe(module, ip - bias, *bare, found);
        else
            g_ptr_array_add(found, (void *)bare);
        known = stack_intern((void *)found->pdata, found->len);
        g_hash_table_insert(symbolizer->known, (void *)bare, (void *)known);
    }
    for (unsigned i = 0; i < known->depth; i++)
        g_ptr_array_add(frames, (void *)known->frames[i]);
}
