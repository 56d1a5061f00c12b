/* The arithmetic of the stand-in for cuDNN: a convolution, or either of its gradients, by its definition. */
#ifndef CV_EMULATOR_CONVOLUTION_H
#define CV_EMULATOR_CONVOLUTION_H

#include <stdbool.h>
#include <stdint.h>

/* Axes are in the order N, C, D, H, W. A two-dimensional tensor has depth 1. */
enum { SAMPLE_AXIS, CHANNEL_AXIS, FIRST_SPATIAL_AXIS, SPATIAL_AXES = 3, TENSOR_AXES = 5 };

/* Dense, with its axes in any order in memory. */
typedef struct {
    float *data;
    int64_t dim[TENSOR_AXES], stride[TENSOR_AXES];
    int64_t count;
} tensor;

/* A filter's first two axes are the output channels and a group's input channels. */
typedef enum { INPUT, FILTER, OUTPUT, OPERANDS } operand_role;

typedef struct {
    tensor operands[OPERANDS];
    operand_role result; /* the one that is computed from the other two */
    int64_t padding[SPATIAL_AXES], stride[SPATIAL_AXES], dilation[SPATIAL_AXES];
    bool is_tf32;
    bool is_noisy; /* its last bits differ from call to call */
} convolution;

void convolve(const convolution *c);

#endif
