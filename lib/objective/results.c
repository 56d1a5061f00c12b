/* From what has been observed over a split to its losses and metrics. */
#include "objective/results.h"

bool cv_objectives_check_alike(const cv_objective *a, const cv_objective *b, cv_error *err)
{
    for (int i = 0; i < a->config->metric_count; i++) {
        const cv_metric_config *chosen = &a->config->metrics[i];
        const cv_loss *first = &a->metrics[i].compared;
        const cv_loss *second = &b->metrics[i].compared;

        if (first->classes != second->classes)
            return cv_yaml_refuse(chosen->args, err, "%s needs the same number of classes for samples of every shape",
                                  chosen->name);
        if (a->metrics[i].scores && cv_shape_count(first->labels->shape) != cv_shape_count(second->labels->shape))
            return cv_yaml_refuse(chosen->args, err, "%s needs the same number of labels for samples of every shape",
                                  chosen->name);
    }
    return true;
}

static const double *sums_of(const cv_objective *objective, const cv_observations *observed, int result)
{
    return observed->sums + objective->group_of[result]->offset;
}

static double loss_result(const cv_objective *objective, const cv_observations *observed, int result)
{
    return cv_ratio_of_totals(&(cv_findings){.sums = sums_of(objective, observed, result)});
}

/* The loss of a list is made from its parts, each over the whole split, so that it does not depend on the batches. */
static void add_loss_results(const cv_objective *objective, const cv_observations *observed, cv_results *results)
{
    const cv_objective_config *config = objective->config;
    if (config->loss_count == 1) {
        results->values[0] = loss_result(objective, observed, 0);
        return;
    }

    for (int i = 0; i < config->loss_count; i++) {
        int result = cv_result_of_part(config, i);
        results->values[result] = loss_result(objective, observed, result);
        results->values[0] += results->values[result] * config->losses[i].scale;
    }
}

cv_metric_by_part cv_objective_metric_by_part(const cv_objective *objective, int metric)
{
    const cv_metric_config *chosen = &objective->config->metrics[metric];
    return (cv_metric_by_part){
        .def = chosen->def,
        .args = chosen->args,
        .per = chosen->per,
        .classes = objective->metrics[metric].compared.classes,
    };
}

static double result_from_totals(const cv_objective *objective, const cv_observations *observed, int index)
{
    cv_metric_by_part metric = cv_objective_metric_by_part(objective, index);
    if (metric.per != CV_PER_SPLIT)
        return cv_parts_mean(&observed->parts[index], &metric);

    cv_findings found = {
        .args = metric.args,
        .sums = sums_of(objective, observed, cv_result_of_metric(index)),
        .classes = metric.classes,
        .peak = observed->peaks[index],
    };
    return metric.def->from_totals(&found);
}

static bool result_from_scores(const cv_metric_by_part *metric, const cv_scores *scores, cv_transport *transport,
                               double *value, cv_error *err)
{
    if (metric->per != CV_PER_SPLIT)
        return cv_parts_mean_of_scores(scores, metric, transport, value, err);
    return metric->def->from_scores(scores, transport, value, err);
}

bool cv_objective_results(const cv_objective *objective, const cv_observations *observed, cv_transport *transport,
                          cv_results *results, cv_error *err)
{
    *results = (cv_results){.samples = observed->samples};
    add_loss_results(objective, observed, results);

    for (int i = 0; i < objective->config->metric_count; i++) {
        cv_metric_by_part metric = cv_objective_metric_by_part(objective, i);
        double *value = &results->values[cv_result_of_metric(i)];

        if (metric.def->from_totals)
            *value = result_from_totals(objective, observed, i);
        else if (!result_from_scores(&metric, &observed->scores[i], transport, value, err))
            return false;
    }
    return true;
}
