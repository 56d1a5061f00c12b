/* The cores that a rank may use, by its affinity mask. */
#include "launch/cores.h"

#include <sched.h>

cv_hash cv_cores_identity(const char *host)
{
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);

    cv_hash hash = cv_hash_add((cv_hash){0}, &allowed, sizeof allowed);
    return cv_hash_add_text(hash, host);
}

void cv_cores_bind(int place, int sharers, int threads)
{
    if (sharers == 1)
        return;

    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    if (CPU_COUNT(&allowed) != sharers * threads)
        return;

    cpu_set_t own;
    CPU_ZERO(&own);
    int seen = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        if (seen / threads == place)
            CPU_SET(cpu, &own);
        seen++;
    }
    sched_setaffinity(0, sizeof own, &own);
}
