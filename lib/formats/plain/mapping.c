/* A file mapped into memory. Touching a page that the file no longer has raises SIGBUS, which would end the process
 * without naming the file. So a handler puts zeros in the mapping's place, and the read reports it afterwards. */
#include "formats/plain/mapping.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

static _Thread_local cv_mapping *volatile being_read;
static struct sigaction earlier_action;

static bool replace_with_zeros(cv_mapping *mapping, uintptr_t fault)
{
    if (!mapping)
        return false;
    bool is_inside = fault - (uintptr_t)mapping->data < mapping->size; /* an address below it wraps round */
    if (!is_inside)
        return false;

    mapping->is_lost = true;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    return mmap(mapping->data, mapping->size, PROT_READ, flags, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    if (replace_with_zeros(being_read, (uintptr_t)info->si_addr))
        return;

    /* The fault is not one of ours. */
    sigaction(SIGBUS, &earlier_action, NULL);
    raise(SIGBUS);
}

static void install_handler(void)
{
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &earlier_action);
}

void cv_mapping_open(cv_mapping *mapping, int fd, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);

    void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    *mapping = (cv_mapping){.data = data == MAP_FAILED ? NULL : data, .size = size};
}

void cv_mapping_close(cv_mapping *mapping)
{
    if (mapping->data)
        munmap(mapping->data, mapping->size);
}

void cv_mapping_release_pages(cv_mapping *mapping)
{
    madvise(mapping->data, mapping->size, MADV_DONTNEED);
}

/* The fences keep the compiler from moving the caller's reads outside the two calls. */
void cv_mapping_begin_read(cv_mapping *mapping)
{
    being_read = mapping;
    atomic_signal_fence(memory_order_seq_cst);
}

bool cv_mapping_end_read(const cv_mapping *mapping)
{
    atomic_signal_fence(memory_order_seq_cst);
    being_read = NULL;
    return !mapping->is_lost;
}
