/* Training takes all its memory before the first step. */
#include "support/lab.h"

#include <unistd.h>

/* Of all the processes of a run, each of which adds a line to the file `allocations`. */
static double allocations_in(int steps)
{
    const char *preload = "LD_PRELOAD='" BUILD_FOLDER "/tests/libcount_allocations.so'";
    const char *fit = "fit spec.yaml --quiet --ranks 2 --threads 2 data.train.samples=4000 data.transforms=[fft]";
    shell(text_of("%s \"$CVTRAIN\" %s --out run%d trainer.max_steps=%d", preload, fit, steps, steps));

    text_list counts = split_lines(read_file("allocations", NULL));
    unlink("allocations");

    double total = 0;
    for (int k = 0; k < counts.count; k++)
        total += number_of(counts.items[k]);
    return total;
}

TEST(a_step_allocates_nothing)
{
    /* Sorting the scores and printing the metrics at the end take a few calls more or fewer. */
    const double slack = 20;
    write_classifier();

    double short_run = allocations_in(10);
    double long_run = allocations_in(210);

    ck_assert_double_gt(short_run, 1000);
    ck_assert_double_lt(long_run - short_run, slack);
}
