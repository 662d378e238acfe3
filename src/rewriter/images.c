/* SPDX-License-Identifier: MIT */
/* Checks the coordinates of each write to an image, and of each read that no sampler clamps. */
#include "rewriter/emit.h"

#include <string.h>

struct axis {
    char letter;
    const char *extent; /* the built-in that returns the size along this axis */
    bool is_layer;      /* an index into an image array, which a sampler always clamps */
};

/*
 * Derives the axes from the type's name, such as image2d_array_depth_t. Returns their number, or 0
 * for a type that cannot be checked.
 */
static unsigned list_axes(const struct node *image, struct axis axes[3])
{
    static const char *const extents[] = {"get_image_width", "get_image_height", "get_image_depth"};
    const char *name = strstr(from_clang(clang_getTypeSpelling(image->type)), "image");
    unsigned count = name ? (unsigned)(name[strlen("image")] - '0') : 0;

    if (count < 1 || count > 3 || strstr(name, "msaa"))
        return 0;
    for (unsigned i = 0; i < count; i++)
        axes[i] = (struct axis){(char)('x' + i), extents[i], false};
    if (!strstr(name, "array") || count == 3)
        return count;
    axes[count] = (struct axis){(char)('x' + count), "get_image_array_size", true};
    return count + 1;
}

static bool is_of_floats(const struct node *coordinate)
{
    return coordinate->shape == SHAPE_FLOAT ||
           (coordinate->shape == SHAPE_VECTOR &&
            clang_getElementType(coordinate->type).kind == CXType_Float);
}

const char *check_image_call(struct scope *scope, const struct node *call,
                             const struct argument *arguments, unsigned count)
{
    const struct argument *image = arguments;
    const struct argument *sampler =
        count > 1 && arguments[1].node->shape == SHAPE_SAMPLER ? &arguments[1] : NULL;
    const struct argument *coordinate = &arguments[sampler ? 2 : 1];
    bool writes = g_str_has_prefix(node_name(call), "write_image");
    unsigned uses = writes ? REWRITE_WRITES : REWRITE_READS;
    struct axis axes[3];
    unsigned axis_count = list_axes(image->node, axes);

    /* Any further argument chooses a level of a mipmap, whose size the kernel cannot ask for. */
    if ((!writes && !g_str_has_prefix(node_name(call), "read_image")) || !axis_count ||
        count != (sampler || writes ? 3 : 2) || !image->value.range ||
        (sampler && !sampler->value.range)) {
        flow_use(image->value.flow, ANY_USES);
        add_gap(scope, call, node_name(call));
        return NULL;
    }
    g_autoptr(GString) condition = g_string_new("(true");
    flow_use(image->value.flow, uses);
    for (const struct axis *axis = axes; axis < axes + axis_count && !(sampler && axis->is_layer);
         axis++) {
        const char *extent = format("%s%s", axis->extent, image->text);
        const char *at = coordinate->text;
        /* A scalar stands for a vector with that value throughout. */
        if (stripped(coordinate->node)->shape == SHAPE_VECTOR)
            at = format("%s.%c", at, axis->letter);
        if (sampler && is_of_floats(coordinate->node))
            at = format("VGCL_SAMPLE(%s, %s, %s)", sampler->value.range, at, extent);
        g_string_append_printf(
            condition, " && VGCL_PIXEL(%s, %s, %s, %u)", image->value.range, at, extent,
            site_at(
                scope, call,
                (struct rewrite_site){.element = 1, .axis = (uint32_t)axis->letter, .uses = uses}));
    }
    if (!sampler)
        return format("%s)", condition->str);
    return format("(!(%s.size & VGCL_SAMPLER_UNCLAMPED) || %s))", sampler->value.range,
                  condition->str);
}
