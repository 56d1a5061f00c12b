/* The kernels of product.h. A block has a tile of results, and goes through their terms in order.
 *
 * Indices are worked out once for the block, and not once for each element: its threads first locate the tile's rows
 * and columns, and then a term each. An element is at the sum of two such spots. */
#include "device/cuda/kernels/launch.cuh"
#include "device/cuda/kernels/sums.cuh"
#include "ops/matmul/cuda/multiply.h"
#include "ops/matmul/cuda/product_sums.cuh"
#include "ops/matmul/cuda/tiling.h"

enum {
    DEPTH = 16,  /* terms in shared memory at a time */
    PADDING = 4, /* floats after each of their lines, which spreads them over the banks */
};

struct product_args : cv_cuda_product {
    cv_row_counts slice_rows;
    cv_tiling tiling;
    cv_cuts cuts;
    cv_place scratch, counters;
};

/* Indices */

CV_DEVICE int count_here(const product_args &a, const cv_product_index &index)
{
    return index.is_for_each_row ? index.count * cv_rows_here(a.slice_rows) : index.count;
}

CV_DEVICE cv_steps stepped(cv_steps from, cv_steps step, int times)
{
    return {from.left + times * step.left, from.right + times * step.right, from.result + times * step.result};
}

CV_DEVICE cv_spot locate(const cv_product_index &index, int number, cv_spot from)
{
    from.offset = stepped(from.offset, index.inner.step, cv_take_digit(&number, index.inner.size));
    CV_UNROLL
    for (int axis = CV_IMAGE_AXES - 1; axis >= 0; axis--) {
        const int digit = cv_take_digit(&number, index.axes[axis].size);
        from.offset = stepped(from.offset, index.axes[axis].step, digit);
        from.at[axis] += digit * index.axes[axis].shift;
    }

    from.offset = stepped(from.offset, index.outer, number);
    return from;
}

CV_DEVICE bool is_in_image(const product_args &a, const cv_spot &row, const cv_spot &term)
{
    bool is_inside = true;
    CV_UNROLL
    for (int axis = 0; axis < CV_IMAGE_AXES; axis++)
        is_inside &= (unsigned)(row.at[axis] + term.at[axis]) < (unsigned)a.image_size[axis];
    return is_inside;
}

/* A thread's results */

template <cv_sum_form form, int count> struct results {
    cv_sums<form> of[count];
};

template <cv_sum_form form, int count> CV_DEVICE results<form, count> results_of(float value)
{
    results<form, count> all;
    CV_UNROLL
    for (int i = 0; i < count; i++)
        all.of[i] = cv_sums_of<form>(value);
    return all;
}

/* Of all the chunks, or of the one that is this block's split. `multiply` extends the chains by so many terms. */
template <cv_sum_form form, int count, typename Multiply>
CV_DEVICE results<form, count> sum_chunks(const product_args &a, int split, Multiply multiply)
{
    __shared__ cv_spot term_spots[CV_THREADS];
    const int terms = count_here(a, a.terms);
    const int end_chunk = a.tiling.splits == 1 ? a.tiling.chunks : split + 1;
    results<form, count> totals = results_of<form, count>(CV_EMPTY_TOTAL);

    for (int chunk = split; chunk < end_chunk && cv_chunk_begin(a.cuts, chunk) < terms; chunk++) {
        const int end = cv_chunk_end(a.cuts, chunk, terms);
        results<form, count> chains = results_of<form, count>(0);

        for (int begin = cv_chunk_begin(a.cuts, chunk); begin < end; begin += CV_THREADS) {
            __syncthreads(); /* the earlier terms are used */
            if (begin + cv_thread() < end)
                term_spots[threadIdx.x] = locate(a.terms, begin + cv_thread(), {});
            __syncthreads(); /* these are located */
            multiply(&chains, term_spots, cv_least(CV_THREADS, end - begin));
        }

        CV_UNROLL
        for (int i = 0; i < count; i++)
            cv_add_chunk(a, &totals.of[i], chains.of[i]);
    }
    return totals;
}

/* False in all of a tile's blocks but the one that gets its totals. */
template <cv_sum_form form, int count>
CV_DEVICE bool join_splits(const product_args &a, int tile, int split, results<form, count> *totals)
{
    constexpr int chains = cv_chain_count<form>;
    const size_t stride = a.tiling.split_floats;
    float *of_splits = cv_floats_here(a.scratch) + stride * tile * a.tiling.splits + threadIdx.x;

    CV_UNROLL
    for (int i = 0; i < count * chains; i++)
        of_splits[split * stride + i * CV_THREADS] = totals->of[i / chains].of[i % chains];
    if (!cv_is_last_to_finish(cv_counter_here(a.counters, tile), a.tiling.splits))
        return false;

    *totals = results_of<form, count>(CV_EMPTY_TOTAL);
    for (int chunk = 0; chunk < a.tiling.splits; chunk++) {
        CV_UNROLL
        for (int i = 0; i < count * chains; i++)
            totals->of[i / chains].of[i % chains] += __ldcg(of_splits + chunk * stride + i * CV_THREADS);
    }
    return true;
}

template <cv_sum_form form>
CV_DEVICE void store_result(const product_args &a, cv_sums<form> totals, int at, int bias_at)
{
    constexpr bool is_complex = form != CV_ONE_CHAIN;
    cv_complex y = count_here(a, a.terms) > 0 ? cv_value_of(a, totals) : cv_complex_of(0, 0);
    if (a.bias) {
        const cv_complex bias = cv_load_element(a.bias, bias_at, is_complex);
        y = cv_complex_of(y.re + bias.re, y.im + bias.im);
    }
    cv_store_element(cv_floats_here(a.result), at, is_complex, y);
}

/* Thin products: a thread fetches its own factors. Neighbours have neighbouring batches. */

template <cv_sum_form form> CV_KERNEL void thin_kernel(const __grid_constant__ product_args a)
{
    constexpr bool is_complex = form != CV_ONE_CHAIN;
    const float *__restrict__ left = cv_floats_here(a.left);
    const float *__restrict__ right = cv_floats_here(a.right);
    const int batches = count_here(a, a.batches);
    const int all_results = batches * count_here(a, a.rows) * a.columns.count;

    CV_EACH_BLOCK (index, (all_results + CV_THREADS - 1) / CV_THREADS * a.tiling.splits) {
        const int tile = index / a.tiling.splits;
        const int split = index % a.tiling.splits;
        const int result = tile * CV_THREADS + cv_thread();
        const int batch = result % batches;
        const int column = result / batches % a.columns.count;
        const int row = result < all_results ? result / batches / a.columns.count : 0;
        const cv_spot own = locate(a.rows, row, locate(a.columns, column, locate(a.batches, batch, a.origin)));

        auto totals = sum_chunks<form, 1>(a, split, [&](results<form, 1> *chains, const cv_spot *terms, int count) {
            for (int t = 0; result < all_results && t < count; t++) {
                cv_complex l = cv_complex_of(0, 0);
                if (is_in_image(a, own, terms[t]))
                    l = cv_load_element(left, own.offset.left + terms[t].offset.left, is_complex);
                const cv_complex r = cv_load_element(right, own.offset.right + terms[t].offset.right, is_complex);
                cv_add_term(chains->of, cv_planes_of<form>(a, true, l), cv_planes_of<form>(a, false, r));
            }
        });

        if (a.tiling.splits > 1 && !join_splits(a, tile, split, &totals))
            continue;
        if (result < all_results)
            store_result(a, totals.of[0], own.offset.result, batch * a.columns.count + column);
    }
}

/* Tiled products */

/* A tile's rows of the left factor, or its columns of the right one. A thread has `each` of them. */
template <cv_sum_form form, int each> struct alignas(16) factor_tile {
    static constexpr int side = CV_TILE_SIDE * each;
    float planes[cv_plane_count<form>][DEPTH][side + PADDING];
    cv_spot spots[side];
};

/* The terms of one step, and how many of the tile's rows or columns there are. */
typedef struct {
    const cv_spot *terms;
    int depth, own_count;
} step;

/* A step's factors go through registers, so that they are on their way while the step before is multiplied. */
template <cv_sum_form form, int each> struct fetched {
    static constexpr int parts = form == CV_ONE_CHAIN ? 1 : 2;
    static constexpr int in_16_bytes = 4 / parts;
    float at[parts * (each > in_16_bytes ? each : in_16_bytes)];
};

typedef struct {
    int term, own;
    bool is_there;
} tile_element;

/* Where a thread's load number `load` begins, if each takes `width` elements. */
template <int each, int width> CV_DEVICE tile_element element_of(cv_fetching how, step s, int load)
{
    constexpr int side = CV_TILE_SIDE * each;
    const int first = (load * CV_THREADS + cv_thread()) * width;
    const int term = how.is_along_terms ? first % DEPTH : first / side;
    const int own = how.is_along_terms ? first / DEPTH : first % side;
    return {term, own, term < s.depth && own < s.own_count};
}

template <bool is_left, int width, cv_sum_form form, int each>
CV_DEVICE void load_by(const product_args &a, const factor_tile<form, each> &tile, step s, fetched<form, each> *to)
{
    constexpr int parts = fetched<form, each>::parts;
    const float *__restrict__ factor = cv_floats_here(is_left ? a.left : a.right);

    CV_UNROLL
    for (int load = 0; load * width < each; load++) {
        const tile_element e = element_of<each, width>(is_left ? a.tiling.left : a.tiling.right, s, load);
        cv_floats<width *parts> floats = {};
        if (e.is_there && (!is_left || is_in_image(a, tile.spots[e.own], s.terms[e.term]))) {
            const cv_steps offset = stepped(tile.spots[e.own].offset, s.terms[e.term].offset, 1);
            floats = cv_load_floats<width * parts>(factor + (is_left ? offset.left : offset.right) * parts);
        }

        for (int i = 0; i < width * parts; i++)
            to->at[load * width * parts + i] = floats.at[i];
    }
}

template <bool is_left, int width, cv_sum_form form, int each>
CV_DEVICE void store_by(const product_args &a, const fetched<form, each> &from, step s, factor_tile<form, each> *tile)
{
    constexpr int parts = fetched<form, each>::parts;
    constexpr int loads = (each + width - 1) / width;
    const cv_fetching how = is_left ? a.tiling.left : a.tiling.right;

    CV_UNROLL
    for (int i = 0; i < loads * width; i++) {
        const tile_element e = element_of<each, width>(how, s, i / width);
        const int term = e.term + (how.is_along_terms ? i % width : 0);
        const int own = e.own + (how.is_along_terms ? 0 : i % width);

        const cv_complex z = cv_complex_of(from.at[i * parts], from.at[i * parts + parts - 1]);
        const cv_planes<form> planes = cv_planes_of<form>(a, is_left, z);
        for (int plane = 0; e.is_there && plane < cv_plane_count<form>; plane++)
            tile->planes[plane][term][own] = planes.of[plane];
    }
}

template <bool is_left, cv_sum_form form, int each>
CV_DEVICE fetched<form, each> load(const product_args &a, const factor_tile<form, each> &tile, step s)
{
    fetched<form, each> loaded = {};
    if (is_left ? a.tiling.left.is_by_16_bytes : a.tiling.right.is_by_16_bytes)
        load_by<is_left, fetched<form, each>::in_16_bytes>(a, tile, s, &loaded);
    else
        load_by<is_left, 1>(a, tile, s, &loaded);
    return loaded;
}

template <bool is_left, cv_sum_form form, int each>
CV_DEVICE void store(const product_args &a, const fetched<form, each> &loaded, step s, factor_tile<form, each> *tile)
{
    if (is_left ? a.tiling.left.is_by_16_bytes : a.tiling.right.is_by_16_bytes)
        store_by<is_left, fetched<form, each>::in_16_bytes>(a, loaded, s, tile);
    else
        store_by<is_left, 1>(a, loaded, s, tile);
}

/* One term's planes, of a thread's rows or columns. */
template <cv_sum_form form, int each>
CV_DEVICE void read_planes(const factor_tile<form, each> &tile, int term, int first, cv_planes<form> *planes)
{
    CV_UNROLL
    for (int plane = 0; plane < cv_plane_count<form>; plane++) {
        const cv_floats<each> floats = cv_load_floats<each>(&tile.planes[plane][term][first]);
        for (int i = 0; i < each; i++)
            planes[i].of[plane] = floats.at[i];
    }
}

template <cv_sum_form form, int rows, int columns>
CV_DEVICE void multiply_tiles(const factor_tile<form, rows> &left, const factor_tile<form, columns> &right, int terms,
                              results<form, rows * columns> *chains)
{
    for (int term = 0; term < terms; term++) {
        cv_planes<form> of_rows[rows];
        cv_planes<form> of_columns[columns];
        read_planes(left, term, cv_thread() / CV_TILE_SIDE * rows, of_rows);
        read_planes(right, term, cv_thread() % CV_TILE_SIDE * columns, of_columns);

        CV_UNROLL
        for (int i = 0; i < rows * columns; i++)
            cv_add_term(&chains->of[i], of_rows[i / columns], of_columns[i % columns]);
    }
}

typedef struct {
    int batch, first_row, first_column;
    int rows, columns; /* that there are */
} tile_place;

CV_DEVICE step step_at(const cv_spot *terms, int count, int first, int own_count)
{
    return {terms + first, cv_least(DEPTH, count - first), own_count};
}

template <cv_sum_form form, int rows, int columns>
CV_DEVICE void multiply_steps(const product_args &a, tile_place at, const cv_spot *terms, int count,
                              factor_tile<form, rows> *left, factor_tile<form, columns> *right,
                              results<form, rows * columns> *chains)
{
    auto of_left = load<true>(a, *left, step_at(terms, count, 0, at.rows));
    auto of_right = load<false>(a, *right, step_at(terms, count, 0, at.columns));

    for (int first = 0; first < count; first += DEPTH) {
        store<true>(a, of_left, step_at(terms, count, first, at.rows), left);
        store<false>(a, of_right, step_at(terms, count, first, at.columns), right);
        __syncthreads(); /* both factors are stored */

        of_left = load<true>(a, *left, step_at(terms, count, first + DEPTH, at.rows));
        of_right = load<false>(a, *right, step_at(terms, count, first + DEPTH, at.columns));
        multiply_tiles(*left, *right, cv_least(DEPTH, count - first), chains);
        __syncthreads(); /* and multiplied */
    }
}

template <cv_sum_form form, int rows, int columns>
CV_DEVICE void locate_tile(const product_args &a, tile_place at, factor_tile<form, rows> *left,
                           factor_tile<form, columns> *right)
{
    const cv_spot of_batch = locate(a.batches, at.batch, a.origin);
    const cv_spot only_in_right = {{.right = of_batch.offset.right}};

    __syncthreads(); /* the last tile is stored */
    if (cv_thread() < at.rows)
        left->spots[threadIdx.x] = locate(a.rows, at.first_row + cv_thread(), of_batch);
    if (cv_thread() < at.columns)
        right->spots[threadIdx.x] = locate(a.columns, at.first_column + cv_thread(), only_in_right);
    __syncthreads(); /* this one is located */
}

template <cv_sum_form form, int rows, int columns>
CV_LARGE_KERNEL(form == CV_FOUR_CHAINS && columns > 1 ? 1 : 2)
void tiled_kernel(const __grid_constant__ product_args a)
{
    __shared__ factor_tile<form, rows> left;
    __shared__ factor_tile<form, columns> right;
    const int all_rows = count_here(a, a.rows);
    const int tiles_down = (all_rows + left.side - 1) / left.side;
    const int tiles_across = (a.columns.count + right.side - 1) / right.side;

    CV_EACH_BLOCK (index, count_here(a, a.batches) * tiles_down * tiles_across * a.tiling.splits) {
        const int tile = index / a.tiling.splits;
        const int split = index % a.tiling.splits;
        tile_place at = {
            .batch = tile / tiles_across / tiles_down,
            .first_row = tile / tiles_across % tiles_down * left.side,
            .first_column = tile % tiles_across * right.side,
        };
        at.rows = cv_least(left.side, all_rows - at.first_row);
        at.columns = cv_least(right.side, a.columns.count - at.first_column);
        locate_tile(a, at, &left, &right);

        auto totals = sum_chunks<form, rows * columns>(a, split, [&](auto *chains, const cv_spot *terms, int count) {
            multiply_steps(a, at, terms, count, &left, &right, chains);
        });
        if (a.tiling.splits > 1 && !join_splits(a, tile, split, &totals))
            continue;

        CV_UNROLL
        for (int i = 0; i < rows * columns; i++) {
            const int row = cv_thread() / CV_TILE_SIDE * rows + i / columns;
            const int column = cv_thread() % CV_TILE_SIDE * columns + i % columns;
            if (row < at.rows && column < at.columns)
                store_result(a, totals.of[i], left.spots[row].offset.result + right.spots[column].offset.result,
                             at.batch * a.columns.count + at.first_column + column);
        }
    }
}

/* Launching */

template <cv_sum_form form>
static void launch_form(const char *name, const cv_cuda_call *call, const product_args &args)
{
    constexpr int wide = form == CV_ONE_CHAIN ? CV_WIDE_REAL_COLUMNS : CV_WIDE_COMPLEX_COLUMNS;
    const int64_t blocks = (int64_t)args.tiling.tiles * args.tiling.splits;

    switch (args.tiling.kind) {
    case CV_THIN_TILE:
        return cv_launch<thin_kernel<form>>(name, call, blocks, args);
    case CV_SMALL_TILE:
        return cv_launch<tiled_kernel<form, 1, 1>>(name, call, blocks, args);
    case CV_TALL_TILE:
        return cv_launch<tiled_kernel<form, CV_TALL_ROWS, 1>>(name, call, blocks, args);
    case CV_WIDE_TILE:
        return cv_launch<tiled_kernel<form, CV_TALL_ROWS, wide>>(name, call, blocks, args);
    }
}

void cv_cuda_multiply(const cv_cuda_call *call, const cv_cuda_product *product, const char *name)
{
    const product_args args = {
        *product,      call->operands.rows, cv_tiling_of(call, product), cv_cuts_of(product->chunking),
        call->scratch, call->counters,
    };

    switch (product->form) {
    case CV_ONE_CHAIN:
        return launch_form<CV_ONE_CHAIN>(name, call, args);
    case CV_TWO_CHAINS:
        return launch_form<CV_TWO_CHAINS>(name, call, args);
    case CV_THREE_CHAINS:
        return launch_form<CV_THREE_CHAINS>(name, call, args);
    case CV_FOUR_CHAINS:
        return launch_form<CV_FOUR_CHAINS>(name, call, args);
    }
}
