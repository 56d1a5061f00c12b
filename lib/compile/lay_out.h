/* The first pass: from logical ops to primitives, with a layout for each value. */
#ifndef CV_COMPILE_LAY_OUT_H
#define CV_COMPILE_LAY_OUT_H

#include "compile/request.h"

/* Records into the empty graph `g` what the request needs. Tensors keep their numbers. Returns, by the id of each
 * logical value, the value that it has become, or NULL if it is not needed. Returns NULL if `g` has failed. */
cv_value *cv_lay_out(cv_graph *g, const cv_program_request *request);

#endif
