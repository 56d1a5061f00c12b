/* Dropout, noise and the augmentations. */
#include "support/lab.h"
#include "support/specs.h"

/* Each of the 200 elements is x + p, and the loss is the mean of |2 mask (x + p)|^2. With this rate, one step moves p
 * to -x where the mask is 1, in both parts, and leaves the rest. */
TEST(dropout_has_one_mask_for_both_parts)
{
    enum { ELEMENTS = 200 };
    write_complexes("x.npy", "(1, 1)", 1 + I);
    write_spec("train: {x: x.npy}",
               "{type: parameter, shape: 200, init: zeros, name: p}, {type: add, from: [input, p]}, dropout",
               "loss: {type: mse, target: 0}\n"
               "optimizer: {type: sgd, lr: 25}");

    run("fit spec.yaml --out a");

    const float complex *p = stored_whole("a", "p.weight");
    int moved = 0;
    for (int k = 0; k < ELEMENTS; k++) {
        if (p[k] == 0)
            continue;
        assert_near(p[k], -1 - I, 1e-6);
        moved++;
    }
    assert_near(moved, 0.5 * ELEMENTS, 25);

    /* Evaluation drops nothing, so from the starting p the loss is |x|^2. */
    assert_near(evaluated("loss", ""), 2, 0);
}

static const struct {
    const char *name;
} shardings[] = {{.name = "global"}, {.name = "by_file"}};

/* All samples are alike and the weight hardly moves, so losses differ only as the draws do. */
TEST_NAMED_CASES(draws_differ_by_sample_and_epoch_and_never_by_rank, shardings)
{
    write_complexes("x.npy", "(8, 1)", 1, 1, 1, 1, 1, 1, 1, 1);
    write_spec(text_of("train: {x: x.npy}, shuffle: false, augment: [random_phase], sharding: %s", given.name),
               "{type: parameter, shape: 1, init: zeros, name: p}, "
               "{type: add, from: [input, p]}, "
               "{type: dropout, p: 0.1}",
               "loss: {type: mse, target: 1}\n"
               "optimizer: {type: sgd, lr: 1e-9}\n"
               "trainer: {max_epochs: 2, slices: 4}");

    run("fit spec.yaml --out one --ranks 1");
    run("fit spec.yaml --out four --ranks 4 trainer.max_epochs=1");
    run("fit spec.yaml --out four --ranks 3 --resume");
    run("fit spec.yaml --out first data.batch_size=1 trainer.slices=1 trainer.max_steps=1");

    double first_epoch = logged("one", 1, "train_loss");
    double second_epoch = logged("one", 2, "train_loss");
    double first_sample = logged("first", 1, "train_loss");
    assert_same_run("one", "four");
    ck_assert_double_gt(fabs(first_epoch - second_epoch), 1e-3);
    ck_assert_double_gt(fabs(first_epoch - first_sample), 1e-3);
}

/* `read` is the input that the model gives back: x itself, or the named input b if that follows too. */
static const struct {
    const char *name, *augmentation, *read;
} augmentations[] = {
    {.name = "phase", .augmentation = "{type: random_phase}", .read = "input"},
    {.name = "flip", .augmentation = "{type: random_flip, dims: [0, 1]}", .read = "b"},
    {.name = "shift", .augmentation = "{type: random_shift, dims: [0, 1]}", .read = "b"},
};

/* The inputs and y all start alike, so the loss is 0 for as long as they change alike. */
TEST_NAMED_CASES(y_and_named_inputs_follow_an_augmentation, augmentations)
{
    const char *shape = "(4, 3, 4)";
    write_array("x.npy", "<c8", shape, draw_normals(2 * count_elements(shape)));
    write_spec(text_of("train: {x: {inputs: {a: x.npy, b: x.npy}}, y: input}, shuffle: false, augment: [%s]",
                       given.augmentation),
               text_of("{type: identity, from: %s}", given.read), "loss: mse");

    run("fit spec.yaml --out follows");
    run("fit spec.yaml --out stays data.augment.0.target=false");

    assert_near(logged("follows", 1, "train_loss"), 0, 0);
    ck_assert_double_gt(logged("stays", 1, "train_loss"), 0.5);

    /* Evaluation does not augment. */
    assert_near(evaluated("loss", "data.augment.0.target=false"), 0, 0);
}

/* At time 0, y is x, and has a power of 1. So the loss is the power of the noise. */
TEST(noise_has_the_power_that_was_asked_for)
{
    write_spec("train: {type: synthetic, task: schrodinger, samples: 8, shape: [512], time: 0}, "
               "shuffle: false, augment: [{type: noise, snr_db: 10}]",
               "identity", "loss: mse");

    run("fit spec.yaml --out a");

    assert_near(logged("a", 1, "train_loss"), 0.1, 0.005);
}
