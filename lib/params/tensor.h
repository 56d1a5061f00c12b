/* What a model says of a tensor: a named array that lasts from step to step. */
#ifndef CV_PARAMS_TENSOR_H
#define CV_PARAMS_TENSOR_H

#include "ir/type.h"

typedef enum {
    CV_INIT_CONSTANT, /* `init_value`, a real number */
    CV_INIT_UNIFORM,  /* each part within +-init_value */
    CV_INIT_NORMAL,   /* each part with that deviation */
    CV_INIT_DIAGONAL, /* that diagonal in each trailing matrix */
    CV_INIT_SOURCE,   /* read from `source` */
    /* The rest are measured over the training split, on each channel of the graph's value that has the tensor's name.
     */
    CV_INIT_MEAN,
    CV_INIT_DEVIATION,
    CV_INIT_ROOT_MEAN_SQUARE,
    CV_INIT_BALANCE, /* the mean of all the channels over this one's mean */
} cv_init_rule;

typedef struct {
    const char *name;
    cv_dtype dtype;
    cv_shape shape;
    cv_init_rule init;
    double init_value;
    bool is_parameter; /* otherwise a statistic or a constant */
    bool is_frozen;
    const struct cv_yaml *source; /* the options of a data source */
    int layer;                    /* that declared it first */

    /* Filled in by the store. In floats: */
    int64_t offset, count;
} cv_tensor;

static inline bool cv_tensor_is_trainable(const cv_tensor *tensor)
{
    return tensor->is_parameter && !tensor->is_frozen;
}

/* Whether a tensor's name is that of a network or an entry, a dot and more. */
static inline bool cv_tensor_is_within(const char *tensor, const char *owner)
{
    return cv_starts_with(tensor, owner) && tensor[strlen(owner)] == '.';
}

static inline bool cv_tensor_is_measured(const cv_tensor *tensor)
{
    return tensor->init >= CV_INIT_MEAN;
}

#endif
