/* What the MPI and CUDA modules export. The program finds each symbol by its name, when it loads the module. */
#ifndef CV_COMM_MODULES_H
#define CV_COMM_MODULES_H

#include "comm/transport.h"
#include "device/backend.h"

/* `cv_mpi_open_v1` is a pointer to one of these. `ranks` is how many the launcher started. */
typedef cv_transport *cv_mpi_open_function(int ranks, cv_error *err);

/* The type of `cv_cuda_functions_v1`. */
typedef struct {
    /* Where there is no GPU that it can use, the count is 0 and `err` says why. */
    int (*count)(cv_error *err);
    cv_backend *(*open)(const cv_backend_settings *settings, cv_error *err);

    /* A transport of the device's memory. It borrows the back end, and the `host` transport that the ranks met on. */
    cv_transport *(*open_nccl)(cv_backend *backend, cv_transport *host, cv_error *err);
} cv_cuda_functions;

#endif
