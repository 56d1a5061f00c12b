#include "device/cpu/memory.h"
#include "base/text.h"

#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* A mapping cannot be empty. */
static size_t mapped_bytes(size_t bytes)
{
    return bytes > 0 ? bytes : 1;
}

void *cv_cpu_alloc(cv_backend *backend, size_t bytes, cv_error *err)
{
    /* No swap is reserved: whether it all fits is judged as a whole, before it is touched. */
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *data = mmap(NULL, mapped_bytes(bytes), PROT_READ | PROT_WRITE, flags, -1, 0);
    if (data == MAP_FAILED) {
        cv_fail(err, "out of memory: cannot get %s; lower data.batch_size or the size of the model",
                cv_bytes_text((double)bytes).text);
        return NULL;
    }

    if (bytes >= HUGE_PAGE_BYTES)
        madvise(data, bytes, MADV_HUGEPAGE);
    backend->host_bytes += bytes;
    return data;
}

void cv_cpu_release(cv_backend *backend, void *data, size_t bytes)
{
    if (!data)
        return;
    munmap(data, mapped_bytes(bytes));
    backend->host_bytes -= bytes;
}

bool cv_cpu_reserve(cv_backend *backend, cv_cpu_buffer *buffer, size_t bytes, cv_error *err)
{
    if (buffer->data && bytes <= buffer->bytes)
        return true;

    char *larger = cv_cpu_alloc(backend, bytes, err);
    if (!larger)
        return false;
    cv_cpu_release(backend, buffer->data, buffer->bytes);
    *buffer = (cv_cpu_buffer){.data = larger, .bytes = bytes};
    return true;
}
