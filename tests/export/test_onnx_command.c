/* `cvtrain export` to ONNX, from a trained checkpoint. */
#include "export/runtime.h"
#include "support/lab.h"
#include "support/specs.h"

#define CHECKPOINT "run/last.safetensors"

/* STEM.onnx, and what `predict` gives for STEM.input.npy. */
static void export_and_predict(const char *stem, const char *export_options, const char *predict_options)
{
    run("export " CHECKPOINT " %s.onnx %s", stem, export_options);
    run("predict " CHECKPOINT " --input %s.input.npy --output %s.output.npy %s", stem, stem, predict_options);
}

static void train_with_transforms(void)
{
    write_drawn("x.npy", "<f4", "(8, 2, 6)");
    write_counting("y.npy", "(8, 2, 6)", 100);
    write_spec(
        "train: {x: x.npy, y: y.npy}, batch_size: 4, transforms: [fft, {type: normalize, mean: auto, std: auto}], "
        "target_transforms: [{type: normalize, mean: auto, std: auto, restore: true}]",
        "{type: conv1d, out_channels: 2, kernel_size: 3, padding: 1}, {type: batch_norm, name: normed}, "
        "dropout, real",
        "loss: mse\nema: {decay: 0.5}\ntrainer: {max_epochs: 2}");
    run("fit spec.yaml --out run");
}

TEST(a_file_holds_the_transforms_and_may_end_at_a_layer_or_take_another_shape)
{
    train_with_transforms();
    write_drawn("whole.input.npy", "<f4", "(5, 2, 6)");
    write_drawn("part.input.npy", "<f4", "(5, 2, 6)");
    write_drawn("longer.input.npy", "<f4", "(5, 2, 9)");
    shell("rm x.npy y.npy");

    export_and_predict("whole", "", "");
    export_and_predict("part", "--layer normed", "--layer normed");
    export_and_predict("longer", "--shape 2,9", "");
    const char *found = run_in_onnx_runtime();

    ck_assert_str_eq(field(found, "whole.inputs.input"), "['batch', 2, 6]");
    ck_assert_str_eq(field(found, "whole.metadata.complex"), "[]");
    ck_assert_str_eq(field(found, "part.output"), "['batch', 2, 6, 2]");
    ck_assert_str_eq(field(found, "part.metadata.complex"), "[\"output\"]");
    ck_assert_str_eq(field(found, "longer.output"), "['batch', 2, 9]");
}

TEST(a_checkpoint_always_gives_the_same_bytes)
{
    train_with_transforms();

    run("export " CHECKPOINT " first.onnx");
    shell("cp " CHECKPOINT " moved.safetensors && CVTRAIN_ISA=portable $CVTRAIN export moved.safetensors second.onnx");

    ck_assert(same_file("first.onnx", "second.onnx"));
}

static void train_with_named_inputs(void)
{
    write_drawn("a.npy", "<c8", "(4, 3)");
    write_drawn("b.npy", "<f4", "(4, 3)");
    write_spec("train: {x: {inputs: {signal: a.npy, unread: a.npy, gain: b.npy}}, y: a.npy}, batch_size: 4",
               "{type: parameter, shape: [1]}, 'scaled = _ * signal * gain', "
               "{type: noise, snr_db: 10, always: true, name: channel}, 'received = tanh(_) * gain'",
               "loss: mse\ntrainer: {max_epochs: 1}");
    run("fit spec.yaml --out run");
}

TEST(the_inputs_are_the_named_ones_that_the_output_reads)
{
    train_with_named_inputs();
    write_drawn("model.signal.npy", "<c8", "(2, 4, 5)");
    write_drawn("model.gain.npy", "<f4", "(2, 5)");

    run("export " CHECKPOINT " model.onnx --layer scaled --shape 'signal=4,5 gain=5'");
    run("predict " CHECKPOINT " --input model.signal.npy gain=model.gain.npy --layer scaled --output model.output.npy");
    const char *found = run_in_onnx_runtime();

    ck_assert_int_eq(field_size(found, "model.inputs"), 2);
    ck_assert_str_eq(field(found, "model.inputs.signal"), "['batch', 4, 5, 2]");
    ck_assert_str_eq(field(found, "model.metadata.complex"), "[\"signal\", \"output\"]");
}

TEST(an_entry_that_draws_can_become_an_input)
{
    train_with_named_inputs();
    write_drawn("model.channel.npy", "<c8", "(2, 3)");
    write_drawn("model.gain.npy", "<f4", "(2, 3)");

    run("export " CHECKPOINT " model.onnx --from channel");
    run("predict " CHECKPOINT " channel=model.channel.npy gain=model.gain.npy --output model.output.npy");
    const char *found = run_in_onnx_runtime();

    ck_assert_int_eq(field_size(found, "model.inputs"), 2);
    ck_assert_str_eq(field(found, "model.inputs.channel"), "['batch', 3, 2]");
}

static const struct {
    const char *arguments, *words;
} mistakes[] = {
    {"out.onnx", "layer channel (noise): ONNX cannot hold this, because it draws random numbers"},
    {"out.onnx --layer scale", "did you mean 'scaled'"},
    {"out.onnx --from chanel", "did you mean 'channel'"},
    {"out.onnx --from 'scaled channel'", "'scaled' is no entry of model.layers that the output reads"},
    {"out.onnx --from gain", "'gain' is an input already"},
    {"out.onnx --shape gian=3", "did you mean 'gain'"},
    {"out.onnx --shape unread=3", "reads no input 'unread'"},
    {"out.onnx --shape 3,0", "--shape needs"},
    {"out.onnx --shape 3x4", "--shape needs"},
    {"out.onnx --shape 3,", "--shape needs"},
    {"out.onnx --shape gain=", "--shape needs"},
    {"out.onnx --shape real:3", "takes complex numbers as 'signal'"},
    {"out.onnx --shape 4", "do not broadcast"},
    {"out.safetensors --layer scaled", "--layer is for an .onnx file"},
    {"out.safetensors --shape 3", "--shape is for an .onnx file"},
};

TEST(a_refusal_says_why_and_leaves_the_old_file)
{
    train_with_named_inputs();
    write_file("out.onnx", "old");

    for (int n = 0; n < CV_COUNT(mistakes); n++)
        assert_contains(refusal("export " CHECKPOINT " %s", mistakes[n].arguments), mistakes[n].words);

    ck_assert_str_eq(read_file("out.onnx", NULL), "old");
    ck_assert_int_eq(matching_paths("out.*").count, 1);
}

TEST(a_checkpoint_of_format_1_takes_its_types_from_its_data_or_from_the_user)
{
    shell("cp -R '" SOURCE_FOLDER "/tests/released/format-1/.' . && cp x.npy told.input.npy");
    shell("sed -i 's|/srv/format-1|/nowhere|' run/config.yaml");
    assert_contains(refusal("export " CHECKPOINT " told.onnx"), "--shape input=complex:");
    export_and_predict("told", "--shape complex:1,8", "");

    shell("sed -i \"s|/nowhere|$PWD|\" run/config.yaml");
    run("export " CHECKPOINT " found.model.onnx");

    ck_assert(same_file("told.onnx", "found.model.onnx"));
    shell("rm found.model.onnx");
    ck_assert_str_eq(field(run_in_onnx_runtime(), "told.metadata.classes"), "[\"calm\", \"mild\", \"wild\"]");
}
