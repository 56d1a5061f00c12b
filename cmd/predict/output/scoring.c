#include "predict/output/scoring.h"

#include "math/elementary.h"

/* Whether a loss on the model's own output passes the test. */
static bool has_loss(const cv_config *config, bool (*test)(const cv_loss_def *def))
{
    for (int phase = 0; phase < config->phase_count; phase++) {
        const cv_objective_config *objective = &config->phases[phase].objective;
        for (int i = 0; i < objective->loss_count; i++)
            if (!objective->losses[i].operands.output && test(objective->losses[i].def))
                return true;
    }
    return false;
}

static bool is_on_labels(const cv_loss_def *def)
{
    return def->takes_labels;
}

static bool is_on_choices(const cv_loss_def *def)
{
    return cv_equal(def->kind.name, "bce_with_logits");
}

cv_scoring cv_scoring_of(const cv_experiment *e, const cv_array_plan *plan)
{
    cv_shape shape = plan->item;
    int64_t count = cv_shape_count(shape);
    if (e->shown_layer || plan->is_complex || cv_shape_squeezed(shape).ndim > 1)
        return (cv_scoring){0};
    if (has_loss(e->config, is_on_choices))
        return (cv_scoring){.count = count, .is_binary = true};

    bool classes_are_on_axis_0 = shape.ndim > 0 && shape.dim[0] == count;
    if (has_loss(e->config, is_on_labels) && classes_are_on_axis_0)
        return (cv_scoring){.count = count};
    return (cv_scoring){0};
}

static bool is_lone(cv_scoring scoring)
{
    return scoring.is_binary && scoring.count == 1;
}

int64_t cv_scoring_classes(cv_scoring scoring)
{
    return is_lone(scoring) ? 2 : scoring.count;
}

int64_t cv_scoring_best(cv_scoring scoring, const float *item)
{
    if (is_lone(scoring))
        return item[0] > 0 ? 1 : 0;

    int64_t best = 0;
    for (int64_t k = 1; k < scoring.count; k++)
        if (item[k] > item[best])
            best = k;
    return best;
}

static double sigmoid(double score)
{
    return 1 / (1 + cv_double_exp(-score));
}

static void softmax(cv_scoring scoring, const float *item, double *probabilities)
{
    double highest = item[cv_scoring_best(scoring, item)];
    double sum = 0;
    for (int64_t k = 0; k < scoring.count; k++) {
        probabilities[k] = cv_double_exp(item[k] - highest);
        sum += probabilities[k];
    }

    for (int64_t k = 0; k < scoring.count; k++)
        probabilities[k] /= sum;
}

void cv_scoring_probabilities(cv_scoring scoring, const float *item, double *probabilities)
{
    if (!scoring.is_binary) {
        softmax(scoring, item, probabilities);
    } else if (is_lone(scoring)) {
        probabilities[0] = sigmoid(-item[0]);
        probabilities[1] = sigmoid(item[0]);
    } else {
        for (int64_t k = 0; k < scoring.count; k++)
            probabilities[k] = sigmoid(item[k]);
    }
}
