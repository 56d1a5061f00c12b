/* The metrics that count right and wrong classes. */
#include "objective/metric.h"
#include "ops/ops.h"

#include <inttypes.h>

static const cv_arg accuracy_args[] = {
    {"top_k", CV_ARG_INT, CV_POSITIVE, .implied = "1", .help = "The label may be any of this many best classes."},
    CV_METRIC_ARGS,
    {0},
};

/* How many classes come before the label. Among equal scores the lower class does, as in argmax. */
static cv_value place_of_label(cv_graph *g, const cv_loss *loss)
{
    const unsigned class_axis = 1;
    cv_value indicators = cv_class_indicators(g, loss->labels, loss->classes);
    cv_value own_score = cv_op_sum(g, cv_op_binary(g, CV_MAP_KEEP, loss->scores, indicators), class_axis);

    cv_value numbers = cv_op_ramp(g, 0, 1, loss->classes);
    cv_value is_lower =
        cv_op_compare(g, CV_LESS, cv_op_per_channel(g, numbers, loss->scores->shape.ndim), loss->labels);
    cv_value reaches = cv_op_compare(g, CV_GREATER_OR_EQUAL, loss->scores, own_score);
    cv_value beats = cv_op_compare(g, CV_GREATER, loss->scores, own_score);
    return cv_op_sum(g, cv_op_where(g, is_lower, reaches, beats), class_axis);
}

static cv_value record_is_hit(cv_graph *g, const cv_loss *loss, int64_t top_k)
{
    if (top_k == 1)
        return cv_op_binary(g, CV_MAP_EQUAL, cv_op_argmax(g, loss->scores), loss->labels);
    if (top_k > loss->classes)
        return cv_graph_refuse(g, "top_k is %" PRId64 ", but there are only %" PRId64 " classes", top_k, loss->classes);

    cv_value place = place_of_label(g, loss);
    return cv_op_compare(g, CV_LESS, place, cv_op_fill(g, place->shape, (double)top_k));
}

static void record_hits(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    const cv_loss *loss = measured->compared;
    const cv_yaml *top_k = cv_args_get(measured->args, "top_k");
    cv_value is_hit = record_is_hit(g, loss, top_k ? top_k->integer : 1);
    totals[0] = cv_metric_total(g, measured, cv_op_mul(g, is_hit, loss->counted));
    totals[1] = cv_metric_total(g, measured, loss->counted);
}

static const cv_totals_def hit_totals = {.name = "hits", .record = record_hits};

/* The diagonal of the confusion matrix and its two margins, which are all that the metrics below need. */
enum { HITS, TARGETS, PREDICTIONS };

static cv_value counted_indicators(cv_graph *g, const cv_loss *loss, cv_value labels)
{
    return cv_op_mul(g, cv_class_indicators(g, labels, loss->classes), loss->counted);
}

static void record_confusion(cv_graph *g, const cv_measured *measured, cv_value totals[CV_MAX_TOTALS])
{
    const cv_loss *loss = measured->compared;
    cv_value predicted = counted_indicators(g, loss, cv_op_argmax(g, loss->scores));
    cv_value labelled = counted_indicators(g, loss, loss->labels);

    totals[HITS] = cv_metric_channel_totals(g, measured, cv_op_mul(g, predicted, labelled));
    totals[TARGETS] = cv_metric_channel_totals(g, measured, labelled);
    totals[PREDICTIONS] = cv_metric_channel_totals(g, measured, predicted);
}

static const cv_totals_def confusion_totals = {.name = "confusion", .record = record_confusion};

typedef struct {
    double hits, targets, predictions;
} class_counts;

static class_counts counts_of(const cv_findings *found, int64_t k)
{
    return (class_counts){
        .hits = found->sums[HITS * found->classes + k],
        .targets = found->sums[TARGETS * found->classes + k],
        .predictions = found->sums[PREDICTIONS * found->classes + k],
    };
}

/* The mean of hits / denominator, over the classes for which that is defined. */
static double mean_over_classes(const cv_findings *found, double (*denominator_of)(class_counts counts))
{
    double sum = 0;
    double defined = 0;
    for (int64_t k = 0; k < found->classes; k++) {
        class_counts counts = counts_of(found, k);
        double denominator = denominator_of(counts);
        if (denominator > 0) {
            sum += counts.hits / denominator;
            defined++;
        }
    }
    return defined > 0 ? sum / defined : NAN;
}

static double recall_denominator(class_counts counts)
{
    return counts.targets;
}

static double f1_denominator(class_counts counts)
{
    return (counts.targets + counts.predictions) / 2;
}

static double size_of_union(class_counts counts)
{
    return counts.targets + counts.predictions - counts.hits;
}

static double mean_recall(const cv_findings *found)
{
    return mean_over_classes(found, recall_denominator);
}

static double mean_f1(const cv_findings *found)
{
    return mean_over_classes(found, f1_denominator);
}

static double mean_iou(const cv_findings *found)
{
    return mean_over_classes(found, size_of_union);
}

/* (accuracy - chance) / (1 - chance), with chance = sum(targets predictions) / count^2. Both are multiplied by count^2.
 */
static double cohens_kappa(const cv_findings *found)
{
    double hits = 0;
    double count = 0;
    double chance = 0;
    for (int64_t k = 0; k < found->classes; k++) {
        class_counts counts = counts_of(found, k);
        hits += counts.hits;
        count += counts.targets;
        chance += counts.targets * counts.predictions;
    }
    return count * count > chance ? (hits * count - chance) / (count * count - chance) : NAN;
}

const cv_metric_def cv_metric_accuracy = {
    .kind = {.name = "accuracy",
             .help = "The share of samples, or of pixels, whose argmax over axis 0 is the label.",
             .args = accuracy_args},
    .maximises = true,
    .compares = CV_COMPARES_CLASSES,
    .totals = &hit_totals,
    .from_totals = cv_ratio_of_totals,
};

const cv_metric_def cv_metric_balanced_accuracy = {
    .kind = {.name = "balanced_accuracy",
             .help = "The mean recall of the classes in the targets.",
             .args = cv_metric_args},
    .maximises = true,
    .compares = CV_COMPARES_CLASSES,
    .totals = &confusion_totals,
    .from_totals = mean_recall,
};

const cv_metric_def cv_metric_f1 = {
    .kind = {.name = "f1",
             .help = "The mean F1 score of the classes in the targets or the predictions.",
             .args = cv_metric_args},
    .maximises = true,
    .compares = CV_COMPARES_CLASSES,
    .totals = &confusion_totals,
    .from_totals = mean_f1,
};

const cv_metric_def cv_metric_miou = {
    .kind = {.name = "miou",
             .help = "The mean intersection over union of the classes in the targets or the predictions.",
             .args = cv_metric_args},
    .maximises = true,
    .compares = CV_COMPARES_CLASSES,
    .totals = &confusion_totals,
    .from_totals = mean_iou,
};

const cv_metric_def cv_metric_kappa = {
    .kind = {.name = "kappa", .help = "Cohen's kappa: accuracy beyond chance.", .args = cv_metric_args},
    .maximises = true,
    .compares = CV_COMPARES_CLASSES,
    .totals = &confusion_totals,
    .from_totals = cohens_kappa,
};
