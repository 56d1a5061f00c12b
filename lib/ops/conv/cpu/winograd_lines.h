/* Winograd's transforms down the columns, between images and lines. Pixels outside the image are read as zero. */
#ifndef CV_OPS_CONV_CPU_WINOGRAD_LINES_H
#define CV_OPS_CONV_CPU_WINOGRAD_LINES_H

#include "ops/conv/cpu/winograd_layout.h"

/* By B^T. */
void CV_FOR_ISA(cv_inputs_to_lines)(const cv_winograd_layout *w, const cv_patch_group *group, const float *x,
                                    float *lines);
/* By A, on their conjugates. */
void CV_FOR_ISA(cv_outputs_to_lines)(const cv_winograd_layout *w, const cv_patch_group *group, const float *x,
                                     float *lines);
/* By A^T. `bias` may be NULL. */
void CV_FOR_ISA(cv_lines_to_outputs)(const cv_winograd_layout *w, const cv_patch_group *group, const float *lines,
                                     const float *bias, float *y);

/* Adds what the group has of an image to the queue, as far as that has room. Only its last view is new to the cache. */
void CV_FOR_ISA(cv_queue_group)(const cv_winograd_layout *w, const cv_patch_group *group, bool is_input,
                                const float *data, cv_prefetch_queue *queue);

#endif
