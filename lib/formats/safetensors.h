/* safetensors, the format of checkpoints and weights. */
#ifndef CV_FORMATS_SAFETENSORS_H
#define CV_FORMATS_SAFETENSORS_H

#include "base/memory.h"
#include "base/shape.h"
#include "formats/input.h"

typedef struct {
    const char *name;
    const char *dtype; /* as safetensors spells it: "F32", "C64" */
    cv_shape shape;
    const void *data; /* not aligned */
    size_t bytes;
} cv_stored_tensor;

typedef struct {
    const char *key, *value;
} cv_metadata;

typedef struct {
    const char *path;
    cv_stored_tensor *tensors;
    cv_metadata *metadata;
    int tensor_count, metadata_count;
    char *bytes; /* all of the file */
    size_t size;
    cv_arena arena;
} cv_safetensors;

/* By its name or its first bytes. It takes an input that failed to open, too. */
bool cv_safetensors_recognises(const cv_input *input);

/* Both check the file's checksum, if it has one. The second takes over `bytes`, which are from malloc. */
cv_safetensors *cv_safetensors_read(const char *path, cv_error *err);
cv_safetensors *cv_safetensors_parse(const char *path, char *bytes, size_t size, cv_error *err);
void cv_safetensors_free(cv_safetensors *file);

/* NULL if the file has none of this name. */
const cv_stored_tensor *cv_safetensors_find(const cv_safetensors *file, const char *name);
const char *cv_safetensors_metadata(const cv_safetensors *file, const char *key);

/* Writes the tensors and metadata of `contents` atomically, with a checksum. Equal contents give equal files.
 * What a killed writer has left is for the caller to remove. */
bool cv_safetensors_write(const char *path, const cv_safetensors *contents, cv_error *err);

/* F16, BF16, F32 or F64. */
bool cv_stored_is_real(const cv_stored_tensor *tensor);

/* Real number `index` of such a tensor, or of a C64 one. */
float cv_stored_number(const cv_stored_tensor *tensor, int64_t index);

#endif
