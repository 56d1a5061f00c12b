#include "support/primitive.h"

cv_operand noise(cv_dtype dtype, cv_scope scope, int64_t count)
{
    int64_t elements = count * (scope == CV_ROWS ? ROWS : 1);
    cv_operand operand = {{dtype, scope, false, {1, {count}}}, scratch(elements * cv_dtype_size(dtype)), 0};
    for (int64_t k = 0; dtype != CV_F64 && k < elements * cv_dtype_parts(dtype); k++)
        ((float *)operand.data)[k] = (float)draw_normal();
    return operand;
}

double complex at(const cv_operand *operand, int64_t k)
{
    const float *values = (const float *)operand->data;
    if (operand->type.dtype == CV_F64)
        return ((const double *)operand->data)[k];
    return operand->type.dtype == CV_C64 ? values[2 * k] + values[2 * k + 1] * I : values[k];
}

int64_t size_of(const cv_operand *operand)
{
    return cv_shape_count(operand->type.shape) * (operand->type.scope == CV_ROWS ? ROWS : 1);
}

double complex *zeros_like(const cv_operand *operand)
{
    return scratch(size_of(operand) * sizeof(double complex));
}

void execute_as(cv_call call, int set, bool is_whole_batch)
{
    cv_error err = {0};
    int64_t rows = ROWS;
    while (call.input_count < CV_MAX_INPUTS && call.in[call.input_count].data)
        call.input_count++;
    while (call.output_count < CV_MAX_OUTPUTS && call.out[call.output_count].data)
        call.output_count++;
    cv_backend *cpu =
        cv_cpu_open(&(cv_backend_settings){1, 0, true, (int)cv_min(set, cv_cpu_instruction_set(&err))}, &err);
    cv_plan *task = cpu->ops->plan(cpu,
                                   &(cv_segment){&call, 1, call.out[0].type.scope != CV_SHARED, 1, 0,
                                                 is_whole_batch ? ROWS : TILE_ROWS, 0, is_whole_batch, 0, 1},
                                   &err);
    ck_assert_msg(task && cpu->ops->run(cpu, task, &rows, &err), "%s", err.message);
    cpu->ops->drop(cpu, task);
    cpu->ops->close(cpu);
}

void execute(cv_call call, int set)
{
    execute_as(call, set, false);
}

void assert_matches(const cv_operand *got, const double complex *want, double tolerance)
{
    double power = 0;
    for (int64_t k = 0; k < size_of(got); k++)
        power += creal(want[k] * conj(want[k])) / (double)size_of(got);
    for (int64_t k = 0; k < size_of(got); k++)
        assert_near(at(got, k), want[k], tolerance * (sqrt(power) + cabs(want[k])));
}
