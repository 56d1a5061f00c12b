/* Writing the files that the program is given, and reading any file back. */
#include "support/files.h"
#include "formats/formats.h"

#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

void write_bytes(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file, "cannot write %s", path);

    size_t written = fwrite(data, 1, size, file);
    bool is_closed = fclose(file) == 0;
    ck_assert(written == size && is_closed);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

const char *read_file(const char *path, size_t *size)
{
    cv_error err;
    size_t length = 0;
    char *data = cv_file_read(path, INT32_MAX, &length, &err);
    assert_ok(data, err);

    const char *copy = memcpy(scratch(length + 1), data, length);
    free(data);
    if (size)
        *size = length;
    return copy;
}

bool same_file(const char *a, const char *b)
{
    size_t a_size, b_size;
    const char *a_data = read_file(a, &a_size);
    const char *b_data = read_file(b, &b_size);
    return a_size == b_size && memcmp(a_data, b_data, a_size) == 0;
}

void cut_file(const char *path, size_t bytes)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    ck_assert_int_eq(truncate(path, status.st_size - (off_t)bytes), 0);
}

void flip_bit(const char *path, long offset)
{
    size_t size;
    char *bytes = (char *)read_file(path, &size);
    if (offset < 0)
        offset += (long)size;

    bytes[offset] ^= 1;
    write_bytes(path, bytes, size);
}

void replace_in_file(const char *path, const char *old, const char *new)
{
    size_t size;
    const char *bytes = read_file(path, &size);
    const char *found = memmem(bytes, size, old, strlen(old));
    ck_assert_msg(found, "'%s' is not in %s", old, path);

    const char *rest = found + strlen(old);
    char *edited = scratch(size + strlen(new));
    char *end = mempcpy(edited, bytes, found - bytes);
    end = mempcpy(end, new, strlen(new));
    end = mempcpy(end, rest, bytes + size - rest);
    write_bytes(path, edited, end - edited);
}

void make_folder(const char *path)
{
    cv_error err;
    assert_ok(cv_folder_make(path, &err), err);
}

const char *current_folder(void)
{
    const char *path = getcwd(scratch(PATH_MAX), PATH_MAX);
    ck_assert_ptr_nonnull(path);
    return path;
}

text_list matching_paths(const char *pattern)
{
    glob_t found;
    ck_assert_msg(glob(pattern, GLOB_BRACE, NULL, &found) == 0, "nothing matches %s", pattern);

    text_list paths = {.count = (int)found.gl_pathc};
    paths.items = scratch(paths.count * sizeof *paths.items);
    for (int k = 0; k < paths.count; k++)
        paths.items[k] = text_of("%s", found.gl_pathv[k]);

    globfree(&found);
    return paths;
}

/* Version 1.0 of the format: the magic word, the version, the header's length in two bytes, the header, the data. */
void write_npy(const char *path, const char *type, const char *shape, const void *data, size_t bytes)
{
    const char *header = text_of("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", type, shape);
    size_t header_length = strlen(header);
    const char preamble[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)header_length, 0};

    size_t size = sizeof preamble + header_length + bytes;
    char *file = scratch(size);
    char *end = mempcpy(file, preamble, sizeof preamble);
    end = mempcpy(end, header, header_length);
    memcpy(end, data, bytes);
    write_bytes(path, file, size);
}

size_t count_elements(const char *shape)
{
    size_t count = 1;
    for (char *at = strpbrk(shape, "0123456789"); at; at = strpbrk(at, "0123456789"))
        count *= strtoul(at, &at, 10);
    return count;
}

void write_array(const char *path, const char *type, const char *shape, const void *data)
{
    size_t element_bytes = strtoul(type + strlen("<f"), NULL, 10);
    write_npy(path, type, shape, data, count_elements(shape) * element_bytes);
}

static void make_folder_of(const char *path)
{
    int length = (int)(cv_path_name(path) - path);
    if (length > 0)
        make_folder(text_of("%.*s", length, path));
}

void write_counting(const char *path, const char *shape, int first)
{
    size_t count = count_elements(shape);
    float *numbers = scratch(count * sizeof(float));
    for (size_t k = 0; k < count; k++)
        numbers[k] = (float)first + (float)k;

    make_folder_of(path);
    write_array(path, "<f4", shape, numbers);
}

void write_drawn(const char *path, const char *type, const char *shape)
{
    size_t parts = cv_equal(type, "<c8") ? 2 : 1;
    make_folder_of(path);
    write_array(path, type, shape, draw_normals(count_elements(shape) * parts));
}

void write_shards(const int *sizes, int count)
{
    enum { FEATURES = 4, CLASSES = 3 };

    for (int shard = 0; shard < count; shard++) {
        size_t rows = sizes[shard];
        const float *x = draw_normals(rows * FEATURES * 2);
        uint8_t *y = scratch(rows);
        for (size_t row = 0; row < rows; row++)
            y[row] = (uint8_t)draw_between(0, CLASSES - 1);

        write_array(text_of("x%d.npy", shard), "<c8", text_of("(%zu, %d)", rows, FEATURES), x);
        write_array(text_of("y%d.npy", shard), "|u1", text_of("(%zu,)", rows), y);
    }
}

void write_weight(const char *path, const char *name, const char *dtype, cv_shape shape, const void *data)
{
    size_t element_bytes = cv_equal(dtype, "F32") ? sizeof(float) : sizeof(float complex);
    cv_stored_tensor tensor = {
        .name = name,
        .dtype = dtype,
        .shape = shape,
        .data = data,
        .bytes = cv_shape_count(shape) * element_bytes,
    };

    cv_error err;
    assert_ok(cv_safetensors_write(path, &(cv_safetensors){.tensors = &tensor, .tensor_count = 1}, &err), err);
}

void write_polsarpro(const char *folder, char matrix, int height, int width, const float *numbers)
{
    const char *const entries[] = {"11", "12_real", "12_imag", "13_real", "13_imag", "22", "23_real", "23_imag", "33"};
    size_t pixels = (size_t)height * width;

    make_folder(folder);
    write_file(text_of("%s/config.txt", folder), text_of("Nrow\n%d\n---------\nNcol\n%d\n", height, width));
    for (int k = 0; k < CV_COUNT(entries); k++)
        write_bytes(text_of("%s/%c%s.bin", folder, matrix, entries[k]), numbers + k * pixels, pixels * sizeof(float));
}

void write_classifier(void)
{
    write_file("spec.yaml",
               "data:\n"
               "  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 6, 6], classes: 3}\n"
               "  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 6, 6], classes: 3, seed: 1}\n"
               "  batch_size: 16\n"
               "model:\n"
               "  layers:\n"
               "    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}\n"
               "    - batch_norm\n"
               "    - cardioid\n"
               "    - flatten\n"
               "    - {type: linear, out_features: 3}\n"
               "    - abs\n"
               "loss: cross_entropy\n"
               "metrics: [accuracy, auroc]\n"
               "optimizer: {type: adam, lr: 0.01}\n");
}
