/* Plain arrays: numbers side by side, after a header. Most formats only parse their header, and leave the rest to
 * this. */
#ifndef CV_FORMATS_PLAIN_PLAIN_H
#define CV_FORMATS_PLAIN_PLAIN_H

#include "formats/array.h"
#include "formats/input.h"
#include "formats/plain/numbers.h"

typedef struct cv_plain_layout {
    cv_number_type type;
    cv_shape shape;
    cv_storage_order order;
    int64_t offset;   /* bytes before the numbers */
    int64_t trailing; /* bytes after them */
} cv_plain_layout;

/* It refuses a file whose size is not the one that the layout gives. */
cv_array *cv_plain_open(const cv_input *input, const cv_plain_layout *layout, cv_error *err);

/* Sets the array's `element`, and the encoding among its traits. */
void cv_array_set_number_type(cv_array *array, cv_number_type type);

#endif
