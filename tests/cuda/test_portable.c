/* Whole runs on the emulator have the CPU's bytes, and a step takes few launches. None of this is a GPU run. */
#include "support/lab.h"
#include "support/random_model.h"
#include "support/specs.h"

static const char mnist_data[] =
    "data.train='{type: synthetic, task: gaussian, shape: [28, 28], dtype: real, classes: 10, samples: %d}'";

/* configs/mnist.yaml on noise, with so many samples. */
static const char *mnist(int samples)
{
    return text_of("'" SOURCE_FOLDER "/configs/mnist.yaml' %s data.val=null early_stopping=null checkpoint=null",
                   text_of(mnist_data, samples));
}

/* Bytes. On one rank the GPU is a large one. On three, it is a small one whose threads take turns backwards. */

static void assert_gpus_give_the_cpus_bytes(const char *spec, int ranks)
{
    use_emulator("0,1,2");
    setenv("EMULATOR_MULTIPROCESSORS", ranks == 1 ? "132" : "1,132,8", 1);
    if (ranks == 3)
        setenv("EMULATOR_REVERSED", "1", 1);

    run("fit %s --out cpu --device cpu", spec);
    run("fit %s --out gpus --device cuda --ranks %d trainer.kernels=portable", spec, ranks);

    ck_assert_str_eq(summary_field("gpus", "workers.0.device"), "cuda:0");
    assert_same_run("cpu", "gpus");
}

static const int rank_counts[] = {1, 2, 3};

/* In this and the models below, the second step is captured, the third replayed, and the last leaves a slice empty. */
TEST_CASES(the_mnist_network_has_the_cpus_bytes, rank_counts)
{
    assert_gpus_give_the_cpus_bytes(text_of("%s data.batch_size=4 trainer.slices=3 trainer.max_epochs=1", mnist(14)),
                                    given);
}

static const struct {
    const char *name, *spec;
} models[] = {
    {
        "a GAN",
        "data: {train: {type: synthetic, task: gaussian, samples: 17, shape: [1, 8, 8], dtype: real}, batch_size: 5}\n"
        "model:\n"
        "  networks:\n"
        "    generator: [{type: linear, out_features: 96}, {type: reshape, shape: [6, 4, 4]}, batch_norm, relu,\n"
        "                {type: conv_transpose2d, out_channels: 1, kernel_size: 4, stride: 2, padding: 1}, tanh]\n"
        "    critic: [{type: conv2d, out_channels: 8, kernel_size: 4, stride: 2, padding: 1}, batch_norm, leaky_relu,\n"
        "             {type: dropout, p: 0.1}, flatten, {type: linear, out_features: 1}]\n"
        "  layers: ['code = randn([4], dtype=real)', generator(code)]\n"
        "phases:\n"
        "  - name: critic\n"
        "    train: [critic]\n"
        "    loss: [{type: bce_with_logits, name: real, output: critic(input), target: 0.9},\n"
        "           {type: bce_with_logits, name: fake, output: critic(output), target: 0}]\n"
        "  - {name: generator, train: [generator], loss: {type: bce_with_logits, output: critic(output), target: 1}}\n"
        "ema: {decay: 0.9}\n",
    },
    {
        "a GRU",
        "data: {train: {type: synthetic, task: gaussian, samples: 17, shape: [9, 2]}, batch_size: 5}\n"
        "model: {layers: [{type: gru, hidden_size: 7, num_layers: 2, bidirectional: true}, {type: linear, "
        "out_features: 2}]}\n"
        "loss: {type: mse, target: input}\n",
    },
    {
        "attention",
        "data: {train: {type: synthetic, task: gaussian, samples: 17, shape: [70, 4], classes: 3}, batch_size: 5}\n"
        "model: {layers: [layer_norm, {type: attention, num_heads: 2}, gelu, flatten, {type: linear, out_features: 3}, "
        "abs]}\n"
        "loss: cross_entropy\n",
    },
    {
        "Fourier transforms of 15, 13 and 67 points",
        "data: {train: {type: synthetic, task: gaussian, samples: 17, shape: [15, 13, 4]}, batch_size: 5}\n"
        "model: {layers: [{type: fft, dims: [0, 1]}, {type: linear, out_features: 67}, ifft, modrelu]}\n"
        "loss: {type: mse, target: 0.5}\n",
    },
    {
        "a scan of more turns than one graph has",
        "data: {train: {type: synthetic, task: gaussian, samples: 17, shape: [70, 2]}, batch_size: 5}\n"
        "model: {layers: [{type: scan, state_shape: [2], layers: [input + state, {type: linear, out_features: 2}, "
        "tanh]}]}\n"
        "loss: {type: mse, target: 0.5}\n",
    },
};

TEST_EACH(other_models_have_the_cpus_bytes, 3 * CV_COUNT(models))
{
    write_file("spec.yaml", models[i / 3].spec);

    const char *spec = "spec.yaml trainer.slices=3 trainer.gradient_clip_val=0.1 trainer.log_gradient_norm=true";
    assert_gpus_give_the_cpus_bytes(spec, rank_counts[i % 3]);
}

TEST_CASES(modl_has_the_cpus_bytes, rank_counts)
{
    const char *spec =
        "'" SOURCE_FOLDER "/configs/mri_modl.yaml' data.val=null data.train.samples=7 data.train.coils=2 "
        "'data.train.shape=[1, 12, 14]' model.blocks.unit.0.out_channels=4 model.layers.4.repeat=2 "
        "trainer.max_epochs=1 trainer.slices=2";

    assert_gpus_give_the_cpus_bytes(spec, given);
}

TEST_REPEATED_CASES(random_graphs_have_the_cpus_bytes, rank_counts, 7)
{
    random_model model = draw_model();
    write_random_spec(&model);

    assert_gpus_give_the_cpus_bytes("spec.yaml", given);
}

/* The weight has two chunks in the gradient's norm, and the batch goes up on the stream for large uploads. */
TEST(large_tensors_and_batches_have_the_cpus_bytes)
{
    write_spec("train: {type: synthetic, task: gaussian, samples: 14, shape: [34000]}, batch_size: 4",
               "{type: linear, out_features: 1}",
               "loss: {type: mse, target: 0.5}\ntrainer: {slices: 2, gradient_clip_val: 1e-3}");

    assert_gpus_give_the_cpus_bytes("spec.yaml", 1);
}

/* The tree has more leaves than one sum takes. */
TEST(many_slices_have_the_cpus_bytes)
{
    write_spec("train: {type: synthetic, task: gaussian, samples: 150, shape: [2]}, batch_size: 75",
               "{type: linear, out_features: 1}", "loss: {type: mse, target: 0.5}\ntrainer: {slices: 75}");

    assert_gpus_give_the_cpus_bytes("spec.yaml", 1);
}

/* Launches. */

/* What one more step adds to each of the emulator's counts, once steps are replayed. Its kernels are counted, and not
 * run. */
static double in_a_step(const char *count)
{
    return number_field(read_file("longer.json", NULL), count) - number_field(read_file("shorter.json", NULL), count);
}

static void count_mnist_steps(const char *options)
{
    setenv("EMULATOR_IDLE", "1", 1);
    setenv("EMULATOR_MULTIPROCESSORS", "132,132", 1);

    setenv("EMULATOR_COUNTS", "shorter.json", 1);
    run("fit %s --out shorter trainer.max_steps=4 %s", mnist(640), options);
    setenv("EMULATOR_COUNTS", "longer.json", 1);
    run("fit %s --out longer trainer.max_steps=5 %s", mnist(640), options);
}

static const int slice_counts[] = {1, 3, 8, 64};

TEST_CASES(an_mnist_step_is_one_upload_and_one_graph_of_few_kernels, slice_counts)
{
    use_emulator("0");

    count_mnist_steps(text_of("trainer.slices=%d", given));

    ck_assert_double_gt(in_a_step("kernels"), 50);
    ck_assert_double_le(in_a_step("kernels") + in_a_step("library_calls"), 120);
    ck_assert_double_eq(in_a_step("graph_launches"), 1);
    ck_assert_double_eq(in_a_step("uploads"), 1);
    ck_assert_double_eq(in_a_step("downloads"), 0);
    ck_assert_double_le(in_a_step("host_calls"), 5);
}

/* Each of its 8 batch norms needs all the ranks in each direction, and the gradients need them once. */
TEST(an_mnist_step_on_two_ranks_has_an_nccl_group_only_where_it_must)
{
    use_emulator("0,1");

    count_mnist_steps("");

    ck_assert_double_eq(in_a_step("nccl_groups"), 2 * 8 + 1);
    ck_assert_double_eq(in_a_step("captures"), 0);
}

TEST(without_graphs_each_kernel_is_a_call_of_the_host)
{
    use_emulator("0");

    count_mnist_steps("trainer.cuda_graphs=false");

    ck_assert_double_eq(in_a_step("graph_launches"), 0);
    ck_assert_double_gt(in_a_step("host_calls"), in_a_step("kernels"));
}

TEST(a_sweeps_jobs_share_out_the_gpus)
{
    write_classifier();
    use_emulator("0,1,2");

    run("sweep spec.yaml seed=0,1 --out s --jobs 2 --device cuda trainer.kernels=portable trainer.max_steps=1");

    ck_assert_int_eq(field_size(read_file("s/seed=0/summary.json", NULL), "workers"), 1);
    ck_assert_int_eq(field_size(read_file("s/seed=1/summary.json", NULL), "workers"), 2);
}
