#include "engine/evaluation.h"

#include <stdlib.h>

static bool prepare(cv_evaluation *evaluation, cv_context *context, const cv_samples *samples, cv_error *err)
{
    evaluation->network = cv_context_record(context, samples, CV_EVALUATING, err);
    if (!evaluation->network)
        return false;
    if (!cv_network_record_objective(evaluation->network, &context->config->objective, &evaluation->objective, err))
        return false;

    cv_value outputs[CV_MAX_OBJECTIVE_OUTPUTS];
    cv_program_request request = {
        .outputs = outputs,
        .output_count = cv_objective_outputs(&evaluation->objective, outputs),
    };
    if (!cv_pass_open(&evaluation->pass, context, evaluation->network, request, samples->split, err))
        return false;
    return cv_tally_open(&evaluation->tally, context, &evaluation->objective, samples, err);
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
    cv_tally_close(&evaluation->tally);
    cv_pass_close(&evaluation->pass);
    cv_network_free(evaluation->network);
    free(evaluation);
}

bool cv_evaluation_add(cv_evaluation *evaluation, const cv_batch *batch, cv_error *err)
{
    if (!cv_pass_run(&evaluation->pass, batch, err))
        return false;
    return cv_tally_add(&evaluation->tally, &evaluation->pass, err);
}
