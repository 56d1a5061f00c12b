/* Whitening within a sample, and its adjoint, in the order of plain/standardize.c. One kernel sums, one turns each
 * group's sums into coefficients, and one applies those.
 *
 * The sums are in *columns*, counted through all the groups of all the rows. A group has one for each float of a pixel
 * or, if it is in one piece, one for each part. */
#include "device/cuda/kernels/launch.cuh"
#include "device/cuda/kernels/sums.cuh"
#include "ops/norm/cuda/affine.cuh"
#include "ops/norm/group_formulas.h"
#include "ops/norm/moments.h"
#include "ops/norm/standardize.h"

/* The moments of x, and in the backward pass those of dy with x. */
enum { OF_X, OF_DY, KINDS };
enum { LINES = CV_NORM_LINES - CV_SUM_LINE, MOST_SUMS = KINDS * LINES };

struct group_args : cv_cuda_operands {
    int kinds;
    int pixels, groups, width;
    double eps;
    cv_divisor group_elements, pixel_groups, sample_pixels;

    int group_columns;
    size_t most_columns; /* from one of a column's sums to the next */
    int chunks, ways;
    cv_place coefficients, totals, counters; /* the chunks' sums follow the totals */
};

typedef struct {
    double of[MOST_SUMS];
} column_sums;

CV_DEVICE void add_float(const group_args &a, int at, column_sums *sums)
{
    const float *__restrict__ x = cv_floats_here(a.in[0]);
    const float own = x[at];
    const float partner = x[at ^ (a.parts - 1)];

    CV_UNROLL
    for (int kind = 0; kind < KINDS; kind++) {
        if (kind == a.kinds)
            break;
        const double left = kind == OF_X ? own : cv_floats_here(a.in[1])[at];
        sums->of[kind * LINES] += left;
        sums->of[kind * LINES + 1] += left * own;
        sums->of[kind * LINES + 2] += left * partner;
    }
}

CV_DEVICE void store_sums(const group_args &a, double *to, const column_sums &sums)
{
    CV_UNROLL
    for (int i = 0; i < MOST_SUMS; i++)
        if (i < a.kinds * LINES)
            to[i * a.most_columns] = sums.of[i];
}

/* Each group has `ways` threads. */
CV_KERNEL void sum_pieces_kernel(const __grid_constant__ group_args a)
{
    const int groups = cv_rows_here(a.rows) * a.groups;
    const int in_block = CV_THREADS / a.ways;
    const int way = cv_thread() % a.ways;

    CV_EACH_BLOCK (tile, (groups + in_block - 1) / in_block) {
        const int group = tile * in_block + cv_thread() / a.ways;
        column_sums sums = {};
        for (int j = way; group < groups && j < a.width; j += CV_WAYS)
            add_float(a, group * a.width + j, &sums);

        CV_UNROLL
        for (int i = 0; i < MOST_SUMS; i++)
            if (i < a.kinds * LINES)
                sums.of[i] = cv_join_ways(sums.of[i], a.ways, a.parts);
        if (group < groups && way < a.parts)
            store_sums(a, cv_doubles_here(a.totals) + group * a.parts + way, sums);
    }
}

/* A block takes one chunk of pixels, with a thread on each column. */
CV_KERNEL void sum_pixels_kernel(const __grid_constant__ group_args a)
{
    const int length = a.groups * a.width;
    const int columns = cv_rows_here(a.rows) * length;
    const size_t chunk_stride = a.kinds * LINES * a.most_columns;

    CV_EACH_BLOCK (index, (columns + CV_THREADS - 1) / CV_THREADS * a.chunks) {
        const int tile = index / a.chunks;
        const int chunk = index % a.chunks;
        const int column = tile * CV_THREADS + cv_thread();
        double *totals = cv_doubles_here(a.totals) + column;
        double *of_chunks = a.chunks == 1 ? totals : totals + chunk_stride;

        if (column < columns) {
            const int first = column / length * a.pixels * length + column % length;
            column_sums sums = {};
            for (int pixel = chunk * CV_MOMENTS_CHUNK; pixel < cv_least(a.pixels, (chunk + 1) * CV_MOMENTS_CHUNK);
                 pixel++)
                add_float(a, first + pixel * length, &sums);
            store_sums(a, of_chunks + chunk * chunk_stride, sums);
        }

        if (a.chunks == 1 || !cv_is_last_to_finish(cv_counter_here(a.counters, tile), a.chunks))
            continue;
        for (int i = 0; column < columns && i < a.kinds * LINES; i++)
            totals[i * a.most_columns] = cv_add_chunks(of_chunks + i * a.most_columns, chunk_stride, a.chunks);
    }
}

CV_DEVICE float *coefficients_of(const group_args &a, int group, int kind)
{
    return cv_floats_here(a.coefficients) + ((size_t)group * KINDS + kind) * CV_GROUP_NUMBERS;
}

template <int parts> CV_DEVICE void find_coefficients(const group_args &a, int group)
{
    double moments[KINDS][CV_GROUP_NUMBERS] = {};
    CV_UNROLL
    for (int i = 0; i < MOST_SUMS; i++) {
        const double *columns = cv_doubles_here(a.totals) + i * a.most_columns + group * a.group_columns;
        double *line = &moments[i / LINES][(CV_SUM_LINE + i % LINES) * parts];
        for (int j = 0; i < a.kinds * LINES && j < a.group_columns; j += parts)
            for (int part = 0; part < parts; part++)
                line[part] += columns[j + part];
    }
    for (int part = 0; part < parts; part++)
        moments[OF_X][CV_COUNT_LINE * parts + part] = a.pixels * a.group_elements.value;

    if (a.kinds == KINDS)
        cv_group_whiten_grad(parts == 2, a.eps, moments[OF_X], moments[OF_DY], coefficients_of(a, group, OF_X),
                             coefficients_of(a, group, OF_DY));
    else
        cv_group_whiten(parts == 2, a.eps, moments[OF_X], coefficients_of(a, group, OF_X));
}

/* A thread for each group. */
CV_KERNEL void coefficients_kernel(const __grid_constant__ group_args a)
{
    CV_EACH (group, cv_rows_here(a.rows) * a.groups) {
        if (a.parts == 2)
            find_coefficients<2>(a, group);
        else
            find_coefficients<1>(a, group);
    }
}

CV_DEVICE cv_complex mapped(const group_args &a, int group, int kind, int i)
{
    const bool is_complex = a.parts == 2;
    const cv_affine map = cv_load_affine(coefficients_of(a, group, kind), 0, 1, is_complex);
    return cv_apply_affine(map, cv_load_element(cv_floats_here(a.in[kind]), i, is_complex), is_complex);
}

/* A thread for each element. */
CV_KERNEL void apply_kernel(const __grid_constant__ group_args a)
{
    CV_EACH (i, cv_rows_here(a.rows) * a.out_count) {
        int pixel = cv_quotient(i, a.group_elements);
        const int group_in_row = cv_take_digit(&pixel, a.pixel_groups);
        const int group = cv_quotient(pixel, a.sample_pixels) * a.groups + group_in_row;

        cv_complex y = mapped(a, group, OF_X, i);
        if (a.kinds == KINDS)
            y = cv_formula_add(y, mapped(a, group, OF_DY, i), 0);
        cv_store_element(cv_floats_here(a.out[0]), i, a.parts == 2, y);
    }
}

static group_args group_args_of(const cv_cuda_call *call)
{
    const cv_groups *op = cv_attributes_of<cv_groups>(call);
    group_args args = {call->operands,  call->call->input_count, (int)op->pixels,
                       (int)op->groups, (int)op->width,          op->eps};
    args.group_elements = cv_divisor_of(op->width / args.parts);
    args.pixel_groups = cv_divisor_of(op->groups);
    args.sample_pixels = cv_divisor_of(op->pixels);

    args.group_columns = op->pixels == 1 ? args.parts : args.width;
    args.most_columns = call->max_rows * op->groups * args.group_columns;
    args.chunks = (int)cv_ceil_div(op->pixels, CV_MOMENTS_CHUNK);
    args.ways = cv_ways_for(op->width);
    return args;
}

static size_t coefficient_bytes(const cv_cuda_call *call)
{
    return call->max_rows * cv_attributes_of<cv_groups>(call)->groups * KINDS * CV_GROUP_NUMBERS * sizeof(float);
}

static bool plan(cv_cuda_call *call, cv_error *err)
{
    const group_args args = group_args_of(call);
    const size_t total_bytes = args.kinds * LINES * args.most_columns * sizeof(double);
    call->scratch_bytes = coefficient_bytes(call) + (args.chunks == 1 ? 1 : 1 + args.chunks) * total_bytes;
    call->counter_count = args.chunks == 1 ? 0 : cv_blocks_for((int64_t)args.most_columns);
    return true;
}

static void launch(const cv_cuda_call *call)
{
    group_args args = group_args_of(call);
    args.coefficients = call->scratch;
    args.totals = {call->scratch.data + coefficient_bytes(call), call->scratch.stride};
    args.counters = call->counters;

    const int64_t groups = call->max_rows * args.groups;
    if (args.pixels == 1)
        cv_launch<sum_pieces_kernel>("standardize", call, cv_blocks_for(groups * args.ways), args);
    else
        cv_launch<sum_pixels_kernel>("standardize", call, cv_blocks_for(groups * args.width) * args.chunks, args);
    cv_launch<coefficients_kernel>("standardize", call, cv_blocks_for(groups), args);
    cv_launch<apply_kernel>("standardize", call, cv_blocks_for_output(call), args);
}

extern "C" const cv_cuda_launcher cv_standardize_launcher = {.plan = plan, .launch = launch};
