#include "support/emulated_call.h"
#include "support/lone_rank.h"
#include "support/primitive.h"

enum { SLICES = 2, ROOM_FOR_ROWS = ROWS + 2 };

static cv_backend *the_emulator(void)
{
    static cv_backend *gpu;
    if (gpu)
        return gpu;

    /* Few multiprocessors give the largest tiles. Many give the smallest, and a block for each chunk. */
    static const char *const multiprocessors[] = {"1", "8", "132"};
    setenv("EMULATOR_MULTIPROCESSORS", multiprocessors[draw_between(0, CV_COUNT(multiprocessors) - 1)], 1);
    if (draw_between(0, 1))
        setenv("EMULATOR_REVERSED", "1", 1);

    cv_error err = {0};
    gpu = open_emulator(&(cv_backend_settings){.deterministic = true, .kernels = CV_OWN_KERNELS, .timeout = 60}, &err);
    assert_ok(gpu, err);
    return gpu;
}

static size_t bytes_of(const cv_operand *operand, int64_t rows)
{
    return (operand->type.scope == CV_ROWS ? rows : 1) * cv_type_bytes(&operand->type);
}

/* The inputs, and then the outputs. */
static int list_operands(cv_call *call, cv_operand **operands)
{
    int count = 0;
    for (int i = 0; i < CV_MAX_INPUTS && call->in[i].data; i++)
        operands[count++] = &call->in[i];
    call->input_count = count;

    for (int i = 0; i < CV_MAX_OUTPUTS && call->out[i].data; i++)
        operands[count++] = &call->out[i];
    call->output_count = count - call->input_count;
    return count;
}

static void run_call(cv_backend *gpu, const cv_call *call, size_t slice_stride)
{
    const cv_segment segment = {
        .calls = call,
        .call_count = 1,
        .per_slice = call->out[0].type.scope != CV_SHARED,
        .slices = SLICES,
        .slice_stride = slice_stride,
        .tile_rows = ROOM_FOR_ROWS,
    };

    cv_error err = {0};
    cv_plan *plan = gpu->ops->plan(gpu, &segment, &err);
    assert_ok(plan, err);
    assert_ok(gpu->ops->run(gpu, plan, (int64_t[SLICES]){0, ROWS}, &err), err);
    gpu->ops->drop(gpu, plan);
}

static void assert_first_slice_is_zeros(cv_backend *gpu, const cv_operand *on_device)
{
    const size_t bytes = cv_type_bytes(&on_device->type);
    char *sums = scratch(bytes);
    gpu->ops->download(gpu, sums, on_device->data, bytes);
    ck_assert_msg(memcmp(sums, scratch(bytes), bytes) == 0, "a slice with no rows has a sum that is not 0");
}

void execute_on_emulator(cv_call call)
{
    cv_backend *gpu = the_emulator();
    cv_operand *operands[CV_MAX_INPUTS + CV_MAX_OUTPUTS];
    const int count = list_operands(&call, operands);

    size_t stride = 0;
    for (int i = 0; i < count; i++)
        stride = cv_max(stride, cv_round_up(bytes_of(operands[i], ROOM_FOR_ROWS), CV_ALIGNMENT));

    /* Both slices get the operand, so an output starts as noise in each. */
    cv_error err = {0};
    char *on_host[CV_COUNT(operands)];
    for (int i = 0; i < count; i++) {
        on_host[i] = operands[i]->data;
        operands[i]->data = gpu->ops->alloc(gpu, SLICES * stride, &err);
        assert_ok(operands[i]->data, err);
        for (int slice = 0; slice < SLICES; slice++)
            gpu->ops->upload(gpu, operands[i]->data + slice * stride, on_host[i], bytes_of(operands[i], ROWS));
    }

    run_call(gpu, &call, stride);

    for (int i = 0; i < count; i++) {
        const cv_scope scope = operands[i]->type.scope;
        const char *result = operands[i]->data + (scope == CV_SHARED ? 0 : stride);
        if (i >= call.input_count)
            gpu->ops->download(gpu, on_host[i], result, bytes_of(operands[i], ROWS));
        if (i >= call.input_count && scope == CV_PARTIAL)
            assert_first_slice_is_zeros(gpu, operands[i]);
        gpu->ops->release(gpu, operands[i]->data, SLICES * stride);
    }
    assert_ok(gpu->ops->status(gpu, &err), err);
}
