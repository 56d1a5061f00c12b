/* Drops the nodes that need not run. */
#ifndef CV_COMPILE_PRUNE_H
#define CV_COMPILE_PRUNE_H

#include "ir/op.h"

/* What stays is each node whose result is an output, goes to the store, or is read by a node that stays. Aliases go
 * too, as they do no work; their values remain, and cv_storage_of still sees through them. */
void cv_prune(cv_graph *g);

#endif
