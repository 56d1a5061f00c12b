/* A stand-in for cuDNN's graph API. Descriptors record their attributes, and executing a plan reads them back. */
#include "base/common.h"
#include "cuda/emulator/convolution.h"
#include "cuda/emulator/counts.h"
#include "cuda/emulator/emulator.h"
#include "cuda/emulator/memory.h"
#include "cuda/emulator/queue.h"

#include <cudnn.h>
#include <stdlib.h>
#include <string.h>

/* The engines, in the order in which the heuristics list them. Each misbehaves as its notes say. */
enum {
    NOISY,    /* nondeterministic */
    ROUNDING, /* to TF32 */
    COMPILED, /* at run time */
    GREEDY,   /* for workspace, if asked to be; otherwise unfit */
    UNFIT,    /* its plan does not finalise */
    SOUND,
    ENGINES,
};

static const int64_t modest_workspace_bytes = INT64_C(1) << 12;

/* 0 if that engine is unfit. */
static int64_t greedy_workspace_bytes(void)
{
    if (setting_is("EMULATOR_ENGINES", "greedy"))
        return INT64_C(1) << 40;
    return setting_is("EMULATOR_ENGINES", "hungry") ? 200000000 : 0;
}

enum { MOST_ATTRIBUTES = 8, MOST_VALUES = 5 };

typedef struct descriptor descriptor;

typedef struct {
    cudnnBackendAttributeName_t name;
    int64_t count;
    union {
        int64_t integers[MOST_VALUES];
        descriptor *descriptors[MOST_VALUES];
        void *pointers[MOST_VALUES];
        int choice;
    };
} attribute;

struct descriptor {
    cudnnBackendDescriptorType_t type;
    bool is_final;
    int engine; /* of an engine, its configuration or its plan */
    int attribute_count;
    attribute attributes[MOST_ATTRIBUTES];
};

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
    handle->stream = NULL;
    return CUDNN_STATUS_SUCCESS;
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

/* Descriptors. */

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t *made)
{
    descriptor *d = zeroed(sizeof *d);
    d->type = type;
    *made = d;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t d)
{
    free(d);
    return CUDNN_STATUS_SUCCESS;
}

static size_t bytes_of_value(cudnnBackendAttributeType_t type)
{
    switch (type) {
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_BACKEND_DESCRIPTOR:
    case CUDNN_TYPE_VOID_PTR:
    case CUDNN_TYPE_HANDLE:
        return sizeof(int64_t);
    default: /* an enumeration or a float */
        return sizeof(int32_t);
    }
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t given, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void *values)
{
    descriptor *d = given;
    REQUIRE(!d->is_final);
    REQUIRE(d->attribute_count < MOST_ATTRIBUTES && count <= MOST_VALUES);

    attribute *added = &d->attributes[d->attribute_count++];
    added->name = name;
    added->count = count;
    memcpy(added->integers, values, count * bytes_of_value(type));

    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR)
        REQUIRE(added->descriptors[0]->is_final);
    return CUDNN_STATUS_SUCCESS;
}

static const attribute *attribute_of(const descriptor *d, cudnnBackendAttributeName_t name)
{
    for (int i = 0; i < d->attribute_count; i++)
        if (d->attributes[i].name == name)
            return &d->attributes[i];
    forbid("the attribute to have been set", __FILE__, __LINE__);
}

static int64_t integer_of(const descriptor *d, cudnnBackendAttributeName_t name, int64_t index)
{
    return attribute_of(d, name)->integers[index];
}

static void *pointer_of(const descriptor *d, cudnnBackendAttributeName_t name)
{
    return attribute_of(d, name)->pointers[0];
}

static const descriptor *descriptor_of(const descriptor *d, cudnnBackendAttributeName_t name)
{
    return attribute_of(d, name)->descriptors[0];
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t given)
{
    descriptor *d = given;
    REQUIRE(!d->is_final);
    REQUIRE(d->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR || !is_capturing());

    if (d->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
        d->engine = descriptor_of(d, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)->engine;
    if (d->engine == UNFIT || (d->engine == GREEDY && greedy_workspace_bytes() == 0))
        return CUDNN_STATUS_NOT_SUPPORTED;

    d->is_final = true;
    return CUDNN_STATUS_SUCCESS;
}

/* Each configuration is a copy of the heuristics' descriptor, so it knows the graph. Returns how many there are. */
static int64_t list_configurations(const descriptor *heuristics, int64_t room, descriptor **configurations)
{
    const attribute *mode = attribute_of(heuristics, CUDNN_ATTR_ENGINEHEUR_MODE);
    if (setting_is("EMULATOR_ENGINES", "fallbacks") && mode->choice != CUDNN_HEUR_MODE_FALLBACK)
        return 0;
    if (room == 0)
        return ENGINES + 1; /* asked only to count, cuDNN gives an upper bound */

    int64_t count = cv_min(room, ENGINES);
    for (int i = 0; i < count; i++) {
        *configurations[i] = *heuristics;
        configurations[i]->engine = i;
    }
    return count;
}

static int64_t list_numerical_notes(int engine, cudnnBackendNumericalNote_t *notes)
{
    switch (engine) {
    case NOISY:
        notes[0] = CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC;
        return 1;
    case ROUNDING:
        notes[0] = CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
        return 1;
    default:
        return 0;
    }
}

static int64_t list_behavior_notes(int engine, cudnnBackendBehaviorNote_t *notes)
{
    if (engine != COMPILED)
        return 0;

    notes[0] = CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
    return 1;
}

/* Returns how many values there are. */
static int64_t get_values(const descriptor *d, cudnnBackendAttributeName_t name, int64_t room, void *values)
{
    descriptor **descriptors = values;
    int64_t *integers = values;

    switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
        return list_configurations(d, room, descriptors);
    case CUDNN_ATTR_ENGINECFG_ENGINE:
        *descriptors[0] = *d;
        return 1;
    case CUDNN_ATTR_ENGINECFG_KNOB_CHOICES:
        return 0;
    case CUDNN_ATTR_ENGINE_GLOBAL_INDEX:
        integers[0] = d->engine;
        return 1;
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
        return list_numerical_notes(d->engine, values);
    case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
        return list_behavior_notes(d->engine, values);
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE:
        integers[0] = d->engine == GREEDY ? greedy_workspace_bytes() : modest_workspace_bytes;
        return 1;
    default:
        forbid("an attribute that the stand-in knows", __FILE__, __LINE__);
    }
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t given, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room, int64_t *count, void *values)
{
    const descriptor *d = given;
    REQUIRE(d->is_final);

    *count = get_values(d, name, room, values);
    return CUDNN_STATUS_SUCCESS;
}

/* Executing a plan. */

/* Each kind of operation has its own names for the same attributes. */
typedef struct {
    cudnnBackendDescriptorType_t type;
    operand_role result;
    cudnnBackendAttributeName_t operands[OPERANDS];
    cudnnBackendAttributeName_t window;
} operation_kind;

static const operation_kind operation_kinds[] = {
    {
        .type = CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
        .result = OUTPUT,
        .operands = {[INPUT] = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                     [FILTER] = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                     [OUTPUT] = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
        .window = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
    },
    {
        .type = CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
        .result = INPUT,
        .operands = {[INPUT] = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                     [FILTER] = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                     [OUTPUT] = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
        .window = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
    },
    {
        .type = CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
        .result = FILTER,
        .operands = {[INPUT] = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
                     [FILTER] = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
                     [OUTPUT] = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
        .window = CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
    },
};

static const operation_kind *kind_of(const descriptor *operation)
{
    for (int i = 0; i < CV_COUNT(operation_kinds); i++)
        if (operation_kinds[i].type == operation->type)
            return &operation_kinds[i];
    forbid("an operation that is a convolution", __FILE__, __LINE__);
}

/* The variant pack gives each tensor's memory, by its id. */
static float *find_data(const descriptor *pack, int64_t id)
{
    for (int i = 0; i < OPERANDS; i++)
        if (integer_of(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, i) == id)
            return attribute_of(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)->pointers[i];
    forbid("memory for every tensor", __FILE__, __LINE__);
}

static tensor read_tensor(const descriptor *d, const descriptor *pack)
{
    enum { FEWEST_AXES = 4, LEAST_ALIGNMENT = 16 };
    int64_t ndim = attribute_of(d, CUDNN_ATTR_TENSOR_DIMENSIONS)->count;
    REQUIRE(ndim >= FEWEST_AXES);
    REQUIRE(integer_of(d, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 0) >= LEAST_ALIGNMENT);

    tensor t = {.dim = {1, 1, 1, 1, 1}, .count = 1};
    int64_t extent = 1;
    for (int64_t i = 0; i < ndim; i++) {
        int64_t axis = i < FIRST_SPATIAL_AXIS ? i : i + TENSOR_AXES - ndim;
        t.dim[axis] = integer_of(d, CUDNN_ATTR_TENSOR_DIMENSIONS, i);
        t.stride[axis] = integer_of(d, CUDNN_ATTR_TENSOR_STRIDES, i);
        t.count *= t.dim[axis];
        extent += (t.dim[axis] - 1) * t.stride[axis];
    }
    REQUIRE(extent == t.count); /* it is dense */

    t.data = find_data(pack, integer_of(d, CUDNN_ATTR_TENSOR_UNIQUE_ID, 0));
    REQUIRE(is_device_range(t.data, extent * sizeof(float), DEVICE_ALIGNMENT));
    return t;
}

/* The operands must have been read. */
static void read_window(convolution *c, const descriptor *window)
{
    REQUIRE(attribute_of(window, CUDNN_ATTR_CONVOLUTION_CONV_MODE)->choice == CUDNN_CROSS_CORRELATION);

    int64_t ndim = integer_of(window, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 0);
    for (int64_t given = 0; given < ndim; given++) {
        int64_t i = given + SPATIAL_AXES - ndim;
        c->padding[i] = integer_of(window, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, given);
        c->stride[i] = integer_of(window, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, given);
        c->dilation[i] = integer_of(window, CUDNN_ATTR_CONVOLUTION_DILATIONS, given);

        int64_t axis = FIRST_SPATIAL_AXIS + i;
        int64_t padding_after = integer_of(window, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, given);
        int64_t padded = c->padding[i] + c->operands[INPUT].dim[axis] + padding_after;
        int64_t reach = (c->operands[FILTER].dim[axis] - 1) * c->dilation[i] + 1;
        REQUIRE(c->operands[OUTPUT].dim[axis] == (padded - reach) / c->stride[i] + 1);
    }
}

static convolution read_convolution(const descriptor *operation, const descriptor *pack)
{
    const operation_kind *kind = kind_of(operation);
    convolution c = {.result = kind->result, .stride = {1, 1, 1}, .dilation = {1, 1, 1}};
    for (int role = 0; role < OPERANDS; role++)
        c.operands[role] = read_tensor(descriptor_of(operation, kind->operands[role]), pack);
    read_window(&c, descriptor_of(operation, kind->window));

    const tensor *x = &c.operands[INPUT];
    const tensor *filter = &c.operands[FILTER];
    const tensor *y = &c.operands[OUTPUT];
    REQUIRE(x->dim[SAMPLE_AXIS] == y->dim[SAMPLE_AXIS]);
    REQUIRE(filter->dim[0] == y->dim[CHANNEL_AXIS]);
    REQUIRE(x->dim[CHANNEL_AXIS] % filter->dim[CHANNEL_AXIS] == 0);
    REQUIRE(x->data != y->data);
    return c;
}

static bool do_convolve(void *data)
{
    counts.library_calls++;
    if (is_idle())
        return true;

    convolve(data);
    return true;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t given_plan,
                                  cudnnBackendDescriptor_t given_pack)
{
    const descriptor *plan = given_plan;
    const descriptor *pack = given_pack;
    REQUIRE(plan->is_final && pack->is_final);
    REQUIRE(plan->engine != COMPILED && plan->engine != GREEDY);

    const descriptor *configuration = descriptor_of(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
    const descriptor *graph = descriptor_of(configuration, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
    const void *workspace = pointer_of(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
    REQUIRE(pointer_of(plan, CUDNN_ATTR_EXECUTION_PLAN_HANDLE) == handle);
    REQUIRE(pointer_of(graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE) == handle);
    REQUIRE(is_device_range(workspace, modest_workspace_bytes, DEVICE_ALIGNMENT));

    convolution c = read_convolution(descriptor_of(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS), pack);
    c.is_tf32 = plan->engine == ROUNDING;
    c.is_noisy = plan->engine == NOISY;
    count_host_call();
    enqueue(handle->stream, do_convolve, &c, sizeof c);
    return CUDNN_STATUS_SUCCESS;
}
