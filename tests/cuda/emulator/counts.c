#include "cuda/emulator/counts.h"

#include "cuda/emulator/devices.h"
#include "cuda/emulator/emulator.h"

#include <stdio.h>
#include <stdlib.h>

emulated_counts counts;

void count_host_call(void)
{
    counts.host_calls++;
}

/* The counts are the first device's. A process that has downloaded nothing is no worker. */
__attribute__((destructor)) static void report_counts(void)
{
    const char *path = getenv("EMULATOR_COUNTS");
    if (!path || counts.downloads == 0 || current_device() != 0)
        return;

    FILE *file = fopen(path, "w");
    REQUIRE(file);
    fprintf(file,
            "{\"kernels\": %d, \"library_calls\": %d, \"host_calls\": %d, \"captures\": %d, "
            "\"graph_launches\": %d, \"uploads\": %d, \"downloads\": %d, \"nccl_groups\": %d}\n",
            counts.kernels, counts.library_calls, counts.host_calls, counts.captures, counts.graph_launches,
            counts.uploads, counts.downloads, counts.nccl_groups);
    fclose(file);
}
