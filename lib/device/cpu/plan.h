/* Plans a segment: chooses each call's kernel, and lays out the memory that the kernels ask for. */
#ifndef CV_DEVICE_CPU_PLAN_H
#define CV_DEVICE_CPU_PLAN_H

#include "device/cpu/state.h"

enum { CV_PREFETCHED_OPERANDS = 8 };

/* One thread's share of packing a call's operands. */
typedef struct {
    cv_planned_call *planned;
    int part;
} cv_packing;

/* A slice's part of the workspace holds the tile's local values, then each call's carry, and then the staging, which
 * the calls use in turn. */
struct cv_plan {
    cv_cpu *cpu;
    cv_segment segment;
    size_t staging_offset, workspace_bytes;
    int *busy_slices; /* during a run: those that have rows */

    cv_packing *packings;
    int packing_count;
    size_t packed_end;
    const cv_plan *packer; /* see device/cpu/state.h */
    int64_t packed_at;     /* the buffer's handovers when it last packed */

    const cv_operand *prefetched[CV_PREFETCHED_OPERANDS]; /* the first few operands with rows that are not local */
    int prefetched_count;

    cv_planned_call calls[];
};

/* The first fast path that accepts the call, or else its definition, or else NULL. */
const cv_kernel *cv_cpu_choose_kernel(const cv_kernel_set *set, const cv_call *call);

cv_plan *cv_cpu_plan(cv_backend *backend, const cv_segment *segment, cv_error *err);
void cv_cpu_drop(cv_backend *backend, cv_plan *plan);

#endif
