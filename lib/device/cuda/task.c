/* Runs a segment: call by call over all the slices, with neighbouring elementwise calls in one kernel. When the same
 * row counts come twice running, the launches are captured as a CUDA graph, which then serves those counts. */
#include "device/cuda/cuda.h"

struct cv_plan {
    cv_cuda *gpu;
    cv_segment segment;
    int slices;
    size_t scratch_stride;      /* a slice's local values, and then room for any one call */
    cv_library_call *libraries; /* by call */
    int64_t *last_rows, *graph_rows;
    cudaGraphExec_t graph;
    unsigned graph_scratch_version;
    cv_arena arena;
};

static const cv_library_ops *library_for(const cv_call *call)
{
    switch (call->op->primitive) {
    case CV_OP_CONV:
    case CV_OP_CONV_INPUT_GRAD:
    case CV_OP_CONV_WEIGHT_GRAD:
        return &cv_cudnn_ops;
    case CV_OP_GEMM:
        return &cv_cublas_ops;
    case CV_OP_MATMUL:
        return &cv_cublas_batched_ops;
    case CV_OP_FFT:
        return &cv_cufft_ops;
    default:
        return NULL;
    }
}

static cv_place place_of(const cv_plan *task, const cv_operand *operand)
{
    if (!operand->data)
        return (cv_place){task->gpu->scratch + operand->local_offset, task->scratch_stride};
    return (cv_place){operand->data, operand->type.scope == CV_SHARED ? 0 : task->segment.slice_stride};
}

static cv_call_args args_of(const cv_plan *task, const cv_call *call)
{
    const cv_type *in = &call->in[0].type, *out = &call->out[0].type;
    cv_call_args args = {
        .rows = task->segment.per_slice ? task->gpu->rows : NULL,
        .op = cv_op_of(call),
        .in_count = cv_shape_count(in->shape),
        .out_count = cv_shape_count(out->shape),
        .parts = cv_dtype_parts(in->dtype),
        .in_is_shared = in->scope == CV_SHARED,
        .out_is_partial = out->scope == CV_PARTIAL,
        .out_is_double = out->dtype == CV_F64,
    };
    for (int i = 0; i < call->input_count; i++)
        args.in[i] = place_of(task, &call->in[i]);
    for (int i = 0; i < call->output_count; i++)
        args.out[i] = place_of(task, &call->out[i]);
    return args;
}

static cv_library_call *bind_library(const cv_plan *task, int index)
{
    cv_library_call *call = &task->libraries[index];
    call->args = args_of(task, call->call);
    call->scratch = (cv_place){task->gpu->scratch + task->segment.local_bytes, task->scratch_stride};
    return call;
}

static bool is_elementwise(const cv_call *call)
{
    return call->op->primitive == CV_OP_MAP || call->op->primitive == CV_OP_AFFINE;
}

/* Within a chain, a thread may meet only its own element of what another link writes. The memory plan reuses the place
 * of a value that is finished with, so two operands must be either the same array or apart. */
static bool clash(const cv_plan *task, const cv_operand *written, const cv_operand *other)
{
    const char *a = place_of(task, written).data, *b = place_of(task, other).data;
    size_t a_bytes = cv_type_bytes(&written->type) * (written->type.scope == CV_ROWS ? task->segment.tile_rows : 1);
    size_t b_bytes = cv_type_bytes(&other->type) * (other->type.scope == CV_ROWS ? task->segment.tile_rows : 1);
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes &&
           (a != b || a_bytes != b_bytes);
}

static bool can_join(const cv_plan *task, const cv_call *first, const cv_call *next)
{
    if (!is_elementwise(next) || cv_shape_count(next->out[0].type.shape) != cv_shape_count(first->out[0].type.shape))
        return false;
    if (next->out[0].type.scope != first->out[0].type.scope)
        return false;
    for (const cv_call *earlier = first; earlier < next; earlier++) {
        if (clash(task, next->out, earlier->out))
            return false;
        for (int i = 0; i < earlier->input_count; i++)
            if (clash(task, next->out, &earlier->in[i]))
                return false;
        for (int i = 0; i < next->input_count; i++)
            if (clash(task, earlier->out, &next->in[i]))
                return false;
    }
    return true;
}

/* Returns how many calls it took. */
static int launch_chain(const cv_plan *task, const cv_call *first, int most)
{
    bool has_rows = first->out[0].type.scope == CV_ROWS;
    cv_chain_args chain = {has_rows ? task->gpu->rows : NULL, cv_shape_count(first->out[0].type.shape)};
    for (const cv_call *call = first; chain.count < cv_min(most, CV_LONGEST_CHAIN) && can_join(task, first, call);
         call++) {
        cv_link *link = &chain.links[chain.count++];
        link->out = place_of(task, call->out);
        for (int i = 0; i < call->input_count; i++)
            link->in[i] = place_of(task, &call->in[i]);
        link->is_affine = call->op->primitive == CV_OP_AFFINE;
        link->is_complex = link->is_affine ? call->in[0].type.dtype == CV_C64 : cv_op_of(call).map.is_complex;
        if (link->is_affine) {
            link->channels = cv_op_of(call).lines.length / (link->is_complex ? 2 : 1);
            continue;
        }
        const cv_map_signature *signature = &cv_map_signatures[cv_op_of(call).map.function];
        link->map = cv_op_of(call).map;
        memcpy(link->slots, (cv_domain[]){signature->result, signature->inputs[0], signature->inputs[1]},
               sizeof link->slots);
    }
    cv_cuda_launch(task->gpu, CV_KERNEL_CHAIN, cv_blocks_for(chain.elements * task->segment.tile_rows), task->slices,
                   &chain);
    return chain.count;
}

static void launch_reduce(const cv_plan *task, const cv_call *call, cv_call_args *args)
{
    cv_cuda *gpu = task->gpu;
    int64_t reached = 1, rows = args->out_is_partial ? 1 : task->segment.tile_rows;
    for (int axis = 0; axis < args->op.view.ndim; axis++)
        reached *= args->op.view.stride[axis] ? args->op.view.size[axis] : 1;
    for (int slice = 0; reached < args->out_count && slice < task->slices; slice++)
        cv_cuda_check(
            gpu,
            cudaMemsetAsync(cv_place_of(args->out[0], slice), 0, rows * cv_type_bytes(&call->out[0].type), gpu->stream),
            "clear memory");
    if (reached == args->in_count && !args->out_is_partial)
        cv_cuda_launch(gpu, CV_KERNEL_SCATTER, cv_blocks_for(rows * reached), task->slices, args);
    else
        cv_cuda_launch(gpu, CV_KERNEL_REDUCE, cv_ceil_div(rows * reached * args->parts, CV_COLUMNS), task->slices,
                       args);
}

static void launch_own(const cv_plan *task, const cv_call *call)
{
    cv_cuda *gpu = task->gpu;
    cv_call_args args = args_of(task, call);
    int64_t rows = task->segment.tile_rows, blocks = cv_blocks_for(rows * args.out_count);
    switch (call->op->primitive) {
    case CV_OP_COPY:
        cv_cuda_launch(gpu, CV_KERNEL_COPY, blocks, task->slices, &args);
        break;
    case CV_OP_REDUCE:
        launch_reduce(task, call, &args);
        break;
    case CV_OP_POOL:
        cv_cuda_launch(gpu, CV_KERNEL_POOL, blocks * args.parts, task->slices, &args);
        break;
    case CV_OP_POOL_GRAD:
        cv_cuda_launch(gpu, CV_KERNEL_POOL_GRAD, blocks * args.parts, task->slices, &args);
        break;
    case CV_OP_MAX_POOL:
        cv_cuda_launch(gpu, CV_KERNEL_MAX_POOL, blocks, task->slices, &args);
        break;
    case CV_OP_MAX_POOL_GRAD:
        cv_cuda_launch(gpu, CV_KERNEL_MAX_POOL_GRAD, blocks, task->slices, &args);
        break;
    case CV_OP_MIX:
        cv_cuda_launch(gpu, CV_KERNEL_MIX, args.out_is_partial ? cv_blocks_for(args.out_count) : blocks, task->slices,
                       &args);
        break;
    case CV_OP_RESAMPLE:
    case CV_OP_SHIFT:
    case CV_OP_CONCAT:
        cv_cuda_launch(gpu, CV_KERNEL_ALONG, blocks * args.parts, task->slices, &args);
        break;
    case CV_OP_RANDOM:
        args.out_count *= cv_dtype_parts(call->out[0].type.dtype);
        cv_cuda_launch(gpu, CV_KERNEL_RANDOM, cv_blocks_for(rows * cv_ceil_div(args.out_count, 4)), task->slices,
                       &args);
        break;
    case CV_OP_STANDARDIZE:
    case CV_OP_STANDARDIZE_GRAD:
        cv_cuda_launch(gpu, CV_KERNEL_STANDARDIZE, rows * cv_op_of(call).groups.groups, task->slices, &args);
        break;
    case CV_OP_LOG_SOFTMAX:
    case CV_OP_ARGMAX:
        cv_cuda_launch(gpu, CV_KERNEL_CLASSES, cv_blocks_for(rows * cv_op_of(call).lines.lines), task->slices, &args);
        break;
    case CV_OP_MOMENTS:
    case CV_OP_CROSS_MOMENTS:
        cv_cuda_launch(gpu, CV_KERNEL_MOMENTS, cv_ceil_div(cv_op_of(call).lines.length, CV_COLUMNS), task->slices,
                       &args);
        break;
    case CV_OP_CHANNEL:
        cv_cuda_launch(gpu, CV_KERNEL_CHANNELS, cv_blocks_for(cv_op_of(call).channel.channels), 1, &args);
        break;
    default:
        cv_fail(&gpu->error, "the CUDA back end has no kernel for primitive %d", call->op->primitive);
    }
}

static void launch_all(const cv_plan *task)
{
    for (int i = 0, count = task->segment.call_count; i < count && !task->gpu->error.status; i++) {
        const cv_call *call = &task->segment.calls[i];
        if (is_elementwise(call))
            i += launch_chain(task, call, count - i) - 1;
        else if (library_for(call))
            library_for(call)->run(bind_library(task, i));
        else
            launch_own(task, call);
    }
}

static void prepare_libraries(const cv_plan *task, int64_t rows)
{
    for (int i = 0; rows && i < task->segment.call_count && !task->gpu->error.status; i++) {
        const cv_library_ops *library = library_for(&task->segment.calls[i]);
        if (library && library->prepare && !task->libraries[i].plans[rows])
            library->prepare(bind_library(task, i), rows);
    }
}

static bool lay_out(cv_plan *task, cv_error *err)
{
    cv_cuda *gpu = task->gpu;
    const cv_segment *segment = &task->segment;
    size_t most = 0;
    task->libraries = cv_arena_alloc(&task->arena, segment->call_count, sizeof *task->libraries, err);
    task->last_rows = cv_arena_alloc(&task->arena, task->slices, sizeof(int64_t), err);
    task->graph_rows = cv_arena_alloc(&task->arena, task->slices, sizeof(int64_t), err);
    if (!task->libraries || !task->last_rows || !task->graph_rows)
        return false;
    if (task->slices)
        task->last_rows[0] = -1; /* the first run is never a repeat */
    for (int i = 0; i < segment->call_count; i++) {
        const cv_library_ops *library = library_for(&segment->calls[i]);
        if (!library)
            continue;
        task->libraries[i] =
            (cv_library_call){gpu, &segment->calls[i], .slices = task->slices, .max_rows = segment->tile_rows};
        task->libraries[i].plans = cv_arena_alloc(&task->arena, segment->tile_rows + 1, sizeof(void *), err);
        if (!task->libraries[i].plans)
            return false;
        most = cv_max(most, library->scratch_bytes(&segment->calls[i], segment->tile_rows));
    }
    task->scratch_stride = segment->local_bytes + cv_round_up(most, CV_ALIGNMENT);
    size_t bytes = cv_max(1, task->scratch_stride * cv_max(task->slices, 1));
    if (bytes <= gpu->scratch_bytes)
        return true;
    cv_cuda_release(&gpu->base, gpu->scratch, gpu->scratch_bytes);
    gpu->scratch = cv_cuda_alloc(&gpu->base, bytes, err);
    gpu->scratch_bytes = bytes;
    gpu->scratch_version++;
    return gpu->scratch != NULL;
}

cv_plan *cv_cuda_plan(cv_backend *backend, const cv_segment *segment, cv_error *err)
{
    cv_plan *task = cv_alloc(1, sizeof *task, err);
    if (!task)
        return NULL;
    *task = (cv_plan){(cv_cuda *)backend, *segment, .slices = segment->per_slice ? segment->slices : 1};
    if (lay_out(task, err)) {
        /* Every rank plans the full slice, even one that has none, so that their choices can be compared. */
        prepare_libraries(task, segment->tile_rows);
        if (cv_cuda_status(backend, err))
            return task;
    }
    cv_cuda_drop(backend, task);
    return NULL;
}

void cv_cuda_drop(cv_backend *backend, cv_plan *task)
{
    if (!task)
        return;
    bool is_idle = cv_cuda_finish(task->gpu);
    if (is_idle && task->graph)
        cudaGraphExecDestroy(task->graph);
    for (int i = 0; is_idle && task->libraries && i < task->segment.call_count; i++)
        for (int64_t rows = 1; task->libraries[i].plans && rows <= task->segment.tile_rows; rows++)
            if (task->libraries[i].plans[rows])
                library_for(&task->segment.calls[i])->drop(task->libraries[i].plans[rows]);
    cv_arena_free(&task->arena);
    free(task);
}

static void capture(cv_plan *task)
{
    cv_cuda *gpu = task->gpu;
    cudaGraph_t graph = NULL;
    if (task->graph)
        cv_cuda_check(gpu, cudaGraphExecDestroy(task->graph), "free a graph");
    task->graph = NULL;
    if (!cv_cuda_check(gpu, cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal), "begin a graph"))
        return;
    launch_all(task);
    if (cv_cuda_check(gpu, cudaStreamEndCapture(gpu->stream, &graph), "capture a graph"))
        cv_cuda_check(gpu, cudaGraphInstantiate(&task->graph, graph, 0), "build a graph");
    if (graph)
        cudaGraphDestroy(graph);
    if (gpu->error.status)
        cv_error_append(&gpu->error, "; trainer.cuda_graphs=false runs without graphs");
    task->graph_scratch_version = gpu->scratch_version;
    memcpy(task->graph_rows, task->last_rows, task->slices * sizeof(int64_t));
}

bool cv_cuda_run(cv_backend *backend, cv_plan *task, const int64_t *rows, cv_error *err)
{
    static const int64_t one = 1;
    cv_cuda *gpu = task->gpu;
    size_t bytes = task->slices * sizeof(int64_t);
    if (!task->slices)
        return cv_cuda_status(backend, err);
    if (!task->segment.per_slice) {
        rows = &one;
    } else if (memcmp(gpu->host_rows, rows, bytes) != 0) {
        memcpy(gpu->host_rows, rows, bytes);
        cv_cuda_upload(backend, gpu->rows, rows, bytes);
    }
    gpu->has_run = true;
    bool is_repeat = memcmp(task->last_rows, rows, bytes) == 0;
    bool has_graph = task->graph && task->graph_scratch_version == gpu->scratch_version &&
                     memcmp(task->graph_rows, rows, bytes) == 0;
    memcpy(task->last_rows, rows, bytes);
    for (int slice = 0; !is_repeat && !has_graph && slice < task->slices; slice++)
        prepare_libraries(task, rows[slice]);
    bool may_use_graph = gpu->settings.uses_graphs && !gpu->base.kernel_times;
    if (is_repeat && !has_graph && may_use_graph && !gpu->error.status) {
        capture(task);
        has_graph = true;
    }
    if (!has_graph || !may_use_graph)
        launch_all(task);
    else if (!gpu->error.status)
        cv_cuda_check(gpu, cudaGraphLaunch(task->graph, gpu->stream), "launch a graph");
    return cv_cuda_status(backend, err);
}
