/* Runs one primitive on the CPU back end, to compare it with a plain loop in double. */
#ifndef CV_PRIMITIVE_H
#define CV_PRIMITIVE_H

#include "kernels/cpu.h"
#include "ops/attributes.h"
#include "support/test.h"

enum { SETS = 3, ROWS = 7, TILE_ROWS = 3 };

/* Outputs start as noise too, so a kernel that adds to them or skips a part is caught. */
cv_operand noise(cv_dtype dtype, cv_scope scope, int64_t count);
double complex at(const cv_operand *operand, int64_t k);
int64_t size_of(const cv_operand *operand);
double complex *zeros_like(const cv_operand *operand);
/* An instruction set that this processor lacks gives way to its best. */
void execute(cv_call call, int set);
void execute_as(cv_call call, int set, bool is_whole_batch);
void assert_matches(const cv_operand *got, const double complex *want, double tolerance);

#endif
