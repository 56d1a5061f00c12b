/* Specs that extend others, variables, and overrides that name a layer. */
#include "support/lab.h"

#include "config/flatten.h"
#include "run/setup/experiment.h"

/* A dotted key of the resolved spec, or "" if it has none. The override's key may be NULL. */
static const char *resolved_with(const char *path, cv_override override, const char *key)
{
    cv_error err = {0};
    cv_experiment *e = cv_experiment_load(path, (cv_overrides){&override, override.key != NULL}, &err);
    assert_ok(e, err);

    json_t *values = cv_spec_flatten(e->config->tree);
    const char *value = json_string_value(json_object_get(values, key));
    const char *copy = text_of("%s", value ? value : "");
    json_decref(values);
    cv_experiment_free(e);
    return copy;
}

static const char *resolved(const char *path, const char *key)
{
    return resolved_with(path, (cv_override){0}, key);
}

static void write_base(void)
{
    write_drawn("x.npy", "<f4", "(4, 3)");
    write_file("base.yaml", "data: {train: {x: x.npy, y: input}, batch_size: 2}\n"
                            "model: {layers: [{type: linear, out_features: 3, name: body}]}\n"
                            "loss: mse\n"
                            "metrics: [mae, nmse]\n"
                            "optimizer: sgd\n"
                            "early_stopping: {patience: 7}\n");
}

TEST(mappings_merge_and_lists_replace_and_null_takes_away)
{
    write_base();
    write_file("more.yaml", "data: {batch_size: 3, shuffle: false}\n");
    write_file("child.yaml", "extends: [base.yaml, more.yaml]\n"
                             "data: {batch_size: 4}\n"
                             "metrics: [psnr]\n"
                             "optimizer: {lr: 0.5}\n"
                             "early_stopping: null\n");

    ck_assert_str_eq(resolved("child.yaml", "name"), "child");
    ck_assert_str_eq(resolved("child.yaml", "data.batch_size"), "4");
    ck_assert_str_eq(resolved("child.yaml", "data.shuffle"), "false");
    ck_assert_str_eq(resolved("child.yaml", "metrics"), "[psnr]");
    ck_assert_str_eq(resolved("child.yaml", "optimizer.type"), "sgd");
    ck_assert_str_eq(resolved("child.yaml", "optimizer.lr"), "0.5");
    ck_assert_str_eq(resolved("child.yaml", "early_stopping.patience"), "");
}

TEST(a_path_starts_at_the_file_that_has_it_and_a_run_needs_neither_file_again)
{
    write_base();
    write_drawn("variants/v.npy", "<f4", "(5, 3)");
    write_file("variants/child.yaml", "extends: ../base.yaml\ndata: {val: {x: v.npy, y: input}}\n");
    run("fit variants/child.yaml --out a");
    shell("rm base.yaml variants/child.yaml");

    run("fit a/config.yaml --out b");

    assert_near(logged("a", 1, "train_samples"), 4, 0);
    assert_near(number_field(run("eval a/last.safetensors --json").out, "samples"), 5, 0);
    ck_assert_str_eq(summary_field("a", "digest"), summary_field("b", "digest"));
}

TEST(a_variable_that_is_a_paths_first_folder_starts_where_it_was_written)
{
    write_drawn("own/sets/x.npy", "<f4", "(4, 3)");
    write_drawn("given/x.npy", "<f4", "(6, 3)");
    write_file("own/spec.yaml", "vars: {root: sets, stem: x}\n"
                                "data: {train: {x: '$root/${stem}.npy', y: input}}\n"
                                "model: {layers: [{type: linear, out_features: 3}]}\n"
                                "loss: mse\n");

    assert_contains(run("inspect own/spec.yaml").out, "4 train samples");
    assert_contains(run("inspect own/spec.yaml vars.root=given").out, "6 train samples");
}

static const struct {
    const char *name, *vars, *spec, *key, *value;
} expansions[] = {
    {"a number", "n: 5", "seed: $n", "seed", "5"},
    {"a list", "b: [0.5, 0.6]", "optimizer: {type: adam, betas: $b}", "optimizer.betas", "[0.5, 0.6]"},
    {"a mapping", "o: {type: rmsprop}", "optimizer: $o", "optimizer.type", "rmsprop"},
    {"part of a number", "k: 3", "optimizer: {lr: 1e-$k}", "optimizer.lr", "1e-3"},
    {"part of a name", "n: -1", "name: run$n", "name", "run-1"},
    {"an undefined name", "n: 1", "name: $n$cost", "name", "1$cost"},
    {"an operand", "a: -1, b: $a + 2", "metrics: [m = $a ** 2 * $b]", "metrics.0.value", "m = (-1) ** 2 * ((-1) + 2)"},
    {"a function and a list", "f: sum, d: [0]", "metrics: ['m = $f(y, dims=$d)']", "metrics.0.value",
     "m = sum(y, dims=[0])"},
};

TEST_NAMED_CASES(a_variable_stands_for_its_value, expansions)
{
    write_base();
    write_file("child.yaml", text_of("extends: base.yaml\nvars: {%s}\n%s\n", given.vars, given.spec));

    ck_assert_str_eq(resolved("child.yaml", given.key), given.value);
}

TEST(a_blocks_argument_comes_before_a_variable_in_training_and_when_the_model_is_brought_along)
{
    write_base();
    write_file(
        "child.yaml",
        "extends: base.yaml\n"
        "vars: {width: 5}\n"
        "model:\n"
        "  blocks: {unit: [{type: linear, out_features: $width}], twice: [{type: linear, out_features: 2 * $width}]}\n"
        "  layers: [unit, {type: unit, width: 7}, twice, {type: unit, width: 3}]\n");
    write_file("user.yaml", "extends: base.yaml\n"
                            "model: {networks: {old: {weights: a/last.safetensors}}, layers: [old]}\n");
    run("fit child.yaml --out a");

    const char *tensors = single_spaced(run("inspect a/last.safetensors").out);

    assert_contains(tensors, "F32 (5, 3)");
    assert_contains(tensors, "F32 (7, 5)");
    assert_contains(tensors, "F32 (10, 7)");
    assert_contains(tensors, "F32 (3, 10)");
    assert_contains(run("inspect user.yaml").out, "175 parameters");
}

TEST(a_keyword_of_a_call_comes_before_a_variable_too)
{
    write_base();
    write_file("child.yaml", "extends: base.yaml\n"
                             "vars: {gain: 5}\n"
                             "model: {blocks: {scale: [$gain + 0 * input]}}\n"
                             "metrics: [plain = scale(y), 'given = scale(y, gain=2)']\n");

    const char *scores = run("eval child.yaml --split train --json").out;

    assert_near(number_field(scores, "plain"), 5, 0);
    assert_near(number_field(scores, "given"), 2, 0);
}

TEST(a_spec_with_variables_gives_the_bytes_of_one_without)
{
    write_base();
    write_file("child.yaml", "extends: base.yaml\n"
                             "vars: {width: 3, rate: 0.1}\n"
                             "model: {layers: [{type: linear, out_features: $width, name: body}]}\n"
                             "optimizer: {lr: $rate}\n");

    run("fit child.yaml --out a name=base vars.rate=0.2");
    run("fit base.yaml --out b optimizer.lr=0.2");

    assert_same_run("a", "b");
}

TEST(an_override_finds_an_entry_by_its_name)
{
    write_base();
    write_file("child.yaml", "extends: base.yaml\n"
                             "vars: {net: [relu, {type: linear, out_features: 3, name: body}, twice = 2 * body]}\n"
                             "model: {layers: $net}\n");
    cv_override narrower = {"model.layers.body.out_features", "1"};
    cv_override replaced = {"model.layers.twice", "identity"};

    ck_assert_str_eq(resolved_with("child.yaml", narrower, "model.layers.1.out_features"), "1");
    ck_assert_str_eq(resolved_with("child.yaml", replaced, "model.layers.2.type"), "identity");
    ck_assert_str_eq(resolved_with("child.yaml", replaced, "model.layers.2.name"), "twice");
}

static const struct {
    const char *name, *child, *arguments, *message;
} mistakes[] = {
    {"a cycle", "extends: [base.yaml, ./child.yaml]", "", "child.yaml:1:22: a spec cannot extend itself"},
    {"a missing file", "extends: gone.yaml", "", "child.yaml:1:10: there is no file"},
    {"no path", "extends: {a: b}", "", "must be a path or a list"},
    {"on the command line", "extends: base.yaml", "extends=base.yaml", "only in a spec's file"},
    {"a mistake in a base", "extends: [base.yaml, bad.yaml]", "", "bad.yaml:1:1: unknown key 'sed'"},
    {"a variable of itself", "extends: base.yaml\nvars: {a: $b, b: $a}\nseed: $a", "", "defined by itself"},
    {"a list in a name", "extends: base.yaml\nvars: {a: [1]}\nname: x$a", "", "cannot be part of a path or a name"},
    {"no name", "extends: base.yaml\nvars: {a-b: 1}", "", "'a-b' cannot name a variable"},
    {"a misspelt variable", "extends: base.yaml\nvars: {width: 1}\nseed: $width", "vars.widht=2",
     "nothing in the spec uses $widht; did you mean 'width'?"},
    {"a misspelt layer", "extends: base.yaml", "model.layers.bdy.bias=false", "did you mean 'body'?"},
};

TEST_NAMED_CASES(a_mistake_is_refused_by_its_cause, mistakes)
{
    write_base();
    write_file("bad.yaml", "sed: 1\n");
    write_file("child.yaml", given.child);

    assert_contains(refusal("fit child.yaml %s", given.arguments), given.message);
}

TEST(variables_and_files_that_double_at_every_level_are_refused)
{
    write_base();
    const char *vars = "v0: x";
    write_file("0.yaml", "extends: base.yaml\n");
    for (int k = 1; k <= 40; k++) {
        vars = text_of("%s, v%d: $v%d$v%d", vars, k, k - 1, k - 1);
        write_file(text_of("%d.yaml", k), text_of("extends: [%d.yaml, %d.yaml]\n", k - 1, k - 1));
    }
    write_file("child.yaml", text_of("extends: base.yaml\nvars: {%s}\nname: $v40\n", vars));

    assert_contains(refusal("fit child.yaml"), "the variables expand beyond the limit");
    assert_contains(refusal("fit 40.yaml"), "at most 64 files");
}
