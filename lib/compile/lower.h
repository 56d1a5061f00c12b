/* The passes that are the same for every back end: laying out, differentiating and recomputing. */
#ifndef CV_COMPILE_LOWER_H
#define CV_COMPILE_LOWER_H

#include "compile/request.h"

typedef struct {
    cv_graph *graph;  /* of primitives, forward and backward */
    cv_value *values; /* by the id of a logical input or output: what it is in that graph; NULL if it is not needed */
    bool *gets_gradient; /* by the number of a tensor */
} cv_lowered;

/* Runs those passes. The caller frees `lowered->graph`, even after a failure; it owns the two lists, and borrows `err`.
 */
bool cv_lower(const cv_program_request *request, cv_lowered *lowered, cv_error *err);

#endif
