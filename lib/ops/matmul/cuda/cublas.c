/* Matrix products, by cuBLAS. It is column-major, so it is asked for C^T = B^T A^T. It cannot conjugate without
 * transposing, so a conjugate of B is made first. */
#include "ops/matmul/cuda/cublas.h"
#include "device/cuda/libraries.h"
#include "device/cuda/queue/launch.h"
#include "device/cuda/status.h"
#include "ops/conv/cuda/direct.h"
#include "ops/matmul/cuda/conjugate.h"
#include "ops/matmul/cuda/matmul.h"
#include "ops/matmul/products.h"

#include <cublas_v2.h>

/* What NVIDIA recommends for an H100. It is a constant, because it bears on which kernel cuBLAS chooses. */
enum { WORKSPACE_BYTES = 32 << 20 };

static void *open_cublas(cv_cuda *gpu)
{
    cublasHandle_t handle = NULL;
    if (!cv_cuda_check_library(gpu, cublasCreate(&handle), "cuBLAS", "start"))
        return NULL;

    cv_cuda_check_library(gpu, cublasSetStream(handle, gpu->main_stream), "cuBLAS", "take a stream");
    cv_cuda_check_library(gpu, cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH), "cuBLAS", "set its mode");
    cv_cuda_check_library(gpu, cublasSetAtomicsMode(handle, CUBLAS_ATOMICS_NOT_ALLOWED), "cuBLAS", "set its mode");
    return handle;
}

static void close_cublas(void *handle)
{
    cublasDestroy(handle);
}

static long cublas_version(cv_cuda *gpu)
{
    const libraryPropertyType parts[] = {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL};
    long version = 0;
    for (int i = 0; i < CV_COUNT(parts); i++) {
        int part = 0;
        cv_cuda_check_library(gpu, cublasGetProperty(parts[i], &part), "cuBLAS", "give its version");
        version = 100 * version + part;
    }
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

static bool goes_to_cublas(const cv_cuda_call *call)
{
    const cv_gemm *op = call->call->attributes;
    const double products = (double)call->max_rows * (double)cv_max(op->count, 1);
    const double multiply_adds =
        products * (double)(op->m * op->n) * (double)op->k * call->operands.parts * call->operands.parts;
    return cv_cuda_prefers_library(call, multiply_adds >= CV_LIBRARY_MULTIPLY_ADDS);
}

static bool plan(cv_cuda_call *call, cv_error *err)
{
    const cv_type *b = &call->call->in[1].type;
    if (conjugates(call->call))
        call->scratch_bytes = cv_type_bytes(b) * (b->scope == CV_ROWS ? call->max_rows : 1);
    call->workspace_bytes = WORKSPACE_BYTES;
    return true;
}

/* The workspace moves when another call makes it grow. */
static void lend_workspace(const cv_cuda_call *call)
{
    cv_cuda_check_library(call->gpu, cublasSetWorkspace(call->handle, call->workspace, WORKSPACE_BYTES), "cuBLAS",
                          "take a workspace");
}

static const cuComplex one = {1, 0}, zero = {0, 0}; /* a real product reads just the first part */

static cublasComputeType_t precision_of(const cv_cuda *gpu)
{
    return gpu->settings.allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

static void gemm_run(const cv_cuda_call *call)
{
    cv_cuda *gpu = call->gpu;
    const cv_gemm *op = call->call->attributes;
    const cv_cuda_operands *args = &call->operands;
    cudaDataType type = args->parts == 2 ? CUDA_C_32F : CUDA_R_32F;
    cv_place b = conjugates(call->call) ? cv_cuda_conjugate_b(call) : args->in[1];
    lend_workspace(call);

    for (int slice = 0; slice < call->slices && !gpu->error.status; slice++) {
        int64_t rows = cv_rows_of(call, slice), m = op->m * (args->out_is_partial ? 1 : rows),
                k = op->k * (args->out_is_partial ? rows : 1);
        char *c = cv_place_of(args->out[0], slice);
        if (!rows && args->out_is_partial)
            cv_cuda_clear(gpu, (cv_place){.data = c}, 1, cv_type_bytes(&call->call->out[0].type));
        if (!rows)
            continue;
        cv_cuda_begin_library_call(gpu);
        cublasStatus_t status = cublasGemmEx(call->handle, op->transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                                             op->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, (int)op->n, (int)m, (int)k,
                                             &one, cv_place_of(b, slice), type, (int)(op->transpose_b ? k : op->n),
                                             cv_place_of(args->in[0], slice), type, (int)(op->transpose_a ? m : k),
                                             &zero, c, type, (int)op->n, precision_of(gpu), CUBLAS_GEMM_DEFAULT);
        cv_cuda_check_library(gpu, status, "cuBLAS", "multiply");
        cv_cuda_end_library_call(gpu, "cublas gemm");
    }
}

static void matmul_run(const cv_cuda_call *call)
{
    cv_cuda *gpu = call->gpu;
    const cv_gemm *op = call->call->attributes;
    const cv_cuda_operands *args = &call->operands;
    cudaDataType type = args->parts == 2 ? CUDA_C_32F : CUDA_R_32F;
    cublasOperation_t on_a = !op->transpose_a ? CUBLAS_OP_N : args->parts == 2 ? CUBLAS_OP_C : CUBLAS_OP_T;
    lend_workspace(call);

    for (int slice = 0; slice < call->slices && !gpu->error.status; slice++) {
        int64_t count = cv_rows_of(call, slice) * op->count;
        if (!count)
            continue;
        cv_cuda_begin_library_call(gpu);
        cublasStatus_t status = cublasGemmStridedBatchedEx(
            call->handle, CUBLAS_OP_N, on_a, (int)op->n, (int)op->m, (int)op->k, &one, cv_place_of(args->in[1], slice),
            type, (int)op->n, op->k * op->n, cv_place_of(args->in[0], slice), type,
            (int)(op->transpose_a ? op->m : op->k), args->in_is_shared ? 0 : op->m * op->k, &zero,
            cv_place_of(args->out[0], slice), type, (int)op->n, op->m * op->n, (int)count, precision_of(gpu),
            CUBLAS_GEMM_DEFAULT);
        cv_cuda_check_library(gpu, status, "cuBLAS", "multiply");
        cv_cuda_end_library_call(gpu, "cublas batched gemm");
    }
}

const cv_cuda_launcher cv_gemm_launcher = {
    .accepts = goes_to_cublas,
    .otherwise = &cv_direct_launcher,
    .plan = plan,
    .launch = gemm_run,
    .library = &cv_cublas,
};

const cv_cuda_launcher cv_matmul_launcher = {
    .accepts = goes_to_cublas,
    .otherwise = &cv_own_matmul_launcher,
    .plan = plan,
    .launch = matmul_run,
    .library = &cv_cublas,
};
