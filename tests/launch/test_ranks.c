/* The promise: the same spec and seed give the same bytes, however the work is spread. */
#include "support/lab.h"

#define STRIDED_CONVOLUTION \
    "trainer.slices=5 'model.layers.0={type: conv2d, out_channels: 9, kernel_size: [5, 2], stride: [1, 2]}'"

static const struct {
    const char *name, *options;
} variants[] = {
    {
        .name = "Winograd's convolution",
        .options = "data.train.shape=[4,8,8] data.val.shape=[4,8,8]",
    },
    {
        .name = "a strided convolution",
        .options = STRIDED_CONVOLUTION,
    },
    {
        .name = "tiles of several sizes",
        .options = "trainer.slices=3 data.train.shape=[2,40,40] data.val.shape=[2,40,40] data.transforms=[fft]",
    },
    {
        .name = "real data, with accumulation and clipping",
        .options = "data.train.dtype=real data.val.dtype=real"
                   " trainer.accumulate_grad_batches=2 trainer.gradient_clip_val=0.1",
    },
};

static const struct {
    int ranks, threads;
} spreads[] = {
    {.ranks = 1, .threads = 3}, {.ranks = 2, .threads = 1}, {.ranks = 3, .threads = 2},
    {.ranks = 4, .threads = 1}, {.ranks = 9, .threads = 1},
};

TEST_NAMED_CASES(any_ranks_and_threads_write_the_same_bytes, variants)
{
    write_classifier();
    const char *fit = text_of("fit spec.yaml trainer.max_epochs=2 %s", given.options);
    run("%s --out alone --ranks 1 --threads 1", fit);
    assert_near(logged("alone", 2, "train_samples"), 37, 0);

    for (int k = 0; k < CV_COUNT(spreads); k++) {
        const char *folder = text_of("%d-by-%d", spreads[k].ranks, spreads[k].threads);
        run("%s --out %s --ranks %d --threads %d", fit, folder, spreads[k].ranks, spreads[k].threads);
        assert_same_run("alone", folder);
    }

    /* The runs are not the same merely because nothing bears on them. */
    run("%s --out other seed=1", fit);
    ck_assert_str_ne(summary_field("alone", "digest"), summary_field("other", "digest"));
}

static const char *const dtypes[] = {"complex", "real"};

/* Seven slices make subtrees of every size, and the last batch leaves some empty. */
TEST_CASES(a_wide_layer_adds_the_same_tree_on_any_ranks, dtypes)
{
    write_file("spec.yaml", text_of("data:\n"
                                    "  train: {type: synthetic, task: gaussian, samples: 23, shape: [9], dtype: %s}\n"
                                    "  batch_size: 20\n"
                                    "model: {layers: [{type: linear, out_features: 370, repeat: 2}]}\n"
                                    "loss: {type: mse, target: 1}\n"
                                    "trainer: {slices: 7}\n",
                                    given));

    run("fit spec.yaml --out one --threads 2");
    run("fit spec.yaml --out two --ranks 2");
    run("fit spec.yaml --out five --ranks 5");
    run("fit spec.yaml --out eight --ranks 8");

    assert_same_run("one", "two");
    assert_same_run("one", "five");
    assert_same_run("one", "eight");
}

/* The length of the folder's name and the ranks move the heap. */
TEST(an_fft_of_prime_length_does_not_depend_on_addresses)
{
    write_file("spec.yaml", "data:\n"
                            "  train: {type: synthetic, task: gaussian, samples: 6, shape: [2, 61]}\n"
                            "  batch_size: 3\n"
                            "model:\n"
                            "  layers: [{type: conv1d, out_channels: 4, kernel_size: 1}, batch_norm, batch_norm,\n"
                            "           ifft, zrelu, fft, cardioid, ifft, cardioid, ifft, zrelu]\n"
                            "loss: {type: mse, target: 0}\n");
    run("fit spec.yaml --out first");

    for (int ranks = 1; ranks <= 8; ranks++)
        for (int name_length = 1; name_length < 40; name_length += 16) {
            const char *folder = text_of("%0*d", name_length, ranks);
            run("fit spec.yaml --out %s --ranks %d --threads 1", folder, ranks);
            assert_same_run("first", folder);
        }
}

TEST(the_definitions_alone_train_to_the_same_bytes)
{
    write_classifier();
    run("fit spec.yaml --out a");

    setenv("CVTRAIN_ISA", "portable", 1);
    run("fit spec.yaml --out b");

    ck_assert_str_eq(summary_field("b", "workers.0.instruction_set"), "portable");
    assert_same_run("a", "b");
}

TEST(two_fits_at_once_give_what_each_gives_alone)
{
    write_classifier();
    run("fit spec.yaml --out alone trainer.max_epochs=20");
    const char *command = "\"$CVTRAIN\" fit spec.yaml --ranks 2 trainer.max_epochs=20";

    pid_t first = start(command);
    pid_t second = start(command);
    assert_status(finish(first), 0);
    assert_status(finish(second), 0);

    assert_same_run("alone", "runs/spec/1");
    assert_same_run("alone", "runs/spec/2");
}
