/* A pass through a network: forward, and also backward if its request has an objective. It is a program, together with
 * the means to give it a batch and to gather its results from all ranks. */
#ifndef CV_ENGINE_PASS_H
#define CV_ENGINE_PASS_H

#include "engine/context.h"

/* Start from zeros. */
typedef struct {
    cv_context *context;
    const cv_network *network;
    cv_program *program;
    const cv_batch *batch; /* the latest */
    size_t *offsets;       /* room for gathering */
} cv_pass;

/* As cv_context_compile. It borrows the context and the network. Close it even if this fails. */
bool cv_pass_open(cv_pass *pass, cv_context *context, const cv_network *network, cv_program_request request,
                  const char *name, cv_error *err);
void cv_pass_close(cv_pass *pass);

/* All ranks call these three together. */

/* The batch may lack the parts that the program does not read. */
bool cv_pass_run(cv_pass *pass, const cv_batch *batch, cv_error *err);

/* An output for each sample of the latest batch, from all ranks, in the order of the batch. */
bool cv_pass_gather(cv_pass *pass, cv_value output, float *samples, cv_error *err);

/* The same for the numbers of the samples' groups. */
bool cv_pass_gather_groups(cv_pass *pass, float *groups, cv_error *err);

/* Room for a batch of an output, for the caller to free. */
float *cv_pass_alloc_batch(const cv_pass *pass, cv_value output, cv_error *err);

/* An output that is one shared double, of the latest batch. */
double cv_pass_read_total(const cv_pass *pass, cv_value total);

#endif
