/* Whether a trainer fits in the host's memory. Linux grants memory before it has it, and kills a process that then uses
 * too much. So this is asked once all has been planned and reserved, and before any of it is touched. */
#include "train/trainer.h"

#include <unistd.h>

/* In bytes. */
typedef struct {
    double tensors; /* weights, gradients, the optimiser's state, and their copies while saving or loading */
    double batches; /* activations, each slice's gradients, and samples that are read ahead or remembered */
} footprint;

typedef struct {
    footprint needs;
    cv_limit limit;
    char host[80];
} claim;

/* What a pass holds on the host, beyond the back end's memory. */
static double pass_bytes(const cv_pass *pass, const cv_experiment *e)
{
    if (!pass->loader)
        return 0;

    const cv_scores *seen = &pass->tally.seen;
    int64_t items = e->splits[pass->split].samples * seen->pixels;
    double scores = (double)items * (double)(seen->classes + 1) * sizeof(float) + (double)cv_auroc_bytes(items);
    return (double)cv_loader_bytes(pass->loader) + scores;
}

static double unused_bytes(const cv_pass *pass)
{
    return pass->program ? (double)cv_program_unused_bytes(pass->program) : 0;
}

/* Gradients and the optimiser's slots are reserved for every tensor, but touched only for those that learn. */
static footprint measure(const cv_trainer *t, size_t file_bytes)
{
    int slots = 0;
    while (slots < CV_MAX_SLOTS && t->slots[slots])
        slots++;
    double state = (double)t->floats * sizeof(float), learning = 0;
    for (int i = 0; i < t->job.span_count; i++)
        learning += (double)t->spans[i].count * sizeof(float);

    footprint resident = {.batches = pass_bytes(&t->main, t->experiment) + pass_bytes(&t->validation, t->experiment)};
    bool is_on_host = t->backend->host_bytes > 0;
    if (is_on_host) {
        int reserved_buffers = t->gradients ? 1 + slots : 0;
        resident.tensors = state + reserved_buffers * learning;
        resident.batches += (double)t->backend->host_bytes - (1 + reserved_buffers) * state;
        resident.batches -= unused_bytes(&t->main) + unused_bytes(&t->validation);
    }

    /* Rank 0 saves from a copy of the state and of each slot. */
    footprint running = resident;
    if (t->gradients && t->transport->rank == 0)
        running.tensors += (1 + slots) * state;

    /* Before any batch, each rank fills its buffers from copies, beside the file that it was given. */
    int copies = 1 + (file_bytes ? slots : 0);
    footprint starting = {.tensors = (double)file_bytes + (copies + is_on_host) * state};
    return starting.tensors > running.tensors + running.batches ? starting : running;
}

static bool refuse(footprint needs, int ranks, const claim *where, cv_error *err)
{
    cv_refuse(err, "this needs %s of memory on %s", cv_bytes_text(needs.tensors + needs.batches).text, where->host);
    if (ranks > 1)
        cv_error_append(err, ", for %d ranks together", ranks);
    cv_error_append(err, ", but %s %s: the model's tensors take %s, and its work on a batch %s",
                    where->limit.group ? "the container or job is limited to" : "the machine has",
                    cv_bytes_text((double)where->limit.amount).text, cv_bytes_text(needs.tensors).text,
                    cv_bytes_text(needs.batches).text);

    if (needs.tensors < (double)where->limit.amount)
        cv_error_append(
            err, "; lower data.batch_size (trainer.accumulate_grad_batches can make up for it) or trainer.slices");
    else if (ranks > 1)
        cv_error_append(err, "; each rank has its own tensors, so use threads in place of ranks, or a smaller model");
    else
        cv_error_append(err, "; use a smaller model");
    return false;
}

/* Adds up the ranks that draw on the same memory as `first`. */
static bool check_sharers(const claim *all, int ranks, const claim *first, cv_error *err)
{
    footprint needs = {0};
    int sharers = 0;
    for (const claim *other = all; other < all + ranks; other++) {
        if (other->limit.group != first->limit.group || !cv_equal(other->host, first->host))
            continue;
        needs.tensors += other->needs.tensors;
        needs.batches += other->needs.batches;
        sharers++;
    }
    return needs.tensors + needs.batches <= (double)first->limit.amount || refuse(needs, sharers, first, err);
}

bool cv_trainer_check_memory(const cv_trainer *t, size_t file_bytes, cv_error *err)
{
    cv_transport *transport = t->transport;
    claim *all = cv_alloc(transport->ranks, sizeof *all, err);
    if (!all)
        return false;

    claim *own = &all[transport->rank];
    own->needs = measure(t, file_bytes);
    own->limit = cv_memory_limit();
    gethostname(own->host, sizeof own->host - 1);

    /* Every rank judges every host, so that all stop together. */
    bool ok = cv_transport_gather(transport, all, sizeof *all, err);
    for (int rank = 0; ok && rank < transport->ranks; rank++)
        ok = check_sharers(all, transport->ranks, &all[rank], err);
    free(all);
    return ok;
}
