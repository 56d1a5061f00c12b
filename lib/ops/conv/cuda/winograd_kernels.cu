/* Winograd's convolution and its weight's gradient, each in one kernel, in the order of ../plain/winograd.c.
 *
 * Both are a matrix product at each point of a patch, and a block has a 16 x 16 tile of each. All 36 points would not
 * fit in a block, so it takes one line of 6 at a time, in steps of 16 terms:
 *
 *   1. Each thread takes one element of each factor to the line's points, and puts their planes in shared memory.
 *   2. Each of six warps multiplies the planes of one point.
 *
 * After the last step, each thread gets the six points of one result. So nothing that is transformed is ever written to
 * the device's memory, at the price of transforming it once for each tile that needs it. */
#include "device/cuda/kernels/sums.cuh"
#include "ops/conv/cuda/winograd.h"
#include "ops/conv/product_forms.h"
#include "ops/conv/winograd_transforms.h"

enum { TILE = CV_WINOGRAD_TILE, POINTS = CV_WINOGRAD_POINTS, TAPS = CV_WINOGRAD_TAPS, OUTPUTS = CV_WINOGRAD_OUTPUTS };
static_assert(TILE * TILE == CV_THREADS);

/* Patches */

/* One channel of one patch. */
typedef struct {
    int first; /* the element of that channel at the top left of its layer of the image, or -1 if there is none */
    int down, across; /* of the patch's corner */
} patch;

CV_DEVICE patch patch_of(const cv_winograd_args &a, const cv_winograd_image &side, int index, int channel)
{
    const cv_pixel corner = side.patch_corners[cv_take_digit(&index, a.patches)];
    const int in_view = cv_take_digit(&channel, side.image_channels);
    const cv_pixel view = side.view_corners[channel];

    const int deep = corner.deep + view.deep;
    const int sample = index;
    patch p = {.first = -1, .down = corner.down + view.down, .across = corner.across + view.across};
    if (deep >= 0 && deep < side.size.deep)
        p.first =
            (sample * side.size.deep + deep) * side.size.down * side.size.across * side.image_channels.value + in_view;
    return p;
}

/* -1 outside the image. */
CV_DEVICE int element_of(const cv_winograd_image &side, patch p, int row, int column)
{
    const int down = p.down + row * side.row_down;
    const int across = p.across + row * side.row_across + column * side.column_across;
    const bool is_inside = (unsigned)down < (unsigned)side.size.down && (unsigned)across < (unsigned)side.size.across;
    if (p.first < 0 || row >= side.rows || !is_inside)
        return -1;
    return p.first + (down * side.size.across + across) * side.image_channels.value;
}

CV_DEVICE cv_cvec load_number(const float *from, int element, bool conjugates)
{
    if (element < 0)
        return cv_cvec_zero();

    const cv_complex z = cv_load_element(from, element, true);
    return cv_cvec_of(z.re, conjugates ? -z.im : z.im);
}

CV_DEVICE void store_number(float *to, int element, cv_cvec z)
{
    if (element >= 0)
        cv_store_element(to, element, true, cv_complex_of(z.re, z.im));
}

/* The taps from one of the pass's channels to another. */
typedef struct {
    int first;
    const int *table;
} tap_set;

CV_DEVICE tap_set taps_between(const cv_winograd_args &a, int input, int output)
{
    const int image_input = cv_take_digit(&input, a.in.image_channels);
    const int image_output = cv_take_digit(&output, a.out.image_channels);
    return {
        .first = image_input * a.in.weight_step + image_output * a.out.weight_step,
        .table = a.tap_table + (input * a.out_views + output) * a.taps,
    };
}

/* -1 if there is no such tap. */
CV_DEVICE int element_of(tap_set taps, int row, int column)
{
    const int found = taps.table[row * TAPS + column];
    return found < 0 ? -1 : taps.first + found;
}

/* To the points */

typedef void transform(const cv_cvec *from, cv_cvec *to);

/* One line of the points of a square of numbers, which `load` gives by row and column. Each line has code of its own,
 * in which the compiler drops all that serves only the others. */
template <transform *apply, int width, typename Load>
CV_DEVICE void line_of_points(const cv_winograd_args &a, int line, Load load, cv_cvec *points)
{
    cv_cvec row[width] = {};
    if (a.lines == 1) {
        CV_UNROLL
        for (int x = 0; x < width; x++)
            row[x] = load(0, x);
    }

    CV_UNROLL
    for (int each_line = 0; each_line < POINTS; each_line++) {
        if (a.lines == 1 || each_line != line)
            continue;

        CV_UNROLL
        for (int x = 0; x < width; x++) {
            cv_cvec column[width];
            CV_UNROLL
            for (int y = 0; y < width; y++)
                column[y] = load(y, x);
            apply(column, points);
            row[x] = points[each_line];
        }
    }
    apply(row, points);
}

/* The products of one line */

/* By point and plane, by term, and by row or column of the tile. The padding spreads the terms over the banks. */
enum { PLANES = POINTS * CV_3M_PLANES, PADDED = TILE + 4 };

typedef struct {
    alignas(16) float left[PLANES][TILE][PADDED];
    alignas(16) float right[PLANES][TILE][TILE];
} factors;

CV_DEVICE void fetch_input(const cv_winograd_args &a, int line, int index, int channel, float *first_plane)
{
    const patch p = patch_of(a, a.in, index, channel);
    const float *__restrict__ image = cv_floats_here(a.in.image);
    const auto load = [&](int y, int x) { return load_number(image, element_of(a.in, p, y, x), false); };

    cv_cvec points[POINTS];
    line_of_points<cv_winograd_bt, CV_WINOGRAD_INPUTS>(a, line, load, points);
    CV_UNROLL
    for (int point = 0; point < POINTS; point++)
        cv_3m_store_left(first_plane + point * CV_3M_PLANES * TILE * PADDED, TILE * PADDED, points[point]);
}

CV_DEVICE void store_right(const cv_cvec *points, float *first_plane)
{
    CV_UNROLL
    for (int point = 0; point < POINTS; point++)
        cv_3m_store_right(first_plane + point * CV_3M_PLANES * TILE * TILE, TILE * TILE, points[point]);
}

CV_DEVICE void fetch_taps(const cv_winograd_args &a, int line, int input, int output, float *first_plane)
{
    const tap_set taps = taps_between(a, input, output);
    const float *__restrict__ weight = cv_floats_here(a.weight);
    const auto load = [&](int y, int x) { return load_number(weight, element_of(taps, y, x), a.conjugates_weight); };

    cv_cvec points[POINTS];
    line_of_points<cv_winograd_g, TAPS>(a, line, load, points);
    store_right(points, first_plane);
}

CV_DEVICE void fetch_conjugate_output(const cv_winograd_args &a, int line, int index, int channel, float *first_plane)
{
    const patch p = patch_of(a, a.out, index, channel);
    const float *__restrict__ image = cv_floats_here(a.out.image);
    const auto load = [&](int y, int x) { return load_number(image, element_of(a.out, p, y, x), true); };

    cv_cvec points[POINTS];
    line_of_points<cv_winograd_a, OUTPUTS>(a, line, load, points);
    store_right(points, first_plane);
}

/* A warp has a point, and each of its threads 4 x 2 results, in each plane. */
enum { WARP = 32, OWN_ROWS = 4, OWN_COLUMNS = 2 };

typedef struct {
    int first_plane, first_row, first_column;
    float chains[CV_3M_PLANES][OWN_ROWS][OWN_COLUMNS];
} share;

CV_DEVICE void multiply(const factors &f, int terms, share *own)
{
    for (int term = 0; term < terms; term++) {
        CV_UNROLL
        for (int plane = 0; plane < CV_3M_PLANES; plane++) {
            const auto left = cv_load_floats<OWN_ROWS>(&f.left[own->first_plane + plane][term][own->first_row]);
            const auto right = cv_load_floats<OWN_COLUMNS>(&f.right[own->first_plane + plane][term][own->first_column]);
            for (int row = 0; row < OWN_ROWS; row++)
                for (int column = 0; column < OWN_COLUMNS; column++)
                    own->chains[plane][row][column] =
                        fmaf(left.at[row], right.at[column], own->chains[plane][row][column]);
        }
    }
}

/* The sums take the place of the right factor, by row where that is by term. */
CV_DEVICE void hand_over(const share &own, factors *f)
{
    CV_UNROLL
    for (int plane = 0; plane < CV_3M_PLANES; plane++)
        for (int row = 0; row < OWN_ROWS; row++)
            for (int column = 0; column < OWN_COLUMNS; column++)
                f->right[own.first_plane + plane][own.first_row + row][own.first_column + column] =
                    own.chains[plane][row][column];
}

/* The row and the column of the tile that a thread ends with. */
CV_DEVICE int slow_index(void)
{
    return cv_thread() / TILE;
}

CV_DEVICE int fast_index(void)
{
    return cv_thread() % TILE;
}

/* `fetch` fills the factors with the step that begins at a term. */
template <typename Fetch> CV_DEVICE void sum_line(int begin, int end, Fetch fetch, cv_cvec *points)
{
    __shared__ factors f;
    const int lane = cv_thread() % WARP;
    const bool multiplies = cv_thread() < POINTS * WARP;
    share own = {
        .first_plane = cv_thread() / WARP * CV_3M_PLANES,
        .first_row = lane / (TILE / OWN_COLUMNS) * OWN_ROWS,
        .first_column = lane % (TILE / OWN_COLUMNS) * OWN_COLUMNS,
    };

    for (int first = begin; first < end; first += TILE) {
        __syncthreads(); /* the last step, or the last line, is read */
        fetch(first, &f);
        __syncthreads(); /* this step is fetched */
        if (multiplies)
            multiply(f, cv_least(TILE, end - first), &own);
    }

    __syncthreads(); /* the factors are used up */
    if (multiplies)
        hand_over(own, &f);
    __syncthreads(); /* the sums are handed over */

    CV_UNROLL
    for (int point = 0; point < POINTS; point++)
        points[point] = cv_3m_load_product(&f.right[point * CV_3M_PLANES][slow_index()][fast_index()], TILE * TILE);
}

/* From the lines of one column back down a patch. Lines that the patch lacks are 0. */
template <transform *apply>
CV_DEVICE void transform_back_down(const cv_winograd_args &a, const cv_cvec *lines, cv_cvec *rows)
{
    apply(lines, rows);
    if (a.lines == 1)
        rows[0] = lines[0];
}

CV_DEVICE int tiles_for(int count)
{
    return (count + TILE - 1) / TILE;
}

/* The convolution. A tile's rows are patches and its columns outputs, and the terms are inputs. */

CV_DEVICE void store_patch(const cv_winograd_args &a, const cv_cvec columns[OUTPUTS][POINTS], int index, int output)
{
    const patch p = patch_of(a, a.out, index, output);
    const cv_cvec bias = load_number(a.bias, a.bias ? output : -1, false);

    CV_UNROLL
    for (int x = 0; x < OUTPUTS; x++) {
        cv_cvec rows[OUTPUTS];
        transform_back_down<cv_winograd_at>(a, columns[x], rows);
        CV_UNROLL
        for (int y = 0; y < OUTPUTS; y++)
            store_number(cv_floats_here(a.out.image), element_of(a.out, p, y, x), cv_cvec_add(rows[y], bias));
    }
}

CV_KERNEL void winograd_kernel(const __grid_constant__ cv_winograd_args a)
{
    const int patches = cv_rows_here(a.slice_rows) * a.patches.value;
    const int tiles_across = tiles_for(a.out.channels);

    CV_EACH_BLOCK (tile, tiles_for(patches) * tiles_across) {
        const int index = tile / tiles_across * TILE + slow_index();
        const int output = tile % tiles_across * TILE + fast_index();
        cv_cvec columns[OUTPUTS][POINTS] = {};

        for (int line = 0; line < a.lines; line++) {
            const auto fetch = [&](int first, factors *f) {
                if (index < patches && first + fast_index() < a.in.channels)
                    fetch_input(a, line, index, first + fast_index(), &f->left[0][fast_index()][slow_index()]);
                if (output < a.out.channels && first + slow_index() < a.in.channels)
                    fetch_taps(a, line, first + slow_index(), output, &f->right[0][slow_index()][fast_index()]);
            };
            cv_cvec points[POINTS];
            sum_line(0, a.in.channels, fetch, points);

            /* Registers cannot be indexed, so this selects. */
            cv_cvec across[OUTPUTS];
            cv_winograd_at(points, across);
            CV_UNROLL
            for (int i = 0; i < OUTPUTS * POINTS; i++)
                if (i % POINTS == line)
                    columns[i / POINTS][i % POINTS] = across[i / POINTS];
        }

        if (index < patches && output < a.out.channels)
            store_patch(a, columns, index, output);
    }
}

/* The weight's gradient. A tile's rows are inputs and its columns outputs, and the terms are patches. Each line of each
 * chunk has a block, and the last of a tile's blocks takes each chunk's lines back to taps. */

CV_DEVICE float2 *line_in_scratch(const cv_winograd_args &a, int tile, int chunk, int line)
{
    const size_t index = ((size_t)tile * a.chunks + chunk) * a.lines + line;
    return (float2 *)(cv_floats_here(a.scratch) + index * CV_WINOGRAD_LINE_FLOATS) + threadIdx.x;
}

CV_DEVICE void add_chunk(const cv_winograd_args &a, int tile, int chunk, cv_cvec totals[TAPS][TAPS])
{
    CV_UNROLL
    for (int x = 0; x < TAPS; x++) {
        cv_cvec lines[POINTS];
        CV_UNROLL
        for (int line = 0; line < POINTS; line++) {
            const float2 sum =
                line < a.lines ? __ldcg(line_in_scratch(a, tile, chunk, line) + x * CV_THREADS) : float2{};
            lines[line] = cv_cvec_of(sum.x, sum.y);
        }

        cv_cvec rows[TAPS];
        transform_back_down<cv_winograd_gt>(a, lines, rows);
        for (int y = 0; y < TAPS; y++)
            totals[y][x] = cv_cvec_add(totals[y][x], rows[y]);
    }
}

CV_DEVICE void store_taps(const cv_winograd_args &a, int tile, int patches, int input, int output)
{
    const float start = patches > 0 ? CV_EMPTY_TOTAL : 0;
    cv_cvec totals[TAPS][TAPS];
    for (int i = 0; i < TAPS * TAPS; i++)
        totals[i / TAPS][i % TAPS] = cv_cvec_of(start, start);
    for (int chunk = 0; chunk < a.chunks && cv_chunk_begin(a.cuts, chunk) < patches; chunk++)
        add_chunk(a, tile, chunk, totals);

    const tap_set taps = taps_between(a, input, output);
    CV_UNROLL
    for (int i = 0; i < TAPS * TAPS; i++)
        if (i < a.taps)
            store_number(cv_floats_here(a.weight), element_of(taps, i / TAPS, i % TAPS), totals[i / TAPS][i % TAPS]);
}

CV_KERNEL void winograd_gradient_kernel(const __grid_constant__ cv_winograd_args a)
{
    const int patches = cv_rows_here(a.slice_rows) * a.patches.value;
    const int tiles_across = tiles_for(a.out.channels);
    const int tiles = tiles_for(a.in.channels) * tiles_across;

    CV_EACH_BLOCK (index, a.chunks * tiles * a.lines) {
        const int line = index % a.lines;
        const int tile = index / a.lines % tiles;
        const int chunk = index / a.lines / tiles;
        const int end = cv_chunk_end(a.cuts, chunk, patches);
        const int first_input = tile / tiles_across * TILE;
        const int output = tile % tiles_across * TILE + fast_index();

        const auto fetch = [&](int first, factors *f) {
            const int own_patch = first + slow_index();
            if (own_patch < end && first_input + fast_index() < a.in.channels)
                fetch_input(a, line, own_patch, first_input + fast_index(), &f->left[0][slow_index()][fast_index()]);
            if (own_patch < end && output < a.out.channels)
                fetch_conjugate_output(a, line, own_patch, output, &f->right[0][slow_index()][fast_index()]);
        };
        cv_cvec points[POINTS];
        sum_line(cv_chunk_begin(a.cuts, chunk), end, fetch, points);

        cv_cvec across[TAPS];
        cv_winograd_gt(points, across);
        for (int x = 0; x < TAPS; x++)
            line_in_scratch(a, tile, chunk, line)[x * CV_THREADS] = {across[x].re, across[x].im};

        const bool is_last = cv_is_last_to_finish(cv_counter_here(a.counters, tile), a.chunks * a.lines);
        if (is_last && first_input + slow_index() < a.in.channels && output < a.out.channels)
            store_taps(a, tile, patches, first_input + slow_index(), output);
    }
}

const cv_cuda_kernel cv_winograd_cuda_kernel = {.address = CV_ADDRESS(winograd_kernel), .name = "winograd"};
const cv_cuda_kernel cv_winograd_gradient_cuda_kernel = {
    .address = CV_ADDRESS(winograd_gradient_kernel),
    .name = "winograd weight gradient",
};
