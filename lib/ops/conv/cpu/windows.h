/* Gathering the windows of a direct convolution into the rows of a matrix, a few at a time. */
#ifndef CV_OPS_CONV_CPU_WINDOWS_H
#define CV_OPS_CONV_CPU_WINDOWS_H

#include "ops/conv/cpu/factors.h"
#include "ops/conv/direct_pass.h"

/* Outputs of a phase that lie side by side in one row of one sample. */
typedef struct {
    int64_t sample, at[CV_WINDOW_AXES]; /* of the first */
    int64_t count;
} cv_stretch;

typedef struct {
    int64_t count;
    cv_stretch at[CV_DIRECT_CHUNK];
} cv_stretches;

/* Of at most CV_DIRECT_CHUNK outputs, which are numbered through the samples. */
void CV_FOR_ISA(cv_find_stretches)(const cv_conv_phase *phase, int64_t first, int64_t outputs, cv_stretches *found);

/* Where a stretch begins in the output. */
CV_INLINE int64_t cv_stretch_output_pixel(const cv_conv_phase *phase, const cv_stretch *stretch)
{
    int64_t pixel = stretch->sample;
    for (int axis = 0; axis < CV_WINDOW_AXES; axis++) {
        const cv_phase_axis *along = &phase->axis[axis];
        pixel = pixel * along->out_size + along->out_first + stretch->at[axis] * along->out_step;
    }
    return pixel;
}

/* Each output gets a row, with some of its terms. */
typedef struct {
    const cv_conv_phase *phase;
    int64_t channels;                      /* of the image */
    int64_t first_channel, group_channels; /* those that are gathered */
    int64_t first_term, terms;

    cv_row_packing packing;
    int64_t row_stride, plane_stride; /* in floats */
} cv_gathering;

void CV_FOR_ISA(cv_gather_windows)(const cv_gathering *how, const cv_stretches *outputs, const float *image, float *to);

#endif
