#include "support/primitive.h"
#include "kernels/cpu.h"

static int instruction_set = CV_PORTABLE;
static const char *case_name = "";

int count_instruction_sets(void)
{
    cv_error err = {0};
    return cv_cpu_instruction_set(&err) + 1;
}

int begin_kernel_case(int index, int row_count, const char *const *first_name, size_t stride)
{
    int row = index % row_count;
    instruction_set = index / row_count;
    case_name = *(const char *const *)((const char *)first_name + row * stride);
    return row;
}

/* Operands */

cv_operand noise(cv_dtype dtype, cv_scope scope, int64_t count)
{
    cv_operand operand = {.type = {.dtype = dtype, .scope = scope, .shape = {.ndim = 1, .dim = {count}}}};
    if (dtype == CV_F64)
        operand.data = scratch(size_of(operand) * sizeof(double));
    else
        operand.data = (char *)draw_normals(size_of(operand) * cv_dtype_parts(dtype));
    return operand;
}

cv_operand noise_like(cv_operand operand)
{
    cv_operand fresh = noise(operand.type.dtype, operand.type.scope, cv_shape_count(operand.type.shape));
    fresh.type = operand.type;
    return fresh;
}

int64_t size_of(cv_operand operand)
{
    int64_t samples = operand.type.scope == CV_ROWS ? ROWS : 1;
    return samples * cv_shape_count(operand.type.shape);
}

double complex at(cv_operand operand, int64_t element)
{
    switch (operand.type.dtype) {
    case CV_F64:
        return ((const double *)operand.data)[element];
    case CV_C64:
        return ((const float complex *)operand.data)[element];
    default:
        return ((const float *)operand.data)[element];
    }
}

double complex *zeros_like(cv_operand operand)
{
    return scratch(size_of(operand) * sizeof(double complex));
}

/* Running */

static int count_operands(const cv_operand *operands, int most)
{
    int count = 0;
    while (count < most && operands[count].data)
        count++;
    return count;
}

void execute_with(cv_call call, execution how)
{
    call.input_count = count_operands(call.in, CV_MAX_INPUTS);
    call.output_count = count_operands(call.out, CV_MAX_OUTPUTS);
    const bool is_portable = how.instruction_set == CV_PORTABLE;
    cv_segment segment = {
        .calls = &call,
        .call_count = 1,
        .per_slice = call.out[0].type.scope != CV_SHARED,
        .slices = 1,
        .all_slices = 1,
        .tile_rows = is_portable || how.is_whole_batch ? ROWS : how.tile_rows,
        .is_whole_batch = how.is_whole_batch && !is_portable,
    };

    cv_error err = {0};
    cv_backend_settings settings = {
        .threads = how.threads,
        .shares_small_loops = true,
        .deterministic = true,
        .instruction_set = how.instruction_set,
    };
    cv_backend *cpu = cv_cpu_open(&settings, &err);
    assert_ok(cpu, err);
    cv_plan *plan = cpu->ops->plan(cpu, &segment, &err);
    assert_ok(plan, err);

    const int64_t rows = ROWS;
    assert_ok(cpu->ops->run(cpu, plan, &rows, &err), err);

    cpu->ops->drop(cpu, plan);
    cpu->ops->close(cpu);
}

void execute(cv_call call)
{
    execute_with(call, (execution){.instruction_set = instruction_set, .threads = 1, .tile_rows = TILE_ROWS});
}

void execute_as_whole_batch(cv_call call)
{
    execute_with(call, (execution){.instruction_set = instruction_set, .threads = 1, .is_whole_batch = true});
}

bool has_fast_paths(void)
{
    return instruction_set != CV_PORTABLE;
}

/* Comparing */

void assert_matches(cv_operand got, const double complex *want, double tolerance)
{
    const int64_t size = size_of(got);
    double squares = 0;
    for (int64_t k = 0; k < size; k++)
        squares += creal(want[k] * conj(want[k]));
    double typical = sqrt(squares / (double)size);

    for (int64_t k = 0; k < size; k++) {
        double complex value = at(got, k);
        bool is_near = cabs(value - want[k]) <= tolerance * (typical + cabs(want[k]));
        if (!is_near)
            ck_abort_msg("%s, on instruction set %d: element %d is %.9g%+.9gi, not %.9g%+.9gi", case_name,
                         instruction_set, (int)k, creal(value), cimag(value), creal(want[k]), cimag(want[k]));
    }
}
