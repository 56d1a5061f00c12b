/* Reads texts. MATLAB stores them as UTF-16, and a cell array as references to other datasets. */
#include "formats/modules/hdf5/texts.h"

#include "formats/modules/hdf5/matlab.h"

#include <stdlib.h>

enum { MOST_TEXT_BYTES = 1 << 30 };

static bool is_char_matrix(hid_t object)
{
    return cv_equal(cv_matlab_class(object).text, "char");
}

bool cv_dataset_holds_texts(const cv_dataset *d)
{
    H5T_class_t kind = H5Tget_class(d->type);
    if (kind == H5T_STRING)
        return true;
    return d->is_matlab && (kind == H5T_REFERENCE || is_char_matrix(d->dataset));
}

static bool read_into(const cv_dataset *d, hid_t dataset, hid_t type, void *elements, cv_error *err)
{
    hid_t wrapped = cv_field_wrap(&d->field, type);
    herr_t status;
    if (d->attribute)
        status = H5Aread(d->attribute, wrapped, elements);
    else
        status = H5Dread(dataset, wrapped, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements);

    if (status < 0)
        cv_dataset_refuse_with_reason(d, "cannot be read", err);
    H5Tclose(wrapped);
    return status >= 0;
}

/* All `count` elements of `dataset`, for the caller to free. */
static void *read_all(const cv_dataset *d, hid_t dataset, hid_t type, int64_t count, cv_error *err)
{
    size_t size = H5Tget_size(type);
    if (count < 0 || size == 0 || (size_t)count > MOST_TEXT_BYTES / size) {
        cv_dataset_refuse(d, "is over the limit of 1 GB of text", err);
        return NULL;
    }
    void *elements = cv_alloc(count, size, err);
    if (!elements)
        return NULL;

    if (!read_into(d, dataset, type, elements, err)) {
        free(elements);
        return NULL;
    }
    return elements;
}

static bool hold_fixed_strings(cv_array *array, const char *strings, size_t width, int64_t count, cv_error *err)
{
    if (!cv_array_hold(array, err))
        return false;

    for (int64_t i = 0; i < count; i++)
        if (!cv_array_set_text(array, i, strings + i * width, width, err))
            return false;
    return true;
}

static bool read_fixed_strings(cv_dataset *d, int64_t count, cv_error *err)
{
    char *strings = read_all(d, d->dataset, d->type, count, err);
    if (!strings)
        return false;

    bool ok = hold_fixed_strings(&d->base, strings, H5Tget_size(d->type), count, err);
    free(strings);
    return ok;
}

static bool hold_variable_strings(cv_array *array, char *const *strings, int64_t count, cv_error *err)
{
    if (!cv_array_hold(array, err))
        return false;

    for (int64_t i = 0; i < count; i++) {
        const char *text = strings[i] ? strings[i] : "";
        if (!cv_array_set_text(array, i, text, MOST_TEXT_BYTES, err))
            return false;
    }
    return true;
}

/* The library allocates each string. */
static bool read_variable_strings(cv_dataset *d, int64_t count, cv_error *err)
{
    char **strings = read_all(d, d->dataset, d->type, count, err);
    if (!strings)
        return false;

    bool ok = hold_variable_strings(&d->base, strings, count, err);
    for (int64_t i = 0; i < count; i++)
        H5free_memory(strings[i]);
    free(strings);
    return ok;
}

/* Each row is a text, and the rows are interleaved, since the first axis is the fastest. */
static bool hold_rows(cv_array *array, const uint16_t *units, int64_t count, cv_error *err)
{
    int64_t rows = array->shape.ndim > 0 ? array->shape.dim[0] : 1;
    if (!cv_array_set_shape(array, (cv_shape){1, {rows}}, CV_LAST_AXIS_FASTEST, err))
        return false;
    if (!cv_array_hold(array, err))
        return false;

    for (int64_t row = 0; row < rows; row++) {
        cv_wide_text text = {.units = units + row, .unit_bytes = sizeof *units, .count = count / rows, .stride = rows};
        if (!cv_array_set_wide_text(array, row, text, err))
            return false;
    }
    return true;
}

static bool read_char_matrix(cv_dataset *d, int64_t count, cv_error *err)
{
    uint16_t *units = read_all(d, d->dataset, H5T_NATIVE_UINT16, count, err);
    if (!units)
        return false;

    bool ok = hold_rows(&d->base, units, count, err);
    free(units);
    return ok;
}

static bool refuse_cells(const cv_dataset *d, cv_error *err)
{
    return cv_dataset_refuse(d, "is a cell array of other things than texts; make it one array with cat", err);
}

static bool read_cell(cv_dataset *d, int64_t index, hid_t cell, cv_error *err)
{
    if (!is_char_matrix(cell) || cv_matlab_is_empty(cell))
        return refuse_cells(d, err);

    hid_t space = H5Dget_space(cell);
    int64_t length = H5Sget_simple_extent_npoints(space);
    if (space >= 0)
        H5Sclose(space);

    uint16_t *units = read_all(d, cell, H5T_NATIVE_UINT16, length, err);
    if (!units)
        return false;

    cv_wide_text text = {.units = units, .unit_bytes = sizeof *units, .count = length, .stride = 1};
    bool ok = cv_array_set_wide_text(&d->base, index, text, err);
    free(units);
    return ok;
}

static bool hold_cells(cv_dataset *d, const hobj_ref_t *references, int64_t count, cv_error *err)
{
    if (!cv_array_hold(&d->base, err))
        return false;

    for (int64_t i = 0; i < count; i++) {
        hid_t cell = H5Rdereference2(d->file, H5P_DEFAULT, H5R_OBJECT, &references[i]);
        if (cell < 0)
            return refuse_cells(d, err);

        bool is_read = read_cell(d, i, cell, err);
        H5Oclose(cell);
        if (!is_read)
            return false;
    }
    return true;
}

static bool read_cell_array(cv_dataset *d, int64_t count, cv_error *err)
{
    hobj_ref_t *references = read_all(d, d->dataset, H5T_STD_REF_OBJ, count, err);
    if (!references)
        return false;

    bool ok = hold_cells(d, references, count, err);
    free(references);
    return ok;
}

bool cv_dataset_read_texts(cv_dataset *d, cv_error *err)
{
    int64_t count = cv_shape_count(d->base.shape);
    H5T_class_t kind = H5Tget_class(d->type);

    if (kind == H5T_REFERENCE)
        return read_cell_array(d, count, err);
    if (kind != H5T_STRING)
        return read_char_matrix(d, count, err);
    if (H5Tis_variable_str(d->type) > 0)
        return read_variable_strings(d, count, err);
    return read_fixed_strings(d, count, err);
}
