/* Between a weight's taps and the points of winograd_layout.h. */
#ifndef CV_OPS_CONV_CPU_WINOGRAD_TAPS_H
#define CV_OPS_CONV_CPU_WINOGRAD_TAPS_H

#include "ops/conv/cpu/weights.h"
#include "ops/conv/cpu/winograd_layout.h"

/* G W G^T, for one block of the weight. */
void CV_FOR_ISA(cv_taps_to_points)(const cv_winograd_layout *w, const float *weight, cv_weight_block block,
                                   float *points, void *scratch);

/* G^T S G, for all the sums. The taps go by vector of output channels, and then as in a cv_weight_block. */
void CV_FOR_ISA(cv_points_to_taps)(const cv_winograd_layout *w, const float *sums, float *taps);

#endif
