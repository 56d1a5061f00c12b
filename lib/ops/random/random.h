/* Random values. Each is a function of the sample's eight bytes of key, the draw's stream, and its place in memory. */
#ifndef CV_OPS_RANDOM_RANDOM_H
#define CV_OPS_RANDOM_RANDOM_H

#include "ir/op.h"

typedef enum {
    CV_DRAW_COIN,   /* 0 with the chance `constant`, else 1 */
    CV_DRAW_BELOW,  /* a whole number below `constant` */
    CV_DRAW_NORMAL, /* each float a standard normal */
    CV_DRAW_PHASE,  /* on the unit circle */
} cv_distribution;

typedef struct {
    cv_distribution distribution;
    double constant;
    uint64_t stream; /* tells apart the draws of one sample */
} cv_draw;

extern const cv_op_def cv_random_op;

/* Values for each sample. They are laid out as `partner` is, or are row-major if that is NULL. */
cv_value cv_op_random(cv_graph *g, cv_draw draw, cv_dtype dtype, cv_shape shape, cv_value partner);

#endif
