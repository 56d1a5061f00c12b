#include "train/metrics.h"

#include <math.h>

static double ratio(const cv_findings *found)
{
    return found->sums[1] > 0 ? found->sums[0] / found->sums[1] : NAN;
}

static void accuracy_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS])
{
    cv_value hits = cv_op_binary(g, CV_MAP_EQUAL, cv_op_argmax(g, loss->scores), loss->labels);
    totals[0] = cv_op_total(g, cv_op_mul(g, hits, loss->counted));
    totals[1] = cv_op_total(g, loss->counted);
}

/* The diagonal of the confusion matrix and its two margins, which are all that the metrics below need. */
enum { HITS, TARGETS, PREDICTIONS };

static void confusion_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS])
{
    cv_value predicted =
        cv_op_mul(g, cv_class_indicators(g, cv_op_argmax(g, loss->scores), loss->classes), loss->counted);
    cv_value labelled = cv_op_mul(g, cv_class_indicators(g, loss->labels, loss->classes), loss->counted);
    totals[HITS] = cv_op_channel_totals(g, cv_op_mul(g, predicted, labelled));
    totals[TARGETS] = cv_op_channel_totals(g, labelled);
    totals[PREDICTIONS] = cv_op_channel_totals(g, predicted);
}

static double count_of(const cv_findings *found, int which, int64_t k)
{
    return found->sums[which * found->classes + k];
}

/* The mean of hits / (a targets + b predictions + c hits), over the classes for which that is defined. */
static double class_mean(const cv_findings *found, double a, double b, double c)
{
    double sum = 0, defined = 0;
    for (int64_t k = 0; k < found->classes; k++) {
        double hits = count_of(found, HITS, k),
               whole = a * count_of(found, TARGETS, k) + b * count_of(found, PREDICTIONS, k) + c * hits;
        sum += whole > 0 ? hits / whole : 0;
        defined += whole > 0;
    }
    return defined > 0 ? sum / defined : NAN;
}

static double mean_recall(const cv_findings *found)
{
    return class_mean(found, 1, 0, 0);
}

static double mean_f1(const cv_findings *found)
{
    return class_mean(found, 0.5, 0.5, 0);
}

static double mean_iou(const cv_findings *found)
{
    return class_mean(found, 1, 1, -1);
}

static double cohens_kappa(const cv_findings *found)
{
    double hits = 0, count = 0, chance = 0;
    for (int64_t k = 0; k < found->classes; k++) {
        hits += count_of(found, HITS, k);
        count += count_of(found, TARGETS, k);
        chance += count_of(found, TARGETS, k) * count_of(found, PREDICTIONS, k);
    }
    return count * count > chance ? (hits * count - chance) / (count * count - chance) : NAN;
}

static void mse_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS])
{
    totals[0] = cv_op_total(g, cv_op_unary(g, CV_MAP_ABS2, loss->error));
    totals[1] = cv_op_total(g, loss->weights);
}

static void mae_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS])
{
    totals[0] = cv_op_total(g, cv_op_unary(g, CV_MAP_ABS, loss->error));
    totals[1] = cv_op_total(g, loss->weights);
}

static void nmse_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value totals[CV_MAX_TOTALS])
{
    totals[0] = cv_op_total(g, cv_op_unary(g, CV_MAP_ABS2, loss->error));
    totals[1] = cv_op_total(g, cv_op_unary(g, CV_MAP_ABS2, loss->target));
}

static double decibels(const cv_findings *found)
{
    return 10 * log10(found->peak / ratio(found));
}

static const cv_metric_def accuracy = {
    {"accuracy", .help = "The share of samples, or of pixels, whose argmax over axis 0 is the label."},
    .maximises = true,
    .is_on_classes = true,
    .record = accuracy_record,
    .figure = ratio};
static const cv_metric_def balanced_accuracy = {
    {"balanced_accuracy", .help = "The mean recall of the classes in the targets."},
    .maximises = true,
    .is_on_classes = true,
    .record = confusion_record,
    .figure = mean_recall};
static const cv_metric_def f1 = {{"f1", .help = "The mean F1 score of the classes in the targets or the predictions."},
                                 .maximises = true,
                                 .is_on_classes = true,
                                 .record = confusion_record,
                                 .figure = mean_f1};
static const cv_metric_def miou = {
    {"miou", .help = "The mean intersection over union of the classes in the targets or the predictions."},
    .maximises = true,
    .is_on_classes = true,
    .record = confusion_record,
    .figure = mean_iou};
static const cv_metric_def kappa = {{"kappa", .help = "Cohen's kappa: accuracy beyond chance."},
                                    .maximises = true,
                                    .is_on_classes = true,
                                    .record = confusion_record,
                                    .figure = cohens_kappa};
static const cv_metric_def auroc = {
    {"auroc", .help = "The exact area under the ROC curve, with ties counted half: of class 1 for two classes, else "
                      "the mean of each against the rest."},
    .maximises = true,
    .is_on_classes = true,
    .rank = cv_auroc};
static const cv_metric_def mse = {
    {"mse", .help = "The mean of |output - y|^2."}, .record = mse_record, .figure = ratio};
static const cv_metric_def mae = {{"mae", .help = "The mean of |output - y|."}, .record = mae_record, .figure = ratio};
static const cv_metric_def nmse = {
    {"nmse", .help = "sum |output - y|^2 / sum |y|^2."}, .record = nmse_record, .figure = ratio};
static const cv_metric_def psnr = {{"psnr", .help = "10 log10(max |y|^2 / mse), both over the whole split."},
                                   .maximises = true,
                                   .needs_peak = true,
                                   .record = mse_record,
                                   .figure = decibels};
static const cv_metric_def ssim = {
    {"ssim", .help = "The mean structural similarity of the moduli, as scikit-image computes it by default, with each "
                     "target's own maximum as the range. Axis 0 holds channels, unless there are at most two axes and "
                     "it has 7 entries or more."},
    .maximises = true,
    .record = cv_ssim_record,
    .figure = ratio};

const cv_registry cv_metrics = {
    "metric", (const cv_kind *const[]){&accuracy.kind, &balanced_accuracy.kind, &f1.kind, &miou.kind, &kappa.kind,
                                       &auroc.kind, &mse.kind, &mae.kind, &nmse.kind, &psnr.kind, &ssim.kind, NULL}};
