#include "selftest/trial.h"
#include "run/setup/start.h"

#include <math.h>
#include <stdlib.h>

static bool train_epoch(cv_session *session, cv_feed *feed, cv_error *err)
{
    int64_t batches;
    if (!cv_session_seek(session, feed, &batches, err))
        return false;

    while (session->position.batch < batches)
        if (!cv_session_train_step(session, feed, batches, err))
            return false;
    return cv_session_check(session, feed, err);
}

static bool train(cv_session *session, cv_feed *feed, int64_t steps, cv_error *err)
{
    while (session->position.step < steps) {
        if (!train_epoch(session, feed, err))
            return false;
        cv_session_end_epoch(session);
    }
    return true;
}

bool cv_trial_run(cv_trial *trial, cv_experiment *e, cv_rank rank, int64_t steps, cv_error *err)
{
    cv_session *session = cv_client_open_session(e, rank, err);
    trial->session = session;
    if (!session || !cv_client_open_training(session, e, CV_TRAIN, &trial->feed, err))
        return false;
    if (!cv_split_evaluation_open(&trial->evaluation, session, e, CV_TRAIN, err))
        return false;
    if (!cv_start_tensors(session, e, err))
        return false;

    trial->before = cv_store_download(&session->context.store, err);
    if (!trial->before || !train(session, &trial->feed.base, steps, err))
        return false;
    if (!cv_split_evaluation_run(&trial->evaluation, "self-test", NULL, &trial->results, err))
        return false;

    trial->after = cv_store_download(&session->context.store, err);
    return trial->after != NULL;
}

void cv_trial_close(cv_trial *trial)
{
    cv_split_evaluation_close(&trial->evaluation);
    cv_split_feed_stop(&trial->feed);
    cv_session_free(trial->session);
    free(trial->before);
    free(trial->after);
}

cv_short_text cv_trial_digest(const cv_trial *trial)
{
    const cv_context *context = &trial->session->context;
    cv_hash hash = {0};
    for (int i = 0; i < context->store.count; i++) {
        const cv_tensor *tensor = &context->store.tensors[i];
        hash = cv_hash_add(hash, trial->after + tensor->offset, tensor->count * sizeof(float));
    }

    /* The bits of a NaN are the processor's own. */
    for (int i = 0; i < context->config->column_count; i++)
        if (!isnan(trial->results.values[i]))
            hash = cv_hash_add(hash, &trial->results.values[i], sizeof(double));
    return cv_hash_text(hash);
}

bool cv_trials_have_same_bits(const cv_trial *a, const cv_trial *b)
{
    return memcmp(a->after, b->after, a->session->context.store.floats * sizeof(float)) == 0;
}

/* What is allowed is `tolerance` of what training changed, so that a large weight cannot hide a wrong gradient, and a
 * little for the rounding of the weight itself. */
static double tensor_error(const cv_trial *got, const cv_trial *want, const cv_tensor *tensor, double tolerance)
{
    const double rounding = 2e-6;
    double error = 0;
    double change = 0;
    double size = 0;
    for (int64_t i = tensor->offset; i < tensor->offset + tensor->count; i++) {
        error += pow(got->after[i] - want->after[i], 2);
        change += pow(want->after[i] - want->before[i], 2);
        size += pow(want->after[i], 2);
    }
    return sqrt(error) / (tolerance * sqrt(change) + rounding * sqrt(size));
}

/* NaN is the worst of all. */
static void keep_worse(cv_trial_error *worst, double share, const char *where)
{
    if (!isnan(worst->share) && !(share < worst->share))
        *worst = (cv_trial_error){.share = share, .where = where};
}

cv_trial_error cv_trial_worst_error(const cv_trial *got, const cv_trial *want, double tolerance)
{
    const cv_context *context = &want->session->context;
    cv_trial_error worst = {.where = ""};

    for (int i = 0; i < context->store.count; i++) {
        const cv_tensor *tensor = &context->store.tensors[i];
        keep_worse(&worst, tensor_error(got, want, tensor, tolerance), tensor->name);
    }

    const cv_config *config = context->config;
    for (int i = 0; i < config->column_count; i++) {
        double difference = fabs(got->results.values[i] - want->results.values[i]);
        keep_worse(&worst, difference / tolerance, config->columns[i].name);
    }
    return worst;
}
