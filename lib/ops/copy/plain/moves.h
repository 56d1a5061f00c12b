/* Moving elements through a view, which pairs each element of a dense sample with one of a strided sample. */
#ifndef CV_OPS_COPY_PLAIN_MOVES_H
#define CV_OPS_COPY_PLAIN_MOVES_H

#include "device/cpu/kernel.h"

/* A `reduce` in which no element of the result has more than one term, as in the adjoint of a slice or a transpose. */
void CV_FOR_ISA(cv_scatter)(const cv_call *call, const cv_tile *tile);

#endif
