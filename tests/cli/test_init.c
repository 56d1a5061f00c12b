/* The first spec that `init` writes for a user's arrays. */
#include "support/lab.h"

#include <unistd.h>

typedef struct {
    const char *type, *shape;
} array;

static const struct {
    const char *name;
    array x, y;
    const char *loss;
} problems[] = {
    {.name = "classes of signals", .x = {"<c8", "(20, 64)"}, .y = {"|u1", "(20,)"}, .loss = "cross_entropy"},
    {.name = "classes of IQ pairs", .x = {"<f4", "(20, 32, 2)"}, .y = {"|u1", "(20, 1)"}, .loss = "cross_entropy"},
    {.name = "classes of images", .x = {"<c8", "(20, 3, 5, 4)"}, .y = {"|u1", "(20,)"}, .loss = "cross_entropy"},
    {.name = "a number from a row", .x = {"<f4", "(20, 3)"}, .y = {"<f4", "(20,)"}, .loss = "mse"},
    {.name = "an image from an image", .x = {"<c8", "(20, 8, 8)"}, .y = {"<c8", "(20, 8, 8)"}, .loss = "mse"},
    {.name = "numbers from an image", .x = {"<c8", "(20, 8, 8)"}, .y = {"<f4", "(20, 3)"}, .loss = "mse"},
    {.name = "volumes with no y", .x = {"<c8", "(20, 1, 4, 4, 4)"}, .loss = "mse"},
};

/* Bytes are the labels 1, 2 and 3 in turn, and floats are drawn. */
static void write_example(const char *path, array example)
{
    size_t count = count_elements(example.shape);

    if (cv_equal(example.type, "|u1")) {
        uint8_t *labels = scratch(count);
        for (size_t k = 0; k < count; k++)
            labels[k] = 1 + k % 3;
        write_array(path, example.type, example.shape, labels);
        return;
    }

    write_drawn(path, example.type, example.shape);
}

TEST_NAMED_CASES(a_first_spec_trains_and_predicts_as_it_is, problems)
{
    write_example("x y.npy", given.x);
    const char *y_option = "";
    if (given.y.type) {
        write_example("y.npy", given.y);
        y_option = "--y y.npy";
    }

    run("init 'x y.npy' %s --output spec.yaml", y_option);
    run("fit spec.yaml --out a");
    outcome predicted = run("predict a/best.safetensors --input 'x y.npy' --output out.npy");

    assert_contains(read_file("spec.yaml", NULL), text_of("\nloss: %s\n", given.loss));
    ck_assert_double_lt(logged("a", 10, "train_loss"), logged("a", 1, "train_loss"));
    assert_contains(predicted.out, ": 20 samples");
}

TEST(init_overwrites_no_file)
{
    write_example("x.npy", problems[0].x);
    write_file("spec.yaml", "mine");

    const char *message = refusal("init x.npy --output spec.yaml");

    assert_contains(message, "is there already");
    ck_assert_str_eq(read_file("spec.yaml", NULL), "mine");
}

/* Layouts */

enum { ROWS = 160 };

/* A column that is called `time` counts up, `label` has three texts, `code` has 10, 20 and 30, and the rest are drawn.
 */
static void write_table(const char *path, const char *header)
{
    text_list names = split_text(header, ',');
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);

    fprintf(file, "%s\n", header);
    for (int row = 0; row < ROWS; row++) {
        for (int k = 0; k < names.count; k++) {
            if (cv_equal(names.items[k], "time"))
                fprintf(file, "%g", row * 1e-3);
            else if (cv_equal(names.items[k], "label"))
                fprintf(file, "kind%d", row % 3);
            else if (cv_equal(names.items[k], "code"))
                fprintf(file, "%d", 10 + 10 * (row % 3));
            else
                fprintf(file, "%g", draw_normal());
            fputc(k + 1 < names.count ? ',' : '\n', file);
        }
    }
    ck_assert_int_eq(fclose(file), 0);
}

static void write_amplifier(void)
{
    write_table("in.csv", "I,Q");
    write_table("out.csv", "I,Q");
}

static void write_scope_trace(void)
{
    write_table("a.csv", "time,volts");
}

static void write_features(void)
{
    write_table("a.csv", "time,a,b,label");
}

static void write_codes(void)
{
    write_table("a.csv", "a,b,code");
}

static void write_class_folders(const char *root)
{
    for (int k = 0; k < 10; k++)
        write_drawn(text_of("%s/%s/%d.npy", root, k % 2 ? "train" : "truck", k), "<c8", "(6, 6)");
}

static void write_chips(void)
{
    write_class_folders("chips");
    write_file("chips/notes.md", "Ten chips.");
}

static void write_split_chips(void)
{
    write_class_folders("chips/train");
    write_class_folders("chips/test");
}

static void write_recordings(void)
{
    for (int k = 0; k < 5; k++)
        write_drawn(text_of("takes/%d.npy", k), "<c8", "(64,)");
}

/* Bytes that go through so many multiples of `step`, from 0. */
static void write_map(const char *shape, int classes, int step)
{
    size_t count = count_elements(shape);
    uint8_t *labels = scratch(count);
    for (size_t k = 0; k < count; k++)
        labels[k] = k % classes * step;
    write_array("y.npy", "|u1", shape, labels);
}

static void write_scene(void)
{
    write_drawn("x.npy", "<c8", "(14, 15, 3)");
    write_map("(14, 15)", 4, 1);
}

static void write_masks(void)
{
    write_drawn("x.npy", "<c8", "(6, 8, 8)");
    write_map("(6, 8, 8)", 2, 255);
}

static void write_split_files(void)
{
    write_drawn("set/x_train.npy", "<c8", "(8, 4)");
    write_drawn("set/x_test.npy", "<c8", "(2, 4)");
    write_reals("set/y_train.npy", "(8,)", 0, 1, 0, 1, 0, 1, 0, 1);
    write_reals("set/y_test.npy", "(2,)", 1, 2);
}

static void write_pictures(void)
{
    for (int k = 0; k < 5; k++) {
        write_drawn(text_of("set/noisy/%d.npy", k), "<c8", "(16, 16)");
        write_drawn(text_of("set/clean/%d.npy", k), "<c8", "(16, 16)");
    }
}

static void write_listed_clips(void)
{
    for (int k = 0; k < 4; k++)
        write_drawn(text_of("clips/%d.npy", k), "<c8", text_of("(%d,)", 30 + k));
    write_file("a.csv", "file,label\n0.npy,cat\n1.npy,dog\n2.npy,cat\n3.npy,dog\n");
}

static void write_subjects(void)
{
    write_table("a.csv", "a,b,code,label");
    replace_in_file("a.csv", "code", "subject");
}

static const struct {
    const char *name;
    void (*write)(void);
    const char *arguments, *parts[3];
} layouts[] = {
    {"I and Q",
     write_amplifier,
     "in.csv --y out.csv window=16 hop=8",
     {"x: {files: \"../in.csv\", real: I, imag: Q, window: 16, hop: 8}", "by: time", "restore: true"}},
    {"a trace", write_scope_trace, "a.csv", {"key: volts, window: 10}", "# not used: time"}},
    {"features", write_features, "a.csv", {"key: [a, b]}", "key: label}", "# not used: time"}},
    {"classes in tens", write_codes, "a.csv", {"labels: [10, 20, 30]}", "out_features: 3}"}},
    {"a folder for each class", write_chips, "chips", {"y: folder", "not used: chips/notes.md"}},
    {"a folder for each split", write_split_chips, "chips", {"  test:\n    x: {files: \"../chips/test/*/*.npy\""}},
    {"recordings", write_recordings, "takes", {"group: file", "by: group"}},
    {"a scene", write_scene, "x.npy --y y.npy", {"patches: 13, channel_axis: -1}", "label_offset: 1}"}},
    {"a file for each split", write_split_files, "set", {"x_train.npy", "  test:", "out_features: 3}"}},
    {"a test split beside the file", write_split_files, "set/x_train.npy --y set/y_train.npy", {"y_test.npy"}},
    {"pairs of pictures", write_pictures, "set", {"y: {files: \"../set/clean/*.npy\", sample_axis: none}"}},
    {"clips and their table", write_listed_clips, "clips --y a.csv", {"sample_axis: none", "mixed_shapes: true"}},
    {"subjects", write_subjects, "a.csv", {"key: subject}", "by: group"}},
    {"masks", write_masks, "x.npy --y y.npy", {"labels: [0, 255]}", "miou"}},
};

TEST_NAMED_CASES(a_layout_is_known_and_its_spec_trains_after_the_project_has_moved, layouts)
{
    make_folder("project/specs");
    ck_assert_int_eq(chdir("project"), 0);
    given.write();

    run("init %s --output specs/first.yaml", given.arguments);
    const char *spec = read_file("specs/first.yaml", NULL);
    ck_assert_int_eq(chdir(".."), 0);
    shell("mv project moved");

    for (int k = 0; k < CV_COUNT(given.parts) && given.parts[k]; k++)
        assert_contains(spec, given.parts[k]);
    run("fit moved/specs/first.yaml trainer.max_steps=1 trainer.limit_val_batches=1 --ranks 1");
}

TEST(the_rate_never_climbs_back_in_a_longer_run)
{
    enum { EPOCHS = 25 };
    write_codes();
    run("init a.csv --output spec.yaml");

    run("fit spec.yaml --out a trainer.max_epochs=%d data.batch_size=128 --ranks 1", EPOCHS);

    for (int epoch = 2; epoch <= EPOCHS; epoch++)
        ck_assert_double_le(logged("a", epoch, "lr"), logged("a", epoch - 1, "lr"));
    ck_assert_double_gt(logged("a", EPOCHS, "lr"), 0);
}
