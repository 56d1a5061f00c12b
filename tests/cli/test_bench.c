/* The bench command. */
#include "support/lab.h"

TEST(bench_trains_as_fit_does_on_one_rank_and_on_several)
{
    enum { WARM_UP_STEPS = 3, TIMED_STEPS = 4 };
    write_classifier();
    run("fit spec.yaml --out a trainer.max_steps=%d", WARM_UP_STEPS + TIMED_STEPS);

    const char *json = run("bench spec.yaml --ranks 3 --steps %d --json", TIMED_STEPS).out;

    ck_assert_str_eq(field(json, "runs.1.ranks"), "3");
    ck_assert_str_eq(field(json, "runs.0.digest"), summary_field("a", "digest"));
    ck_assert_str_eq(field(json, "runs.1.digest"), summary_field("a", "digest"));
}

TEST(without_a_spec_bench_times_the_layers_of_its_own_model)
{
    assert_contains(run("bench --steps 1 data.batch_size=2").out, "(conv2d)");
}

/* Each of two ranks sends half of its own sum, and then half of the total: as much as one gradient. */
TEST(bench_counts_the_exchanges_and_bytes_of_a_step)
{
    const double gradient_bytes = 64 * 64 * sizeof(float complex);
    const double room_for_loss_sums = 1024;
    write_file("spec.yaml", "data: {train: {type: synthetic, task: gaussian, samples: 64, shape: [64], classes: 64}}\n"
                            "model: {layers: [{type: linear, out_features: 64, bias: false}, abs]}\n"
                            "loss: cross_entropy\n");

    const char *json = run("bench spec.yaml --ranks 2 --steps 2 --json").out;

    assert_near(number_field(json, "runs.0.exchanges_per_step"), 0, 0);
    assert_near(number_field(json, "runs.0.sent_bytes_per_step"), 0, 0);
    assert_near(number_field(json, "runs.1.exchanges_per_step"), 2, 0);
    ck_assert_double_eq_tol(number_field(json, "runs.1.sent_bytes_per_step"), gradient_bytes, room_for_loss_sums);
}

TEST(bench_times_the_predictions_of_a_checkpoint_in_batches_of_any_size)
{
    write_classifier();
    run("fit spec.yaml --out a trainer.max_steps=1");

    const char *json = run("bench a/last.safetensors --predict --steps 3 --threads 2 data.batch_size=5 --json").out;

    ck_assert_str_eq(field(json, "runs.0.threads"), "2");
    assert_near(number_field(json, "runs.0.step_ms") * number_field(json, "runs.0.samples_per_s"), 5 * 1000, 0.01);
    assert_contains(refusal("bench --predict"), "needs a checkpoint");
    assert_contains(refusal("bench a/last.safetensors --predict --ranks 2"), "in one process");
}
