/* A stand-in for cuBLAS's matrix products. */
#include "cuda/emulator/counts.h"
#include "cuda/emulator/emulator.h"
#include "cuda/emulator/memory.h"
#include "cuda/emulator/queue.h"

#include <complex.h>
#include <cublas_v2.h>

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

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    *value = 0;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    handle->has_workspace = false; /* as documented */
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes)
{
    handle->has_workspace = is_device_range(workspace, bytes, DEVICE_ALIGNMENT);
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

/* A batch of column-major matrices. Distances are in elements. */
typedef struct {
    float *data;
    cublasOperation_t op;
    int64_t rows, columns; /* after `op` */
    int64_t leading;       /* from one stored column to the next */
    int64_t stride;        /* from one matrix to the next */
} matrices;

/* C = A B, `count` times. */
typedef struct {
    matrices a, b, c;
    int count;
    int parts; /* floats in an element */
    bool is_tf32;
} product;

static void check_operand(const product *p, const matrices *operand)
{
    bool is_transposed = operand->op != CUBLAS_OP_N;
    int64_t stored_rows = is_transposed ? operand->columns : operand->rows;
    int64_t stored_columns = is_transposed ? operand->rows : operand->columns;
    REQUIRE(operand->op <= CUBLAS_OP_C && operand->rows > 0 && operand->columns > 0);
    REQUIRE(operand->leading >= stored_rows);

    int64_t extent = (p->count - 1) * operand->stride + (stored_columns - 1) * operand->leading + stored_rows;
    REQUIRE(is_device_range(operand->data, extent * p->parts * sizeof(float), DEVICE_ALIGNMENT));
}

static float *locate(const product *p, const matrices *operand, int matrix, int64_t row, int64_t column)
{
    int64_t offset = operand->op == CUBLAS_OP_N ? row + column * operand->leading : column + row * operand->leading;
    return operand->data + (matrix * operand->stride + offset) * p->parts;
}

static double complex entry(const product *p, const matrices *operand, int matrix, int64_t row, int64_t column)
{
    const float *at = locate(p, operand, matrix, row, column);
    float re = at[0];
    float im = p->parts == 2 ? at[1] : 0;
    if (operand->op == CUBLAS_OP_C)
        im = -im;

    if (p->is_tf32)
        return as_tf32(re) + as_tf32(im) * I;
    return re + im * I;
}

static void compute_entry(const product *p, int matrix, int64_t row, int64_t column)
{
    double complex sum = 0;
    for (int64_t k = 0; k < p->a.columns; k++)
        sum += entry(p, &p->a, matrix, row, k) * entry(p, &p->b, matrix, k, column);

    float *result = locate(p, &p->c, matrix, row, column);
    result[0] = (float)creal(sum);
    if (p->parts == 2)
        result[1] = (float)cimag(sum);
}

static bool do_multiply(void *data)
{
    counts.library_calls++;
    if (is_idle())
        return true;

    const product *p = data;
    for (int matrix = 0; matrix < p->count; matrix++)
        for (int64_t row = 0; row < p->c.rows; row++)
            for (int64_t column = 0; column < p->c.columns; column++)
                compute_entry(p, matrix, row, column);
    return true;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m,
                                          int n, int k, const void *alpha, const void *a, cudaDataType a_type, int lda,
                                          long long a_stride, const void *b, cudaDataType b_type, int ldb,
                                          long long b_stride, const void *beta, void *c, cudaDataType c_type, int ldc,
                                          long long c_stride, int count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm)
{
    REQUIRE(handle->has_workspace && handle->forbids_atomics);
    REQUIRE(a_type == CUDA_C_32F || a_type == CUDA_R_32F);
    REQUIRE(b_type == a_type && c_type == a_type);
    REQUIRE(compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_FAST_TF32);
    REQUIRE(*(const float *)alpha == 1 && *(const float *)beta == 0);
    REQUIRE(c != a && c != b);
    REQUIRE(count == 1 || (count > 1 && c_stride >= (long long)ldc * n)); /* the results do not overlap */

    product p = {
        .a = {.data = (float *)a, .op = a_op, .rows = m, .columns = k, .leading = lda, .stride = a_stride},
        .b = {.data = (float *)b, .op = b_op, .rows = k, .columns = n, .leading = ldb, .stride = b_stride},
        .c = {.data = c, .op = CUBLAS_OP_N, .rows = m, .columns = n, .leading = ldc, .stride = c_stride},
        .count = count,
        .parts = a_type == CUDA_C_32F ? 2 : 1,
        .is_tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32,
    };
    check_operand(&p, &p.a);
    check_operand(&p, &p.b);
    check_operand(&p, &p.c);

    count_host_call();
    enqueue(handle->stream, do_multiply, &p, sizeof p);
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
