/* The transport of device memory between GPUs, over NCCL. It is part of the CUDA module. */
#ifndef CV_COMM_NCCL_TRANSPORT_H
#define CV_COMM_NCCL_TRANSPORT_H

#include "comm/transport.h"
#include "device/backend.h"

/* Borrows the back end, and the `host` transport that the ranks met on. */
cv_transport *cv_nccl_open(cv_backend *backend, cv_transport *host, cv_error *err);

#endif
