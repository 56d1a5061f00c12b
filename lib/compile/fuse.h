/* Puts fused primitives in the place of the nodes whose work they do. */
#ifndef CV_COMPILE_FUSE_H
#define CV_COMPILE_FUSE_H

#include "device/backend.h"

/* Only those that the back end accepts. What has lost its last reader is left for cv_prune. */
void cv_fuse(cv_graph *g, const cv_backend *backend);

#endif
