/* Files: arrays of samples in each format, and safetensors. */
#ifndef CV_IO_H
#define CV_IO_H

#include "base/base.h"

/* An array whose first axis counts rows. Whatever the file holds is read as float32 or complex64. */
typedef struct cv_array {
    const char *path, *format;
    char element[16]; /* what the file holds, such as "uint8" */
    int64_t rows;
    cv_shape shape; /* of one row */
    bool is_complex;
    bool is_sequential; /* going back, or far ahead, is slow */
    bool (*read)(struct cv_array *self, int64_t first, int64_t count, float *out, cv_error *err);
    void (*close)(struct cv_array *self);
} cv_array;

typedef enum {
    CV_READ_IN_ORDER,
    CV_READ_AT_RANDOM, /* a sequential format is decoded once, into the disk cache */
} cv_access;

/* Tells the format by content. Borrows `path`; `key` may be NULL. */
cv_array *cv_array_open(const char *path, const char *key, cv_access access, cv_error *err);
/* Refuses a value that is not finite as a float32. */
bool cv_array_read(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err);
void cv_array_close(cv_array *array);
int64_t cv_array_row_floats(const cv_array *array);

typedef enum { CV_FILE_OTHER, CV_FILE_ARRAY, CV_FILE_SAFETENSORS } cv_file_kind;
cv_file_kind cv_file_kind_of(const char *path);

typedef struct {
    const char *name, *dtype; /* as safetensors spells it: "F32", "C64" */
    cv_shape shape;
    const void *data; /* not aligned */
    size_t bytes;
} cv_stored_tensor;

/* F16, BF16, F32 or F64. */
bool cv_stored_is_real(const cv_stored_tensor *tensor);
/* Real number `index` of such a tensor, or of a C64 one. */
float cv_stored_number(const cv_stored_tensor *tensor, int64_t index);

typedef struct {
    const char *key, *value;
} cv_metadata;

typedef struct {
    const char *path;
    cv_stored_tensor *tensors;
    cv_metadata *metadata;
    int tensor_count, metadata_count;
    char *bytes;
    size_t size;
    cv_arena arena;
} cv_safetensors;

/* Both check the file's checksum, if it has one. The second takes over `bytes`, which are from malloc. */
cv_safetensors *cv_safetensors_read(const char *path, cv_error *err);
cv_safetensors *cv_safetensors_parse(const char *path, char *bytes, size_t size, cv_error *err);
void cv_safetensors_free(cv_safetensors *file);
const cv_stored_tensor *cv_safetensors_find(const cv_safetensors *file, const char *name);
const char *cv_safetensors_metadata(const cv_safetensors *file, const char *key);
/* Writes the tensors and metadata of `contents` atomically, with a checksum. Equal contents give equal files. */
bool cv_safetensors_write(const char *path, const cv_safetensors *contents, cv_error *err);

#endif
