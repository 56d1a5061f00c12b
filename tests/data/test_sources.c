/* Cutting arrays into samples; labels, groups and splits. */
#include "support/lab.h"

static void write_counting(const char *path, const char *shape, int count)
{
    float *values = scratch(count * sizeof(float));
    for (int k = 0; k < count; k++)
        values[k] = (float)(k + 1);
    write_npy(path, "<f4", shape, values, count * sizeof(float));
}

static void write_spec(const char *data, const char *layers, const char *rest)
{
    write_file("spec.yaml", text_of("data: {%s}\nmodel: {layers: [%s]}\n%s\n", data, layers, rest));
}

static const struct {
    const char *shape, *options, *want;
} cuts[] = {
    {"(2, 3)", "sample_axis=-1", "(3, 2) 1 4 2 5 3 6"},
    {"(2, 3)", "sample_axis=none channel_axis=1", "(1, 3, 2) 1 4 2 5 3 6"},
    {"(3, 2)", "complex_axis=1", "(3) 1+2i 3+4i 5+6i"},
    {"(2, 3)", "complex_axis=0 sample_axis=1", "(3) 1+4i 2+5i 3+6i"},
    {"(1, 2, 3)", "size=[4,2]", "(1, 4, 2) 0 0 1 2 4 5 0 0"},
    {"(1, 6)", "window=3 hop=2", "(2, 3) 1 2 3 3 4 5"},
    {"(3, 2)", "window=2 hop=1", "(2, 2, 2) 1 3 2 4 3 5 4 6"},
    {"(1, 2, 3)", "tiles=2 hop=1", "(2, 1, 2, 2) 1 2 4 5 2 3 5 6"},
    {"(2, 3)", "patches=[1,3]", "(6, 1, 3) 0 1 2 1 2 3 2 3 0 0 4 5 4 5 6 5 6 0"},
    {"(6,)", "label_offset=1", "(6) 0 1 2 3 4 5"},
};

TEST_EACH(options_cut_an_array_as_they_say, CV_COUNT(cuts))
{
    write_counting("a.npy", cuts[i].shape, 6);
    ck_assert_str_eq(converted(text_of("a.npy %s", cuts[i].options)), cuts[i].want);
}

static const char *const misfits[][2] = {
    {"sample_axis=2", "a.npy, of shape (2, 3): sample_axis is 2, which is none of its axes"},
    {"complex_axis=1", "does not have length 2"},
    {"complex_axis=0", "an axis that another option takes"},
    {"window=4", "smaller than one window"},
    {"hop=2", "needs a window"},
    {"dtype=cf32_le", "are for raw files"},
    {"key=x", "one array with no name"},
    {"sample_axes=1", "did you mean 'sample_axis'?"},
};

TEST_EACH(an_option_that_does_not_fit_is_refused_and_nothing_is_written, CV_COUNT(misfits))
{
    write_counting("a.npy", "(2, 3)", 6);
    assert_contains(refusal("convert a.npy b.npy %s", misfits[i][0]), misfits[i][1]);
    ck_assert(!cv_file_exists("b.npy"));
}

TEST(convert_does_not_overwrite_its_input)
{
    write_counting("a.npy", "(2, 3)", 6);
    assert_contains(refusal("convert a.npy ./a.npy sample_axis=1"), "is the file to read");
    assert_contains(refusal("convert a.npy b.mat"), "writes only .npy");
}

TEST(patches_are_those_of_labelled_pixels_in_scenes_of_one_size)
{
    write_counting("x.npy", "(1, 2, 3)", 6);
    write_reals("y.npy", "(2, 3)", 0, 3, 0, 0, 0, 7);
    write_spec("train: {x: {files: x.npy, patches: 1}, y: {files: y.npy, label_offset: 1}}", "identity", "loss: l1");
    assert_near(evaluated("samples", ""), 2, 0);
    assert_near(evaluated("loss", ""), 0, 0);
    write_reals("y.npy", "(3, 2)", 0, 3, 0, 0, 0, 7);
    assert_contains(refusal("fit spec.yaml"), "scenes of one height and width");
}

TEST(tiles_cut_the_label_map_alike)
{
    write_counting("x.npy", "(1, 4, 5)", 20);
    write_counting("y.npy", "(4, 5)", 20);
    write_spec("train: {x: {files: x.npy, tiles: 2}, y: y.npy}", "identity", "loss: l1");
    assert_near(evaluated("samples", ""), 4, 0);
    assert_near(evaluated("loss", ""), 0, 0);
}

TEST(labels_may_be_a_row_or_one_for_each_recording)
{
    write_reals("a1.npy", "(4,)", 5, 5, 5, 5);
    write_reals("a2.npy", "(2,)", 9, 9);
    write_reals("y.npy", "(1, 2)", 5, 9);
    write_spec("train: {x: {files: a*.npy, window: 2}, y: y.npy}", "mean", "loss: l1");
    assert_near(evaluated("samples", ""), 3, 0);
    assert_near(evaluated("loss", ""), 0, 0);
}

TEST(folders_are_classes_whose_names_the_checkpoint_keeps)
{
    ck_assert_int_eq(finish(start("mkdir -p train/owl train/bat val/owl")).status, 0);
    write_reals("train/bat/1.npy", "(2,)", 1, 0);
    write_reals("train/owl/1.npy", "(4,)", 9, 0, 1, 9);
    write_reals("val/owl/1.npy", "(2,)", 0, 1);
    write_spec("train: {x: {files: train/*/*.npy, size: 2}, y: folder}, val: {x: val/*/*.npy, y: folder}", "identity",
               "loss: cross_entropy\nmetrics: [accuracy]");
    run("fit spec.yaml --out a --ranks 2");
    assert_near(logged("a", 1, "train_accuracy"), 1, 0);
    assert_near(evaluated("accuracy", "--split val"), 1, 0);
    ck_assert_int_eq(finish(start("rm -r train")).status, 0);
    const char *figures = run("eval a/last.safetensors --json").out;
    ck_assert_str_eq(field(figures, "classes"), "[\"bat\", \"owl\"]");
    ck_assert_str_eq(field(figures, "accuracy"), "1.0");
    ck_assert_int_eq(rename("val/owl", "val/cat"), 0);
    assert_contains(refusal("eval a/last.safetensors"),
                    "the label 'cat', which is none of the training split's classes: bat, owl");
}

TEST(string_arrays_are_labels_in_sorted_order_and_never_inputs)
{
    write_reals("x.npy", "(2, 2)", 0, 1, 1, 0);
    write_npy("y.npy", "<U2", "(2,)", (uint32_t[]){0xe9, 't', 'z', 0}, 16);
    write_spec("train: {x: x.npy, y: y.npy}", "identity", "loss: cross_entropy\nmetrics: [accuracy]");
    assert_near(evaluated("accuracy", ""), 1, 0);
    assert_contains(run("eval spec.yaml --split train").out, "z, \xc3\xa9t");
    assert_contains(refusal("fit spec.yaml data.train.x=y.npy"), "can only be labels or groups");
}

TEST_EACH(eval_reports_each_group, 2)
{
    write_counting("x.npy", "(5,)", 5);
    write_reals("snr.npy", "(5,)", 10, -2, 10, -2, 10);
    write_spec(text_of("train: {x: x.npy, group: snr.npy}, batch_size: 2, sharding: %s", i ? "by_file" : "global"),
               "identity", "loss: {type: mse, target: 0}");
    assert_near(evaluated("groups.-2.loss", "--ranks 2"), 10, 0);
    assert_near(evaluated("groups.10.samples", ""), 3, 0);
    assert_contains(run("eval spec.yaml --split train data.train.group=file").out, "x.npy");
}

/* The groups come in the opposite order to their names: as runs, or in turn. */
TEST_EACH(many_groups_each_get_their_own_samples_in_any_sharding, 4)
{
    enum { GROUPS = 50, EACH = 3, ROWS = GROUPS * EACH };
    bool are_runs = i % 2;
    float groups[ROWS];
    for (int k = 0; k < ROWS; k++)
        groups[k] = (float)(GROUPS - 1 - (are_runs ? k / EACH : k % GROUPS));
    write_npy("g.npy", "<f4", "(150,)", groups, sizeof groups);
    write_file("spec.yaml", text_of("{data: {val: {x: g.npy, group: g.npy}, batch_size: 2, sharding: %s},"
                                    " model: {layers: [identity]}, loss: {type: mse, target: 0}}",
                                    i < 2 ? "global" : "by_file"));

    const char *figures = run("eval spec.yaml --json --ranks 2").out;

    assert_contains(figures, "\"groups\": {\"0\": ");
    for (int group = 0; group < GROUPS; group++) {
        assert_near(number_of(field(figures, text_of("groups.%d.loss", group))), group * group, 0);
        assert_near(number_of(field(figures, text_of("groups.%d.samples", group))), EACH, 0);
    }
}

/* The names alone take more than the room that other results have. */
TEST(the_figures_of_all_groups_reach_the_user_however_many_they_are)
{
    enum { GROUPS = 2200, NAME_LENGTH = 4000 };
    char *names = scratch((size_t)GROUPS * NAME_LENGTH + 1);
    for (size_t group = 0; group < GROUPS; group++)
        sprintf(names + group * NAME_LENGTH, "g%0*zu", NAME_LENGTH - 1, group);
    write_npy("g.npy", "|S4000", "(2200,)", names, (size_t)GROUPS * NAME_LENGTH);
    write_npy("x.npy", "<f4", "(2200,)", scratch(GROUPS * sizeof(float)), GROUPS * sizeof(float));
    write_file("spec.yaml",
               "{data: {val: {x: x.npy, group: g.npy}}, model: {layers: [identity]}, loss: {type: mse, target: 1}}");

    assert_contains(run("eval spec.yaml --json").out, "2199\": {\"loss\": 1.0, \"samples\": 1}");
}

TEST_EACH(a_drawn_split_keeps_class_shares_or_whole_groups, 5)
{
    float labels[40], groups[40];
    for (int k = 0; k < 40; k++) {
        labels[k] = k % 10 < 2;
        groups[k] = (float)(k % 8);
    }
    write_npy("y.npy", "<f4", "(40,)", labels, sizeof labels);
    write_npy("g.npy", "<f4", "(40,)", groups, sizeof groups);
    write_spec(text_of("train: {x: y.npy, y: y.npy, group: g.npy}, val: {from: train, fraction: 0.25, seed: %d}", i),
               "identity", "loss: {type: l1, target: 0}");
    assert_near(evaluated("loss", "--split val data.val.stratify=true"), 0.2, 1e-8);
    json_t *figures = json_loads(run("eval spec.yaml --json data.val.by=group").out, 0, NULL);
    ck_assert_int_eq(json_integer_value(json_object_get(figures, "samples")), 10);
    ck_assert_int_eq(json_object_size(json_object_get(figures, "groups")), 2);
    json_decref(figures);
}

TEST_EACH(a_spec_is_the_same_however_it_was_saved, 3)
{
    static const char *const filters[] = {"sed -e '1s/^/\\xef\\xbb\\xbf/' -e 's/$/\\r/'", "iconv -f UTF-8 -t UTF-16",
                                          "iconv -f UTF-8 -t UTF-16BE"};
    write_counting("donn\xc3\xa9"
                   "es 1.npy",
                   "(2)", 2);
    write_spec("train: {x: donn\xc3\xa9"
               "es 1.npy}",
               "identity", "loss: {type: l1, target: 0}");
    ck_assert_int_eq(finish(start(text_of("%s <spec.yaml >saved && mv saved spec.yaml", filters[i]))).status, 0);
    assert_near(evaluated("loss", ""), 1.5, 0);
}
