/* A program: what a request asks of a graph, compiled for one rank's back end and ready to run. */
#ifndef CV_COMPILE_PROGRAM_H
#define CV_COMPILE_PROGRAM_H

#include "comm/comm.h"
#include "compile/request.h"
#include "device/backend.h"

/* Where a rank works, and on which slices of a batch. */
typedef struct {
    cv_backend *backend;
    cv_comm *comm;
    int first_slice, slices;
    int all_slices; /* of all ranks together */
} cv_placement;

/* Where a tensor is in the back end's memory. */
typedef struct {
    float *values;
    float *gradient; /* it may be NULL if the tensor is not trained */
} cv_binding;

typedef struct {
    double compute, exchange;
} cv_program_seconds;

typedef struct cv_program cv_program;

/* Where a program keeps its values. Programs that never run at the same time can share it, and it then grows to what
 * the largest needs. Start from zeros, and release it after the last of them is freed. */
typedef struct cv_program_memory {
    cv_backend *backend;
    char *shared, *slices; /* the two regions, on the device */
    size_t shared_bytes, slices_bytes;
    int moves; /* how often it has moved */
    const cv_program *user;
} cv_program_memory;

void cv_program_memory_release(cv_program_memory *memory);

/* `bindings` goes by the graph's number for a tensor. `max_rows` is the most samples in any slice of any rank. The
 * program borrows the graph, the tensors' memory, and all that the placement points to.
 *
 * With CVTRAIN_PRINT_PROGRAMS in the environment, the first rank prints the program's stages. */
cv_program *cv_program_create(const cv_program_request *request, const cv_binding *bindings,
                              const cv_placement *placement, int64_t max_rows, cv_error *err);
void cv_program_free(cv_program *program);

/* For a program that shares its memory: call this before using it, if another may have been made or used since. What
 * was written to it is then lost. */
bool cv_program_claim_memory(cv_program *program, cv_error *err);

/* In what follows, values are those of the request's graph, and slices count from the rank's first. For a shared value,
 * `slice` is 0 and `rows` is 1. */

/* An input that the program does not need is skipped. */
void cv_program_write(cv_program *program, cv_value input, int slice, const void *data, int64_t rows);
/* All ranks run together. `rows` has the number of samples in each of this rank's slices. */
bool cv_program_run(cv_program *program, const int64_t *rows, cv_error *err);
void cv_program_read(const cv_program *program, cv_value output, int slice, void *data, int64_t rows);
/* Adds an output of shared doubles to others on the device, with no wait for it. */
void cv_program_accumulate(const cv_program *program, cv_value total, double *to);

bool cv_program_reads(const cv_program *program, cv_value input);
/* Whether a run adds to the gradient of the graph's tensor of this number. */
bool cv_program_gives_gradient(const cv_program *program, int tensor);
/* The most samples that any of its stages takes together. */
int64_t cv_program_largest_tile(const cv_program *program);
/* Of all runs so far. */
cv_program_seconds cv_program_time(const cv_program *program);
/* Of what it has allocated, the part that it never touches. */
size_t cv_program_unused_bytes(const cv_program *program);

#endif
