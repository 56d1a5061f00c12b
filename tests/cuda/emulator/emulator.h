/* A CPU emulator of a CUDA device, and stand-ins for NVIDIA's libraries. They compute with plain loops, and abort on
 * what the documentation forbids. They cannot show true concurrency, a device's rounding, or speed.
 *
 *   memory.c    device memory, which starts poisoned, has guard zones, and cannot be touched by the host
 *   queue.c     streams, whose work runs only when something waits for it, so that a missing dependency shows
 *   threads.c   a kernel's threads; keywords.h lets its source compile as host code
 *   the others  NVIDIA's functions
 *
 * The environment sets it up:
 *
 *   CUDA_VISIBLE_DEVICES   as many devices as it has entries
 *   EMULATOR_REVERSED      a block's threads take turns in the opposite order, and uploads run at once
 *   EMULATOR_MEMORY        bytes that a device has
 *   EMULATOR_CAPABILITIES  each device's compute capability, as in 70,90; 90 if left out
 *   EMULATOR_MULTIPROCESSORS  likewise, which our kernels choose their tiles by; 4 if left out
 *   EMULATOR_CUDNN         cuDNN's version, and likewise EMULATOR_DRIVER
 *   EMULATOR_NCCL_FAULT    after a while, messages stop arriving (silence), and NCCL says so (error);
 *                          or no group reaches its stream (stall)
 *   EMULATOR_ENGINES       cuDNN lists one that wants a terabyte (greedy) or 200 MB (hungry), or none but its
 *                          fallbacks (fallbacks)
 *   EMULATOR_WRONG_FFT     cuFFT goes the wrong way (result), or fails (status)
 *   EMULATOR_IDLE          kernels and libraries' calls are counted, and not run
 *   EMULATOR_COUNTS        a file that gets the numbers of counts.h
 *
 * This header has what all the parts share. */
#ifndef CV_EMULATOR_EMULATOR_H
#define CV_EMULATOR_EMULATOR_H

#include <stdbool.h>
#include <stddef.h>

/* cudaMalloc aligns to this, and cvtrain promises the libraries as much for every operand. */
enum { DEVICE_ALIGNMENT = 256 };

#define REQUIRE(condition) ((condition) ? (void)0 : forbid(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void forbid(const char *rule, const char *file, int line);

/* Entry `index` of a list in the environment. */
int setting(const char *variable, int index, int fallback);
bool setting_is(const char *variable, const char *value);
bool is_reversed(void);
bool is_idle(void);

/* Host memory, for the caller to free. */
void *zeroed(size_t bytes);
/* Rounded to TF32's 10 bits of mantissa. */
float as_tf32(float value);

#endif
