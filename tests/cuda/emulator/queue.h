/* Streams, as queues of work that runs only when something waits for it. A peer's wait counts: see nccl.c. */
#ifndef CV_EMULATOR_QUEUE_H
#define CV_EMULATOR_QUEUE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns false if it cannot finish yet, and is then called again. */
typedef bool emulated_work(void *data);

cudaStream_t create_stream(void);
void destroy_stream(cudaStream_t stream);

/* Copies `data`. */
void enqueue(cudaStream_t stream, emulated_work *work, const void *data, size_t bytes);

/* A place in a stream: all the work that had been queued when it was marked. Zeros are a place that is reached. */
typedef struct {
    cudaStream_t stream;
    uint64_t position;
} stream_place;

stream_place end_of(cudaStream_t stream);
bool is_reached(stream_place place);
/* Runs what it can of the work before a place, and says whether that was all. */
bool run_until(stream_place place);
/* Runs what it can of every stream, if the host has queued nothing since the last call. */
void progress_if_idle(void);
bool are_all_streams_idle(void);

/* During a capture, a stream's work goes into a recording, with its data frozen. */
typedef struct recording recording;

void begin_capture(cudaStream_t stream);
recording *end_capture(cudaStream_t stream);
bool is_capturing(void);
recording *copy_recording(const recording *original);
void replay(const recording *recorded, cudaStream_t stream);
void free_recording(recording *recorded);

#endif
