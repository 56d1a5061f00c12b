/* What the program puts right in the process that it was given, before it does anything else. */
#include "cli/process.h"

#include "base/common.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* oneDNN brings in OpenMP, which on loading pins the process to one core if any of these is set. cvtrain runs its own
 * threads, so they mean nothing to it. This runs before any library's constructor, even the C library's, which has
 * therefore not set `environ` yet. */
static void forget_openmp_binding(int argc, char **argv, char **environment)
{
    static const char *const names[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
    environ = environment;
    for (int i = 0; i < CV_COUNT(names); i++)
        unsetenv(names[i]);
}

typedef void early_function(int argc, char **argv, char **environment);
__attribute__((section(".preinit_array"), used)) static early_function *const before_libraries = forget_openmp_binding;

/* A file that is opened gets the lowest free descriptor. If that is a closed stream's, it gets the messages too. */
static bool fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        bool is_closed = fcntl(fd, F_GETFD) < 0;
        if (is_closed && open("/dev/null", O_RDWR) != fd)
            return false;
    }
    return true;
}

/* The usual soft limit of 1024 is too few for many shards. Some containers have a hard limit of a billion, and
 * libraries that loop over all descriptors would then take minutes. */
static void raise_open_file_limit(void)
{
    const rlim_t most = 1 << 16;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= most)
        return;

    limit.rlim_cur = limit.rlim_max < most ? limit.rlim_max : most;
    setrlimit(RLIMIT_NOFILE, &limit);
}

bool cv_process_prepare(void)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error to report, like a full disk */
    raise_open_file_limit();
    return fill_standard_streams();
}
