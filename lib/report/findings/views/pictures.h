/* Images as PNGs. Of an image with channels, only the first counts. */
#ifndef CV_REPORT_FINDINGS_VIEWS_PICTURES_H
#define CV_REPORT_FINDINGS_VIEWS_PICTURES_H

#include "base/error.h"
#include "report/findings/values.h"

#include <jansson.h>

typedef enum {
    CV_PAINT_PHASE, /* brightness is the modulus, and hue is the phase or the sign */
    CV_PAINT_GREY,  /* brightness is the value */
    CV_PAINT_HEAT,  /* the modulus goes from black through red and yellow to white */
    CV_PAINT_CLASS,
} cv_paint;

typedef struct {
    cv_values image; /* of CV_FORM_IMAGE */
    cv_paint paint;
    double black, white; /* the values that are shown so */
} cv_picture;

int64_t cv_picture_pixels(cv_values image);

/* The modulus to show as white: the largest that is finite, but at most `headroom` times the mean. */
double cv_picture_white_level(cv_values image, double headroom);

/* For an image that is compared with no other: a real one is black at its least value and white at its largest. */
cv_picture cv_picture_by_itself(cv_values image);

/* A new string of a PNG in base64. A larger image skips rows and columns. */
json_t *cv_picture_encode(const cv_picture *picture, int64_t largest_side, cv_error *err);

#endif
