/* Convolutions, by cuDNN. A complex one is a real one on twice the channels, so the weight is first expanded into a
 * real channels-last filter, and a filter's gradient is folded back. */
#include "ops/conv/cuda/cudnn.h"
#include "base/log.h"
#include "base/os/clock.h"
#include "device/cuda/libraries.h"
#include "device/cuda/memory.h"
#include "device/cuda/queue/backlog.h"
#include "device/cuda/status.h"
#include "ops/conv/cuda/engines.h"
#include "ops/conv/cuda/filter.h"
#include "ops/conv/cuda/winograd.h"

#include <stdlib.h>

static void *open_cudnn(cv_cuda *gpu)
{
    cudnnHandle_t handle = NULL;
    if (cv_cuda_check_library(gpu, cudnnCreate(&handle), "cuDNN", "start"))
        cv_cuda_check_library(gpu, cudnnSetStream(handle, gpu->main_stream), "cuDNN", "take a stream");
    return handle;
}

static void close_cudnn(void *handle)
{
    cudnnDestroy(handle);
}

static long cudnn_version(cv_cuda *gpu)
{
    return (long)cudnnGetVersion();
}

/* Turing is the oldest that cuDNN serves from its version 9.11. */
static int cudnn_oldest_architecture(void)
{
    enum { CUDNN_WITHOUT_VOLTA = 91100, TURING = 75, ANY = 0 };
    return cudnnGetVersion() >= CUDNN_WITHOUT_VOLTA ? TURING : ANY;
}

const cv_cuda_library cv_cudnn = {
    .name = "cudnn",
    .open = open_cudnn,
    .close = close_cudnn,
    .version = cudnn_version,
    .oldest_architecture = cudnn_oldest_architecture,
};

static bool is_weight_grad(const cv_call *call)
{
    return call->op->primitive == CV_OP_CONV_WEIGHT_GRAD;
}

static const cv_type *weight_type(const cv_call *call)
{
    return is_weight_grad(call) ? &call->out[0].type : &call->in[1].type;
}

static size_t filter_bytes(const cv_call *call)
{
    return cv_type_bytes(weight_type(call)) * cv_dtype_parts(weight_type(call)->dtype);
}

static bool goes_to_cudnn(const cv_cuda_call *call)
{
    const cv_window *w = call->call->attributes;
    const double pixels = (double)call->max_rows * (double)cv_volume(w->out);
    const double real_weights = (double)filter_bytes(call->call) / sizeof(float);
    return cv_cuda_prefers_library(call, pixels * real_weights >= CV_LIBRARY_MULTIPLY_ADDS);
}

static bool conv_plan(cv_cuda_call *call, cv_error *err)
{
    call->scratch_bytes = filter_bytes(call->call);
    return true;
}

/* x, the filter and y, or the gradients in their places. */
static void find_operands(const cv_cuda_call *call, int slice, void *data[3])
{
    const cv_cuda_operands *args = &call->operands;
    cv_op_kind kind = call->call->op->primitive;
    data[0] = cv_place_of(kind == CV_OP_CONV_INPUT_GRAD ? args->out[0] : args->in[0], slice);
    data[1] = cv_place_of(call->scratch, kind == CV_OP_CONV_WEIGHT_GRAD ? slice : 0);
    data[2] = cv_place_of(kind == CV_OP_CONV ? args->out[0] : args->in[kind == CV_OP_CONV_WEIGHT_GRAD], slice);
}

typedef struct {
    cv_cuda *gpu;
    cudnnHandle_t handle;
    void *data[3];
} trial;

static double time_runs(trial *t, cudnnBackendDescriptor_t plan, void *workspace)
{
    enum { REPEATS = 4 };
    cv_error ignored;
    double start = 0;
    for (int run = 0; run <= REPEATS; run++) {
        if (!cv_engine_execute(t->handle, plan, t->data, workspace, &ignored))
            return -1;
        if (run == 0 && cv_cuda_finish(t->gpu))
            start = cv_seconds();
    }
    return cv_cuda_finish(t->gpu) ? cv_seconds() - start : -1;
}

/* An engine whose workspace does not fit is passed over, since another's may. */
static double time_plan(void *context, cudnnBackendDescriptor_t plan, size_t workspace_bytes)
{
    trial *t = context;
    void *workspace = cv_cuda_alloc_if_it_fits(t->gpu, workspace_bytes);
    if (!workspace)
        return -1;

    const double seconds = time_runs(t, plan, workspace);
    cv_cuda_release(&t->gpu->base, workspace, workspace_bytes);
    return seconds;
}

/* Trials have operands of their own, since the real ones may hold values that are still needed. */
static bool choose_engine(const cv_cuda_call *call, int64_t rows, cv_engine *engine, cv_error *err)
{
    cv_cuda *gpu = call->gpu;
    trial t = {.gpu = gpu, .handle = call->handle};
    cv_engine_request request = {
        .kind = call->call->op->primitive,
        .window = call->call->attributes,
        .parts = call->operands.parts,
        .rows = rows,
        .deterministic = gpu->settings.deterministic,
        .allows_tf32 = gpu->settings.allows_tf32,
        .handle = call->handle,
        .time = gpu->settings.deterministic ? NULL : time_plan,
        .context = &t,
    };

    size_t sizes[3];
    cv_engine_operand_bytes(&request, sizes);
    for (int i = 0; request.time && i < 3; i++)
        t.data[i] = cv_cuda_alloc(&gpu->base, sizes[i], &gpu->error);

    const bool ok = cv_engine_choose(engine, &request, err);
    for (int i = 0; i < 3; i++)
        cv_cuda_release(&gpu->base, t.data[i], sizes[i]);
    return ok;
}

static void conv_prepare(cv_cuda_call *call, int64_t rows)
{
    cv_cuda *gpu = call->gpu;
    cv_engine *engine = call->plans[rows] = cv_alloc(1, sizeof *engine, &gpu->error);
    if (!engine)
        return;

    cv_error err;
    if (!choose_engine(call, rows, engine, &err)) {
        if (cv_cuda_has_its_memory(gpu)) {
            gpu->error = err;
            gpu->base.failed_layer = call->call->layer + 1;
        }
        return;
    }
    cv_cuda_reserve(gpu, &gpu->workspace, engine->workspace_bytes);

    if (rows < call->max_rows || !gpu->base.note_choice)
        return;
    gpu->base.note_choice(gpu->base.chooser, call->call, engine->name);
    if (engine->is_a_last_resort)
        cv_log("note: for a %s, cuDNN falls back on %s, which may be very slow; try more trainer.slices, or "
               "trainer.kernels=portable",
               call->call->op->name, engine->name);
}

static void conv_run(const cv_cuda_call *call)
{
    static const char *const names[] = {"cudnn forward", "cudnn input gradient", "cudnn weight gradient"};
    cv_cuda *gpu = call->gpu;
    if (!is_weight_grad(call->call))
        cv_cuda_expand_filter(call);
    for (int slice = 0; slice < call->slices && !gpu->error.status; slice++) {
        void *data[3];
        int64_t rows = cv_rows_of(call, slice);
        find_operands(call, slice, data);
        if (!rows)
            continue;

        const cv_engine *engine = call->plans[rows];
        cv_cuda_begin_library_call(gpu);
        cv_engine_execute(call->handle, engine->plan, data, call->workspace, &gpu->error);
        cv_cuda_end_library_call(gpu, names[call->call->op->primitive - CV_OP_CONV]);
    }
    if (is_weight_grad(call->call))
        cv_cuda_fold_filter(call);
    else if (call->operands.in[2].data)
        cv_cuda_add_bias(call);
}

static void conv_drop(void *engine)
{
    cv_engine_drop(engine);
    free(engine);
}

const cv_cuda_launcher cv_conv_launcher = {
    .accepts = goes_to_cudnn,
    .otherwise = &cv_winograd_launcher,
    .plan = conv_plan,
    .launch = conv_run,
    .library = &cv_cudnn,
    .prepare = conv_prepare,
    .drop = conv_drop,
};
