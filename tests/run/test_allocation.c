#include "support/lab.h"

#include <unistd.h>

static double allocations_in(int steps)
{
    const char *command = "LD_PRELOAD='" BUILD_FOLDER
                          "/tests/libcount_allocations.so' \"$CVTRAIN\" fit spec.yaml --quiet --ranks 2 --threads 2";
    ck_assert_int_eq(
        finish(start(text_of("%s --out run%d trainer.max_steps=%d data.train.samples=4000 data.transforms=[fft]",
                             command, steps, steps)))
            .status,
        0);
    double total = 0;
    for (char *rest = (char *)read_file("allocations", NULL); rest && *rest;)
        total += number_of(strsep(&rest, "\n"));
    unlink("allocations");
    return total;
}

/* Sorting the scores and printing the figures at the end take a few calls more or fewer. */
TEST(a_step_allocates_nothing)
{
    write_classifier();
    double short_run = allocations_in(10), long_run = allocations_in(210);
    ck_assert_double_gt(short_run, 1000);
    ck_assert_double_lt(long_run - short_run, 20);
}
