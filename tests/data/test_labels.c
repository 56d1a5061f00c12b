/* Classes, groups, and the splits that are drawn by them. The model is the identity throughout. */
#include "support/lab.h"
#include "support/specs.h"

#define CLASSIFYING "loss: cross_entropy\nmetrics: [accuracy]"

/* Each sample has the greater score for its own class. The validation split has only the second class. */
static void fit_bats_and_owls(void)
{
    shell("mkdir -p train/owl train/bat val/owl");
    write_reals("train/bat/1.npy", "(2,)", 1, 0);
    write_reals("train/owl/1.npy", "(4,)", 9, 0, 1, 9);
    write_reals("val/owl/1.npy", "(2,)", 0, 1);
    write_spec("train: {x: {files: train/*/*.npy, size: 2}, y: folder},"
               " val: {x: val/*/*.npy, y: folder}",
               "identity", CLASSIFYING);
    run("fit spec.yaml --out a --ranks 2");
}

TEST(folders_are_classes_with_the_same_numbers_in_every_split)
{
    fit_bats_and_owls();

    assert_near(logged("a", 1, "train_accuracy"), 1, 0);
    assert_near(evaluated("accuracy", "--split val"), 1, 0);
}

TEST(a_checkpoint_knows_its_classes_without_the_training_data)
{
    fit_bats_and_owls();
    shell("rm -r train");

    const char *metrics = run("eval a/last.safetensors --json").out;

    ck_assert_str_eq(field(metrics, "classes"), "[\"bat\", \"owl\"]");
    ck_assert_str_eq(field(metrics, "accuracy"), "1.0");
}

TEST(a_class_that_training_did_not_have_is_refused)
{
    fit_bats_and_owls();
    shell("rm -r train && mv val/owl val/cat");

    const char *message = refusal("eval a/last.safetensors");

    assert_contains(message, "the label 'cat', which is none of the model's classes: bat, owl");
}

static void write_string_labels(void)
{
    const uint32_t labels[][2] = {{U'\u00e9', 't'}, {'z'}};
    write_reals("x.npy", "(2, 2)", 0, 1, 1, 0);
    write_npy("y.npy", "<U2", "(2,)", labels, sizeof labels);
    write_spec("train: {x: x.npy, y: y.npy}", "identity", CLASSIFYING);
}

TEST(strings_are_labels_in_sorted_order)
{
    write_string_labels();

    assert_near(evaluated("accuracy", ""), 1, 0);
    assert_contains(run("eval spec.yaml --split train").out, "z, \u00e9t");
}

TEST(strings_are_never_inputs)
{
    write_string_labels();

    assert_contains(refusal("fit spec.yaml data.train.x=y.npy"), "can only be labels or groups");
}

#define MEAN_SQUARE "loss: {type: mse, target: 0}"

static const char *const shardings[] = {"global", "by_file"};

static void write_two_groups(const char *sharding)
{
    write_reals("x.npy", "(5,)", 1, 2, 3, 4, 5);
    write_reals("snr.npy", "(5,)", 10, -2, 10, -2, 10);
    const char *data = text_of("train: {x: x.npy, group: snr.npy}, batch_size: 2, sharding: %s", sharding);
    write_spec(data, "identity", MEAN_SQUARE);
}

TEST_CASES(eval_reports_each_group, shardings)
{
    write_two_groups(given);

    assert_near(evaluated("groups.-2.loss", "--ranks 2"), (2 * 2 + 4 * 4) / 2.0, 0);
    assert_near(evaluated("groups.10.samples", ""), 3, 0);
}

TEST_CASES(a_file_can_be_a_group, shardings)
{
    write_two_groups(given);

    assert_contains(run("eval spec.yaml --split train data.train.group=file").out, "x.npy");
}

enum { GROUPS = 50, GROUP_SIZE = 3 };

static const struct {
    const char *name, *sharding;
    int run_length; /* how many samples of one group come in a row */
} groupings[] = {
    {.name = "in turn, global", .sharding = "global", .run_length = 1},
    {.name = "in runs, global", .sharding = "global", .run_length = GROUP_SIZE},
    {.name = "in turn, by file", .sharding = "by_file", .run_length = 1},
    {.name = "in runs, by file", .sharding = "by_file", .run_length = GROUP_SIZE},
};

/* A sample's x is its group, and the groups come in the opposite order to their names. */
TEST_NAMED_CASES(many_groups_each_get_their_own_samples_in_any_sharding, groupings)
{
    float groups[GROUPS * GROUP_SIZE];
    for (int k = 0; k < CV_COUNT(groups); k++) {
        int place = k / given.run_length % GROUPS;
        groups[k] = (float)(GROUPS - 1 - place);
    }
    write_array("g.npy", "<f4", text_of("(%d,)", CV_COUNT(groups)), groups);
    const char *data = text_of("val: {x: g.npy, group: g.npy}, batch_size: 2, sharding: %s", given.sharding);
    write_spec(data, "identity", MEAN_SQUARE);

    const char *metrics = run("eval spec.yaml --json --ranks 2").out;

    assert_contains(metrics, "\"groups\": {\"0\": ");
    for (int group = 0; group < GROUPS; group++) {
        assert_near(number_field(metrics, text_of("groups.%d.loss", group)), group * group, 0);
        assert_near(number_field(metrics, text_of("groups.%d.samples", group)), GROUP_SIZE, 0);
    }
}

/* The names alone take more than the room that other results have. */
TEST(the_metrics_of_all_groups_reach_the_user_however_many_they_are)
{
    enum { NAMES = 2200, NAME_LENGTH = 4000 };
    char *names = scratch((size_t)NAMES * NAME_LENGTH + 1);
    for (size_t group = 0; group < NAMES; group++)
        sprintf(names + group * NAME_LENGTH, "g%0*zu", NAME_LENGTH - 1, group);
    write_array("g.npy", "|S4000", "(2200,)", names);
    write_array("x.npy", "<f4", "(2200,)", scratch(NAMES * sizeof(float)));
    write_spec("val: {x: x.npy, group: g.npy}", "identity", "loss: {type: mse, target: 1}");

    const char *metrics = run("eval spec.yaml --json").out;

    assert_contains(metrics, "2199\": {\"loss\": 1.0, \"samples\": 1}");
}

/* 40 samples in 8 groups, of which a fifth have the label 1. Their x is their label, so the loss is that share. */
static void write_drawn_split(int seed)
{
    enum { SAMPLES = 40 };
    float labels[SAMPLES];
    float groups[SAMPLES];
    for (int k = 0; k < SAMPLES; k++) {
        labels[k] = k % 10 < 2;
        groups[k] = (float)(k % 8);
    }
    write_array("y.npy", "<f4", "(40,)", labels);
    write_array("g.npy", "<f4", "(40,)", groups);

    const char *data = text_of("train: {x: y.npy, y: y.npy, group: g.npy},"
                               " val: {from: train, fraction: 0.25, seed: %d}",
                               seed);
    write_spec(data, "identity", "loss: {type: l1, target: 0}");
}

static const int seeds[] = {0, 1, 2, 3, 4};

TEST_CASES(a_stratified_split_has_the_shares_of_the_classes, seeds)
{
    write_drawn_split(given);

    assert_near(evaluated("loss", "--split val data.val.stratify=true"), 0.2, 1e-8);
}

TEST_CASES(a_split_by_group_takes_whole_groups, seeds)
{
    write_drawn_split(given);

    const char *metrics = run("eval spec.yaml --json data.val.by=group").out;

    assert_near(number_field(metrics, "samples"), 10, 0);
    ck_assert_int_eq(field_size(metrics, "groups"), 2);
}
