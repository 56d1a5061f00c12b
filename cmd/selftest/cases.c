#include "selftest/cases.h"
#include "layers/layer.h"
#include "layers/registry.h"
#include "ops/map/functions.h"
#include "run/setup/splits.h"

#include <assert.h>
#include <stdlib.h>

/* Each is YAML, without its brackets. */
typedef struct {
    const char *name;
    const char *data;
    const char *augment;
    const char *layers;
    const char *own_layers; /* a layer's `selftest`, which follows `layers` */
    const char *last_layers;
    const char *training;
} selftest_case;

/* Mixes into the value so far a function of the complex layer T or C, or of the positive real layer R, as its row asks.
 */
#define FUNCTION_LAYERS(X, number, formula, gradient, result, input, layer, ...) \
    "{type: term, function: " layer ", argument: " #input "}, "

/* clang-format off */
static const selftest_case cases[] = {
    {
        .name = "complex convolutions",
        .data = "shape: [2, 9, 7], classes: 3",
        .layers = "{type: conv2d, out_channels: 5, kernel_size: 3, padding: 1, bias: false}, batch_norm, cardioid,"
                  "{type: avg_pool2d, kernel_size: 3, stride: 2, padding: 1},"
                  "{type: conv2d, out_channels: 4, kernel_size: [2, 3], stride: [2, 1]},"
                  "flatten, {type: linear, out_features: 3}, abs",
        .training = "loss: cross_entropy, metrics: [accuracy, auroc], optimizer: {type: sgd, lr: 0.05, momentum: 0.9}",
    },
    {
        .name = "real convolutions",
        .data = "shape: [2, 11], dtype: real, classes: 4, target_shape: [5]",
        .layers = "{type: conv1d, out_channels: 6, kernel_size: 4, padding: same, groups: 2}, relu, batch_norm,"
                  "{type: avg_pool1d, kernel_size: 2},"
                  "{type: conv1d, out_channels: 4, kernel_size: 3, padding: 2, dilation: 2, padding_mode: circular},"
                  "{type: linear, out_features: 5}",
        .training = "loss: {type: cross_entropy, label_smoothing: 0.1, ignore_index: 1}, metrics: [accuracy],"
                    "optimizer: {type: sgd, lr: 0.1}",
    },
    {
        .name = "volumes and transforms",
        .data = "shape: [2, 3, 4, 5], dtype: real",
        .layers = "{type: conv3d, out_channels: 2, kernel_size: 2, padding: 1, dtype: complex},"
                  "{type: fft, dims: [0, 2, 3], norm: ortho}, {type: modrelu, per_channel: true},"
                  "{type: avg_pool3d, kernel_size: 2}, flatten, ifft, to_real",
        .training = "loss: {type: mse, target: 0.5}, optimizer: {type: sgd, lr: 0.5, weight_decay: 0.01}",
    },
    {
        .name = "wide products",
        .data = "shape: [3, 40], target_shape: [3, 70]",
        .layers = "{type: parameter, shape: [3, 1], name: p}, {type: sub, from: [input, p]},"
                  "{type: linear, out_features: 70}, cardioid, imag",
        .training = "loss: mse, metrics: [mse],"
                    "optimizer: {type: adam, eps: 1e-3, amsgrad: true, second_moment: modulus}",
    },
    {
        .name = "tokens",
        .data = "shape: [5, 4], target_shape: [5, 4]",
        .layers = "{type: linear, out_features: 4}, layer_norm, {type: attention, num_heads: 2, bias: false},"
                  "gelu, rms_norm, {type: gelu, approximate: tanh}, silu, elu, tanh, leaky_relu,"
                  "{type: dropout, p: 0.2}, {type: zleaky_relu, name: z}, {type: add, from: [input, z]},"
                  "angle, sigmoid",
        .training = "loss: [{type: bce_with_logits, target: sigmoid(y)}, {type: l1, scale: 0.5}], metrics: [f1, psnr],"
                    "optimizer: {type: rmsprop, eps: 1e-2, momentum: 0.5, centered: true}",
    },
    {
        .name = "resampling",
        .data = "shape: [2, 6, 5]",
        .augment = "random_phase, random_flip, random_shift, {type: noise, snr_db: 10}",
        .layers = "{type: conv_transpose2d, out_channels: 4, kernel_size: 3, stride: 2, name: a},"
                  "{type: group_norm, num_groups: 2}, {type: spectral_conv2d, out_channels: 4, modes: 3, name: b},"
                  "{type: mul, from: [a, b], name: c}, {type: concat, from: [a, c]},"
                  "{type: max_pool2d, kernel_size: 3, stride: 2, padding: 1},"
                  "{type: upsample, scale_factor: 1.5, mode: linear}, log1p_amplitude, prelu",
        .training = "loss: {type: mse, target: 0.5}, metrics: [ssim], optimizer: {type: sgd, lr: 0.5}",
    },
    {
        .name = "elementwise functions",
        .data = "shape: [5]",
        .layers = "{type: linear, out_features: 5}," CV_LAYER_FUNCTIONS(FUNCTION_LAYERS, _) "identity",
        .training = "loss: {type: mse, target: 0.5}, optimizer: {type: sgd, lr: 0.01}",
    },
    {
        .name = "subnormal numbers",
        .data = "shape: [5]",
        .layers = "{type: linear, out_features: 5}, '_ + detach(_ * 1e-20 * 1e-19) * 1e19 * 1e20'",
        .training = "loss: {type: mse, target: 0.5}, optimizer: {type: sgd, lr: 0.01}",
    },
};

/* It averages its input with a function of the same, or of its modulus. So the result stays complex, whatever the
 * function gives, and stays small enough for those that grow exponentially. */
static const char blocks[] =
    "term: [{type: identity, name: T}, {type: identity, name: C}, {type: abs, name: R},"
    "       {type: $function, from: $argument, name: value}, (input + value) / 2]";
/* clang-format on */

/* Counts among the layers that bring a network of their own. NULL past the last. */
static const cv_layer_def *layer_with_a_case(int index)
{
    for (const cv_kind *const *kind = cv_layers.kinds; *kind; kind++) {
        const cv_layer_def *def = (const cv_layer_def *)*kind;
        if (!def->selftest)
            continue;
        if (index == 0)
            return def;
        index--;
    }
    return NULL;
}

/* The layers' cases follow those of the table. A trained layer goes first, so that adjoints run too, and another last,
 * since straight after a norm the loss has a gradient that cancels. */
static selftest_case case_at(int index)
{
    if (index < CV_COUNT(cases))
        return cases[index];

    const cv_layer_def *def = layer_with_a_case(index - CV_COUNT(cases));
    assert(def);
    return (selftest_case){
        .name = def->kind.name,
        .data = "shape: [4, 3, 5]",
        .layers = "{type: linear, out_features: 5},",
        .own_layers = def->selftest,
        .last_layers = ", flatten, {type: linear, out_features: 3}",
        .training = "loss: {type: mse, target: 0.5}, optimizer: {type: sgd, lr: 0.1}",
    };
}

int cv_selftest_case_count(void)
{
    int from_layers = 0;
    while (layer_with_a_case(from_layers))
        from_layers++;
    return CV_COUNT(cases) + from_layers;
}

const char *cv_selftest_case_name(int index)
{
    return case_at(index).name;
}

static const char *or_nothing(const char *text)
{
    return text ? text : "";
}

/* There are four full batches, which a GPU runs, captures and replays, and then one that leaves a slice empty. */
cv_experiment *cv_selftest_open_case(int index, cv_overrides overrides, cv_error *err)
{
    selftest_case given = case_at(index);
    char *spec = cv_format(err,
                           "{data: {train: {type: synthetic, task: gaussian, samples: 34, %s},"
                           "        batch_size: 8, augment: [%s]},"
                           " model: {blocks: {%s}, layers: [%s%s%s]},"
                           " trainer: {slices: 3, gradient_clip_val: 1}, %s}",
                           given.data, or_nothing(given.augment), blocks, given.layers, or_nothing(given.own_layers),
                           or_nothing(given.last_layers), given.training);
    return cv_selftest_open_spec(spec, overrides, err);
}

cv_experiment *cv_selftest_open_spec(char *spec, cv_overrides overrides, cv_error *err)
{
    if (!spec)
        return NULL;

    cv_experiment *e = cv_experiment_parse("the self-test", spec, overrides, err);
    free(spec);
    if (e && !cv_experiment_open_data(e, 1u << CV_TRAIN, err)) {
        cv_experiment_free(e);
        return NULL;
    }
    return e;
}
