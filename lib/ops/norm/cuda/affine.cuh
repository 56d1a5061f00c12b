/* The affine map of batch normalisation on one element, for the chains of ops/map/cuda. */
#ifndef CV_OPS_NORM_CUDA_AFFINE_CUH
#define CV_OPS_NORM_CUDA_AFFINE_CUH

#include "device/cuda/kernel.cuh"
#include "ops/norm/channel.h"

/* `coefficients` are four lines of `channels` elements each, as ops/norm/whiten.h has them. */
CV_DEVICE cv_complex cv_affine_element(cv_complex x, const float *coefficients, int64_t channel, int64_t channels,
                                       bool is_complex)
{
    cv_complex centre = cv_load_element(coefficients, CV_CENTRE_LINE * channels + channel, is_complex);
    cv_complex diagonal = cv_load_element(coefficients, CV_DIAGONAL_LINE * channels + channel, is_complex);
    cv_complex cross = cv_load_element(coefficients, CV_CROSS_LINE * channels + channel, is_complex);
    cv_complex shift = cv_load_element(coefficients, CV_SHIFT_LINE * channels + channel, is_complex);

    cv_complex u = cv_complex_of(x.re - centre.re, x.im - centre.im);
    float re = fmaf(cross.re, u.im, fmaf(diagonal.re, u.re, shift.re));
    float im = fmaf(cross.im, u.re, fmaf(diagonal.im, u.im, shift.im));
    return cv_complex_of(re, im);
}

#endif
