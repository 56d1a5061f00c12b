#include "command.h"

/* The network of configs/mnist.yaml, on noise. */
static const char built_in_spec[] =
    "data:\n"
    "  train: {type: synthetic, task: gaussian, samples: 6400, shape: [1, 28, 28], dtype: real, classes: 10}\n"
    "  transforms: [fft]\n"
    "model:\n"
    "  blocks:\n"
    "    unit: [{type: conv2d, out_channels: $width, kernel_size: 3, padding: 1}, batch_norm, cardioid]\n"
    "    stage: [{type: unit, width: $width, repeat: 2}, {type: avg_pool2d, kernel_size: 2}]\n"
    "  layers: [{type: stage, width: 16, repeat: 2}, {type: stage, width: 32, repeat: 2}, flatten,\n"
    "           {type: linear, out_features: 124}, cardioid, {type: linear, out_features: 10}, abs]\n"
    "loss: cross_entropy\n"
    "optimizer: {type: adam, lr: 3e-4}\n";

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void print_kernels(json_t *kernels)
{
    if (!json_array_size(kernels))
        return;

    size_t index;
    json_t *kernel;
    double calls = 0, milliseconds = 0;
    printf("  %-24s %6s %10s\n", "kernels of one step:", "calls", "ms");
    json_array_foreach (kernels, index, kernel) {
        printf("    %-22s %6.0f %10.3f\n", json_string_value(json_object_get(kernel, "name")), number(kernel, "calls"),
               number(kernel, "ms"));
        calls += number(kernel, "calls");
        milliseconds += number(kernel, "ms");
    }
    printf("    %-22s %6.0f %10.3f\n", "all", calls, milliseconds);
}

static void print_run(json_t *run)
{
    const char *name;
    json_t *item;
    size_t index;
    printf("ranks %.0f, threads %.0f: %.2f ms a step, %.0f samples/s, peak memory %.0f MB\n  phases:",
           number(run, "ranks"), number(run, "threads"), number(run, "step_ms"), number(run, "samples_per_s"),
           number(run, "peak_memory_mb"));
    json_object_foreach (json_object_get(run, "phases"), name, item)
        printf("  %s %.1f%%", name, 100 * json_number_value(item));
    if (number(run, "ranks") > 1)
        printf("\n  sums:    %.0f exchanges a step, in which rank 0 sends %s", number(run, "exchanges_per_step"),
               cv_bytes_text(number(run, "sent_bytes_per_step")).text);
    if (json_array_size(json_object_get(run, "layers")))
        printf("\n  layers:");
    json_array_foreach (json_object_get(run, "layers"), index, item)
        printf("  %s (%s) %.0f%%", json_string_value(json_object_get(item, "name")),
               json_string_value(json_object_get(item, "type")), 100 * number(item, "share"));
    printf("\n  digest: %s\n", json_string_value(json_object_get(run, "digest")));
    print_kernels(json_object_get(run, "kernels"));
}

static void print_runs(json_t *result)
{
    json_t *runs = json_object_get(result, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        print_run(json_array_get(runs, i));
    if (json_array_size(runs) < 2)
        return;
    bool is_same = json_equal(json_object_get(json_array_get(runs, 0), "digest"),
                              json_object_get(json_array_get(runs, 1), "digest"));
    printf("scaling efficiency %.0f%%; the weights are %s\n", 100 * number(result, "scaling_efficiency"),
           is_same ? "the same" : "DIFFERENT");
}

static int run_bench(const cv_invocation *call, cv_site *site, cv_error *err)
{
    const char *given = cv_invocation_get(call, "steps");
    char *end;
    long long steps = strtoll(given ? given : "50", &end, 10);
    if (*end || steps < 1) {
        cv_refuse(err, "--steps must be a whole number above 0, not '%s'", given);
        return -1;
    }
    cv_experiment *experiment = call->file
                                    ? cv_experiment_load(call->file, call->overrides, err)
                                    : cv_experiment_parse("the built-in model", built_in_spec, call->overrides, err);
    json_t *result = experiment ? cv_bench(site, experiment, steps, err) : NULL;
    cv_experiment_free(experiment);
    return cv_report_result(call, site, result, print_runs);
}

const cv_command cv_command_bench = {
    .name = "bench",
    .operand = "SPEC",
    .summary = "Time training steps on one rank and on several.",
    .details = "Without a spec, it times the MNIST network on generated data. It writes no files.",
    .operand_is_optional = true,
    .has_ranks = true,
    .options = {{"steps", "K", NULL, "Steps to time, after 3 to warm up; 50 if left out."}, CV_RANK_OPTIONS},
    .run = run_bench,
};
