/* Finding out about GPUs without bringing CUDA into the supervisor, whose state would not survive a fork. */
#include "launch/internal.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

const cv_cuda_functions *cv_cuda_load(bool is_on_one_host, cv_error *err)
{
    unsetenv("NVIDIA_TF32_OVERRIDE");
    unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
    if (is_on_one_host)
        setenv("NCCL_SOCKET_IFNAME", "lo", 0); /* so that NCCL does not listen on the network */
    return cv_module_symbol("cuda", "cv_cuda_functions_v1", err);
}

static int count_here(cv_error *why_not)
{
    const cv_cuda_functions *cuda = cv_cuda_load(false, why_not);
    return cuda ? cuda->count(why_not) : 0;
}

static int count_in_child(cv_error *why_not)
{
    struct answer {
        int count;
        cv_error why_not;
    } *answer = mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cv_refuse(why_not, "the process that looked for GPUs failed, or had no answer from the driver in two minutes");
    if (answer == MAP_FAILED)
        return 0;
    answer->why_not = *why_not;
    pid_t pid = fork();
    if (pid == 0) {
        alarm(120);
        answer->count = count_here(&answer->why_not);
        _exit(0);
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);
    int count = answer->count;
    *why_not = answer->why_not;
    munmap(answer, sizeof *answer);
    return count;
}

int cv_site_count_gpus(const cv_site *site, bool insists, cv_error *why_not)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    bool has_sign =
        visible ? *visible && *visible != '-' : cv_file_exists("/dev/nvidiactl") || cv_file_exists("/dev/dxg");
    why_not->status = CV_OK;
    if (!insists && !has_sign)
        return 0;
    return site->cluster ? count_here(why_not) : count_in_child(why_not);
}
