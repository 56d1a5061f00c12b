/* Chains of elementwise calls on the CPU. A strip of elements goes through all the calls of a chain, so it stays in the
 * first-level cache. A value that only the chain reads is never written out whole: it has one strip of the scratch. */
#ifndef CV_DEVICE_CPU_STRIPS_H
#define CV_DEVICE_CPU_STRIPS_H

#include "device/cpu/kernel.h"

/* A strip is a whole number of vectors of any instruction set. */
enum { CV_STRIP_ELEMENTS = 512, CV_STRIP_BYTES = CV_STRIP_ELEMENTS * 2 * sizeof(float), CV_LONGEST_CHAIN = 8 };

/* Marks the chains among a segment's planned calls, and has them ask for their scratch. */
void cv_cpu_find_chains(const cv_segment *segment, cv_planned_call *calls);

/* Points a copy of a call's tile at the strip from this element on. */
void cv_move_to_strip(const cv_planned_call *planned, const cv_tile *tile, int64_t first, int64_t count,
                      cv_tile *strip);

#endif
