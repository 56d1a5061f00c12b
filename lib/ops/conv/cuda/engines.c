#include "ops/conv/cuda/engines.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { DECLARED_ALIGNMENT = 16, MOST_KNOBS = 32, MOST_TIMED = 8 };

/* After the first failure, every step does nothing. */
typedef struct {
    cv_engine *engine;
    const cv_engine_request *request;
    cv_error *err;
    bool ok;
} builder;

static bool check(builder *b, cudnnStatus_t status, const char *action)
{
    if (!b->ok || status == CUDNN_STATUS_SUCCESS)
        return b->ok;
    char detail[1024] = "";
    cudnnGetLastErrorString(detail, sizeof detail);
    b->ok = cv_fail(b->err, "cuDNN cannot %s: %s %s", action, cudnnGetErrorString(status), detail);
    return false;
}

static cudnnBackendDescriptor_t create(builder *b, cudnnBackendDescriptorType_t type)
{
    cv_engine *engine = b->engine;
    cudnnBackendDescriptor_t *parts =
        b->ok ? cv_arena_grow(&engine->arena, engine->parts, engine->part_count, sizeof *parts, b->err) : NULL;
    b->ok = parts != NULL;
    if (!parts)
        return NULL;
    engine->parts = parts;
    return check(b, cudnnBackendCreateDescriptor(type, &parts[engine->part_count]), "make a descriptor")
               ? parts[engine->part_count++]
               : NULL;
}

static void set(builder *b, cudnnBackendDescriptor_t to, cudnnBackendAttributeName_t name,
                cudnnBackendAttributeType_t type, int64_t count, const void *values)
{
    if (b->ok)
        check(b, cudnnBackendSetAttribute(to, name, type, count, values), "set an attribute");
}

static void set_part(builder *b, cudnnBackendDescriptor_t to, cudnnBackendAttributeName_t name,
                     cudnnBackendDescriptor_t part)
{
    set(b, to, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &part);
}

static void set_handle(builder *b, cudnnBackendDescriptor_t to, cudnnBackendAttributeName_t name)
{
    set(b, to, name, CUDNN_TYPE_HANDLE, 1, &b->request->handle);
}

/* Returns how many values there are. */
static int64_t get(builder *b, cudnnBackendDescriptor_t from, cudnnBackendAttributeName_t name,
                   cudnnBackendAttributeType_t type, int64_t room, void *values)
{
    int64_t count = 0;
    return b->ok && check(b, cudnnBackendGetAttribute(from, name, type, room, &count, values), "read an attribute")
               ? count
               : 0;
}

static cudnnBackendDescriptor_t finalise(builder *b, cudnnBackendDescriptor_t descriptor, const char *action)
{
    if (b->ok)
        check(b, cudnnBackendFinalize(descriptor), action);
    return descriptor;
}

/* cuDNN has no one-dimensional convolution, so that is one of height 1. */
static int first_axis(const cv_window *w)
{
    return w->ndim == 3 ? 0 : 1;
}

/* Dimensions are always in the order N, C, spatial; only the strides say channels-last. */
static cudnnBackendDescriptor_t describe_tensor(builder *b, int64_t id, int64_t outer, int64_t channels,
                                                const int64_t sizes[3])
{
    int first = first_axis(b->request->window), rank = 5 - first;
    int64_t dims[5] = {outer, channels}, strides[5] = {0, 1}, stride = channels;
    for (int i = rank - 1; i >= 2; i--) {
        dims[i] = sizes[first + i - 2];
        strides[i] = stride;
        stride *= dims[i];
    }
    strides[0] = stride;
    cudnnBackendDescriptor_t tensor = create(b, CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    set(b, tensor, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &(cudnnDataType_t){CUDNN_DATA_FLOAT});
    set(b, tensor, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, rank, dims);
    set(b, tensor, CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, rank, strides);
    set(b, tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &id);
    set(b, tensor, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &(int64_t){DECLARED_ALIGNMENT});
    return finalise(b, tensor, "describe a tensor");
}

static cudnnBackendDescriptor_t describe_convolution(builder *b)
{
    const cv_window *w = b->request->window;
    int first = first_axis(w);
    int64_t rank = 3 - first, after[3];
    /* More engines take equal padding, and it serves wherever it gives the right size. */
    for (int i = 0; i < 3; i++) {
        int64_t reach = (w->kernel[i] - 1) * w->dilation[i] + 1, spare = w->in[i] + 2 * w->pad[i] - reach;
        after[i] = spare >= 0 && spare / w->stride[i] + 1 == w->out[i]
                       ? w->pad[i]
                       : (w->out[i] - 1) * w->stride[i] + reach - w->in[i] - w->pad[i];
    }
    cudnnBackendDescriptor_t conv = create(b, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    set(b, conv, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &(cudnnDataType_t){CUDNN_DATA_FLOAT});
    set(b, conv, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1,
        &(cudnnConvolutionMode_t){CUDNN_CROSS_CORRELATION});
    set(b, conv, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, &rank);
    set(b, conv, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, rank, w->pad + first);
    set(b, conv, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, rank, after + first);
    set(b, conv, CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, rank, w->dilation + first);
    set(b, conv, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, rank, w->stride + first);
    return finalise(b, conv, "describe a convolution");
}

static cudnnBackendDescriptor_t describe_graph(builder *b)
{
    static const struct {
        cudnnBackendDescriptorType_t type;
        cudnnBackendAttributeName_t x, filter, y, conv, alpha, beta;
    } operations[] = {
        {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
        {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
        {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
    };
    const cv_engine_request *r = b->request;
    const cv_window *w = r->window;
    _Static_assert(CV_OP_CONV_INPUT_GRAD == CV_OP_CONV + 1 && CV_OP_CONV_WEIGHT_GRAD == CV_OP_CONV + 2,
                   "the three convolutions are neighbours in ops/list.h");
    int which = (int)r->kind - CV_OP_CONV;
    cudnnBackendDescriptor_t operation = create(b, operations[which].type);
    set_part(b, operation, operations[which].x, describe_tensor(b, CV_X_ID, r->rows, w->in_channels * r->parts, w->in));
    /* cuDNN infers the groups from the filter's share of the input channels. */
    set_part(
        b, operation, operations[which].filter,
        describe_tensor(b, CV_FILTER_ID, w->out_channels * r->parts, w->in_channels / w->groups * r->parts, w->kernel));
    set_part(b, operation, operations[which].y,
             describe_tensor(b, CV_Y_ID, r->rows, w->out_channels * r->parts, w->out));
    set_part(b, operation, operations[which].conv, describe_convolution(b));
    set(b, operation, operations[which].alpha, CUDNN_TYPE_FLOAT, 1, &(float){1});
    set(b, operation, operations[which].beta, CUDNN_TYPE_FLOAT, 1, &(float){0});
    cudnnBackendDescriptor_t graph = create(b, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    set_part(b, graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, finalise(b, operation, "describe the operation"));
    if (!r->profile)
        set_handle(b, graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE);
    return finalise(b, graph, "describe the graph");
}

/* NULL with a handle. The graph and the plan then get that, as they do in NVIDIA's own front end, whose samples never
 * run a plan that was made from a device's properties alone. */
static cudnnBackendDescriptor_t describe_device(builder *b)
{
    const char *profile = b->request->profile;
    if (!profile)
        return NULL;

    cudnnBackendDescriptor_t device = create(b, CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
    set(b, device, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, (int64_t)strlen(profile), profile);
    return finalise(b, device, "describe the device");
}

static bool marks_a_transform(cudnnBackendNumericalNote_t note)
{
    return note == CUDNN_NUMERICAL_NOTE_WINOGRAD || note == CUDNN_NUMERICAL_NOTE_FFT;
}

/* TF32 engines carry only the tensor-core note, so that is the one to look for. */
static bool passes_filter(builder *b, cudnnBackendDescriptor_t engine, cv_engine *found)
{
    cudnnBackendNumericalNote_t numerical[CUDNN_NUMERICAL_NOTE_TYPE_COUNT] = {0};
    cudnnBackendBehaviorNote_t behaviour[CUDNN_BEHAVIOR_NOTE_TYPE_COUNT] = {0};
    bool passes = true;
    for (int64_t i = get(b, engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CV_COUNT(numerical),
                         numerical);
         i-- > 0;) {
        found->uses_tensor_cores |= numerical[i] == CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
        found->is_nondeterministic |= numerical[i] == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
        passes &= numerical[i] != CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS &&
                  numerical[i] != CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
        passes &= b->request->window->algorithm != CV_DIRECT_ALGORITHM || !marks_a_transform(numerical[i]);
    }
    for (int64_t i =
             get(b, engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, CV_COUNT(behaviour), behaviour);
         i-- > 0;)
        passes &= behaviour[i] != CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
    return passes && (b->request->allows_tf32 || !found->uses_tensor_cores) &&
           (!b->request->deterministic || !found->is_nondeterministic);
}

static void name_engine(builder *b, cudnnBackendDescriptor_t config, cudnnBackendDescriptor_t engine, char *name,
                        size_t size)
{
    cudnnBackendDescriptor_t knobs[MOST_KNOBS];
    int64_t index = 0;
    get(b, engine, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1, &index);
    snprintf(name, size, "engine %" PRId64, index);
    for (int i = 0; i < MOST_KNOBS; i++)
        knobs[i] = create(b, CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR);
    int64_t count = get(b, config, CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_KNOBS, knobs);
    for (int64_t i = 0, value = 0; i < cv_min(count, MOST_KNOBS); i++) {
        cudnnBackendKnobType_t knob = 0;
        get(b, knobs[i], CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, 1, &knob);
        get(b, knobs[i], CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, CUDNN_TYPE_INT64, 1, &value);
        snprintf(name + strlen(name), size - strlen(name), " k%d=%" PRId64, (int)knob, value);
    }
}

void cv_engine_operand_bytes(const cv_engine_request *request, size_t bytes[3])
{
    const cv_window *w = request->window;
    const size_t element = request->parts * sizeof(float);
    bytes[0] = request->rows * cv_volume(w->in) * w->in_channels * element;
    bytes[1] = w->out_channels * (w->in_channels / w->groups) * cv_volume(w->kernel) * element * request->parts;
    bytes[2] = request->rows * cv_volume(w->out) * w->out_channels * element;
}

/* It follows from the shapes, and not from the free memory, because it bears on which engine is chosen. The usual
 * engines of full precision ask for one copy of the operands. */
static size_t workspace_limit(const cv_engine_request *request)
{
    enum { LEAST_BYTES = 256 << 20, COPIES = 4 };
    size_t bytes[3];
    cv_engine_operand_bytes(request, bytes);
    return LEAST_BYTES + COPIES * (bytes[0] + bytes[1] + bytes[2]);
}

/* A plan that does not finalise is no error: the heuristics list engines that turn out not to fit. */
static bool try_config(builder *b, cudnnBackendDescriptor_t config, cudnnBackendDescriptor_t device, cv_engine *found)
{
    cudnnBackendDescriptor_t engine = create(b, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    get(b, config, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine);
    if (!passes_filter(b, engine, found))
        return false;
    found->plan = create(b, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    set_part(b, found->plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config);
    if (device)
        set_part(b, found->plan, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, device);
    else
        set_handle(b, found->plan, CUDNN_ATTR_EXECUTION_PLAN_HANDLE);
    if (!b->ok || cudnnBackendFinalize(found->plan) != CUDNN_STATUS_SUCCESS)
        return false;
    int64_t workspace = 0;
    get(b, found->plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &workspace);
    name_engine(b, config, engine, found->name, sizeof found->name);
    found->workspace_bytes = workspace;

    const bool fits = found->workspace_bytes <= workspace_limit(b->request);
    if (!fits && !b->engine->plan)
        b->engine->is_a_last_resort = true;
    return b->ok && fits;
}

static void search(builder *b, cudnnBackendHeurMode_t mode, cudnnBackendDescriptor_t graph,
                   cudnnBackendDescriptor_t device)
{
    const cv_engine_request *r = b->request;
    cv_engine *best = b->engine;
    cudnnBackendDescriptor_t heuristics = create(b, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    set_part(b, heuristics, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
    set(b, heuristics, CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode);
    if (device)
        set_part(b, heuristics, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, device);
    if (!b->ok || cudnnBackendFinalize(heuristics) != CUDNN_STATUS_SUCCESS)
        return; /* the next mode may still know one */
    int64_t bound = get(b, heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, NULL);
    cudnnBackendDescriptor_t *configs = cv_arena_alloc(&best->arena, bound, sizeof *configs, b->err);
    b->ok = b->ok && configs;
    for (int64_t i = 0; configs && i < bound; i++)
        configs[i] = create(b, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count =
        bound ? get(b, heuristics, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, bound, configs) : 0;
    double fastest = 0;
    for (int64_t i = 0, left = r->time ? MOST_TIMED : 1; configs && b->ok && i < count && left; i++) {
        cv_engine found = {0};
        if (!try_config(b, configs[i], device, &found))
            continue;
        double seconds = r->time ? r->time(r->context, found.plan, found.workspace_bytes) : 0;
        left--;
        if (seconds < 0 || (best->plan && seconds >= fastest))
            continue;
        fastest = seconds;
        best->plan = found.plan;
        best->workspace_bytes = found.workspace_bytes;
        best->uses_tensor_cores = found.uses_tensor_cores;
        best->is_nondeterministic = found.is_nondeterministic;
        memcpy(best->name, found.name, sizeof best->name);
    }
}

bool cv_engine_choose(cv_engine *engine, const cv_engine_request *request, cv_error *err)
{
    builder b = {engine, request, err, true};
    *engine = (cv_engine){0};
    cudnnBackendDescriptor_t device = describe_device(&b), graph = describe_graph(&b);
    search(&b, CUDNN_HEUR_MODE_A, graph, device);
    if (!engine->plan) {
        engine->is_a_last_resort = true;
        search(&b, CUDNN_HEUR_MODE_FALLBACK, graph, device);
    }
    return b.ok &&
           (engine->plan ||
            cv_fail(err,
                    "cuDNN has no %s engine within %s of workspace; more trainer.slices would make the slices smaller",
                    request->deterministic ? "deterministic" : "usable",
                    cv_bytes_text((double)workspace_limit(request)).text));
}

void cv_engine_drop(cv_engine *engine)
{
    while (engine->part_count)
        cudnnBackendDestroyDescriptor(engine->parts[--engine->part_count]);
    cv_arena_free(&engine->arena);
}

bool cv_engine_execute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, void *const data[3], void *workspace,
                       cv_error *err)
{
    builder b = {.err = err, .ok = true};
    cudnnBackendDescriptor_t pack = NULL;
    check(&b, cudnnBackendCreateDescriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, &pack), "make a descriptor");
    set(&b, pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, 3, (int64_t[]){CV_X_ID, CV_FILTER_ID, CV_Y_ID});
    set(&b, pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, 3, data);
    set(&b, pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &workspace);
    finalise(&b, pack, "bind its operands");
    if (b.ok)
        check(&b, cudnnBackendExecute(handle, plan, pack), "run a convolution");
    if (pack)
        cudnnBackendDestroyDescriptor(pack);
    return b.ok;
}
