/* Resuming goes by what a spec means, not by how it or an earlier release spelt it. */
#include "formats/formats.h"
#include "support/files.h"
#include "support/program.h"
#include "support/results.h"

static void write_run_spec(void)
{
    write_shards((int[]){20}, 1);
    write_file("spec.yaml", "data:\n"
                            "  train: {x: x0.npy, y: y0.npy}\n"
                            "  val: {from: train, fraction: 0.2}\n"
                            "  batch_size: 4\n"
                            "  transforms: [fft]\n"
                            "model:\n"
                            "  blocks:\n"
                            "    unit: [{type: linear, out_features: $width}, modrelu]\n"
                            "    unused: [{type: linear, out_features: many}, no_such_layer]\n"
                            "  layers: [{type: unit, width: 5}, {type: linear, out_features: 3}, abs]\n"
                            "loss: cross_entropy\n"
                            "trainer: {max_epochs: 2}\n");
}

static void start_run(void)
{
    write_run_spec();
    run("fit spec.yaml --out cut trainer.max_steps=5");
}

/* Makes the checkpoint one that another release might have written. */
static void replace_in_stored_spec(const char *path, const char *old, const char *new)
{
    cv_error err;
    cv_safetensors *file = cv_safetensors_read(path, &err);
    assert_ok(file, err);

    const char *spec = cv_safetensors_metadata(file, "spec");
    const char *found = strstr(spec, old);
    ck_assert_msg(found, "'%s' is not in: %s", old, spec);

    cv_metadata metadata[] = {
        {"cvtrain_format", cv_safetensors_metadata(file, "cvtrain_format")},
        {"data_fingerprint", cv_safetensors_metadata(file, "data_fingerprint")},
        {"spec", text_of("%.*s%s%s", (int)(found - spec), spec, new, found + strlen(old))},
    };
    cv_safetensors changed = *file;
    changed.metadata = metadata;
    changed.metadata_count = CV_COUNT(metadata);
    assert_ok(cv_safetensors_write(path, &changed, &err), err);
    cv_safetensors_free(file);
}

static const struct {
    const char *name, *override;
} respellings[] = {
    {.name = "a layer's argument", .override = "model.layers.1.bias=true"},
    {.name = "a layer's alias", .override = "model.layers.1.type=Linear"},
    {.name = "a key of any layer", .override = "model.layers.2.repeat=1"},
    {.name = "a transform's argument", .override = "data.transforms.0.norm=backward"},
    {.name = "a block's layer", .override = "model.blocks.unit.0.bias=true"},
    {.name = "a source's option", .override = "data.train.y.label_offset=0"},
    {.name = "a held-out split's option", .override = "data.val.stratify=false data.val.by=sample"},
    {.name = "a monitor's mode", .override = "checkpoint.mode=min"},
    {.name = "no clipping", .override = "trainer.gradient_clip_val=0"},
    {.name = "all batches", .override = "trainer.limit_train_batches=1.0"},
};

TEST_NAMED_CASES(a_spelt_out_default_resumes_to_the_same_bytes, respellings)
{
    start_run();

    run("fit spec.yaml --out cut --resume %s", given.override);

    run("fit spec.yaml --out whole");
    assert_same_run("cut", "whole");
}

static const struct {
    const char *name, *override, *message;
} changes[] = {
    {.name = "a layer's argument",
     .override = "model.layers.1.bias=false",
     .message = "model.layers.1.bias is false now, but was true"},
    {.name = "a block's layer",
     .override = "model.blocks.unit.1=zrelu",
     .message = "model.blocks.unit.1.type is 'zrelu' now, but was 'modrelu'"},
    {.name = "a block's argument",
     .override = "model.layers.0.width=6",
     .message = "model.layers.0.width is 6 now, but was 5"},
    {.name = "one batch, not all",
     .override = "trainer.limit_train_batches=1",
     .message = "trainer.limit_train_batches is 1 now, but was nothing"},
    {.name = "a test split held out of train",
     .override = "data.test.from=train data.test.fraction=0.1",
     .message = "data.test is a mapping now, but was nothing"},
};

TEST_NAMED_CASES(a_change_of_meaning_is_refused_by_key, changes)
{
    start_run();

    assert_contains(refusal("fit spec.yaml --out cut --resume %s", given.override), given.message);
}

static const struct {
    const char *name, *text;
} later_keys[] = {
    {.name = "of a section", .text = "  shuffle_buffer: 1024\n"},
    {.name = "of a layer", .text = ", bias: true"},
    {.name = "of the optimiser", .text = "  amsgrad: false\n"},
};

TEST_NAMED_CASES(a_key_that_the_checkpoint_lacks_counts_as_its_default, later_keys)
{
    start_run();
    replace_in_stored_spec("cut/last.safetensors", given.text, "");

    run("fit spec.yaml --out cut --resume");

    run("fit spec.yaml --out whole");
    assert_same_run("cut", "whole");
}

TEST(a_variable_in_a_stored_path_need_not_be_set_to_resume)
{
    write_run_spec();
    shell("HERE=. $CVTRAIN fit spec.yaml --out cut trainer.max_steps=5 'data.train.x=${HERE}/x0.npy'");

    run("fit spec.yaml --out cut --resume");

    ck_assert_int_eq(logged_rows("cut"), 2);
}

TEST(a_format_1_folder_hands_its_log_on_to_another)
{
    shell("cp -R '" SOURCE_FOLDER "/tests/released/format-1/.' .");

    outcome resumed = run("fit spec.yaml --out other --resume-from run/last.safetensors");

    assert_lacks(resumed.err, "not beside the checkpoint");
    ck_assert_int_eq(logged_rows("other"), 5);
}

TEST(diff_passes_over_how_a_release_spelt_the_spec)
{
    shell("cp -R '" SOURCE_FOLDER "/tests/released/format-1/.' .");
    run("fit spec.yaml --out other --resume-from run/last.safetensors");

    assert_lacks(expect(1, "diff run/last.safetensors other/last.safetensors").out, "in the specs");
}
