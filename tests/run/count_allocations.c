/* Preloaded into the program: counts its calls to the allocator, and appends the count to a file at exit. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's own entry points */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *data, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static atomic_long calls;

void *malloc(size_t size)
{
    calls++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    calls++;
    return __libc_calloc(count, size);
}

void *realloc(void *data, size_t size)
{
    calls++;
    return __libc_realloc(data, size);
}

void *memalign(size_t alignment, size_t size)
{
    calls++;
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **data, size_t alignment, size_t size)
{
    *data = memalign(alignment, size);
    return *data ? 0 : 1;
}

__attribute__((destructor)) static void report(void)
{
    long total = calls;
    FILE *file = fopen("allocations", "a");
    if (!file)
        return;
    fprintf(file, "%ld\n", total);
    fclose(file);
}
