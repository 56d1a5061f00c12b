/* A weight, from PyTorch's order to vectors that run along the outputs of a pass. */
#ifndef CV_OPS_CONV_CPU_WEIGHTS_H
#define CV_OPS_CONV_CPU_WEIGHTS_H

#include "ops/conv/pass.h"
#include "ops/conv/product_forms.h"

/* The taps from some input channels of a group to CV_LANES of its output channels, or as many as are left. */
typedef struct {
    int64_t group, first_output;
    int64_t first_input, inputs;
} cv_weight_block;

/* How many input channels a block may have, and the scratch that it then needs. */
int64_t CV_FOR_ISA(cv_block_inputs)(const cv_conv_pass *pass);
size_t CV_FOR_ISA(cv_block_bytes)(const cv_conv_pass *pass);

/* The weight's blocks, numbered by group, vector of outputs and inputs. */
int64_t CV_FOR_ISA(cv_block_count)(const cv_conv_pass *pass);
cv_weight_block CV_FOR_ISA(cv_block_at)(const cv_conv_pass *pass, int64_t index);

/* To `taps`, which goes by input, tap and lane. Nothing is conjugated, and lanes with no output get 0. */
void CV_FOR_ISA(cv_load_block)(const cv_conv_pass *pass, const float *weight, cv_weight_block block, float *taps);
/* The other way. */
void CV_FOR_ISA(cv_store_block)(const cv_conv_pass *pass, const float *taps, cv_weight_block block, float *weight);

/* A right factor goes by plane, vector of columns, and row. Strides are in floats. */
typedef struct {
    cv_product_form form;
    int64_t plane_stride, vector_stride;
    const int64_t *first_terms; /* for each tap, the term of its first channel; or -1 to leave it out */
} cv_right_factor;

/* `to` is where the block's first input has its first term. */
void CV_FOR_ISA(cv_pack_block)(const cv_conv_pass *pass, const float *weight, cv_weight_block block,
                               const cv_right_factor *factor, float *to, void *scratch);

#endif
