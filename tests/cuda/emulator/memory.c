/* Device memory is one mapping, which faults unless it is open. Addresses are never reused, and each allocation lies
 * between two guard zones. */
#include "cuda/emulator/memory.h"

#include "base/common.h"
#include "cuda/emulator/emulator.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD_BYTES = DEVICE_ALIGNMENT, MOST_ALLOCATIONS = 4096, MOST_POISONED_BYTES = 1 << 20 };
/* Poison reads as NaN. */
enum { POISON = 0xff, CANARY = 0xfe };
static const size_t mapped_bytes = (size_t)4 << 30;

typedef struct {
    unsigned char *data;
    size_t bytes;
    bool is_pinned, is_freed;
} allocation;

static allocation allocations[MOST_ALLOCATIONS];
static int allocation_count;

static unsigned char *mapping;
static size_t used_bytes; /* of the mapping */
static size_t live_bytes;

static pthread_mutex_t device_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int times_open;

void lock_device(void)
{
    pthread_mutex_lock(&device_lock);
}

void unlock_device(void)
{
    pthread_mutex_unlock(&device_lock);
}

static void protect(int access)
{
    if (!mapping)
        return;

    int status = mprotect(mapping, mapped_bytes, access);
    REQUIRE(status == 0);
}

void open_memory(void)
{
    lock_device();
    times_open++;
    if (times_open == 1)
        protect(PROT_READ | PROT_WRITE);
}

void close_memory(void)
{
    times_open--;
    if (times_open == 0)
        protect(PROT_NONE);
    unlock_device();
}

static void add_allocation(allocation added)
{
    REQUIRE(allocation_count < MOST_ALLOCATIONS);
    allocations[allocation_count++] = added;
}

/* The live allocation that has all these bytes, or NULL. */
static allocation *find_allocation(const void *data, size_t bytes)
{
    uintptr_t at = (uintptr_t)data;
    for (int i = allocation_count - 1; i >= 0; i--) {
        uintptr_t start = (uintptr_t)allocations[i].data;
        if (!allocations[i].is_freed && at >= start && at + bytes <= start + allocations[i].bytes)
            return &allocations[i];
    }
    return NULL;
}

bool is_device_range(const void *data, size_t bytes, size_t alignment)
{
    const allocation *found = find_allocation(data, bytes);
    return found && !found->is_pinned && (uintptr_t)data % alignment == 0;
}

bool is_pinned_range(const void *data, size_t bytes)
{
    const allocation *found = find_allocation(data, bytes);
    return found && found->is_pinned;
}

size_t total_device_bytes(void)
{
    const char *given = getenv("EMULATOR_MEMORY");
    return given ? strtoull(given, NULL, 10) : mapped_bytes;
}

size_t free_device_bytes(void)
{
    return total_device_bytes() - live_bytes;
}

/* Only the start of a large allocation, so that the rest needs no pages. */
static void poison(unsigned char *data, size_t bytes)
{
    memset(data, POISON, cv_min(bytes, MOST_POISONED_BYTES));
}

/* It is opened and closed very often, which takes far less time with large pages. */
static void map_device(void)
{
    mapping = mmap(NULL, mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(mapping != MAP_FAILED);
    madvise(mapping, mapped_bytes, MADV_HUGEPAGE);
}

void *allocate_on_device(size_t bytes)
{
    if (!mapping)
        map_device();

    unsigned char *data = mapping + used_bytes + GUARD_BYTES;
    used_bytes += GUARD_BYTES + cv_round_up(bytes, DEVICE_ALIGNMENT) + GUARD_BYTES;
    live_bytes += bytes;
    REQUIRE(used_bytes < mapped_bytes);
    add_allocation((allocation){.data = data, .bytes = bytes});

    open_memory();
    memset(data - GUARD_BYTES, CANARY, GUARD_BYTES);
    poison(data, bytes);
    memset(data + bytes, CANARY, GUARD_BYTES);
    close_memory();
    return data;
}

static bool is_intact(const unsigned char *guard)
{
    for (int i = 0; i < GUARD_BYTES; i++)
        if (guard[i] != CANARY)
            return false;
    return true;
}

void free_on_device(void *data)
{
    allocation *freed = find_allocation(data, 1);
    REQUIRE(freed && freed->data == data && !freed->is_pinned);

    open_memory();
    REQUIRE(is_intact(freed->data - GUARD_BYTES));
    REQUIRE(is_intact(freed->data + freed->bytes));
    poison(freed->data, freed->bytes);
    close_memory();

    live_bytes -= freed->bytes;
    freed->is_freed = true;
}

static bool is_poisoned(const allocation *freed)
{
    const size_t bytes = cv_min(freed->bytes, MOST_POISONED_BYTES);
    return freed->data[0] == POISON && memcmp(freed->data, freed->data + 1, bytes - 1) == 0;
}

__attribute__((destructor)) static void require_freed_memory_untouched(void)
{
    open_memory();
    for (int i = 0; i < allocation_count; i++)
        if (allocations[i].is_freed && !allocations[i].is_pinned)
            REQUIRE(is_poisoned(&allocations[i]));
    close_memory();
}

void *allocate_pinned(size_t bytes)
{
    unsigned char *data = zeroed(bytes);
    add_allocation((allocation){.data = data, .bytes = bytes, .is_pinned = true});
    return data;
}

void free_pinned(void *data)
{
    allocation *freed = find_allocation(data, 1);
    REQUIRE(freed && freed->data == data && freed->is_pinned);

    freed->is_freed = true;
    free(data);
}
