/* A program is compiled for one shape of sample. Where samples differ in shape, a pass therefore has a *variant* for
 * each set of shapes, which is made when a batch first needs it. All the variants work in the same memory, so that is
 * as large as the largest needs. */
#ifndef CV_ENGINE_VARIANTS_H
#define CV_ENGINE_VARIANTS_H

#include "engine/pass.h"

/* Beyond this many, the one that has been idle longest makes room. */
enum { CV_MAX_VARIANTS = 64 };

typedef struct {
    cv_network *network;

    /* The owner's recorder sets these. What they point to is best kept in the network's arena. */
    cv_program_request request;
    cv_program_request preview_request; /* for a second, small program on the same batches, if it has outputs */
    cv_objective *objectives;
    const cv_value *values;

    cv_pass pass, preview;
    int64_t last_use;
} cv_variant;

/* Records what the owner needs on top of the variant's network. */
typedef bool cv_variant_recorder(const void *owner, cv_variant *variant, cv_error *err);

/* Set the first five members, and leave the rest zero. It must not be moved once it has been compiled. */
typedef struct {
    cv_context *context;
    cv_mode mode;
    const char *name; /* as for cv_context_compile */
    cv_variant_recorder *record;
    const void *owner;

    cv_variant *first; /* for the samples that it was opened with; it is never dropped */
    cv_variant *kept[CV_MAX_VARIANTS];
    int count;
    int64_t uses;
    cv_program_memory memory, preview_memory;
} cv_variants;

/* Both are for the first variant, and cv_variants_open does the two. Close the variants even if these fail. */
bool cv_variants_record(cv_variants *variants, const cv_samples *samples, cv_error *err);
bool cv_variants_compile(cv_variants *variants, cv_error *err);
bool cv_variants_open(cv_variants *variants, const cv_samples *samples, cv_error *err);
void cv_variants_close(cv_variants *variants);

/* The batch's variant, ready to run. It is valid until the next call. All ranks call it together. */
cv_variant *cv_variants_get(cv_variants *variants, const cv_batch *batch, cv_error *err);

/* The same, after running its pass on the batch. */
cv_variant *cv_variants_run(cv_variants *variants, const cv_batch *batch, cv_error *err);

/* For a recorder: room for so many values in the network's arena, which the request then has as its outputs. */
cv_value *cv_variant_reserve_outputs(cv_variant *variant, cv_program_request *request, int most, cv_error *err);

/* For a recorder: records so many phases' objectives, from this one on. */
bool cv_variant_record_objectives(cv_variant *variant, const cv_phase_config *phases, int count, cv_error *err);

/* The parts of a sample that the first variant's pass does not read, with a bit for each. */
uint64_t cv_variants_unread_parts(const cv_variants *variants);

#endif
