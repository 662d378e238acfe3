/* SPDX-License-Identifier: MIT */
#include "store/calibration.h"

#include "store/reference_json.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/hash.h"
#include "util/stored.h"
#include "util/text.h"

#include <sys/stat.h>

#define CALIBRATION_VERSION 2

static char *profile_directory(void)
{
    return g_build_filename(g_get_user_data_dir(), "vgcl", "calibrations", NULL);
}

char *calibration_path(const struct driver *driver, const char *suffix)
{
    g_autofree char *directory = profile_directory();
    return g_strdup_printf("%s/%s-%08x%s", directory, text_base_name(driver->object),
                           (unsigned)hash_text(0, driver->object), suffix);
}

/*
 * Returns a stamp that changes with every build of the driver, unlike its name and version string.
 */
static char *stamp_of(const char *object)
{
    struct stat status;

    if (stat(object, &status) != 0)
        return NULL;
    return g_strdup_printf("%jd bytes, modified at %jd", (intmax_t)status.st_size,
                           (intmax_t)status.st_mtime);
}

bool calibration_save(const struct driver *driver, const struct reference *reference,
                      const GPtrArray *objects, GError **error)
{
    g_autofree char *directory = profile_directory();
    g_autofree char *path = calibration_path(driver, ".json");
    g_autofree char *stamp = stamp_of(driver->object);
    g_autoptr(json_t) root = json_object();

    if (g_mkdir_with_parents(directory, 0700) != 0)
        return fail_errno(error, directory);
    json_object_set_new(root, "vgcl_calibration", json_integer(CALIBRATION_VERSION));
    json_object_set_new(root, "object", json_text(driver->object));
    json_object_set_new(root, "stamp", json_text(stamp));
    json_object_set_new(root, "platform", json_text(driver->platform));
    json_object_set_new(root, "version", json_text(driver->version));
    reference_to_json(reference, objects, root);
    return json_save(path, root, error);
}

static bool log_has_object(const struct log *log, const char *object)
{
    for (guint i = 0; i < log->drivers->len; i++)
        if (g_array_index(log->drivers, struct driver, i).object == object)
            return true;
    FOR_EACH(const struct record, record, log->records)
        for (unsigned i = 0; i < record->stack->depth; i++)
            if (record->stack->frames[i]->object == object)
                return true;
    return false;
}

/* A saved run may come from another machine, where the same path is another version. */
static bool is_same_version(const struct log *log, const json_t *profile, const char *object)
{
    g_autofree char *stamp = stamp_of(object);

    for (guint i = 0; i < log->drivers->len; i++) {
        const struct driver *driver = &g_array_index(log->drivers, struct driver, i);
        if (driver->object == object &&
            g_strcmp0(driver->version, json_get_text(profile, "version")))
            return false;
    }
    return stamp && g_strcmp0(stamp, json_get_text(profile, "stamp")) == 0;
}

bool calibration_apply(const struct log *log, struct rules *rules, struct reference *reference,
                       GPtrArray *notes, GError **error)
{
    g_autofree char *directory = profile_directory();
    g_autoptr(GPtrArray) paths = directory_list(directory, "", ".json", NULL);

    FOR_EACH(const char, path, paths) {
        g_autoptr(json_t) profile =
            stored_load(path, "a calibration", "vgcl_calibration", CALIBRATION_VERSION, error);
        if (!profile || !reference_check(profile, path, error))
            return false;
        const char *object = intern(json_get_text(profile, "object"));
        const char *platform = json_get_text(profile, "platform");
        const char *version = json_get_text(profile, "version");
        if (!object || !platform || !version)
            return fail(error, "%s: the calibration does not say which driver it is for", path);
        if (!log_has_memcheck(log) || !log_has_object(log, object))
            continue;
        bool same = is_same_version(log, profile, object);
        if (same)
            reference_from_json(profile, rules, reference);
        const char *note =
            same ? intern_printf("used the calibration of %s %s; --no-calibration turns it off",
                                 platform, version)
                 : intern_printf("%s has changed since it was calibrated, so that was not used; "
                                 "run 'vgcl calibrate' again",
                                 platform);
        g_ptr_array_add(notes, (void *)note);
    }
    return true;
}
