/* What a user sees when a spec is wrong. */
#include "support/lab.h"

/* Each replaces a piece of the classifier's spec. */
static const struct {
    const char *name;
    const char *right, *wrong;
    const char *message;
} mistakes[] = {
    {
        .name = "misspelt argument of a layer",
        .right = "kernel_size",
        .wrong = "kernal_size",
        .message = "spec.yaml:7:39: unknown key 'kernal_size' in conv2d; did you mean 'kernel_size'?",
    },
    {
        .name = "misspelt layer",
        .right = "cardioid",
        .wrong = "cardiod",
        .message = "spec.yaml:9:7: unknown layer 'cardiod'; did you mean 'cardioid'?",
    },
    {
        .name = "text for a number",
        .right = "lr: 0.01",
        .wrong = "lr: fast",
        .message = "spec.yaml:15:29: 'lr' must be a number, not 'fast'",
    },
    {
        .name = "repeated key",
        .right = "lr: 0.01",
        .wrong = "lr: 1, lr: 2",
        .message = "spec.yaml:15:32: the key 'lr' is repeated",
    },
    {
        .name = "misspelt argument of an optimiser",
        .right = "lr: 0.01",
        .wrong = "weight_decy: 0.1",
        .message = "spec.yaml:15:25: unknown key 'weight_decy' in adam; did you mean 'weight_decay'?",
    },
    {
        .name = "key in the wrong section",
        .right = "batch_size: 16",
        .wrong = "max_epochs: 3",
        .message = "spec.yaml:4:3: unknown key 'max_epochs' in data; it belongs in trainer",
    },
    {
        .name = "number too small",
        .right = "batch_size: 16",
        .wrong = "batch_size: 0",
        .message = "spec.yaml:4:15: 'batch_size' must be above 0, not 0",
    },
    {
        .name = "number too large",
        .right = "batch_size: 16",
        .wrong = "batch_size: 1e30",
        .message = "'batch_size' is limited to 2147483647",
    },
    {
        .name = "tab",
        .right = "  batch_size",
        .wrong = "\tbatch_size",
        .message = "indented with a tab",
    },
    {
        .name = "no loss",
        .right = "loss: cross_entropy",
        .wrong = "",
        .message = "the spec needs the key 'loss'",
    },
    {
        .name = "loss that does not suit the labels",
        .right = "loss: cross_entropy",
        .wrong = "loss: mse",
        .message = "the output has shape (3), so y must have (3), but it has ()",
    },
    {
        .name = "complex scores",
        .right = "- abs",
        .wrong = "- identity",
        .message = "the model's output is complex; end it with abs, real or to_real",
    },
    {
        .name = "wrong input size",
        .right = "out_features: 3",
        .wrong = "out_features: 3, in_features: 9",
        .message = "spec.yaml:11:7: linear (layer 4): in_features is 9, but the input (144) has 144",
    },
    {
        .name = "kernel larger than the input",
        .right = "kernel_size: 3",
        .wrong = "kernel_size: 9",
        .message = "the kernel spans 9, more than the input (2, 6, 6)",
    },
    {
        .name = "tensor too large",
        .right = "out_channels: 4",
        .wrong = "out_channels: 2000000000",
        .message = "over the limit of 2^32 elements",
    },
    {
        .name = "shapes that do not broadcast",
        .right = "- flatten",
        .wrong = "- {type: add, from: [input, 2]}",
        .message = "the shapes (2, 6, 6) and (4, 6, 6) do not broadcast",
    },
    {
        .name = "misspelt input",
        .right = "- flatten",
        .wrong = "- {type: flatten, from: imput}",
        .message = "'imput', which is no earlier layer of this list, and no input; did you mean 'input'?",
    },
    {
        .name = "impossible reshape",
        .right = "- flatten",
        .wrong = "- {type: reshape, shape: [5, -1]}",
        .message = "cannot reshape (4, 6, 6), with 144 elements, to (5, -1)",
    },
    {
        .name = "name used twice",
        .right = "- flatten",
        .wrong = "- {type: flatten, name: a, repeat: 2}",
        .message = "the name 'a' is already taken",
    },
    {
        .name = "block that uses itself",
        .right = "  layers:\n",
        .wrong = "  blocks: {b: [b]}\n"
                 "  layers:\n"
                 "    - b\n",
        .message = "the block b uses itself",
    },
    {
        .name = "misspelt argument of a block",
        .right = "  layers:\n",
        .wrong = "  blocks: {b: [{type: identity, repeat: $times}]}\n"
                 "  layers:\n"
                 "    - {type: b, tmes: 2}\n",
        .message = "did you mean 'times'?",
    },
    {
        .name = "too many layers",
        .right = "  layers:\n",
        .wrong = "  blocks: {b: [{type: identity, repeat: 4000}]}\n"
                 "  layers:\n"
                 "    - {type: b, repeat: 4000}\n",
        .message = "limit of 4096 layers",
    },
    {
        .name = "transform with parameters",
        .right = "batch_size: 16",
        .wrong = "transforms: [batch_norm]",
        .message = "batch_norm has parameters",
    },
    {
        .name = "unknown monitor",
        .right = "metrics:",
        .wrong = "checkpoint: {monitor: val_acc}\nmetrics:",
        .message = "the choices are train_loss, train_accuracy",
    },
    {
        .name = "more slices than samples",
        .right = "metrics:",
        .wrong = "trainer: {slices: 17}\nmetrics:",
        .message = "trainer.slices (17) cannot be more than data.batch_size (16)",
    },
    {
        .name = "precision that the device lacks",
        .right = "metrics:",
        .wrong = "trainer: {device: cpu, precision: tf32}\nmetrics:",
        .message = "tf32 needs a cuda device",
    },
    {
        .name = "tf32 without the libraries",
        .right = "metrics:",
        .wrong = "trainer: {kernels: portable, precision: tf32}\nmetrics:",
        .message = "kernels: portable calls none of NVIDIA's libraries, and 'precision: tf32' concerns only those",
    },
    {
        .name = "timed engines without the libraries",
        .right = "metrics:",
        .wrong = "trainer: {kernels: portable, deterministic: false}\nmetrics:",
        .message = "'deterministic: false' concerns only those",
    },
    {
        .name = "no whole batch",
        .right = "batch_size: 16",
        .wrong = "drop_last: true",
        .message = "drop_last leaves epoch 1 with no batch",
    },
    {
        .name = "splits of different shapes",
        .right = "[2, 6, 6], classes: 3, seed",
        .wrong = "[2, 7, 6], classes: 3, seed",
        .message = "4.weight cannot serve both",
    },
};

TEST_NAMED_CASES(a_mistake_is_refused_once_with_its_place_and_cause, mistakes)
{
    write_classifier();
    replace_in_file("spec.yaml", given.right, given.wrong);

    const char *message = refusal("fit spec.yaml --out run --ranks 3");

    assert_contains(message, given.message);
    assert_one_line(message);
    ck_assert(!cv_file_exists("run"));
}

TEST(a_file_too_large_to_be_a_spec_is_refused)
{
    enum { BYTES = 5 << 20 };
    const char *comment = memset(scratch(BYTES), '#', BYTES);
    write_bytes("huge.yaml", comment, BYTES);

    assert_contains(refusal("fit huge.yaml"), "larger than the limit");
}
