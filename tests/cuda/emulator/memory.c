/* The CUDA runtime's memory. */
#include "base/base.h"
#include "cuda/emulator/emulator.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <sys/mman.h>

enum { GUARD = 256, MOST_BLOCKS = 4096, MOST_POISON = 1 << 20, POISON = 0xff, CANARY = 0xfe };
#define ADDRESS_SPACE ((size_t)4 << 30)

static struct {
    char *data;
    size_t bytes;
    bool is_pinned;
} blocks[MOST_BLOCKS];
static char *memory;
static size_t memory_used, memory_live;
static int block_count, depth;

void *zeroed(size_t bytes)
{
    void *data = calloc(1, bytes);
    REQUIRE(data);
    return data;
}

static pthread_mutex_t device_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void lock_device(void)
{
    pthread_mutex_lock(&device_lock);
}

void unlock_device(void)
{
    pthread_mutex_unlock(&device_lock);
}

void open_memory(int change)
{
    if (change > 0)
        lock_device();
    depth += change;
    if (memory && depth == (change > 0))
        REQUIRE(mprotect(memory, ADDRESS_SPACE, depth ? PROT_READ | PROT_WRITE : PROT_NONE) == 0);
    if (change < 0)
        unlock_device();
}

static int find_block(const void *data, size_t bytes)
{
    for (int i = block_count - 1; i >= 0; i--) {
        uintptr_t start = (uintptr_t)blocks[i].data, at = (uintptr_t)data;
        if (start && at >= start && at + bytes <= start + blocks[i].bytes)
            return i;
    }
    return -1;
}

bool is_device_range(const void *data, size_t bytes, size_t alignment)
{
    int block = find_block(data, bytes);
    return block >= 0 && !blocks[block].is_pinned && (uintptr_t)data % alignment == 0;
}

static size_t device_bytes(void)
{
    const char *given = getenv("EMULATOR_MEMORY");
    return given ? strtoull(given, NULL, 10) : ADDRESS_SPACE;
}

static void *add_block(void *data, size_t bytes, bool is_pinned)
{
    REQUIRE(block_count < MOST_BLOCKS && !is_capturing());
    blocks[block_count].bytes = bytes;
    blocks[block_count].is_pinned = is_pinned;
    return blocks[block_count++].data = data;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    if (memory_live + size > device_bytes())
        return cudaErrorMemoryAllocation;
    if (!memory)
        memory = mmap(NULL, ADDRESS_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *data = *devPtr = add_block(memory + memory_used + GUARD, size, false);
    memory_used += cv_round_up(size, GUARD) + 2 * (size_t)GUARD;
    memory_live += size;
    REQUIRE(memory != MAP_FAILED && memory_used < ADDRESS_SPACE);
    open_memory(1);
    memset(data - GUARD, CANARY, GUARD);
    memset(data, POISON, cv_min(size, MOST_POISON));
    memset(data + size, CANARY, GUARD);
    open_memory(-1);
    return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr)
{
    if (!devPtr)
        return cudaSuccess;
    int block = find_block(devPtr, 1);
    REQUIRE(block >= 0 && blocks[block].data == devPtr && !blocks[block].is_pinned && !is_capturing());
    unsigned char *data = devPtr;
    open_memory(1);
    for (int i = 0; i < GUARD; i++)
        REQUIRE(data[-1 - i] == CANARY && data[blocks[block].bytes + i] == CANARY);
    memset(data, POISON, cv_min(blocks[block].bytes, MOST_POISON));
    open_memory(-1);
    memory_live -= blocks[block].bytes;
    blocks[block].data = NULL;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    *ptr = add_block(zeroed(size), size, true);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr)
{
    blocks[find_block(ptr, 1)].data = NULL;
    free(ptr);
    return cudaSuccess;
}

bool is_known_range(const void *data, size_t bytes)
{
    return find_block(data, bytes) >= 0;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    *total = device_bytes();
    *free = *total - memory_live;
    return cudaSuccess;
}
