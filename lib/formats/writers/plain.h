/* Writing an array as bare float32 numbers, at their places after a format's header. */
#ifndef CV_FORMATS_WRITERS_PLAIN_H
#define CV_FORMATS_WRITERS_PLAIN_H

#include "formats/array.h"
#include "formats/writers/writer.h"

/* In bytes, from the start of the file. */
typedef struct {
    int64_t start;
    int64_t imaginary_start; /* 0 if each imaginary part follows its real part */
    cv_storage_order order;
} cv_placing;

/* The shape that the file gives the array. */
cv_shape cv_plan_shape(const cv_array_plan *plan);

cv_writer *cv_plain_writer_open(const cv_output *file, const cv_array_plan *plan, cv_placing placing, cv_error *err);

/* The numbers in the order in which they come, at the file's position. It may be a pipe. */
cv_writer_opener cv_raw_writer_open;

#endif
