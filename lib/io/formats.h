/* What a format's file provides, and what it can build on. */
#ifndef CV_FORMATS_H
#define CV_FORMATS_H

#include "io/io.h"

/* An open file. If it was compressed, `fd` is its decoded copy in the cache. */
typedef struct {
    const char *path, *key;
    int fd;
    int64_t size;
    bool is_decoded;
} cv_input;

enum { CV_MAGIC_BYTES = 16 };
typedef struct {
    bool has_keys;
    bool (*recognises)(const unsigned char magic[CV_MAGIC_BYTES]);
    cv_array *(*open)(const cv_input *input, cv_error *err); /* duplicates the descriptor if it needs it */
} cv_format_def;
extern const cv_format_def cv_format_npy, cv_format_idx, cv_format_parquet;

/* Numbers side by side after a header. */
typedef struct {
    const char *format;
    char kind; /* as in NumPy: b, i, u, f or c */
    int size;  /* bytes in an element */
    bool is_big_endian, is_column_major;
    cv_shape shape; /* with the rows' axis */
    int64_t offset;
} cv_plain_layout;
cv_array *cv_plain_open(const cv_input *input, const cv_plain_layout *layout, cv_error *err);
float cv_half_to_float(uint16_t bits);
/* The header of a .npy file that holds `array` as it is read. */
bool cv_npy_write_header(int fd, const cv_array *array);

/* Writes what `input` decodes to. A failed write is reported with cv_cache_write_failed. */
typedef bool cv_decoder(const cv_input *input, int to, cv_error *err);
bool cv_cache_write_failed(cv_error *err);
/* Swaps the file for its decoded copy, which is made if the cache has none for this version of the file. */
bool cv_cache_swap(cv_input *input, const char *variant, cv_decoder *decode, cv_error *err);
bool cv_gzip_decode(const cv_input *input, int to, cv_error *err);

#endif
