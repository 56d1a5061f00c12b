/* trainer.log_gradient_norm */
#include "support/lab.h"
#include "support/specs.h"

/* The loss is |w x - y|^2, whose gradient at w = 0 is -2 conj(x) y. Its moduli for these samples are 10 and 4. */
static void write_two_samples(const char *rest)
{
    write_complexes("x.npy", "(2, 1)", 1, 2);
    write_complexes("y.npy", "(2, 1)", 3 + 4 * I, 1);
    write_scaling(0, rest);
}

TEST(the_column_is_the_mean_over_an_epochs_steps_before_clipping)
{
    write_two_samples("optimizer: {type: sgd, lr: 0}\n"
                      "trainer: {log_gradient_norm: true, gradient_clip_val: 0.1, max_epochs: 2}");

    outcome done = run("fit spec.yaml --out a data.batch_size=1");

    assert_near(logged("a", 1, "gradient_norm"), 7, 1e-6);
    assert_near(logged("a", 2, "gradient_norm"), 7, 1e-6);
    assert_contains(done.err, "gradient_norm 7 ");
    shell("grep -q gradient_norm a/tensorboard/train/*");
}

TEST(each_phase_has_its_own_which_is_empty_if_it_took_no_step)
{
    write_two_samples("");
    replace_in_file("spec.yaml", "loss: mse",
                    "phases: [{name: rare, loss: mse, every: 2}, {name: half, loss: 0.5 * abs(output - y) ** 2}]\n"
                    "optimizer: {type: sgd, lr: 0}\n"
                    "trainer: {log_gradient_norm: true, max_epochs: 2}");

    run("fit spec.yaml --out a");

    double of_mean_loss = cabs(5 + 4 * I);
    ck_assert(isnan(logged("a", 1, "gradient_norm_rare")));
    assert_near(logged("a", 2, "gradient_norm_rare"), of_mean_loss, 1e-5);
    assert_near(logged("a", 2, "gradient_norm_half"), of_mean_loss / 2, 1e-5);
    assert_near(logged("a", 2, "gradient_norm"), of_mean_loss / 2, 1e-5);
}

TEST(it_changes_no_weight_and_survives_a_stop_within_an_epoch)
{
    write_classifier();
    const char *fit = "fit spec.yaml trainer.max_epochs=2 trainer.log_gradient_norm=true";
    run("fit spec.yaml --out plain trainer.max_epochs=2");
    run("%s --out whole", fit);

    run("%s --out cut --ranks 2 trainer.max_steps=4", fit);
    run("%s --out cut --resume", fit);

    assert_same_run("whole", "cut");
    ck_assert_str_eq(summary_field("whole", "digest"), summary_field("plain", "digest"));
}

TEST(it_cannot_be_turned_on_in_the_middle_of_a_log)
{
    write_two_samples("");
    run("fit spec.yaml --out a");

    const char *message = refusal("fit spec.yaml --out a --resume trainer.log_gradient_norm=true");

    assert_contains(message, "trainer.log_gradient_norm is");
}
