/* From a key to a dataset and its field, or to an attribute. */
#include "formats/modules/hdf5/dataset.h"

#include "formats/modules/hdf5/attributes.h"
#include "formats/modules/hdf5/file.h"
#include "formats/modules/hdf5/library.h"
#include "formats/modules/hdf5/matlab.h"
#include "formats/modules/hdf5/storage.h"

/* Where a virtual dataset's sources are numbered, the library looks so far beyond one that is lost, which then shows.
 */
enum { LONGEST_GAP_IN_SOURCES = 100 };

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

static bool refuse_key(const cv_dataset *d, const cv_input *input, cv_error *err)
{
    cv_names keys = {0};
    if (cv_hdf5_file_list(d->file, d->is_matlab, &keys, err))
        cv_input_refuse_key(input, &keys, err);
    else
        cv_error_prefix(err, "%s", input->path);

    cv_names_free(&keys);
    return false;
}

static bool open_file(cv_dataset *d, const cv_input *input, cv_error *err)
{
    d->file = cv_hdf5_file_open(cv_input_path(input).text, input->path, err);
    if (d->file < 0)
        return false;

    d->access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_virtual_printf_gap(d->access, LONGEST_GAP_IN_SOURCES);
    return true;
}

/* Cuts the last part off a path. False if it has only one. */
static bool cut_last_part(char *path)
{
    for (size_t at = strlen(path); at > 1; at--) {
        if (strchr("./", path[at - 1])) {
            path[at - 1] = '\0';
            return true;
        }
    }
    return false;
}

/* Opens the longest start of `path` that names an object, and cuts the rest off. */
static bool open_object(cv_dataset *d, const cv_input *input, char *path, cv_error *err)
{
    do {
        d->dataset = cv_hdf5_object_open(d->file, path, d->access, err);
        if (d->dataset >= 0)
            return true;

        if (H5Lexists(d->file, path, d->access) > 0) {
            cv_error_prefix(err, "%s", input->path);
            return false;
        }
    } while (cut_last_part(path));
    return refuse_key(d, input, err);
}

static bool open_attribute(cv_dataset *d, const cv_input *input, const char *field, cv_error *err)
{
    if (*field)
        return refuse_key(d, input, err);
    d->attribute = cv_attribute_open(d->dataset, input, err);
    if (d->attribute < 0)
        return false;

    d->is_matlab = false; /* which says how its datasets are stored */
    d->space = H5Aget_space(d->attribute);
    d->type = H5Aget_type(d->attribute);
    if (!cv_field_select(&d->field, &d->type, "", &d->base.arena))
        return cv_dataset_refuse(d, "is an attribute of records, which cannot be read", err);
    return true;
}

static bool open_field(cv_dataset *d, const cv_input *input, const char *path, const char *field, cv_error *err)
{
    if (!*field && cv_matlab_is_sparse(d->dataset))
        return cv_dataset_refuse(d, "is a group, a struct or a sparse matrix, not a full array", err);
    if (H5Iget_type(d->dataset) != H5I_DATASET)
        return refuse_key(d, input, err);

    /* The library would look for external storage in the current folder. It takes another only as it opens a dataset.
     */
    cv_path folder = cv_path_parent(cv_hdf5_path_of(d->dataset).text);
    if (cv_storage_is_in(d->dataset, folder.text)) {
        H5Oclose(d->dataset);
        H5Pset_efile_prefix(d->access, folder.text);
        d->dataset = H5Dopen2(d->file, path, d->access);
    }

    d->space = H5Dget_space(d->dataset);
    d->type = H5Dget_type(d->dataset);
    if (!cv_field_select(&d->field, &d->type, field, &d->base.arena))
        return refuse_key(d, input, err);
    return true;
}

static bool open_handles(cv_dataset *d, const cv_input *input, cv_error *err)
{
    const char *key = input->request.key ? input->request.key : "/";
    char *path = cv_arena_format(&d->base.arena, err, "%s", key);
    if (!path)
        return false;
    if (d->is_matlab)
        cv_matlab_key_to_path(path);
    if (!open_object(d, input, path, err))
        return false;

    const char *rest = key + strlen(path);
    const char *field = *rest ? rest + 1 : rest;
    if (input->request.attribute)
        return open_attribute(d, input, field, err);
    return open_field(d, input, path, field, err);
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
    if (ndim < 0 || ndim + d->field.shape.ndim > CV_MAX_AXES || H5Sget_simple_extent_type(d->space) == H5S_NULL)
        return cv_dataset_refuse(d, "has no shape, or too many axes", err);

    bool is_empty = d->is_matlab && cv_matlab_is_empty(d->dataset);
    d->stored.ndim = ndim;
    for (int axis = 0; axis < ndim; axis++)
        d->stored.dim[axis] = is_empty ? 0 : (int64_t)sizes[axis];

    cv_shape shape = d->stored;
    for (int axis = 0; axis < d->field.shape.ndim; axis++)
        shape.dim[shape.ndim++] = d->field.shape.dim[axis];

    if (d->is_matlab)
        return cv_array_set_shape(&d->base, reversed(shape), CV_FIRST_AXIS_FASTEST, err);
    return cv_array_set_shape(&d->base, shape, CV_LAST_AXIS_FASTEST, err);
}

bool cv_dataset_open(cv_dataset *d, const cv_input *input, cv_error *err)
{
    const cv_request *request = &input->request;
    d->is_matlab = cv_matlab_wrote(input);
    d->key = cv_arena_format(&d->base.arena, err, "%s", request->attribute ? request->attribute : request->key);
    if (!d->key)
        return false;

    if (!open_file(d, input, err))
        return false;
    if (!open_handles(d, input, err))
        return false;

    /* This comes first, since a damaged source can leave a virtual dataset with no shape. */
    if (!d->attribute && !cv_storage_check(&d->base, d->dataset, d->access, &d->has_resized_chunks, err)) {
        cv_error_prefix(err, "%s: '%s'", input->path, d->key);
        return false;
    }
    return read_shape(d, err);
}

void cv_dataset_close(const cv_dataset *d)
{
    const hid_t handles[] = {d->memory_type, d->type, d->space, d->attribute, d->dataset, d->access, d->file};
    for (int i = 0; i < CV_COUNT(handles); i++)
        if (handles[i] > 0)
            H5Idec_ref(handles[i]);
}
