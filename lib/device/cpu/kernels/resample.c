/* Moving and blending the entries along one axis. */
#include "device/cpu/kernels/kernels.h"
#include "device/cpu/kernels/simd.h"

/* `inner` is a constant for the short entries of a last axis. */
CV_INLINE void resample_line(const cv_along *op, int64_t inner, const cv_tap *taps, const float *x, float *y)
{
    for (int64_t i = 0; i < op->out; i++, taps += op->taps, y += inner)
        for (int64_t j = 0; j < inner; j += CV_LANES) {
            cv_vec sum = {0};
            for (int64_t t = 0; t < op->taps && taps[t].index >= 0; t++)
                sum = cv_fma(cv_splat(taps[t].weight), cv_load_up_to(x + taps[t].index * inner + j, inner - j), sum);
            cv_store_up_to(y + j, sum, inner - j);
        }
}

static void resample_run(cv_step *step, const cv_tile *tile)
{
    const cv_along op = step->call->op.along;
    const float *x = tile->in[0];
    float *y = tile->out[0];
    for (int64_t lines = tile->rows * op.outer; lines > 0; lines--, x += op.in * op.inner, y += op.out * op.inner)
        switch (op.inner) {
        case 1:
            resample_line(&op, 1, tile->in[1], x, y);
            break;
        case 2:
            resample_line(&op, 2, tile->in[1], x, y);
            break;
        default:
            resample_line(&op, op.inner, tile->in[1], x, y);
            break;
        }
}

static void shift_run(cv_step *step, const cv_tile *tile)
{
    const cv_along *op = &step->call->op.along;
    const float *x = tile->in[0], *amounts = tile->in[1];
    float *y = tile->out[0];
    int64_t length = op->in * op->inner;
    for (int64_t line = 0; line < tile->rows * op->outer; line++, x += length, y += length) {
        int64_t wrapped = ((int64_t)amounts[line / op->outer] % op->in + op->in) % op->in * op->inner;
        memcpy(y + wrapped, x, (length - wrapped) * sizeof(float));
        memcpy(y, x + length - wrapped, wrapped * sizeof(float));
    }
}

static void concat_run(cv_step *step, const cv_tile *tile)
{
    const cv_along *op = &step->call->op.along;
    const float *a = tile->in[0], *b = tile->in[1];
    float *y = tile->out[0];
    int64_t first = op->in * op->inner, second = (op->out - op->in) * op->inner;
    for (int64_t lines = tile->rows * op->outer; lines > 0; lines--, a += first, b += second, y += first + second) {
        memcpy(y, a, first * sizeof(float));
        memcpy(y + first, b, second * sizeof(float));
    }
}

const cv_kernel CV_FOR_ISA(cv_resample_kernel) = {.run = resample_run};
const cv_kernel CV_FOR_ISA(cv_shift_kernel) = {.run = shift_run};
const cv_kernel CV_FOR_ISA(cv_concat_kernel) = {.run = concat_run};
