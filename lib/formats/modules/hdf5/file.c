/* Opens an HDF5 file, and walks its links. */
#include "formats/modules/hdf5/file.h"

#include "formats/modules/hdf5/library.h"
#include "formats/modules/hdf5/matlab.h"

#include <stdlib.h>
#include <string.h>

enum { GO_ON = 0, STOP_WITH_ERROR = -1 }; /* what a visitor tells the library */

hid_t cv_hdf5_file_open(const cv_input *input, cv_error *err)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    /* Reading needs no lock, and many cluster file systems have none. */
    H5Pset_file_locking(access, false, true);

    /* No cache of chunks: pieces cover whole chunks, and a row on demand should not fetch one. */
    H5Pset_cache(access, 0, 1, 0, 1);

    hid_t file = H5Fopen(cv_input_path(input).text, H5F_ACC_RDONLY, access);
    if (file < 0)
        cv_input_refuse(input, err, "the file is cut short or damaged%s", cv_hdf5_reason().text);
    H5Pclose(access);
    return file;
}

typedef struct {
    bool is_matlab;
    cv_names *keys;
    cv_error *err;
} listing;

/* A sparse matrix is a group, but it is listed so that reading it can say what is wrong. */
static bool is_array(hid_t root, const char *path)
{
    hid_t object = H5Oopen(root, path, H5P_DEFAULT);
    if (object < 0)
        return false;

    bool found = H5Iget_type(object) == H5I_DATASET || cv_matlab_is_sparse(object);
    H5Oclose(object);
    return found;
}

static bool add_key(const listing *list, const char *path)
{
    char *key = cv_format(list->err, "%s%s", list->is_matlab ? "" : "/", path);
    if (!key)
        return false;
    if (list->is_matlab)
        cv_matlab_path_to_key(key);

    int number = cv_names_add(list->keys, key, strlen(key), list->err);
    free(key);
    return number >= 0;
}

static herr_t visit_link(hid_t root, const char *path, const H5L_info_t *info, void *context)
{
    const listing *list = context;
    bool is_matlabs_own = list->is_matlab && path[0] == '#'; /* such as #refs#, which holds the contents of cells */
    if (is_matlabs_own || !is_array(root, path))
        return GO_ON;

    if (!add_key(list, path))
        return STOP_WITH_ERROR;
    return GO_ON;
}

bool cv_hdf5_file_list(const cv_input *input, cv_names *keys, cv_error *err)
{
    hid_t file = cv_hdf5_file_open(input, err);
    if (file < 0)
        return false;

    listing list = {.is_matlab = cv_matlab_wrote(input), .keys = keys, .err = err};
    bool ok = H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &list) >= 0;
    if (!ok)
        cv_input_refuse(input, err, "the file is damaged%s", cv_hdf5_reason().text);

    H5Fclose(file);
    return ok;
}
