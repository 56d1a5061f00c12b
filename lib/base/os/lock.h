/* Locks between processes, on any hosts. */
#ifndef CV_BASE_OS_LOCK_H
#define CV_BASE_OS_LOCK_H

typedef enum { CV_LOCK_TAKEN, CV_LOCK_BUSY, CV_LOCK_UNSUPPORTED } cv_lock_result;

/* Opens a lock file, which is made if need be; -1 with errno on failure. Child processes inherit the descriptor, and a
 * lock lasts until they have all closed it. */
int cv_lock_open(const char *path);

/* Waits at most `seconds` for another holder. */
cv_lock_result cv_lock_take(int fd, double seconds);

#endif
