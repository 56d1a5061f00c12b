#include "engine/measuring/evaluation.h"
#include "engine/measuring/ranges.h"

#include <stdlib.h>

static bool record_variant(const void *owner, cv_variant *variant, cv_error *err)
{
    const cv_config *config = owner;
    if (!cv_variant_record_objectives(variant, config->phases, config->phase_count, err))
        return false;

    cv_program_request *request = &variant->request;
    cv_value *outputs =
        cv_variant_reserve_outputs(variant, request, config->phase_count * CV_MAX_OBJECTIVE_OUTPUTS, err);
    if (!outputs)
        return false;

    for (int i = 0; i < config->phase_count; i++)
        request->output_count += cv_objective_outputs(&variant->objectives[i], outputs + request->output_count);
    return true;
}

static bool prepare(cv_evaluation *evaluation, cv_context *context, const cv_samples *samples, cv_error *err)
{
    const cv_config *config = context->config;
    evaluation->config = config;
    evaluation->variants = (cv_variants){
        .context = context,
        .mode = CV_EVALUATING,
        .name = samples->split,
        .record = record_variant,
        .owner = config,
    };
    if (!cv_variants_open(&evaluation->variants, samples, err))
        return false;

    const cv_objective *objectives = evaluation->variants.first->objectives;
    for (int i = 0; i < config->phase_count; i++)
        if (!cv_tally_open(&evaluation->tallies[i], context, &objectives[i], samples, err))
            return false;
    return true;
}

cv_evaluation *cv_evaluation_create(cv_context *context, const cv_samples *samples, cv_error *err)
{
    cv_evaluation *evaluation = cv_alloc(1, sizeof *evaluation, err);
    if (evaluation && !prepare(evaluation, context, samples, err)) {
        cv_evaluation_free(evaluation);
        return NULL;
    }
    return evaluation;
}

void cv_evaluation_free(cv_evaluation *evaluation)
{
    if (!evaluation)
        return;
    for (int i = 0; i < evaluation->config->phase_count; i++)
        cv_tally_close(&evaluation->tallies[i]);
    cv_variants_close(&evaluation->variants);
    free(evaluation);
}

bool cv_evaluation_begin(cv_evaluation *evaluation, cv_feed *feed, int64_t *batches, cv_error *err)
{
    for (int i = 0; i < evaluation->config->phase_count; i++)
        cv_tally_reset(&evaluation->tallies[i]);

    const cv_samples *samples = &evaluation->variants.first->network->samples;
    if (!cv_tally_find_ranges(cv_evaluation_main_tally(evaluation), samples, feed, 0, err))
        return false;

    *batches = feed->seek(feed, 0, 0);
    return true;
}

bool cv_evaluation_add(cv_evaluation *evaluation, const cv_batch *batch, cv_error *err)
{
    int phases = evaluation->config->phase_count;
    cv_variant *variant = cv_variants_get(&evaluation->variants, batch, err);
    if (!variant)
        return false;

    for (int i = 0; i < phases; i++)
        if (!cv_tally_prepare(&evaluation->tallies[i], &variant->objectives[i], &variant->pass, batch, err))
            return false;
    if (!cv_pass_run(&variant->pass, batch, err))
        return false;

    for (int i = 0; i < phases; i++)
        if (!cv_tally_add(&evaluation->tallies[i], &variant->objectives[i], &variant->pass, err))
            return false;
    return true;
}

cv_tally *cv_evaluation_main_tally(cv_evaluation *evaluation)
{
    return &evaluation->tallies[evaluation->config->phase_count - 1];
}

bool cv_evaluation_results(cv_evaluation *evaluation, cv_results *results, cv_error *err)
{
    const cv_tally *tallies[CV_MAX_PHASES];
    for (int i = 0; i < evaluation->config->phase_count; i++) {
        tallies[i] = &evaluation->tallies[i];
        if (!cv_tally_fetch(&evaluation->tallies[i], err))
            return false;
    }
    return cv_tally_columns(evaluation->config, tallies, results, err);
}
