/* Matrix products, by cuBLAS. It is column-major, so it is asked for C^T = B^T A^T. It cannot conjugate without
 * transposing, so a conjugate of B is made first. */
#include "ops/matmul/cuda/gemm.h"
#include "device/cuda/launch.h"
#include "device/cuda/status.h"
#include "device/cuda/timing.h"
#include "ops/matmul/cuda/conjugate.h"
#include "ops/matmul/products.h"

#include <cublas_v2.h>

/* Setting the stream discards the workspace, so that comes second. */
static void *open_cublas(cv_cuda *gpu)
{
    cublasHandle_t handle = NULL;
    if (!cv_cuda_check_library(gpu, cublasCreate(&handle), "cuBLAS", "start"))
        return NULL;

    cv_cuda_check_library(gpu, cublasSetStream(handle, gpu->stream), "cuBLAS", "take a stream");
    cv_cuda_check_library(gpu, cublasSetWorkspace(handle, gpu->workspace, CV_WORKSPACE_BYTES), "cuBLAS",
                          "take a workspace");
    cv_cuda_check_library(gpu, cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH), "cuBLAS", "set its mode");
    cv_cuda_check_library(gpu, cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_NOT_ALLOWED), "cuBLAS", "set its mode");
    return handle;
}

static void close_cublas(void *handle)
{
    cublasDestroy(handle);
}

static long cublas_version(cv_cuda *gpu, void *handle)
{
    int version = 0;
    cv_cuda_check_library(gpu, cublasGetVersion(handle, &version), "cuBLAS", "give its version");
    return version;
}

const cv_cuda_library cv_cublas = {
    .name = "cublas",
    .open = open_cublas,
    .close = close_cublas,
    .version = cublas_version,
};

static bool conjugates(const cv_call *call)
{
    const cv_gemm *op = call->attributes;
    return op->conjugate_b && call->in[1].type.dtype == CV_C64;
}

static size_t gemm_scratch_bytes(const cv_call *call, int64_t max_rows)
{
    const cv_type *b = &call->in[1].type;
    return conjugates(call) ? cv_type_bytes(b) * (b->scope == CV_ROWS ? max_rows : 1) : 0;
}

static const cuComplex one = {1, 0}, zero = {0, 0}; /* a real product reads just the first part */

static cublasComputeType_t precision_of(const cv_cuda *gpu)
{
    return gpu->settings.allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

static bool fits_an_int(cv_cuda *gpu, int64_t size)
{
    return size <= INT32_MAX || cv_fail(&gpu->error, "a slice is too large for cuBLAS; raise trainer.slices");
}

static void gemm_run(const cv_cuda_call *call)
{
    cv_cuda *gpu = call->gpu;
    const cv_gemm *op = call->call->attributes;
    const cv_cuda_operands *args = &call->operands;
    cudaDataType type = args->parts == 2 ? CUDA_C_32F : CUDA_R_32F;
    cv_place b = conjugates(call->call) ? cv_cuda_conjugate_b(call) : args->in[1];
    for (int slice = 0; slice < call->slices && !gpu->error.status; slice++) {
        int64_t rows = cv_rows_of(call, slice), m = op->m * (args->out_is_partial ? 1 : rows),
                k = op->k * (args->out_is_partial ? rows : 1);
        char *c = cv_place_of(args->out[0], slice);
        if (!rows && args->out_is_partial)
            cv_cuda_clear(gpu, c, cv_type_bytes(&call->call->out[0].type));
        if (!rows || !fits_an_int(gpu, cv_max(m, k)))
            continue;
        cv_cuda_start_clock(gpu);
        cublasStatus_t status = cublasGemmEx(call->handle, op->transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                                             op->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, (int)op->n, (int)m, (int)k,
                                             &one, cv_place_of(b, slice), type, (int)(op->transpose_b ? k : op->n),
                                             cv_place_of(args->in[0], slice), type, (int)(op->transpose_a ? m : k),
                                             &zero, c, type, (int)op->n, precision_of(gpu), CUBLAS_GEMM_DEFAULT);
        cv_cuda_check_library(gpu, status, "cuBLAS", "multiply");
        cv_cuda_stop_clock(gpu, "cublas gemm");
    }
}

static void matmul_run(const cv_cuda_call *call)
{
    cv_cuda *gpu = call->gpu;
    const cv_gemm *op = call->call->attributes;
    const cv_cuda_operands *args = &call->operands;
    cudaDataType type = args->parts == 2 ? CUDA_C_32F : CUDA_R_32F;
    cublasOperation_t on_a = !op->transpose_a ? CUBLAS_OP_N : args->parts == 2 ? CUBLAS_OP_C : CUBLAS_OP_T;
    for (int slice = 0; slice < call->slices && !gpu->error.status; slice++) {
        int64_t count = cv_rows_of(call, slice) * op->count;
        if (!count || !fits_an_int(gpu, cv_max(count, op->n)))
            continue;
        cv_cuda_start_clock(gpu);
        cublasStatus_t status = cublasGemmStridedBatchedEx(
            call->handle, CUBLAS_OP_N, on_a, (int)op->n, (int)op->m, (int)op->k, &one, cv_place_of(args->in[1], slice),
            type, (int)op->n, op->k * op->n, cv_place_of(args->in[0], slice), type,
            (int)(op->transpose_a ? op->m : op->k), args->in_is_shared ? 0 : op->m * op->k, &zero,
            cv_place_of(args->out[0], slice), type, (int)op->n, op->m * op->n, (int)count, precision_of(gpu),
            CUBLAS_GEMM_DEFAULT);
        cv_cuda_check_library(gpu, status, "cuBLAS", "multiply");
        cv_cuda_stop_clock(gpu, "cublas batched gemm");
    }
}

const cv_cuda_launcher cv_gemm_launcher = {
    .launch = gemm_run,
    .scratch_bytes = gemm_scratch_bytes,
    .library = &cv_cublas,
};

const cv_cuda_launcher cv_matmul_launcher = {
    .launch = matmul_run,
    .scratch_bytes = gemm_scratch_bytes,
    .library = &cv_cublas,
};
