/* Transposing a matrix of real or complex numbers. */
#ifndef CV_DEVICE_CPU_SIMD_TRANSPOSE_H
#define CV_DEVICE_CPU_SIMD_TRANSPOSE_H

#include "device/cpu/kernel.h"

typedef struct {
    int64_t parts;            /* floats in an element */
    int64_t rows, columns;    /* of the source, in elements */
    int64_t from_row, to_row; /* strides, in floats */
} cv_transposition;

void CV_FOR_ISA(cv_transpose)(const cv_transposition *t, const float *from, float *to);

#endif
