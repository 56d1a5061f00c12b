/* What a process has asked of the device. With EMULATOR_COUNTS, they are written to that file at its end. */
#ifndef CV_EMULATOR_COUNTS_H
#define CV_EMULATOR_COUNTS_H

typedef struct {
    int kernels, library_calls; /* that have run, alone or in a graph */
    int host_calls;             /* that queue work, or ask after it */
    int captures, graph_launches, uploads, downloads, nccl_groups;
} emulated_counts;

extern emulated_counts counts;

void count_host_call(void);

#endif
