/* The moments of batch normalisation, and its arithmetic on each channel. Its affine maps are stages of a chain: see
 * affine.cuh. */
#include "device/cuda/launch.cuh"
#include "ops/lines.h"
#include "ops/norm/channel_formulas.h"

/* The sums are of `left`, and of `left` times x - centre. */
typedef struct {
    const float *left;
    const float *x;
    const float *centre; /* NULL for none */
} moment_terms;

/* Float j of the line that begins at `line`. */
CV_DEVICE float centred(const moment_terms *terms, int64_t line, int64_t j)
{
    float centre = terms->centre ? terms->centre[j] : 0;
    return terms->x[line + j] - centre;
}

/* Adds this thread's share of the pixels to the moments of float j. */
CV_DEVICE void add_share(const cv_args_with<cv_lines> *a, const moment_terms *terms, int64_t j, int64_t pixels,
                         double sums[CV_NORM_LINES])
{
    const int64_t other_part = j ^ 1;

    for (int64_t pixel = threadIdx.x / CV_COLUMNS; pixel < pixels; pixel += CV_DEPTH) {
        int64_t line = pixel * a->op.length;
        double left = terms->left[line + j];
        sums[CV_SUM_LINE] += left;
        sums[CV_SQUARE_LINE] += left * centred(terms, line, j);
        if (a->parts == 2)
            sums[CV_PRODUCT_LINE] += left * centred(terms, line, other_part);
    }
}

/* A block takes CV_COLUMNS floats of the line. */
CV_DEVICE void sum_moments(const cv_args_with<cv_lines> *a, const moment_terms *terms)
{
    const int64_t length = a->op.length;
    const int64_t pixels = cv_rows_here(a->rows) * a->op.lines;
    double *moments = cv_doubles_here(a->out[0]);

    for (int64_t first = (int64_t)blockIdx.x * CV_COLUMNS; first < length; first += (int64_t)gridDim.x * CV_COLUMNS) {
        int64_t j = first + threadIdx.x % CV_COLUMNS;
        double sums[CV_NORM_LINES] = {0};
        sums[CV_COUNT_LINE] = (double)pixels;

        /* Threads past the line's end must still reach the barriers. */
        if (j < length)
            add_share(a, terms, j, pixels, sums);
        for (int line = CV_SUM_LINE; line < CV_NORM_LINES; line++)
            sums[line] = cv_block_sum(sums[line], CV_COLUMNS);
        if (threadIdx.x >= CV_COLUMNS || j >= length)
            continue;

        for (int line = 0; line < CV_NORM_LINES; line++)
            moments[line * length + j] = sums[line];
    }
}

static __global__ void moments_kernel(const __grid_constant__ cv_args_with<cv_lines> a)
{
    const float *x = cv_floats_here(a.in[0]);
    const moment_terms terms = {.left = x, .x = x, .centre = NULL};
    sum_moments(&a, &terms);
}

static __global__ void cross_moments_kernel(const __grid_constant__ cv_args_with<cv_lines> a)
{
    const float *coefficients = cv_floats_here(a.in[2]);
    const moment_terms terms = {
        .left = cv_floats_here(a.in[1]),
        .x = cv_floats_here(a.in[0]),
        .centre = coefficients + CV_CENTRE_LINE * a.op.length,
    };
    sum_moments(&a, &terms);
}

static int64_t blocks_for_moments(const cv_cuda_call *call)
{
    const cv_lines *op = (const cv_lines *)call->call->attributes;
    return cv_ceil_div(op->length, CV_COLUMNS);
}

static void launch_moments(const cv_cuda_call *call)
{
    cv_launch_call<moments_kernel>("moments", call, blocks_for_moments(call));
}

static void launch_cross_moments(const cv_cuda_call *call)
{
    cv_launch_call<cross_moments_kernel>("moments", call, blocks_for_moments(call));
}

/* A thread for each channel. */
static __global__ void channels_kernel(const __grid_constant__ cv_args_with<cv_channel> a)
{
    const void *in[CV_MAX_INPUTS];
    void *out[CV_MAX_OUTPUTS];
    for (int i = 0; i < CV_MAX_INPUTS; i++)
        in[i] = a.in[i].data;
    for (int i = 0; i < CV_MAX_OUTPUTS; i++)
        out[i] = a.out[i].data;

    CV_EACH (c, a.op.channels)
        cv_channel_apply(&a.op, in, out, c);
}

/* All its operands are shared, so the work is done once. */
static void launch_channel(const cv_cuda_call *call)
{
    const cv_channel *op = (const cv_channel *)call->call->attributes;
    cv_launch<channels_kernel>("channels", call->gpu, cv_blocks_for(op->channels), 1, {call->operands, *op});
}

extern "C" const cv_cuda_launcher cv_moments_launcher = {.launch = launch_moments};
extern "C" const cv_cuda_launcher cv_cross_moments_launcher = {.launch = launch_cross_moments};
extern "C" const cv_cuda_launcher cv_channel_launcher = {.launch = launch_channel};
