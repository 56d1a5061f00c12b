/* Has the library convert a dataset's numbers to floats. A complex number is a record of two members. */
#include "formats/modules/hdf5/numbers.h"

#include <stdio.h>

enum {
    LARGEST_NUMBER_BYTES = 16,
    LEAST_PIECE_BYTES = 1 << 20,
    MOST_PIECE_BYTES = 128 << 20,
    MOST_CHUNKS_IN_A_ROW = 4, /* for rows to be read on demand */
};

static bool is_number(hid_t type)
{
    H5T_class_t kind = H5Tget_class(type);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM)
        return false;

    size_t size = H5Tget_size(type);
    return size <= LARGEST_NUMBER_BYTES && H5Tget_precision(type) <= 8 * size;
}

static const char *kind_name(hid_t type)
{
    H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_FLOAT)
        return "float";
    if (kind == H5T_ENUM)
        return "enum";
    return H5Tget_sign(type) == H5T_SGN_NONE ? "uint" : "int";
}

/* An enum, such as h5py's bool, holds codes and not amounts. */
static cv_encoding encoding_of(hid_t type)
{
    H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_FLOAT)
        return CV_ENCODING_FLOAT;
    if (kind == H5T_ENUM)
        return CV_ENCODING_NONE;
    return H5Tget_sign(type) == H5T_SGN_NONE ? CV_ENCODING_UNSIGNED : CV_ENCODING_SIGNED;
}

/* False if the type is no number. */
static bool name_element(cv_array *array, hid_t type)
{
    if (!is_number(type))
        return false;

    uint8_t bits = 8 * H5Tget_size(type);
    array->traits.encoding = encoding_of(type);
    array->traits.bits = bits;
    snprintf(array->element, sizeof array->element, "%s%s%d", array->is_complex ? "complex " : "", kind_name(type),
             bits);
    return true;
}

/* The library matches members by name, so the memory type has the file's names, at the places that are wanted. */
static bool add_part(cv_dataset *d, hid_t pair, unsigned member, size_t offset)
{
    hid_t type = H5Tget_member_type(d->type, member);
    char *name = H5Tget_member_name(d->type, member);
    bool ok = name_element(&d->base, type) && H5Tinsert(pair, name, offset, H5T_NATIVE_FLOAT) >= 0;
    H5free_memory(name);
    H5Tclose(type);
    return ok;
}

static bool set_complex_type(cv_dataset *d, int real_member)
{
    d->base.is_complex = true;
    hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * sizeof(float));

    bool ok = true;
    for (int member = 0; ok && member < 2; member++)
        ok = add_part(d, pair, member, member == real_member ? 0 : sizeof(float));
    if (ok)
        d->memory_type = cv_field_wrap(&d->field, pair);

    H5Tclose(pair);
    return ok;
}

static bool set_type(cv_dataset *d)
{
    int real_member = cv_field_real_member(d->type);
    if (real_member >= 0)
        return set_complex_type(d, real_member);

    d->memory_type = cv_field_wrap(&d->field, H5T_NATIVE_FLOAT);
    return name_element(&d->base, d->type);
}

/* A band is the rows that one layer of chunks covers. Compressed chunks are decoded in whole bands, so that each is
 * decoded once. So are chunks that cut a row into many short stretches. Anything else needs no piece, and gets 0. */
static int64_t choose_piece(const cv_dataset *d, hid_t creation)
{
    hsize_t chunk[CV_MAX_AXES] = {0};
    if (H5Pget_layout(creation) != H5D_CHUNKED || cv_shape_count(d->stored) == 0)
        return 0;
    if (H5Pget_chunk(creation, CV_MAX_AXES, chunk) <= 0)
        return 0;

    int64_t chunks_in_a_row = 1;
    for (int axis = 1; axis < d->stored.ndim; axis++)
        chunks_in_a_row *= cv_ceil_div(d->stored.dim[axis], cv_max(1, (int64_t)chunk[axis]));
    bool is_compressed = H5Pget_nfilters(creation) > 0;
    if (!is_compressed && chunks_in_a_row <= MOST_CHUNKS_IN_A_ROW)
        return 0;

    int64_t rows_in_a_band = cv_max(1, cv_min((int64_t)chunk[0], d->stored.dim[0]));
    int64_t band = rows_in_a_band * cv_shape_count(cv_shape_without(d->stored, 0)) * cv_shape_count(d->field.shape);
    int64_t element_bytes = (int64_t)cv_array_element_bytes(&d->base);
    return cv_min(cv_round_up(LEAST_PIECE_BYTES / element_bytes, band), MOST_PIECE_BYTES / element_bytes);
}

static bool hold_attribute(cv_dataset *d, cv_error *err)
{
    float *numbers = cv_array_hold(&d->base, err);
    if (!numbers)
        return false;

    if (H5Aread(d->attribute, d->memory_type, numbers) < 0)
        return cv_dataset_refuse_with_reason(d, "cannot be read", err);
    return true;
}

bool cv_dataset_prepare_numbers(cv_dataset *d, cv_error *err)
{
    if (!set_type(d))
        return cv_dataset_refuse(d, "holds neither numbers nor texts, but lists of different lengths or the like", err);
    if (d->attribute)
        return hold_attribute(d, err);

    hid_t creation = H5Dget_create_plist(d->dataset);
    d->base.piece = choose_piece(d, creation);
    H5Pclose(creation);

    /* The library reads only whole records. */
    int64_t per_record = cv_shape_count(d->field.shape);
    if (per_record > 1)
        d->base.piece = cv_round_up(cv_max(d->base.piece, LEAST_PIECE_BYTES / sizeof(float)), per_record);
    return true;
}

typedef struct {
    hsize_t start[CV_MAX_AXES];
    hsize_t sizes[CV_MAX_AXES];
    int64_t count;
} box;

/* The library reads boxes, not stretches. This is the largest that starts at element `first` and lies within the next
 * `most`. It can grow along an axis only if it spans all of the faster ones. */
static box largest_box(const cv_shape *shape, int64_t first, int64_t most)
{
    box found = {.count = 1};
    bool can_grow = true;
    int64_t rest = first;
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        int64_t length = shape->dim[axis];
        int64_t start = rest % length;
        int64_t size = can_grow ? cv_min(length - start, most / found.count) : 1;

        found.start[axis] = start;
        found.sizes[axis] = size;
        found.count *= size;
        if (size < length)
            can_grow = false;
        rest /= length;
    }
    return found;
}

static bool read_box(const cv_dataset *d, const box *wanted, float *out, cv_error *err)
{
    if (d->stored.ndim > 0)
        H5Sselect_hyperslab(d->space, H5S_SELECT_SET, wanted->start, NULL, wanted->sizes, NULL);

    hid_t memory_space = H5Screate_simple(d->stored.ndim, wanted->sizes, NULL);
    bool ok = H5Dread(d->dataset, d->memory_type, memory_space, d->space, H5P_DEFAULT, out) >= 0;
    if (!ok)
        cv_dataset_refuse_with_reason(d, "cannot be read", err);

    H5Sclose(memory_space);
    return ok;
}

bool cv_dataset_read_numbers(const cv_dataset *d, int64_t first, int64_t count, float *out, cv_error *err)
{
    int64_t per_record = cv_shape_count(d->field.shape);
    int64_t done = 0;
    while (done < count) {
        box next = largest_box(&d->stored, (first + done) / per_record, (count - done) / per_record);
        if (!read_box(d, &next, out + done * cv_array_floats_per_element(&d->base), err))
            return false;
        done += next.count * per_record;
    }
    return true;
}
