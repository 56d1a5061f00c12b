/* One value of one sample, such as its output, and what kind of thing that is. */
#ifndef CV_REPORT_FINDINGS_VALUES_H
#define CV_REPORT_FINDINGS_VALUES_H

#include "ir/type.h"

#include <complex.h>

/* All zeros is a value that the model lacks. */
typedef struct {
    bool is_complex;
    cv_shape shape;      /* without its axes of length 1 */
    const float *floats; /* in row-major order, with complex numbers as pairs */
} cv_values;

typedef enum {
    CV_FORM_NONE,
    CV_FORM_IMAGE,   /* its last two axes are long, and not too unlike */
    CV_FORM_SIGNAL,  /* else, its last axis is long */
    CV_FORM_NUMBERS, /* anything else */
} cv_form;

cv_values cv_values_of(const cv_type *type, const float *floats);
cv_form cv_values_form(cv_values values);

int64_t cv_values_count(cv_values values);
int64_t cv_values_floats(cv_values values);
/* Of the last axis. */
int64_t cv_values_length(cv_values values);

double complex cv_values_at(cv_values values, int64_t index);

/* The sum of |z|^2 over the elements. */
double cv_values_energy(cv_values values);

#endif
