/* The FFTs of generators: in place, over all axes of a shape, unnormalised, and the same bits on every processor. */
#ifndef CV_DATA_SYNTHETIC_FFT_H
#define CV_DATA_SYNTHETIC_FFT_H

#include "base/error.h"
#include "base/shape.h"

/* Planning is not safe in threads, so it belongs in a generator's `describe`. */
bool cv_generator_plan_fft(cv_shape shape, cv_error *err);

/* The shape must have been planned. The inverse has exp(+i k x). */
void cv_generator_fft(cv_shape shape, float *values);
void cv_generator_inverse_fft(cv_shape shape, float *values);

#endif
