/* The launchers of the copy through a view, and of its adjoint. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/copy/cuda/copy.h"
#include "ops/copy/cuda/reduce.cuh"

CV_KERNEL void copy_kernel(const __grid_constant__ cv_copy_args a)
{
    cv_run_copy(a);
}

CV_KERNEL void reduce_kernel(const __grid_constant__ cv_reduce_args a)
{
    cv_run_reduce(a);
}

const cv_cuda_kernel cv_copy_cuda_kernel = {.address = CV_ADDRESS(copy_kernel), .name = "copy"};
const cv_cuda_kernel cv_reduce_cuda_kernel = {.address = CV_ADDRESS(reduce_kernel), .name = "reduce"};

typedef enum { ALL_AXES, KEPT_AXES, SUMMED_BUT_THE_LAST } axis_group;

/* Returns how many there are. */
static int list_axes(const cv_view *view, axis_group group, cv_view_axis *axes)
{
    int count = 0;
    int64_t dense_step = 1;
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        const bool is_kept = view->stride[axis] != 0;
        const bool is_wanted = group == SUMMED_BUT_THE_LAST ? !is_kept && axis < view->ndim - 1 : is_kept;
        if (group == ALL_AXES || is_wanted)
            axes[count++] = {cv_divisor_of(view->size[axis]), {(int)dense_step, (int)view->stride[axis]}};
        dense_step *= view->size[axis];
    }
    return count;
}

static cv_place at_offset(cv_place place, const cv_view *view, const cv_type *type)
{
    return {place.data + view->offset * cv_dtype_size(type->dtype), place.stride};
}

/* Copying */

static void move_through(const cv_cuda_call *call, const cv_view *view, bool gathers, cv_place dense, cv_place strided)
{
    const cv_cuda_operands *operands = &call->operands;
    cv_copy_args args = {
        .rows = operands->rows,
        .dense = dense,
        .strided = at_offset(strided, view, &call->call->in[0].type),
        .row_step = {operands->in_count, operands->out_count},
        .is_complex = operands->parts == 2,
        .gathers = gathers,
    };
    if (gathers)
        args.row_step = {operands->out_count, operands->in_is_shared ? 0 : operands->in_count};
    args.ndim = list_axes(view, ALL_AXES, args.axes);

    const size_t used_bytes = offsetof(cv_copy_args, axes) + args.ndim * sizeof(cv_view_axis);
    cv_cuda_launch(call->gpu, cv_copy_cuda_kernel, cv_blocks_for(call->max_rows * args.row_step.dense), call->slices,
                   &args, used_bytes);
}

void cv_cuda_copy_view(const cv_cuda_call *call, const cv_view *view, cv_place from, cv_place to)
{
    move_through(call, view, true, to, from);
}

static void launch_copy(const cv_cuda_call *call)
{
    cv_cuda_copy_view(call, cv_attributes_of<cv_view>(call), call->operands.in[0], call->operands.out[0]);
}

/* Summing */

/* As many columns as fit in shared memory or, of stretches, as have threads. */
static void choose_tile(cv_reduce_args *args, const cv_reduce_order *order, int64_t most_terms)
{
    args->chunk_terms = (int)cv_min(order->chunking.size, most_terms);
    if (order->sums_lines) {
        args->ways = cv_ways_for(order->line_floats);
        args->tile_columns = CV_THREADS / args->ways / args->chunk_terms * args->parts;
        return;
    }

    args->tile_columns = CV_THREADS;
    while (args->tile_columns * args->chunk_terms > CV_REDUCE_TILE_FLOATS)
        args->tile_columns /= 2;
}

static cv_reduce_args reduce_args_of(const cv_cuda_call *call)
{
    const cv_view *view = cv_attributes_of<cv_view>(call);
    const cv_cuda_operands *operands = &call->operands;
    const cv_reduce_order order = cv_reduce_order_of(view, operands->parts);
    const int64_t most_terms = order.chunking.terms * (operands->out_is_partial ? call->max_rows : 1);

    cv_reduce_args args = {
        .rows = operands->rows,
        .x = operands->in[0],
        .scratch = call->scratch,
        .counters = call->counters,
        .row_step = {operands->in_count, operands->out_count},
        .parts = operands->parts,
        .is_partial = operands->out_is_partial,
        .is_double = operands->out_is_double,
        .columns = operands->parts,
        .terms = (int)order.chunking.terms,
        .chunks = cv_count_chunks(order.chunking, most_terms),
        .cuts = cv_cuts_of(order.chunking),
        .line_floats = (int)order.line_floats,
        .stretches = cv_divisor_of(order.stretches),
    };
    args.kept_ndim = list_axes(view, KEPT_AXES, args.axes);
    args.summed_ndim = list_axes(view, SUMMED_BUT_THE_LAST, args.axes + args.kept_ndim);
    for (int axis = 0; axis < args.kept_ndim; axis++)
        args.columns *= args.axes[axis].size.value;

    choose_tile(&args, &order, most_terms);
    return args;
}

static int64_t result_rows(const cv_cuda_call *call)
{
    return call->operands.out_is_partial ? 1 : call->max_rows;
}

static bool plan_reduce(cv_cuda_call *call, cv_error *err)
{
    const cv_reduce_args args = reduce_args_of(call);
    const int64_t columns = result_rows(call) * args.columns;
    if (args.chunks > 1) {
        call->scratch_bytes = args.chunks * columns * sizeof(double);
        call->counter_count = cv_ceil_div(columns, args.tile_columns);
    }
    return true;
}

static void launch_reduce(const cv_cuda_call *call)
{
    const cv_view *view = cv_attributes_of<cv_view>(call);
    const cv_cuda_operands *operands = &call->operands;
    const cv_type *type = &call->call->out[0].type;
    cv_reduce_args args = reduce_args_of(call);

    const bool leaves_gaps = args.columns < operands->out_count * operands->parts;
    if (leaves_gaps)
        cv_cuda_clear(call->gpu, operands->out[0], call->slices, result_rows(call) * cv_type_bytes(type));

    const bool sums_nothing = args.kept_ndim == view->ndim && !args.is_partial;
    if (sums_nothing) {
        move_through(call, view, false, operands->in[0], operands->out[0]);
        return;
    }

    args.result = at_offset(operands->out[0], view, type);
    const int64_t tiles = cv_ceil_div(result_rows(call) * args.columns, args.tile_columns);
    const int ndim = args.kept_ndim + args.summed_ndim;
    cv_cuda_launch(call->gpu, cv_reduce_cuda_kernel, tiles * args.chunks, call->slices, &args,
                   offsetof(cv_reduce_args, axes) + ndim * sizeof(cv_view_axis));
}

const cv_cuda_launcher cv_copy_launcher = {.launch = launch_copy};
extern "C" const cv_cuda_launcher cv_reduce_launcher = {.plan = plan_reduce, .launch = launch_reduce};
