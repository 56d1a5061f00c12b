/* The CUDA runtime's memory, copies, launches, streams, events and graphs. */
#include "base/os/clock.h"
#include "cuda/emulator/counts.h"
#include "cuda/emulator/emulator.h"
#include "cuda/emulator/memory.h"
#include "cuda/emulator/queue.h"
#include "cuda/emulator/threads.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

/* Memory. */

cudaError_t cudaMalloc(void **data, size_t bytes)
{
    REQUIRE(!is_capturing());
    if (bytes > free_device_bytes())
        return cudaErrorMemoryAllocation;

    *data = allocate_on_device(bytes);
    return cudaSuccess;
}

/* The real one waits for every stream with no deadline, so a lost peer would hang it. */
cudaError_t cudaFree(void *data)
{
    REQUIRE(!is_capturing());
    REQUIRE(are_all_streams_idle());
    if (data)
        free_on_device(data);
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **data, size_t bytes)
{
    REQUIRE(!is_capturing());
    *data = allocate_pinned(bytes);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *data)
{
    free_pinned(data);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = free_device_bytes();
    *total_bytes = total_device_bytes();
    return cudaSuccess;
}

typedef struct {
    void *data;
    int value;
    size_t bytes;
} filling;

static bool do_fill(void *data)
{
    const filling *fill = data;
    memset(fill->data, fill->value, fill->bytes);
    return true;
}

/* Only the start of a large allocation is poisoned, so only that is filled, to keep the tests small. */
cudaError_t cudaMemsetAsync(void *data, int value, size_t bytes, cudaStream_t stream)
{
    enum { LARGE_BYTES = 32 << 20, START_BYTES = 1 << 20 };
    count_host_call();
    REQUIRE(is_device_range(data, bytes, 1));

    filling fill = {.data = data, .value = value, .bytes = bytes >= LARGE_BYTES ? START_BYTES : bytes};
    enqueue(stream, do_fill, &fill, sizeof fill);
    return cudaSuccess;
}

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
} copying;

static bool do_copy(void *data)
{
    const copying *copy = data;
    memcpy(copy->to, copy->from, copy->bytes);
    return true;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    count_host_call();
    bool is_upload = kind == cudaMemcpyHostToDevice;
    bool is_download = kind == cudaMemcpyDeviceToHost;
    REQUIRE(is_device_range(to, bytes, 1) == !is_download);
    REQUIRE(is_upload ? is_pinned_range(from, bytes) : is_device_range(from, bytes, 1));
    REQUIRE(!(is_download && is_capturing()));

    copying copy = {.to = to, .from = from, .bytes = bytes};
    enqueue(stream, do_copy, &copy, sizeof copy);

    if (is_download)
        counts.downloads++;
    if (is_upload)
        counts.uploads++;
    if (is_upload && is_reversed())
        run_until(end_of(stream));
    return cudaSuccess;
}

/* Kernels. */

/* CUDA's limits. */
enum { MOST_ARG_BYTES = 4096, MOST_GRID_Y = 65535 };

typedef struct {
    const emulated_kernel *kernel;
    emulated_index grid;
    unsigned threads;
    _Alignas(16) char args[MOST_ARG_BYTES];
} launching;

static bool do_launch(void *data)
{
    const launching *launch = data;
    counts.kernels++;
    if (!is_idle())
        emulate_grid(launch->kernel, launch->args, launch->grid, launch->threads);
    return true;
}

cudaError_t cudaLaunchKernel(const void *address, dim3 grid, dim3 block, void **args, size_t shared_bytes,
                             cudaStream_t stream)
{
    count_host_call();
    const emulated_kernel *kernel = address;
    REQUIRE(kernel && kernel->arg_bytes <= MOST_ARG_BYTES);
    REQUIRE(grid.x >= 1 && grid.y >= 1 && grid.y <= MOST_GRID_Y && grid.z == 1);
    REQUIRE(block.x >= 1 && block.x <= MOST_THREADS_IN_BLOCK);

    launching launch = {.kernel = kernel, .grid = {grid.x, grid.y}, .threads = block.x};
    memcpy(launch.args, args[0], kernel->arg_bytes);
    enqueue(stream, do_launch, &launch, sizeof launch);
    return cudaSuccess;
}

/* Streams and events. */

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    *stream = create_stream();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    destroy_stream(stream);
    return cudaSuccess;
}

struct CUevent_st {
    stream_place place; /* where it was last recorded */
    bool has_timing;
    double seconds; /* when its stream got there */
};

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = zeroed(sizeof **event);
    (*event)->has_timing = !(flags & cudaEventDisableTiming);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

static bool note_time(void *data)
{
    cudaEvent_t event = *(cudaEvent_t *)data;
    event->seconds = cv_seconds();
    return true;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    count_host_call();
    REQUIRE(stream && !is_capturing());

    if (event->has_timing)
        enqueue(stream, note_time, &event, sizeof event);
    event->place = end_of(stream);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    count_host_call();
    REQUIRE(!is_capturing());
    return run_until(event->place) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    REQUIRE(start->has_timing && start->place.stream && is_reached(start->place));
    REQUIRE(end->has_timing && end->place.stream && is_reached(end->place));

    *milliseconds = (float)(1e3 * (end->seconds - start->seconds));
    return cudaSuccess;
}

static bool do_wait(void *data)
{
    const stream_place *place = data;
    return run_until(*place);
}

/* The stream waits for the event as it is recorded now, whatever becomes of it later. */
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    count_host_call();
    REQUIRE(!is_capturing());
    enqueue(stream, do_wait, &event->place, sizeof event->place);
    return cudaSuccess;
}

/* Graphs. A graph and its executable form are both recordings. */

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    REQUIRE(mode == cudaStreamCaptureModeThreadLocal);
    counts.captures++;
    begin_capture(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    *graph = (cudaGraph_t)end_capture(stream);
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags)
{
    *executable = (cudaGraphExec_t)copy_recording((recording *)graph);
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    count_host_call();
    replay((recording *)executable, stream);
    counts.graph_launches++;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    free_recording((recording *)graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    free_recording((recording *)executable);
    return cudaSuccess;
}
