/* The emulated device's memory, and the host's pinned memory. */
#ifndef CV_EMULATOR_MEMORY_H
#define CV_EMULATOR_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

size_t total_device_bytes(void);
size_t free_device_bytes(void);
void *allocate_on_device(size_t bytes);
/* Aborts if a guard zone has been written to. */
void free_on_device(void *data);

void *allocate_pinned(size_t bytes);
void free_pinned(void *data);

/* Whether these bytes lie within one live allocation. */
bool is_device_range(const void *data, size_t bytes, size_t alignment);
bool is_pinned_range(const void *data, size_t bytes);

/* One thread at a time may work as the device, or change a queue. The lock is recursive. */
void lock_device(void);
void unlock_device(void);
/* Device memory can be touched only between these two. They take the lock, and may be nested. */
void open_memory(void);
void close_memory(void);

#endif
