/* The first spec that `init` writes for a user's arrays. */
#include "support/lab.h"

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

    size_t parts = cv_equal(example.type, "<c8") ? 2 : 1;
    write_array(path, example.type, example.shape, draw_normals(count * parts));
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
