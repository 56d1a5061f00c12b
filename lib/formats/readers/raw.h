/* Files of bare samples, whose type is known from elsewhere. */
#ifndef CV_FORMATS_READERS_RAW_H
#define CV_FORMATS_READERS_RAW_H

#include "formats/array.h"
#include "formats/input.h"
#include "formats/plain/numbers.h"

typedef struct {
    const char *dtype; /* as SigMF writes it, such as cf32_le */
    cv_shape sample;
    int64_t offset;   /* bytes before the samples */
    int64_t trailing; /* bytes after them */
} cv_raw_layout;

/* `dtype` is as in that layout. */
bool cv_raw_parse_dtype(const char *dtype, cv_number_type *type, cv_error *err);

/* The array has a row for each sample. */
cv_array *cv_raw_open(const cv_input *input, const cv_raw_layout *raw, cv_error *err);

#endif
