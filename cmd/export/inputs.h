/* The inputs of an ONNX file, and their types: from --from and --shape, and otherwise as in training. */
#ifndef CV_EXPORT_INPUTS_H
#define CV_EXPORT_INPUTS_H

#include "cli/command.h"
#include "run/inference.h"

/* An input that the ONNX file may have: one of the model's, or an entry that --from names. */
typedef struct {
    const char *name;
    bool has_dtype, has_shape;
    cv_type type;
} cv_export_input;

/* The first are those that the inference takes, in its order. */
typedef struct {
    cv_export_input items[CV_MAX_SOURCES];
    int count;
} cv_export_inputs;

/* Start from zeros. An entry's type stays open wherever the options leave it so. */
bool cv_export_inputs_settle(cv_export_inputs *inputs, const cv_invocation *invocation, const cv_inference *inference,
                             cv_error *err);

/* Gives it what it still lacks. */
void cv_export_input_complete(cv_export_input *input, cv_dtype dtype, cv_shape shape);

#endif
