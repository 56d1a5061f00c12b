/* Opening a file as an array, whatever its format. */
#include "io/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static const cv_format_def *const formats[] = {&cv_format_npy, &cv_format_idx, &cv_format_parquet};

static bool is_gzip(const unsigned char *magic)
{
    return magic[0] == 0x1f && magic[1] == 0x8b;
}

static const cv_format_def *recognise(int fd, unsigned char magic[CV_MAGIC_BYTES])
{
    memset(magic, 0, CV_MAGIC_BYTES);
    if (pread(fd, magic, CV_MAGIC_BYTES, 0) < 0) return NULL;
    for (int i = 0; i < CV_COUNT(formats); i++)
        if (formats[i]->recognises(magic)) return formats[i];
    return NULL;
}

cv_file_kind cv_file_kind_of(const char *path)
{
    unsigned char magic[CV_MAGIC_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_array = recognise(fd, magic) || is_gzip(magic);
    if (fd >= 0) close(fd);
    const char *suffix = strrchr(cv_path_name(path), '.');
    /* A header's length, in 8 bytes, and then its JSON. */
    if (cv_equal(suffix, ".safetensors") || (!magic[5] && !magic[7] && magic[8] == '{')) return CV_FILE_SAFETENSORS;
    return is_array ? CV_FILE_ARRAY : CV_FILE_OTHER;
}

static cv_array *open_input(cv_input *input, cv_error *err)
{
    unsigned char magic[CV_MAGIC_BYTES];
    const cv_format_def *format = recognise(input->fd, magic);
    if (is_gzip(magic)) {
        if (!cv_cache_swap(input, "", cv_gzip_decode, err)) return NULL;
        format = recognise(input->fd, magic);
    }
    if (!format)
        cv_refuse(err, "%s: %s", input->path,
                  input->size ? "not a format that can be read; those are .npy, IDX and Parquet" : "the file is empty");
    else if (input->key && !format->has_keys)
        cv_refuse(err, "%s holds one array with no name, so there is no '%s' in it", input->path, input->key);
    else
        return format->open(input, err);
    return NULL;
}

static bool decode_to_npy(const cv_input *input, int to, cv_error *err)
{
    enum { PIECE_FLOATS = 1 << 18 };
    cv_array *array = cv_array_open(input->path, input->key, CV_READ_IN_ORDER, err);
    if (!array) return false;
    int64_t row_floats = cv_array_row_floats(array), step = cv_max(1, PIECE_FLOATS / row_floats);
    float *piece = cv_alloc(step * row_floats, sizeof(float), err);
    bool ok = piece && (cv_npy_write_header(to, array) || cv_cache_write_failed(err));
    for (int64_t row = 0; ok && row < array->rows; row += step) {
        int64_t count = cv_min(step, array->rows - row);
        ok = cv_array_read(array, row, count, piece, err) &&
             (cv_fd_write(to, piece, count * row_floats * sizeof(float)) || cv_cache_write_failed(err));
    }
    free(piece);
    cv_array_close(array);
    return ok;
}

cv_array *cv_array_open(const char *path, const char *key, cv_access access, cv_error *err)
{
    cv_array *array = NULL;
    struct stat status;
    unsigned char magic[CV_MAGIC_BYTES];
    cv_input input = {path, key, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0, false};
    if (input.fd < 0 || fstat(input.fd, &status) != 0) {
        cv_refuse(err, "cannot read %s: %s", path, strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        cv_refuse(err, "%s is %s", path,
                  S_ISDIR(status.st_mode) ? "a folder; name its files with a glob such as *.npy"
                                          : "not a regular file");
    } else if (access == CV_READ_AT_RANDOM && recognise(input.fd, magic) == &cv_format_parquet) {
        if (cv_cache_swap(&input, key ? key : "", decode_to_npy, err)) {
            input.is_decoded = false; /* read by row and not mapped, since shards may add up to more than memory */
            array = cv_format_npy.open(&input, err);
        }
    } else {
        input.size = status.st_size;
        array = open_input(&input, err);
    }
    if (input.fd >= 0) close(input.fd);
    return array;
}

int64_t cv_array_row_floats(const cv_array *array)
{
    return cv_shape_count(array->shape) * (array->is_complex ? 2 : 1);
}

bool cv_array_read(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err)
{
    if (!array->read(array, first, count, out, err)) return false;
    int64_t row_floats = cv_array_row_floats(array);
    for (int64_t row = 0; row < count; row++, out += row_floats) {
        int is_bad = 0;
        for (int64_t i = 0; i < row_floats; i++) is_bad |= !(fabsf(out[i]) < INFINITY);
        if (is_bad)
            return cv_refuse(err, "%s: row %" PRId64 " holds a NaN, an infinity or a number too large for float32",
                             array->path, first + row);
    }
    return true;
}

void cv_array_close(cv_array *array)
{
    if (array) array->close(array);
}
