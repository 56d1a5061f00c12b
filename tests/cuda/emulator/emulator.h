/* A CPU emulator of a CUDA device, and stand-ins for NVIDIA's libraries. They compute with plain loops, and abort on
 * what the documentation forbids. They cannot show true concurrency, a device's rounding, or speed.
 *
 * Work is queued, and runs only when something waits for it, so a missing dependency shows. (A peer's wait counts: see
 * nccl.c.) Device memory starts poisoned, has guard zones, and cannot be touched by the host. The environment sets it
 * up:
 *
 *   CUDA_VISIBLE_DEVICES   as many devices as it has entries
 *   EMULATOR_REVERSED      a block's threads take turns in the opposite order, and uploads run at once
 *   EMULATOR_MEMORY        bytes that a device has
 *   EMULATOR_CAPABILITIES  each device's compute capability, as in 70,90; 90 if left out
 *   EMULATOR_CUDNN         cuDNN's version, and likewise EMULATOR_DRIVER
 *   EMULATOR_NCCL_FAULT    after a while, messages stop arriving (silence), and NCCL says so (error);
 *                          or no group reaches its stream (stall)
 *   EMULATOR_WRONG_FFT     cuFFT goes the wrong way (result), or fails (status)
 *   EMULATOR_COUNTS        a file that gets the numbers of graph launches and of downloads */
#ifndef CV_EMULATOR_H
#define CV_EMULATOR_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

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

#define REQUIRE(condition) ((condition) ? (void)0 : forbid(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void forbid(const char *rule, const char *file, int line);

/* Work returns false if it cannot finish yet. The queue copies `data`. */
typedef bool emulated_work(void *data);
void enqueue(void *stream, emulated_work *work, const void *data, size_t bytes);
/* Runs what it can of a stream, and says whether that was all. */
bool drain(void *stream);
/* Runs what it can of every stream, if the host has left the device alone since the last call. */
void progress_if_idle(void);
bool is_capturing(void);
bool is_device_range(const void *data, size_t bytes, size_t alignment);
/* On the device, or pinned. */
bool is_known_range(const void *data, size_t bytes);
/* Device memory is open only while the device works: between a call with 1 and one with -1. One thread at a time may
 * do that, or change a queue. */
void lock_device(void);
void unlock_device(void);
void open_memory(int change);
/* Entry `index` of a list in the environment. */
int setting(const char *variable, int index, int fallback);
void *zeroed(size_t bytes);
int current_device(void);
/* With TF32's 10 bits of mantissa. */
float as_tf32(float value);

#ifdef __cplusplus
}
#endif

#endif
