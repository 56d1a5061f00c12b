/* The affine map of a normalisation, on one element. */
#ifndef CV_OPS_NORM_CUDA_AFFINE_CUH
#define CV_OPS_NORM_CUDA_AFFINE_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "ops/norm/channel.h"

typedef struct {
    cv_complex centre, diagonal, cross, shift;
} cv_affine;

/* `coefficients` are four lines of `channels` elements each, as ops/norm/whiten.h has them. */
CV_DEVICE cv_affine cv_load_affine(const float *coefficients, int channel, int channels, bool is_complex)
{
    return {
        .centre = cv_load_element(coefficients, CV_CENTRE_LINE * channels + channel, is_complex),
        .diagonal = cv_load_element(coefficients, CV_DIAGONAL_LINE * channels + channel, is_complex),
        .cross = cv_load_element(coefficients, CV_CROSS_LINE * channels + channel, is_complex),
        .shift = cv_load_element(coefficients, CV_SHIFT_LINE * channels + channel, is_complex),
    };
}

CV_DEVICE cv_complex cv_apply_affine(cv_affine map, cv_complex x, bool is_complex)
{
    const cv_complex u = cv_complex_of(x.re - map.centre.re, x.im - map.centre.im);
    const float re = fmaf(map.diagonal.re, u.re, map.shift.re);
    if (!is_complex)
        return cv_complex_of(re, 0);

    const float im = fmaf(map.diagonal.im, u.im, map.shift.im);
    return cv_complex_of(fmaf(map.cross.re, u.im, re), fmaf(map.cross.im, u.re, im));
}

#endif
