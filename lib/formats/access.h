/* Making an array quick to read in the way that its request asks for. */
#ifndef CV_FORMATS_ACCESS_H
#define CV_FORMATS_ACCESS_H

#include "formats/array.h"
#include "formats/input.h"

/* Takes over `array`, which was opened from `input`. Returns it, or another with the same elements; on failure it is
 * closed. The input may be swapped for a decoded copy. */
cv_array *cv_access_adapt(cv_array *array, cv_input *input, cv_error *err);

/* If the reads will be out of order, and cv_access_adapt has left a copy of the array in the cache, swaps the input for
 * that copy, which cv_copy_open opens. */
bool cv_access_find_copy(cv_input *input);

#endif
