/* Writing the files that the program is given, and reading any file back. */
#ifndef CV_SUPPORT_FILES_H
#define CV_SUPPORT_FILES_H

#include "base/os/file.h"
#include "base/shape.h"
#include "support/test.h"
#include "support/text.h"

void write_file(const char *path, const char *text);
void write_bytes(const char *path, const void *data, size_t size);
/* A copy in scratch memory, with a zero after it. `size` may be NULL. */
const char *read_file(const char *path, size_t *size);
bool same_file(const char *a, const char *b);
/* Removes so many bytes from a file's end. */
void cut_file(const char *path, size_t bytes);
/* Flips the lowest bit of a byte. A negative offset counts from the file's end. */
void flip_bit(const char *path, long offset);
/* Replaces the first occurrence of a text in a file, which may be binary. There must be one. */
void replace_in_file(const char *path, const char *old, const char *new);
void make_folder(const char *path);
/* As an absolute path. */
const char *current_folder(void);
/* The paths that match a pattern, which may have braces. There must be one at least. */
text_list matching_paths(const char *pattern);

/* A .npy file. `type` is as NumPy writes it, such as "<c8", and `shape` as Python does, such as "(2, 3)". */
void write_array(const char *path, const char *type, const char *shape, const void *data);
/* The same with any number of bytes, whether or not they suit the shape. */
void write_npy(const char *path, const char *type, const char *shape, const void *data, size_t bytes);
#define write_reals(path, shape, ...) \
    write_npy(path, "<f4", shape, (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}))
#define write_complexes(path, shape, ...) \
    write_npy(path, "<c8", shape, (float complex[]){__VA_ARGS__}, sizeof((float complex[]){__VA_ARGS__}))
/* Of float32: `first`, `first` + 1 and so on. Its folder is made. */
void write_counting(const char *path, const char *shape, int first);
/* Of float32 or complex64, which are "<f4" and "<c8". Its folder is made. */
void write_drawn(const char *path, const char *type, const char *shape);
/* Of a shape as Python writes it. */
size_t count_elements(const char *shape);

/* xN.npy of complex rows with 4 features and yN.npy of labels below 3, for each of the sizes. */
void write_shards(const int *sizes, int count);
/* A safetensors file with one tensor, of "F32" or "C64". */
void write_weight(const char *path, const char *name, const char *dtype, cv_shape shape, const void *data);
/* The nine rasters of a PolSARpro folder, such as T12_real.bin, and its config.txt. `matrix` is 'T' or 'C', and
 * `numbers` holds one raster after another, along the rows of the upper triangle. */
void write_polsarpro(const char *folder, char matrix, int height, int width, const float *numbers);
/* spec.yaml: a small CNN with batch norm on 37 generated samples, in shuffled batches of 16, with Adam. */
void write_classifier(void);

#endif
