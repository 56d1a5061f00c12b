/* checkpoint.top_k and checkpoint.every_n_epochs */
#include "support/lab.h"

#include <unistd.h>

/* With two steps to an epoch, w climbs from 0 towards 1, and is 0.36, 0.59, 0.74, 0.83 and 0.89 after the epochs. The
 * validation's target is 0.72, so from the best to the worst they are 3, 4, 2, 5 and 1. */
static void write_overshooting_spec(void)
{
    write_reals("x.npy", "(2, 1)", 1, 1);
    write_reals("y.npy", "(2, 1)", 0.72f, 0.72f);
    write_reals("one.npy", "(1,)", 1);
    write_weight("w.safetensors", "w.weight", "F32", (cv_shape){2, {1, 1}}, &(float){0});
    write_file("spec.yaml", "data: {train: {x: x.npy, y: x.npy}, val: {x: x.npy, y: y.npy}, batch_size: 1}\n"
                            "model:\n"
                            "  weights: w.safetensors\n"
                            "  layers:\n"
                            "    - {type: linear, out_features: 1, bias: false, name: w}\n"
                            "    - {type: constant, files: one.npy}\n"
                            "    - _ * w\n"
                            "loss: mse\n"
                            "optimizer: {type: sgd, lr: 0.1}\n"
                            "trainer: {max_epochs: 5}\n"
                            "checkpoint: {top_k: 2}\n");
}

/* As "1 3 ". */
static const char *kept_epochs(const char *folder)
{
    const char *epochs = "";
    for (int epoch = 1; epoch <= 9; epoch++)
        if (cv_file_exists(text_of("%s/epoch-%d.safetensors", folder, epoch)))
            epochs = text_of("%s%d ", epochs, epoch);
    return epochs;
}

static void assert_same_kept_epochs(const char *a, const char *b)
{
    ck_assert_str_eq(kept_epochs(a), kept_epochs(b));

    text_list paths = matching_paths(text_of("%s/epoch-*", a));
    for (int k = 0; k < paths.count; k++)
        ck_assert(same_file(paths.items[k], text_of("%s/%s", b, cv_path_name(paths.items[k]))));
}

static const struct {
    const char *name, *overrides, *epochs;
} choices[] = {
    {"the best two", "", "3 4 "},
    {"the highest two", "checkpoint.mode=max", "1 5 "},
    {"also every second", "checkpoint.every_n_epochs=2", "2 3 4 "},
    {"every second alone", "checkpoint.every_n_epochs=2 checkpoint.top_k=0", "2 4 "},
    {"the earlier of equals", "optimizer.lr=0", "1 2 "},
    {"only validated ones", "trainer.check_val_every_n_epoch=2 trainer.max_epochs=4", "2 4 "},
};

TEST_NAMED_CASES(the_best_epochs_and_every_nth_are_kept, choices)
{
    write_overshooting_spec();

    run("fit spec.yaml --out a %s", given.overrides);

    ck_assert_str_eq(kept_epochs("a"), given.epochs);
}

TEST(keeping_epochs_changes_no_checkpoint)
{
    write_overshooting_spec();

    run("fit spec.yaml --out plain checkpoint.top_k=0");
    run("fit spec.yaml --out a checkpoint.every_n_epochs=5");

    assert_same_run("plain", "a");
    ck_assert(same_file("a/epoch-3.safetensors", "plain/best.safetensors"));
    ck_assert(same_file("a/epoch-5.safetensors", "plain/last.safetensors"));
}

/* After step 7, w is 0.79, which beats epoch 2 and the whole of epoch 4. */
TEST(a_provisional_epoch_is_kept_but_displaces_none)
{
    write_overshooting_spec();
    run("fit spec.yaml --out whole");

    run("fit spec.yaml --out cut trainer.max_steps=7");
    ck_assert_str_eq(kept_epochs("cut"), "2 3 4 ");
    run("fit spec.yaml --out elsewhere --resume-from cut/epoch-4.safetensors");
    run("fit spec.yaml --out cut --resume --ranks 2");

    assert_same_kept_epochs("whole", "elsewhere");
    assert_same_kept_epochs("whole", "cut");
}

TEST(an_epoch_that_was_validated_out_of_turn_is_taken_back)
{
    write_overshooting_spec();
    const char *fit = "fit spec.yaml --out a --resume trainer.check_val_every_n_epoch=2";

    run("%s trainer.max_epochs=3", fit);
    ck_assert_str_eq(kept_epochs("a"), "2 3 ");

    run("%s trainer.max_epochs=4", fit);
    ck_assert_str_eq(kept_epochs("a"), "2 4 ");
}

TEST(a_kill_just_before_last_is_saved_leaves_nothing_behind)
{
    write_overshooting_spec();
    run("fit spec.yaml --out whole");
    run("fit spec.yaml --out three trainer.max_epochs=3");
    run("fit spec.yaml --out cut trainer.max_epochs=4");
    shell("cp three/last.safetensors cut");
    write_file("cut/epoch-5.safetensors.0123456789abcdef.tmp", "half");

    run("fit spec.yaml --out cut --resume");

    assert_same_kept_epochs("cut", "whole");
}

TEST(what_an_earlier_setting_kept_for_good_stays)
{
    write_overshooting_spec();
    run("fit spec.yaml --out a trainer.max_epochs=2 checkpoint.top_k=0 checkpoint.every_n_epochs=1");

    outcome done = run("fit spec.yaml --out a --resume trainer.max_epochs=3");
    run("fit spec.yaml --out a --resume checkpoint.top_k=1");

    assert_contains(done.err, "a/epoch-1.safetensors, so it is now read-only");
    ck_assert_str_eq(kept_epochs("a"), "1 2 3 ");
}

TEST(a_file_of_another_run_is_neither_replaced_nor_removed)
{
    write_overshooting_spec();
    run("fit spec.yaml --out other trainer.max_epochs=1 seed=1");
    shell("mkdir a && cp other/epoch-1.safetensors a");

    outcome done = run("fit spec.yaml --out a");

    assert_contains(done.err, "a/epoch-1.safetensors is not of this run");
    ck_assert(same_file("a/epoch-1.safetensors", "other/epoch-1.safetensors"));
}

TEST(no_output_or_new_run_takes_the_place_of_a_kept_epoch)
{
    write_overshooting_spec();
    run("fit spec.yaml --out a trainer.max_epochs=1");

    assert_contains(refusal("export a/last.safetensors a/epoch-7.safetensors"), "a file of a run");

    unlink("a/last.safetensors");
    unlink("a/best.safetensors");
    assert_contains(refusal("fit spec.yaml --out a"), "already holds a run");
}
