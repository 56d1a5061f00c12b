/* The table that the CUDA module exports. It joins the CUDA back end, which knows nothing of ranks, to NCCL. */
#include "comm/modules.h"
#include "comm/nccl/transport.h"

#include <nccl.h>
#include <stdio.h>

/* Ranks compare the versions of their libraries, so NCCL's is added to the back end's list. */
static cv_backend *open_backend(const cv_backend_settings *settings, cv_error *err)
{
    cv_backend *backend = cv_cuda_open(settings, err);
    if (!backend)
        return NULL;

    int version = 0;
    if (ncclGetVersion(&version) != ncclSuccess)
        return backend;

    cv_library *library = backend->libraries;
    while (library->name)
        library++;
    library->name = "nccl";
    snprintf(library->version, sizeof library->version, "%d", version);
    return backend;
}

__attribute__((visibility("default"))) const cv_cuda_functions cv_cuda_functions_v1 = {
    .count = cv_cuda_count,
    .open = open_backend,
    .open_nccl = cv_nccl_open,
};
