/* Training takes all its memory before the first step, and the library in the first call with each shape. */
#include "support/lab.h"

#include <unistd.h>

/* Of all the processes of a command, each of which adds a line to the file `allocations`. */
static double allocations_of(const char *command)
{
    shell(text_of("LD_PRELOAD='" BUILD_FOLDER "/tests/libcount_allocations.so' %s", command));

    text_list counts = split_lines(read_file("allocations", NULL));
    unlink("allocations");

    double total = 0;
    for (int k = 0; k < counts.count; k++)
        total += number_of(counts.items[k]);
    return total;
}

static double allocations_in(int steps)
{
    const char *fit = "fit spec.yaml --quiet --ranks 2 --threads 2 data.train.samples=4000 data.transforms=[fft]";
    return allocations_of(text_of("\"$CVTRAIN\" %s --out run%d trainer.max_steps=%d", fit, steps, steps));
}

static const char every_algorithm[] =
    "data: {train: {type: synthetic, task: phantom, samples: 1, shape: [1, 12, 8]}, batch_size: 16}\n"
    "model:\n"
    "  layers:\n"
    "    - {type: conv2d, out_channels: 4, kernel_size: 5, padding: 2}\n"
    "    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}\n"
    "    - {type: conv_transpose2d, out_channels: 4, kernel_size: 2, stride: 2, groups: 4}\n"
    "    - instance_norm\n"
    "    - real(_[0])\n"
    "    - {type: attention, num_heads: 2}\n"
    "    - {type: lstm, hidden_size: 3}\n"
    "loss: {type: mse, target: 0}\n";

TEST_EACH(a_step_allocates_nothing, 2)
{
    /* Sorting the scores and printing the metrics at the end take a few calls more or fewer. */
    const double slack = 20;
    if (i == 0)
        write_classifier();
    else
        write_file("spec.yaml", every_algorithm);

    double short_run = allocations_in(10);
    double long_run = allocations_in(210);

    ck_assert_double_gt(short_run, 1000);
    ck_assert_double_lt(long_run - short_run, slack);
}

TEST(a_call_of_the_library_with_a_repeated_shape_allocates_nothing)
{
    write_file("spec.yaml", every_algorithm);
    run("fit spec.yaml --out a");

    double few_calls = allocations_of("'" BUILD_FOLDER "/tests/call_library' a/last.safetensors 10");
    double many_calls = allocations_of("'" BUILD_FOLDER "/tests/call_library' a/last.safetensors 200");

    ck_assert_double_gt(few_calls, 100);
    ck_assert_double_eq(many_calls, few_calls);
}
