/* Stand-ins for cuBLAS's gemm and cuFFT's batched transform. */
#include "base/base.h"
#include "cuda/emulator/emulator.h"

#include <complex.h>
#include <cublas_v2.h>
#include <cufft.h>

struct cublasContext {
    cudaStream_t stream;
    bool has_workspace, forbids_atomics;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    static struct cublasContext context;
    *handle = &context;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    *handle = (struct cublasContext){0};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion(cublasHandle_t handle, int *version)
{
    *version = 0;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    handle->has_workspace = false;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes)
{
    handle->has_workspace = is_device_range(workspace, bytes, 256);
    return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    return mode == CUBLAS_DEFAULT_MATH ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode)
{
    handle->forbids_atomics = mode == CUBLAS_ATOMICS_NOT_ALLOWED;
    return CUBLAS_STATUS_SUCCESS;
}

/* Column-major. */
typedef struct {
    float *data;
    int64_t rows, columns, lead, parts, stride;
    cublasOperation_t op;
} matrix;

typedef struct {
    matrix a, b, c;
    bool is_tf32;
    int count;
} product;

static matrix checked(const void *data, cublasOperation_t op, int rows, int columns, int lead, cudaDataType type,
                      int64_t stride, int count)
{
    int64_t stored_rows = op == CUBLAS_OP_N ? rows : columns, stored_columns = op == CUBLAS_OP_N ? columns : rows,
            parts = type == CUDA_C_32F ? 2 : 1;
    REQUIRE(op <= CUBLAS_OP_C && (type == CUDA_C_32F || type == CUDA_R_32F) && rows > 0 && columns > 0 &&
            lead >= stored_rows);
    REQUIRE(is_device_range(
        data, ((count - 1) * stride + (stored_columns - 1) * lead + stored_rows) * parts * sizeof(float), 256));
    return (matrix){(float *)data, rows, columns, lead, parts, stride, op};
}

static double complex entry(const matrix *m, int64_t row, int64_t column, bool is_tf32)
{
    const float *at = m->data + (m->op == CUBLAS_OP_N ? row + column * m->lead : column + row * m->lead) * m->parts;
    float re = at[0], im = m->parts == 1 ? 0 : m->op == CUBLAS_OP_C ? -at[1] : at[1];
    return is_tf32 ? as_tf32(re) + as_tf32(im) * I : re + im * I;
}

static void multiply_one(const product *p)
{
    for (int64_t row = 0; row < p->c.rows; row++)
        for (int64_t column = 0; column < p->c.columns; column++) {
            double complex sum = 0;
            for (int64_t k = 0; k < p->a.columns; k++)
                sum += entry(&p->a, row, k, p->is_tf32) * entry(&p->b, k, column, p->is_tf32);
            memcpy(p->c.data + (row + column * p->c.lead) * p->c.parts, (float[]){(float)creal(sum), (float)cimag(sum)},
                   p->c.parts * sizeof(float));
        }
}

static bool multiply(void *data)
{
    for (product p = *(const product *)data; p.count > 0; p.count--) {
        multiply_one(&p);
        p.a.data += p.a.stride * p.a.parts;
        p.b.data += p.b.stride * p.b.parts;
        p.c.data += p.c.stride * p.c.parts;
    }
    return true;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m,
                                          int n, int k, const void *alpha, const void *a, cudaDataType a_type, int lda,
                                          long long a_stride, const void *b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void *beta, void *c, cudaDataType c_type, int ldc,
                                          long long c_stride, int count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm)
{
    REQUIRE(handle->has_workspace && handle->forbids_atomics && a_type == b_type && a_type == c_type && c != a &&
            c != b);
    REQUIRE(*(const float *)alpha == 1 && *(const float *)beta == 0 &&
            (compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_FAST_TF32));
    REQUIRE(count == 1 || (count > 1 && c_stride >= (long long)ldc * n));
    product p = {checked(a, a_op, m, k, lda, a_type, a_stride, count),
                 checked(b, b_op, k, n, ldb, b_type, b_stride, count),
                 checked(c, CUBLAS_OP_N, m, n, ldc, c_type, c_stride, count), compute != CUBLAS_COMPUTE_32F, count};
    enqueue(handle->stream, multiply, &p, sizeof p);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m, int n, int k,
                            const void *alpha, const void *a, cudaDataType a_type, int lda, const void *b,
                            cudaDataType b_type, int ldb, const void *beta, void *c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    return cublasGemmStridedBatchedEx(handle, a_op, b_op, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c,
                                      c_type, ldc, 0, 1, compute, algorithm);
}

typedef struct {
    int64_t length, batch;
    cudaStream_t stream;
    float complex *in, *out;
    int direction;
    bool exists, allocates, has_work_area;
} transform;

enum { MOST_PLANS = 1024, WORK_BYTES = 4096 };
static transform plans[MOST_PLANS];

cufftResult cufftGetVersion(int *version)
{
    *version = 0;
    return CUFFT_SUCCESS;
}

cufftResult cufftCreate(cufftHandle *plan)
{
    for (*plan = 0; plans[*plan].exists; ++*plan)
        REQUIRE(*plan + 1 < MOST_PLANS);
    REQUIRE(!is_capturing());
    plans[*plan] = (transform){.exists = true, .allocates = true};
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle plan)
{
    REQUIRE(plans[plan].exists);
    plans[plan].exists = false;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates)
{
    REQUIRE(!plans[plan].length);
    plans[plan].allocates = allocates;
    return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *n, long long *in_embed, long long in_stride,
                                long long in_distance, long long *out_embed, long long out_stride,
                                long long out_distance, cufftType type, long long batch, size_t *bytes)
{
    REQUIRE(plans[plan].exists && !plans[plan].length && rank == 1 && !in_embed && !out_embed && type == CUFFT_C2C &&
            n[0] > 0 && batch > 0);
    plans[plan].length = n[0];
    plans[plan].batch = batch;
    *bytes = WORK_BYTES;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle plan, void *area)
{
    plans[plan].has_work_area = is_device_range(area, WORK_BYTES, 256);
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream)
{
    plans[plan].stream = stream;
    return CUFFT_SUCCESS;
}

static bool do_transform(void *data)
{
    const transform *t = data;
    double complex *line = malloc(t->length * sizeof *line);
    REQUIRE(line);
    for (int64_t start = 0; start < t->batch * t->length; start += t->length) {
        for (int64_t k = 0; k < t->length; k++) {
            line[k] = 0;
            for (int64_t j = 0; j < t->length; j++)
                line[k] += t->in[start + j] * cexp(t->direction * 2 * CV_PI * I * (double)(j * k) / (double)t->length);
        }
        for (int64_t k = 0; k < t->length; k++)
            t->out[start + k] = (float complex)line[k];
    }
    free(line);
    return true;
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *in, cufftComplex *out, int direction)
{
    transform t = plans[plan];
    size_t bytes = t.length * t.batch * sizeof *in;
    REQUIRE(t.exists && t.length && (t.allocates || t.has_work_area) && is_device_range(in, bytes, 256) &&
            is_device_range(out, bytes, 256));
    t.in = (float complex *)in;
    t.out = (float complex *)out;
    t.direction = cv_equal(getenv("EMULATOR_WRONG_FFT"), "result") ? -direction : direction;
    if (cv_equal(getenv("EMULATOR_WRONG_FFT"), "status"))
        return CUFFT_EXEC_FAILED;
    enqueue(t.stream, do_transform, &t, sizeof t);
    return CUFFT_SUCCESS;
}
