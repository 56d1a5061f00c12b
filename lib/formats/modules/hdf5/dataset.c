/* Opens a dataset, and checks that it has a shape which its file can hold. */
#include "formats/modules/hdf5/dataset.h"

#include "formats/modules/hdf5/file.h"
#include "formats/modules/hdf5/library.h"
#include "formats/modules/hdf5/matlab.h"

enum {
    BEST_COMPRESSION = 1100, /* deflate packs by at most 1032 to 1 */
    MOST_UNWRITTEN_BYTES = 1 << 24,
};

bool cv_dataset_refuse(const cv_dataset *d, const char *problem, cv_error *err)
{
    return cv_refuse(err, "%s: '%s' %s", d->base.path, d->key, problem);
}

bool cv_dataset_refuse_with_reason(const cv_dataset *d, const char *problem, cv_error *err)
{
    cv_dataset_refuse(d, problem, err);
    cv_error_append(err, "%s", cv_hdf5_reason().text);
    return false;
}

static bool open_handles(cv_dataset *d, cv_error *err)
{
    char *path = cv_arena_format(&d->base.arena, err, "%s", d->key);
    if (!path)
        return false;
    if (d->is_matlab)
        cv_matlab_key_to_path(path);

    d->dataset = H5Oopen(d->file, path, H5P_DEFAULT);
    if (d->dataset < 0)
        return cv_dataset_refuse_with_reason(d, "cannot be opened", err);
    if (H5Iget_type(d->dataset) != H5I_DATASET)
        return cv_dataset_refuse(d, "is a group, a struct or a sparse matrix, not a full array", err);

    d->space = H5Dget_space(d->dataset);
    d->type = H5Dget_type(d->dataset);
    return true;
}

static cv_shape reversed(cv_shape shape)
{
    cv_shape result = {.ndim = shape.ndim};
    for (int axis = 0; axis < shape.ndim; axis++)
        result.dim[axis] = shape.dim[shape.ndim - 1 - axis];
    return result;
}

static bool read_shape(cv_dataset *d, cv_error *err)
{
    hsize_t sizes[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_dims(d->space, sizes, NULL);
    if (ndim < 0 || ndim > CV_MAX_AXES || H5Sget_simple_extent_type(d->space) == H5S_NULL)
        return cv_dataset_refuse(d, "has no shape, or too many axes", err);

    bool is_empty = d->is_matlab && cv_matlab_is_empty(d->dataset);
    d->stored.ndim = ndim;
    for (int axis = 0; axis < ndim; axis++)
        d->stored.dim[axis] = is_empty ? 0 : (int64_t)sizes[axis];

    if (d->is_matlab)
        return cv_array_set_shape(&d->base, reversed(d->stored), CV_FIRST_AXIS_FASTEST, err);
    return cv_array_set_shape(&d->base, d->stored, CV_LAST_AXIS_FASTEST, err);
}

static bool is_stored_elsewhere(const cv_dataset *d)
{
    hid_t creation = H5Dget_create_plist(d->dataset);
    bool is_elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
    H5Pclose(creation);
    return is_elsewhere;
}

/* Unwritten chunks read as zeros, so a small file can claim any size. */
static bool check_storage(const cv_dataset *d, cv_error *err)
{
    if (is_stored_elsewhere(d))
        return true;

    double claimed = (double)cv_shape_count(d->stored) * (double)H5Tget_size(d->type);
    double credible = BEST_COMPRESSION * (double)H5Dget_storage_size(d->dataset) + MOST_UNWRITTEN_BYTES;
    if (claimed > credible)
        return cv_dataset_refuse(d, "claims far more than the file holds; it was not written in full", err);
    return true;
}

bool cv_dataset_open(cv_dataset *d, const cv_input *input, cv_error *err)
{
    d->is_matlab = cv_matlab_wrote(input);
    d->key = cv_arena_format(&d->base.arena, err, "%s", input->request.key);
    if (!d->key)
        return false;

    d->file = cv_hdf5_file_open(input, err);
    if (d->file < 0)
        return false;
    if (!open_handles(d, err))
        return false;
    if (!read_shape(d, err))
        return false;
    return check_storage(d, err);
}

void cv_dataset_close(const cv_dataset *d)
{
    const hid_t handles[] = {d->memory_type, d->type, d->space, d->dataset, d->file};
    for (int i = 0; i < CV_COUNT(handles); i++)
        if (handles[i] > 0)
            H5Idec_ref(handles[i]);
}
