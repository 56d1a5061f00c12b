/* Tests register themselves, and each runs in a process and an empty folder of its own. */
#ifndef CV_TEST_H
#define CV_TEST_H

#include "base/base.h"

#include <check.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

void register_test(const TTest *test, int cases);

/* The body runs `cases` times, with `i` counting them. */
#define TEST_EACH(name, cases)                                     \
    static void name##_body(int i);                                \
    START_TEST(name)                                               \
    {                                                              \
        seed_draws(_i);                                            \
        name##_body(_i);                                           \
    }                                                              \
    END_TEST                                                       \
    __attribute__((constructor)) static void name##_register(void) \
    {                                                              \
        register_test(name, cases);                                \
    }                                                              \
    static void name##_body(int i)
#define TEST(name) TEST_EACH(name, 1)

#define assert_near(got, want, tolerance)                                                                  \
    do {                                                                                                   \
        double complex got_ = (got), want_ = (want);                                                       \
        if (!(cabs(got_ - want_) <= (tolerance)))                                                          \
            ck_abort_msg("%s is %.9g%+.9gi, not %.9g%+.9gi", #got, creal(got_), cimag(got_), creal(want_), \
                         cimag(want_));                                                                    \
    } while (0)
#define assert_contains(text, part) ck_assert_msg(strstr(text, part) != NULL, "'%s' is not in: %.1500s", part, text)

/* Ends a test that cannot run on this machine. Its suite then counts as skipped, unless another test fails. */
_Noreturn void skip_test(const char *reason);

/* Zeroed memory that lasts until the test ends, with nothing usable after it. */
void *scratch(size_t bytes);
const char *text_of(const char *format, ...) CV_PRINTF(1);
/* From now on the program is the copy whose CUDA module is emulated. A suite's option --emulated does this too. */
void use_emulator(const char *devices);
/* A fixed sequence for each case of each test. */
void seed_draws(int seed);
double draw_normal(void);
int draw_between(int least, int most);

#endif
