/* SPDX-License-Identifier: MIT */
#include "rewriter/shadows.h"

#include "rewriter/barriers.h"

#include <string.h>

static bool is_shadowed_space(unsigned space)
{
    return (space >= SPACE_GLOBAL && space <= SPACE_CONSTANT) || space == SPACE_GENERIC;
}

bool is_shadowed(struct node *place)
{
    const struct node *root = root_variable(place);
    unsigned space = clang_getAddressSpace(place->type);

    if (!node_is_place(place) || place->form == FORM_LITERAL_OBJECT || place->shape == SHAPE_VOID ||
        place->shape >= SHAPE_IMAGE)
        return false;
    return is_shadowed_space(space) &&
           !(space == SPACE_CONSTANT && root && root->shape != SHAPE_POINTER);
}

bool points_to_shadowed(const struct node *pointer)
{
    return is_shadowed_space(clang_getAddressSpace(node_pointee(pointer)));
}

/* ---- Components */

static bool is_vector(CXType type)
{
    return type.kind == CXType_ExtVector || type.kind == CXType_Vector;
}

long long used_size(CXType type)
{
    type = clang_getCanonicalType(type);
    return is_vector(type)
               ? clang_getNumElements(type) * clang_Type_getSizeOf(clang_getElementType(type))
               : clang_Type_getSizeOf(type);
}

/* `name` is what follows the dot, such as "xy", "s3A" or "odd". */
static struct lanes select_lanes(struct lanes whole, const char *name)
{
    static const char letters[] = "xyzwrgba";
    unsigned half = (whole.count + 1) / 2;
    bool is_odd = strcmp(name, "odd") == 0;
    bool is_numeric = g_ascii_tolower(*name) == 's';
    struct lanes part = {0};

    if (is_odd || strcmp(name, "even") == 0)
        for (unsigned at = is_odd; at < whole.count; at += 2)
            part.index[part.count++] = whole.index[at];
    else if (strcmp(name, "lo") == 0 || strcmp(name, "hi") == 0)
        for (unsigned at = *name == 'h' ? half : 0; part.count < half && at < whole.count; at++)
            part.index[part.count++] = whole.index[at];
    else
        for (name += is_numeric; *name && part.count < G_N_ELEMENTS(part.index); name++) {
            const char *letter = strchr(letters, *name);
            int at = is_numeric ? g_ascii_xdigit_value(*name)
                     : letter   ? (int)(letter - letters) % 4
                                : -1;
            if (at < 0)
                return (struct lanes){0};
            part.index[part.count++] = whole.index[at];
        }
    return part;
}

static const struct node *component_around(const struct node *node)
{
    while (node->parent->form == FORM_TRANSPARENT)
        node = node->parent;
    return node->parent->form == FORM_COMPONENT && child(node->parent, 0) == node ? node->parent
                                                                                  : NULL;
}

struct lanes lanes_of(const struct scope *scope, const struct node *place)
{
    const struct node *part = place->shape == SHAPE_VECTOR ? component_around(place) : NULL;
    struct lanes lanes = {0};
    int64_t at = 0;

    for (; part && lanes.count < MIN(clang_getNumElements(place->type), 16); lanes.count++)
        lanes.index[lanes.count] = (unsigned char)lanes.count;
    for (; part && lanes.count; part = component_around(part)) {
        g_autofree char *name = g_strdup(strrchr(format(".%s", text_of(scope, part)), '.') + 1);
        if (!child(part, 1))
            lanes = select_lanes(lanes, g_strstrip(name));
        else if (node_constant(child(part, 1), &at) && at >= 0 && at < lanes.count)
            lanes = (struct lanes){1, {lanes.index[at]}};
        else
            lanes.count = 0;
    }
    return lanes;
}

/* ---- Accesses */

/* An access whose vgcl_place has been declared, and whose site has been numbered. */
struct located {
    GString *text;
    const char *at;
    unsigned site;
    struct lanes lanes;
    long long lane_size;
    const char *size; /* of each lane, or else of the whole */
    bool is_waived;
};

static unsigned grain_of(struct touch touch, long long size)
{
    long long bits = size | clang_Type_getAlignOf(touch.type);

    if (node_is_place(touch.node) && is_packed((struct node *)touch.node))
        return REWRITE_BY_BYTE;
    return bits & 1 ? REWRITE_BY_BYTE : bits & 2 ? REWRITE_BY_HALF : 0;
}

static struct located locate(struct scope *scope, struct touch touch, GString *text)
{
    long long element = clang_Type_getSizeOf(touch.element);
    unsigned space = clang_getAddressSpace(touch.type);
    struct located located = {
        text,
        new_name(scope),
        site_at(scope, touch.node,
                (struct rewrite_site){.element = element > 0 ? (uint32_t)element : 0,
                                      .uses = touch.uses}),
        touch.node->form == FORM_CALL ? (struct lanes){0} : lanes_of(scope, touch.node),
        0,
        NULL,
        strstr(unit_quote(scope->unit, unit_line_at(scope->unit, touch.node->begin)),
               REWRITE_RACE_COMMENT)};

    located.lane_size = located.lanes.count ? clang_Type_getSizeOf(clang_getElementType(touch.type))
                                            : used_size(touch.type);
    located.size = touch.size ? touch.size : format("%lld", located.lane_size);
    flow_use(touch.origin->flow, grain_of(touch, located.lane_size));
    if (space == SPACE_LOCAL || space == SPACE_GENERIC)
        scope->function->local_uses |= grain_of(touch, located.lane_size);
    g_string_append_printf(text, "VGCL_AT(%s, %s, %s) ", located.at, range_of(scope, touch.origin),
                           touch.pointer);
    return located;
}

/* Calls the macro for each selected component, or for the whole. `rest` follows the size. */
static void add_call(const struct located *located, const char *macro, const char *rest,
                     const char *value)
{
    for (unsigned i = 0; i < MAX(located->lanes.count, 1); i++)
        g_string_append_printf(located->text, "%s(%s, %lld, %s%s%s) ", macro, located->at,
                               located->lanes.index[i] * located->lane_size, located->size, rest,
                               value ? format(", %s, %lld", value, i * located->lane_size) : "");
}

static void add_use(const struct located *located, struct touch touch)
{
    bool is_any_lane = touch.node->form != FORM_CALL && touch.node->shape == SHAPE_VECTOR &&
                       !located->lanes.count && component_around(touch.node);
    bool needs_all = clang_getCanonicalType(touch.type).kind != CXType_Record && !is_any_lane;

    add_call(located, "VGCL_USE", format(", %d, %u", needs_all, located->site), NULL);
}

static void add_set(const struct located *located, struct touch touch)
{
    struct located padded = *located;

    if (!touch.size && !located->lanes.count)
        padded.size = format("%lld", clang_Type_getSizeOf(touch.type));
    add_call(&padded, "VGCL_SET", "", NULL);
}

/* `role` may be NULL for an access that cannot race. */
static void add_race(const struct located *located, const char *role, const char *value)
{
    if (role)
        add_call(located, value ? "VGCL_STORE" : "VGCL_TOUCH",
                 format(", (%s)%s, %u", role, located->is_waived ? " | VGCL_IS_WAIVED" : "",
                        located->site),
                 value);
}

static bool has_variable_index(const struct node *node)
{
    return node->form == FORM_SUBSCRIPT && !node_constant(subscript_index(node), &(int64_t){0});
}

/* A volatile flag is only set and tested. A read-modify-write is no flag, and can lose updates. */
static bool is_update(struct touch touch)
{
    return touch.node->is_updated ||
           ((touch.uses & REWRITE_READS) && (touch.uses & REWRITE_WRITES));
}

static const char *role_of_read(const struct scope *scope, struct touch touch)
{
    if (clang_getAddressSpace(touch.type) == SPACE_CONSTANT)
        return "VGCL_READ";
    if (!clang_isVolatileQualifiedType(touch.type))
        return is_guess(scope->function, touch.node) ? "VGCL_ATOMIC_LOAD" : "VGCL_READ";
    if (is_update(touch))
        return "VGCL_VOLATILE_READ";
    return node_contains(touch.node, has_variable_index) ? "VGCL_VOLATILE_READ | VGCL_MAY_BE_FLAG"
                                                         : NULL;
}

static const char *role_of_write(struct touch touch)
{
    if (!clang_isVolatileQualifiedType(touch.type))
        return "VGCL_WRITE";
    if (is_update(touch))
        return "VGCL_VOLATILE_WRITE";
    return node_contains(touch.node, has_variable_index) ? "VGCL_VOLATILE_WRITE | VGCL_MAY_BE_FLAG"
                                                         : "VGCL_FLAG_WRITE";
}

static const char *finish_text(GString *text)
{
    const char *result = format("%s", text->str);

    g_string_free(text, TRUE);
    return result;
}

const char *shadow_read(struct scope *scope, struct touch touch)
{
    struct located located = locate(scope, touch, g_string_new(NULL));

    add_use(&located, touch);
    add_race(&located, role_of_read(scope, touch), NULL);
    g_string_append(located.text, keep_origin(scope, touch.node, located.at));
    return finish_text(located.text);
}

const char *shadow_write(struct scope *scope, struct touch touch, const char *value)
{
    struct located located = locate(scope, touch, g_string_new(NULL));
    bool is_any_lane =
        touch.node->form != FORM_CALL && !located.lanes.count && component_around(touch.node);

    add_set(&located, touch);
    g_string_append(located.text, carry_origin(touch.node, located.at));
    add_race(&located, role_of_write(touch), is_any_lane ? NULL : value);
    return finish_text(located.text);
}

const char *shadow_copy(struct scope *scope, struct touch to, struct touch from)
{
    struct located source = locate(scope, from, g_string_new(NULL));
    struct located target = locate(scope, to, source.text);

    add_use(&source, from);
    add_race(&source, role_of_read(scope, from), NULL);
    add_race(&target, role_of_write(to), from.pointer);
    g_string_append_printf(source.text, "VGCL_CARRY(%s, %s, %s) ", target.at, source.at,
                           source.size);
    return finish_text(source.text);
}

const char *shadow_atomic(struct scope *scope, struct touch touch, const char *role)
{
    struct located located = locate(scope, touch, g_string_new(NULL));

    if (touch.uses & REWRITE_READS)
        add_use(&located, touch);
    if (touch.uses & REWRITE_WRITES)
        add_set(&located, touch);
    add_race(&located, role, NULL);
    return finish_text(located.text);
}

const char *shadow_async_copy(struct scope *scope, struct touch to, struct touch from,
                              unsigned channel)
{
    struct located source = locate(scope, from, g_string_new(NULL));
    struct located target = locate(scope, to, source.text);

    add_use(&source, from);
    add_set(&target, to);
    add_race(&source, format("VGCL_COPY_FROM | VGCL_ON_CHANNEL(%u)", channel), NULL);
    add_race(&target, format("VGCL_COPY_TO | VGCL_ON_CHANNEL(%u)", channel), from.pointer);
    return finish_text(source.text);
}
