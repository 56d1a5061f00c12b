/* Optimisers and schedules as a PyTorch script writes them. */
#include "support/lab.h"
#include "support/specs.h"

static const struct {
    const char *name; /* PyTorch's spelling */
    const char *key, *ours;
} spellings[] = {
    {.name = "SGD, momentum: 0.9", .key = "optimizer", .ours = "sgd, momentum: 0.9"},
    {.name = "Adam, decoupled_weight_decay: False", .key = "optimizer", .ours = "adam"},
    {.name = "AdamW", .key = "optimizer", .ours = "adamw"},
    {.name = "RMSprop", .key = "optimizer", .ours = "rmsprop"},
    {.name = "StepLR, step_size: 1", .key = "lr_scheduler", .ours = "step, step_size: 1"},
    {.name = "MultiStepLR, milestones: [1]", .key = "lr_scheduler", .ours = "multi_step, milestones: [1]"},
    {.name = "ExponentialLR, gamma: 0.5", .key = "lr_scheduler", .ours = "exponential, gamma: 0.5"},
    {.name = "CosineAnnealingLR, T_max: 3", .key = "lr_scheduler", .ours = "cosine, t_max: 3"},
    {.name = "ReduceLROnPlateau", .key = "lr_scheduler", .ours = "plateau"},
};

static void write_two_epochs(void)
{
    write_complexes("x.npy", "(1, 1)", 1 + I);
    write_complexes("y.npy", "(1, 1)", 3 + 4 * I);
    write_scaling(2 - I, "trainer: {max_epochs: 2}");
}

TEST_NAMED_CASES(pytorchs_spelling_gives_the_same_checkpoints_as_ours, spellings)
{
    write_two_epochs();

    run("fit spec.yaml --out pytorch '%s={type: %s}'", given.key, given.name);
    run("fit spec.yaml --out ours '%s={type: %s}'", given.key, given.ours);

    assert_same_run("pytorch", "ours");
}

TEST(a_key_in_both_spellings_is_refused)
{
    write_two_epochs();

    const char *message = refusal("fit spec.yaml 'lr_scheduler={type: cosine, t_max: 3, T_max: 3}'");

    assert_contains(message, "'T_max' and 't_max' are two spellings of one key");
}

TEST(adam_with_decoupled_weight_decay_trains_as_adamw_does)
{
    write_two_epochs();

    run("fit spec.yaml --out decoupled 'optimizer={type: adam, weight_decay: 0.5, decoupled_weight_decay: true}'");
    run("fit spec.yaml --out adamw 'optimizer={type: adamw, weight_decay: 0.5}'");

    ck_assert_str_eq(summary_field("decoupled", "digest"), summary_field("adamw", "digest"));
}
