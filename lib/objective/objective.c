#include "objective/objective.h"
#include "objective/peak.h"
#include "ops/ops.h"

#include <assert.h>
#include <stdio.h>

typedef struct {
    cv_objective *objective;
    const cv_objective_config *config;
    cv_graph *g;
    cv_model *model;
    const char *split;
} recorder;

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

/* Operands */

static bool record_operands(const recorder *r, const char *noun, const char *name, const cv_written_operands *written,
                            bool takes_labels, cv_operands *operands)
{
    cv_short_text owner;
    if (r->config->phase)
        snprintf(owner.text, sizeof owner.text, "%s %s %s", r->config->phase, noun, name);
    else
        snprintf(owner.text, sizeof owner.text, "%s %s", noun, name);
    return cv_operands_record(operands, written, takes_labels, r->model, r->g, owner.text);
}

/* Such as _loss.dice, or in the phase named critic, _critic.loss.dice. */
static const char *tensor_prefix_of(const recorder *r, const cv_loss_config *loss)
{
    if (!r->config->phase)
        return cv_arena_format(&r->g->arena, r->g->err, "_loss.%s", loss->name);
    return cv_arena_format(&r->g->arena, r->g->err, "_%s.loss.%s", r->config->phase, loss->name);
}

/* In the order written, which is the order in which batch norms update their running statistics. */
static bool record_all_operands(const recorder *r)
{
    cv_objective *objective = r->objective;
    cv_model *model = r->model;
    for (int i = 0; i < r->config->loss_count; i++) {
        const cv_loss_config *loss = &r->config->losses[i];
        cv_operands *operands = &objective->loss_operands[i];
        *operands = (cv_operands){
            .output = model->output,
            .target = model->target,
            .store = model->store,
            .tensor_prefix = tensor_prefix_of(r, loss),
        };
        if (!operands->tensor_prefix)
            cv_graph_give_up(r->g);
        if (!record_operands(r, "loss", loss->name, &loss->operands, loss->def->takes_labels, operands))
            return false;
    }

    /* Only the last phase has metrics, so no loss is recorded after this. */
    if (r->config->metric_count > 0 && !cv_model_restore_names(model))
        cv_graph_give_up(r->g);

    for (int i = 0; i < r->config->metric_count; i++) {
        const cv_metric_config *metric = &r->config->metrics[i];
        bool takes_labels = metric->def->compares == CV_COMPARES_CLASSES;
        cv_operands *operands = &objective->metrics[i].operands;
        *operands = (cv_operands){.output = model->prediction, .target = model->restored_target};
        if (!record_operands(r, "metric", metric->name, &metric->operands, takes_labels, operands))
            return false;
    }
    return true;
}

static bool are_same_operands(const cv_operands *a, const cv_operands *b)
{
    return a->output == b->output && a->target == b->target;
}

/* Losses */

/* The order of the nodes decides that in which gradients are added, so it must stay from the last to the first. */
static bool record_losses(const recorder *r)
{
    cv_objective *objective = r->objective;
    for (int i = r->config->loss_count - 1; i >= 0; i--) {
        const cv_loss_config *chosen = &r->config->losses[i];
        objective->losses[i] = chosen->def->record(r->g, chosen->args, &objective->loss_operands[i]);
        if (!check_entry(r, chosen->args, chosen->name))
            return false;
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

    int result = cv_result_of_part(r->config, index);
    r->objective->group_of[result] = add_group(r->objective, r->config->result_names[result], totals);
}

/* Metrics */

/* The first loss that has compared these operands in the way that a metric asks, or NULL. */
static const cv_loss *find_comparison(const recorder *r, const cv_operands *operands, bool of_classes)
{
    for (int i = 0; i < r->config->loss_count; i++) {
        const cv_loss *loss = &r->objective->losses[i];
        bool is_of_the_kind = of_classes ? loss->classes > 0 : loss->error != NULL;
        if (is_of_the_kind && are_same_operands(&r->objective->loss_operands[i], operands))
            return loss;
    }
    return NULL;
}

/* A metric with no operands of its own is of the same constant as the first loss on values, if that has one. */
static void inherit_constant_target(const recorder *r, int index)
{
    const cv_written_operands *own = &r->config->metrics[index].operands;
    if (own->output || own->target)
        return;

    for (int i = 0; i < r->config->loss_count; i++) {
        const cv_written_operands *of_loss = &r->config->losses[i].operands;
        if (!r->objective->losses[i].error)
            continue;

        if (!of_loss->output && of_loss->target && of_loss->target->kind == CV_REAL)
            r->objective->metrics[index].operands.target = r->objective->loss_operands[i].target;
        return;
    }
}

static int64_t label_that_losses_ignore(const recorder *r)
{
    for (int i = 0; i < r->config->loss_count; i++)
        if (r->objective->losses[i].y_holds != CV_Y_IS_OTHER)
            return r->objective->losses[i].ignored_label;
    return CV_USUAL_IGNORED_LABEL;
}

/* With a target of the output's shape, only the loss can tell choices of two from the shares of several classes. */
static bool losses_take_choices(const recorder *r, cv_shape of_output)
{
    for (int i = 0; i < r->config->loss_count; i++) {
        const cv_loss *loss = &r->objective->losses[i];
        if (loss->classes > 0 && cv_shape_equal(r->objective->loss_operands[i].output->shape, of_output))
            return loss->y_holds == CV_Y_IS_OTHER;
    }
    return false;
}

static bool compare_classes(const recorder *r, cv_metric *metric)
{
    cv_shape shape = metric->operands.output->shape;
    bool has_one_score = shape.ndim == 0 || shape.dim[0] == 1;
    cv_value target = metric->operands.target;
    bool has_a_target_for_each_score = target && cv_shape_count(target->shape) == cv_shape_count(shape);
    if (has_one_score || (has_a_target_for_each_score && losses_take_choices(r, shape)))
        return cv_loss_compare_choices(r->g, &metric->compared, &metric->operands);
    return cv_loss_compare_classes(r->g, &metric->compared, &metric->operands, label_that_losses_ignore(r));
}

static bool compare(const recorder *r, int index)
{
    const cv_metric_def *def = r->config->metrics[index].def;
    cv_metric *metric = &r->objective->metrics[index];
    if (def->compares == CV_COMPARES_NOTHING)
        return true;

    bool of_classes = def->compares == CV_COMPARES_CLASSES;
    if (!of_classes)
        inherit_constant_target(r, index);

    const cv_loss *known = find_comparison(r, &metric->operands, of_classes);
    if (known) {
        metric->compared = *known;
        return true;
    }
    if (of_classes)
        return compare_classes(r, metric);
    return cv_loss_compare_values(r->g, &metric->compared, &metric->operands);
}

static bool share_totals(const recorder *r, int first, int second)
{
    const cv_metric_def *a = r->config->metrics[first].def;
    const cv_metric_def *b = r->config->metrics[second].def;
    if (r->config->metrics[first].per != CV_PER_SPLIT)
        return false;
    if (a->totals != b->totals || a->kind.args != cv_metric_args || b->kind.args != cv_metric_args)
        return false;
    return are_same_operands(&r->objective->metrics[first].operands, &r->objective->metrics[second].operands);
}

/* The first group of a kind has that kind's name, such as "hits". A later one has its metric's too: "hits.top5". */
static const char *name_group(const recorder *r, int index)
{
    const cv_metric_config *metric = &r->config->metrics[index];
    const cv_totals_def *totals = metric->def->totals;
    for (int earlier = 0; earlier < index; earlier++)
        if (r->config->metrics[earlier].def->totals == totals && r->config->metrics[earlier].per == CV_PER_SPLIT)
            return cv_arena_format(&r->g->arena, r->g->err, "%s.%s", totals->name, metric->name);
    return totals->name;
}

static const cv_total_group *record_metric_totals(const recorder *r, int index)
{
    for (int earlier = 0; earlier < index; earlier++)
        if (share_totals(r, earlier, index))
            return r->objective->group_of[cv_result_of_metric(earlier)];

    const cv_metric_config *chosen = &r->config->metrics[index];
    const cv_metric *metric = &r->objective->metrics[index];
    cv_measured measured = {.args = chosen->args, .operands = &metric->operands, .compared = &metric->compared};
    cv_value totals[CV_MAX_TOTALS] = {0};
    chosen->def->totals->record(r->g, &measured, totals);

    const char *name = name_group(r, index);
    if (!name)
        cv_graph_give_up(r->g);
    return add_group(r->objective, name, totals);
}

static void record_by_sample(const recorder *r, int index)
{
    const cv_metric_config *chosen = &r->config->metrics[index];
    cv_metric *metric = &r->objective->metrics[index];
    cv_graph *g = r->g;

    if (chosen->def->extra_is_range && chosen->per == CV_PER_GROUP && !metric->operands.extra) {
        metric->range = cv_graph_add_input(g, CV_F32, (cv_shape){0});
        metric->range_peaks = cv_op_for_each_sample(g, cv_peak_power(g, metric->compared.target));
        metric->operands.extra = metric->range;
    }

    cv_measured measured = {
        .args = chosen->args,
        .operands = &metric->operands,
        .compared = &metric->compared,
        .is_by_sample = true,
    };
    cv_value totals[CV_MAX_TOTALS] = {0};
    chosen->def->totals->record(g, &measured, totals);

    cv_value peak = cv_op_fill(g, (cv_shape){0}, 0);
    if (chosen->def->needs_peak)
        peak = cv_peak_power(g, metric->compared.target);
    metric->by_sample = cv_metric_total(g, &measured, peak);
    for (int k = 0; k < CV_MAX_TOTALS && totals[k]; k++)
        metric->by_sample = cv_op_concat(g, metric->by_sample, totals[k], 0);
}

static void record_metric(const recorder *r, int index)
{
    const cv_metric_def *def = r->config->metrics[index].def;
    cv_metric *metric = &r->objective->metrics[index];
    if (!compare(r, index))
        return;

    if (!def->from_scores && r->config->metrics[index].per != CV_PER_SPLIT) {
        record_by_sample(r, index);
        return;
    }

    if (def->needs_peak)
        metric->peaks = cv_peak_power(r->g, metric->compared.target);
    if (def->from_scores)
        metric->scores = cv_op_row_major(r->g, metric->compared.scores);
    else
        r->objective->group_of[cv_result_of_metric(index)] = record_metric_totals(r, index);
}

bool cv_objective_record(cv_objective *objective, const cv_objective_config *config, cv_model *model, cv_graph *g,
                         const char *split)
{
    *objective = (cv_objective){.config = config};
    recorder r = {.objective = objective, .config = config, .g = g, .model = model, .split = split};
    if (!record_all_operands(&r))
        return false;

    cv_graph_set_layer(g, model->layer_count);
    if (!record_losses(&r))
        return false;
    record_what_is_minimised(&r);

    for (int i = 0; i < config->metric_count; i++) {
        record_metric(&r, i);
        if (!check_entry(&r, config->metrics[i].args, config->metrics[i].name))
            return false;
    }

    for (int i = 0; config->loss_count > 1 && i < config->loss_count; i++)
        record_part_totals(&r, i);
    return !cv_graph_failed(g);
}

static bool is_on_classes(const cv_loss *loss, const cv_written_operands *written, bool as_labels)
{
    return !written->target && loss->classes > 0 && (!as_labels || loss->y_holds != CV_Y_IS_OTHER);
}

const cv_loss *cv_objective_on_classes(const cv_objective *objective, bool as_labels)
{
    const cv_objective_config *config = objective->config;
    for (int i = 0; i < config->loss_count; i++)
        if (is_on_classes(&objective->losses[i], &config->losses[i].operands, as_labels))
            return &objective->losses[i];

    for (int i = 0; i < config->metric_count; i++)
        if (is_on_classes(&objective->metrics[i].compared, &config->metrics[i].operands, as_labels))
            return &objective->metrics[i].compared;
    return NULL;
}

bool cv_objective_has_binary_targets(const cv_objective *objective)
{
    for (int i = 0; i < objective->config->loss_count; i++) {
        const cv_loss *loss = &objective->losses[i];
        if (is_on_classes(loss, &objective->config->losses[i].operands, false) && loss->y_holds == CV_Y_IS_OTHER)
            return true;
    }
    return false;
}

const cv_total_group *cv_objective_part(const cv_objective *objective, int loss)
{
    assert(objective->config->loss_count > 1);
    return objective->group_of[cv_result_of_part(objective->config, loss)];
}

int cv_objective_outputs(const cv_objective *objective, cv_value outputs[CV_MAX_OBJECTIVE_OUTPUTS])
{
    int count = 0;
    for (int i = 0; i < objective->group_count; i++)
        for (int k = 0; k < objective->groups[i].count; k++)
            outputs[count++] = objective->groups[i].totals[k];

    for (int i = 0; i < objective->config->metric_count; i++) {
        const cv_metric *metric = &objective->metrics[i];
        if (metric->scores) {
            outputs[count++] = metric->scores;
            outputs[count++] = metric->compared.labels;
        }
        if (metric->peaks)
            outputs[count++] = metric->peaks;
        if (metric->by_sample)
            outputs[count++] = metric->by_sample;
    }
    return count;
}
