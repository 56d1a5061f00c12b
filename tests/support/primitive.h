/* Runs one primitive on the CPU back end, to compare it with a plain loop in double. */
#ifndef CV_SUPPORT_PRIMITIVE_H
#define CV_SUPPORT_PRIMITIVE_H

#include "device/call.h"
#include "support/test.h"

/* A call is given one slice of this many samples, whose last tile is short. */
enum { ROWS = 7, TILE_ROWS = 3 };

/* As TEST_NAMED_CASES, and once more for each further instruction set that this processor has. */
#define TEST_KERNELS(test, table)                                                                      \
    DEFINE_TEST(test, __typeof__((table)[0]) given,                                                    \
                (table)[begin_kernel_case(_i, CV_COUNT(table), &(table)[0].name, sizeof((table)[0]))], \
                register_test(test, count_instruction_sets() * CV_COUNT(table)))

int count_instruction_sets(void);
/* Chooses the instruction set of a test's case, and returns its row. The rows' names lie `stride` bytes apart. */
int begin_kernel_case(int index, int row_count, const char *const *first_name, size_t stride);

/* An operand of `count` elements, or that many for each sample. Outputs start as noise too, so a kernel that adds to
 * them or skips a part is caught. */
cv_operand noise(cv_dtype dtype, cv_scope scope, int64_t count);
cv_operand noise_like(cv_operand operand);
/* Both count through all the samples. */
int64_t size_of(cv_operand operand);
double complex at(cv_operand operand, int64_t element);
/* For the expected value of each element. */
double complex *zeros_like(cv_operand operand);

/* The call needs only its op, its attributes and its operands. */
void execute(cv_call call);
void execute_as_whole_batch(cv_call call);
/* Whether the case's instruction set can run a fused primitive. */
bool has_fast_paths(void);

typedef struct {
    int instruction_set, threads;
    int64_t tile_rows;
    bool is_whole_batch;
} execution;

/* The portable set takes the slice whole, whatever is asked. */
void execute_with(cv_call call, execution how);

/* The tolerance is relative to each expected value, plus the root mean square of all. */
void assert_matches(cv_operand got, const double complex *want, double tolerance);

#endif
