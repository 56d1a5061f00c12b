/* Samples as pictures, for a report. */
#ifndef CV_REPORT_FINDINGS_PICTURES_H
#define CV_REPORT_FINDINGS_PICTURES_H

#include "ir/type.h"

#include <jansson.h>

/* One sample, in row-major order. The picture is of its first plane. */
typedef struct {
    const cv_type *type;
    const float *values;
} cv_picture;

/* Whether its last two axes are long enough. NULL is not. */
bool cv_is_a_picture(const cv_type *type);

/* The modulus to show as white: the largest, but at most `headroom` times the mean. */
double cv_picture_white_level(cv_picture picture, double headroom);

/* Each gives a new string of a PNG in base64. In the first, brightness is the modulus and hue is the phase or sign. */
json_t *cv_picture_of_values(cv_picture picture, double white_level, cv_error *err);
json_t *cv_picture_of_classes(cv_picture picture, cv_error *err);
/* For an image that is seen by itself: a real one goes from black at its least value to white at its largest. */
json_t *cv_picture_of_image(cv_picture picture, cv_error *err);

#endif
