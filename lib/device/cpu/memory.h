/* The CPU back end's memory, which comes straight from the system, in whole pages. */
#ifndef CV_DEVICE_CPU_MEMORY_H
#define CV_DEVICE_CPU_MEMORY_H

#include "device/backend.h"

/* Zeroed. */
void *cv_cpu_alloc(cv_backend *backend, size_t bytes, cv_error *err);
void cv_cpu_release(cv_backend *backend, void *data, size_t bytes);

/* Memory that only grows. Start from zeros. */
typedef struct {
    char *data;
    size_t bytes;
} cv_cpu_buffer;

/* If it has to grow, it moves, and loses what it held. */
bool cv_cpu_reserve(cv_backend *backend, cv_cpu_buffer *buffer, size_t bytes, cv_error *err);

#endif
