/* Splits of samples from files or generators, the order in which they are visited, and prefetched batches.
 *
 *   source/      a source is one array of each sample, such as x or y: its options, its files, and how they are cut
 *   synthetic/   generators, which make samples from a seed
 *   split/       a split joins sources row by row, or is generated
 *   catalogue/   the one look at every file, and how the sources of a split pair
 *   hold_out/    taking one split out of another
 *   guess/       what to train on, for a user who has no spec
 *   order/       which samples are in which batch, and the loader that reads them
 *
 * Each of these includes only those above it. open.c puts the splits together. */
#ifndef CV_DATA_DATA_H
#define CV_DATA_DATA_H

#include "data/catalogue/catalogue.h"
#include "data/guess/suggest.h"
#include "data/open.h"
#include "data/order/loader.h"
#include "data/order/order.h"
#include "data/source/convert.h"
#include "data/source/options.h"
#include "data/source/source.h"
#include "data/split/generate.h"
#include "data/split/groups.h"
#include "data/split/reader.h"
#include "data/split/resolve.h"
#include "data/split/signatures.h"
#include "data/split/spec.h"
#include "data/split/split.h"
#include "data/synthetic/registry.h"

#endif
