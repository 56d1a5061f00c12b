#include "export/onnx/registry.h"

/* Each file of ops/ has one table, which ends with a row of zeros. */
extern const cv_onnx_lowering cv_onnx_axis_lowerings[], cv_onnx_elementwise_lowerings[], cv_onnx_fft_lowerings[],
    cv_onnx_loop_lowerings[], cv_onnx_norm_lowerings[], cv_onnx_product_lowerings[], cv_onnx_recurrence_lowerings[],
    cv_onnx_shape_lowerings[], cv_onnx_window_lowerings[];

static const char draws[] = "it draws random numbers, even in evaluation; end before it with --layer, or make an "
                            "input of its result with --from";
static const char is_for_training[] = "it is a part of training";
static const char is_laid_out[] = "it belongs to a compiled program";

static const cv_onnx_lowering refusals[] = {
    {"random", .refusal = draws},
    {"shift", .refusal = draws},
    {"argmax", .refusal = "it serves metrics and reports"},
    {"channel", .refusal = "it works on the statistics of the batch"}, /* it is folded otherwise */

    {"moments", .refusal = is_for_training},
    {"cross_moments", .refusal = is_for_training},
    {"accumulate", .refusal = is_for_training},
    {"recompute", .refusal = is_for_training},
    {"attention_grad", .refusal = is_for_training},
    {"conv_weight_grad", .refusal = is_for_training},
    {"lookup_grad", .refusal = is_for_training},
    {"max_pool_grad", .refusal = is_for_training},
    {"pool_grad", .refusal = is_for_training},
    {"recurrence_grad", .refusal = is_for_training},
    {"standardize_grad", .refusal = is_for_training},

    {"alias", .refusal = is_laid_out},
    {"copy", .refusal = is_laid_out},
    {"reduce", .refusal = is_laid_out},
    {"activate", .refusal = is_laid_out},
    {"activate_grad", .refusal = is_laid_out},
    {"affine_pair", .refusal = is_laid_out},
    {"conv_grads", .refusal = is_laid_out},
    {0},
};

static const cv_onnx_lowering *const tables[] = {
    cv_onnx_axis_lowerings,       cv_onnx_elementwise_lowerings,
    cv_onnx_fft_lowerings,        cv_onnx_loop_lowerings,
    cv_onnx_norm_lowerings,       cv_onnx_product_lowerings,
    cv_onnx_recurrence_lowerings, cv_onnx_shape_lowerings,
    cv_onnx_window_lowerings,     refusals,
};

const cv_onnx_lowering *cv_onnx_find_lowering(const char *op)
{
    for (int i = 0; i < CV_COUNT(tables); i++)
        for (const cv_onnx_lowering *row = tables[i]; row->op; row++)
            if (cv_equal(row->op, op))
                return row;
    return NULL;
}
