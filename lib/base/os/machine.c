/* The machine's cores and memory. A container that is limited to a part of a large host still sees all of it, so its
 * cgroup is asked too. */
#include "base/os/machine.h"

#include "base/common.h"
#include "base/os/file.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t cores_by_affinity(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return sysconf(_SC_NPROCESSORS_ONLN);
    return CPU_COUNT(&allowed);
}

int cv_core_count(void)
{
    int64_t cores = cores_by_affinity();
    int64_t quota = cv_cgroup_cores("").amount;
    if (quota > 0)
        cores = cv_min(cores, quota);
    return (int)cv_max(1, cores);
}

cv_limit cv_memory_limit(void)
{
    cv_limit machine = {.amount = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    cv_limit cgroup = cv_cgroup_memory("");
    if (cgroup.amount > 0 && cgroup.amount < machine.amount)
        return cgroup;
    return machine;
}

/* Spinning answers sooner than sleeping, unless it takes a core from the thread that is awaited. */
double cv_spin_seconds(int busy_threads)
{
    const double with_a_core_each = 1e-3;
    const double when_crowded = 2e-5;
    return busy_threads <= cv_core_count() ? with_a_core_each : when_crowded;
}

/* getrusage would also count what the process had before its exec. */
double cv_peak_memory_bytes(void)
{
    enum { LONGEST_STATUS = 1 << 16, KIBIBYTE = 1024 };
    const char *key = "VmHWM:";
    cv_error ignored;
    char *status = cv_file_read("/proc/self/status", LONGEST_STATUS, NULL, &ignored);

    const char *line = status ? strstr(status, key) : NULL;
    double bytes = line ? KIBIBYTE * strtod(line + strlen(key), NULL) : 0;
    free(status);
    return bytes;
}
