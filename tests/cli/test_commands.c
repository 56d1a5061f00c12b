/* The command line, the data's errors as a user meets them, and the shipped configs. */
#include "device/backend.h"
#include "support/lab.h"

TEST(help_and_mistyped_words_lead_on)
{
    assert_contains(run("--help").out, "inspect");
    assert_contains(run("fit --help").out, "--resume-from");
    assert_contains(refusal("fitt"), "did you mean 'fit'?");
    assert_contains(refusal("fit spec.yaml --rank 2"), "did you mean --ranks?");
    assert_contains(refusal("fit spec.yaml --ranks"), "--ranks needs a value");
    assert_contains(refusal("bench optimizer.lr="), "optimizer.lr= has no value");
    assert_contains(refusal("fit gone.yaml"), "cannot read gone.yaml");
    assert_contains(refusal("bench --ranks 0"), "trainer.ranks=0: 'ranks' must be above 0");
}

TEST(quiet_leaves_only_the_result)
{
    write_classifier();
    outcome done = run("fit spec.yaml --quiet --ranks 9 --json");
    ck_assert_str_eq(done.err, "");
    ck_assert_str_eq(field(done.out, "folder"), "runs/spec/1");
}

TEST(eval_repeats_the_validation_of_last_and_of_best)
{
    write_classifier();
    run("fit spec.yaml --out a trainer.max_epochs=4");
    const char *last = run("eval a/last.safetensors --json --ranks 3").out;
    assert_near(number_of(field(last, "loss")), logged("a", 4, "val_loss"), 0);
    assert_near(number_of(field(last, "auroc")), logged("a", 4, "val_auroc"), 0);
    double least = INFINITY;
    for (int row = 1; row <= 4; row++)
        least = fmin(least, logged("a", row, "val_loss"));
    assert_near(number_of(field(run("eval a/best.safetensors --json").out, "loss")), least, 0);
    assert_contains(refusal("eval a/last.safetensors --split test"), "--split can be: train, val");
}

TEST(starting_weights_must_fit_the_model)
{
    write_classifier();
    run("fit spec.yaml --out a");
    run("fit spec.yaml --out b model.weights=a/last.safetensors optimizer.lr=0 seed=7");
    assert_near(stored("b", "4.weight", 5), stored("a", "4.weight", 5), 0);
    assert_contains(refusal("fit spec.yaml model.weights=a/last.safetensors model.layers.0.out_channels=5"),
                    "'0.weight' is C64 (4, 2, 3, 3), but the model's is C64 (5, 2, 3, 3)");
    assert_contains(refusal("fit spec.yaml model.weights=a/last.safetensors model.layers.2=modrelu"),
                    "has no tensor '2.b'");
}

TEST(limits_and_validation_intervals_shape_the_log)
{
    write_classifier();
    run("fit spec.yaml --out a trainer.max_epochs=3 trainer.check_val_every_n_epoch=2 trainer.limit_train_batches=0.7 "
        "trainer.limit_val_batches=1");
    ck_assert(isnan(logged("a", 1, "val_loss")));
    for (int row = 2; row <= 3; row++)
        assert_near(logged("a", row, "val_samples"), 16, 0);
    assert_near(logged("a", 3, "step"), 6, 0);
    run("fit spec.yaml --out b trainer.limit_train_batches=1.0 trainer.limit_val_batches=0");
    assert_near(logged("b", 1, "train_samples"), 37, 0);
    ck_assert(!strstr(read_file("b/metrics.csv", NULL), "val_"));
}

TEST(bench_times_one_rank_and_several_with_equal_results)
{
    write_classifier();
    const char *json = run("bench spec.yaml --ranks 3 --steps 4 --json").out;
    ck_assert_str_eq(field(json, "runs.1.ranks"), "3");
    ck_assert_str_eq(field(json, "runs.0.digest"), field(json, "runs.1.digest"));
    assert_near(number_of(field(json, "runs.0.sent_bytes_per_step")), 0, 0);
    run("fit spec.yaml --out a trainer.max_steps=7");
    ck_assert_str_eq(field(json, "runs.0.digest"), summary_field("a", "digest"));
    assert_contains(run("bench --steps 1 data.batch_size=2").out, "(conv2d)");
}

/* 8,192 floats of gradient, and padding for the loss's sums. A rank sends half of its sum, and then half of the total.
 */
TEST(bench_counts_the_exchanges_and_bytes_of_a_step)
{
    write_file("spec.yaml", "data: {train: {type: synthetic, task: gaussian, samples: 64, shape: [64], classes: 64}}\n"
                            "model: {layers: [{type: linear, out_features: 64, bias: false}, abs]}\n"
                            "loss: cross_entropy\n");
    const char *json = run("bench spec.yaml --ranks 2 --steps 2 --json").out;
    assert_near(number_of(field(json, "runs.0.exchanges_per_step")), 0, 0);
    assert_near(number_of(field(json, "runs.1.exchanges_per_step")), 2, 0);
    ck_assert_double_eq_tol(number_of(field(json, "runs.1.sent_bytes_per_step")), 8192 * 4, 1024);
}

TEST(each_instruction_set_agrees_with_the_portable_code)
{
    cv_error err = {0};
    for (int best = cv_cpu_instruction_set(&err), set = best ? 1 : 0; set <= best; set++) {
        setenv("CVTRAIN_ISA", cv_cpu_instruction_set_name(set), 1);
        const char *out = run("selftest --ranks %d", set == best ? 3 : 1).out;
        assert_contains(out, cv_cpu_instruction_set_name(set));
        assert_contains(out, "the self-test passed");
    }
}

TEST(without_a_gpu_cuda_is_refused_and_auto_uses_the_cpu)
{
    write_classifier();
    assert_contains(refusal("fit spec.yaml --device cuda"), "cannot use the device cuda: ");
    ck_assert(!cv_file_exists("runs"));
    setenv("CUDA_VISIBLE_DEVICES", "999", 1);
    assert_contains(run("fit spec.yaml --out a").err, "note: using the CPU, because");
    ck_assert_str_eq(summary_field("a", "workers.0.device"), "cpu");
    ck_assert_str_eq(finish(start("ldd \"$CVTRAIN\" | grep -cE 'libcu(da|blas|dnn|fft)|nccl'")).out, "0\n");
}

TEST(inspect_describes_specs_and_data)
{
    write_classifier();
    const char *table = run("inspect spec.yaml").out;
    assert_contains(table, "conv2d              (4, 6, 6)          complex           76          20736\n");
    assert_contains(table, "531 parameters (1046 real numbers)");
    write_complexes("x.npy", "(2, 1)", 3 + 4 * I, 1);
    assert_contains(run("inspect x.npy").out, "npy   (2, 1)               complex float32  moduli 1 to 5\n");
}

static void write_table_spec(void)
{
    write_file("spec.yaml", "{data: {train: {x: x*.npy, y: y*.npy}, batch_size: 8}, model: {layers: [{type: linear, "
                            "out_features: 3}, abs]}, loss: cross_entropy}");
}

TEST(bad_data_is_refused_by_file_and_row)
{
    write_table_spec();
    write_shards((int[]){5, 2}, 2);
    write_reals("y1.npy", "(2,)", 0, 3);
    assert_contains(refusal("fit spec.yaml"), "y1.npy: row 1 has the label 3, but the model scores 3 classes");
    write_reals("y1.npy", "(2,)", 0.5f, 1);
    assert_contains(refusal("fit spec.yaml"), "y1.npy: row 0 has the label 0.5");
    write_reals("y1.npy", "(3,)", 0, 1, 2);
    assert_contains(refusal("fit spec.yaml"), "x has 7 rows but y has 8");
    write_complexes("x1.npy", "(2, 4)", 0, 0, 0, 0, 0, NAN, 0, 0);
    assert_contains(refusal("fit spec.yaml"), "x1.npy: row 1 holds a NaN");
    write_complexes("x1.npy", "(1, 2)", 0, 0);
    assert_contains(refusal("fit spec.yaml"), "x1.npy has complex samples of shape (2), but");
    assert_contains(refusal("fit spec.yaml data.train.x=z*.npy"), "no file matches");
}

TEST(a_bad_row_deep_in_a_large_file_is_reported_once_and_the_folder_can_be_reused)
{
    enum { ROWS = 1100, WIDTH = 4096 };
    float *x = scratch(sizeof(float) * ROWS * WIDTH);
    x[1050 * WIDTH + 7] = INFINITY;
    write_npy("x.npy", "<f4", "(1100, 4096)", x, sizeof(float) * ROWS * WIDTH);
    write_npy("y.npy", "|u1", "(1100,)", x, ROWS);
    write_table_spec();
    const char *message = refusal("fit spec.yaml --out a --ranks 3 --quiet data.batch_size=256");
    assert_contains(message, "x.npy: row 1050 holds");
    ck_assert_str_eq(strchr(message, '\n'), "\n");
    run("fit spec.yaml --out a data.shuffle=false trainer.max_steps=1");
}

TEST(uneven_lanes_are_pointed_out)
{
    write_table_spec();
    write_shards((int[]){2, 2, 40}, 3);
    assert_contains(run("fit spec.yaml --out a data.sharding=by_file").err, "the lanes are uneven");
    assert_contains(read_file("a/config.yaml", NULL), "slices: 3\n");
    ck_assert(!strstr(run("fit spec.yaml --out b").err, "uneven"));
}

TEST(drop_last_says_what_uneven_lanes_lose_and_survives_an_empty_epoch)
{
    write_table_spec();
    write_shards((int[]){40, 40, 0}, 3);
    const char *fit = "fit spec.yaml data.sharding=by_file data.drop_last=true trainer.slices=2";
    assert_contains(run("%s --out a trainer.max_epochs=12 seed=0", fit).err, "with no batch");
    ck_assert_int_eq(logged_rows("a"), 12);
    write_shards((int[]){40, 40, 40}, 3);
    assert_contains(run("%s --out b", fit).err, "leaves 40 of 120 samples out");
}

TEST_EACH(many_shards_need_few_open_files, 2)
{
    int sizes[1000];
    for (int k = 0; k < CV_COUNT(sizes); k++)
        sizes[k] = k % 3;
    write_shards(sizes, CV_COUNT(sizes));
    write_table_spec();
    outcome done = finish(start(text_of("ulimit -n %d; \"$CVTRAIN\" fit spec.yaml --out a data.sharding=%s",
                                        i ? 32 : 150, i ? "by_file" : "global")));
    ck_assert_msg(done.status == 0, "%s", done.err);
    assert_near(logged("a", 1, "train_samples"), 999, 0);
}

#define CONFIG(name) "'" SOURCE_FOLDER "/configs/" name ".yaml'"

TEST(the_small_configs_learn_what_their_comments_say)
{
    run("fit " CONFIG("complex_parameter") " --out a --ranks 2");
    assert_near(stored("a", "p.weight", 1), 2 + 2 * I, 0.15);
    run("fit " CONFIG("complex_linear") " --out b");
    assert_near(logged("b", 5, "train_loss"), 1, 0.05);
    run("fit " CONFIG("real_linear") " --out c");
    ck_assert_double_lt(logged("c", 4, "val_loss"), 0.02);
    assert_near(logged("c", 4, "lr"), 0.05, 0);
}

TEST(the_radio_config_learns_to_tell_modulations_apart)
{
    run("fit " CONFIG("radio") " --out a trainer.max_steps=50 data.batch_size=32 trainer.limit_val_batches=8");
    ck_assert_double_gt(logged("a", 1, "val_auroc"), 0.7);
}

TEST_EACH(the_mnist_configs_run_on_idx_files, 2)
{
    unsigned char images[16 + 3 * 784] = {0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, 28, 0, 0, 0, 28},
                                  labels[] = {0, 0, 8, 1, 0, 0, 0, 3, 9, 0, 4};
    for (size_t k = 16; k < sizeof images; k++)
        images[k] = (unsigned char)draw_between(0, 255);
    for (int part = 0; part < 2; part++) {
        write_bytes(text_of("%s-images-idx3-ubyte", part ? "t10k" : "train"), images, sizeof images);
        write_bytes(text_of("%s-labels-idx1-ubyte", part ? "t10k" : "train"), labels, sizeof labels);
    }
    outcome done = finish(start(text_of("gzip *-ubyte && %s=$PWD \"$CVTRAIN\" fit %s --out a trainer.max_epochs=1",
                                        i ? "FASHION_MNIST" : "MNIST", i ? CONFIG("fashion_mnist") : CONFIG("mnist"))));
    assert_contains(done.err, "45806 parameters");
    assert_near(logged("a", 1, "val_samples"), 3, 0);
}
