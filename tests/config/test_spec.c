/* The ways to write one spec: spellings, overrides, encodings, paths and blocks. */
#include "support/lab.h"
#include "support/specs.h"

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

static const struct {
    const char *name, *filter;
} encodings[] = {
    {.name = "byte order mark and CRLF", .filter = "sed -e '1s/^/\\xef\\xbb\\xbf/' -e 's/$/\\r/'"},
    {.name = "UTF-16 with a byte order mark", .filter = "iconv -f UTF-8 -t UTF-16"},
    {.name = "UTF-16 without one", .filter = "iconv -f UTF-8 -t UTF-16BE"},
};

TEST_NAMED_CASES(a_spec_is_the_same_however_it_was_saved, encodings)
{
    write_reals("donn\u00e9es 1.npy", "(2)", 1, 2);
    write_spec("train: {x: donn\u00e9es 1.npy}", "identity", "loss: {type: l1, target: 0}");

    shell(text_of("%s <spec.yaml >saved && mv saved spec.yaml", given.filter));

    assert_near(evaluated("loss", ""), 1.5, 0);
}

/* Its name would mean something else in a glob, and to the expansion of variables. */
#define ODD_FOLDER "exp [1] ${a}"

/* x1.npy has two samples beside the spec, and three in the current folder. */
static void write_spec_in_odd_folder(void)
{
    make_folder(ODD_FOLDER);
    write_reals(ODD_FOLDER "/x1.npy", "(2, 1)", 1, 2);
    write_reals("x1.npy", "(3, 1)", 1, 2, 3);
    write_file(ODD_FOLDER "/spec.yaml", "data: {train: {x: '${UNSET_NAME:-x}*.npy'}}\n"
                                        "model: {layers: [{type: linear, out_features: 1}]}\n"
                                        "loss: {type: mse, target: 0}\n");
}

TEST(paths_start_at_the_specs_folder)
{
    write_spec_in_odd_folder();

    run("fit '" ODD_FOLDER "/spec.yaml' --out outside");
    shell("cd '" ODD_FOLDER "' && \"$CVTRAIN\" fit spec.yaml --out ../inside");

    assert_near(logged("outside", 1, "train_samples"), 2, 0);
    assert_same_run("outside", "inside");
}

TEST(a_path_in_an_override_starts_at_the_current_folder)
{
    write_spec_in_odd_folder();

    run("fit '" ODD_FOLDER "/spec.yaml' --out a data.train.x=x1.npy");

    assert_near(logged("a", 1, "train_samples"), 3, 0);
}

TEST(the_spec_that_a_run_saves_repeats_the_run)
{
    write_spec_in_odd_folder();
    run("fit '" ODD_FOLDER "/spec.yaml' --out a");

    run("fit a/config.yaml --out b");

    ck_assert_str_eq(summary_field("a", "digest"), summary_field("b", "digest"));
}

TEST(tensors_are_named_as_nested_sequentials_name_them)
{
    write_classifier();
    run("fit spec.yaml --out a"
        " 'model.blocks={pair: [{type: sub, from: [input, input2]}, {type: batch_norm, eps: $eps}]}'"
        " 'model.layers.2={type: pair, eps: 0.1, from: [0, 1], name: join}'"
        " 'model.layers.3={type: flatten, repeat: 2}'");

    const char *listing = run("inspect a/last.safetensors").out;

    assert_contains(listing, "\njoin.1.running_var ");
    assert_contains(listing, "\n5.weight ");
}
