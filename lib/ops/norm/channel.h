/* The attributes of the primitive `channel`, which does the arithmetic of channel_formulas.h on one channel at a time.
 */
#ifndef CV_OPS_NORM_CHANNEL_H
#define CV_OPS_NORM_CHANNEL_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CV_CHANNEL_STATISTICS,
    CV_CHANNEL_STATISTICS_GRAD,
    CV_CHANNEL_RUNNING_STATISTICS,
    CV_CHANNEL_TRACK,
    CV_CHANNEL_WHITEN,
    CV_CHANNEL_WHITEN_GRAD,
    CV_CHANNEL_TRANSPOSE,
    CV_CHANNEL_COUNT,
} cv_channel_function;

typedef struct {
    cv_channel_function function;
    int64_t channels;
    bool is_complex;
    double constant;
} cv_channel;

/* The lines of moments, and those of an affine map's coefficients. */
enum { CV_COUNT_LINE, CV_SUM_LINE, CV_SQUARE_LINE, CV_PRODUCT_LINE };
enum { CV_CENTRE_LINE, CV_DIAGONAL_LINE, CV_CROSS_LINE, CV_SHIFT_LINE };

#endif
