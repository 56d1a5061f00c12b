#include "bench/inference.h"

#include "base/os/clock.h"
#include "base/os/machine.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "run/inference.h"

#include <stdio.h>

typedef struct {
    cv_inference *inference;
    int64_t samples; /* in a step */
    cv_rows inputs[CV_MAX_SOURCES];
    float *outputs;
} bench;

/* Ones and twos suit most models, even one that takes their logarithm, or looks them up in a table. A lone number may
 * be the label of one of two classes, so it is always 1. */
static bool make_input(cv_rows *input, cv_type type, int64_t samples, cv_arena *arena, cv_error *err)
{
    input->type = type;
    int64_t sample_floats = cv_type_floats(&input->type);
    float *values = cv_arena_alloc(arena, samples, cv_type_bytes(&input->type), err);
    if (!values)
        return false;

    const cv_random key = {.purpose = CV_RANDOM_SYNTHETIC};
    uint64_t choices = sample_floats > 1 ? 2 : 1;
    for (int64_t i = 0; i < samples * sample_floats; i++)
        values[i] = (float)(1 + cv_random_below(&key, i, choices));
    input->values = values;
    return true;
}

static bool prepare(bench *b, cv_experiment *e, cv_error *err)
{
    cv_type types[CV_MAX_SOURCES];
    if (!cv_inference_trained_types(b->inference, types, err))
        return false;
    for (int i = 0; i < b->inference->input_count; i++)
        if (!make_input(&b->inputs[i], types[i], b->samples, &e->arena, err))
            return false;

    const cv_variant *variant = cv_inference_prepare(b->inference, b->inputs, err);
    if (variant)
        b->outputs = cv_arena_alloc(&e->arena, b->samples, cv_type_bytes(cv_predictor_output(variant)), err);
    return b->outputs != NULL;
}

static bool time_steps(const bench *b, int64_t steps, double *seconds, cv_error *err)
{
    double start = cv_seconds();
    for (int64_t step = 0; step < steps; step++) {
        cv_variant *variant = cv_inference_prepare(b->inference, b->inputs, err);
        if (!variant || !cv_inference_run(b->inference, variant, b->inputs, 0, b->samples, b->outputs, err))
            return false;
    }

    *seconds = cv_seconds() - start;
    return true;
}

static json_t *measure(const bench *b, int64_t steps, cv_error *err)
{
    enum { WARM_UP_STEPS = 3, MOST_STEPS = 100000 };
    double seconds;
    if (!time_steps(b, 1, &seconds, err) || !time_steps(b, WARM_UP_STEPS, &seconds, err))
        return NULL;

    if (steps == 0)
        steps = cv_max(WARM_UP_STEPS, cv_min(MOST_STEPS, (int64_t)(WARM_UP_STEPS / seconds)));
    if (!time_steps(b, steps, &seconds, err))
        return NULL;

    /* clang-format off */
    return json_pack("{s:[{s:i, s:i, s:I, s:f, s:f, s:f}]}", "runs",
                     "ranks", 1,
                     "threads", b->inference->threads,
                     "batch_size", (json_int_t)b->samples,
                     "step_ms", 1e3 * seconds / (double)steps,
                     "samples_per_s", (double)steps * (double)b->samples / seconds,
                     "peak_memory_mb", cv_peak_memory_bytes() / 1e6);
    /* clang-format on */
}

json_t *cv_bench_inference(const cv_invocation *invocation, int64_t steps, cv_error *err)
{
    if (invocation->operand_count == 0) {
        cv_refuse(err, "bench --predict needs a checkpoint");
        return NULL;
    }
    if (!cv_ranks_check_lone_cpu(invocation, "bench --predict", err))
        return NULL;
    cv_experiment *e = cv_experiment_load_model(invocation->operands[0], invocation->overrides, err);
    if (!e)
        return NULL;

    bench b = {
        .inference = cv_inference_create(e, (int)e->config->trainer.threads.value, err),
        .samples = e->config->data.batch_size,
    };
    json_t *result = b.inference && prepare(&b, e, err) ? measure(&b, steps, err) : NULL;

    cv_inference_free(b.inference);
    cv_experiment_free(e);
    return result;
}

void cv_bench_print_inference(json_t *result)
{
    const json_t *run = json_array_get(json_object_get(result, "runs"), 0);
    printf("batch %lld, threads %lld: %.4g ms a call, %.0f samples/s, peak memory %.0f MB\n",
           cv_result_integer(run, "batch_size"), cv_result_integer(run, "threads"), cv_result_number(run, "step_ms"),
           cv_result_number(run, "samples_per_s"), cv_result_number(run, "peak_memory_mb"));
}
