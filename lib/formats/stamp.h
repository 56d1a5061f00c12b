/* Noticing that a file has changed, without reading it all. */
#ifndef CV_FORMATS_STAMP_H
#define CV_FORMATS_STAMP_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* The message for a file that has changed. It takes the file's path. */
#define CV_CHANGED "%s has changed while in use, so nothing that was read from it since has been used"

/* Hashes that tell one state of a file from another. */
typedef struct {
    uint64_t version; /* the size, the time of modification and a sample of the bytes */
    uint64_t status;  /* the size and all the times, which harmless changes move too */
} cv_stamp;

cv_stamp cv_stamp_take(int fd, const struct stat *file);

/* An open file, and its stamp from before anything was read. */
typedef struct {
    char *path; /* NULL if nothing is watched */
    int fd;     /* or -1, to look the path up at each check */
    cv_stamp stamp;
    bool is_decoded; /* the file is the cache's copy of the one at `path` */
} cv_watch;

/* False if the file has changed. */
bool cv_watch_check(cv_watch *watch, cv_error *err);

/* Frees the path and closes the descriptor. It takes a watch of zeros, too. */
void cv_watch_stop(cv_watch *watch);

#endif
