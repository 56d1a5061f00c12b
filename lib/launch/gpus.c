/* Finding out about GPUs, if need be without bringing CUDA into this process. */
#include "launch/gpus.h"

#include "base/os/file.h"
#include "base/os/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DRIVER_SECONDS = 120 };

typedef struct {
    int count;
    cv_error why_not;
} child_answer;

const cv_cuda_functions *cv_cuda_load(bool is_on_one_host, cv_error *err)
{
    unsetenv("NVIDIA_TF32_OVERRIDE");
    unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
    if (is_on_one_host)
        setenv("NCCL_SOCKET_IFNAME", "lo", 0); /* so that NCCL does not listen on the network */

    return cv_module_symbol("cuda", "cv_cuda_functions_v1", err);
}

bool cv_gpus_are_likely(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible)
        return visible[0] != '\0' && visible[0] != '-';

    /* The driver's device on Linux, and under WSL. */
    return cv_file_exists("/dev/nvidiactl") || cv_file_exists("/dev/dxg");
}

int cv_gpus_count(cv_error *why_not)
{
    const cv_cuda_functions *cuda = cv_cuda_load(false, why_not);
    if (!cuda)
        return 0;
    return cuda->count(why_not);
}

int cv_gpus_count_in_child(cv_error *why_not)
{
    /* This reason stands unless the child lives to give another. */
    cv_refuse(why_not, "the process that looked for GPUs failed, or had no answer from the driver in two minutes");
    child_answer *answer = mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return 0;
    answer->why_not = *why_not;

    pid_t pid = fork();
    if (pid == 0) {
        alarm(DRIVER_SECONDS);
        answer->count = cv_gpus_count(&answer->why_not);
        _exit(0);
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);

    int count = answer->count;
    *why_not = answer->why_not;
    munmap(answer, sizeof *answer);
    return count;
}

bool cv_gpus_keep(int first, int count, cv_error *err)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char kept[4096] = "";
    size_t length = 0;

    /* Those that are visible may go by numbers or by UUIDs. */
    for (int gpu = 0; gpu < first + count && length < sizeof kept; gpu++) {
        int name_length = visible ? (int)strcspn(visible, ",") : 0;
        const char *comma = gpu > first ? "," : "";
        if (gpu >= first && visible)
            length += snprintf(kept + length, sizeof kept - length, "%s%.*s", comma, name_length, visible);
        else if (gpu >= first)
            length += snprintf(kept + length, sizeof kept - length, "%s%d", comma, gpu);

        if (visible)
            visible += name_length + (visible[name_length] == ',');
    }

    if (length >= sizeof kept || setenv("CUDA_VISIBLE_DEVICES", kept, 1) != 0)
        return cv_fail(err, "cannot share out the GPUs of CUDA_VISIBLE_DEVICES");
    return true;
}
