/* How a test is written. Tests register themselves, and each case runs in a process and an empty folder of its own.
 *
 *     static const struct {
 *         const char *name, *text;
 *     } sheets[] = {
 *         {.name = "commas", .text = "1,2"},
 *         {.name = "tabs", .text = "1\t2"},
 *     };
 *
 *     TEST_NAMED_CASES(a_sheet_may_have_any_delimiter, sheets)
 *     {
 *         write_file("a.csv", given.text);
 *
 *         ck_assert_str_eq(converted("a.csv"), "(1, 2) 1 2");
 *     }
 *
 * `CK_RUN_CASE=a_sheet_may_have_any_delimiter build/tests/test_NAME` runs that test alone. */
#ifndef CV_SUPPORT_TEST_H
#define CV_SUPPORT_TEST_H

#include "base/common.h"
#include "base/error.h"
#include "base/text.h"

#include <check.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The body runs once. */
#define TEST(test) TEST_EACH(test, 1)

/* The body runs once for each row of a table, which it sees as `given`. A failure shows the row's index. */
#define TEST_CASES(test, table) TEST_REPEATED_CASES(test, table, 1)

/* The same for rows with a `name`, which a failure shows. */
#define TEST_NAMED_CASES(test, table)                            \
    DEFINE_TEST(test, __typeof__((table)[0]) given, (table)[_i], \
                register_named_cases(test, &(table)[0].name, sizeof((table)[0]), CV_COUNT(table)))

/* The body runs several times for each row, with other draws each time. */
#define TEST_REPEATED_CASES(test, table, times)                                    \
    DEFINE_TEST(test, __typeof__((table)[0]) given, (table)[_i % CV_COUNT(table)], \
                register_test(test, CV_COUNT(table) * (times)))

/* The body runs `times` times, with other draws each time, and `i` counts them. */
#define TEST_EACH(test, times) DEFINE_TEST(test, int i, _i, register_test(test, times))

/* `_i` is Check's count of a test's cases. */
#define DEFINE_TEST(test, parameter, argument, registration)       \
    static void test##_body(parameter);                            \
    START_TEST(test)                                               \
    {                                                              \
        begin_case(#test, _i);                                     \
        test##_body(argument);                                     \
    }                                                              \
    END_TEST                                                       \
    __attribute__((constructor)) static void test##_register(void) \
    {                                                              \
        registration;                                              \
    }                                                              \
    static void test##_body(parameter)

void begin_case(const char *test, int index);
void register_test(const TTest *test, int cases);
/* The cases' names lie `stride` bytes apart. */
void register_named_cases(const TTest *test, const char *const *first_name, size_t stride, int cases);

/* Unlike Check's own assertions, this costs nothing while it holds, so it suits long loops. */
#define assert_near(got, want, tolerance)                                                                  \
    do {                                                                                                   \
        double complex got_ = (got), want_ = (want);                                                       \
        if (!(cabs(got_ - want_) <= (tolerance)))                                                          \
            ck_abort_msg("%s is %.9g%+.9gi, not %.9g%+.9gi", #got, creal(got_), cimag(got_), creal(want_), \
                         cimag(want_));                                                                    \
    } while (0)

#define assert_contains(text, part)                                                   \
    do {                                                                              \
        const char *text_ = (text), *part_ = (part);                                  \
        ck_assert_msg(strstr(text_, part_), "'%s' is not in: %.1500s", part_, text_); \
    } while (0)

#define assert_lacks(text, part)                                                   \
    do {                                                                           \
        const char *text_ = (text), *part_ = (part);                               \
        ck_assert_msg(!strstr(text_, part_), "'%s' is in: %.1500s", part_, text_); \
    } while (0)

#define assert_one_line(text)                                                              \
    do {                                                                                   \
        const char *text_ = (text), *break_ = strchr(text_, '\n');                         \
        ck_assert_msg(break_ &&break_[1] == '\0', "this is not one line: %.1500s", text_); \
    } while (0)

/* For a call of the library that returns false or NULL when it fails, and leaves its reason in `err`. */
#define assert_ok(result, err) ck_assert_msg(result, "%s", (err).message)

/* Ends a test that cannot run on this machine. Its suite then counts as skipped, unless another test fails. */
_Noreturn void skip_test(const char *reason);

/* From now on the program is the copy whose CUDA module is emulated, and sees these devices, as in "0,1". A suite's
 * option --emulated does this too. */
void use_emulator(const char *devices);
bool uses_emulator(void);

/* Zeroed memory that lasts until the test ends, with nothing usable after it. */
void *scratch(size_t bytes);
/* A formatted text in scratch memory. */
const char *text_of(const char *format, ...) CV_PRINTF(1);

/* Random numbers, in a fixed sequence for each case of each test. */
void seed_draws(int seed);
double draw_normal(void);
float *draw_normals(size_t count);
/* Both ends are possible. */
int draw_between(int least, int most);

#endif
