#include "objective/objective.h"
#include "objective/peak.h"
#include "ops/ops.h"

#include <assert.h>

typedef struct {
    cv_objective *objective;
    const cv_objective_config *config;
    cv_graph *g;
    cv_value output, y;
    const char *split;
} recorder;

static int result_of_metric(int metric)
{
    return 1 + metric;
}

static int result_of_part(const cv_objective_config *config, int loss)
{
    return 1 + config->metric_count + loss;
}

/* True unless the graph has failed. Then it says in the error which entry of the spec was being recorded. */
static bool check_entry(const recorder *r, const cv_yaml *entry, const char *name)
{
    if (!cv_graph_failed(r->g))
        return true;

    cv_error_prefix(r->g->err, "%s, on the %s split", name, r->split);
    cv_yaml_locate(entry, r->g->err);
    return false;
}

static const cv_total_group *add_group(cv_objective *objective, const char *name, const cv_value totals[CV_MAX_TOTALS])
{
    cv_total_group *group = &objective->groups[objective->group_count++];
    *group = (cv_total_group){.name = name, .offset = objective->sum_count};

    for (; group->count < CV_MAX_TOTALS && totals[group->count]; group->count++) {
        group->totals[group->count] = totals[group->count];
        group->length += cv_shape_count(totals[group->count]->shape);
    }
    objective->sum_count += group->length;
    return group;
}

/* Losses */

/* From the last to the first, so that the first of each kind is the one that metrics use. */
static bool record_losses(const recorder *r)
{
    cv_objective *objective = r->objective;
    for (int i = r->config->loss_count - 1; i >= 0; i--) {
        const cv_loss_config *chosen = &r->config->losses[i];
        cv_loss *loss = &objective->losses[i];
        *loss = chosen->def->record(r->g, chosen->args, r->output, r->y);
        if (!check_entry(r, chosen->args, chosen->def->kind.name))
            return false;

        if (loss->classes) {
            objective->on_classes = loss;
            objective->ignored_label = chosen->ignore_index;
        } else {
            objective->on_values = loss;
        }
    }
    return true;
}

/* One number for each sample, whose mean over the samples is scale * sum(terms) / sum(weights). */
static cv_value record_part(const recorder *r, int index)
{
    cv_graph *g = r->g;
    const cv_loss *loss = &r->objective->losses[index];
    double scale = r->config->losses[index].scale;

    cv_value sum = cv_op_reshape(g, cv_op_sum(g, loss->terms, CV_ALL_AXES), (cv_shape){0});
    if (loss->sample_weight)
        return cv_op_times(g, sum, scale / (double)loss->sample_weight);

    cv_value scaled = cv_op_times(g, sum, scale);
    r->objective->factors[index] = cv_graph_add_setting(g);
    return cv_op_mul(g, scaled, r->objective->factors[index]);
}

/* A step divides once, so the losses of a list are first brought to one denominator, the count of samples. */
static void record_what_is_minimised(const recorder *r)
{
    cv_objective *objective = r->objective;
    cv_graph *g = r->g;
    bool is_list = r->config->loss_count > 1;

    if (is_list) {
        objective->terms = record_part(r, 0);
        for (int i = 1; i < r->config->loss_count; i++)
            objective->terms = cv_op_add(g, objective->terms, record_part(r, i));
    } else {
        objective->terms = cv_op_times(g, objective->losses[0].terms, r->config->losses[0].scale);
    }

    cv_value totals[CV_MAX_TOTALS] = {0};
    totals[CV_TERMS] = cv_op_total(g, objective->terms);
    totals[CV_DENOMINATOR] = cv_op_total(g, is_list ? cv_op_fill(g, (cv_shape){0}, 1) : objective->losses[0].weights);
    objective->group_of[0] = add_group(objective, r->config->result_names[0], totals);
}

static void record_part_totals(const recorder *r, int index)
{
    const cv_loss *loss = &r->objective->losses[index];
    cv_value totals[CV_MAX_TOTALS] = {0};
    totals[CV_TERMS] = cv_op_total(r->g, loss->terms);
    totals[CV_DENOMINATOR] = cv_op_total(r->g, loss->weights);

    int result = result_of_part(r->config, index);
    r->objective->group_of[result] = add_group(r->objective, r->config->result_names[result], totals);
}

/* Metrics */

static const cv_total_group *record_metric_totals(const recorder *r, int index, const cv_loss *loss)
{
    const cv_totals_def *wanted = r->config->metrics[index].def->totals;
    for (int earlier = 0; earlier < index; earlier++)
        if (r->config->metrics[earlier].def->totals == wanted)
            return r->objective->group_of[result_of_metric(earlier)];

    cv_value totals[CV_MAX_TOTALS] = {0};
    wanted->record(r->g, loss, r->output, totals);
    return add_group(r->objective, wanted->name, totals);
}

static bool record_metric(const recorder *r, int index)
{
    cv_objective *objective = r->objective;
    const cv_metric_def *metric = r->config->metrics[index].def;
    const cv_yaml *entry = cv_yaml_get(r->config->metrics[index].args, "type");

    const cv_loss *loss = metric->is_on_classes ? objective->on_classes : objective->on_values;
    if (!loss) {
        cv_graph_refuse(r->g, "the metric %s needs a loss on %s", metric->kind.name,
                        metric->is_on_classes ? "classes, such as cross_entropy" : "values, such as mse");
        cv_yaml_locate(entry, r->g->err);
        return false;
    }

    if (metric->needs_peak)
        objective->peaks = cv_peak_power(r->g, loss->target);
    if (metric->from_scores) {
        objective->scores = cv_op_row_major(r->g, loss->scores);
        objective->labels = loss->labels;
    } else {
        objective->group_of[result_of_metric(index)] = record_metric_totals(r, index, loss);
    }
    return check_entry(r, entry, metric->kind.name);
}

bool cv_objective_record(cv_objective *objective, const cv_objective_config *config, cv_graph *g, cv_value output,
                         cv_value y, const char *split)
{
    *objective = (cv_objective){.config = config};
    recorder r = {.objective = objective, .config = config, .g = g, .output = output, .y = y, .split = split};
    if (!record_losses(&r))
        return false;
    record_what_is_minimised(&r);

    for (int i = 0; i < config->metric_count; i++)
        if (!record_metric(&r, i))
            return false;

    for (int i = 0; config->loss_count > 1 && i < config->loss_count; i++)
        record_part_totals(&r, i);
    return !cv_graph_failed(g);
}

const cv_total_group *cv_objective_part(const cv_objective *objective, int loss)
{
    assert(objective->config->loss_count > 1);
    return objective->group_of[result_of_part(objective->config, loss)];
}

int cv_objective_outputs(const cv_objective *objective, cv_value outputs[CV_MAX_OBJECTIVE_OUTPUTS])
{
    int count = 0;
    for (int i = 0; i < objective->group_count; i++)
        for (int k = 0; k < objective->groups[i].count; k++)
            outputs[count++] = objective->groups[i].totals[k];

    if (objective->scores) {
        outputs[count++] = objective->scores;
        outputs[count++] = objective->labels;
    }
    if (objective->peaks)
        outputs[count++] = objective->peaks;
    return count;
}

/* Results */

static cv_findings findings_for(const cv_objective *objective, const cv_observations *observed, int result)
{
    return (cv_findings){
        .sums = observed->sums + objective->group_of[result]->offset,
        .classes = objective->on_classes ? objective->on_classes->classes : 0,
        .peak = observed->peak,
    };
}

static double loss_result(const cv_objective *objective, const cv_observations *observed, int result)
{
    cv_findings found = findings_for(objective, observed, result);
    return cv_ratio_of_totals(&found);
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
        int result = result_of_part(config, i);
        results->values[result] = loss_result(objective, observed, result);
        results->values[0] += results->values[result] * config->losses[i].scale;
    }
}

bool cv_objective_results(const cv_objective *objective, const cv_observations *observed, cv_transport *transport,
                          cv_results *results, cv_error *err)
{
    *results = (cv_results){.samples = observed->seen.samples};
    add_loss_results(objective, observed, results);

    for (int i = 0; i < objective->config->metric_count; i++) {
        const cv_metric_def *metric = objective->config->metrics[i].def;
        int result = result_of_metric(i);

        if (metric->from_totals) {
            cv_findings found = findings_for(objective, observed, result);
            results->values[result] = metric->from_totals(&found);
        } else if (!metric->from_scores(&observed->seen, transport, &results->values[result], err)) {
            return false;
        }
    }
    return true;
}
