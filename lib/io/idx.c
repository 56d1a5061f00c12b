/* IDX, the format of MNIST: two zero bytes, a type, a rank, and then sizes and numbers, all big-endian. */
#include "io/formats.h"

static const struct {
    char kind;
    int size;
} types[16] = {[8] = {'u', 1}, [9] = {'i', 1}, [11] = {'i', 2}, [12] = {'i', 4}, [13] = {'f', 4}, [14] = {'f', 8}};

static bool idx_recognises(const unsigned char magic[CV_MAGIC_BYTES])
{
    return !magic[0] && !magic[1] && magic[2] < CV_COUNT(types) && types[magic[2]].size && magic[3] >= 1 &&
           magic[3] <= CV_MAX_RANK;
}

static cv_array *idx_open(const cv_input *input, cv_error *err)
{
    unsigned char header[CV_MAGIC_BYTES + 4 * CV_MAX_RANK] = {0};
    if (!cv_fd_read_at(input->fd, header, 4, 0) || !idx_recognises(header) ||
        !cv_fd_read_at(input->fd, header + 4, (size_t)4 * header[3], 4)) {
        cv_refuse(err, "%s: the IDX header is cut short", input->path);
        return NULL;
    }
    cv_plain_layout layout = {"IDX",
                              types[header[2]].kind,
                              types[header[2]].size,
                              .is_big_endian = true,
                              .shape.rank = header[3],
                              .offset = 4 + 4 * header[3]};
    for (int i = 0; i < 4 * layout.shape.rank; i++)
        layout.shape.dim[i / 4] = layout.shape.dim[i / 4] << 8 | header[4 + i];
    return cv_plain_open(input, &layout, err);
}

const cv_format_def cv_format_idx = {.recognises = idx_recognises, .open = idx_open};
