/* The table that the CUDA module exports. It joins the CUDA back end to its kernels, and to NCCL. */
#include "comm/modules.h"
#include "comm/nccl/transport.h"
#include "device/cuda/cuda.h"
#include "device/cuda/devices.h"
#include "kernels/cuda/set.h"

#include <nccl.h>

static int count_devices(cv_error *err)
{
    return cv_cuda_count_devices(&cv_cuda_kernels, err);
}

static cv_backend *open_backend(const cv_backend_settings *settings, cv_error *err)
{
    cv_backend *backend = cv_cuda_create(settings, &cv_cuda_kernels, err);
    if (!backend)
        return NULL;

    /* The back end knows nothing of ranks, but they must agree on this library too. */
    int version = 0;
    if (ncclGetVersion(&version) == ncclSuccess)
        cv_cuda_note_version(backend, "nccl", version);
    return backend;
}

__attribute__((visibility("default"))) const cv_cuda_functions cv_cuda_functions_v1 = {
    .count = count_devices,
    .open = open_backend,
    .open_nccl = cv_nccl_open,
};
