/* Reading YAML, and what a user sees when a spec is wrong. */
#include "support/lab.h"
#include "yaml/yaml.h"

#include <sys/stat.h>

static const char *rewritten(const char *text, const char *key, const char *value)
{
    cv_arena arena = {0};
    cv_error err = {0};
    cv_yaml *root = cv_yaml_parse(&arena, text, strlen(text), &(cv_origin){"a.yaml", "/", true}, &err);
    char *written = root && (!key || cv_yaml_override(&arena, root, key, value, &err))
                        ? cv_yaml_write(root, CV_PATHS_AS_WRITTEN, &err)
                        : NULL;
    const char *result = text_of("%s", written ? written : err.message);
    free(written);
    cv_arena_free(&arena);
    return result;
}

TEST(numbers_have_one_spelling_and_text_stays_text)
{
    ck_assert_str_eq(rewritten("[3e-4, 1.0e-3, 1e-8, +7, '7', y, no, 1-2, ~]", NULL, NULL),
                     "[0.0003, 0.001, 1.0e-08, 7, '7', y, 'no', 1-2, null]\n");
}

TEST(json_is_valid_input)
{
    ck_assert_str_eq(rewritten("{\"a\":[1,2.5,true],\"b\":\"c\"}", NULL, NULL), "a: [1, 2.5, true]\nb: c\n");
}

TEST(own_keys_win_over_merged_ones)
{
    ck_assert_str_eq(rewritten("[&p {a: 1, b: 2}, &q {b: 3, c: 4}, {a: 5, <<: [*p, *q]}]", NULL, NULL),
                     "- {a: 1, b: 2}\n- {b: 3, c: 4}\n- {a: 5, b: 2, c: 4}\n");
}

TEST(an_override_changes_one_use_of_an_anchor)
{
    ck_assert_str_eq(rewritten("k: [&p {a: 1}, *p]", "k.0.a", "[2, 3]"), "k:\n- {a: [2, 3]}\n- {a: 1}\n");
    assert_contains(rewritten("k: [1]", "k.5", "2"), "k.5=2: '5' is not an index");
}

TEST(documents_beyond_the_limits_are_refused)
{
    const char *bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
    for (int k = 1; k < 12; k++)
        bomb = text_of("%sa%d: &a%d [*a%d, *a%d, *a%d, *a%d, *a%d, *a%d]\n", bomb, k, k, k - 1, k - 1, k - 1, k - 1,
                       k - 1, k - 1);
    assert_contains(rewritten(bomb, NULL, NULL), "limit of 200000 values");
    assert_contains(rewritten(memset(scratch(100001), '[', 100000), NULL, NULL), "limit of 64 levels");
    assert_contains(rewritten("a: &a [*a]", NULL, NULL), "no anchor &a");
    write_bytes("huge.yaml", memset(scratch(5 << 20), '#', 5 << 20), 5 << 20);
    assert_contains(refusal("fit huge.yaml"), "larger than the limit");
}

/* Each replaces a piece of the classifier's spec. */
static const char *const mistakes[][3] = {
    {"kernel_size", "kernal_size", "spec.yaml:7:39: unknown key 'kernal_size' in conv2d; did you mean 'kernel_size'?"},
    {"cardioid", "cardiod", "spec.yaml:9:7: unknown layer 'cardiod'; did you mean 'cardioid'?"},
    {"lr: 0.01", "lr: fast", "spec.yaml:15:29: 'lr' must be a number, not 'fast'"},
    {"lr: 0.01", "lr: 1, lr: 2", "spec.yaml:15:32: the key 'lr' is repeated"},
    {"lr: 0.01", "weight_decy: 0.1",
     "spec.yaml:15:25: unknown key 'weight_decy' in adam; did you mean 'weight_decay'?"},
    {"batch_size: 16", "max_epochs: 3", "spec.yaml:4:3: unknown key 'max_epochs' in data; it belongs in trainer"},
    {"batch_size: 16", "batch_size: 0", "spec.yaml:4:15: 'batch_size' must be above 0, not 0"},
    {"batch_size: 16", "batch_size: 1e30", "'batch_size' is limited to 2147483647"},
    {"  batch_size", "\tbatch_size", "indented with a tab"},
    {"loss: cross_entropy", "", "the spec needs the key 'loss'"},
    {"loss: cross_entropy", "loss: mse", "the output has shape (3), so y must have (3), but it has ()"},
    {"- abs", "- identity", "the model's output is complex; end it with abs, real or to_real"},
    {"out_features: 3", "out_features: 3, in_features: 9",
     "spec.yaml:11:7: linear (layer 4): in_features is 9, but the input (144) has 144"},
    {"kernel_size: 3", "kernel_size: 9", "the kernel spans 9, more than the input (2, 6, 6)"},
    {"out_channels: 4", "out_channels: 2000000000", "over the limit of 2^32 elements"},
    {"- flatten", "- {type: add, from: [input, 2]}", "the shapes (2, 6, 6) and (4, 6, 6) do not broadcast"},
    {"- flatten", "- {type: flatten, from: imput}",
     "'imput', which is no earlier layer of this list, and no input; did you mean 'input'?"},
    {"- flatten", "- {type: reshape, shape: [5, -1]}", "cannot reshape (4, 6, 6), with 144 elements, to (5, -1)"},
    {"- flatten", "- {type: flatten, name: a, repeat: 2}", "the name 'a' is already taken"},
    {"  layers:\n", "  blocks: {b: [b]}\n  layers:\n    - b\n", "the block b uses itself"},
    {"  layers:\n", "  blocks: {b: [{type: identity, repeat: $times}]}\n  layers:\n    - {type: b, tmes: 2}\n",
     "did you mean 'times'?"},
    {"  layers:\n", "  blocks: {b: [{type: identity, repeat: 4000}]}\n  layers:\n    - {type: b, repeat: 4000}\n",
     "limit of 4096 layers"},
    {"batch_size: 16", "transforms: [batch_norm]", "batch_norm has parameters"},
    {"metrics:", "checkpoint: {monitor: val_acc}\nmetrics:", "the choices are train_loss, train_accuracy"},
    {"metrics:", "trainer: {slices: 17}\nmetrics:", "trainer.slices (17) cannot be more than data.batch_size (16)"},
    {"metrics:", "trainer: {device: cpu, precision: tf32}\nmetrics:", "tf32 needs a cuda device"},
    {"batch_size: 16", "drop_last: true", "drop_last leaves epoch 1 with no batch"},
    {"[2, 6, 6], classes: 3, seed", "[2, 7, 6], classes: 3, seed", "4.weight cannot serve both"},
};

TEST_EACH(a_mistake_is_refused_once_with_its_place_and_cause, CV_COUNT(mistakes))
{
    write_classifier();
    const char *text = read_file("spec.yaml", NULL), *at = strstr(text, mistakes[i][0]);
    write_file("spec.yaml", text_of("%.*s%s%s", (int)(at - text), text, mistakes[i][1], at + strlen(mistakes[i][0])));
    const char *message = refusal("fit spec.yaml --out run --ranks 3");
    assert_contains(message, mistakes[i][2]);
    ck_assert_str_eq(strchr(message, '\n'), "\n");
    ck_assert(!cv_file_exists("run"));
}

TEST(spellings_of_one_number_or_override_give_the_same_bytes)
{
    write_classifier();
    run("fit spec.yaml --out a optimizer.lr=1e-3");
    run("fit spec.yaml --out b --optimizer.lr 1.0e-3");
    run("fit spec.yaml --out c optimizer=Adam --optimizer.lr=0.001");
    assert_same_run("a", "b");
    assert_same_run("a", "c");
}

TEST(pytorchs_spellings_name_the_same_layers)
{
    write_classifier();
    run("fit spec.yaml --out a");
    run("fit spec.yaml --out b model.layers.0.type=Conv2d model.layers.1=BatchNorm2d model.layers.5=Mod");
    ck_assert_str_eq(summary_field("a", "digest"), summary_field("b", "digest"));
}

TEST(paths_start_at_the_specs_folder_and_overrides_at_the_current_one)
{
    mkdir("exp [1] ${a}", 0777);
    write_reals("exp [1] ${a}/x1.npy", "(2, 1)", 1, 2);
    write_reals("x1.npy", "(3, 1)", 1, 2, 3);
    write_file("exp [1] ${a}/spec.yaml",
               "{data: {train: {x: '${UNSET_NAME:-x}*.npy'}}, model: {layers: [{type: linear, "
               "out_features: 1}]}, loss: {type: mse, target: 0}}");
    run("fit 'exp [1] ${a}/spec.yaml' --out a");
    ck_assert_int_eq(finish(start("cd 'exp [1] ${a}' && \"$CVTRAIN\" fit spec.yaml --out ../b")).status, 0);
    assert_same_run("a", "b");
    run("fit 'exp [1] ${a}/spec.yaml' --out c data.train.x=x1.npy");
    assert_near(logged("a", 1, "train_samples"), 2, 0);
    assert_near(logged("c", 1, "train_samples"), 3, 0);
    run("fit a/config.yaml --out d");
    ck_assert_str_eq(summary_field("a", "digest"), summary_field("d", "digest"));
}

TEST(tensors_are_named_as_nested_sequentials_name_them)
{
    write_classifier();
    run("fit spec.yaml --out a 'model.blocks={pair: [{type: sub, from: [input, input2]}, {type: batch_norm, eps: "
        "$eps}]}'"
        " 'model.layers.2={type: pair, eps: 0.1, from: [0, 1], name: join}' 'model.layers.3={type: flatten, repeat: "
        "2}'");
    const char *listing = run("inspect a/last.safetensors").out;
    assert_contains(listing, "\njoin.1.running_var ");
    assert_contains(listing, "\n5.weight ");
}
