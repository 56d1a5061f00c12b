/* The events that a run writes for TensorBoard. */
#include "support/lab.h"

/* A record is its event's length in 8 bytes, a checksum in 4, the event, and another checksum. The event is a protocol
 * buffer that begins with the time (a key and 8 bytes) and the step (a key, and one byte for steps below 128). */
enum { RECORD_HEAD_BYTES = 12, RECORD_TAIL_BYTES = 4, STEP_OFFSET = 10 };

/* The scalars of a tag, as "step:value step:value ". */
static const char *scalars(const char *folder, const char *tag)
{
    text_list files = matching_paths(text_of("%s/events.out.tfevents.*", folder));
    ck_assert_int_eq(files.count, 1);
    size_t size;
    const char *record = read_file(files.items[0], &size);
    const char *end = record + size;

    /* The tag as a string field, and then the key of the float that follows it. */
    const char *prefix = text_of("\x0a%c%s\x15", (int)strlen(tag), tag);

    const char *list = "";
    while (record < end) {
        uint64_t length;
        memcpy(&length, record, sizeof length);
        const char *event = record + RECORD_HEAD_BYTES;

        const char *found = memmem(event, length, prefix, strlen(prefix));
        if (found) {
            float value;
            memcpy(&value, found + strlen(prefix), sizeof value);
            list = text_of("%s%d:%.5g ", list, event[STEP_OFFSET], value);
        }
        record = event + length + RECORD_TAIL_BYTES;
    }

    ck_assert_ptr_eq(record, end);
    return list;
}

/* An epoch has three steps, of 16, 16 and 5 samples. */
static void fit_two_epochs(void)
{
    write_classifier();
    run("fit spec.yaml --out a --ranks 2 trainer.max_epochs=2 'lr_scheduler={type: step, step_size: 1}'");
}

static const char *logged_as_scalars(const char *column)
{
    return text_of("3:%.5g 6:%.5g ", logged("a", 1, column), logged("a", 2, column));
}

TEST(events_hold_each_epoch_of_the_log)
{
    fit_two_epochs();

    ck_assert_str_eq(scalars("a/tensorboard/train", "loss"), logged_as_scalars("train_loss"));
    ck_assert_str_eq(scalars("a/tensorboard/valid", "loss"), logged_as_scalars("val_loss"));
    ck_assert_str_eq(scalars("a/tensorboard/valid", "lr"), "3:0.01 6:0.001 ");
}

static double value_at(const char *list, int index)
{
    const char *scalar = split_text(list, ' ').items[index];
    return number_of(split_text(scalar, ':').items[1]);
}

TEST(events_hold_the_rate_and_the_loss_of_each_step)
{
    fit_two_epochs();

    const char *rates = scalars("a/tensorboard/train", "lr_step");
    const char *losses = scalars("a/tensorboard/train", "loss_step");

    ck_assert_str_eq(rates, "1:0.01 2:0.01 3:0.01 4:0.001 5:0.001 6:0.001 ");
    double mean = (16 * value_at(losses, 0) + 16 * value_at(losses, 1) + 5 * value_at(losses, 2)) / 37;
    assert_near(mean, logged("a", 1, "train_loss"), 1e-3);
}

static const struct {
    const char *name, *first_folder, *option;
} resumptions[] = {
    {.name = "in place", .first_folder = "cut", .option = "--resume"},
    {.name = "in another folder", .first_folder = "old", .option = "--resume-from old/last.safetensors"},
};

static void assert_same_scalars(const char *split, const char *tag)
{
    const char *got = scalars(text_of("cut/tensorboard/%s", split), tag);
    const char *want = scalars(text_of("whole/tensorboard/%s", split), tag);
    ck_assert_str_eq(got, want);
}

TEST_NAMED_CASES(a_resumed_run_has_the_events_of_an_unbroken_one, resumptions)
{
    write_classifier();
    run("fit spec.yaml --out whole trainer.max_epochs=3");

    run("fit spec.yaml --out %s trainer.max_steps=4", given.first_folder);
    run("fit spec.yaml --out cut trainer.max_epochs=3 %s", given.option);

    assert_same_scalars("train", "loss_step");
    assert_same_scalars("train", "loss");
    assert_same_scalars("valid", "auroc");
}

TEST(an_epoch_with_many_long_columns_has_them_all)
{
    enum { PHASES = 16 };
    const char *phases = "";
    for (int k = 0; k < PHASES; k++)
        phases = text_of("%s  - {name: p%039d, loss: [cross_entropy, cross_entropy]}\n", phases, k);
    write_classifier();
    replace_in_file("spec.yaml", "loss: cross_entropy\n", text_of("phases:\n%s", phases));

    run("fit spec.yaml --out a");

    assert_contains(scalars("a/tensorboard/train", text_of("loss_p%039d_cross_entropy_2", PHASES - 1)), "3:");
}
