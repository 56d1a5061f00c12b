/* How the files of one source agree with each other, and pair with those of another. */
#include "support/lab.h"
#include "support/specs.h"

/* `global` and `rest` are further members of the header, each with a comma in front. */
static void write_sigmf(const char *name, const char *type, const char *bytes, const char *global, const char *rest)
{
    write_file(text_of("%s.sigmf-data", name), bytes);
    write_file(text_of("%s.sigmf-meta", name),
               text_of("{\"global\": {\"core:datatype\": \"%s\"%s}%s}", type, global, rest));
}

TEST(recordings_of_two_encodings_need_a_common_scale)
{
    write_sigmf("a", "ri8", "\x40\xe0", "", "");
    write_sigmf("b", "ru8", "\xc0\x60", "", "");

    assert_contains(refusal("convert '*.sigmf-meta' out.npy window=2"), "`scale: full`");
    ck_assert_str_eq(converted("'*.sigmf-meta' window=2 scale=full"), "(2, 2) 0.5 -0.25 0.5 -0.25");
}

TEST(recordings_of_two_rates_are_refused)
{
    write_sigmf("a", "ri8", "\1\2", ", \"core:sample_rate\": 8000", "");
    write_sigmf("b", "ri8", "\1\2", ", \"core:sample_rate\": 16000", "");

    const char *message = refusal("convert '*.sigmf-meta' out.npy window=2");

    assert_contains(message, "16000");
    assert_contains(message, "resample");
}

TEST(a_window_stays_within_one_capture)
{
    write_sigmf("a", "ri8", "\1\2\3\4\5\6\7", "",
                ", \"captures\": [{\"core:sample_start\": 0}, {\"core:sample_start\": 3}]");

    ck_assert_str_eq(converted("a.sigmf-meta window=2"), "(3, 2) 1 2 4 5 6 7");
}

/* The model is the identity, so the loss is 0 if each window meets its own clip's. */
static void write_clips(const int x_lengths[2], const int y_lengths[2], const char *options)
{
    for (int k = 0; k < 2; k++) {
        write_counting(text_of("noisy/clip%d.npy", k), text_of("(%d,)", x_lengths[k]), 100 * k);
        write_counting(text_of("clean/clip%d.npy", k), text_of("(%d,)", y_lengths[k]), 100 * k);
    }
    write_spec(text_of("train: {x: {files: noisy/*.npy, window: 4%s}, y: clean/*.npy}, batch_size: 4", options),
               LEARNS_NOTHING, "loss: mse\nmetrics: ['start = input[0]']\noptimizer: {type: sgd, lr: 0}");
}

static const struct {
    const char *name;
    int x[2], y[2];
} unequal_clips[] = {
    {.name = "swapped", .x = {12, 8}, .y = {8, 12}},
    {.name = "longer by less than a window", .x = {12, 8}, .y = {14, 8}},
};

TEST_NAMED_CASES(paired_recordings_must_have_one_length, unequal_clips)
{
    write_clips(given.x, given.y, "");

    assert_contains(refusal("fit spec.yaml"), "clip0.npy");
}

TEST(clips_whose_names_do_not_line_up_are_refused)
{
    write_clips((int[]){8, 8}, (int[]){8, 8}, "");
    shell("mv clean/clip1.npy clean/clip2.npy && mv clean/clip0.npy clean/clip1.npy");

    assert_contains(refusal("fit spec.yaml"), "a file may be missing");
}

TEST(clips_whose_numbers_do_not_line_up_are_refused)
{
    write_clips((int[]){8, 8}, (int[]){8, 8}, "");
    shell("mv noisy/clip0.npy noisy/wind_0.npy && mv noisy/clip1.npy noisy/rain_1.npy");

    assert_contains(refusal("fit spec.yaml"), "rain_1.npy would go with");
}

TEST(a_table_that_lists_the_files_in_another_order_is_refused)
{
    write_counting("clip2.npy", "(2,)", 0);
    write_counting("clip10.npy", "(2,)", 0);
    write_spec("train: {x: {files: clip*.npy, sample_axis: none}, y: {files: a.csv, key: label}}", "identity",
               "loss: cross_entropy");

    write_file("a.csv", "file,label\nclip10.npy,cat\nclip2.npy,dog\n");
    assert_contains(refusal("eval spec.yaml --split train"), "whose 'file' is clip10.npy");

    write_file("a.csv", "file,label\nclip2.npy,dog\nclip10.npy,cat\n");
    run("eval spec.yaml --split train");
}

TEST(recordings_unlike_those_of_training_draw_warnings)
{
    write_sigmf("a", "ri8", "\1\2", ", \"core:sample_rate\": 8000", "");
    write_sigmf("b", "ru8", "\1\2", ", \"core:sample_rate\": 16000", "");
    write_spec("train: {x: {files: a.sigmf-meta, window: 2}, y: input}", LEARNS_NOTHING, "loss: mse");

    const char *of_fit = run("fit spec.yaml --out a 'data.val={x: {files: b.sigmf-meta, window: 2}, y: input}'").err;
    const char *of_other = run("predict a/last.safetensors --input b.sigmf-meta --output out.npy").err;
    const char *of_same = run("predict a/last.safetensors --input a.sigmf-meta --output out.npy").err;

    assert_contains(of_fit, "has 16000 samples a second, but the training data has 8000");
    assert_contains(of_other, "has 16000 samples a second");
    assert_contains(of_other, "holds unsigned numbers of 8 bits, but the training data holds signed");
    assert_lacks(of_same, "warning");
}

TEST(a_random_hop_cuts_x_and_y_alike_at_a_fresh_offset_in_each_epoch)
{
    enum { EPOCHS = 6 };
    write_clips((int[]){23, 18}, (int[]){23, 18}, ", hop: random");

    run("fit spec.yaml --out a trainer.max_epochs=%d --ranks 1", EPOCHS);
    run("fit spec.yaml --out cut trainer.max_steps=3 trainer.max_epochs=%d --ranks 1", EPOCHS);
    run("fit spec.yaml --out cut trainer.max_epochs=%d --resume --ranks 2", EPOCHS);

    int moves = 0;
    for (int epoch = 2; epoch <= EPOCHS; epoch++) {
        assert_near(logged("a", epoch, "train_loss"), 0, 0);
        moves += fabs(logged("a", epoch, "train_start") - logged("a", epoch - 1, "train_start")) > 0.01;
    }
    ck_assert_int_gt(moves, 1);
    assert_same_run("a", "cut");
}

static const struct {
    const char *name, *files;
    double mean;
} gains[] = {
    {.name = "a row for each file", .files = "gain*.npy", .mean = (3 * 10 + 20) / 4.0},
    {.name = "one for all", .files = "gain1.npy", .mean = 20},
};

TEST_NAMED_CASES(one_row_serves_all_the_samples_of_its_file, gains)
{
    write_counting("x0.npy", "(3, 2)", 0);
    write_counting("x1.npy", "(1, 2)", 0);
    write_counting("gain0.npy", "(2,)", 10);
    write_counting("gain1.npy", "(2,)", 20);

    write_spec(
        text_of("train: {x: {inputs: {a: x*.npy, gain: {files: %s, sample_axis: none}}}, y: input}", given.files), "a",
        "loss: mse\nmetrics: ['first = gain[0]']");

    assert_near(evaluated("first", ""), given.mean, 0);
}
