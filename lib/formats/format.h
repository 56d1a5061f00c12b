/* What a format's file provides, and what it can build on. */
#ifndef CV_FORMAT_H
#define CV_FORMAT_H

#include "formats/formats.h"

#include <sys/stat.h>

enum { CV_MAGIC_BYTES = 272 };

/* An open file or folder. If it was compressed, `fd` is its decoded copy. */
typedef struct {
    const char *path;
    cv_request request;
    int fd;
    int64_t size;
    cv_stamp stamp;
    bool is_decoded, is_folder;
    unsigned char magic[CV_MAGIC_BYTES]; /* its first bytes, and then zeros */
} cv_input;

/* A format with a `module` has its `list` and `open` there, in a definition named cv_module_format_v1. */
typedef struct {
    const char *name, *module;
    bool (*recognises)(const cv_input *input);
    bool (*list)(const cv_input *input, cv_names *keys, cv_error *err); /* NULL if a file holds one array */
    cv_array *(*open)(const cv_input *input, cv_error *err);            /* duplicates the descriptor if it needs it */
    bool opens_without_key;                                             /* though it has a list */
} cv_format_def;

#define CV_MODULE_FORMAT __attribute__((visibility("default"))) const cv_format_def cv_module_format_v1

extern const cv_format_def cv_format_npy, cv_format_npz, cv_format_idx, cv_format_parquet, cv_format_sigmf,
    cv_format_raw, cv_format_cfl, cv_format_envi, cv_format_polsar, cv_format_csv;

bool cv_input_open(cv_input *input, const char *path, const cv_request *request, cv_error *err);
void cv_input_close(cv_input *input);
/* Takes over `fd` in place of the input's own. */
void cv_input_adopt(cv_input *input, int fd);
/* Refuses it if it has changed since it was opened. */
bool cv_input_check(const cv_input *input, cv_error *err);
/* A path for libraries that open files themselves. */
typedef struct {
    char text[4200];
} cv_path;
cv_path cv_input_path(const cv_input *input);
/* The input's path, less its last `cut` bytes, with `end` added. */
cv_path cv_input_sibling(const cv_input *input, size_t cut, const char *end);
/* A part of the file as UTF-8, for the caller to free. */
char *cv_input_text(const cv_input *input, int64_t offset, int64_t size, int64_t limit, cv_error *err);

cv_stamp cv_stamp_take(int fd, const struct stat *file);
/* The watch has a descriptor of its own. Stop it whether or not this succeeds. */
bool cv_watch_start(cv_watch *watch, const cv_input *input, cv_error *err);
bool cv_watch_check(cv_watch *watch, cv_error *err);
void cv_watch_stop(cv_watch *watch);

/* Refuses with the file's name in front. It is false, and the second is NULL. */
#define cv_input_refuse(input, err, ...) \
    (cv_refuse(err, __VA_ARGS__), cv_error_prefix(err, "%s", (input)->path), cv_false())
#define cv_no_array(input, err, ...) (cv_input_refuse(input, err, __VA_ARGS__), (cv_array *)NULL)

/* A zeroed struct of `size` bytes that starts with a cv_array. cv_array_close frees it, after its `close`. */
void *cv_array_create(const cv_input *input, size_t size, cv_error *err);
/* Sets the shape and its strides. */
bool cv_array_set_shape(cv_array *array, cv_shape shape, bool is_column_major, cv_error *err);
/* Makes it an array in memory, and returns that memory to be filled. */
float *cv_array_hold(cv_array *array, cv_error *err);
/* Reads all of it into memory, unless it is there, and lets go of the file. It may move; on failure it is closed. */
cv_array *cv_array_detach(cv_array *array, cv_error *err);
/* Sets an element of such an array to a text, less the spaces behind it. */
bool cv_array_set_text(cv_array *array, int64_t index, const char *text, size_t length, cv_error *err);
/* The same from code units of `unit` bytes that are `stride` units apart. */
bool cv_array_set_wide_text(cv_array *array, int64_t index, const void *units, int unit, int64_t count, int64_t stride,
                            cv_error *err);
/* Returns the array if `ok`, and otherwise closes it. */
cv_array *cv_array_unless_failed(cv_array *array, bool ok);

/* Numbers side by side after a header. */
typedef struct cv_plain_layout {
    char kind; /* as in NumPy: b, i, u or f */
    int size;  /* bytes in a number, or in each part of a complex one */
    bool is_complex, is_big_endian, is_column_major;
    cv_shape shape;
    int64_t offset, trailing; /* bytes before them and after them */
} cv_plain_layout;

cv_array *cv_plain_open(const cv_input *input, const cv_plain_layout *layout, cv_error *err);
/* `count` is of real numbers. */
void cv_plain_convert(const cv_plain_layout *layout, const unsigned char *from, int64_t count, float *to);
float cv_half_to_float(uint16_t bits);
/* As many samples as fit between the layout's offset and its trailing bytes. `dtype` is as SigMF writes it. */
cv_array *cv_raw_open(const cv_input *input, const char *dtype, cv_shape sample, cv_plain_layout layout, cv_error *err);

/* Where a decoder writes. `share` is how much of the work is done. */
typedef struct cv_sink {
    bool (*write)(struct cv_sink *self, const void *data, size_t size, double share, cv_error *err);
    int fd;
} cv_sink;
typedef bool cv_decoder(const cv_input *input, void *context, cv_sink *sink, cv_error *err);

/* Swaps the file for its decoded copy, which is made if the cache has no sound one for this version of the file. With
 * no `decode`, it only looks. A file that is read whole is decoded into memory. */
bool cv_cache_swap(cv_input *input, const char *variant, cv_decoder *decode, void *context, cv_error *err);
cv_decoder cv_gzip_decode;

/* The zip module's functions. */
typedef struct {
    bool (*list)(const cv_input *input, cv_names *keys, cv_error *err);
    cv_decoder *extract; /* the member that the input's key names */
} cv_zip_functions;

#endif
