/* Trains small networks on the ranks' back end and transport, and on the portable CPU code alone, and compares them:
 * each primitive by itself, and then the weights after training. */
#include "ops/registry.h"
#include "train/trainer.h"

#include <math.h>

/* Each has four full batches, which a GPU runs, captures and replays, and then one that leaves a slice empty. */
static const struct {
    const char *name, *data, *layers, *rest, *augment;
} cases[] = {
    {"complex convolutions", "shape: [2, 9, 7], classes: 3",
     "{type: conv2d, out_channels: 5, kernel_size: 3, padding: 1, bias: false}, batch_norm, cardioid, {type: "
     "avg_pool2d, kernel_size: 3, stride: 2, padding: 1}, {type: conv2d, out_channels: 4, kernel_size: [2, 3], stride: "
     "[2, 1]}, flatten, {type: linear, out_features: 3}, abs",
     "loss: cross_entropy, metrics: [accuracy, auroc], optimizer: {type: sgd, lr: 0.05, momentum: 0.9}"},
    {"real convolutions", "shape: [2, 11], dtype: real, classes: 4, target_shape: [5]",
     "{type: conv1d, out_channels: 6, kernel_size: 4, padding: same, groups: 2}, relu, batch_norm, {type: avg_pool1d, "
     "kernel_size: 2}, {type: conv1d, out_channels: 4, kernel_size: 3, padding: 2, dilation: 2, padding_mode: "
     "circular}, {type: linear, out_features: 5}",
     "loss: {type: cross_entropy, label_smoothing: 0.1, ignore_index: 1}, metrics: [accuracy], optimizer: {type: sgd, "
     "lr: 0.1}"},
    {"volumes and transforms", "shape: [2, 3, 4, 5], dtype: real",
     "{type: conv3d, out_channels: 2, kernel_size: 2, padding: 1, dtype: complex}, {type: fft, dims: [0, 2, 3], norm: "
     "ortho}, {type: modrelu, per_channel: true}, {type: avg_pool3d, kernel_size: 2}, flatten, ifft, to_real",
     "loss: {type: mse, target: 0.5}, optimizer: {type: sgd, lr: 0.5, weight_decay: 0.01}"},
    {"wide products", "shape: [3, 40], target_shape: [3, 70]",
     "{type: parameter, shape: [3, 1], name: p}, {type: sub, from: [input, p]}, {type: linear, out_features: 70}, "
     "cardioid, imag",
     "loss: mse, metrics: [mse], optimizer: {type: adam, eps: 1e-3, amsgrad: true, second_moment: modulus}"},
    {"tokens", "shape: [5, 4], target_shape: [5, 4]",
     "{type: linear, out_features: 4}, layer_norm, {type: attention, num_heads: 2, bias: false}, gelu, rms_norm, "
     "{type: gelu, approximate: tanh}, silu, elu, tanh, leaky_relu, {type: dropout, p: 0.2}, {type: zleaky_relu, name: "
     "z}, {type: add, from: [input, z]}, angle, sigmoid",
     "loss: [bce_with_logits, {type: l1, scale: 0.5}], metrics: [f1, psnr], optimizer: {type: rmsprop, eps: 1e-2, "
     "momentum: 0.5, centered: true}"},
    {"resampling", "shape: [2, 6, 5]",
     "{type: conv_transpose2d, out_channels: 4, kernel_size: 3, stride: 2, name: a}, {type: group_norm, num_groups: "
     "2}, {type: spectral_conv2d, out_channels: 4, modes: 3, name: b}, {type: mul, from: [a, b], name: c}, {type: "
     "concat, from: [a, c]}, {type: max_pool2d, kernel_size: 3, stride: 2, padding: 1}, {type: upsample, scale_factor: "
     "1.5, mode: linear}, log1p_amplitude, prelu",
     "loss: {type: mse, target: 0.5}, metrics: [ssim], optimizer: {type: sgd, lr: 0.5}",
     "random_phase, random_flip, random_shift, {type: noise, snr_db: 10}"},
};

int cv_selftest_case_count(void)
{
    return CV_COUNT(cases);
}

cv_experiment *cv_selftest_open_case(int index, cv_overrides overrides, cv_error *err)
{
    char *text = cv_format(err,
                           "{data: {train: {type: synthetic, task: gaussian, samples: 34, %s}, batch_size: 8, augment: "
                           "[%s]}, model: {layers: [%s]}, trainer: {slices: 3, gradient_clip_val: 1}, %s}",
                           cases[index].data, cases[index].augment ? cases[index].augment : "", cases[index].layers,
                           cases[index].rest);
    cv_experiment *e = text ? cv_experiment_parse("the self-test", text, overrides, err) : NULL;
    free(text);
    if (!e || cv_experiment_open_data(e, 1u << CV_TRAIN, err))
        return e;
    cv_experiment_free(e);
    return NULL;
}

typedef struct {
    cv_trainer *trainer;
    float *before, *after;
    cv_figures figures;
} outcome;

static bool train(outcome *o, cv_worker *worker, cv_experiment *e, cv_error *err)
{
    cv_trainer *t = o->trainer = cv_trainer_create(worker, e, CV_TRAIN, CV_FOR_TRAINING, err);
    if (!t || !cv_pass_open(&t->validation, t, CV_TRAIN, CV_FOR_EVALUATION, err) || !cv_state_initialise(t, err))
        return false;
    o->before = cv_state_download(t, t->state, err);
    for (int64_t batches = cv_loader_seek(t->main.loader, 0, 0); o->before && t->counters.batch < batches;)
        if (!cv_trainer_step(t, batches, err))
            return false;
    if (o->before && cv_trainer_check(t, err) &&
        cv_pass_measure(&t->validation, t, "self-test", &o->figures, NULL, err))
        o->after = cv_state_download(t, t->state, err);
    return o->after != NULL;
}

/* As a share of what is allowed: `tolerance` of what training changed in a tensor, so that a large weight cannot hide a
 * wrong gradient. */
static double worst_error(const outcome *got, const outcome *want, double tolerance, const char **where)
{
    const cv_network *network = want->trainer->main.network;
    const cv_experiment *e = want->trainer->experiment;
    double worst = 0;
    for (int i = 0; i < network->tensor_count + e->config->logged_count; i++) {
        int figure = i - network->tensor_count;
        double error = 0, change = 0, size = 0, share;
        if (figure < 0) {
            for (int64_t k = network->tensors[i].offset, end = k + network->tensors[i].count; k < end; k++) {
                error += pow(got->after[k] - want->after[k], 2);
                change += pow(want->after[k] - want->before[k], 2);
                size += pow(want->after[k], 2);
            }
            share = sqrt(error) / (tolerance * sqrt(change) + 2e-6 * sqrt(size));
        } else {
            share = fabs(got->figures.values[figure] - want->figures.values[figure]) / tolerance;
        }
        if (share < worst || isnan(worst))
            continue;
        worst = share;
        *where = figure < 0 ? network->tensors[i].name : e->config->logged_names[figure];
    }
    return worst;
}

static void outcome_free(outcome *o)
{
    cv_trainer_free(o->trainer);
    free(o->before);
    free(o->after);
}

/* This goes first, since a failure here names the primitive. */
static bool compare_primitives(int index, cv_worker *comparison, cv_error *err)
{
    outcome run = {0};
    cv_experiment *e = cv_selftest_open_case(index, (cv_overrides){0}, err);
    bool ok = e && train(&run, comparison, e, err);
    outcome_free(&run);
    cv_experiment_free(e);
    return ok;
}

static json_t *check_case(int index, cv_worker *worker, cv_worker *reference, double tolerance, cv_error *err)
{
    outcome runs[3] = {0};
    json_t *result = NULL;
    cv_experiment *e = cv_selftest_open_case(index, (cv_overrides){0}, err);
    if (e && train(&runs[0], worker, e, err) && train(&runs[1], worker, e, err) && train(&runs[2], reference, e, err)) {
        const cv_trainer *t = runs[0].trainer;
        const char *where = "";
        double error = worst_error(&runs[0], &runs[2], tolerance, &where);
        bool repeats = memcmp(runs[0].after, runs[1].after, t->floats * sizeof(float)) == 0;
        result = json_pack("{sssbsosssbsO}", "name", cases[index].name, "passed",
                           error <= 1 && (repeats || !t->backend->deterministic), "error", cv_json_figure(error),
                           "worst", where, "repeats", repeats, "engines", t->engines);
    }
    for (int i = 0; i < CV_COUNT(runs); i++)
        outcome_free(&runs[i]);
    cv_experiment_free(e);
    return result;
}

static json_t *list_primitives(const cv_primitive_error *errors, double tolerance)
{
    json_t *list = json_array();
    for (int i = 0; i < cv_duty_count(); i++) {
        if (!errors[i].calls)
            continue;
        json_array_append_new(
            list, json_pack("{sssbsosI}", "name", cv_duty_name(i).text, "passed", errors[i].worst <= tolerance, "error",
                            cv_json_figure(errors[i].worst / tolerance), "calls", (json_int_t)errors[i].calls));
    }
    return list;
}

static bool all_passed(const json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (!json_is_true(json_object_get(json_array_get(checks, i), "passed")))
            return false;
    return true;
}

json_t *cv_selftest_job(cv_worker *worker, cv_experiment *e, const json_t *task, cv_error *err)
{
    double tolerance = e->config->trainer.precision == CV_PRECISION_TF32 ? 0.1 : 1e-3;
    json_int_t only = json_integer_value(json_object_get(task, "case"));
    cv_primitive_error errors[256] = {0};
    cv_worker *reference = cv_worker_create_reference(err);
    cv_worker *comparison = reference ? cv_worker_create_comparison(worker, errors, err) : NULL;

    json_t *results = json_array();
    bool ok = comparison != NULL;
    for (int i = 0; ok && i < CV_COUNT(cases); i++) {
        if (only && only != i + 1)
            continue;
        ok = compare_primitives(i, comparison, err) &&
             json_array_append_new(results, check_case(i, worker, reference, tolerance, err)) == 0;
        if (!ok)
            cv_error_prefix(err, "case %d (%s)", i + 1, cases[i].name);
    }
    for (int i = 0; ok && !only && i < cv_duty_count(); i++)
        ok = errors[i].calls || cv_fail(err, "the self-test has no case for the primitive %s", cv_duty_name(i).text);

    /* One call must be ten times as close as a whole run. */
    json_t *primitives = list_primitives(errors, tolerance / 10);
    json_t *report = ok ? json_pack("{sbsOsOsO}", "passed", all_passed(results) && all_passed(primitives), "workers",
                                    cv_worker_reports(worker), "cases", results, "primitives", primitives)
                        : NULL;
    json_decref(results);
    json_decref(primitives);
    cv_worker_free_reference(comparison);
    cv_worker_free_reference(reference);
    return report;
}
