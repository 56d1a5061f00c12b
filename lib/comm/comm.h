/* Sums across slices in one fixed tree, whatever the number of ranks, over transports that only move bytes. */
#ifndef CV_COMM_COMM_H
#define CV_COMM_COMM_H

#include "comm/modules.h"
#include "comm/shm.h"
#include "comm/staged.h"
#include "comm/transport.h"
#include "comm/tree.h"

#endif
