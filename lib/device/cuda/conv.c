/* Convolutions, by cuDNN. A complex one is a real one on twice the channels, so the weight is first expanded into a
 * real channels-last filter, and a filter's gradient is folded back. */
#include "device/cuda/cuda.h"
#include "device/cuda/engines.h"

struct cv_library_plan {
    cv_engine engine;
};

static bool is_weight_grad(const cv_call *call)
{
    return call->op->primitive == CV_OP_CONV_WEIGHT_GRAD;
}

static const cv_type *weight_type(const cv_call *call)
{
    return is_weight_grad(call) ? &call->out[0].type : &call->in[1].type;
}

static size_t conv_scratch_bytes(const cv_call *call, int64_t max_rows)
{
    return cv_type_bytes(weight_type(call)) * cv_dtype_parts(weight_type(call)->dtype);
}

/* x, the filter and y, or the gradients in their places. */
static void find_operands(const cv_library_call *call, int slice, void *data[3])
{
    const cv_call_args *args = &call->args;
    cv_op_kind kind = call->call->op->primitive;
    data[0] = cv_place_of(kind == CV_OP_CONV_INPUT_GRAD ? args->out[0] : args->in[0], slice);
    data[1] = cv_place_of(call->scratch, kind == CV_OP_CONV_WEIGHT_GRAD ? slice : 0);
    data[2] = cv_place_of(kind == CV_OP_CONV ? args->out[0] : args->in[kind == CV_OP_CONV_WEIGHT_GRAD], slice);
}

typedef struct {
    cv_cuda *gpu;
    void *data[3];
} trial;

static double time_plan(void *context, cudnnBackendDescriptor_t plan)
{
    enum { REPEATS = 4 };
    trial *t = context;
    cv_error ignored;
    double start = 0;
    for (int run = 0; run <= REPEATS; run++) {
        if (!cv_engine_execute(t->gpu->cudnn, plan, t->data, t->gpu->workspace, &ignored))
            return -1;
        if (run == 0 && cv_cuda_finish(t->gpu))
            start = cv_seconds();
    }
    return cv_cuda_finish(t->gpu) ? cv_seconds() - start : -1;
}

/* Trials have operands of their own, since the real ones may hold values that are still needed. */
static void conv_prepare(cv_library_call *call, int64_t rows)
{
    cv_cuda *gpu = call->gpu;
    const cv_window *w = call->call->attributes;
    bool is_timed = !gpu->settings.deterministic;
    size_t element = call->args.parts * sizeof(float);
    size_t sizes[] = {rows * cv_volume(w->in) * w->in_channels * element, conv_scratch_bytes(call->call, rows),
                      rows * cv_volume(w->out) * w->out_channels * element};
    trial t = {gpu};
    for (int i = 0; is_timed && i < 3; i++)
        t.data[i] = cv_cuda_alloc(&gpu->base, sizes[i], &gpu->error);
    cv_engine_request request = {call->call->op->primitive,
                                 w,
                                 call->args.parts,
                                 rows,
                                 !is_timed,
                                 gpu->settings.allows_tf32,
                                 CV_WORKSPACE_BYTES,
                                 gpu->cudnn,
                                 NULL,
                                 is_timed ? time_plan : NULL,
                                 &t};
    struct cv_library_plan *plan = call->plans[rows] =
        gpu->error.status ? NULL : cv_alloc(1, sizeof *plan, &gpu->error);
    cv_error err;
    if (plan && !cv_engine_choose(&plan->engine, &request, &err) && !gpu->error.status) {
        gpu->error = err;
        gpu->base.failed_layer = call->call->layer + 1;
    }
    for (int i = 0; i < 3; i++)
        cv_cuda_release(&gpu->base, t.data[i], sizes[i]);
    if (plan && rows == call->max_rows && gpu->base.note_choice)
        gpu->base.note_choice(gpu->base.chooser, call->call, plan->engine.name);
}

static void conv_run(const cv_library_call *call)
{
    static const char *const names[] = {"cudnn forward", "cudnn input gradient", "cudnn weight gradient"};
    cv_cuda *gpu = call->gpu;
    cv_call_args args = call->args;
    int64_t weights = cv_shape_count(weight_type(call->call)->shape);
    if (!is_weight_grad(call->call)) {
        cv_call_args expand = {
            .op = args.op, .in = {args.in[1]}, .out = {call->scratch}, .in_count = weights, .parts = args.parts};
        cv_cuda_launch(gpu, CV_KERNEL_EXPAND, cv_blocks_for(weights), 1, &expand);
    }
    for (int slice = 0; slice < call->slices && !gpu->error.status; slice++) {
        void *data[3];
        int64_t rows = cv_rows_of(call, slice);
        find_operands(call, slice, data);
        if (!rows)
            continue;

        cv_cuda_start_clock(gpu);
        cv_engine_execute(gpu->cudnn, call->plans[rows]->engine.plan, data, gpu->workspace, &gpu->error);
        cv_cuda_stop_clock(gpu, names[call->call->op->primitive - CV_OP_CONV]);
    }
    if (is_weight_grad(call->call)) {
        args.in[0] = call->scratch;
        cv_cuda_launch(gpu, CV_KERNEL_FOLD, cv_blocks_for(weights), call->slices, &args);
    } else if (args.in[2].data) {
        cv_cuda_launch(gpu, CV_KERNEL_BIAS, cv_blocks_for(call->max_rows * args.out_count * args.parts), call->slices,
                       &args);
    }
}

static void conv_drop(struct cv_library_plan *plan)
{
    cv_engine_drop(&plan->engine);
    free(plan);
}

const cv_library_ops cv_cudnn_ops = {conv_scratch_bytes, conv_prepare, conv_run, conv_drop};
