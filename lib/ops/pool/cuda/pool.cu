/* Pooling. A thread gathers all the terms of what it writes, in the order of the taps, so nothing is added
 * atomically. */
#include "device/cuda/launch.cuh"
#include "ops/map/formulas.h"
#include "ops/pool/taps.h"

typedef cv_args_with<cv_window> window_args;

CV_DEVICE int64_t taps_of(const cv_window *w)
{
    return w->kernel[0] * w->kernel[1] * w->kernel[2];
}

/* The mean over a window, or its adjoint: a thread for each float written. */
CV_DEVICE void average(const window_args *a, bool adjoint)
{
    const int64_t pixel_floats = a->op.in_channels * a->parts;
    const int64_t taps = taps_of(&a->op);
    const float *from = cv_floats_here(a->in[0]);
    float *to = cv_floats_here(a->out[0]);

    CV_EACH (i, cv_rows_here(a->rows) * a->out_count * a->parts) {
        float sum = 0;
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t pixel = cv_window_partner(&a->op, i / pixel_floats, tap, adjoint);
            if (pixel >= 0)
                sum += from[pixel * pixel_floats + i % pixel_floats];
        }
        to[i] = sum / (float)taps;
    }
}

static __global__ void pool_kernel(const __grid_constant__ window_args a)
{
    average(&a, false);
}

static __global__ void pool_grad_kernel(const __grid_constant__ window_args a)
{
    average(&a, true);
}

/* As cv_window_partner, from an element to the element of the same channel. */
CV_DEVICE int64_t partner_element(const cv_window *w, int64_t element, int64_t tap, bool adjoint)
{
    int64_t pixel = cv_window_partner(w, element / w->in_channels, tap, adjoint);
    if (pixel < 0)
        return -1;
    return pixel * w->in_channels + element % w->in_channels;
}

/* A thread for each element written. No window lies wholly in the padding. */
static __global__ void max_pool_kernel(const __grid_constant__ window_args a)
{
    const bool is_complex = a.parts == 2;
    const float *x = cv_floats_here(a.in[0]);
    float *y = cv_floats_here(a.out[0]);
    float *chosen_taps = cv_floats_here(a.out[1]);

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count) {
        int64_t best = -1;
        double best_key = 0;
        for (int64_t tap = 0; tap < taps_of(&a.op); tap++) {
            int64_t at = partner_element(&a.op, i, tap, false);
            if (at < 0)
                continue;

            double key = cv_max_pool_key(x + at * a.parts, is_complex);
            if (best < 0 || key > best_key) {
                best = at;
                best_key = key;
                chosen_taps[i] = (float)tap;
            }
        }
        cv_store_element(y, i, is_complex, cv_load_element(x, best, is_complex));
    }
}

/* Each input gathers from the windows that chose it. */
static __global__ void max_pool_grad_kernel(const __grid_constant__ window_args a)
{
    const bool is_complex = a.parts == 2;
    const float *dy = cv_floats_here(a.in[0]);
    const float *chosen_taps = cv_floats_here(a.in[1]);
    float *dx = cv_floats_here(a.out[0]);

    CV_EACH (i, cv_rows_here(a.rows) * a.out_count) {
        cv_complex sum = cv_complex_of(0, 0);
        for (int64_t tap = 0; tap < taps_of(&a.op); tap++) {
            int64_t at = partner_element(&a.op, i, tap, true);
            if (at >= 0 && chosen_taps[at] == (float)tap)
                sum = cv_formula_add(sum, cv_load_element(dy, at, is_complex), 0);
        }
        cv_store_element(dx, i, is_complex, sum);
    }
}

static void launch_pool(const cv_cuda_call *call)
{
    cv_launch_call<pool_kernel>("pool", call, cv_blocks_for_output(call) * call->operands.parts);
}

static void launch_pool_grad(const cv_cuda_call *call)
{
    cv_launch_call<pool_grad_kernel>("pool_grad", call, cv_blocks_for_output(call) * call->operands.parts);
}

static void launch_max_pool(const cv_cuda_call *call)
{
    cv_launch_call<max_pool_kernel>("max_pool", call, cv_blocks_for_output(call));
}

static void launch_max_pool_grad(const cv_cuda_call *call)
{
    cv_launch_call<max_pool_grad_kernel>("max_pool_grad", call, cv_blocks_for_output(call));
}

extern "C" const cv_cuda_launcher cv_pool_launcher = {.launch = launch_pool};
extern "C" const cv_cuda_launcher cv_pool_grad_launcher = {.launch = launch_pool_grad};
extern "C" const cv_cuda_launcher cv_max_pool_launcher = {.launch = launch_max_pool};
extern "C" const cv_cuda_launcher cv_max_pool_grad_launcher = {.launch = launch_max_pool_grad};
