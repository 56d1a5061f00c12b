/* NumPy's .npy, which is also what arrays are written as. */
#ifndef CV_FORMATS_READERS_NPY_H
#define CV_FORMATS_READERS_NPY_H

#include "base/shape.h"
#include "formats/array.h"
#include "formats/input.h"

/* `field` names one of its records' fields, or is NULL. */
cv_array *cv_npy_open_field(const cv_input *input, const char *field, cv_error *err);

/* The header of a .npy file of float32 or complex64. */
typedef struct {
    char bytes[512];
    size_t size;
} cv_npy_header;

cv_npy_header cv_npy_header_of(cv_shape shape, bool is_complex, bool is_column_major);

#endif
