/* A predictor gives a model's outputs, batch by batch, for samples of any shapes that its layers allow. */
#ifndef CV_ENGINE_PREDICTOR_H
#define CV_ENGINE_PREDICTOR_H

#include "engine/variants.h"

/* Set the first two members, and leave the rest zero. It must not be moved once it is open. */
typedef struct {
    const char *layer; /* whose output is wanted; NULL for the model's prediction */
    bool gives_labels; /* which are y in the units of the prediction; the samples must have one */
    cv_variants variants;
} cv_predictor;

/* The context's tensors may be filled afterwards, but must not change once it has run. Close it even if this fails. */
bool cv_predictor_open(cv_predictor *predictor, cv_context *context, const cv_samples *samples, cv_error *err);
void cv_predictor_close(cv_predictor *predictor);

/* The type of one sample's output, from a variant that cv_variants_get has given. */
static inline cv_value cv_predictor_output(const cv_variant *variant)
{
    return variant->request.outputs[0];
}

/* Likewise, and for cv_pass_gather. */
static inline cv_value cv_predictor_label(const cv_variant *variant)
{
    return variant->request.outputs[1];
}

/* Runs the batch through its variant, and gathers the outputs of all ranks. One that is not finite is a failure that
 * names the layer, and the sample, counting from `first_sample`. All ranks call it together. */
bool cv_predictor_run(cv_predictor *predictor, cv_variant *variant, const cv_batch *batch, int64_t first_sample,
                      float *outputs, cv_error *err);

#endif
