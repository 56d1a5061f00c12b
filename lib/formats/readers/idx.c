/* IDX, the format of MNIST: two zero bytes, a code for the type, the number of axes, their sizes in four bytes each,
 * and the numbers. All is big-endian. */
#include "formats/format.h"
#include "formats/plain/plain.h"

enum { TYPE_AT = 2, NDIM_AT = 3, SIZES_AT = 4, SIZE_BYTES = 4 };

static const cv_number_type types[] = {
    [0x08] = {CV_NUMBER_UINT, 1}, [0x09] = {CV_NUMBER_INT, 1},   [0x0b] = {CV_NUMBER_INT, 2},
    [0x0c] = {CV_NUMBER_INT, 4},  [0x0d] = {CV_NUMBER_FLOAT, 4}, [0x0e] = {CV_NUMBER_FLOAT, 8},
};

static bool idx_recognises(const cv_input *input)
{
    const unsigned char *header = input->magic;
    bool starts_with_zeros = header[0] == 0 && header[1] == 0;
    bool has_type = header[TYPE_AT] < CV_COUNT(types) && types[header[TYPE_AT]].size > 0;
    bool has_axes = header[NDIM_AT] >= 1 && header[NDIM_AT] <= CV_MAX_AXES;
    return starts_with_zeros && has_type && has_axes;
}

static int64_t parse_size(const unsigned char *bytes)
{
    int64_t size = 0;
    for (int i = 0; i < SIZE_BYTES; i++)
        size = (size << 8) | bytes[i];
    return size;
}

static cv_array *idx_open(const cv_input *input, cv_error *err)
{
    const unsigned char *header = input->magic;
    int ndim = header[NDIM_AT];

    cv_plain_layout layout = {.type = types[header[TYPE_AT]], .offset = SIZES_AT + ndim * SIZE_BYTES};
    layout.type.is_big_endian = true;
    if (input->size < layout.offset)
        return cv_no_array(input, err, "the IDX header is cut short");

    layout.shape.ndim = ndim;
    for (int axis = 0; axis < ndim; axis++)
        layout.shape.dim[axis] = parse_size(header + SIZES_AT + axis * SIZE_BYTES);
    return cv_plain_open(input, &layout, err);
}

const cv_format_def cv_format_idx = {
    .name = "IDX",
    .listed_as = "IDX",
    .evidence = CV_TOLD_BY_WEAK_SIGNATURE,
    .recognises = idx_recognises,
    .open = idx_open,
};
