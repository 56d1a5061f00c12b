/* Running a kernel's grid on one thread of the host. */
#ifndef CV_EMULATOR_THREADS_H
#define CV_EMULATOR_THREADS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MOST_THREADS_IN_BLOCK = 1024 };

typedef struct {
    unsigned x, y;
} emulated_index;
extern emulated_index threadIdx, blockIdx, gridDim;

/* What stands for a kernel's address. */
typedef struct {
    void (*run)(const void *args);
    size_t arg_bytes;
} emulated_kernel;

void emulate_grid(const emulated_kernel *kernel, const void *args, emulated_index grid, unsigned threads);
void emulate_barrier(void);
/* Gives the value of the thread whose number differs in the bits of `gap`. Unlike CUDA's, it needs the whole block. */
double emulate_shuffle(double value, int gap);

#ifdef __cplusplus
}
#endif

#endif
