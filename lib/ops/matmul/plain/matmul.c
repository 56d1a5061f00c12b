/* The definitions of the products within a sample, and of a spectral convolution's mixing. */
#include "device/chunking.h"
#include "device/cpu/kernel.h"
#include "math/complex.h"
#include "ops/matmul/products.h"

static cv_complex element_of(const void *data, int64_t parts, int64_t i)
{
    const float *floats = data;
    return cv_complex_of(floats[i * parts], parts == 2 ? floats[2 * i + 1] : 0);
}

/* A B = Re(A) B + i Im(A) B. Within a chunk, each of the four real products is a chain. */
static cv_complex multiply_chunk(const cv_gemm *op, int64_t parts, const float *a, const float *b, int64_t row,
                                 int64_t column, int64_t begin)
{
    cv_complex of_re = cv_complex_of(0, 0);
    cv_complex of_im = cv_complex_of(0, 0);
    for (int64_t k = begin; k < cv_min(op->k, begin + CV_MATMUL_CHUNK); k++) {
        cv_complex left = element_of(a, parts, op->transpose_a ? k * op->m + row : row * op->k + k);
        cv_complex right = element_of(b, parts, k * op->n + column);
        of_re = cv_complex_of(fmaf(left.re, right.re, of_re.re), fmaf(left.re, right.im, of_re.im));
        of_im = cv_complex_of(fmaf(left.im, right.re, of_im.re), fmaf(left.im, right.im, of_im.im));
    }

    if (parts == 1)
        return of_re;
    if (op->transpose_a)
        return cv_complex_of(of_re.re + of_im.im, of_re.im - of_im.re);
    return cv_complex_of(of_re.re - of_im.im, of_re.im + of_im.re);
}

static void run_matmul(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_gemm *op = planned->call->attributes;
    const int64_t parts = cv_dtype_parts(planned->call->out[0].type.dtype);
    const bool a_is_shared = planned->call->in[0].type.scope == CV_SHARED;
    float *c = tile->out[0];

    for (int64_t element = 0; element < tile->rows * op->count * op->m * op->n; element++) {
        const int64_t matrix = element / (op->m * op->n);
        const float *a = (const float *)tile->in[0] + (a_is_shared ? 0 : matrix * op->m * op->k * parts);
        const float *b = (const float *)tile->in[1] + matrix * op->k * op->n * parts;

        cv_complex total = cv_complex_of(CV_EMPTY_TOTAL, CV_EMPTY_TOTAL);
        for (int64_t begin = 0; begin < op->k; begin += CV_MATMUL_CHUNK) {
            cv_complex chunk = multiply_chunk(op, parts, a, b, element / op->n % op->m, element % op->n, begin);
            total = cv_complex_of(total.re + chunk.re, total.im + chunk.im);
        }

        c[element * parts] = total.re;
        if (parts == 2)
            c[2 * element + 1] = total.im;
    }
}

/* Each part is one chain, of two multiply-adds a term. The terms are channels, or the samples of a slice. */
static void run_mix(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_gemm *op = planned->call->attributes;
    const bool sums_over_samples = planned->call->out[0].type.scope == CV_PARTIAL;
    const int64_t m = sums_over_samples ? op->m : op->m * tile->rows;
    const int64_t depth = sums_over_samples ? op->k * tile->rows : op->k;
    cv_complex *c = tile->out[0];

    for (int64_t element = 0; element < m * op->n * op->count; element++) {
        const int64_t row = element / op->count / op->n;
        const int64_t column = element / op->count % op->n;
        const int64_t mode = element % op->count;

        cv_complex sum = cv_complex_of(0, 0);
        for (int64_t k = 0; k < depth; k++) {
            cv_complex a =
                element_of(tile->in[0], 2, (op->transpose_a ? k * m + row : row * depth + k) * op->count + mode);
            cv_complex b = element_of(tile->in[1], 2,
                                      (op->transpose_b ? column * depth + k : k * op->n + column) * op->count + mode);
            a.im = op->conjugate_a ? -a.im : a.im;
            b.im = op->conjugate_b ? -b.im : b.im;

            sum.re = fmaf(a.im, -b.im, fmaf(a.re, b.re, sum.re));
            sum.im = fmaf(a.im, b.re, fmaf(a.re, b.im, sum.im));
        }
        c[element] = sum;
    }
}

const cv_kernel CV_FOR_ISA(cv_matmul_definition) = {.run = run_matmul};
const cv_kernel CV_FOR_ISA(cv_mix_definition) = {.run = run_mix};
