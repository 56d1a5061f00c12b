/* Splits that are taken out of another by time or in folds, and what `eval` says of the one that it scores. */
#include "support/lab.h"
#include "support/specs.h"

static const char *scores(const char *split, const char *arguments)
{
    return run("eval spec.yaml --json --split %s %s", split, arguments).out;
}

/* Two recordings, which count from 0 and from 100. */
static void write_windows(const char *validation)
{
    write_counting("r0.npy", "(20,)", 0);
    write_counting("r1.npy", "(40,)", 100);
    write_spec(text_of("train: {x: {files: r*.npy, window: 4, hop: 1}, y: input}, val: {from: train, %s}", validation),
               LEARNS_NOTHING, "loss: mse\nmetrics: ['start = input[0]']");
}

TEST(a_split_by_time_takes_the_end_of_each_recording_and_drops_what_straddles_the_cut)
{
    write_windows("fraction: 0.25, by: time");

    const char *train = scores("train", "");
    const char *val = scores("val", "");

    /* The windows start at 0-11 and 100-126, and at 15-16 and 130-136. */
    assert_near(number_field(train, "samples"), 12 + 27, 0);
    assert_near(number_field(train, "start"), (12 * 5.5 + 27 * 113) / 39, 1e-4);
    assert_near(number_field(val, "samples"), 2 + 7, 0);
    assert_near(number_field(val, "start"), (2 * 15.5 + 7 * 133) / 9, 1e-4);
    assert_lacks(run("fit spec.yaml").err, "overlap");
}

TEST(a_random_split_of_overlapping_windows_draws_a_warning)
{
    write_windows("fraction: 0.25");

    assert_contains(run("fit spec.yaml").err, "overlap");
    assert_lacks(run("fit spec.yaml data.train.x.hop=4").err, "overlap");
}

TEST(windows_that_are_cut_anew_count_as_trained_on_only_if_they_overlap_training)
{
    write_windows("fraction: 0.25, by: time");
    run("fit spec.yaml --out a");

    outcome same_period = run("eval a/last.safetensors data.train.x.hop=2");
    outcome longer_period = run("eval a/last.safetensors data.train.x.hop=2 data.val.fraction=0.5");

    assert_lacks(same_period.err, "trained on");
    assert_contains(longer_period.err, "8 of the 13 samples");
}

TEST(stratify_says_that_it_cannot_act_on_the_end_of_a_scene)
{
    write_drawn("x.npy", "<f4", "(2, 4, 1)");
    write_reals("y.npy", "(4, 1)", 1, 1, 2, 2);
    write_spec("train: {x: {files: x.npy, patches: 1}, y: {files: y.npy, label_offset: 1}},"
               "val: {from: train, fraction: 0.5, by: time, stratify: true}",
               "flatten", "loss: cross_entropy");

    assert_contains(run("eval spec.yaml").err, "`stratify` cannot change that");
}

enum { ROWS = 12, FOLDS = 3 };

/* The sum of `code` over some samples has a bit for each. */
static void write_rows(const char *validation)
{
    write_counting("x.npy", "(12, 1)", 0);
    write_reals("y.npy", "(12,)", 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1);
    write_reals("g.npy", "(12,)", 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5);
    write_spec(text_of("train: {x: x.npy, y: y.npy, group: g.npy}, val: {from: train, %s}", validation),
               "{type: linear, out_features: 2}", "loss: cross_entropy\nmetrics: ['code = sum(2 ** input)']");
}

static unsigned members(const char *split, const char *arguments)
{
    const char *json = scores(split, arguments);
    return (unsigned)lround(number_field(json, "code") * number_field(json, "samples"));
}

static bool is_any_third(unsigned fold)
{
    return __builtin_popcount(fold) == ROWS / FOLDS;
}

static bool has_one_of_the_rare_class(unsigned fold)
{
    return __builtin_popcount(fold >> 9) == 1;
}

static bool has_whole_pairs(unsigned fold)
{
    const unsigned firsts = 0x555;
    return (fold & firsts) == ((fold >> 1) & firsts);
}

static bool is_one_stretch(unsigned fold)
{
    return fold >> __builtin_ctz(fold) == 0xf;
}

static const struct {
    const char *name;
    bool (*is_right)(unsigned fold);
} dealings[] = {
    {.name = "seed: 1", .is_right = is_any_third},
    {.name = "stratify: true", .is_right = has_one_of_the_rare_class},
    {.name = "by: group", .is_right = has_whole_pairs},
    {.name = "by: time", .is_right = is_one_stretch},
};

TEST_NAMED_CASES(the_folds_cover_each_sample_once, dealings)
{
    const unsigned all = (1U << ROWS) - 1;
    write_rows(text_of("folds: %d, fold: 0, %s", FOLDS, given.name));

    unsigned covered = 0;
    for (int k = 0; k < FOLDS; k++) {
        unsigned fold = members("val", text_of("data.val.fold=%d", k));
        ck_assert_msg(given.is_right(fold), "fold %d is %x", k, fold);
        ck_assert_uint_eq(covered & fold, 0);
        covered |= fold;
    }

    ck_assert_uint_eq(covered, all);
    ck_assert_uint_eq(members("train", "") ^ members("val", ""), all);
}

static const struct {
    const char *name, *message;
} bad_folds[] = {
    {.name = "folds: 3", .message = "both 'folds' and 'fold'"},
    {.name = "folds: 3, fold: 3", .message = "the last is 2"},
    {.name = "folds: 3, fold: 0, fraction: 0.1", .message = "either a 'fraction', or 'folds'"},
    {.name = "folds: 13, fold: 0", .message = "fewer samples than there are folds"},
    {.name = "folds: 7, fold: 0, by: group", .message = "fewer groups than there are folds"},
};

TEST_NAMED_CASES(folds_that_cannot_be_dealt_are_refused, bad_folds)
{
    write_rows(given.name);

    assert_contains(refusal("fit spec.yaml"), given.message);
}

TEST(eval_says_what_it_scored_and_what_it_did_not)
{
    write_rows("fraction: 0.25");
    run("fit spec.yaml --out a");

    outcome plain = run("eval a/last.safetensors --json");
    outcome with_a_test = run("eval a/last.safetensors 'data.test={x: x.npy, y: y.npy}'");
    outcome redrawn = run("eval a/last.safetensors data.val.fraction=0.5");

    ck_assert_str_eq(field(plain.out, "split"), "val");
    assert_lacks(plain.err, "warning");
    assert_contains(with_a_test.err, "this scores val, and not data.test; for that, add --split test");
    assert_contains(redrawn.err, "of the 6 samples of val are ones that the model was trained on");
}

/* The pixels that a split's samples are made of, of a scene or a recording whose values count from 1. */
static const bool *pixels_of(const char *split, int pixels, int *samples)
{
    run("predict a/last.safetensors --split %s --output %s.npy", split, split);
    *samples = (int)number_field(scores(split, ""), "samples");
    const float *values = read_npy(text_of("%s.npy", split), text_of("(%d, 15)", *samples));

    bool *has = scratch(pixels + 1);
    for (int k = 0; k < *samples * 15; k++)
        has[(int)values[k]] = true;
    return has;
}

static const struct {
    const char *name, *shape, *x;
    int samples;
} pieces[] = {
    {.name = "windows", .shape = "(900,)", .x = "window: 15, hop: 5", .samples = 178},
    {.name = "tiles", .shape = "(1, 30, 30)", .x = "tiles: [3, 5], hop: [1, 2]", .samples = 28 * 13},
    {.name = "patches", .shape = "(1, 30, 30)", .x = "patches: [3, 5]", .samples = 900},
};

TEST_NAMED_CASES(a_split_by_block_shares_no_value_with_what_stays, pieces)
{
    enum { PIXELS = 900 };
    write_counting("x.npy", given.shape, 1);
    write_spec(text_of("train: {x: {files: x.npy, %s}}, val: {from: train, fraction: 0.5, by: block}", given.x),
               LEARNS_NOTHING ", flatten", "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");

    int staying;
    int held;
    const bool *in_training = pixels_of("train", PIXELS, &staying);
    const bool *in_validation = pixels_of("val", PIXELS, &held);

    for (int pixel = 1; pixel <= PIXELS; pixel++)
        ck_assert_msg(!in_training[pixel] || !in_validation[pixel], "both have pixel %d", pixel);
    assert_near(staying, given.samples / 2.0, given.samples / 4.0);
    ck_assert_int_gt(held, (given.samples - staying) / 2);
}

TEST(a_split_by_block_needs_pieces)
{
    write_rows("fraction: 0.25, by: block");

    assert_contains(refusal("fit spec.yaml"), "needs an x that is cut into windows, tiles or patches");
}
