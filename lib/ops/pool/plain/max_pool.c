/* Max pooling and its adjoint. A table, made with the plan, has the input pixel under each tap of each output pixel of
 * a sample, or -1 in the padding. The tap that wins is an output too, as a float, and the adjoint reads it back. */
#include "base/memory.h"
#include "device/cpu/share.h"
#include "ops/pool/boxes.h"
#include "ops/pool/key.h"

#include <string.h>

/* Along each axis, input = output * stride + tap - pad. There is no dilation. */
static int64_t pixel_under(const cv_window *w, int64_t output, int64_t tap)
{
    int64_t found = 0;
    int64_t step = 1;
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        const int64_t input = output % w->out[axis] * w->stride[axis] + tap % w->kernel[axis] - w->pad[axis];
        if (input < 0 || input >= w->in[axis])
            return -1;

        found += input * step;
        step *= w->in[axis];
        output /= w->out[axis];
        tap /= w->kernel[axis];
    }
    return found;
}

static bool max_pool_plan(cv_planned_call *planned, cv_error *err)
{
    const cv_window *w = planned->call->attributes;
    const int64_t pixels = cv_volume(w->out);
    const int64_t taps = cv_volume(w->kernel);

    int64_t *table = cv_alloc(pixels, taps * sizeof(int64_t), err);
    if (!table)
        return false;
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        for (int64_t tap = 0; tap < taps; tap++)
            table[pixel * taps + tap] = pixel_under(w, pixel, tap);
    }

    planned->state = table;
    planned->scratch_bytes = w->in_channels * sizeof(double);
    return true;
}

/* For each channel of one window, finds the first tap with the largest key. `under` is the window's row of the table,
 * and `best_keys` is scratch. */
CV_INLINE void find_winners(const int64_t *under, int64_t taps, int64_t channels, int64_t parts,
                            const float *restrict x, float *restrict winners, double *restrict best_keys)
{
    int64_t first_inside = 0;
    while (under[first_inside] < 0)
        first_inside++;

    for (int64_t c = 0; c < channels; c++) {
        best_keys[c] = -INFINITY;
        winners[c] = (float)first_inside;
    }

    for (int64_t tap = first_inside; tap < taps; tap++) {
        if (under[tap] < 0)
            continue;

        /* Selections and no branch, so that the loop vectorises. */
        const float *pixel = x + under[tap] * channels * parts;
        const float this_tap = (float)tap;
        for (int64_t c = 0; c < channels; c++) {
            double key = cv_max_pool_key(pixel + c * parts, parts == 2);
            winners[c] = key > best_keys[c] ? this_tap : winners[c];
            best_keys[c] = key > best_keys[c] ? key : best_keys[c];
        }
    }
}

/* Pixels are counted through the samples. */
CV_INLINE void pool_pixels(const cv_planned_call *planned, int64_t parts, const cv_tile *tile, int64_t begin,
                           int64_t end)
{
    const cv_window *w = planned->call->attributes;
    const int64_t channels = w->in_channels;
    const int64_t taps = cv_volume(w->kernel);

    for (int64_t pixel = begin; pixel < end; pixel++) {
        const int64_t *under = (const int64_t *)planned->state + pixel % cv_volume(w->out) * taps;
        const float *x = (const float *)tile->in[0] + pixel / cv_volume(w->out) * cv_volume(w->in) * channels * parts;
        float *y = (float *)tile->out[0] + pixel * channels * parts;
        float *winners = (float *)tile->out[1] + pixel * channels;

        find_winners(under, taps, channels, parts, x, winners, tile->scratch);
        for (int64_t c = 0; c < channels; c++) {
            int64_t source = under[(int)winners[c]];
            memcpy(y + c * parts, x + (source * channels + c) * parts, parts * sizeof(float));
        }
    }
}

static void pool_part(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_planned_call *planned = context;
    if (planned->call->in[0].type.dtype == CV_C64)
        pool_pixels(planned, 2, tile, begin, end);
    else
        pool_pixels(planned, 1, tile, begin, end);
}

static void max_pool_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_window *w = planned->call->attributes;
    const int64_t work = w->in_channels * (cv_volume(w->kernel) + CV_WORK_OF_A_SCALAR);
    cv_share(tile, tile->rows * cv_volume(w->out), work, pool_part, planned);
}

/* Gives a sample's input pixels from `begin` up to `end` their gradients, in the order of the outputs. */
static void pass_back(const cv_planned_call *planned, const cv_tile *tile, int64_t row, int64_t begin, int64_t end)
{
    const cv_window *w = planned->call->attributes;
    const int64_t channels = w->in_channels;
    const int64_t parts = cv_dtype_parts(planned->call->out[0].type.dtype);
    const int64_t taps = cv_volume(w->kernel);
    float *dx = (float *)tile->out[0] + row * cv_volume(w->in) * channels * parts;
    memset(dx + begin * channels * parts, 0, (end - begin) * channels * parts * sizeof(float));

    /* Only windows in these layers of the outermost axis can reach them. */
    const int axis = CV_WINDOW_AXES - w->ndim;
    const int64_t in_layer = cv_volume(w->in) / w->in[axis];
    const int64_t out_layer = cv_volume(w->out) / w->out[axis];
    const int64_t first = cv_pool_span(w, axis, begin / in_layer, true).begin * out_layer;
    const int64_t last = cv_pool_span(w, axis, (end - 1) / in_layer, true).end * out_layer;

    for (int64_t pixel = first; pixel < last; pixel++) {
        const int64_t *under = (const int64_t *)planned->state + pixel * taps;
        const int64_t element = (row * cv_volume(w->out) + pixel) * channels;
        const float *dy = (const float *)tile->in[0] + element * parts;
        const float *winners = (const float *)tile->in[1] + element;

        for (int64_t c = 0; c < channels; c++) {
            const int64_t source = under[(int)winners[c]];
            if (source < begin || source >= end)
                continue;

            float *to = dx + (source * channels + c) * parts;
            to[0] += dy[c * parts];
            if (parts == 2)
                to[1] += dy[2 * c + 1];
        }
    }
}

static void pass_back_part(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_planned_call *planned = context;
    const cv_window *w = planned->call->attributes;
    const int64_t layers = w->in[CV_WINDOW_AXES - w->ndim];
    const int64_t in_layer = cv_volume(w->in) / layers;

    for (int64_t row = begin / layers; row * layers < end; row++) {
        const int64_t first = cv_max(0, begin - row * layers);
        const int64_t last = cv_min(layers, end - row * layers);
        pass_back(planned, tile, row, first * in_layer, last * in_layer);
    }
}

static void max_pool_grad_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_window *w = planned->call->attributes;
    const int64_t layers = w->in[CV_WINDOW_AXES - w->ndim];
    cv_share(tile, tile->rows * layers, cv_volume(w->in) / layers * w->in_channels, pass_back_part, planned);
}

const cv_kernel CV_FOR_ISA(cv_max_pool_definition) = {.plan = max_pool_plan, .run = max_pool_run};
const cv_kernel CV_FOR_ISA(cv_max_pool_grad_definition) = {.plan = max_pool_plan, .run = max_pool_grad_run};
