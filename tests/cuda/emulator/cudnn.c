/* A stand-in for cuDNN's graph API. Descriptors record their attributes. The heuristics list, in this order, engines
 * that are nondeterministic, round to TF32, need compiling, need too much workspace, do not finalise, and are sound;
 * each misbehaves as its notes say. */
#include "base/base.h"
#include "cuda/emulator/emulator.h"

#include <cudnn.h>

enum { MOST_ATTRIBUTES = 8, MOST_VALUES = 5 };
enum { NOISY, ROUNDING, COMPILED, GREEDY, UNFIT, SOUND, ENGINES };

typedef struct descriptor {
    cudnnBackendDescriptorType_t type;
    bool is_final;
    int engine, count;
    struct {
        cudnnBackendAttributeName_t name;
        int64_t count;
        union {
            int64_t integers[MOST_VALUES];
            struct descriptor *parts[MOST_VALUES];
            void *pointers[MOST_VALUES];
            int choice;
        };
    } attributes[MOST_ATTRIBUTES];
} descriptor;

struct cudnnContext {
    cudaStream_t stream;
};

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle)
{
    static struct cudnnContext context;
    *handle = &context;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    return cudnnSetStream(handle, NULL);
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

size_t cudnnGetVersion(void)
{
    return setting("EMULATOR_CUDNN", 0, 0);
}

const char *cudnnGetErrorString(cudnnStatus_t status)
{
    return "an emulated error";
}

void cudnnGetLastErrorString(char *message, size_t size)
{
    *message = '\0';
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t *made)
{
    descriptor *d = calloc(1, sizeof *d);
    REQUIRE(d);
    d->type = type;
    *made = d;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t d)
{
    free(d);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t to, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void *values)
{
    descriptor *d = to;
    bool is_wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_BACKEND_DESCRIPTOR || type == CUDNN_TYPE_VOID_PTR ||
                   type == CUDNN_TYPE_HANDLE;
    REQUIRE(!d->is_final && d->count < MOST_ATTRIBUTES && count <= MOST_VALUES);
    REQUIRE(type != CUDNN_TYPE_BACKEND_DESCRIPTOR || (*(descriptor *const *)values)->is_final);
    d->attributes[d->count].name = name;
    d->attributes[d->count].count = count;
    memcpy(d->attributes[d->count++].integers, values, count * (is_wide ? 8 : 4));
    return CUDNN_STATUS_SUCCESS;
}

static int index_of(const descriptor *d, cudnnBackendAttributeName_t name)
{
    int i = 0;
    while (i < d->count && d->attributes[i].name != name)
        i++;
    REQUIRE(i < d->count); /* the attribute has been set */
    return i;
}
#define ATTRIBUTE(d, name) ((d)->attributes[index_of(d, name)])

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t given)
{
    descriptor *d = given;
    REQUIRE(!d->is_final && (d->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR || !is_capturing()));
    if (d->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
        d->engine = ATTRIBUTE(d, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).parts[0]->engine;
    d->is_final = d->engine != UNFIT;
    return d->is_final ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t from, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room, int64_t *count, void *values)
{
    const descriptor *d = from;
    descriptor **parts = values;
    REQUIRE(d->is_final);
    *count = 1;
    switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
        *count = room ? cv_min(room, ENGINES) : ENGINES + 1; /* the first count is only a bound */
        for (int i = 0; room && i < *count; i++) {
            *parts[i] = *d;
            parts[i]->engine = i;
        }
        break;
    case CUDNN_ATTR_ENGINECFG_ENGINE:
        *parts[0] = *d;
        break;
    case CUDNN_ATTR_ENGINE_GLOBAL_INDEX:
        *(int64_t *)values = d->engine;
        break;
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
        *count = d->engine <= ROUNDING;
        *(cudnnBackendNumericalNote_t *)values =
            d->engine == NOISY ? CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC : CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
        break;
    case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
        *count = d->engine == COMPILED;
        *(cudnnBackendBehaviorNote_t *)values = CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
        break;
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE:
        *(int64_t *)values = INT64_C(1) << (d->engine == GREEDY ? 40 : 12);
        break;
    default:
        REQUIRE(name == CUDNN_ATTR_ENGINECFG_KNOB_CHOICES);
        *count = 0;
    }
    return CUDNN_STATUS_SUCCESS;
}

/* With five axes: a two-dimensional one has depth 1. */
typedef struct {
    float *data;
    int64_t dim[5], stride[5], count;
} tensor;

typedef struct {
    tensor x, w, y;
    int64_t before[3], step[3], gap[3];
    int written, engine; /* which of y, x and w is the result */
} convolution;

static tensor bind(const descriptor *d, const descriptor *pack)
{
    tensor t = {NULL, {1, 1, 1, 1, 1}, {0}, 1};
    int64_t rank = ATTRIBUTE(d, CUDNN_ATTR_TENSOR_DIMENSIONS).count, extent = 1;
    for (int64_t i = 0; i < rank; i++) {
        int64_t axis = i < 2 ? i : i + 5 - rank;
        t.count *= t.dim[axis] = ATTRIBUTE(d, CUDNN_ATTR_TENSOR_DIMENSIONS).integers[i];
        t.stride[axis] = ATTRIBUTE(d, CUDNN_ATTR_TENSOR_STRIDES).integers[i];
        extent += (t.dim[axis] - 1) * t.stride[axis];
    }
    for (int i = 0; i < 3; i++)
        if (ATTRIBUTE(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS).integers[i] ==
            ATTRIBUTE(d, CUDNN_ATTR_TENSOR_UNIQUE_ID).integers[0])
            t.data = ATTRIBUTE(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).pointers[i];
    REQUIRE(rank >= 4 && extent == t.count && ATTRIBUTE(d, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT).integers[0] >= 16 &&
            is_device_range(t.data, extent * sizeof(float), 256));
    return t;
}

/* The offset of element `index` in the order N, C, D, H, W, and its coordinates. */
static int64_t locate(const tensor *t, int64_t index, int64_t at[5])
{
    int64_t offset = 0;
    for (int axis = 4; axis >= 0; index /= t->dim[axis--])
        offset += (at[axis] = index % t->dim[axis]) * t->stride[axis];
    return offset;
}

static bool convolve(void *data)
{
    static unsigned calls;
    const convolution *c = data;
    const tensor *all[] = {&c->y, &c->x, &c->w}, *result = all[c->written];
    double *sums = calloc(result->count, sizeof *sums);
    int64_t taps = c->w.count / c->w.dim[0], outputs_in_group = c->y.dim[1] / (c->x.dim[1] / c->w.dim[1]), out[5],
            tap[5], offsets[3];
    REQUIRE(sums);
    for (int64_t i = 0; i < c->y.count; i++) {
        offsets[0] = locate(&c->y, i, out);
        for (int64_t k = 0; k < taps; k++) {
            offsets[2] = locate(&c->w, out[1] * taps + k, tap);
            offsets[1] = out[0] * c->x.stride[0] + (out[1] / outputs_in_group * c->w.dim[1] + tap[1]) * c->x.stride[1];
            bool is_inside = true;
            for (int axis = 2; axis < 5; axis++) {
                int64_t place = out[axis] * c->step[axis - 2] + tap[axis] * c->gap[axis - 2] - c->before[axis - 2];
                is_inside = is_inside && place >= 0 && place < c->x.dim[axis];
                offsets[1] += place * c->x.stride[axis];
            }
            double term = is_inside;
            for (int factor = 0; is_inside && factor < 3; factor++)
                if (factor != c->written)
                    term *= c->engine == ROUNDING ? as_tf32(all[factor]->data[offsets[factor]])
                                                  : all[factor]->data[offsets[factor]];
            if (is_inside)
                sums[offsets[c->written]] += term;
        }
    }
    double noise = c->engine == NOISY ? 1e-7 * (calls++ % 7) : 0;
    for (int64_t i = 0; i < result->count; i++)
        result->data[i] = (float)(sums[i] * (1 + noise));
    free(sums);
    return true;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t given_plan,
                                  cudnnBackendDescriptor_t given_pack)
{
    static const cudnnBackendAttributeName_t names[][4] = {
        {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC},
        {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC},
        {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
         CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC},
    };
    const descriptor *plan = given_plan, *pack = given_pack,
                     *config = ATTRIBUTE(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).parts[0];
    const descriptor *graph = ATTRIBUTE(config, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).parts[0],
                     *op = ATTRIBUTE(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS).parts[0];
    REQUIRE(plan->is_final && pack->is_final && plan->engine != COMPILED && plan->engine != GREEDY);
    REQUIRE(ATTRIBUTE(plan, CUDNN_ATTR_EXECUTION_PLAN_HANDLE).pointers[0] == handle &&
            ATTRIBUTE(graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE).pointers[0] == handle);
    REQUIRE(is_device_range(ATTRIBUTE(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE).pointers[0], 1 << 12, 256));
    int which = op->type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR         ? 0
                : op->type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR ? 1
                                                                                           : 2;
    const descriptor *conv = ATTRIBUTE(op, names[which][3]).parts[0];
    convolution c = {bind(ATTRIBUTE(op, names[which][0]).parts[0], pack),
                     bind(ATTRIBUTE(op, names[which][1]).parts[0], pack),
                     bind(ATTRIBUTE(op, names[which][2]).parts[0], pack),
                     {0},
                     {1, 1, 1},
                     {1, 1, 1},
                     which,
                     plan->engine};
    for (int64_t rank = ATTRIBUTE(conv, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS).integers[0], i = 0, axis = 3 - rank;
         i < rank; i++, axis++) {
        c.before[axis] = ATTRIBUTE(conv, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS).integers[i];
        c.step[axis] = ATTRIBUTE(conv, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES).integers[i];
        c.gap[axis] = ATTRIBUTE(conv, CUDNN_ATTR_CONVOLUTION_DILATIONS).integers[i];
        int64_t padded =
            c.x.dim[2 + axis] + c.before[axis] + ATTRIBUTE(conv, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS).integers[i];
        REQUIRE(c.y.dim[2 + axis] == (padded - (c.w.dim[2 + axis] - 1) * c.gap[axis] - 1) / c.step[axis] + 1);
    }
    REQUIRE(ATTRIBUTE(conv, CUDNN_ATTR_CONVOLUTION_CONV_MODE).choice == CUDNN_CROSS_CORRELATION);
    REQUIRE(c.x.dim[0] == c.y.dim[0] && c.w.dim[0] == c.y.dim[1] && c.x.dim[1] % c.w.dim[1] == 0 &&
            c.x.data != c.y.data);
    enqueue(handle->stream, convolve, &c, sizeof c);
    return CUDNN_STATUS_SUCCESS;
}
