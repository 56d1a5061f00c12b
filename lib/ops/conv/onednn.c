/* Any convolution and its gradients, by oneDNN. A complex one is a real one on twice the channels, in which the
 * weight a + ib is the block [a -b; b a].
 *
 * Primitives are made for one thread, and for 1, 2, 4, ... rows. A tile is covered by the bits of its row count, so
 * a short batch needs no new primitive. */
#include "ops/conv/onednn.h"
#include "base/memory.h"
#include "ops/conv/onednn_compat.h"
#include "ops/conv/window.h"

#include <dlfcn.h>
#include <dnnl_debug.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SIZES = 7, MAX_ARGS = 5 };

/* A primitive, and for each thread the memory objects that it is called with. The last is the scratchpad. */
typedef struct {
    dnnl_primitive_desc_t pd;
    dnnl_primitive_t primitive;
    int arg_count;
    dnnl_exec_arg_t (*args)[MAX_ARGS];
} routine;

typedef struct {
    cv_planned_call *planned;
    cv_arena arena;
    cv_error *err;
    dnnl_engine_t engine;
    dnnl_primitive_attr_t attr;
    dnnl_stream_t *streams;
    int parts, size_count;
    routine sizes[MAX_SIZES], reorder;
    cv_layout plain, any, bias;
    cv_layout_ref chosen; /* the layout of the weight that the primitives prefer */
    size_t weight_bytes;  /* enough for either; the scratch holds one weight and then the scratchpad */
} convolution;

static void (*set_openmp_threads)(int);

/* OpenMP keeps its thread count for each calling thread. */
static void use_one_thread(void)
{
    if (set_openmp_threads)
        set_openmp_threads(1);
}

void cv_onednn_configure(int instruction_set, cv_library *library)
{
    /* Looked up and not linked, so that it is the runtime that oneDNN was built with, if any. */
    *(void **)&set_openmp_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    /* These override the environment variables that would otherwise change the arithmetic. */
    static const dnnl_cpu_isa_t limits[] = {dnnl_cpu_isa_sse41, dnnl_cpu_isa_avx2, dnnl_cpu_isa_avx512_core};
    dnnl_set_max_cpu_isa(limits[instruction_set]);
    dnnl_set_cpu_isa_hints(dnnl_cpu_isa_no_hints);
    dnnl_set_default_fpmath_mode(dnnl_fpmath_mode_strict);
    const dnnl_version_t *version = dnnl_version();
    library->name = "onednn";
    snprintf(library->version, sizeof library->version, "%d.%d.%d", version->major, version->minor, version->patch);
}

static bool check(convolution *conv, dnnl_status_t status, const char *action)
{
    return status == dnnl_success || cv_fail(conv->err, "oneDNN cannot %s: %s", action, dnnl_status2str(status));
}

static bool routine_make(convolution *conv, routine *r, const int *ids, int count)
{
    cv_planned_call *planned = conv->planned;
    r->args = cv_arena_alloc(&conv->arena, planned->threads, sizeof *r->args, conv->err);
    if (!r->args || !check(conv, dnnl_primitive_create(&r->primitive, r->pd), "make a primitive"))
        return false;
    r->arg_count = count + 1;
    for (int i = 0; i <= count; i++) {
        int id = i < count ? ids[i] : DNNL_ARG_SCRATCHPAD;
        cv_layout_ref layout = dnnl_primitive_desc_query_md(r->pd, dnnl_query_exec_arg_md, id);
        if (i == count)
            planned->scratch_bytes =
                cv_max(planned->scratch_bytes, conv->weight_bytes + dnnl_memory_desc_get_size(layout));
        for (int t = 0; t < planned->threads; t++) {
            r->args[t][i].arg = id;
            if (!check(conv, dnnl_memory_create(&r->args[t][i].memory, layout, conv->engine, NULL), "describe memory"))
                return false;
        }
    }
    return true;
}

static void routine_run(convolution *conv, const routine *r, const void *const *data, char *scratch, int thread)
{
    dnnl_exec_arg_t *args = r->args[thread];
    bool ok = true;
    use_one_thread();
    for (int i = 0; i < r->arg_count; i++) {
        void *handle = i + 1 < r->arg_count ? (void *)data[i] : scratch + conv->weight_bytes;
        ok = ok && dnnl_memory_set_data_handle(args[i].memory, handle) == dnnl_success;
    }
    if (!ok || dnnl_primitive_execute(r->primitive, conv->streams[thread], r->arg_count, args) != dnnl_success)
        conv->planned->failure = "oneDNN failed to run a convolution";
}

static void routine_drop(const routine *r, int threads)
{
    for (int t = 0; t < threads; t++)
        for (int i = 0; i < r->arg_count; i++)
            if (r->args[t][i].memory)
                dnnl_memory_destroy(r->args[t][i].memory);
    if (r->primitive)
        dnnl_primitive_destroy(r->primitive);
    if (r->pd)
        dnnl_primitive_desc_destroy(r->pd);
}

static bool describe_weights(convolution *conv)
{
    static const dnnl_format_tag_t row_major[] = {[3] = dnnl_abc, dnnl_abcd, dnnl_abcde, dnnl_abcdef};
    const cv_window *w = conv->planned->call->attributes;
    dnnl_dims_t dims, bias = {w->out_channels * conv->parts};
    int rank = 0;
    if (w->groups > 1)
        dims[rank++] = w->groups;
    dims[rank++] = w->out_channels / w->groups * conv->parts;
    dims[rank++] = w->in_channels / w->groups * conv->parts;
    for (int i = 3 - w->ndim; i < 3; i++)
        dims[rank++] = w->kernel[i];
    return check(conv, cv_layout_make(&conv->plain, rank, dims, row_major[rank]), "describe a weight") &&
           check(conv, cv_layout_make(&conv->any, rank, dims, dnnl_format_tag_any), "describe a weight") &&
           (conv->planned->call->input_count < 3 ||
            check(conv, cv_layout_make(&conv->bias, 1, bias, dnnl_a), "describe a bias"));
}

static bool describe_convolution(convolution *conv, int64_t rows, dnnl_primitive_desc_t *pd)
{
    static const dnnl_format_tag_t channels_last[] = {[1] = dnnl_nwc, dnnl_nhwc, dnnl_ndhwc};
    cv_op_kind kind = conv->planned->call->op->primitive;
    const cv_window *w = conv->planned->call->attributes;
    dnnl_dims_t in = {rows, w->in_channels * conv->parts}, out = {rows, w->out_channels * conv->parts};
    cv_conv_problem problem = {.weight = conv->any.ref, .bias = conv->bias.ref};
    for (int i = 0, axis = 3 - w->ndim; axis < 3; i++, axis++) {
        int64_t reach = (w->out[axis] - 1) * w->stride[axis] + (w->kernel[axis] - 1) * w->dilation[axis] + 1;
        in[2 + i] = w->in[axis];
        out[2 + i] = w->out[axis];
        problem.strides[i] = w->stride[axis];
        problem.gaps[i] = w->dilation[axis] - 1;
        problem.before[i] = w->pad[axis];
        problem.after[i] = cv_max(0, reach - w->in[axis] - w->pad[axis]);
    }
    cv_layout x = {0}, y = {0};
    dnnl_primitive_desc_t forward = NULL;
    dnnl_status_t status = cv_layout_make(&x, 2 + w->ndim, in, channels_last[w->ndim]);
    if (!status)
        status = cv_layout_make(&y, 2 + w->ndim, out, channels_last[w->ndim]);
    problem.x = x.ref;
    problem.y = y.ref;
    if (!status && kind != CV_OP_CONV)
        status = cv_conv_describe(&forward, CV_OP_CONV, &problem, conv->engine, conv->attr, NULL);
    if (conv->chosen)
        problem.weight = conv->chosen;
    if (!status)
        status = cv_conv_describe(pd, kind, &problem, conv->engine, conv->attr, forward);
    if (forward)
        dnnl_primitive_desc_destroy(forward);
    cv_layout_drop(&x);
    cv_layout_drop(&y);
    return check(conv, status, "plan a convolution");
}

static bool make_routines(convolution *conv)
{
    /* The rows that are read, the weight or its gradient, the other rows, and the bias. */
    static const int ids[][4] = {
        [CV_OP_CONV] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_BIAS},
        [CV_OP_CONV_INPUT_GRAD] = {DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_SRC},
        [CV_OP_CONV_WEIGHT_GRAD] = {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST},
    };
    cv_planned_call *planned = conv->planned;
    cv_op_kind kind = planned->call->op->primitive;
    while (conv->size_count < MAX_SIZES && (INT64_C(1) << conv->size_count) <= planned->tile_rows)
        conv->size_count++;
    for (int size = conv->size_count - 1; size >= 0; size--) {
        routine *r = &conv->sizes[size];
        if (!describe_convolution(conv, INT64_C(1) << size, &r->pd))
            return false;
        if (!conv->chosen)
            conv->chosen = dnnl_primitive_desc_query_md(r->pd, dnnl_query_exec_arg_md, ids[kind][1]);
        conv->weight_bytes = cv_round_up(dnnl_memory_desc_get_size(conv->chosen), CV_ALIGNMENT);
        if (!routine_make(conv, r, ids[kind], conv->bias.ref ? 4 : 3))
            return false;
    }
    bool unpacks = kind == CV_OP_CONV_WEIGHT_GRAD;
    *(unpacks ? &planned->carry_bytes : &planned->packed_bytes) = conv->weight_bytes;
    cv_layout_ref from = unpacks ? conv->chosen : conv->plain.ref, to = unpacks ? conv->plain.ref : conv->chosen;
    dnnl_status_t status =
        dnnl_reorder_primitive_desc_create(&conv->reorder.pd, from, conv->engine, to, conv->engine, conv->attr);
    return check(conv, status, "plan a reorder") &&
           routine_make(conv, &conv->reorder, (int[]){DNNL_ARG_FROM, DNNL_ARG_TO}, 2);
}

static bool onednn_plan(cv_planned_call *planned, cv_error *err)
{
    convolution *conv = planned->state = cv_alloc(1, sizeof *conv, err);
    if (!conv)
        return false;
    conv->planned = planned;
    conv->err = err;
    conv->parts = cv_dtype_parts(planned->call->in[0].type.dtype);
    conv->streams = cv_arena_alloc(&conv->arena, planned->threads, sizeof(dnnl_stream_t), err);
    use_one_thread();
    bool ok = conv->streams && check(conv, dnnl_engine_create(&conv->engine, dnnl_cpu, 0), "start") &&
              check(conv, dnnl_primitive_attr_create(&conv->attr), "start") &&
              check(conv, dnnl_primitive_attr_set_scratchpad_mode(conv->attr, dnnl_scratchpad_mode_user), "start");
    for (int t = 0; ok && t < planned->threads; t++)
        ok = check(conv, dnnl_stream_create(&conv->streams[t], conv->engine, dnnl_stream_default_flags), "start");
    return ok && describe_weights(conv) && make_routines(conv);
}

/* Between complex weights (out, in, taps) and real blocks (out, 2, in, 2, taps). Folding is the adjoint. */
static void convert_blocks(const cv_window *w, float *weights, float *blocks, bool folds)
{
    int64_t taps = cv_volume(w->kernel), inputs = w->in_channels / w->groups, row = 2 * inputs * taps;
    for (int64_t o = 0; o < w->out_channels; o++)
        for (int64_t i = 0; i < inputs; i++)
            for (int64_t t = 0; t < taps; t++, weights += 2) {
                float *top = blocks + 2 * o * row + 2 * i * taps + t, *bottom = top + row;
                if (folds) {
                    weights[0] = top[0] + bottom[taps];
                    weights[1] = bottom[0] - top[taps];
                } else {
                    top[0] = bottom[taps] = weights[0];
                    bottom[0] = weights[1];
                    top[taps] = -weights[1];
                }
            }
}

static void onednn_pack(cv_planned_call *planned, int part, void *scratch, int thread)
{
    convolution *conv = planned->state;
    float *weights = (float *)planned->call->in[1].data;
    if (conv->parts == 2)
        convert_blocks(planned->call->attributes, weights, scratch, false);
    routine_run(conv, &conv->reorder, (const void *[MAX_ARGS]){conv->parts == 2 ? scratch : weights, planned->packed},
                scratch, thread);
}

static void onednn_run(cv_planned_call *planned, const cv_tile *tile)
{
    convolution *conv = planned->state;
    const cv_call *call = planned->call;
    bool sums = call->op->primitive == CV_OP_CONV_WEIGHT_GRAD;
    const char *first = tile->in[0], *second = sums ? tile->in[1] : tile->out[0];
    size_t first_bytes = cv_type_bytes(&call->in[0].type),
           second_bytes = cv_type_bytes(sums ? &call->in[1].type : &call->out[0].type);
    float *total = tile->carry, *piece = tile->scratch;
    int size = conv->size_count - 1;
    for (int64_t row = 0; row < tile->rows; row += INT64_C(1) << size) {
        while (size > 0 && (INT64_C(1) << size) > tile->rows - row)
            size--;
        bool adds = sums && (row > 0 || !tile->first);
        const void *weight = !sums ? planned->packed : adds ? piece : total;
        const void *data[MAX_ARGS] = {first + row * first_bytes, weight, second + row * second_bytes, tile->in[2]};
        routine_run(conv, &conv->sizes[size], data, tile->scratch, tile->thread);
        for (size_t i = 0; adds && i < conv->weight_bytes / sizeof(float); i++)
            total[i] += piece[i];
    }
    if (!sums || !tile->last)
        return;
    routine_run(conv, &conv->reorder, (const void *[MAX_ARGS]){total, conv->parts == 2 ? piece : tile->out[0]},
                tile->scratch, tile->thread);
    if (conv->parts == 2)
        convert_blocks(call->attributes, tile->out[0], piece, true);
}

static void onednn_drop(cv_planned_call *planned)
{
    convolution *conv = planned->state;
    for (int size = 0; size < conv->size_count; size++)
        routine_drop(&conv->sizes[size], planned->threads);
    routine_drop(&conv->reorder, planned->threads);
    cv_layout_drop(&conv->plain);
    cv_layout_drop(&conv->any);
    cv_layout_drop(&conv->bias);
    for (int t = 0; conv->streams && t < planned->threads && conv->streams[t]; t++)
        dnnl_stream_destroy(conv->streams[t]);
    if (conv->attr)
        dnnl_primitive_attr_destroy(conv->attr);
    if (conv->engine)
        dnnl_engine_destroy(conv->engine);
    cv_arena_free(&conv->arena);
    free(conv);
}

/* It gives one gradient at a time. */
static bool onednn_accepts(const cv_call *call)
{
    return call->op->primitive != CV_OP_CONV_GRADS;
}

const cv_kernel cv_onednn_kernel = {
    .accepts = onednn_accepts,
    .plan = onednn_plan,
    .pack = onednn_pack,
    .run = onednn_run,
    .drop = onednn_drop,
};
