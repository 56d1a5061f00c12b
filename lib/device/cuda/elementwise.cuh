/* Kernels in which a thread works alone. */
#include "device/cuda/device.cuh"
#include "ops/norm/channel_formulas.h"
#include "ops/random/draws.h"

#define CV_MAP_CASE(name, formula, result, first, second) \
    case name:                                            \
        return formula(a, b, k);

CV_DEVICE cv_complex evaluate(cv_map_function function, cv_complex a, cv_complex b, float k)
{
    switch (function) {
        CV_MAPS(CV_MAP_CASE) /* NOLINT(bugprone-branch-clone): some functions differ only in their types */
    default:
        return a;
    }
}

CV_DEVICE bool is_complex_slot(const cv_link *link, int slot)
{
    return link->slots[slot] == CV_DOMAIN_C || (link->slots[slot] == CV_DOMAIN_T && link->is_complex);
}

CV_DEVICE void apply_map(const cv_link *link, int64_t i)
{
    cv_complex in[2] = {{0, 0}, {0, 0}};
    for (int k = 0; k < 2; k++)
        if (link->in[k].data)
            in[k] = load(floats_here(link->in[k]), i, is_complex_slot(link, 1 + k));
    store(floats_here(link->out), i, is_complex_slot(link, 0),
          evaluate(link->map.function, in[0], in[1], link->map.constant));
}

CV_DEVICE void apply_affine(const cv_link *link, int64_t i)
{
    cv_complex c[4], x = load(floats_here(link->in[0]), i, link->is_complex);
    for (int line = 0; line < 4; line++)
        c[line] = load(floats_here(link->in[1]), line * link->channels + i % link->channels, link->is_complex);
    float re = x.re - c[CV_CENTRE_LINE].re, im = x.im - c[CV_CENTRE_LINE].im;
    cv_complex y = cv_complex_of(fmaf(c[CV_CROSS_LINE].re, im, fmaf(c[CV_DIAGONAL_LINE].re, re, c[CV_SHIFT_LINE].re)),
                                 fmaf(c[CV_CROSS_LINE].im, re, fmaf(c[CV_DIAGONAL_LINE].im, im, c[CV_SHIFT_LINE].im)));
    if (link->in[2].data)
        y = cv_formula_add(y, load(floats_here(link->in[2]), i, link->is_complex), 0);
    store(floats_here(link->out), i, link->is_complex, y);
}

static __global__ void chain_kernel(const __grid_constant__ cv_chain_args a)
{
    CV_EACH (i, rows_here(a.rows) * a.elements)
        for (int k = 0; k < a.count; k++) {
            if (a.links[k].is_affine)
                apply_affine(&a.links[k], i);
            else
                apply_map(&a.links[k], i);
        }
}

CV_DEVICE int64_t offset_in_view(const cv_view *view, int64_t index)
{
    int64_t offset = view->offset;
    for (int axis = view->ndim - 1; axis >= 0; index /= view->size[axis--])
        offset += index % view->size[axis] * view->stride[axis];
    return offset;
}

static __global__ void copy_kernel(const __grid_constant__ cv_call_args a)
{
    CV_EACH (i, rows_here(a.rows) * a.out_count) {
        int64_t from =
            (a.in_is_shared ? 0 : i / a.out_count * a.in_count) + offset_in_view(&a.op.view, i % a.out_count);
        store(floats_here(a.out[0]), i, a.parts == 2, load(floats_here(a.in[0]), from, a.parts == 2));
    }
}

/* A reduce that sums nothing. */
static __global__ void scatter_kernel(const __grid_constant__ cv_call_args a)
{
    CV_EACH (i, rows_here(a.rows) * a.in_count) {
        int64_t to = i / a.in_count * a.out_count + offset_in_view(&a.op.view, i % a.in_count);
        store(floats_here(a.out[0]), to, a.parts == 2, load(floats_here(a.in[0]), i, a.parts == 2));
    }
}

/* Resampling, shifting or concatenating: a thread for each float written. */
static __global__ void along_kernel(const __grid_constant__ cv_call_args a)
{
    const cv_along *op = &a.op.along;
    CV_EACH (i, rows_here(a.rows) * a.out_count * a.parts) {
        int64_t line = i / (op->out * op->inner), at = i / op->inner % op->out, j = i % op->inner;
        const float *x = floats_here(a.in[0]) + line * op->in * op->inner + j, *second = floats_here(a.in[1]);
        float y = 0;
        if (a.op.kind == CV_OP_RESAMPLE) {
            const cv_tap *taps = (const cv_tap *)second + at * op->taps;
            for (int64_t t = 0; t < op->taps && taps[t].index >= 0; t++)
                y = fmaf(taps[t].weight, x[taps[t].index * op->inner], y);
        } else if (a.op.kind == CV_OP_SHIFT) {
            y = x[((at - (int64_t)second[line / op->outer]) % op->in + op->in) % op->in * op->inner];
        } else {
            y = at < op->in ? x[at * op->inner] : second[(line * (op->out - op->in) + at - op->in) * op->inner + j];
        }
        floats_here(a.out[0])[i] = y;
    }
}

/* `out_count` is in floats here. */
static __global__ void random_kernel(const __grid_constant__ cv_call_args a)
{
    int64_t quads = (a.out_count + 3) / 4;
    CV_EACH (i, rows_here(a.rows) * quads) {
        int64_t row = i / quads, first = i % quads * 4;
        float four[4];
        cv_draw_four(&a.op.draw, (const uint32_t *)floats_here(a.in[0]) + 2 * row, i % quads, four);
        for (int k = 0; k < 4 && first + k < a.out_count; k++)
            floats_here(a.out[0])[row * a.out_count + first + k] = four[k];
    }
}

/* Neighbouring threads take neighbouring modes, so all their reads are side by side. */
static __global__ void mix_kernel(const __grid_constant__ cv_call_args a)
{
    const cv_gemm *op = &a.op.gemm;
    int64_t m = op->m * (a.out_is_partial ? 1 : rows_here(a.rows)),
            depth = op->k * (a.out_is_partial ? rows_here(a.rows) : 1);
    CV_EACH (i, m * op->n * op->count) {
        int64_t row = i / (op->n * op->count), column = i / op->count % op->n, mode = i % op->count;
        cv_complex sum = {0, 0};
        for (int64_t k = 0; k < depth; k++) {
            cv_complex left =
                load(floats_here(a.in[0]), (op->transpose_a ? k * m + row : row * depth + k) * op->count + mode, true);
            cv_complex right =
                load(floats_here(a.in[1]),
                     (op->transpose_b ? column * depth + k : k * op->n + column) * op->count + mode, true);
            if (op->conjugate_a)
                left.im = -left.im;
            if (op->conjugate_b)
                right.im = -right.im;
            sum = cv_formula_add(sum, cv_formula_mul(left, right, 0), 0);
        }
        store(floats_here(a.out[0]), i, true, sum);
    }
}

static __global__ void channels_kernel(const __grid_constant__ cv_call_args a)
{
    const void *in[CV_MAX_INPUTS] = {a.in[0].data, a.in[1].data, a.in[2].data, a.in[3].data};
    void *out[CV_MAX_OUTPUTS] = {a.out[0].data, a.out[1].data, a.out[2].data};
    CV_EACH (c, a.op.channel.channels)
        cv_channel_apply(&a.op.channel, in, out, c);
}

/* Log-softmax or argmax: a thread for each line. */
static __global__ void classes_kernel(const __grid_constant__ cv_call_args a)
{
    int64_t length = a.op.lines.length;
    float *y = floats_here(a.out[0]);
    CV_EACH (line, rows_here(a.rows) * a.op.lines.lines) {
        const float *x = floats_here(a.in[0]) + line * length;
        int64_t best = 0;
        for (int64_t k = 1; k < length; k++)
            best = x[k] > x[best] ? k : best;
        if (a.op.kind == CV_OP_ARGMAX) {
            y[line] = (float)best;
            continue;
        }
        double sum = 0;
        for (int64_t k = 0; k < length; k++)
            sum += expf(x[k] - x[best]);
        float log_sum = (float)log(sum);
        for (int64_t k = 0; k < length; k++)
            y[line * length + k] = x[k] - x[best] - log_sum;
    }
}

static __global__ void conjugate_kernel(const __grid_constant__ cv_call_args a)
{
    CV_EACH (i, rows_here(a.rows) * a.in_count) {
        cv_complex z = load(floats_here(a.in[0]), i, true);
        store(floats_here(a.out[0]), i, true, cv_complex_of(z.re, -z.im));
    }
}

static __global__ void add_kernel(const __grid_constant__ cv_add_args a)
{
    CV_EACH (i, a.count) {
        if (a.is_double)
            ((double *)a.to)[i] += ((const double *)a.from)[i];
        else
            ((float *)a.to)[i] += ((const float *)a.from)[i];
    }
}
