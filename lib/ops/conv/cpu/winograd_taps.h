/* Winograd's transforms of the weight, along both axes. */
#ifndef CV_OPS_CONV_CPU_WINOGRAD_TAPS_H
#define CV_OPS_CONV_CPU_WINOGRAD_TAPS_H

#include "ops/conv/cpu/winograd_pass.h"

/* By G, for the input channels from `begin` up to `end`. */
void CV_FOR_ISA(cv_taps_to_points)(const cv_winograd *pass, const float *weight, int64_t begin, int64_t end,
                                   float *points);
/* By G^T. */
void CV_FOR_ISA(cv_points_to_taps)(const cv_winograd *pass, const float *sums, float *gradient);

#endif
