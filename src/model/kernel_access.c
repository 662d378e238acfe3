/* SPDX-License-Identifier: MIT */
#include "model/kernel_access.h"

#include "model/diagnosis.h"
#include "util/text.h"

const struct frame *kernel_site_intern(const char *path, const char *function, unsigned line)
{
    g_autofree char *directory = path && *path == '/' ? g_path_get_dirname(path) : NULL;

    return frame_intern(&(struct frame){.name = function,
                                        .dir = directory,
                                        .file = !path       ? KERNEL_SOURCE_NAME
                                                : directory ? text_base_name(path)
                                                            : path,
                                        .line = line,
                                        .script = true});
}

static const char *name_memory(const struct diagnostic *diagnostic)
{
    const char *array = diagnostic->access.array;
    const char *name = diagnostic->argument_name;

    if (diagnostic->number < 0)
        return array ? array : "a block of shared memory";
    return intern_printf("%s%sargument %d%s%s%s", array ? array : "", array ? " in " : "",
                         diagnostic->number, name ? " (" : "", name ? name : "", name ? ")" : "");
}

static uint64_t element_of(const struct diagnostic *diagnostic)
{
    return MAX(diagnostic->access.element, 1);
}

/*
 * Formats the index of the farthest element that an access reaches at this distance out of bounds.
 */
static const char *index_at(const struct diagnostic *diagnostic, uint64_t distance)
{
    uint64_t element = element_of(diagnostic);

    if (diagnostic->diagnosis == DIAGNOSIS_ACCESS_BEFORE)
        return intern_printf("-%s", text_count((distance - 1) / element + 1).text);
    return intern(text_count((diagnostic->buffer_size + distance - 1) / element).text);
}

static const char *describe_overrun(const struct diagnostic *diagnostic)
{
    const struct kernel_access *access = &diagnostic->access;
    const char *index = index_at(diagnostic, access->nearest);
    uint64_t size = diagnostic->buffer_size;

    if (access->axis)
        return intern_printf("%c = %s of %s, whose size in %c is %s", access->axis, index,
                             name_memory(diagnostic), access->axis, text_count(size).text);
    if (size % element_of(diagnostic))
        return intern_printf("index %s of %s, whose %s bytes hold only %s whole element%s", index,
                             name_memory(diagnostic), text_count(size).text,
                             text_count(size / access->element).text,
                             text_plural(size / access->element));
    return intern_printf("index %s of %s, whose length is %s", index, name_memory(diagnostic),
                         text_count(size / element_of(diagnostic)).text);
}

static const char *name_element(const struct diagnostic *diagnostic)
{
    return intern_printf("index %s of %s",
                         text_count(diagnostic->access.nearest / element_of(diagnostic)).text,
                         name_memory(diagnostic));
}

/* Which two work-items collide first is luck, so the message names neither them nor the index. */
static const char *describe_race(const struct diagnostic *diagnostic)
{
    const struct kernel_access *access = &diagnostic->access;
    const struct frame *other = access->other.site;
    bool is_on_same_line = frame_place(other) == frame_place(access->site);

    return intern_printf("has a race: one work-item %s an element of %s that another %s%s",
                         access->verb, name_memory(diagnostic), access->other.verb,
                         is_on_same_line ? "" : intern_printf(" on line %u", other->line));
}

static bool is_race(const struct kernel_access *access)
{
    return access->verb && access->other.verb && access->other.site;
}

const char *kernel_access_sentence(const struct diagnostic *diagnostic)
{
    const struct kernel_access *access = &diagnostic->access;
    const char *verb = access->writes ? "wrote" : "read";

    if (is_race(access))
        return describe_race(diagnostic);
    switch (diagnostic->diagnosis) {
    case DIAGNOSIS_UNWRITTEN_READ:
        return intern_printf("read %s, which nothing had written", name_element(diagnostic));
    case DIAGNOSIS_DIVERGENCE:
        return "has a barrier that only some work-items of a group reach";
    case DIAGNOSIS_UNEQUAL_COPY:
        return "gave an asynchronous copy different arguments within a group";
    case DIAGNOSIS_NULL_ACCESS:
        return diagnostic->number < 0
                   ? intern_printf("%s through a pointer that is null, or was never set", verb)
                   : intern_printf("%s through %s, which is null", verb, name_memory(diagnostic));
    case DIAGNOSIS_STRAY_ACCESS:
        return intern_printf("%s outside all the memory that it may reach", verb);
    case DIAGNOSIS_MISALIGNED:
        return intern_printf("%s at byte %s of %s, which is not aligned to %s bytes", verb,
                             text_count(access->nearest).text, name_memory(diagnostic),
                             text_count(access->width).text);
    case DIAGNOSIS_AGAINST_FLAGS:
        return intern_printf("%s %s, which was created with CL_MEM_%s_ONLY", verb,
                             name_memory(diagnostic), access->writes ? "READ" : "WRITE");
    default:
        return intern_printf("%s %s", verb, describe_overrun(diagnostic));
    }
}

static const char *name_item(const struct kernel_access *access, const uint64_t item[3])
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(access->dimensions, 3); i++)
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, i ? ", " : "", item[i]);
    return intern_printf("(%s)", text->str);
}

const char *kernel_access_other(const struct diagnostic *diagnostic)
{
    const struct kernel_access *access = &diagnostic->access;
    g_autofree char *quote = g_strdup(access->other.quote ? access->other.quote : "");

    if (!is_race(access))
        return intern_printf("the group's work-items part at: %s", g_strstrip(quote));
    return intern_printf("work-item %s %s the same element at: %s",
                         name_item(access, access->other.item), access->other.verb,
                         g_strstrip(quote));
}

const char *kernel_access_extent(const struct diagnostic *diagnostic)
{
    const struct kernel_access *access = &diagnostic->access;
    const char *item = name_item(access, access->first_item);
    g_autoptr(GString) text = g_string_new(NULL);

    if (is_race(access))
        return intern_printf("work-item %s, at %s", item, name_element(diagnostic));
    if (access->items == 1)
        g_string_printf(text, "work-item %s", item);
    else
        g_string_printf(text, "%s work-items, of which the first is %s",
                        text_count(access->items).text, item);
    if (diagnostic->diagnosis == DIAGNOSIS_UNWRITTEN_READ &&
        access->farthest / element_of(diagnostic) != access->nearest / element_of(diagnostic))
        g_string_append_printf(text, ", as far as %s",
                               text_count(access->farthest / element_of(diagnostic)).text);
    if ((diagnostic->diagnosis == DIAGNOSIS_ACCESS_BEFORE ||
         diagnostic->diagnosis == DIAGNOSIS_ACCESS_AFTER) &&
        index_at(diagnostic, access->farthest) != index_at(diagnostic, access->nearest))
        g_string_append_printf(text, ", as far as %s", index_at(diagnostic, access->farthest));
    return intern(text->str);
}
