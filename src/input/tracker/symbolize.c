/* SPDX-License-Identifier: MIT */
#include "input/tracker/symbolize.h"

#include "input/tracker/go_lines.h"
#include "input/tracker/ranges.h"
#include "util/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <string.h>

#define MOST_NESTING 256

/* One executable or library. The ranges are gathered when they are first needed. */
struct object {
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be read */
    GArray *symbols;
    GArray *units;
    GHashTable *functions; /* Dwarf_CU -> its functions' ranges */
    Dwarf_Addr bias;
    struct go_lines *go_lines; /* loaded with the symbols; NULL if the file has no Go table */
};

struct symbolizer {
    GHashTable *objects; /* by interned path */
};

static void object_free(void *data)
{
    struct object *object = data;

    g_clear_pointer(&object->symbols, g_array_unref);
    g_clear_pointer(&object->units, g_array_unref);
    g_hash_table_unref(object->functions);
    g_free(object->go_lines);
    dwfl_end(object->session);
    g_free(object);
}

struct symbolizer *symbolizer_new(void)
{
    struct symbolizer *symbolizer = g_new(struct symbolizer, 1);

    /* libdw would ask these servers about every stripped library. */
    g_unsetenv("DEBUGINFOD_URLS");
    symbolizer->objects = g_hash_table_new_full(NULL, NULL, NULL, object_free);
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_hash_table_unref(symbolizer->objects);
    g_free(symbolizer);
}

static struct object *object_at(struct symbolizer *symbolizer, const char *path)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
    };
    struct object *object = g_hash_table_lookup(symbolizer->objects, path);

    if (object)
        return object;
    object = g_new0(struct object, 1);
    object->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && (object->session = dwfl_begin(&callbacks))) {
        object->module = dwfl_report_elf(object->session, path, path, -1, 0, true);
        dwfl_report_end(object->session, NULL, NULL);
    }
    g_hash_table_insert(symbolizer->objects, (void *)path, object);
    return object;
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
    Dwfl_Module *module = object_at(symbolizer, object)->module;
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

/* Builds its own index of compilation units, since Clang writes no .debug_aranges. */
static Dwarf_Die *find_unit(struct object *object, Dwarf_Addr address)
{
    if (!object->units) {
        object->units = ranges_new();
        for (Dwarf_Die *unit = NULL;
             (unit = dwfl_module_nextcu(object->module, unit, &object->bias));)
            ranges_add_die(object->units, unit, object->bias);
        ranges_sort(object->units);
    }
    struct address_range *found = ranges_find(object->units, address);
    return found ? &found->die : NULL;
}

/* Searches nested entries too: a lambda's entry is inside a function whose range lacks its code. */
static void add_functions(GArray *ranges, Dwarf_Die *parent, unsigned nesting)
{
    Dwarf_Die die;

    if (nesting > MOST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            ranges_add_die(ranges, &die, 0);
        add_functions(ranges, &die, nesting + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die *find_function(const struct object *object, Dwarf_Die *unit, Dwarf_Addr address)
{
    GArray *ranges = g_hash_table_lookup(object->functions, unit->cu);

    if (!ranges) {
        g_hash_table_insert(object->functions, unit->cu, ranges = ranges_new());
        add_functions(ranges, unit, 0);
        ranges_sort(ranges);
    }
    struct address_range *found = ranges_find(ranges, address);
    return found ? &found->die : NULL;
}

static void add_symbol(struct object *object, int index)
{
    GElf_Sym symbol;
    GElf_Addr start = 0;
    const char *name =
        dwfl_module_getsym_info(object->module, index, &symbol, &start, NULL, NULL, NULL);

    if (!object->go_lines && start && g_strcmp0(name, GO_LANDMARK) == 0)
        object->go_lines = go_lines_new(dwfl_module_getelf(object->module, &(GElf_Addr){0}), start);
    if (!name || !*name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF ||
        GELF_ST_TYPE(symbol.st_info) == STT_TLS)
        return;
    unsigned binding = GELF_ST_BIND(symbol.st_info);
    int rank = binding == STB_GLOBAL ? 2 : binding == STB_WEAK;
    g_array_append_vals(
        object->symbols,
        &(struct address_range){
            .start = start, .end = start + symbol.st_size, .rank = rank, .name = name},
        1);
}

static const char *find_symbol(struct object *object, Dwarf_Addr address)
{
    if (!object->symbols) {
        object->symbols = ranges_new();
        for (int i = 1, count = dwfl_module_getsymtab(object->module); i < count; i++)
            add_symbol(object, i);
        ranges_sort(object->symbols);
    }
    const struct address_range *found = ranges_find(object->symbols, address);
    return found ? found->name : NULL;
}

/* Appends the inlined calls that contain the address, innermost first. */
static void find_inlined(Dwarf_Die *parent, Dwarf_Addr address, unsigned nesting, GArray *calls)
{
    Dwarf_Die die;

    if (!parent || nesting > MOST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&die, address) > 0) {
            find_inlined(&die, address, nesting + 1, calls);
            if (tag == DW_TAG_inlined_subroutine)
                g_array_append_val(calls, die);
            return;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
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
        const char *built_in = unit ? string_attribute(unit, DW_AT_comp_dir) : NULL;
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

static void describe(struct object *object, Dwarf_Addr address, struct frame frame,
                     GPtrArray *frames)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    Dwarf_Die *unit = find_unit(object, address);
    Dwarf_Addr unbiased = address - object->bias;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, unbiased) : NULL;
    const char *source = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    Dwarf_Die full = unit ? full_unit(unit) : (Dwarf_Die){0};
    Dwarf_Files *files = NULL;
    int number = 0;

    if (line && dwarf_lineno(line, &number) == 0 && dwarf_getsrcfiles(&full, &files, NULL) == 0)
        find_inlined(find_function(object, &full, unbiased), unbiased, 0, calls);
    frame.line = (unsigned)number;
    for (guint i = 0; i < calls->len; i++) {
        Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
        /* The mangled name shows constructors and namespaces, as it does for non-inlined code. */
        frame.name = string_attribute(call, DW_AT_linkage_name);
        frame.name = frame.name ? frame.name : string_attribute(call, DW_AT_name);
        add_frame(frames, frame, unit, source);
        source = dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
        frame.line = (unsigned)number_attribute(call, DW_AT_call_line);
    }
    frame.name = find_symbol(object, address);

    struct go_line go;
    if (!source && object->go_lines && go_lines_find(object->go_lines, address, &go)) {
        /* Treat Go code as a script: the C code around it has no lines and is of less use. */
        frame.script = true;
        frame.name = go.function;
        frame.line = go.line;
        source = go.path;
    }
    add_frame(frames, frame, unit, source);
}

void symbolize(struct symbolizer *symbolizer, const struct frame *bare, GPtrArray *frames)
{
    struct object *object = object_at(symbolizer, bare->object);

    if (object->module)
        describe(object, bare->offset, *bare, frames);
    else
        g_ptr_array_add(frames, (void *)frame_intern(bare));
}
