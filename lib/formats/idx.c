/* IDX, the format of MNIST: two zero bytes, a type, a rank, and then sizes and numbers, all big-endian. */
#include "formats/format.h"

static const struct {
    char kind;
    int size;
} types[16] = {[8] = {'u', 1}, [9] = {'i', 1}, [11] = {'i', 2}, [12] = {'i', 4}, [13] = {'f', 4}, [14] = {'f', 8}};

static bool idx_recognises(const cv_input *input)
{
    const unsigned char *magic = input->magic;
    return !magic[0] && !magic[1] && magic[2] < CV_COUNT(types) && types[magic[2]].size && magic[3] >= 1 &&
           magic[3] <= CV_MAX_AXES;
}

static cv_array *idx_open(const cv_input *input, cv_error *err)
{
    const unsigned char *header = input->magic;
    cv_plain_layout layout = {types[header[2]].kind, types[header[2]].size, .is_big_endian = true,
                              .shape.ndim = header[3], .offset = 4 + 4 * header[3]};
    if (input->size < layout.offset)
        return cv_no_array(input, err, "the IDX header is cut short");
    for (int i = 0; i < 4 * layout.shape.ndim; i++)
        layout.shape.dim[i / 4] = layout.shape.dim[i / 4] << 8 | header[4 + i];
    return cv_plain_open(input, &layout, err);
}

const cv_format_def cv_format_idx = {"IDX", .recognises = idx_recognises, .open = idx_open};
