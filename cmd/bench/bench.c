/* cvtrain bench: times training steps on one rank and on trainer.ranks, and compares the two. */
#include "base/log.h"
#include "base/os/machine.h"
#include "bench/inference.h"
#include "bench/job.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "cli/ranks.h"
#include "run/setup/dry_run.h"
#include "run/setup/splits.h"
#include "run/setup/start.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { USUAL_STEPS = 50 };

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

static bool check_experiment(const cv_site *site, cv_experiment *e, cv_error *err)
{
    if (!cv_ranks_choose_device(site, e, err))
        return false;
    if (!cv_experiment_open_data(e, 1u << CV_TRAIN, err))
        return false;
    cv_dry_run *dry = cv_dry_run_create(e, CV_TRAIN, CV_DRY_TRAINING, err);
    if (!dry)
        return false;

    bool weights_fit = true;
    if (cv_site_is_lead(site))
        weights_fit = cv_start_check(e, &dry->store, err);
    cv_dry_run_free(dry);
    return weights_fit;
}

/* Both runs give a rank the same threads, so that their ratio is that of adding ranks. */
static int threads_of_a_rank(const cv_site *site, const cv_experiment *e, int ranks)
{
    cv_auto_int asked = e->config->trainer.threads;
    if (!asked.is_auto || site->cluster)
        return (int)asked.value;

    return (int)cv_max(1, cv_core_count() / ranks);
}

typedef struct {
    const cv_invocation *invocation;
    const cv_experiment *e;
    int64_t steps;
    int threads;
    json_t *runs;
} bench;

static bool add_run(const bench *b, int ranks, cv_error *err)
{
    cv_log("timing %" PRId64 " steps on %d rank%s", b->steps, ranks, ranks == 1 ? "" : "s");
    json_t *arguments = json_pack("{s:I}", "steps", (json_int_t)b->steps);
    json_t *run = cv_ranks_launch_on(b->invocation, b->e, arguments, ranks, b->threads, err);
    if (!run)
        return false;

    if (json_array_append_new(b->runs, run) != 0)
        return cv_fail(err, "out of memory");
    return true;
}

static json_t *scaling_efficiency(const json_t *runs, int ranks)
{
    double alone = cv_result_number(json_array_get(runs, 0), "samples_per_s");
    double together = cv_result_number(json_array_get(runs, 1), "samples_per_s");
    double efficiency = together / alone / ranks;
    return isfinite(efficiency) ? json_real(efficiency) : json_null();
}

/* Adds "runs" to the result and, if they are two, "scaling_efficiency". */
static bool time_runs(const cv_invocation *invocation, const cv_experiment *e, int64_t steps, json_t *result,
                      cv_error *err)
{
    const cv_site *site = invocation->site;
    int ranks = cv_site_ranks(site, e->ranks);
    bench b = {
        .invocation = invocation,
        .e = e,
        .steps = steps,
        .threads = threads_of_a_rank(site, e, ranks),
        .runs = json_array(),
    };
    if (json_object_set_new(result, "runs", b.runs) != 0)
        return cv_fail(err, "out of memory");

    /* A launcher has fixed the number of ranks. */
    bool compares_with_one_rank = ranks > 1 && !site->cluster;
    if (compares_with_one_rank && !add_run(&b, 1, err))
        return false;
    if (!add_run(&b, ranks, err))
        return false;

    if (compares_with_one_rank)
        json_object_set_new(result, "scaling_efficiency", scaling_efficiency(b.runs, ranks));
    return true;
}

static json_t *measure(const cv_invocation *invocation, cv_experiment *e, int64_t steps, cv_error *err)
{
    if (!check_experiment(invocation->site, e, err))
        return NULL;

    json_t *result = json_object();
    if (!time_runs(invocation, e, steps, result, err)) {
        json_decref(result);
        return NULL;
    }
    return result;
}

static void print_phases(json_t *phases)
{
    const char *name;
    json_t *share;
    printf("  phases:");
    json_object_foreach (phases, name, share)
        printf("  %s %.1f%%", name, 100 * json_number_value(share));
    putchar('\n');
}

static void print_layers(const json_t *layers)
{
    if (json_array_size(layers) == 0)
        return;

    printf("  layers:");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        printf("  %s (%s) %.0f%%", cv_result_text(layer, "name"), cv_result_text(layer, "type"),
               100 * cv_result_number(layer, "share"));
    }
    putchar('\n');
}

static void print_kernel(const char *name, double calls, double milliseconds)
{
    printf("    %-22s %6.0f %10.3f\n", name, calls, milliseconds);
}

static void print_kernels(const json_t *kernels)
{
    if (json_array_size(kernels) == 0)
        return;

    double all_calls = 0;
    double all_milliseconds = 0;
    printf("  %-24s %6s %10s\n", "kernels of one step:", "calls", "ms");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        double calls = cv_result_number(kernel, "calls");
        double milliseconds = cv_result_number(kernel, "ms");
        print_kernel(cv_result_text(kernel, "name"), calls, milliseconds);

        all_calls += calls;
        all_milliseconds += milliseconds;
    }
    print_kernel("all", all_calls, all_milliseconds);
}

static void print_run(const json_t *run)
{
    json_int_t ranks = cv_result_integer(run, "ranks");
    printf("ranks %lld, threads %lld: %.2f ms a step, %.0f samples/s, peak memory %.0f MB\n", ranks,
           cv_result_integer(run, "threads"), cv_result_number(run, "step_ms"), cv_result_number(run, "samples_per_s"),
           cv_result_number(run, "peak_memory_mb"));

    print_phases(json_object_get(run, "phases"));
    if (ranks > 1)
        printf("  sums:    %.0f exchanges a step, in which rank 0 sends %s\n",
               cv_result_number(run, "exchanges_per_step"),
               cv_bytes_text(cv_result_number(run, "sent_bytes_per_step")).text);
    print_layers(json_object_get(run, "layers"));
    printf("  digest: %s\n", cv_result_text(run, "digest"));
    print_kernels(json_object_get(run, "kernels"));
}

static void print_runs(json_t *result)
{
    const json_t *runs = json_object_get(result, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        print_run(json_array_get(runs, i));
    if (json_array_size(runs) < 2)
        return;

    const char *digest_alone = cv_result_text(json_array_get(runs, 0), "digest");
    const char *digest_together = cv_result_text(json_array_get(runs, 1), "digest");
    printf("scaling efficiency %.0f%%; the weights are %s\n", 100 * cv_result_number(result, "scaling_efficiency"),
           cv_equal(digest_alone, digest_together) ? "the same" : "DIFFERENT");
}

static cv_experiment *load(const cv_invocation *invocation, cv_error *err)
{
    if (invocation->operand_count == 0)
        return cv_experiment_parse("the built-in model", built_in_spec, invocation->overrides, err);
    return cv_experiment_load(invocation->operands[0], invocation->overrides, err);
}

static int run_bench(const cv_invocation *invocation, cv_error *err)
{
    int64_t steps = 0;
    if (!cv_option_whole_number(invocation, "steps", CV_UNLIMITED, &steps, err))
        return CV_COMMAND_ERROR;
    if (cv_option_is_given(invocation, "predict"))
        return cv_print_result(invocation, cv_bench_inference(invocation, steps, err), cv_bench_print_inference);

    cv_experiment *e = load(invocation, err);
    if (!e)
        return CV_COMMAND_ERROR;

    json_t *result = measure(invocation, e, steps > 0 ? steps : USUAL_STEPS, err);
    cv_experiment_free(e);
    return cv_print_result(invocation, result, print_runs);
}

const cv_command cv_command_bench = {
    .name = "bench",
    .summary = "Time training steps on one rank and on several, or inference.",
    .details = "Without a spec, it times the MNIST network on generated data. It writes no files.",
    .operand = "SPEC",
    .operand_is_optional = true,
    .options =
        {
            {"steps", "K", .help = "Steps to time, after 3 to warm up; 50 if left out."},
            {"predict",
             .help = "Time a checkpoint's predictions on the CPU, for about a second, in batches of data.batch_size."},
            CV_RANK_OPTIONS,
        },
    .run = run_bench,
    .job = cv_bench_job,
};
