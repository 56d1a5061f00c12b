/* What no command's output may replace, and the endings that it may not have. */
#include "support/lab.h"
#include "support/specs.h"

#define PREDICT "predict a/last.safetensors --input new.npy --output"

TEST(no_output_replaces_data_a_spec_or_a_file_of_a_run)
{
    write_shards((int[]){5}, 1);
    write_reals("gain.npy", "(1,)", 2);
    write_spec("train: {x: x*.npy, y: y0.npy}",
               "{type: linear, out_features: 3, name: scores}, {type: constant, files: gain.npy}, abs(_ * scores)",
               "loss: cross_entropy");
    run("fit spec.yaml --out a");
    shell("cp x0.npy new.npy && cp spec.yaml spec && cp a/last.safetensors kept && ln -s . here && cp -R a b");
    const struct {
        const char *command, *path, *message;
    } outputs[] = {
        {PREDICT, "y0.npy", "part of the run's data"},
        {PREDICT, "here/x0.npy", "part of the run's data"},
        {PREDICT, "gain.npy", "part of the run's data"},
        {PREDICT, "b/metrics.csv", "a file of a run"},
        {"export a/last.safetensors", "a/summary.json", "a file of a run"},
        {"export a/last.safetensors", "a/run.lock", "a file of a run"},
        {"export a/last.safetensors", matching_paths("a/tensorboard/train/*").items[0], "a file of a run"},
        {"export a/last.safetensors", "kept", "is a checkpoint"},
        {"export a/last.safetensors", "spec", "is a spec"},
        {"convert new.npy", "spec", "is a spec"},
        {"convert new.npy", "kept", "is a checkpoint"},
        {"convert *.npy", "here/new.npy", "is a file to read"},
    };

    for (int k = 0; k < CV_COUNT(outputs); k++) {
        shell(text_of("cp %s before", outputs[k].path));
        assert_contains(refusal("%s %s", outputs[k].command, outputs[k].path), outputs[k].message);
        ck_assert(same_file(outputs[k].path, "before"));
    }

    /* An earlier output is fair game, in a run's folder too. */
    run(PREDICT " a/classes.csv");
    run(PREDICT " a/classes.csv");
}

static const struct {
    const char *name, *command;
} misnamed[] = {
    {"model.tflite", "export a/last.safetensors"},
    {"model.npy", "export a/last.safetensors"},
    {"page.PDF", "report a --output"},
    {"spec.json", "init x.npy --output"},
    {"x.pt", "convert x.npy"},
    {"x.cf32", "convert x.npy"},
};

TEST_NAMED_CASES(an_ending_that_means_another_format_is_refused, misnamed)
{
    const char *message = refusal("%s %s", given.command, given.name);

    assert_contains(message, "writes only");
    assert_contains(message, given.name);
}
