/* The launchers of elementwise calls: maps, affine maps, and the copies that repeat a bias or a constant. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/copy/cuda/copy.h"
#include "ops/lines.h"
#include "ops/list.h"
#include "ops/map/cuda/chain.cuh"

#include "ops/map/map.h"

static_assert(CV_MAP_COUNT <= UINT8_MAX);

CV_KERNEL void chain_kernel(const __grid_constant__ cv_chain_args a)
{
    cv_run_chain(a);
}

const cv_cuda_kernel cv_chain_cuda_kernel = {.address = CV_ADDRESS(chain_kernel), .name = "chain"};

/* Stages */

static void describe_map(cv_chain_stage *stage, const cv_cuda_call *call)
{
    const cv_map *map = cv_attributes_of<cv_map>(call);
    stage->kind = CV_MAP_STAGE;
    stage->function = map->function;
    stage->constant = map->constant;

    for (int input = 0; input < CV_STAGE_INPUTS; input++) {
        stage->in[input] = call->operands.in[input];
        stage->in_is_complex[input] = call->call->in[input].type.dtype == CV_C64;
    }
}

static void describe_affine(cv_chain_stage *stage, const cv_cuda_call *call)
{
    stage->kind = CV_AFFINE_STAGE;
    stage->table = (const float *)call->operands.in[1].data;
    stage->run = cv_divisor_of(1);
    stage->period = cv_divisor_of(cv_attributes_of<cv_lines>(call)->length / call->operands.parts);

    stage->in[0] = call->operands.in[0];
    stage->in[1] = call->operands.in[2];
    for (bool &is_complex : stage->in_is_complex)
        is_complex = stage->out_is_complex;
}

/* Whether it repeats a shared value that it reads along one axis at most. */
static bool is_a_repeat(const cv_cuda_call *call)
{
    const cv_view *view = cv_attributes_of<cv_view>(call);
    int moving_axes = 0;
    for (int axis = 0; axis < view->ndim; axis++) {
        if (view->stride[axis] != 0 && view->stride[axis] != 1)
            return false;
        moving_axes += view->stride[axis] == 1;
    }
    return moving_axes <= 1 && call->operands.in_is_shared && call->call->out[0].type.scope == CV_ROWS;
}

static void describe_repeat(cv_chain_stage *stage, const cv_cuda_call *call)
{
    const cv_view *view = cv_attributes_of<cv_view>(call);
    int64_t run = 1;
    int axis = view->ndim - 1;
    for (; axis >= 0 && view->stride[axis] == 0; axis--)
        run *= view->size[axis];

    stage->kind = CV_REPEAT_STAGE;
    stage->table = (const float *)call->operands.in[0].data + view->offset * call->operands.parts;
    stage->run = cv_divisor_of(run);
    stage->period = cv_divisor_of(axis < 0 ? 1 : view->size[axis]);
}

/* Chains */

/* Of the latest stage before `reader` that wrote this place, if that is recent. */
static int age_of(const cv_cuda_call *calls, int reader, cv_place place)
{
    for (int age = 1; age <= CV_RECENT_RESULTS && age <= reader; age++)
        if (calls[reader - age].operands.out[0].data == place.data)
            return age;
    return 0;
}

static bool is_read_only_while_recent(const cv_cuda_call *call, const cv_cuda_call *last_of_chain)
{
    const cv_operand *result = &call->call->out[0];
    const bool is_local = !result->data;
    return is_local && result->last_reader <= cv_min(last_of_chain->index, call->index + CV_RECENT_RESULTS);
}

static cv_chain_stage stage_of(const cv_cuda_call *calls, int count, int s)
{
    const cv_cuda_call *call = &calls[s];
    cv_chain_stage stage = {};
    stage.out_is_complex = call->call->out[0].type.dtype == CV_C64;
    if (!is_read_only_while_recent(call, &calls[count - 1]))
        stage.out = call->operands.out[0];

    if (call->call->op->primitive == CV_OP_MAP)
        describe_map(&stage, call);
    else if (call->call->op->primitive == CV_OP_AFFINE)
        describe_affine(&stage, call);
    else
        describe_repeat(&stage, call);

    for (int input = 0; input < CV_STAGE_INPUTS; input++)
        stage.ages[input] = age_of(calls, s, stage.in[input]);
    return stage;
}

static void launch_chain(const cv_cuda_call *calls, int count)
{
    const cv_cuda_call *first = &calls[0];
    const bool has_rows = first->call->out[0].type.scope == CV_ROWS;

    cv_chain_args chain = {
        .rows = has_rows ? first->operands.rows : cv_row_counts{},
        .elements = first->operands.out_count,
        .stage_count = count,
    };
    for (int s = 0; s < count; s++)
        chain.stages[s] = stage_of(calls, count, s);

    const int64_t pairs = cv_ceil_div((has_rows ? first->max_rows : 1) * chain.elements, 2);
    cv_cuda_launch(first->gpu, cv_chain_cuda_kernel, cv_blocks_for(pairs), first->slices, &chain,
                   offsetof(cv_chain_args, stages) + count * sizeof(cv_chain_stage));
}

/* Moves. A step ends by adding to each tensor's gradient, and storing each running average. These calls are of many
 * sizes, so they make no chain, but they can all go side by side. */

static bool is_a_move(const cv_cuda_call *call)
{
    const cv_call *given = call->call;
    const cv_map_function function = cv_attributes_of<cv_map>(call)->function;
    const bool adds_in_place = function == CV_MAP_ADD && given->out[0].data == given->in[0].data;
    return given->out[0].type.scope == CV_SHARED && (function == CV_MAP_IDENTITY || adds_in_place);
}

static void launch_move(const cv_cuda_call *call)
{
    const bool adds = cv_attributes_of<cv_map>(call)->function == CV_MAP_ADD;
    const cv_move move = {
        .to = call->operands.out[0].data,
        .from = call->operands.in[adds ? 1 : 0].data,
        .bytes = cv_type_bytes(&call->call->out[0].type),
        .kind = adds ? CV_ADD_FLOATS : CV_COPY,
    };
    cv_cuda_move(call->gpu, move);
}

extern "C" const cv_cuda_launcher cv_chain_launcher = {.launch_chain = launch_chain, .longest_chain = CV_LONGEST_CHAIN};

extern "C" const cv_cuda_launcher cv_map_launcher = {
    .accepts = is_a_move,
    .otherwise = &cv_chain_launcher,
    .launch = launch_move,
};

extern "C" const cv_cuda_launcher cv_repeat_launcher = {
    .accepts = is_a_repeat,
    .otherwise = &cv_copy_launcher,
    .launch_chain = launch_chain,
    .longest_chain = CV_LONGEST_CHAIN,
};
