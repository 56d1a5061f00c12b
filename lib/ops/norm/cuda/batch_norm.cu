/* Batch normalisation's passes over the activations: its moments, and the primitives of ops/norm/fused.h. An affine map
 * that is not fused is a stage of a chain, in ops/map/cuda. */
#include "device/cuda/kernels/launch.cuh"
#include "device/cuda/kernels/sums.cuh"
#include "ops/list.h"
#include "ops/map/activations.h"
#include "ops/norm/channel_formulas.h"
#include "ops/norm/cuda/affine.cuh"
#include "ops/norm/fused.h"
#include "ops/norm/moments.h"

struct norm_args : cv_cuda_operands {
    int pixels; /* of a sample */
    cv_divisor channels;
    cv_map map; /* of a fused activation */
};

static norm_args norm_args_of(const cv_cuda_call *call)
{
    const int primitive = call->call->op->primitive;
    const bool activates = primitive == CV_OP_ACTIVATE || primitive == CV_OP_ACTIVATE_GRAD;
    const cv_activation op =
        activates ? *cv_attributes_of<cv_activation>(call) : cv_activation{.lines = *cv_attributes_of<cv_lines>(call)};

    return {call->operands, (int)op.lines.lines, cv_divisor_of(op.lines.length / call->operands.parts), op.map};
}

#define ACTIVATION_CASES(number, first, value, gradient) \
    case number:                                         \
        return value(z, first(z, dy, k), k);             \
    case number##_GRAD:                                  \
        return gradient(first(z, dy, k), dy, k);

/* The map, or its gradient, at z = affine(x). */
CV_DEVICE cv_complex activate(const cv_map &map, cv_affine affine, cv_complex x, cv_complex dy)
{
    const cv_complex z = cv_apply_affine(affine, x, true);
    const float k = map.constant;
    switch (map.function) {
        CV_ACTIVATIONS(ACTIVATION_CASES)
    default:
        return z;
    }
}

/* Elementwise passes: a thread for each two complex numbers */

template <bool is_affine_pair>
CV_DEVICE cv_complex fused_element(const norm_args &a, int i, cv_complex x, cv_complex other)
{
    const int channel = cv_remainder(i, a.channels);
    const cv_affine affine = cv_load_affine((const float *)a.in[1].data, channel, a.channels.value, true);
    if (!is_affine_pair)
        return activate(a.map, affine, x, other);

    const cv_affine of_other = cv_load_affine((const float *)a.in[3].data, channel, a.channels.value, true);
    return cv_formula_add(cv_apply_affine(affine, x, true), cv_apply_affine(of_other, other, true), 0);
}

template <bool is_affine_pair> CV_KERNEL void fused_kernel(const __grid_constant__ norm_args a)
{
    const int count = cv_rows_here(a.rows) * a.out_count;

    CV_EACH (i, (count + 1) / 2) {
        const cv_pair x = cv_load_pair(cv_floats_here(a.in[0]), i, count, true);
        const cv_pair other = a.in[2].data ? cv_load_pair(cv_floats_here(a.in[2]), i, count, true) : cv_pair{};
        const cv_pair y = {
            fused_element<is_affine_pair>(a, 2 * i, x.first, other.first),
            fused_element<is_affine_pair>(a, 2 * i + 1, x.second, other.second),
        };
        cv_store_pair(cv_floats_here(a.out[0]), i, count, true, y);
    }
}

template <bool is_affine_pair> static void launch_fused(const cv_cuda_call *call)
{
    const int64_t pairs = cv_ceil_div(call->max_rows * call->operands.out_count, 2);
    const char *name = is_affine_pair ? "affine pair" : "activate";
    cv_launch<fused_kernel<is_affine_pair>>(name, call, cv_blocks_for(pairs), norm_args_of(call));
}

/* Moments, in the order of ops/norm/moments.h. A block takes one chunk of a tile of channels, with a thread on each run
 * of each channel. */

enum {
    TILE_CHANNELS = 8,
    RUNS_AT_ONCE = CV_THREADS / TILE_CHANNELS,
    CHANNEL_SUMS = 2 * (CV_NORM_LINES - CV_SUM_LINE), /* by line and part; the count needs no sum */
    TILE_SUMS = TILE_CHANNELS * CHANNEL_SUMS,
};

typedef enum { OF_X, OF_DY, OF_ACTIVATED_DY } moments_kind;

struct moments_args : norm_args {
    cv_place dy, coefficients, moments, scratch, counters;
    cv_cuts cuts;
    int chunks;
    int stretch; /* the pixels that a chunk has of one sample, at most */
    cv_divisor runs_in_stretch;
};

typedef struct {
    int begin, end;
} pixel_range;

CV_DEVICE pixel_range run_of(const moments_args &a, pixel_range chunk, int run)
{
    const int within = cv_take_digit(&run, a.runs_in_stretch) * CV_RUN_PIXELS;
    const int stretch_begin = chunk.begin + run * a.stretch;
    return {stretch_begin + within, cv_least(chunk.end, stretch_begin + cv_least(a.stretch, within + CV_RUN_PIXELS))};
}

/* A channel's elements in the next few pixels of a run. */
typedef struct {
    cv_complex at[CV_LOADS_AT_ONCE];
} few_pixels;

CV_DEVICE few_pixels load_pixels(const moments_args &a, cv_place operand, int channel, pixel_range rest)
{
    few_pixels loaded = {};
    CV_UNROLL
    for (int i = 0; i < CV_LOADS_AT_ONCE; i++)
        if (rest.begin + i < rest.end)
            loaded.at[i] =
                cv_load_element(cv_floats_here(operand), (rest.begin + i) * a.channels.value + channel, a.parts == 2);
    return loaded;
}

/* In both, the chains are by line and part. */

CV_DEVICE void add_moments(double chains[CHANNEL_SUMS], cv_complex x)
{
    chains[0] += x.re;
    chains[1] += x.im;
    chains[2] += (double)x.re * x.re;
    chains[3] += (double)x.im * x.im;
    chains[4] += (double)x.re * x.im;
    chains[5] = chains[4];
}

CV_DEVICE void add_cross_moments(float chains[CHANNEL_SUMS], cv_complex dy, cv_complex x, cv_complex centre)
{
    const cv_complex u = cv_complex_of(x.re - centre.re, x.im - centre.im);
    chains[0] += dy.re;
    chains[1] += dy.im;
    chains[2] = fmaf(dy.re, u.re, chains[2]);
    chains[3] = fmaf(dy.im, u.im, chains[3]);
    chains[4] = fmaf(dy.re, u.im, chains[4]);
    chains[5] = fmaf(dy.im, u.re, chains[5]);
}

CV_DEVICE void sum_run_of_x(const moments_args &a, int channel, pixel_range run, double *sums)
{
    double chains[CHANNEL_SUMS] = {0};
    for (; run.begin < run.end; run.begin += CV_LOADS_AT_ONCE) {
        const few_pixels x = load_pixels(a, a.in[0], channel, run);
        CV_UNROLL
        for (int i = 0; i < CV_LOADS_AT_ONCE; i++)
            if (run.begin + i < run.end)
                add_moments(chains, x.at[i]);
    }

    for (int i = 0; i < CHANNEL_SUMS; i++)
        sums[i] = chains[i];
}

template <moments_kind kind>
CV_DEVICE void sum_run_of_dy(const moments_args &a, int channel, pixel_range run, double *sums)
{
    const cv_affine affine =
        cv_load_affine((const float *)a.coefficients.data, channel, a.channels.value, a.parts == 2);
    float chains[CHANNEL_SUMS] = {0};

    for (; run.begin < run.end; run.begin += CV_LOADS_AT_ONCE) {
        const few_pixels x = load_pixels(a, a.in[0], channel, run);
        few_pixels dy = load_pixels(a, a.dy, channel, run);

        CV_UNROLL
        for (int i = 0; i < CV_LOADS_AT_ONCE; i++) {
            if (run.begin + i >= run.end)
                break;
            if (kind == OF_ACTIVATED_DY) {
                dy.at[i] = activate(a.map, affine, x.at[i], dy.at[i]);
                cv_store_element(cv_floats_here(a.out[0]), (run.begin + i) * a.channels.value + channel, true,
                                 dy.at[i]);
            }
            add_cross_moments(chains, dy.at[i], x.at[i], affine.centre);
        }
    }

    for (int i = 0; i < CHANNEL_SUMS; i++)
        sums[i] = chains[i];
}

/* Thread t gets the tile's sum number t. */
template <moments_kind kind> CV_DEVICE double sum_chunk(const moments_args &a, int tile, pixel_range chunk)
{
    __shared__ double of_runs[RUNS_AT_ONCE][TILE_SUMS];
    const int within = cv_thread() % TILE_CHANNELS;
    const int channel = tile * TILE_CHANNELS + within;
    const int slot = cv_thread() / TILE_CHANNELS;
    const bool has_sum =
        cv_thread() < (a.channels.value - tile * TILE_CHANNELS) * CHANNEL_SUMS && cv_thread() < TILE_SUMS;
    double chain = 0;

    for (int first = 0; run_of(a, chunk, first).begin < chunk.end; first += RUNS_AT_ONCE) {
        const pixel_range run = run_of(a, chunk, first + slot);
        double *sums = &of_runs[slot][within * CHANNEL_SUMS];

        __syncthreads(); /* the earlier runs are added */
        if (channel < a.channels.value && kind == OF_X)
            sum_run_of_x(a, channel, run, sums);
        else if (channel < a.channels.value)
            sum_run_of_dy<kind>(a, channel, run, sums);

        __syncthreads(); /* these runs are summed */
        for (int i = 0; has_sum && i < RUNS_AT_ONCE; i++)
            chain += of_runs[i][threadIdx.x];
    }
    return chain;
}

CV_DEVICE void store_moment(const moments_args &a, int tile, double sum, int pixels)
{
    const int channel = tile * TILE_CHANNELS + cv_thread() / CHANNEL_SUMS;
    const int line = CV_SUM_LINE + cv_thread() % CHANNEL_SUMS / 2;
    const int part = cv_thread() % 2;
    if (channel >= a.channels.value || part >= a.parts)
        return;

    const int length = a.channels.value * a.parts;
    double *moments = cv_doubles_here(a.moments) + channel * a.parts + part;
    moments[line * length] = line == CV_PRODUCT_LINE && a.parts == 1 ? 0 : sum;
    if (line == CV_SUM_LINE)
        moments[CV_COUNT_LINE * length] = pixels;
}

template <moments_kind kind> CV_LARGE_KERNEL(2) void moments_kernel(const __grid_constant__ moments_args a)
{
    const int pixels = cv_rows_here(a.rows) * a.pixels;
    const int tiles = (a.channels.value + TILE_CHANNELS - 1) / TILE_CHANNELS;

    CV_EACH_BLOCK (index, tiles * a.chunks) {
        const int tile = index % tiles;
        const int chunk = index / tiles;
        const double sum =
            sum_chunk<kind>(a, tile, {cv_chunk_begin(a.cuts, chunk), cv_chunk_end(a.cuts, chunk, pixels)});

        double *of_chunks = cv_doubles_here(a.scratch) + (size_t)tile * a.chunks * TILE_SUMS + threadIdx.x;
        if (cv_thread() < TILE_SUMS)
            of_chunks[(size_t)chunk * TILE_SUMS] = sum;
        if (cv_is_last_to_finish(cv_counter_here(a.counters, tile), a.chunks) && cv_thread() < TILE_SUMS)
            store_moment(a, tile, cv_add_chunks(of_chunks, TILE_SUMS, a.chunks), pixels);
    }
}

template <moments_kind kind> static moments_args moments_args_of(const cv_cuda_call *call)
{
    const cv_cuda_operands *operands = &call->operands;
    moments_args args = {norm_args_of(call)};
    args.dy = operands->in[kind == OF_ACTIVATED_DY ? 2 : 1];
    args.coefficients = operands->in[kind == OF_ACTIVATED_DY ? 1 : 2];
    args.moments = operands->out[kind == OF_ACTIVATED_DY ? 1 : 0];
    args.scratch = call->scratch;
    args.counters = call->counters;

    const cv_chunking chunking = cv_moments_chunking(args.pixels);
    args.cuts = cv_cuts_of(chunking);
    args.chunks = cv_count_chunks(chunking, call->max_rows * args.pixels);
    args.stretch = cv_least(args.pixels, CV_MOMENTS_CHUNK);
    args.runs_in_stretch = cv_divisor_of(cv_ceil_div(args.stretch, CV_RUN_PIXELS));
    return args;
}

static bool plan_moments(cv_cuda_call *call, cv_error *err)
{
    const moments_args args = moments_args_of<OF_X>(call);
    call->counter_count = cv_ceil_div(args.channels.value, TILE_CHANNELS);
    call->scratch_bytes = call->counter_count * args.chunks * TILE_SUMS * sizeof(double);
    return true;
}

template <moments_kind kind> static void launch_moments(const cv_cuda_call *call)
{
    const moments_args args = moments_args_of<kind>(call);
    const char *name = kind == OF_ACTIVATED_DY ? "activate with moments" : "moments";
    cv_launch<moments_kernel<kind>>(name, call, call->counter_count * args.chunks, args);
}

static bool gives_moments(const cv_cuda_call *call)
{
    return call->call->output_count == 2;
}

extern "C" const cv_cuda_launcher cv_moments_launcher = {.plan = plan_moments, .launch = launch_moments<OF_X>};
extern "C" const cv_cuda_launcher cv_cross_moments_launcher = {.plan = plan_moments, .launch = launch_moments<OF_DY>};
extern "C" const cv_cuda_launcher cv_affine_pair_launcher = {.launch = launch_fused<true>};
extern "C" const cv_cuda_launcher cv_activate_launcher = {.launch = launch_fused<false>};

extern "C" const cv_cuda_launcher cv_activate_grad_launcher = {
    .accepts = gives_moments,
    .otherwise = &cv_activate_launcher,
    .plan = plan_moments,
    .launch = launch_moments<OF_ACTIVATED_DY>,
};
