/* SPDX-License-Identifier: MIT */
/* What a kernel needs from its launch, and the device's code that a program starts with. */
#include "rewriter/emit.h"

#include "util/embedded.h"

#include <stddef.h>
#include <string.h>

/* Room in a work-item's table, besides that for the kernel's arguments. */
#define SPARE_RANGES 32

#define LOCAL_ALIGNMENT 16

/* Whether the kernel, or a function that it calls, has this member of struct function set. */
#define REACHES(program, kernel, flag) reaches(program, kernel, offsetof(struct function, flag))

static bool reaches(const struct program *program, const struct function *kernel, size_t flag)
{
    g_autoptr(GPtrArray) reach = program_reach(program, kernel);

    FOR_EACH(const struct function, function, reach)
        if (G_STRUCT_MEMBER(bool, function, flag))
            return true;
    return false;
}

static bool is_local_variable(const struct node *node)
{
    return node->kind == CXCursor_VarDecl && clang_getAddressSpace(node->type) == SPACE_LOCAL;
}

bool is_local_parameter(const struct node *node)
{
    return node->kind == CXCursor_ParmDecl && node->shape == SHAPE_POINTER &&
           (clang_getAddressSpace(node_pointee(node)) == SPACE_LOCAL ||
            clang_getAddressSpace(node->type) == SPACE_LOCAL);
}

bool kernel_takes_slot(const struct program *program, const struct function *kernel)
{
    return node_contains(kernel->definition, is_local_variable) ||
           node_contains(kernel->definition, is_local_parameter) ||
           REACHES(program, kernel, has_votes);
}

/* Assigns an offset to each __local variable within the node. Returns the next free offset. */
static unsigned lay_out(struct node *node, unsigned offset)
{
    if (is_local_variable(node)) {
        node->local_offset = offset;
        offset += (unsigned)MAX(clang_Type_getSizeOf(node->type), 1);
        offset += -offset % LOCAL_ALIGNMENT;
    }
    FOR_EACH(struct node, each, node->children)
        offset = lay_out(each, offset);
    return offset;
}

const char *emit_kernel_start(const struct scope *scope, const struct node *definition)
{
    const struct program *program = scope->program;
    struct function *kernel = scope->function;

    kernel->local_size = lay_out(last_child(definition), 0);
    return format("VGCL_START(VGCL_LOOKS_UP_%u, %d, %d, %d, %d, %d) ", kernel->number,
                  kernel->is_called, kernel_takes_slot(program, kernel), kernel->local_size != 0,
                  REACHES(program, kernel, has_sub_group_barriers),
                  REACHES(program, kernel, has_fence) && REACHES(program, kernel, has_signal));
}

/*
 * A kernel with sub-groups must stay vectorised: a CPU driver's sub-group size is its vector width,
 * which the host has already been told.
 */
const char *kernel_attribute(const struct program *program, const struct function *kernel)
{
    return REACHES(program, kernel, has_sub_groups) ? "" : " VGCL_SCALAR ";
}

/* See VGCL_HEADER in shadows.cl. */
static unsigned header_words(const struct program *program)
{
    return 4 + 2 * program->bypass_count;
}

static unsigned cell_words(const struct program *program)
{
    return program->has_atomics ? 6 : 4;
}

void kernel_describe(const struct program *program, const struct function *kernel,
                     struct rewrite_kernel *description)
{
    g_autoptr(GPtrArray) reach = program_reach(program, kernel);

    *description = (struct rewrite_kernel){
        .looks_up = REACHES(program, kernel, looks_up),
        .header_words = kernel_takes_slot(program, kernel) ? header_words(program) : 0,
        .cell_words = cell_words(program),
        .local_size = kernel->local_size};

    FOR_EACH(const struct function, function, reach)
        description->local_uses |= function->local_uses;
}

static void define(GString *text, const char *name, unsigned value)
{
    g_string_append_printf(text, "#define VGCL_%s %u\n", name, value);
}

const char *emit_prologue(const struct program *program, const struct unit *unit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint most_parameters = 0;
    bool has_lookups = false;

#define DEFINE(name, value) define(text, #name, value);
    REWRITE_CONSTANTS(DEFINE)
    FOR_EACH(const struct function, function, program->functions) {
        if (!function->is_kernel)
            continue;
        bool looks_up = REACHES(program, function, looks_up);
        define(text, format("LOOKS_UP_%u", function->number), looks_up);
        if (looks_up)
            most_parameters = MAX(most_parameters, function->parameters->len);
        has_lookups |= looks_up;
    }
    define(text, "HAS_LOOKUPS", has_lookups);
    define(text, "TABLE_SIZE", has_lookups ? most_parameters + SPARE_RANGES : 1);
    define(text, "IS_OPEN", program->is_open);
    define(text, "HAS_GENERIC", macros_have_generic_pointers(unit));
    define(text, "IS_OPTIMISED", !strstr(unit->options.of_build, "-cl-opt-disable"));
    define(text, "HAS_COPIES", program->has_copies);
    define(text, "HAS_SUB_GROUP_BARRIERS", program->has_sub_group_barriers);
    define(text, "BYPASSES", program->bypass_count);
    define(text, "HEADER_WORDS", header_words(program));
    define(text, "CELL_WORDS", cell_words(program));
    define(text, "SITE_BITS", g_bit_storage(program->site_count));
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, "parsing.cl") != 0)
            g_string_append(text, file->text);
    return format("%s", text->str);
}
