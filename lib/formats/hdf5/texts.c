#include "formats/hdf5/dataset.h"

enum { MOST_TEXT_BYTES = 1 << 30 };

cv_short_text cv_matlab_class(hid_t object)
{
    cv_short_text name = {""};
    hid_t attribute = H5Aexists(object, "MATLAB_class") > 0 ? H5Aopen(object, "MATLAB_class", H5P_DEFAULT) : -1;
    if (attribute < 0)
        return name;
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    if (H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1 &&
        H5Tget_size(type) < sizeof name.text) {
        char *held = NULL;
        if (H5Tis_variable_str(type) <= 0)
            H5Aread(attribute, type, name.text);
        else if (H5Aread(attribute, type, &held) >= 0 && held)
            memcpy(name.text, held, strnlen(held, sizeof name.text - 1));
        H5free_memory(held);
    }
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return name;
}

/* The caller frees it. */
static void *read_all(const cv_dataset *d, hid_t dataset, hid_t type, int64_t count, cv_error *err)
{
    size_t size = H5Tget_size(type);
    if (count < 0 || !size || (size_t)count > MOST_TEXT_BYTES / size) {
        cv_dataset_refuse(d, false, "is over the limit of 1 GB of text", err);
        return NULL;
    }
    void *all = cv_alloc(count, size, err);
    if (!all || H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all) >= 0)
        return all;
    cv_dataset_refuse(d, true, "cannot be read", err);
    free(all);
    return NULL;
}

static bool read_strings(cv_dataset *d, int64_t count, cv_error *err)
{
    bool is_variable = H5Tis_variable_str(d->type) > 0;
    size_t size = H5Tget_size(d->type);
    char *all = read_all(d, d->dataset, d->type, count, err);
    bool ok = all && cv_array_hold(&d->base, err);
    for (int64_t i = 0; all && i < count; i++) {
        char *text = is_variable ? ((char **)all)[i] : all + i * size;
        ok = ok && cv_array_set_text(&d->base, i, text ? text : "", is_variable ? MOST_TEXT_BYTES : size, err);
        if (is_variable)
            H5free_memory(text);
    }
    free(all);
    return ok;
}

/* Each row is a text. */
static bool read_char_matrix(cv_dataset *d, int64_t count, cv_error *err)
{
    int64_t rows = d->base.shape.ndim ? d->base.shape.dim[0] : 1;
    uint16_t *units = read_all(d, d->dataset, H5T_NATIVE_UINT16, count, err);
    bool ok = units && cv_array_set_shape(&d->base, (cv_shape){1, {rows}}, false, err) && cv_array_hold(&d->base, err);
    for (int64_t i = 0; ok && i < rows; i++)
        ok = cv_array_set_wide_text(&d->base, i, units + i, 2, count / rows, rows, err);
    free(units);
    return ok;
}

static bool read_cell(cv_dataset *d, int64_t index, const hobj_ref_t *reference, cv_error *err)
{
    hid_t cell = H5Rdereference2(d->file, H5P_DEFAULT, H5R_OBJECT, reference);
    bool is_text = cell >= 0 && cv_equal(cv_matlab_class(cell).text, "char") && H5Aexists(cell, "MATLAB_empty") <= 0;
    hid_t space = is_text ? H5Dget_space(cell) : -1;
    int64_t length = is_text ? H5Sget_simple_extent_npoints(space) : 0;
    uint16_t *units = is_text ? read_all(d, cell, H5T_NATIVE_UINT16, length, err) : NULL;
    bool ok = units && cv_array_set_wide_text(&d->base, index, units, 2, length, 1, err);
    if (!is_text)
        cv_dataset_refuse(d, false, "is a cell array of other things than texts; make it one array with cat", err);
    free(units);
    if (space >= 0)
        H5Sclose(space);
    if (cell >= 0)
        H5Oclose(cell);
    return ok;
}

bool cv_dataset_read_texts(cv_dataset *d, cv_error *err)
{
    int64_t count = cv_shape_count(d->stored);
    if (H5Tget_class(d->type) == H5T_STRING)
        return read_strings(d, count, err);
    if (H5Tget_class(d->type) != H5T_REFERENCE)
        return read_char_matrix(d, count, err);
    hobj_ref_t *references = read_all(d, d->dataset, H5T_STD_REF_OBJ, count, err);
    bool ok = references && cv_array_hold(&d->base, err);
    for (int64_t i = 0; ok && i < count; i++)
        ok = read_cell(d, i, &references[i], err);
    free(references);
    return ok;
}
