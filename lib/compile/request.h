/* What a program is to compute. */
#ifndef CV_COMPILE_REQUEST_H
#define CV_COMPILE_REQUEST_H

#include "ir/op.h"

/* Only what these need is computed, so one graph can give many programs. */
typedef struct {
    const cv_graph *graph;
    /* The values that can be read after each run, in row-major order. */
    const cv_value *outputs;
    int output_count;
    /* If not NULL, each run adds to the trained tensors' gradients that of the sum of all its elements, over the global
     * batch. It must be real. */
    cv_value objective;
    const bool *is_trained; /* by the graph's number for a tensor */
    const bool *assigns;    /* likewise: whether a run leaves it as the graph has assigned it; NULL for none */
    bool has_fixed_tensors; /* from the first run on, so that what follows from them alone is worked out once */

    struct cv_program_memory *memory; /* to share with other programs; NULL for memory of its own */
} cv_program_request;

#endif
