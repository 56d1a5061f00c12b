/* Subnormal numbers are IEEE 754's, up to the boundary where a processor's own flushing would differ from another's. */
#include "math/float_bits.h"
#include "ops/map/map.h"
#include "support/primitive.h"

#include <fenv.h>
#include <float.h>

static const struct {
    const char *name;
    cv_map_function function;
    float a, b, want;
} cases[] = {
    {"a product that rounds up to the least normal number", CV_MAP_SCALE, 0x1.fffffcp-64f, 0x1.000002p-63f, FLT_MIN},
    {"a product just below it", CV_MAP_SCALE, 0x1.fffffcp-64f, 0x1p-63f, 0x1.fffffcp-127f},
    {"a product that rounds to the least subnormal number", CV_MAP_SCALE, 0x1.8p-75f, 0x1p-75f, FLT_TRUE_MIN},
    {"a product that rounds to zero, and keeps its sign", CV_MAP_SCALE, -0x1p-75f, 0x1p-75f, -0.0f},
    {"a subnormal factor", CV_MAP_SCALE, FLT_TRUE_MIN, 0x1p100f, 0x1p-49f},
    {"a difference of normal numbers", CV_MAP_SUB, 0x1.000002p-126f, FLT_MIN, FLT_TRUE_MIN},
    {"a quotient of subnormal numbers", CV_MAP_DIVIDE, 0x1.8p-140f, 0x1p-141f, 3},
    {"an exponential that would be subnormal", CV_MAP_EXP, -88, 0, 0},
};

TEST_KERNELS(every_instruction_set_rounds_alike_at_the_boundary, cases)
{
    const cv_map map = {.function = given.function};
    cv_operand a = noise(CV_F32, CV_ROWS, 19);
    cv_operand b = noise_like(a);
    cv_operand y = noise_like(a);
    for (int64_t k = 0; k < size_of(a); k++) {
        ((float *)a.data)[k] = given.a;
        ((float *)b.data)[k] = given.b;
    }

    execute((cv_call){&cv_map_op, &map, .in = {a, b}, .out = {y}});

    for (int64_t k = 0; k < size_of(y); k++)
        ck_assert_uint_eq(cv_bits_of_float(((float *)y.data)[k]), cv_bits_of_float(given.want));
}

/* The same call undoes flushing, which C has no way to ask for. */
TEST(opening_the_back_end_undoes_another_mode_of_rounding)
{
    const cv_map map = {.function = CV_MAP_SCALE};
    cv_operand a = noise(CV_F32, CV_ROWS, 1);
    cv_operand y = noise_like(a);
    ((float *)a.data)[0] = 0x1p-100f;
    fesetround(FE_UPWARD);

    execute((cv_call){&cv_map_op, &map, .in = {a, a}, .out = {y}});

    ck_assert_float_eq(((float *)y.data)[0], 0);
}
