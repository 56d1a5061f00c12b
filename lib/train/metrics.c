#include "train/metrics.h"

static void accuracy_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value terms_and_weights[2])
{
    cv_value hits = cv_op_binary(g, CV_MAP_EQUAL, cv_op_argmax(g, output), loss->labels);
    terms_and_weights[0] = cv_op_binary(g, CV_MAP_SCALE, hits, loss->counted);
    terms_and_weights[1] = loss->counted;
}

static void mse_record(cv_graph *g, const cv_loss *loss, cv_value output, cv_value terms_and_weights[2])
{
    terms_and_weights[0] = cv_op_unary(g, CV_MAP_ABS2, loss->error);
    terms_and_weights[1] = loss->weights;
}

static const cv_metric_def accuracy = {{"accuracy", .help = "Of the argmax over axis 0."},
                                       .maximises = true,
                                       .is_on_classes = true,
                                       .record = accuracy_record};
static const cv_metric_def auroc = {
    {"auroc", .help = "The area under the ROC curve."}, .maximises = true, .is_on_classes = true, .rank = cv_auroc};
static const cv_metric_def mse = {{"mse", .help = "The mean of |output - y|^2."}, .record = mse_record};

const cv_registry cv_metrics = {"metric", (const cv_kind *const[]){&accuracy.kind, &auroc.kind, &mse.kind, NULL}};
