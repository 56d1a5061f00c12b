/* The order of batch normalisation's sums over pixels. A run is summed from zero, and lies within one sample. Runs make
 * up chunks, and chunks the total, in double. */
#ifndef CV_OPS_NORM_MOMENTS_H
#define CV_OPS_NORM_MOMENTS_H

#include "device/chunking.h"

enum { CV_RUN_PIXELS = 32, CV_MOMENTS_CHUNK = 32 * CV_RUN_PIXELS };

static inline cv_chunking cv_moments_chunking(int64_t pixels_of_a_sample)
{
    return (cv_chunking){.terms = pixels_of_a_sample, .size = CV_MOMENTS_CHUNK};
}

/* Where the run that begins at `first` ends. Pixels are numbered through the samples. */
static inline int64_t cv_end_of_run(int64_t pixels_of_a_sample, int64_t first)
{
    return first + cv_min(CV_RUN_PIXELS, pixels_of_a_sample - first % pixels_of_a_sample);
}

#endif
