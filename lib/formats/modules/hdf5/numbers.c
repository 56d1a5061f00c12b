/* Has the library convert a dataset's numbers to floats. A complex number is a record of two members. */
#include "formats/modules/hdf5/numbers.h"

#include <stdio.h>
#include <strings.h>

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

static bool are_real_and_imaginary(const char *first, const char *second)
{
    static const struct {
        const char *real, *imaginary;
    } pairs[] = {{"r", "i"}, {"re", "im"}, {"real", "imag"}};

    for (int i = 0; i < CV_COUNT(pairs); i++)
        if (strcasecmp(first, pairs[i].real) == 0 && strcasecmp(second, pairs[i].imaginary) == 0)
            return true;
    return false;
}

/* The library matches members by name, so the memory type has the file's names, at the places that are wanted. */
static bool add_part(cv_dataset *d, unsigned member, const char *name, bool is_real)
{
    hid_t type = H5Tget_member_type(d->type, member);
    bool is_named = name_element(&d->base, type);
    H5Tclose(type);
    if (!is_named)
        return false;

    size_t offset = is_real ? 0 : sizeof(float);
    return H5Tinsert(d->memory_type, name, offset, H5T_NATIVE_FLOAT) >= 0;
}

static bool add_parts(cv_dataset *d, const char *first, const char *second)
{
    bool is_real_first = are_real_and_imaginary(first, second);
    if (!is_real_first && !are_real_and_imaginary(second, first))
        return false;

    d->base.is_complex = true;
    d->memory_type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(float));
    if (!add_part(d, 0, first, is_real_first))
        return false;
    return add_part(d, 1, second, !is_real_first);
}

static bool set_complex_type(cv_dataset *d)
{
    if (H5Tget_nmembers(d->type) != 2)
        return false;

    char *first = H5Tget_member_name(d->type, 0);
    char *second = H5Tget_member_name(d->type, 1);
    bool is_complex = false;
    if (first && second)
        is_complex = add_parts(d, first, second);

    H5free_memory(first);
    H5free_memory(second);
    return is_complex;
}

static bool set_type(cv_dataset *d)
{
    if (H5Tget_class(d->type) == H5T_COMPOUND)
        return set_complex_type(d);

    d->memory_type = H5Tcopy(H5T_NATIVE_FLOAT);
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
    int64_t band = rows_in_a_band * cv_shape_count(cv_shape_without(d->stored, 0));
    int64_t element_bytes = (int64_t)cv_array_element_bytes(&d->base);
    return cv_min(cv_round_up(LEAST_PIECE_BYTES / element_bytes, band), MOST_PIECE_BYTES / element_bytes);
}

bool cv_dataset_prepare_numbers(cv_dataset *d, cv_error *err)
{
    if (!set_type(d))
        return cv_dataset_refuse(
            d, "holds records or lists; those that can be read are complex numbers as {r, i}, {re, im} or {real, imag}",
            err);

    hid_t creation = H5Dget_create_plist(d->dataset);
    d->base.piece = choose_piece(d, creation);
    H5Pclose(creation);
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
    int64_t done = 0;
    while (done < count) {
        box next = largest_box(&d->stored, first + done, count - done);
        if (!read_box(d, &next, out + done * cv_array_floats_per_element(&d->base), err))
            return false;
        done += next.count;
    }
    return true;
}
