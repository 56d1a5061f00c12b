/* Cutting arrays into samples. */
#include "support/lab.h"
#include "support/specs.h"

static const struct {
    const char *shape, *options, *want;
} cuts[] = {
    {.shape = "(2, 3)", .options = "sample_axis=-1", .want = "(3, 2) 1 4 2 5 3 6"},
    {.shape = "(2, 3)", .options = "sample_axis=none channel_axis=1", .want = "(1, 3, 2) 1 4 2 5 3 6"},
    {.shape = "(3, 2)", .options = "complex_axis=1", .want = "(3) 1+2i 3+4i 5+6i"},
    {.shape = "(2, 3)", .options = "complex_axis=0 sample_axis=1", .want = "(3) 1+4i 2+5i 3+6i"},
    {.shape = "(1, 2, 3)", .options = "size=[4,2]", .want = "(1, 4, 2) 0 0 1 2 4 5 0 0"},
    {.shape = "(1, 3)", .options = "size=4", .want = "(1, 4) 0 1 2 3"},
    {.shape = "(1, 4)", .options = "size=5", .want = "(1, 5) 1 2 3 4 0"},
    {.shape = "(1, 4)", .options = "size=3", .want = "(1, 3) 2 3 4"},
    {.shape = "(1, 5)", .options = "size=2", .want = "(1, 2) 2 3"},
    {.shape = "(3,)", .options = "scale=0.5", .want = "(3) 0.5 1 1.5"},
    {.shape = "(3,)", .options = "labels=[3,1,2]", .want = "(3) 1 2 0"},
    {.shape = "(1, 6)", .options = "window=3 hop=2", .want = "(2, 3) 1 2 3 3 4 5"},
    {.shape = "(3, 2)", .options = "window=2 hop=1", .want = "(2, 2, 2) 1 3 2 4 3 5 4 6"},
    {.shape = "(1, 2, 3)", .options = "tiles=2 hop=1", .want = "(2, 1, 2, 2) 1 2 4 5 2 3 5 6"},
    {.shape = "(2, 3)", .options = "patches=[1,3]", .want = "(6, 1, 3) 0 1 2 1 2 3 2 3 0 0 4 5 4 5 6 5 6 0"},
    {.shape = "(6,)", .options = "label_offset=1", .want = "(6) 0 1 2 3 4 5"},
};

TEST_CASES(options_cut_an_array_as_they_say, cuts)
{
    write_counting("a.npy", given.shape, 1);

    ck_assert_str_eq(converted(text_of("a.npy %s", given.options)), given.want);
}

static const struct {
    const char *option, *message;
} misfits[] = {
    {.option = "sample_axis=2", .message = "a.npy, of shape (2, 3): sample_axis is 2, which is none of its axes"},
    {.option = "complex_axis=1", .message = "does not have length 2"},
    {.option = "complex_axis=0", .message = "an axis that another option takes"},
    {.option = "window=4", .message = "smaller than one window"},
    {.option = "hop=2", .message = "needs a window"},
    {.option = "hop=random", .message = "needs a window"},
    {.option = "scale=0", .message = "a factor other than 0"},
    {.option = "labels=[1,2]", .message = "has the label 3, which is not in `labels`"},
    {.option = "real=a", .message = "go together"},
    {.option = "dtype=cf32_le", .message = "are for raw files"},
    {.option = "key=x", .message = "one array with no name"},
    {.option = "sample_axes=1", .message = "did you mean 'sample_axis'?"},
};

TEST_CASES(an_option_that_does_not_fit_is_refused_and_nothing_is_written, misfits)
{
    write_counting("a.npy", "(2, 3)", 1);

    const char *message = refusal("convert a.npy b.npy %s", given.option);

    assert_contains(message, given.message);
    ck_assert(!cv_file_exists("b.npy"));
}

TEST(convert_writes_only_npy_and_never_over_its_input)
{
    write_counting("a.npy", "(2, 3)", 1);

    assert_contains(refusal("convert a.npy b.mat"), "writes only .npy");
    assert_contains(refusal("convert a.npy ./a.npy sample_axis=1"), "is a file to read");
}

/* The model is the identity, so the loss is 0 if each x meets the y of its own value. */
static void assert_x_meets_y(int samples)
{
    const char *metrics = run("eval spec.yaml --split train --json").out;
    assert_near(number_field(metrics, "samples"), samples, 0);
    assert_near(number_field(metrics, "loss"), 0, 0);
}

/* Two pixels have a label, which is their value once the offset is taken off. */
static void write_patches_spec(const char *shape_of_labels)
{
    write_counting("x.npy", "(1, 2, 3)", 1);
    write_reals("y.npy", shape_of_labels, 0, 3, 0, 0, 0, 7);
    write_spec("train: {x: {files: x.npy, patches: 1}, y: {files: y.npy, label_offset: 1}}", "identity", "loss: l1");
}

TEST(patches_are_those_of_labelled_pixels)
{
    write_patches_spec("(2, 3)");

    assert_x_meets_y(2);
}

TEST(a_label_map_must_have_the_size_of_its_scene)
{
    write_patches_spec("(3, 2)");

    assert_contains(refusal("fit spec.yaml"), "scenes of one height and width");
}

TEST(tiles_cut_the_label_map_alike)
{
    write_counting("x.npy", "(1, 4, 5)", 1);
    write_counting("y.npy", "(4, 5)", 1);
    write_spec("train: {x: {files: x.npy, tiles: 2}, y: y.npy}", "identity", "loss: l1");

    assert_x_meets_y(4);
}

TEST(labels_may_be_a_row_with_one_for_each_recording)
{
    write_reals("a1.npy", "(4,)", 5, 5, 5, 5);
    write_reals("a2.npy", "(2,)", 9, 9);
    write_reals("y.npy", "(1, 2)", 5, 9);
    write_spec("train: {x: {files: a*.npy, window: 2}, y: y.npy}", "mean", "loss: l1");

    assert_x_meets_y(3);
}
