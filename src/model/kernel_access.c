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

/* That of the outermost element which an access at this distance touches. */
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

const char *kernel_access_sentence(const struct diagnostic *diagnostic)
{
    const struct kernel_access *access = &diagnostic->access;
    const char *verb = access->writes ? "wrote" : "read";

    switch (diagnostic->diagnosis) {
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

const char *kernel_access_extent(const struct diagnostic *diagnostic)
{
    const struct kernel_access *access = &diagnostic->access;
    g_autoptr(GString) text = g_string_new(NULL);

    if (access->items == 1)
        g_string_append(text, "work-item (");
    else
        g_string_printf(text, "%s work-items, of which the first is (",
                        text_count(access->items).text);
    for (unsigned i = 0; i < MIN(access->dimensions, 3); i++)
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, i ? ", " : "", access->first_item[i]);
    g_string_append_c(text, ')');
    if ((diagnostic->diagnosis == DIAGNOSIS_ACCESS_BEFORE ||
         diagnostic->diagnosis == DIAGNOSIS_ACCESS_AFTER) &&
        index_at(diagnostic, access->farthest) != index_at(diagnostic, access->nearest))
        g_string_append_printf(text, ", as far as %s", index_at(diagnostic, access->farthest));
    return intern(text->str);
}
