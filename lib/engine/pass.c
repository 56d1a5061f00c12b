#include "engine/pass.h"
#include "ir/graph.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

bool cv_pass_open(cv_pass *pass, cv_context *context, const cv_network *network, cv_program_request request,
                  const char *name, cv_error *err)
{
    *pass = (cv_pass){.context = context, .network = network};
    pass->program = cv_context_compile(context, network, request, name, err);
    if (!pass->program)
        return false;
    context->unused_bytes += cv_program_unused_bytes(pass->program);

    pass->offsets = cv_alloc(context->transport->ranks + 1, sizeof(size_t), err);
    return pass->offsets != NULL;
}

void cv_pass_close(cv_pass *pass)
{
    if (pass->program)
        pass->context->unused_bytes -= cv_program_unused_bytes(pass->program);
    cv_program_free(pass->program);
    free(pass->offsets);
    *pass = (cv_pass){0};
}

/* `slice` counts from the rank's first. */
static void write_slice(const cv_pass *pass, int slice, int64_t first_row, int64_t rows)
{
    const cv_batch *batch = pass->batch;
    for (int i = 0; i < CV_MAX_SOURCES; i++) {
        cv_value input = pass->network->inputs[i];
        if (!input || !batch->values[i])
            continue;
        const char *samples = (const char *)batch->values[i] + first_row * cv_type_bytes(input);
        cv_program_write(pass->program, input, slice, samples, rows);
    }

    cv_value keys = cv_graph_keys(pass->network->graph);
    if (keys)
        cv_program_write(pass->program, keys, slice, batch->keys + first_row, rows);
}

bool cv_pass_run(cv_pass *pass, const cv_batch *batch, cv_error *err)
{
    const cv_placement *at = &pass->context->placement;
    const int64_t *rows = batch->rows + at->first_slice;

    pass->batch = batch;
    int64_t first_row = 0;
    for (int slice = 0; slice < at->slices; slice++) {
        assert(rows[slice] <= pass->network->samples.max_rows);
        write_slice(pass, slice, first_row, rows[slice]);
        first_row += batch->room > 0 ? batch->room : rows[slice];
    }
    return cv_program_run(pass->program, rows, err);
}

/* Sets where each rank's samples start in a whole batch, and returns this rank's place in `samples`. */
static char *share_out_batch(cv_pass *pass, size_t sample_bytes, float *samples)
{
    const cv_transport *transport = pass->context->transport;
    int all_slices = pass->context->placement.all_slices;

    size_t offset = 0;
    int slice = 0;
    for (int rank = 0; rank <= transport->ranks; rank++) {
        for (; slice < cv_first_slice(rank, transport->ranks, all_slices); slice++)
            offset += pass->batch->rows[slice] * sample_bytes;
        pass->offsets[rank] = offset;
    }
    return (char *)samples + pass->offsets[transport->rank];
}

bool cv_pass_gather(cv_pass *pass, cv_value output, float *samples, cv_error *err)
{
    const cv_placement *at = &pass->context->placement;
    char *own = share_out_batch(pass, cv_type_bytes(output), samples);
    for (int slice = 0; slice < at->slices; slice++) {
        int64_t rows = pass->batch->rows[at->first_slice + slice];
        cv_program_read(pass->program, output, slice, own, rows);
        own += rows * cv_type_bytes(output);
    }

    if (!cv_comm_gather(at->comm, samples, pass->offsets, err))
        return false;
    return at->backend->ops->status(at->backend, err);
}

bool cv_pass_gather_groups(cv_pass *pass, float *groups, cv_error *err)
{
    const cv_placement *at = &pass->context->placement;
    const cv_batch *batch = pass->batch;
    char *own = share_out_batch(pass, sizeof(float), groups);
    for (int slice = 0; slice < at->slices; slice++) {
        size_t bytes = batch->rows[at->first_slice + slice] * sizeof(float);
        memcpy(own, batch->groups + slice * batch->room, bytes);
        own += bytes;
    }
    return cv_comm_gather(at->comm, groups, pass->offsets, err);
}

float *cv_pass_alloc_batch(const cv_pass *pass, cv_value output, cv_error *err)
{
    int64_t most_samples = pass->network->samples.max_rows * pass->context->placement.all_slices;
    return cv_alloc(most_samples, cv_type_bytes(output), err);
}

double cv_pass_read_total(const cv_pass *pass, cv_value total)
{
    assert(cv_type_bytes(total) == sizeof(double));
    double value = 0;
    cv_program_read(pass->program, total, 0, &value, 1);
    return value;
}
