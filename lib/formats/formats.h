/* Files: arrays of samples in each format, and safetensors. */
#ifndef CV_FORMATS_H
#define CV_FORMATS_H

#include "base/base.h"

/* A labelled stretch of a recording. */
typedef struct {
    int64_t start, count;
    int label; /* among the array's texts */
} cv_annotation;

/* Hashes that tell one state of a file from another. */
typedef struct {
    uint64_t version; /* the size, the time of modification and a sample of the bytes */
    uint64_t status;  /* the size and all the times, which harmless changes move too */
} cv_stamp;
#define CV_CHANGED "%s has changed while in use, so nothing that was read from it since has been used"

/* An open file, and its stamp from before anything was read. */
typedef struct {
    char *path; /* NULL if nothing is watched */
    int fd;
    cv_stamp stamp;
    bool is_decoded; /* the file is the cache's copy of the one at `path` */
} cv_watch;

/* One array of a file. Whatever the file holds is read as float32 or complex64; a text, as its number in `texts`. */
typedef struct cv_array {
    const char *path, *format;
    char element[24]; /* what the file holds, such as "uint8" */
    cv_shape shape;
    int64_t strides[CV_MAX_AXES]; /* in elements, as stored */
    bool is_complex, is_text;
    cv_names texts;
    cv_annotation *annotations;
    int64_t annotation_count;
    uint64_t version; /* of all the files that it was opened from */
    /* The rest is the formats' own. With a `piece`, they are asked only for whole pieces of so many elements. */
    bool is_direct; /* any stretch of elements is quick to read, however short */
    int64_t piece, buffered;
    float *buffer;
    bool is_held;   /* all of it is in the buffer */
    cv_watch watch; /* on the file that `read` reads */
    bool has_unchecked_reads;
    struct cv_array **parts; /* the arrays that it reads instead, and owns; some may be NULL */
    int part_count;
    int64_t library_bytes;                /* that a library takes while the file is open, if they are many */
    const struct cv_plain_layout *layout; /* if the numbers can also be read without that library */
    bool (*read)(struct cv_array *self, int64_t first, int64_t count, float *out, cv_error *err);
    void (*close)(struct cv_array *self);
    cv_arena arena;
} cv_array;

/* What a format cannot do quickly is done from a copy in the disk cache, which is decoded once. */
typedef enum {
    CV_READ_IN_ORDER,
    CV_READ_AT_RANDOM,
    CV_READ_SCATTERED, /* in many short stretches */
    CV_READ_WHOLE,     /* once, into memory */
    CV_READ_BRIEFLY,   /* only its description and its first elements */
} cv_access;

typedef struct {
    const char *key; /* may be NULL */
    cv_access access;
    bool spares_memory; /* even a small array goes through the cache, and is not held */
    bool trusts_cache;  /* this run has checked the cached copy's checksum already */
    cv_hash *opened;    /* cv_array_open's own: the version of each file that is opened is added to it */
    /* For raw files: */
    const char *dtype;
    cv_shape sample;
    int64_t offset;
    enum { CV_HEADER_UNKNOWN, CV_HAS_HEADER, CV_HAS_NO_HEADER } header; /* for CSV */
} cv_request;

/* Tells the format by content, and then by name. Borrows `path`. */
cv_array *cv_array_open(const char *path, const cv_request *request, cv_error *err);
/* `count` elements in the order in which they are stored. They may be NaN or infinite. */
bool cv_array_read(cv_array *array, int64_t first, int64_t count, float *out, cv_error *err);
/* Refuses what has been read since the last call, if the file has changed meanwhile. Ask after a failed read too, since
 * a change explains it better. */
bool cv_array_check(cv_array *array, cv_error *err);
void cv_array_close(cv_array *array);
/* The keys of a file's arrays; none if it holds one with no name. */
bool cv_array_list(const char *path, const cv_request *request, cv_names *keys, cv_error *err);

/* The header of a .npy file of float32 or complex64. */
typedef struct {
    char bytes[512];
    size_t size;
} cv_npy_header;

cv_npy_header cv_npy_header_of(cv_shape shape, bool is_complex, bool is_column_major);

/* A PNG of 8-bit pixels, for the caller to free: RGB, or with `classes` above 0, each one's colour. */
void *cv_png_encode(const unsigned char *pixels, int64_t height, int64_t width, int classes, size_t *size,
                    cv_error *err);
/* Both fill in three bytes. The hue is in turns, and the others are from 0 to 1. */
void cv_colour(double hue, double saturation, double brightness, unsigned char *rgb);
void cv_class_colour(int64_t number, unsigned char *rgb);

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
