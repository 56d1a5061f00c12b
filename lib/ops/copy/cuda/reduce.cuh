/* Summing through a view, in the order of ops/copy/reduce_order.h. A *column* is one float of the result, and they are
 * counted through its rows. A block takes one chunk of a tile of columns. */
#ifndef CV_OPS_COPY_CUDA_REDUCE_CUH
#define CV_OPS_COPY_CUDA_REDUCE_CUH

#include "device/cuda/kernels/sums.cuh"
#include "ops/copy/cuda/views.cuh"
#include "ops/copy/reduce_order.h"

enum { CV_REDUCE_TILE_FLOATS = 8192 };

typedef struct {
    cv_row_counts rows;
    cv_place x, result, scratch, counters; /* the result is at the view's offset */
    cv_offsets row_step;
    int parts;
    bool is_partial, is_double;

    int columns, terms; /* for one row */
    int tile_columns, chunks;
    cv_cuts cuts;

    /* If the last axis is summed: */
    int line_floats, ways, chunk_terms;
    cv_divisor stretches;

    int kept_ndim, summed_ndim;
    cv_view_axis axes[CV_MAX_AXES]; /* the kept ones first; a summed last axis is left out */
} cv_reduce_args;

extern "C" const cv_cuda_kernel cv_reduce_cuda_kernel;

typedef struct {
    int first_column, end_column;
    int begin, end; /* terms */
} cv_reduce_item;

/* In floats. */
CV_DEVICE cv_offsets cv_locate_column(const cv_reduce_args &a, int column)
{
    const int part = column & (a.parts - 1);
    const cv_offsets element = cv_locate(a.axes, a.kept_ndim, a.row_step, column >> (a.parts - 1));
    return {element.dense * a.parts + part, element.strided * a.parts + part};
}

CV_DEVICE int cv_locate_term(const cv_reduce_args &a, int term)
{
    return cv_locate(a.axes + a.kept_ndim, a.summed_ndim, a.row_step, term).dense * a.parts;
}

/* The two that follow give the chunk's sum of column c of the tile to thread c. */

/* All the threads fetch the terms, so that the few that have a chain never wait for memory. */
CV_DEVICE double cv_sum_floats(const cv_reduce_args &a, cv_reduce_item item)
{
    __shared__ float tile[CV_REDUCE_TILE_FLOATS];
    const int within = cv_thread() % a.tile_columns;
    const int terms = item.end - item.begin;

    if (item.first_column + within < item.end_column) {
        const float *x = cv_floats_here(a.x) + cv_locate_column(a, item.first_column + within).dense;
        const int stride = CV_THREADS / a.tile_columns;
        for (int first = cv_thread() / a.tile_columns; first < terms; first += CV_LOADS_AT_ONCE * stride) {
            float loaded[CV_LOADS_AT_ONCE];
            CV_UNROLL
            for (int i = 0; i < CV_LOADS_AT_ONCE; i++)
                loaded[i] = first + i * stride < terms ? x[cv_locate_term(a, item.begin + first + i * stride)] : 0;

            CV_UNROLL
            for (int i = 0; i < CV_LOADS_AT_ONCE; i++)
                if (first + i * stride < terms)
                    tile[(first + i * stride) * a.tile_columns + within] = loaded[i];
        }
    }
    __syncthreads(); /* the terms are fetched */

    double chain = 0;
    for (int t = 0; item.first_column + cv_thread() < item.end_column && t < terms; t++)
        chain += tile[t * a.tile_columns + within];
    return chain;
}

/* Each stretch has `ways` threads. */
CV_DEVICE double cv_sum_stretches(const cv_reduce_args &a, cv_reduce_item item)
{
    __shared__ double of_stretches[CV_THREADS];
    const int way = cv_thread() % a.ways;
    const int slot = cv_thread() / a.ways;
    const int column = item.first_column + slot / a.chunk_terms * a.parts;
    int term = item.begin + slot % a.chunk_terms;

    double sum = 0;
    if (column < item.end_column && term < item.end) {
        const int start = cv_take_digit(&term, a.stretches) * CV_STRETCH_FLOATS;
        const float *line = cv_floats_here(a.x) + cv_locate_column(a, column).dense + cv_locate_term(a, term);
        for (int i = start + way; i < cv_least(a.line_floats, start + CV_STRETCH_FLOATS); i += CV_WAYS)
            sum += line[i];
    }

    sum = cv_join_ways(sum, a.ways, a.parts);
    if (way < a.parts)
        of_stretches[slot * a.parts + way] = sum;
    __syncthreads(); /* the stretches are summed */

    const int part = cv_thread() % a.parts;
    const int first = (cv_thread() - part) * a.chunk_terms + part;
    double chain = 0;
    for (int t = 0; item.first_column + cv_thread() < item.end_column && t < item.end - item.begin; t++)
        chain += of_stretches[first + t * a.parts];
    return chain;
}

CV_DEVICE void cv_store_sum(const cv_reduce_args &a, int column, double sum)
{
    const int at = cv_locate_column(a, column).strided;
    if (a.is_double)
        cv_doubles_here(a.result)[at] = sum;
    else
        cv_floats_here(a.result)[at] = (float)sum;
}

CV_DEVICE void cv_run_reduce(const cv_reduce_args &a)
{
    const int rows = cv_rows_here(a.rows);
    const int columns = a.is_partial ? a.columns : a.columns * rows;
    const int terms = a.is_partial ? a.terms * rows : a.terms;
    const int tiles = (columns + a.tile_columns - 1) / a.tile_columns;

    CV_EACH_BLOCK (index, tiles * a.chunks) {
        const int tile = index / a.chunks;
        const int chunk = index % a.chunks;
        const cv_reduce_item item = {
            .first_column = tile * a.tile_columns,
            .end_column = cv_least(columns, (tile + 1) * a.tile_columns),
            .begin = cv_chunk_begin(a.cuts, chunk),
            .end = cv_chunk_end(a.cuts, chunk, terms),
        };
        const int column = item.first_column + cv_thread();
        const bool has_column = column < item.end_column;

        __syncthreads(); /* the last item is done with the shared memory */
        double sum = a.ways ? cv_sum_stretches(a, item) : cv_sum_floats(a, item);

        if (a.chunks > 1) {
            double *of_chunks = cv_doubles_here(a.scratch) + column;
            if (has_column)
                of_chunks[(size_t)chunk * columns] = sum;
            if (!cv_is_last_to_finish(cv_counter_here(a.counters, tile), a.chunks))
                continue;
            if (has_column)
                sum = cv_add_chunks(of_chunks, columns, a.chunks);
        }
        if (has_column)
            cv_store_sum(a, column, sum);
    }
}

#endif
