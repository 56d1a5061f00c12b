/* predict --join, and a file for each input in the user's own format. */
#include "base/os/module.h"
#include "formats/readers/npy.h"
#include "support/arrays.h"
#include "support/lab.h"
#include "support/specs.h"

#include <png.h>
#include <sys/resource.h>
#include <unistd.h>

#define PREDICT "predict a/last.safetensors"
#define DOUBLES LEARNS_NOTHING ", 2 * _"

/* `source` is the options of x, which is x.npy. */
static void train(const char *source, const char *layers)
{
    write_spec(text_of("train: {x: {files: x.npy, %s}}, batch_size: 3", source), layers,
               "loss: {type: mse, target: 0}");
    run("fit spec.yaml --out a");
}

static void assert_doubled(const char *input, const char *output, const char *shape, int parts)
{
    const float *x = read_npy(input, shape);
    const float *out = read_npy(output, shape);
    for (size_t k = 0; k < count_elements(shape) * parts; k++)
        assert_near(out[k], 2 * x[k], 0);
}

static const struct {
    const char *name, *source, *shape;
} wholes[] = {
    {"windows that overlap", "window: 8, hop: 3", "(30)"},
    {"windows that end at the edge", "window: 8, hop: 4", "(16)"},
    {"channels first", "window: 5", "(3, 23)"},
    {"channels last", "window: 8, hop: 7", "(23, 3)"},
    {"tiles", "tiles: [4, 6], hop: [3, 4]", "(2, 12, 15)"},
    {"tiles with channels last", "tiles: 4, channel_axis: -1", "(9, 6, 2)"},
};

TEST_NAMED_CASES(pieces_are_joined_into_the_shape_of_the_input_edges_included, wholes)
{
    write_drawn("x.npy", "<c8", given.shape);
    train(given.source, DOUBLES);

    run(PREDICT " --input x.npy --join --output out.npy --ranks 2");

    assert_doubled("x.npy", "out.npy", given.shape, 2);
}

TEST(an_input_smaller_than_a_piece_is_padded_and_cropped_again)
{
    write_drawn("x.npy", "<f4", "(1, 8, 8)");
    write_drawn("narrow.npy", "<f4", "(1, 11, 3)");
    train("tiles: 4", DOUBLES);

    run(PREDICT " --input narrow.npy --join --output out.npy");

    assert_doubled("narrow.npy", "out.npy", "(1, 11, 3)", 1);
}

/* Each window says its own first number throughout. The last is due at 4, and is moved back to start at 3. */
TEST(overlaps_fade_from_one_window_into_the_next)
{
    write_counting("x.npy", "(7,)", 0);
    train("window: 4, hop: 2", LEARNS_NOTHING ", '0 * _ + _[0]'");

    run(PREDICT " --input x.npy --join --output out.npy");

    const double edge = pow(0.5 * 3.5, 2);
    const double inner = pow(1.5 * 2.5, 2);
    const double last_edge = pow(0.5 * 2.5, 2);
    const double last_inner = pow(1.5 * 1.5, 2);
    const double wanted[] = {
        0,
        0,
        2 * edge / (edge + inner),
        2 * inner / (edge + inner),
        (2 * inner + 3 * last_edge) / (inner + last_edge),
        (2 * edge + 3 * last_inner) / (edge + last_inner),
        3,
    };
    const float *out = read_npy("out.npy", "(7)");
    for (int k = 0; k < CV_COUNT(wanted); k++)
        assert_near(out[k], wanted[k], 1e-6);
}

TEST(no_window_reaches_from_one_capture_into_another)
{
    write_counting("x.npy", "(8,)", 0);
    train("window: 4", LEARNS_NOTHING ", '0 * _ + _[0]'");
    write_bytes("in.sigmf-data", (float[]){1, 2, 3, 4, 5, 6, 7, 8}, 8 * sizeof(float));
    write_file("in.sigmf-meta", "{\"global\": {\"core:datatype\": \"rf32_le\"}, \"captures\": "
                                "[{\"core:sample_start\": 0}, {\"core:sample_start\": 3}]}");

    run(PREDICT " --input in.sigmf-meta --join --output {stem}.npy");

    ck_assert_str_eq(array_text("in.npy", ""), "(8) 1 1 1 4 4 4 4 5");
}

static const struct {
    const char *name, *module, *options, *wanted;
} formats[] = {
    {".npy", NULL, "", "(2, 3) 2+4i 6+0i 8+0i 10+0i 12+0i 0+14i"},
    {".h5", "hdf5", "key: output", "(2, 3) 2+4i 6+0i 8+0i 10+0i 12+0i 0+14i"},
    {".mat", "mat", "key: output", "(2, 3) 2+4i 6+0i 8+0i 10+0i 12+0i 0+14i"},
    {".wav", "wav", "", "(3, 4) 2 4 10 0 6 0 12 0 8 0 0 14"},
    {".cf32", NULL, "", "(6) 2+4i 10+0i 6+0i 12+0i 8+0i 0+14i"},
    {".csv", NULL, "real: output_1_real, imag: output_1_imag", "(3) 10+0i 12+0i 0+14i"},
};

TEST_NAMED_CASES(each_input_gets_a_file_that_reads_back_and_repeats_to_the_byte, formats)
{
    if (given.module && !cv_module_exists(given.module))
        skip_test("the format's module is not built");
    write_complexes("x.npy", "(2, 3)", 1 + 2 * I, 3, 4, 5, 6, 7 * I);
    write_drawn("in/other.npy", "<c8", "(2, 9)");
    shell("cp x.npy in/take.1.npy");
    train("window: 2", DOUBLES);

    outcome done = run(PREDICT " --input in --join --output new/deep/{stem}%s", given.name);
    run(PREDICT " --input x.npy --join --output again%s --ranks 2", given.name);

    assert_contains(done.out, "7 samples, in 2 files");
    ck_assert_int_eq(matching_paths("new/deep/*").count, 2);
    ck_assert_str_eq(array_text(text_of("new/deep/take.1%s", given.name), given.options), given.wanted);
    ck_assert(same_file(text_of("new/deep/take.1%s", given.name), text_of("again%s", given.name)));
}

TEST_NAMED_CASES(a_file_that_cannot_be_written_whole_is_an_error_and_does_not_appear, formats)
{
    if (given.module && !cv_module_exists(given.module))
        skip_test("the format's module is not built");
    write_drawn("x.npy", "<c8", "(2, 1000)");
    train("window: 500", DOUBLES);

    outcome done =
        try_shell(text_of("ulimit -f 8; \"$CVTRAIN\" " PREDICT " --input x.npy --join --output out%s", given.name));

    assert_status(done, 1);
    assert_contains(done.err, "cannot write out");
    ck_assert_int_ne(try_shell("ls out*").status, 0);
}

TEST(sound_has_the_rate_of_its_input_or_else_48_khz)
{
    if (!cv_module_exists("wav"))
        skip_test("the WAV module is not built");
    write_reals("x.npy", "(3,)", 1, 2, 30000);
    train("sample_axis: none", DOUBLES);
    write_bytes("in.sigmf-data", (float[]){1, 2}, 2 * sizeof(float));
    write_file("in.sigmf-meta", "{\"global\": {\"core:datatype\": \"rf32_le\", \"core:sample_rate\": 2.4e6}}");

    run(PREDICT " --input x.npy --output plain.wav");
    run(PREDICT " --input in.sigmf-meta --output fast.wav");

    ck_assert_str_eq(array_text("plain.wav", ""), "(3) 2 4 60000");
    const char *const paths[] = {"plain.wav", "fast.wav"};
    const double rates[] = {48000, 2.4e6};
    for (int k = 0; k < CV_COUNT(paths); k++) {
        cv_array *sound = open_array(paths[k], "", CV_READ_IN_ORDER);
        assert_near(sound->traits.rate, rates[k], 0);
        cv_array_close(sound);
    }
}

TEST(files_that_are_one_sample_each_may_differ_in_shape_and_keep_their_axes)
{
    write_drawn("x.npy", "<f4", "(2, 4)");
    write_drawn("in/a.npy", "<f4", "(2, 3)");
    write_drawn("in/b.npy", "<f4", "(2, 5)");
    train("sample_axis: none", DOUBLES);

    run(PREDICT " --input in --output out/{stem}.npy");

    assert_doubled("in/a.npy", "out/a.npy", "(2, 3)", 1);
    assert_doubled("in/b.npy", "out/b.npy", "(2, 5)", 1);
}

/* A pixel's class is 1 where it is negative. */
static void train_on_scene(const char *cut, const char *scores)
{
    write_reals("x.npy", "(1, 3, 3)", 1, -1, -1, 1, 1, -1, -1, 1, 1);
    write_reals("y.npy", "(3, 3)", 1, 1, 1, 1, 1, 1, 1, 1, 1);
    write_spec(text_of("train: {x: {files: x.npy, %s}, y: y.npy}", cut), text_of(LEARNS_NOTHING ", %s", scores),
               "loss: cross_entropy");
    run("fit spec.yaml --out a");
}

TEST(tiles_make_a_class_map_of_the_whole_scene)
{
    train_on_scene("tiles: 2", "'concat(_, -_)'");

    run(PREDICT " --input x.npy --output map.png");
    run(PREDICT " --input x.npy --join --output pixels.csv");

    png_image image = {.version = PNG_IMAGE_VERSION};
    unsigned char pixels[3][3][3];
    ck_assert(png_image_begin_read_from_file(&image, "map.png"));
    ck_assert(image.height == 3 && image.width == 3);
    image.format = PNG_FORMAT_RGB;
    ck_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    ck_assert(memcmp(pixels[2][2], pixels[0][0], 3) == 0);
    ck_assert(memcmp(pixels[1][2], pixels[0][0], 3) != 0);

    text_list lines = split_lines(read_file("pixels.csv", NULL));
    ck_assert_str_eq(lines.items[0], "class,p_0,p_1,row,column");
    ck_assert_str_eq(lines.items[6], "1,0.119203,0.880797,1,2");
}

TEST(patches_are_joined_into_a_scene_of_scores_and_their_rows_say_where_they_are)
{
    train_on_scene("patches: 1", "flatten, 'concat(_, -_)'");

    run(PREDICT " --input x.npy --join --output scene.npy");
    run(PREDICT " --input x.npy --output rows.csv");

    ck_assert_str_eq(array_text("scene.npy", ""), "(2, 3, 3) 1 -1 -1 1 1 -1 -1 1 1 -1 1 1 -1 -1 1 1 -1 -1");
    ck_assert_str_eq(split_lines(read_file("rows.csv", NULL)).items[7], "6,1,0.119203,0.880797,2,0");
}

TEST(what_cannot_be_joined_or_named_is_refused_before_anything_is_written)
{
    write_drawn("x.npy", "<f4", "(16,)");
    write_drawn("one/same.npy", "<f4", "(16,)");
    write_drawn("two/same.npy", "<f4", "(16,)");
    train("window: 4", "'half = input[:2]', " DOUBLES);
    const struct {
        const char *arguments, *message;
    } mistakes[] = {
        {"x.npy hop=5 --join --output out.npy", "leaves gaps"},
        {"x.npy --layer half --join --output out.npy",
         "end in the shape of a window, (4), but this one has the shape (2)"},
        {"x.npy window=null sample_axis=none --join --output out.npy", "add window=N"},
        {"x.npy --output out.cf32", "the output is real; write .f32"},
        {"*/same.npy --join --output out.npy", "put {stem} in the output's name"},
        {"*/same.npy --output out/{stem}.npy", "would both be written to out/same.npy"},
        {"one --output one/{stem}.npy", "is a file to read"},
    };

    for (int k = 0; k < CV_COUNT(mistakes); k++)
        assert_contains(refusal(PREDICT " --input %s", mistakes[k].arguments), mistakes[k].message);

    ck_assert_int_ne(try_shell("ls -d out*").status, 0);
}

TEST(an_output_that_is_not_finite_names_its_layer_and_leaves_only_whole_files)
{
    write_reals("x.npy", "(4,)", 1, 2, 3, 4);
    shell("mkdir in && cp x.npy in/a.npy");
    write_reals("in/b.npy", "(4,)", 1, 2, 3, 3e38F);
    train("window: 1", "masked = exp(log(0 * input)), " LEARNS_NOTHING ", twice = 2 * _ + masked, _ + 1");

    const char *message = failure(PREDICT " --input in --join --output out/{stem}.npy --ranks 2");

    assert_contains(message, "sample 7: the output of layer twice (expression) is not finite");
    ck_assert_int_eq(matching_paths("out/*").count, 1);
    ck_assert_str_eq(array_text("out/a.npy", ""), "(4) 3 5 7 9");
}

/* In kB, of the largest process that this test has started so far. */
static long peak_memory(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss;
}

/* Its channels come first, so that both the input and the output are mapped. The rest of the file is a hole. */
static void predict_silence(int64_t length)
{
    cv_npy_header header = cv_npy_header_of((cv_shape){2, {2, length}}, false, false);
    write_bytes("in.npy", header.bytes, header.size);
    ck_assert_int_eq(truncate("in.npy", (off_t)(header.size + 2 * length * sizeof(float))), 0);

    run(PREDICT " --input in.npy window=1000 data.batch_size=64 --join --output out.npy");
}

TEST(memory_does_not_grow_with_the_length_of_a_recording)
{
    write_drawn("x.npy", "<f4", "(2, 8)");
    train("window: 4", DOUBLES);

    predict_silence(1500000);
    long for_12_mb = peak_memory();
    predict_silence(5000000);

    ck_assert_int_lt(peak_memory() - for_12_mb, 14000);
}
