/* What the ranks tell each other before a job, to check that they would compute the same thing. They shake hands twice:
 * before they open their back ends, so as to choose settings that suit all, and again after. */
#ifndef CV_LAUNCH_HANDSHAKE_H
#define CV_LAUNCH_HANDSHAKE_H

#include "base/hash.h"
#include "comm/transport.h"
#include "device/backend.h"
#include "launch/settings.h"

#include <jansson.h>

typedef struct {
    char name[48]; /* empty after the last */
    char version[48];
} cv_handshake_library;

/* One rank's side. It is sent as bytes, so it holds no pointers. */
typedef struct {
    cv_hash source;      /* which fixes the CPU's bits, whatever the compiler and the processor */
    cv_hash cuda_module; /* which holds the GPU's kernels */
    cv_hash spec;
    cv_hash data;
    cv_hash cores; /* equal for the ranks that share their cores */
    char host[80];
    int pid;
    int best_instruction_set;
    bool uses_cuda;
    bool may_call_libraries; /* whose bits follow the GPU and their versions */
    bool insists_on_nccl;

    /* These are zeros until the back end is open. */
    cv_hash gpu;
    int threads;
    bool deterministic;
    char device[24];
    char instruction_set[16];
    char processor[96];
    cv_handshake_library libraries[CV_MAX_LIBRARIES + 1];
} cv_handshake;

/* `all` has a handshake for each rank, and starts as zeros. Both fill in this rank's, gather the others', and refuse a
 * rank that differs from rank 0. */
bool cv_handshake_on_settings(cv_transport *transport, const cv_launch_settings *settings, cv_handshake *all,
                              cv_error *err);
bool cv_handshake_on_backends(cv_transport *transport, const cv_backend *backend, cv_handshake *all, cv_error *err);

bool cv_ranks_share_cores(const cv_handshake *a, const cv_handshake *b);
bool cv_ranks_share_a_gpu(const cv_handshake *a, const cv_handshake *b);

/* A new list, with an object for each rank. */
json_t *cv_handshake_reports(const cv_handshake *all, int ranks, const char *link_name, cv_error *err);

#endif
