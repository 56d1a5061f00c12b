/* Inference: a trained model in the caller's own process, on the CPU, for inputs that are in memory. It gives the bits
 * of `predict`. The C library, streams and export are its clients. */
#ifndef CV_RUN_INFERENCE_H
#define CV_RUN_INFERENCE_H

#include "engine/engine.h"
#include "run/setup/experiment.h"

/* Samples that lie end to end. Of their type, only the elements and the shape count. */
typedef struct {
    const float *values;
    cv_type type;
} cv_rows;

typedef struct {
    cv_experiment *e;
    int threads;

    /* Of the inputs that the model was trained on. A checkpoint of format 1 has no types, and learns them when it is
     * started. */
    cv_samples samples;
    bool knows_types;

    /* The inputs that it takes, as parts of a sample: those that the output reads, or if it knows no types, all. */
    int inputs[CV_MAX_SOURCES];
    int input_count;

    /* Once it is started: */
    bool mixes_samples; /* a sample's output depends on the others in its batch */
    cv_rank rank;
    cv_session *session;
    cv_predictor predictor;
    cv_sampling sampling;
    cv_batch batch;
} cv_inference;

/* Borrows the experiment, such as one from cv_experiment_load_model, whose `shown_layer` chooses the output. With 0
 * threads, there is one for each core. If the checkpoint has its inputs' types, the inference is started. */
cv_inference *cv_inference_create(cv_experiment *e, int threads, cv_error *err);
void cv_inference_free(cv_inference *inference);

/* The name of an input that it takes. */
const char *cv_inference_input_name(const cv_inference *inference, int index);

/* For each input that it takes, the type that it had in training. For a checkpoint of format 1, this opens the data. */
bool cv_inference_trained_types(const cv_inference *inference, cv_type *types, cv_error *err);

/* Makes it ready for inputs of these types, one for each that it takes; it does not look at their values. Returns the
 * variant for them, which has the network, and gives the output's type to cv_predictor_output. It starts the inference
 * if need be. Types that it has had lately cost no allocation. */
cv_variant *cv_inference_prepare(cv_inference *inference, const cv_rows *inputs, cv_error *err);

/* How many samples it runs together. */
int64_t cv_inference_batch_size(const cv_inference *inference, const cv_variant *variant);

/* Runs so many samples through the variant that was last prepared. They draw as the samples of `predict` do that are
 * numbered from `first_sample`. */
bool cv_inference_run(cv_inference *inference, cv_variant *variant, const cv_rows *inputs, int64_t first_sample,
                      int64_t samples, float *outputs, cv_error *err);

#endif
