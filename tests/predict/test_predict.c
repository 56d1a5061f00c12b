/* Applying a checkpoint to new data. */
#include "support/arrays.h"
#include "support/lab.h"
#include "support/specs.h"

#include <png.h>

#define PREDICT "predict a/last.safetensors"

/* A checkpoint in a/ of |2 x| and |3i x| as the scores of two classes, which no step has changed. */
static void train_fixed_classifier(const char *y)
{
    write_complexes("x.npy", "(2, 1)", 1, I);
    write_weight("w.safetensors", "scores.weight", "C64", (cv_shape){2, {2, 1}}, (float complex[]){2, 3 * I});
    write_file("spec.yaml", text_of("data: {train: {x: x.npy, y: %s}, batch_size: 2}\n"
                                    "model:\n"
                                    "  weights: w.safetensors\n"
                                    "  layers: [{type: linear, out_features: 2, bias: false, name: scores}, abs]\n"
                                    "loss: cross_entropy\n"
                                    "optimizer: {type: sgd, lr: 0}\n",
                                    y));
    run("fit spec.yaml --out a");
}

static const int rank_counts[] = {1, 2, 3};

TEST_CASES(outputs_come_in_input_order_on_any_ranks_with_only_the_checkpoint, rank_counts)
{
    write_reals("y.npy", "(2,)", 0, 1);
    train_fixed_classifier("y.npy");
    shell("rm x.npy y.npy w.safetensors");
    write_complexes("new.npy", "(5, 1)", 1, 2, 3, 4, 5 * I);

    run(PREDICT " --input new.npy --output out.npy --ranks %d", given);
    run(PREDICT " --input new.npy --output inner.npy --layer scores --ranks %d", given);

    const float want[] = {2, 3, 4, 6, 6, 9, 8, 12, 10, 15};
    const float *out = read_npy("out.npy", "(5, 2)");
    for (int k = 0; k < CV_COUNT(want); k++)
        assert_near(out[k], want[k], 1e-5);

    const float complex *inner = (const float complex *)read_npy("inner.npy", "(5, 2)");
    assert_near(inner[9], 3 * I * 5 * I, 1e-5);
}

static double mean_cross_entropy(const float *scores, const float *labels, int rows, int classes)
{
    double total = 0;
    for (int row = 0; row < rows; row++) {
        const float *own = scores + (size_t)row * classes;
        double sum = 0;
        for (int k = 0; k < classes; k++)
            sum += expf(own[k]);
        total += log(sum) - own[(int)labels[row]];
    }
    return total / rows;
}

TEST(predictions_repeat_the_validation_with_its_transforms_and_no_augmentation)
{
    write_shards((int[]){23}, 1);
    write_file("spec.yaml", "data:\n"
                            "  train: {x: x0.npy, y: y0.npy}\n"
                            "  val: {x: x0.npy, y: y0.npy}\n"
                            "  batch_size: 8\n"
                            "  transforms: [fft, {type: normalize, mean: auto, std: auto}]\n"
                            "  augment: [{type: noise, snr_db: 0}]\n"
                            "model: {layers: [{type: linear, out_features: 3}, batch_norm, dropout, abs]}\n"
                            "loss: cross_entropy\n");
    run("fit spec.yaml --out a");

    run(PREDICT " --input x0.npy --output out.npy --ranks 2");

    const float *scores = read_npy("out.npy", "(23, 3)");
    const float *labels = read_npy("y0.npy", "(23)");
    assert_near(mean_cross_entropy(scores, labels, 23, 3), logged("a", 1, "val_loss"), 1e-5);
}

TEST(csv_gives_probabilities_and_leaves_class_names_as_text)
{
    write_file("y.csv", "name\n"
                        "\"a, \"\"b\"\"\"\n"
                        "=SUM(1)\n");
    train_fixed_classifier("{files: y.csv, key: name}");
    write_complexes("zero.npy", "(1, 1)", 0);

    run(PREDICT " --input x.npy --output quoted.csv");
    run(PREDICT " --input zero.npy --output formula.csv");

    assert_contains(read_file("quoted.csv", NULL), "sample,class,p_=SUM(1),\"p_a, \"\"b\"\"\"\n"
                                                   "0,\"a, \"\"b\"\"\",0.268941,0.731059\n");
    /* Without the apostrophe, a spreadsheet would run it. */
    assert_contains(read_file("formula.csv", NULL), "\n0,'=SUM(1),0.5,0.5\n");
}

TEST(classes_counted_from_one_come_back_so_and_a_glob_names_its_files)
{
    write_reals("y.npy", "(2,)", 1, 2);
    train_fixed_classifier("{files: y.npy, label_offset: 1}");
    write_complexes("new2.npy", "(1, 1)", 1);
    write_complexes("new10.npy", "(1, 1)", 0);

    run(PREDICT " --input new*.npy --output out.csv");

    text_list lines = split_lines(read_file("out.csv", NULL));
    ck_assert_int_eq(lines.count, 3);
    ck_assert_str_eq(lines.items[0], "sample,file,class,p_1,p_2");
    ck_assert(cv_ends_with(lines.items[1], "new2.npy,2,0.268941,0.731059"));
    ck_assert(has_prefix(lines.items[2], "1,"));
    ck_assert(cv_ends_with(lines.items[2], "new10.npy,1,0.5,0.5"));
}

typedef struct {
    unsigned char red, green, blue;
} colour;

static const colour *read_png(const char *path, int height, int width)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&image, path));
    ck_assert_int_eq(image.height, height);
    ck_assert_int_eq(image.width, width);

    image.format = PNG_FORMAT_RGB;
    colour *pixels = scratch(sizeof(colour) * height * width);
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    return pixels;
}

/* A pixel's class is its sign. Only two have labels. */
TEST(a_scene_becomes_a_map_of_every_pixel)
{
    const float scene[] = {1, -1, -1, 1, 1, -1};
    write_array("scene.npy", "<f4", "(1, 2, 3)", scene);
    write_reals("labels.npy", "(2, 3)", 1, 2, 0, 0, 0, 0);
    write_weight("w.safetensors", "1.weight", "F32", (cv_shape){2, {2, 1}}, (float[]){1, -1});
    write_file("spec.yaml", "data:\n"
                            "  train:\n"
                            "    x: {files: scene.npy, patches: 1}\n"
                            "    y: {files: labels.npy, label_offset: 1}\n"
                            "model:\n"
                            "  weights: w.safetensors\n"
                            "  layers: [flatten, {type: linear, out_features: 2, bias: false}]\n"
                            "loss: cross_entropy\n");
    run("fit spec.yaml --out a");

    run(PREDICT " --input scene.npy --output map.png --ranks 2");

    const colour *map = read_png("map.png", 2, 3);
    for (int k = 0; k < CV_COUNT(scene); k++) {
        bool has_first_colour = memcmp(&map[k], &map[0], sizeof(colour)) == 0;
        ck_assert_int_eq(has_first_colour, scene[k] == scene[0]);
    }
}

TEST(further_inputs_must_be_named_on_the_command_line)
{
    write_reals("x.npy", "(2, 1)", 1, 2);
    write_reals("mask.npy", "(2, 1)", 3, 4);
    write_reals("other.npy", "(2, 1)", 5, 6);
    write_file("spec.yaml", "data:\n"
                            "  train: {x: {inputs: {signal: x.npy, mask: mask.npy}}, y: x.npy}\n"
                            "model:\n"
                            "  layers:\n"
                            "    - {type: mul, from: [signal, mask], name: m}\n"
                            "    - {type: parameter, shape: [1], dtype: real, name: p}\n"
                            "    - {type: add, from: [m, p]}\n"
                            "loss: mse\n");
    run("fit spec.yaml --out a");
    const char *predict = PREDICT " --input x.npy --output out.npy --layer m";

    assert_contains(refusal("%s", predict), "give its file as mask=FILE");
    assert_contains(refusal("%s msk=other.npy", predict), "'msk' is no option");

    run("%s mask=other.npy", predict);

    assert_near(read_npy("out.npy", "(2, 1)")[1], 2 * 6, 0);
}

TEST(a_refusal_names_its_cause_and_leaves_the_files_alone)
{
    write_reals("y.npy", "(2,)", 0, 1);
    train_fixed_classifier("y.npy");
    write_complexes("wide.npy", "(1, 2)", 1, 2);
    write_complexes("bad.npy", "(2, 1)", 1, NAN);
    write_file("out.npy", "precious");

    assert_contains(refusal(PREDICT " --input wide.npy --output out.npy"), "complex samples of shape (2)");
    assert_contains(refusal(PREDICT " --input bad.npy --output out.npy"), "row 1");
    assert_contains(refusal(PREDICT " --input x.npy --output out.npy --layer score"), "did you mean 'scores'?");
    assert_contains(refusal(PREDICT " --input x.npy --output x.npy"), "is a file to read");
    assert_contains(refusal(PREDICT " --input x.npy --output out.png"), "needs a model on patches");
    assert_contains(refusal(PREDICT " --input x.npy --output out.txt"), "must end in .npy");
    assert_contains(refusal("predict a --input x.npy --output out.npy"), "a is a run folder");

    ck_assert_str_eq(read_file("out.npy", NULL), "precious");
}

/* The code is 2 signal, and the output is that plus the shift. Only the loss reads `wanted`. */
static void train_with_three_inputs(void)
{
    write_reals("x.npy", "(2, 1)", 1, 2);
    write_reals("other.npy", "(3, 1)", 10, 20, 30);
    write_file("spec.yaml", "data:\n"
                            "  train: {x: {inputs: {signal: x.npy, wanted: x.npy, shift: x.npy}}}\n"
                            "model: {layers: [code = 2 * signal, error = code - wanted, code + shift]}\n"
                            "loss: abs(error)\n");
    run("fit spec.yaml --out a");
}

TEST(only_the_inputs_that_the_output_reads_are_needed)
{
    train_with_three_inputs();
    ck_assert_int_eq(remove("x.npy"), 0);

    run(PREDICT " --input other.npy shift=other.npy --output whole.npy");
    run(PREDICT " --input other.npy --layer code --output code.npy");

    assert_near(read_npy("whole.npy", "(3, 1)")[2], 90, 0);
    assert_near(read_npy("code.npy", "(3, 1)")[2], 60, 0);
}

TEST(a_file_may_replace_a_named_entry)
{
    train_with_three_inputs();

    run(PREDICT " shift=other.npy code=other.npy --output out.npy --ranks 2");

    assert_near(read_npy("out.npy", "(3, 1)")[2], 60, 0);
}

static const struct {
    const char *name, *arguments, *message;
} wrong_files[] = {
    {"none", "", "needs --input FILE, or --samples N"},
    {"samples for a model that reads", "--samples 2", "reads its first input"},
    {"samples as well", "--samples 2 --input x.npy", "--samples is for a model that is given no files"},
    {"one too few", "code=x.npy", "give its file as shift=FILE"},
    {"an entry of another type", "code=complex.npy shift=x.npy", "the entry code is real"},
    {"an entry with more axes", "code=matrix.npy shift=x.npy", "(1, 1)"},
};

TEST_NAMED_CASES(files_that_do_not_suit_the_model_are_refused, wrong_files)
{
    train_with_three_inputs();
    write_complexes("complex.npy", "(2, 1)", 1, I);
    write_reals("matrix.npy", "(2, 1, 1)", 1, 2);

    assert_contains(refusal(PREDICT " --output out.npy %s", given.arguments), given.message);
}

TEST(a_sample_has_the_same_bits_however_many_run_with_it)
{
    const int64_t samples = 13;
    write_npy("x.npy", "<c8", "(13, 3, 12, 8)", draw_normals(samples * 3 * 12 * 8 * 2), samples * 3 * 12 * 8 * 8);
    write_file("spec.yaml", "data: {train: {x: x.npy}, batch_size: 13}\n"
                            "model:\n"
                            "  layers:\n"
                            "    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}\n"
                            "    - batch_norm\n"
                            "    - fft(flatten(_))\n"
                            "    - {type: linear, out_features: 200}\n"
                            "loss: {type: mse, target: 0}\n"
                            "trainer: {max_epochs: 1, slices: 1}\n");
    run("fit spec.yaml --out a");

    run("predict a/last.safetensors --input x.npy --output together.npy");
    run("predict a/last.safetensors --input x.npy --output apart.npy data.batch_size=1");

    shell("cmp together.npy apart.npy");
}

/* Other sizes */

TEST(entries_that_the_output_does_not_rest_on_do_not_hold_it_to_their_size)
{
    write_drawn("x.npy", "<f4", "(2, 1, 4)");
    write_drawn("long.npy", "<f4", "(2, 1, 9)");
    write_spec("train: {x: {inputs: {noisy: x.npy, clean: x.npy}}}",
               "{type: conv1d, out_channels: 1, kernel_size: 1, name: made}, error = made - clean, "
               "{type: linear, out_features: 1, from: made, name: verdict}, 2 * made",
               "loss: abs(error) + abs(verdict)");
    run("fit spec.yaml --out a");

    outcome done = run(PREDICT " --input long.npy --output out.npy");
    run(PREDICT " --input long.npy --output made.npy --layer made");

    ck_assert_str_eq(done.err, "");
    assert_near(read_npy("out.npy", "(2, 1, 9)")[17], 2 * read_npy("made.npy", "(2, 1, 9)")[17], 0);
    assert_contains(refusal(PREDICT " --input long.npy --output out.npy --layer verdict"), "(1, 9)");
}

static void write_wave(const char *path, int points)
{
    float complex *wave = scratch(points * sizeof *wave);
    for (int t = 0; t < points; t++) {
        double complex turn = cexp(2 * CV_PI * I * t / points);
        wave[t] = (float complex)(turn * turn + 3 / (turn * turn) + 0.5);
    }
    write_array(path, "<c8", text_of("(1, 1, %d)", points), wave);
}

static const int coarse_grids[] = {5, 6};

TEST_CASES(an_operator_gives_the_same_function_on_a_grid_with_fewer_points_than_modes, coarse_grids)
{
    write_wave("fine.npy", 30);
    write_wave("coarse.npy", given);
    write_spec("train: {x: fine.npy, y: input}", "{type: spectral_conv1d, out_channels: 1, modes: 11}", "loss: mse");
    run("fit spec.yaml --out a");
    assert_contains(run("fit spec.yaml --out b data.train.x=coarse.npy").err, "more modes than the grid has points");

    run(PREDICT " --input fine.npy --output of_fine.npy");
    run(PREDICT " --input coarse.npy --output of_coarse.npy");

    const float complex *fine = (const float complex *)read_npy("of_fine.npy", "(1, 1, 30)");
    const float complex *coarse = (const float complex *)read_npy("of_coarse.npy", text_of("(1, 1, %d)", given));
    for (int t = 0; t < given; t++)
        assert_near(coarse[t], fine[t * 30 / given], 1e-5);
}

/* Splits */

TEST(a_split_comes_whole_with_its_labels_its_groups_and_its_rows_numbers)
{
    write_reals("x.npy", "(4, 2)", 0, 0, 0, 0, 1, -1, -1, 1);
    write_file("y.csv", "kind,site\nsea,east\nland,east\nsea,west\nsea,west\n");
    write_spec("train: {x: x.npy, y: {files: y.csv, key: kind}, group: {files: y.csv, key: site}}, "
               "val: {from: train, fraction: 0.5, by: time}, batch_size: 1",
               LEARNS_NOTHING, "loss: cross_entropy\ntrainer: {limit_val_batches: 1}");
    run("fit spec.yaml --out a");

    run(PREDICT " --split val --output val.csv --ranks 2");

    ck_assert_str_eq(read_file("val.csv", NULL), "sample,class,p_land,p_sea,label,group\n"
                                                 "2,land,0.880797,0.119203,sea,west\n"
                                                 "3,sea,0.119203,0.880797,sea,west\n");
    assert_contains(refusal(PREDICT " --split test --output out.csv"), "the spec has no 'test' split");
    assert_contains(refusal(PREDICT " --split val --input x.npy --output out.csv"), "only one of them");
    assert_contains(refusal(PREDICT " --split val --join --output out.npy"), "give its files as --input");
    assert_contains(refusal(PREDICT " --split val --output y.csv"), "is a file to read");
}

TEST(targets_lie_beside_an_array_and_within_a_table_in_the_units_of_the_data)
{
    write_reals("x.npy", "(2, 1)", -1, 1);
    write_reals("y.npy", "(2, 1)", 8, 12);
    write_spec("train: {x: x.npy, y: y.npy}, sharding: by_file, "
               "target_transforms: [{type: normalize, mean: 10, std: 4, restore: true}]",
               LEARNS_NOTHING, "loss: mse");
    run("fit spec.yaml --out a");

    run(PREDICT " --split train --output out.npy");
    run(PREDICT " --split train --output out.csv");

    ck_assert_str_eq(array_text("out.npy", ""), "(2, 1) 6 14");
    ck_assert_str_eq(array_text("out.labels.npy", ""), "(2, 1) 8 12");
    ck_assert_str_eq(read_file("out.csv", NULL), "sample,output,label\n0,6,8\n1,14,12\n");
}

/* What a new file takes over from training */

TEST(a_file_that_tells_its_own_format_is_not_decoded_as_the_training_files_were)
{
    write_bytes("train.bin", (int16_t[]){9, 9, 1, 2}, 4 * sizeof(int16_t));
    write_bytes("new.bin", (int16_t[]){9, 9, 3, 4}, 4 * sizeof(int16_t));
    write_bytes("new.cf32", (float[]){3, 4}, 2 * sizeof(float));
    write_complexes("new.npy", "(1,)", 3 + 4 * I);
    write_spec("train: {x: {files: train.bin, dtype: ci16_le, offset: 4}}", LEARNS_NOTHING,
               "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");
    const char *const inputs[] = {"new.bin", "new.cf32", "new.npy", "- <new.bin", "- dtype=cf32_le <new.cf32"};

    for (int k = 0; k < CV_COUNT(inputs); k++) {
        run(PREDICT " --output out.npy --input %s", inputs[k]);
        ck_assert_str_eq(array_text("out.npy", ""), "(1, 1) 3+4i");
    }
}

TEST(an_option_from_training_that_does_not_suit_is_named_as_such)
{
    write_drawn("x.npy", "<f4", "(3, 2)");
    write_drawn("new.npy", "<c8", "(3,)");
    write_spec("train: {x: {files: x.npy, complex_axis: 1}}", LEARNS_NOTHING, "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");

    assert_contains(refusal(PREDICT " --input new.npy --output out.npy"),
                    "from training, and complex_axis=null drops it");
    run(PREDICT " --input new.npy --output out.npy complex_axis=null");
}

TEST(inputs_that_had_the_same_windows_stay_in_step)
{
    write_counting("x.npy", "(6,)", 0);
    write_spec("train: {x: {inputs: {a: {files: x.npy, window: 3}, b: {files: x.npy, window: 3}}}}",
               LEARNS_NOTHING ", a + 10 * b", "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");

    run(PREDICT " --input x.npy b=x.npy hop=2 --output out.npy");

    ck_assert_str_eq(array_text("out.npy", ""), "(2, 3) 0 11 22 22 33 44");
}

TEST(windows_get_the_lone_channel_that_the_samples_of_training_had)
{
    write_drawn("x.npy", "<c8", "(3, 1, 4)");
    shell("tail -c 96 x.npy >recording.cf32");
    write_spec("train: {x: x.npy}", "{type: conv1d, out_channels: 2, kernel_size: 3}", "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");

    run(PREDICT " --input x.npy --output of_rows.npy");
    run(PREDICT " --input recording.cf32 window=4 --output of_windows.npy");

    ck_assert(same_file("of_rows.npy", "of_windows.npy"));
}

TEST(a_hidden_layer_keeps_its_own_units_and_width_under_restore)
{
    write_reals("x.npy", "(1, 3)", 1, 2, 3);
    write_reals("y.npy", "(1, 2)", 8, 12);
    write_spec("train: {x: x.npy, y: y.npy}, target_transforms: [{type: normalize, mean: auto, std: 4, restore: true}]",
               "hidden = 2 * input, {type: linear, out_features: 2}", "loss: mse");
    run("fit spec.yaml --out a");

    run(PREDICT " --input x.npy --layer hidden --output out.npy");

    ck_assert_str_eq(array_text("out.npy", ""), "(1, 3) 2 4 6");
}
