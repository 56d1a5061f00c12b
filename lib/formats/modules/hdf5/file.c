/* Opens an HDF5 file, and follows and walks its links. */
#include "formats/modules/hdf5/file.h"

#include "formats/modules/hdf5/fields.h"
#include "formats/modules/hdf5/io/driver.h"
#include "formats/modules/hdf5/library.h"
#include "formats/modules/hdf5/matlab.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GO_ON = 0, STOP_WITH_ERROR = -1 }; /* what a callback tells the library */

hid_t cv_hdf5_file_open(const char *path, const char *name, cv_error *err)
{
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, cv_driver_access_list());
    if (file < 0 && !cv_driver_blame_obstacle(err))
        cv_refuse(err, "%s: the file is cut short or damaged%s", name, cv_hdf5_reason().text);
    return file;
}

cv_path cv_hdf5_path_of(hid_t object)
{
    cv_path path = {""};
    H5Fget_name(object, path.text, sizeof path.text);
    return path;
}

cv_path cv_hdf5_prefix(hid_t dataset, const char *variable, const char *fallback)
{
    const char *own_folder = "${ORIGIN}";
    const char *prefix = getenv(variable);
    if (!prefix || !*prefix)
        return cv_path_of(fallback);
    if (!cv_starts_with(prefix, own_folder))
        return cv_path_of(prefix);

    const char *rest = prefix + strlen(own_folder);
    return cv_path_in(cv_path_parent(cv_hdf5_path_of(dataset).text).text, rest + strspn(rest, "/"));
}

static herr_t note_external_link(const char *parent_file, const char *parent_group, const char *file,
                                 const char *object, unsigned *flags, hid_t access, void *context)
{
    cv_path *target = context;
    snprintf(target->text, sizeof target->text, "'%s' in %s", object, file);
    return GO_ON;
}

/* Tries again, to see which external link is the last that the library follows. */
static cv_path find_external_target(hid_t file, const char *path, hid_t access)
{
    cv_path target = {""};
    hid_t watched = H5Pcopy(access);
    H5Pset_elink_cb(watched, note_external_link, &target);

    hid_t object = H5Oopen(file, path, watched);
    if (object >= 0)
        H5Oclose(object);
    H5Pclose(watched);
    return target;
}

static bool find_soft_target(hid_t file, const char *path, hid_t access, cv_path *target)
{
    H5L_info_t link;
    if (H5Lget_info(file, path, &link, access) < 0 || link.type != H5L_TYPE_SOFT)
        return false;
    return H5Lget_val(file, path, target->text, sizeof target->text - 1, access) >= 0;
}

hid_t cv_hdf5_object_open(hid_t file, const char *path, hid_t access, cv_error *err)
{
    hid_t object = H5Oopen(file, path, access);
    if (object >= 0)
        return object;

    cv_short_text reason = cv_hdf5_reason();
    if (cv_driver_blame_obstacle(err))
        return object;

    cv_path target = find_external_target(file, path, access);
    if (*target.text)
        cv_refuse(err, "'%s' is a link to %s, which is lost, cut short or damaged%s", path, target.text, reason.text);
    else if (find_soft_target(file, path, access, &target))
        cv_refuse(err, "'%s' is a link to '%s', which cannot be opened%s", path, target.text, reason.text);
    else
        cv_refuse(err, "'%s' cannot be opened%s", path, reason.text);
    return object;
}

typedef struct {
    bool is_matlab;
    cv_names *keys;
    cv_error *err;
    bool has_failed;
} listing;

static bool add_key(const listing *list, const char *key)
{
    return cv_names_add(list->keys, key, strlen(key), list->err) >= 0;
}

/* A sparse matrix is a group, but it is listed so that reading it can say what is wrong. */
static bool add_keys_of(const listing *list, hid_t object, const char *key)
{
    if (H5Iget_type(object) != H5I_DATASET)
        return !cv_matlab_is_sparse(object) || add_key(list, key);

    hid_t type = H5Dget_type(object);
    bool ok = cv_field_add_keys(type, key, list->keys, list->err);
    H5Tclose(type);
    return ok;
}

static bool add_link(const listing *list, hid_t root, const char *path)
{
    char *key = cv_format(list->err, "%s%s", list->is_matlab ? "" : "/", path);
    if (!key)
        return false;
    if (list->is_matlab)
        cv_matlab_path_to_key(key);

    bool ok;
    hid_t object = H5Oopen(root, path, H5P_DEFAULT);
    if (object >= 0) {
        ok = add_keys_of(list, object, key);
        H5Oclose(object);
    } else {
        ok = add_key(list, key);
    }
    free(key);
    return ok;
}

static herr_t visit_link(hid_t root, const char *path, const H5L_info_t *info, void *context)
{
    listing *list = context;
    bool is_matlabs_own = list->is_matlab && path[0] == '#'; /* such as #refs#, which holds the contents of cells */
    if (is_matlabs_own)
        return GO_ON;

    list->has_failed = !add_link(list, root, path);
    return list->has_failed ? STOP_WITH_ERROR : GO_ON;
}

bool cv_hdf5_file_list(hid_t file, bool is_matlab, cv_names *keys, cv_error *err)
{
    listing list = {.is_matlab = is_matlab, .keys = keys, .err = err};
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &list) >= 0)
        return true;

    if (list.has_failed)
        return false;
    return cv_refuse(err, "the file is damaged%s", cv_hdf5_reason().text);
}
