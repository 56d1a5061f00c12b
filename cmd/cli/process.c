/* What the program puts right in the process that it was given, before it does anything else. */
#include "cli/process.h"

#include "base/common.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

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
