#include "selftest/records.h"
#include "selftest/cases.h"
#include "selftest/trial.h"

/* A last bit that differs can take 15 steps to reach a weight. */
enum { STEPS = 20 };

static const struct {
    const char *name, *digest;
} records[] = {
#include "selftest/digests.h"
};

/* These are large enough for the algorithms that the cases are too small for. Each ends with a mean square. */
/* clang-format off */
static const struct {
    const char *name, *data, *layers;
} larger_runs[] = {
    {
        .name = "Winograd's images",
        .data = "task: phantom, shape: [1, 16, 20]",
        .layers = "{type: conv2d, out_channels: 5, kernel_size: 3, padding: 1}, batch_norm, cardioid,"
                  "{type: conv2d, out_channels: 4, kernel_size: [5, 3], stride: [2, 1], padding: [2, 1]}, relu,"
                  "{type: conv_transpose2d, out_channels: 3, kernel_size: [6, 3], stride: [2, 1], padding: [2, 1]},"
                  "{type: conv2d, out_channels: 3, kernel_size: 5, groups: 3}",
    },
    {
        .name = "long lines",
        .data = "task: radio, shape: [1, 4224]",
        .layers = "{type: conv1d, out_channels: 3, kernel_size: 1}, batch_norm,"
                  "{type: conv1d, out_channels: 3, kernel_size: 7, padding: 6, dilation: 2}, instance_norm,"
                  "{type: avg_pool1d, kernel_size: 264, stride: 60}, fft, modrelu",
    },
    {
        .name = "large weights",
        .data = "task: schrodinger, shape: [1, 264]",
        .layers = "{type: linear, out_features: 250}, cardioid, {type: linear, out_features: 32}",
    },
    {
        .name = "many tokens",
        .data = "task: amplifier, length: 70",
        .layers = "'reshape(input, shape=[70, 1])', {type: lstm, hidden_size: 4}, {type: attention, num_heads: 2}",
    },
    {
        .name = "short-time spectra",
        .data = "task: voice",
        .layers = "'stft(input[:1024], n_fft=256)', {type: conv1d, out_channels: 2, kernel_size: 3}",
    },
};
/* clang-format on */

static cv_experiment *open_larger_run(int index, cv_error *err)
{
    char *spec = cv_format(err,
                           "{data: {train: {type: synthetic, samples: 6, %s}, batch_size: 3}, model: {layers: [%s]},"
                           " loss: {type: mse, target: 0.5}, optimizer: adam, trainer: {slices: 2}}",
                           larger_runs[index].data, larger_runs[index].layers);
    return cv_selftest_open_spec(spec, (cv_overrides){0}, err);
}

static const char *recorded_digest(const char *name)
{
    for (int i = 0; i < CV_COUNT(records); i++)
        if (cv_equal(records[i].name, name))
            return records[i].digest;
    return NULL;
}

/* It frees the experiment, which may be NULL after an error. */
static bool check_run(cv_worker *worker, const char *name, cv_experiment *e, json_t *checks, cv_error *err)
{
    cv_trial trial = {0};
    bool ok = e && cv_trial_run(&trial, e, cv_rank_of(worker), STEPS, err);
    if (ok) {
        const cv_short_text digest = cv_trial_digest(&trial);
        const bool passed = cv_equal(digest.text, recorded_digest(name));
        json_array_append_new(checks,
                              json_pack("{s:s, s:b, s:s}", "name", name, "passed", passed, "digest", digest.text));
    } else {
        cv_error_prefix(err, "the recorded run '%s'", name);
    }

    cv_trial_close(&trial);
    cv_experiment_free(e);
    return ok;
}

json_t *cv_selftest_check_records(cv_worker *worker, int only, cv_error *err)
{
    json_t *checks = json_array();
    bool ok = true;
    for (int i = 0; ok && i < cv_selftest_case_count(); i++)
        if (only == 0 || only == i + 1)
            ok = check_run(worker, cv_selftest_case_name(i), cv_selftest_open_case(i, (cv_overrides){0}, err), checks,
                           err);
    for (int i = 0; ok && only == 0 && i < CV_COUNT(larger_runs); i++)
        ok = check_run(worker, larger_runs[i].name, open_larger_run(i, err), checks, err);

    if (ok)
        return checks;
    json_decref(checks);
    return NULL;
}
