/* Plain arrays: numbers side by side, after a header. Most formats only parse their header, and leave the rest to
 * this. */
#ifndef CV_FORMATS_PLAIN_PLAIN_H
#define CV_FORMATS_PLAIN_PLAIN_H

#include "formats/array.h"
#include "formats/input.h"
#include "formats/plain/numbers.h"

/* Where elements lie, if they are one field of records. All but `elements` is in bytes. */
typedef struct {
    int64_t bytes;           /* of a record; 0 if there are none */
    int64_t offset;          /* of the field in it */
    int64_t elements;        /* in the field */
    int64_t element_bytes;   /* with any padding */
    int64_t part_offsets[2]; /* of the real and the imaginary part in an element */
} cv_record_layout;

/* Of an element, from the start of the first record. */
static inline int64_t cv_record_offset(const cv_record_layout *record, int64_t index)
{
    return index / record->elements * record->bytes + record->offset + index % record->elements * record->element_bytes;
}

typedef struct cv_plain_layout {
    cv_number_type type;
    cv_shape shape;
    cv_storage_order order;
    int64_t offset;   /* bytes before the numbers */
    int64_t trailing; /* bytes after them */
    cv_record_layout record;
} cv_plain_layout;

/* Both refuse a file whose size is not the one that the layout gives. */
bool cv_plain_check_size(const cv_input *input, const cv_plain_layout *layout, cv_error *err);
cv_array *cv_plain_open(const cv_input *input, const cv_plain_layout *layout, cv_error *err);

/* Sets the encoding and the bits. */
void cv_traits_set_number_type(cv_traits *traits, cv_number_type type);

/* Sets those, and the array's `element`. */
void cv_array_set_number_type(cv_array *array, cv_number_type type);

#endif
