/* The CUDA runtime: devices, streams, events and graphs. */
#include "base/base.h"
#include "cuda/emulator/emulator.h"

#include <cuda_runtime_api.h>
#include <stdio.h>

typedef struct item {
    struct item *next;
    emulated_work *work;
    size_t bytes;
    _Alignas(16) char data[];
} item;

struct CUstream_st {
    item *first, *last;
    uint64_t queued, done;
};
struct CUevent_st {
    cudaStream_t stream;
    uint64_t position;
    double *seconds; /* if it keeps time: when its stream reached it */
};

enum { MOST_STREAMS = 8 };
static cudaStream_t streams[MOST_STREAMS];
static bool is_idle;

static int device, graph_launches, downloads;
static cudaStream_t captured_stream;
static struct CUstream_st capture;

void forbid(const char *rule, const char *file, int line)
{
    fprintf(stderr, "emulator: %s:%d requires %s\n", cv_path_name(file), line, rule);
    abort();
}

int setting(const char *variable, int index, int fallback)
{
    const char *text = getenv(variable);
    for (; text && index > 0; index--)
        text = strchr(text, ',') ? strchr(text, ',') + 1 : NULL;
    return text ? (int)strtol(text, NULL, 10) : fallback;
}

float as_tf32(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + 0x1000) & ~0x1fffu;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

bool is_capturing(void)
{
    return captured_stream;
}

void enqueue(void *stream, emulated_work *work, const void *data, size_t bytes)
{
    REQUIRE(stream); /* the legacy stream is not ordered with ours, and cannot be captured */
    cudaStream_t queue = stream == captured_stream ? &capture : stream;
    item *added = zeroed(sizeof *added + bytes);
    added->work = work;
    added->bytes = bytes;
    memcpy(added->data, data, bytes);

    lock_device();
    is_idle = false;
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    queue->queued++;
    unlock_device();
}

static bool run_until(cudaStream_t stream, uint64_t position)
{
    lock_device();
    bool is_there = !stream || stream->done >= position;
    unlock_device();
    if (is_there)
        return true;

    open_memory(1);
    for (; stream->done < position && stream->first->work(stream->first->data); stream->done++) {
        item *first = stream->first;
        stream->first = first->next;
        free(first);
    }
    is_there = stream->done >= position;
    open_memory(-1);
    return is_there;
}

bool drain(void *stream)
{
    return run_until(stream, ((cudaStream_t)stream)->queued);
}

void progress_if_idle(void)
{
    lock_device();
    for (int i = 0; is_idle && i < MOST_STREAMS; i++)
        if (streams[i])
            drain(streams[i]);
    is_idle = true;
    unlock_device();
}

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
    int value;
} transfer;

/* The libraries' large workspace is left untouched, to keep the tests small. */
static bool do_transfer(void *data)
{
    const transfer *t = data;
    if (t->from)
        memcpy(t->to, t->from, t->bytes);
    else
        memset(t->to, t->value, t->bytes >= 32 << 20 ? 1 << 20 : t->bytes);
    return true;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    REQUIRE(is_device_range(devPtr, count, 1));
    enqueue(stream, do_transfer, &(transfer){devPtr, NULL, count, value}, sizeof(transfer));
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    REQUIRE(is_device_range(dst, count, 1) == (kind != cudaMemcpyDeviceToHost) &&
            is_device_range(src, count, 1) == (kind != cudaMemcpyHostToDevice));
    REQUIRE(kind == cudaMemcpyDeviceToHost ? !captured_stream
                                           : is_known_range(src, count)); /* uploads are from pinned memory */
    downloads += kind == cudaMemcpyDeviceToHost;
    enqueue(stream, do_transfer, &(transfer){dst, src, count, 0}, sizeof(transfer));
    if (kind == cudaMemcpyHostToDevice && getenv("EMULATOR_REVERSED"))
        drain(stream);
    return cudaSuccess;
}

typedef struct {
    const emulated_kernel *kernel;
    emulated_index grid;
    unsigned threads;
    _Alignas(16) char args[4096]; /* CUDA's limit */
} launch;

static bool do_launch(void *data)
{
    const launch *l = data;
    emulate_grid(l->kernel, l->args, l->grid, l->threads);
    return true;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 grid, dim3 block, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    launch l = {func, {grid.x, grid.y}, block.x, {0}};
    REQUIRE(func && grid.x >= 1 && grid.y >= 1 && grid.y <= 65535 && grid.z == 1 && block.x >= 1 && block.x <= 1024 &&
            l.kernel->arg_bytes <= sizeof l.args);
    memcpy(l.args, args[0], l.kernel->arg_bytes);
    enqueue(stream, do_launch, &l, sizeof l);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    static int count;
    REQUIRE(count < MOST_STREAMS);
    *pStream = streams[count++] = zeroed(sizeof **pStream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    REQUIRE(drain(stream));
    for (int i = 0; i < MOST_STREAMS; i++)
        if (streams[i] == stream)
            streams[i] = NULL;
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = zeroed(sizeof **event);
    if (!(flags & cudaEventDisableTiming))
        (*event)->seconds = zeroed(sizeof(double));
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event->seconds);
    free(event);
    return cudaSuccess;
}

static bool note_time(void *data)
{
    **(double **)data = cv_seconds();
    return true;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    REQUIRE(stream && !captured_stream);
    if (event->seconds)
        enqueue(stream, note_time, &event->seconds, sizeof event->seconds);
    event->stream = stream;
    event->position = stream->queued;
    return cudaSuccess;
}

static bool reach_event(void *data)
{
    cudaEvent_t event = data;
    return run_until(event->stream, event->position);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    REQUIRE(!captured_stream);
    return reach_event(event) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    REQUIRE(start->seconds && end->seconds && start->stream->done >= start->position &&
            end->stream->done >= end->position);
    *ms = (float)(1e3 * (*end->seconds - *start->seconds));
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    REQUIRE(!captured_stream);
    enqueue(stream, reach_event, event, sizeof *event);
    return cudaSuccess;
}

/* A graph is a list of work, with its arguments frozen. */
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    REQUIRE(stream && !captured_stream && mode == cudaStreamCaptureModeThreadLocal);
    captured_stream = stream;
    capture = (struct CUstream_st){0};
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    REQUIRE(stream == captured_stream);
    captured_stream = NULL;
    *pGraph = memcpy(zeroed(sizeof capture), &capture, sizeof capture);
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long flags)
{
    *pGraphExec = memcpy(zeroed(sizeof capture), graph, sizeof capture);
    ((cudaStream_t)graph)->first = NULL;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    for (const item *i = ((cudaStream_t)graphExec)->first; i; i = i->next)
        enqueue(stream, i->work, i->data, i->bytes);
    graph_launches++;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    for (item *i = ((cudaStream_t)graph)->first, *next; i; i = next) {
        next = i->next;
        free(i);
    }
    free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    return cudaGraphDestroy((cudaGraph_t)graphExec);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *count = visible && *visible;
    for (; visible && *visible; visible++)
        *count += *visible == ',';
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int ordinal)
{
    int count;
    REQUIRE(cudaGetDeviceCount(&count) == cudaSuccess && ordinal >= 0 && ordinal < count &&
            !getenv("NVIDIA_TF32_OVERRIDE"));
    device = ordinal;
    return cudaSuccess;
}

int current_device(void)
{
    return device;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int ordinal)
{
    int capability = setting("EMULATOR_CAPABILITIES", ordinal, 90);
    *prop = (struct cudaDeviceProp){.name = "CPU emulator, not a GPU",
                                    .uuid = {{(char)ordinal}},
                                    .major = capability / 10,
                                    .minor = capability % 10};
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = 0;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = setting("EMULATOR_DRIVER", 0, 0);
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return "an emulated error";
}

__attribute__((destructor)) static void report_counts(void)
{
    const char *path = getenv("EMULATOR_COUNTS");
    FILE *file = path && downloads ? fopen(path, "w") : NULL;
    if (!file)
        return;
    fprintf(file, "{\"graph_launches\": %d, \"downloads\": %d}\n", graph_launches, downloads);
    fclose(file);
}
