/* Winograd's transforms and products along one line. */
#ifndef CV_OPS_CONV_CPU_WINOGRAD_PRODUCTS_H
#define CV_OPS_CONV_CPU_WINOGRAD_PRODUCTS_H

#include "ops/conv/cpu/winograd_layout.h"

/* By B^T, to the planes of the products' left factor. */
void CV_FOR_ISA(cv_line_to_planes)(const cv_winograd_image *given, const int64_t *columns, int64_t patches,
                                   const float *line, float *planes);
/* From the planes of at most CV_BLOCK_ROWS patches and a line of the weight, to those patches' outputs in a line. */
void CV_FOR_ISA(cv_convolve_planes)(const cv_winograd_layout *w, int64_t patches, const float *in_planes,
                                    const float *weight, float *scratch, float *out_line, cv_prefetch_queue *prefetch);
/* From the planes of a group and its line of outputs, to a line of the sums for the weight's gradient. */
void CV_FOR_ISA(cv_sum_planes)(const cv_winograd_layout *w, int64_t patches, const float *in_planes,
                               const float *out_line, float *scratch, float *sums, bool continues,
                               cv_prefetch_queue *prefetch);

#endif
