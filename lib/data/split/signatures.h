/* Under data.mixed_shapes, the shapes of a sample's sources are its *signature*. A batch holds samples of one. */
#ifndef CV_DATA_SPLIT_SIGNATURES_H
#define CV_DATA_SPLIT_SIGNATURES_H

#include "base/memory.h"
#include "data/split/split.h"

/* Sets the split's signatures, numbered as they are met. */
bool cv_split_find_signatures(cv_split *split, cv_arena *arena, cv_error *err);

static inline int cv_split_signature(const cv_split *split, int64_t sample)
{
    return split->signatures ? split->signatures[cv_split_row(split, sample)] : 0;
}

/* Of source number `index`, in the samples of a signature. */
cv_shape cv_signature_shape(const cv_split *split, int signature, int index);

/* The signature of the split's first sample with the most numbers. */
int cv_split_largest_signature(const cv_split *split);

#endif
