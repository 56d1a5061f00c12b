/* Locks between processes, on any hosts. NFS and Lustre keep a lock on a folder to one host, so it is on a file. */
#include "base/os/lock.h"

#include "base/os/clock.h"
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>

enum { RETRY_NANOSECONDS = 20 * 1000 * 1000 };

/* The file is never removed: a process that had opened the old one could then lock it while another locks the new. */
int cv_lock_open(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0666);

    /* NFS wants it open for writing, but a local lock works on another user's file too. */
    if (fd < 0 && errno == EACCES && cv_file_exists(path))
        fd = open(path, O_RDONLY);
    return fd;
}

cv_lock_result cv_lock_take(int fd, double seconds)
{
    const struct timespec pause = {.tv_nsec = RETRY_NANOSECONDS};
    double deadline = cv_seconds() + seconds;

    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK && errno != EINTR)
            return CV_LOCK_UNSUPPORTED;
        if (cv_seconds() > deadline)
            return CV_LOCK_BUSY;
        nanosleep(&pause, NULL);
    }
    return CV_LOCK_TAKEN;
}
