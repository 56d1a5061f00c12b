/* The pass over the training split that gives `normalize` its `auto` values. */
#include "train/trainer.h"

#include <math.h>

static void fill_from_moments(const cv_tensor *tensor, cv_value watched, const double *moments, float *values)
{
    int64_t parts = cv_dtype_parts(watched->dtype), channels = tensor->shape.dim[0], length = channels * parts;
    for (int64_t c = 0; c < channels; c++) {
        double power = 0, variance = 0;
        for (int64_t j = c * parts; j < (c + 1) * parts; j++) {
            double mean = moments[CV_SUM_LINE * length + j] / moments[j],
                   square = moments[CV_SQUARE_LINE * length + j] / moments[j];
            if (tensor->init == CV_INIT_MEAN)
                values[j] = (float)mean;
            power += square;
            variance += square - (tensor->init == CV_INIT_DEVIATION ? mean * mean : 0);
        }
        /* What is left of a constant channel is rounding. */
        if (tensor->init != CV_INIT_MEAN)
            values[c] = variance > 1e-13 * power ? (float)sqrt(variance) : 1;
    }
}

/* Also fills the tensors after `first` that watch the same value, and returns the index after them; 0 on failure. */
static int measure(cv_trainer *t, int first, float *host, const cv_stored_tensor **given, cv_error *err)
{
    cv_experiment *e = t->experiment;
    if (!e->splits[CV_TRAIN].name)
        return cv_refuse(err, "`auto` measures %s on data.train, but there is none",
                         t->main.network->tensors[first].name);
    cv_pass pass = {.network = cv_network_create(e, CV_TRAIN, CV_FOR_WATCHING, err)};
    cv_network *network = pass.network;
    cv_value watched = network ? cv_graph_find(network->graph, network->tensors[first].name) : NULL;
    int end = 0;
    if (network && !cv_network_keep_sum(network, cv_op_moments(network->graph, watched))) {
        *err = network->err;
    } else if (network && cv_pass_open(&pass, t, CV_TRAIN, CV_FOR_WATCHING, err) &&
               cv_pass_measure(&pass, t, "measuring the data", NULL, NULL, err)) {
        const cv_tensor *tensors = network->tensors;
        for (end = first; end < network->tensor_count && cv_graph_find(network->graph, tensors[end].name) == watched;
             end++)
            if (!given[end])
                fill_from_moments(&tensors[end], watched, pass.tally.sums, host + tensors[end].offset);
        t->backend->ops->upload(t->backend, t->state, host, t->floats * sizeof(float));
    }
    cv_pass_close(&pass);
    return end;
}

/* In order, since a later one may watch what an earlier one has scaled. */
bool cv_state_measure(cv_trainer *t, float *host, const cv_stored_tensor **given, cv_error *err)
{
    const cv_network *network = t->main.network;
    for (int i = 0; i < network->tensor_count;) {
        i = cv_tensor_is_measured(&network->tensors[i]) && !given[i] ? measure(t, i, host, given, err) : i + 1;
        if (!i)
            return false;
    }
    return true;
}
