/* Which tensor of a file goes into which of a model's. */
#ifndef CV_PARAMS_MATCH_H
#define CV_PARAMS_MATCH_H

#include "formats/formats.h"
#include "params/store.h"

typedef struct {
    bool is_checkpoint;   /* it must have every tensor by name, and the next three do not count */
    bool skips_misfits;   /* a tensor that the file lacks, or has in another shape, starts afresh */
    bool by_order;        /* modules are paired with layers by order and shape, whatever their names */
    bool takes_constants; /* otherwise they are left to be read from their sources */
    bool reports;         /* it logs what it pairs and what it leaves out */

    /* If not NULL: by the store's tensors, what other files have for them. These serve where the file has nothing, and
     * take the place of a checkpoint's own. */
    const cv_stored_tensor **others;
} cv_matching;

/* For each of the store's tensors, the one of `file` to load, or NULL. The caller frees the list. */
const cv_stored_tensor **cv_match_tensors(const cv_store *store, const cv_safetensors *file, cv_matching matching,
                                          cv_error *err);

/* The tensor of this one's name, which must fit it and be finite. */
const cv_stored_tensor *cv_match_tensor(const cv_tensor *tensor, const cv_safetensors *file, cv_error *err);

/* The file's tensor of this name, or else of this name within a compiled or wrapped PyTorch model; or NULL. */
const cv_stored_tensor *cv_match_name(const cv_safetensors *file, const char *name);

#endif
