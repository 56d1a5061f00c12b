/* The discrete Fourier transform, unnormalised. The CPU's kernels can also work in place. */
#ifndef CV_OPS_FFT_FFT_H
#define CV_OPS_FFT_FFT_H

#include "ir/op.h"

typedef struct {
    unsigned axes; /* a bit for each that is transformed */
    bool inverse;
} cv_fft;

extern const cv_op_def cv_fft_op;

/* A real input is promoted. */
cv_value cv_op_fft(cv_graph *g, cv_value x, cv_fft fft);

#endif
