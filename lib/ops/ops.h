/* All the ops, for code that records. Shapes and axes are those of one sample, in PyTorch's order. */
#ifndef CV_OPS_H
#define CV_OPS_H

#include "ir/graph.h"
#include "ops/attention/attention.h"
#include "ops/conv/conv.h"
#include "ops/copy/broadcast.h"
#include "ops/copy/shapes.h"
#include "ops/copy/sums.h"
#include "ops/cumsum/cumsum.h"
#include "ops/fft/fft.h"
#include "ops/fft/real.h"
#include "ops/largest/largest.h"
#include "ops/lookup/lookup.h"
#include "ops/loop/entries.h"
#include "ops/loop/loop.h"
#include "ops/map/compare.h"
#include "ops/map/map.h"
#include "ops/map/powers.h"
#include "ops/matmul/contract.h"
#include "ops/matmul/einsum.h"
#include "ops/matmul/products.h"
#include "ops/norm/standardize.h"
#include "ops/norm/whiten.h"
#include "ops/pool/pool.h"
#include "ops/random/random.h"
#include "ops/resample/extend.h"
#include "ops/resample/resample.h"
#include "ops/resample/roll.h"
#include "ops/softmax/softmax.h"

#endif
