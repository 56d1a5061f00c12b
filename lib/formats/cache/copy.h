/* An array's decoded copy: a header that describes it, and then its elements as float32 or complex64. */
#ifndef CV_FORMATS_CACHE_COPY_H
#define CV_FORMATS_CACHE_COPY_H

#include "formats/array.h"
#include "formats/input.h"

/* Both swap the input for the copy of the array that its request names. The second makes the copy if need be, from
 * `array`, which was opened from the input. */
bool cv_copy_find(cv_input *input);
bool cv_copy_make(cv_input *input, cv_array *array, cv_error *err);

cv_array *cv_copy_open(const cv_input *copy, cv_error *err);

#endif
