#include "ops/matmul/cuda/tiling.h"

#include <stdlib.h>

static int64_t count_of(const cv_cuda_call *call, const cv_product_index *index)
{
    return index->count * (index->is_for_each_row ? call->max_rows : 1);
}

/* Tiles */

typedef struct {
    int rows, columns;
} thread_block;

static thread_block thread_block_of(const cv_cuda_product *p, cv_tile_kind kind)
{
    if (kind == CV_WIDE_TILE)
        return (thread_block){CV_TALL_ROWS, p->form == CV_ONE_CHAIN ? CV_WIDE_REAL_COLUMNS : CV_WIDE_COMPLEX_COLUMNS};
    return (thread_block){kind == CV_TALL_TILE ? CV_TALL_ROWS : 1, 1};
}

static int64_t count_tiles(const cv_cuda_call *call, const cv_cuda_product *p, cv_tile_kind kind)
{
    const int64_t batches = count_of(call, &p->batches);
    const int64_t rows = count_of(call, &p->rows);
    const int64_t columns = count_of(call, &p->columns);
    if (kind == CV_THIN_TILE)
        return cv_blocks_for(batches * rows * columns);

    const thread_block each = thread_block_of(p, kind);
    return batches * cv_ceil_div(rows, CV_TILE_SIDE * each.rows) * cv_ceil_div(columns, CV_TILE_SIDE * each.columns);
}

/* The largest that the results fill, and that leaves a block for each multiprocessor. */
static cv_tile_kind choose_kind(const cv_cuda_call *call, const cv_cuda_product *p, int chunks)
{
    enum { FEWEST_COLUMNS = 4 };
    const bool batches_are_interleaved = p->batches.count > 1 && p->batches.outer.result == 1;
    if (p->columns.count < FEWEST_COLUMNS || batches_are_interleaved)
        return CV_THIN_TILE;
    if (count_of(call, &p->rows) <= CV_TILE_SIDE)
        return CV_SMALL_TILE;

    const int64_t enough_tiles = cv_ceil_div(call->multiprocessors, cv_max(1, (int64_t)chunks * call->slices));
    if (p->columns.count > CV_TILE_SIDE && count_tiles(call, p, CV_WIDE_TILE) >= enough_tiles)
        return CV_WIDE_TILE;
    return count_tiles(call, p, CV_TALL_TILE) >= enough_tiles ? CV_TALL_TILE : CV_SMALL_TILE;
}

/* Fetching */

enum { DIGITS = 2 + CV_IMAGE_AXES };

/* An index's digits as one factor sees them, fastest first, without those of size 1. */
typedef struct {
    int count;
    int size[DIGITS], step[DIGITS];
    bool begins_on_an_axis;
} digits;

static void add_digit(digits *list, int64_t size, cv_steps step, bool of_left)
{
    if (size > 1) {
        list->size[list->count] = (int)size;
        list->step[list->count++] = of_left ? step.left : step.right;
    }
}

static digits digits_of(const cv_cuda_call *call, const cv_product_index *index, bool of_left)
{
    digits list = {0};
    int64_t inside = index->inner.size.value;
    add_digit(&list, inside, index->inner.step, of_left);
    for (int axis = CV_IMAGE_AXES - 1; axis >= 0; axis--) {
        add_digit(&list, index->axes[axis].size.value, index->axes[axis].step, of_left);
        inside *= index->axes[axis].size.value;
    }

    list.begins_on_an_axis = list.count > 0 && index->inner.size.value == 1;
    add_digit(&list, count_of(call, index) / inside, index->outer, of_left);
    return list;
}

static int64_t first_step(const digits *list)
{
    return list->count > 0 ? abs(list->step[0]) : INT64_MAX;
}

static bool steps_are_multiples(const digits *list, int first, int width)
{
    for (int i = first; i < list->count; i++)
        if (list->step[i] % width != 0)
            return false;
    return true;
}

static cv_fetching choose_fetching(const cv_cuda_call *call, const cv_cuda_product *p, bool of_left)
{
    const cv_product_index *own_index = of_left ? &p->rows : &p->columns;
    const digits own = digits_of(call, own_index, of_left);
    const digits terms = digits_of(call, &p->terms, of_left);
    const digits batches = digits_of(call, &p->batches, of_left);
    cv_fetching fetching = {.is_along_terms = first_step(&terms) <= first_step(&own)};

    /* The elements in 16 bytes must be neighbours along that way, in one pixel and one chunk, in a slice of any size.
     */
    const int width = p->form == CV_ONE_CHAIN ? 4 : 2;
    const digits *along = fetching.is_along_terms ? &terms : &own;
    const int count_for_a_row = fetching.is_along_terms ? p->terms.count : own_index->count;
    const bool has_runs = along->count > 0 && along->step[0] == 1 && !along->begins_on_an_axis &&
                          along->size[0] % width == 0 && count_for_a_row % width == 0;

    const int origin = of_left ? p->origin.offset.left : p->origin.offset.right;
    const bool are_aligned = origin % width == 0 && steps_are_multiples(along, 1, width) &&
                             steps_are_multiples(fetching.is_along_terms ? &own : &terms, 0, width) &&
                             steps_are_multiples(&batches, 0, width);

    fetching.is_by_16_bytes = has_runs && are_aligned;
    return fetching;
}

cv_tiling cv_tiling_of(const cv_cuda_call *call, const cv_cuda_product *product)
{
    cv_tiling tiling = {
        .chunks = cv_count_chunks(product->chunking, count_of(call, &product->terms)),
        .left = choose_fetching(call, product, true),
        .right = choose_fetching(call, product, false),
    };
    tiling.kind = choose_kind(call, product, tiling.chunks);
    tiling.tiles = (int)count_tiles(call, product, tiling.kind);

    const thread_block each = thread_block_of(product, tiling.kind);
    tiling.split_floats = (size_t)CV_THREADS * each.rows * each.columns * (1 + product->form);

    /* Chunks get blocks of their own only if the tiles are too few, since their sums then take memory. */
    const double most_scratch_bytes = 1 << 30;
    const int64_t all_tiles = (int64_t)tiling.tiles * call->slices;
    const double scratch_bytes = (double)all_tiles * tiling.chunks * (double)(tiling.split_floats * sizeof(float));
    tiling.splits = all_tiles < 2 * call->multiprocessors && scratch_bytes <= most_scratch_bytes ? tiling.chunks : 1;
    return tiling;
}

/* Planning */

void cv_cuda_plan_product(cv_cuda_call *call, const cv_cuda_product *product)
{
    const cv_tiling tiling = cv_tiling_of(call, product);
    if (tiling.splits == 1)
        return;

    const size_t bytes = tiling.split_floats * sizeof(float) * tiling.tiles * tiling.splits;
    call->scratch_bytes = cv_max((int64_t)call->scratch_bytes, (int64_t)bytes);
    call->counter_count = cv_max(call->counter_count, tiling.tiles);
}
