/* What the CPU back end's files share. */
#ifndef CV_DEVICE_CPU_STATE_H
#define CV_DEVICE_CPU_STATE_H

#include "base/os/threads.h"
#include "device/cpu/kernel_set.h"
#include "device/cpu/memory.h"

typedef struct {
    cv_backend base;
    cv_backend_ops ops;
    const cv_kernel_set *set;
    cv_threads *pool;
    int64_t least_shared_work; /* in a part of a loop: see share.h */
    cv_error error;            /* of a step, which has no other way to report one */

    /* A plan packs its shared operands at the start of this buffer, before each run. But if they are fixed, the plans
     * of a program lie side by side in it, and pack again only once another program has had it. */
    cv_cpu_buffer packed;
    const cv_plan *packer; /* the first plan of the program that has it */
    int64_t handovers;     /* how often it has changed hands, or moved */

    /* These hold nothing between runs, so all plans share them, and they stay in cache. */
    cv_cpu_buffer workspace; /* a part for each slice that can be under way at once */
    cv_cpu_buffer scratch;   /* an equal part for each thread */

    bool backwards; /* how the latest run went through the slices */
} cv_cpu;

static inline char *cv_cpu_scratch(const cv_cpu *cpu, int thread)
{
    return cpu->scratch.data + thread * (cpu->scratch.bytes / cpu->base.threads);
}

#endif
