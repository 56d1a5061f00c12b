/* Convolutions by Winograd's algorithm, as the kernels see them. Read ../winograd_pass.h first. Where patches and views
 * begin, and which taps join two views, are tables that the host has filled. */
#ifndef CV_OPS_CONV_CUDA_WINOGRAD_H
#define CV_OPS_CONV_CUDA_WINOGRAD_H

#include "device/cuda/kernels/indices.h"
#include "device/cuda/launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A block has so many patches, or channels, on each side of its products. */
enum { CV_WINOGRAD_TILE = 16 };

typedef struct {
    int deep, down, across;
} cv_pixel;

/* The pass's input or its output. */
typedef struct {
    cv_place image;
    cv_pixel size;
    cv_divisor image_channels;
    int channels;    /* of all its views */
    int weight_step; /* from one of the image's channels to the next */

    int rows;                                /* of a patch */
    int row_down, row_across, column_across; /* in pixels: from one of its rows to the next, and one of its columns */
    const cv_pixel *patch_corners, *view_corners;
} cv_winograd_image;

typedef struct {
    cv_row_counts slice_rows;
    cv_winograd_image in, out;
    cv_divisor patches; /* of a sample */
    int lines;

    cv_place weight; /* or its gradient */
    const float *bias;
    bool conjugates_weight;
    int taps, out_views;
    const int *tap_table; /* by input view, output view and tap; negative where there is none */

    /* Of the weight's gradient. */
    cv_cuts cuts;
    int chunks;
    cv_place scratch, counters;
} cv_winograd_args;

/* For the gradient, each block leaves so many floats in the scratch: 3 taps of one line, for each pair of its tile. */
enum { CV_WINOGRAD_LINE_FLOATS = CV_WINOGRAD_TILE * CV_WINOGRAD_TILE * 3 * 2 };

extern const cv_cuda_kernel cv_winograd_cuda_kernel, cv_winograd_gradient_cuda_kernel;
extern const cv_cuda_launcher cv_winograd_launcher;

#ifdef __cplusplus
}
#endif

#endif
