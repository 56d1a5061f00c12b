/* Looking at the status that steps leave on the device, and saying where one went wrong. */
#include "train/trainer.h"

#include <math.h>

static bool diverged(int64_t step, const char *what, const cv_model_layer *layer, cv_error *err)
{
    return cv_fail(err,
                   "step %" PRId64 ": %s of layer %s (%s) is not finite, so the step was not saved; try a lower "
                   "optimizer.lr, or trainer.gradient_clip_val",
                   step, what, layer->name, layer->type);
}

/* No step has changed the weights since, so the failed one's batches can be run again with every layer watched. */
static bool explain_loss(cv_trainer *t, int64_t step, cv_error *err)
{
    cv_pass *pass = &t->main;
    const cv_model *model = &pass->network->model;
    cv_network *network = cv_network_create(t->experiment, CV_TRAIN, CV_FOR_DIAGNOSIS, err);
    cv_program *program = network ? cv_pass_compile(pass, t, network, err) : NULL;
    int64_t group = t->experiment->config->trainer.accumulate_grad_batches;
    int64_t first = (cv_ceil_div(t->counters.batch, group) - 1 - (t->counters.step - step)) * group;
    int64_t end = cv_min(first + group, cv_loader_seek(pass->loader, t->counters.epoch, first));
    int culprit = model->layer_count;
    for (int64_t batch = first; program && batch < end; batch++) {
        pass->batch = cv_loader_next(pass->loader, err);
        if (!pass->batch || !cv_pass_run(pass, t, network, program, err))
            break;
        for (int i = 0; i < culprit; i++) {
            double sum = 0;
            cv_program_read(program, network->sums[i], 0, &sum, 1);
            if (isnan(sum) && model->layers[i].is_used)
                culprit = i;
        }
    }
    cv_program_free(program);
    cv_network_free(network);
    if (culprit < model->layer_count)
        return diverged(step, "the output", &model->layers[culprit], err);
    return diverged(step, "the loss on the output", &model->layers[culprit - 1], err);
}

static const cv_model_layer *layer_of(const cv_trainer *t, const cv_span *span)
{
    const cv_tensor *tensor = t->main.network->tensors;
    while (tensor->offset != span->offset)
        tensor++;
    return &t->main.network->model.layers[tensor->layer];
}

bool cv_trainer_check(cv_trainer *t, cv_error *err)
{
    cv_backend *backend = t->backend;
    cv_step_status status = {0};
    backend->ops->download(backend, &status, t->job.status, sizeof status);
    backend->ops->download(backend, t->spans, t->job.spans, t->job.span_count * sizeof(cv_span));
    if (!cv_pass_fetch(&t->main, err))
        return false;
    for (int i = 0; i < t->job.span_count; i++)
        if (t->spans[i].overflowed_at)
            return diverged(t->spans[i].overflowed_at, "the update", layer_of(t, &t->spans[i]), err);
    if (status.failure == CV_GRADIENT_NOT_FINITE)
        return diverged(status.failed_step, "the gradient", layer_of(t, &t->spans[status.span]), err);
    return !status.failure || explain_loss(t, status.failed_step, err);
}
