/* Targets mean what the user means: their range, their units, and their classes' numbers, names and weights. */
#include "support/lab.h"
#include "support/specs.h"

#define X_AND_Y "train: {x: x.npy, y: y.npy}"

TEST(binary_targets_outside_0_to_1_are_refused_until_they_are_scaled)
{
    write_drawn("x.npy", "<f4", "(2, 3)");
    write_array("y.npy", "|u1", "(2,)", (uint8_t[]){0, 255});
    write_spec(X_AND_Y, "{type: linear, out_features: 1}", "loss: bce_with_logits");

    assert_contains(refusal("fit spec.yaml"), "row 1 has the target 255");
    run("fit spec.yaml 'data.train.y={files: y.npy, labels: [0, 255]}'");
    run("fit spec.yaml 'data.train.y={files: y.npy, scale: 0.0039}'");
}

TEST(a_flip_leaves_one_hot_labels_alone)
{
    write_drawn("x.npy", "<f4", "(4, 3)");
    write_reals("y.npy", "(4,)", 0, 0, 1, 2);
    write_reals("hot.npy", "(4, 3)", 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1);
    write_spec(X_AND_Y ", augment: [{type: random_flip, dims: [-1]}]", "{type: linear, out_features: 3}",
               "loss: cross_entropy\ntrainer: {max_epochs: 3}");

    run("fit spec.yaml --out numbers");
    run("fit spec.yaml --out rows data.train.y=hot.npy");

    assert_near(logged("rows", 3, "train_loss"), logged("numbers", 3, "train_loss"), 1e-6);
}

/* The scores choose class 1 at the last pixel alone. */
TEST(pixels_under_the_label_offset_are_ignored)
{
    write_reals("x.npy", "(1, 2, 2, 2)", 1, 1, 1, 0, 0, 0, 0, 1);
    write_reals("y.npy", "(1, 2, 2)", 0, 1, 2, 2);

    write_spec("train: {x: x.npy, y: {files: y.npy, label_offset: 1}}", "identity",
               "loss: cross_entropy\nmetrics: [accuracy]");

    assert_near(evaluated("accuracy", ""), 2.0 / 3, 1e-6);
}

TEST(balanced_weights_are_the_samples_over_classes_times_counts)
{
    write_drawn("x.npy", "<f4", "(4, 3)");
    write_reals("y.npy", "(4,)", 0, 0, 0, 1);
    write_spec(X_AND_Y, "{type: linear, out_features: 2}", "loss: {type: cross_entropy, weight: balanced}");

    run("fit spec.yaml --out measured --ranks 2");
    run("fit spec.yaml --out given loss.weight=[0.6666667,2]");

    assert_near(logged("measured", 1, "train_loss"), logged("given", 1, "train_loss"), 1e-6);
    assert_near(stored("measured", "0.weight", 0), stored("given", "0.weight", 0), 1e-6);
}

/* Three named classes, and weights that tell them apart. Their name is as a compiled, wrapped PyTorch model has it. */
static void fit_three_classes(void)
{
    const float identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    write_array("x.npy", "<f4", "(3, 3)", identity);
    write_file("y.csv", "mode\nam\nfm\nqam\n");
    write_weight("w.safetensors", "module._orig_mod.0.weight", "F32", (cv_shape){2, {3, 3}}, identity);
    write_spec("train: {x: x.npy, y: {files: y.csv, key: mode}}", "{type: linear, out_features: 3, bias: false}",
               "loss: cross_entropy\nmetrics: [accuracy]\noptimizer: {type: sgd, lr: 0}");

    run("fit spec.yaml --out base model.weights=w.safetensors");
    assert_near(logged("base", 1, "train_accuracy"), 1, 0);
}

TEST(fine_tuning_on_fewer_classes_keeps_their_numbers)
{
    fit_three_classes();
    write_reals("x.npy", "(2, 3)", 0, 1, 0, 0, 0, 1);
    write_file("y.csv", "mode\nfm\nqam\n");

    run("fit spec.yaml --out tuned model.weights=base/last.safetensors --ranks 2");

    assert_near(logged("tuned", 1, "train_accuracy"), 1, 0);
    assert_contains(run("inspect tuned/last.safetensors").out, "[\"am\", \"fm\", \"qam\"]");
}

TEST(numbers_as_labels_for_named_classes_draw_a_warning)
{
    fit_three_classes();
    write_reals("numbers.npy", "(3,)", 0, 1, 2);

    outcome done = run("eval base/last.safetensors --split test 'data.test={x: x.npy, y: numbers.npy}'");

    assert_contains(done.err, "0 is taken for 'am'");
}

TEST(labels_that_are_numbered_otherwise_than_in_training_draw_a_warning)
{
    write_drawn("x.npy", "<f4", "(2, 3)");
    write_reals("y.npy", "(2,)", 1, 2);
    write_spec("train: {x: x.npy, y: {files: y.npy, label_offset: 1}}", "{type: linear, out_features: 3}",
               "loss: cross_entropy");
    run("fit spec.yaml --out a");
    const char *tune = "fit spec.yaml model.weights=a/last.safetensors";

    outcome forgotten = run("eval a/last.safetensors --split test 'data.test={x: x.npy, y: y.npy}'");
    outcome swapped = run("%s 'data.train.y={files: y.npy, labels: [2, 1]}'", tune);
    outcome alike = run("%s 'data.train.y={files: y.npy, labels: [1, 2]}'", tune);

    assert_contains(forgotten.err, "class 0 is the label 0 in test, but was the label 1");
    assert_contains(swapped.err, "class 0 is the label 2 in train, but was the label 1");
    assert_lacks(alike.err, "warning");
}

TEST(classes_can_be_named_in_the_spec)
{
    write_reals("x.npy", "(2, 2)", 1, 0, 0, 1);
    write_reals("y.npy", "(2,)", 0, 1);
    write_spec(X_AND_Y ", classes: [water, land]", "identity", "loss: cross_entropy");

    run("predict spec.yaml --input x.npy --output out.csv");

    assert_contains(split_lines(read_file("out.csv", NULL)).items[2], "land");
    assert_contains(refusal("eval spec.yaml --split train data.classes=[water,land,ice]"), "has 3 names");
}

/* The model gives 0, which is the targets' mean. */
TEST(restore_gives_predictions_and_metrics_in_the_targets_own_units)
{
    write_drawn("x.npy", "<f4", "(2, 3)");
    write_reals("y.npy", "(2, 1)", 990, 1010);
    write_spec(X_AND_Y ", target_transforms: [{type: normalize, mean: auto, std: auto, restore: true}]",
               "{type: linear, out_features: 1, bias: false, init: zeros}",
               "loss: mse\nmetrics: [mae]\noptimizer: {type: sgd, lr: 0}");

    run("fit spec.yaml --out a");
    run("predict a/last.safetensors --input x.npy --output out.npy");

    assert_near(logged("a", 1, "train_loss"), 1, 1e-5);
    assert_near(logged("a", 1, "train_mae"), 10, 1e-3);
    ck_assert_str_eq(converted("out.npy"), "(2, 1) 1000 1000");
}
