/* A transport of a device's memory by way of the host's, for ranks that share a GPU, which NCCL normally refuses. */
#ifndef CV_COMM_STAGED_H
#define CV_COMM_STAGED_H

#include "comm/transport.h"
#include "device/backend.h"

/* Borrows the back end, and the `host` transport that the ranks met on. */
cv_transport *cv_staged_open(cv_backend *backend, cv_transport *host, cv_error *err);

#endif
