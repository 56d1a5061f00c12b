/* Stamps of files, and watches on them. Linux moves a file's times before it changes its bytes. So if the stamp is
 * still the same after a read, what was read is of the file as it was.
 *
 * A writer can put the time of modification back, though not the time of the status. But that one also moves on chmod,
 * ln and backups, which are harmless. So it only prompts a second look, and a sample of the bytes decides. */
#include "formats/stamp.h"

#include "base/hash.h"
#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SAMPLE_BLOCKS = 8, BLOCK_BYTES = 4096 };

static cv_hash hash_size_and_time(const struct stat *file)
{
    const int64_t numbers[] = {file->st_size, file->st_mtim.tv_sec, file->st_mtim.tv_nsec};
    return cv_hash_add((cv_hash){0}, numbers, sizeof numbers);
}

static uint64_t hash_status(const struct stat *file)
{
    const int64_t time[] = {file->st_ctim.tv_sec, file->st_ctim.tv_nsec};
    return cv_hash_add(hash_size_and_time(file), time, sizeof time).low;
}

/* The blocks are spread evenly from the file's start to its end, and cover the whole of a small one. */
static cv_hash add_sample(cv_hash hash, int fd, int64_t size)
{
    char block[BLOCK_BYTES];
    int64_t length = cv_min(size, BLOCK_BYTES);
    int64_t blocks = cv_min(cv_ceil_div(size, BLOCK_BYTES), SAMPLE_BLOCKS);

    for (int64_t i = 0; i < blocks; i++) {
        int64_t offset = i ? (size - length) * i / (blocks - 1) : 0;
        if (cv_fd_read_at(fd, block, length, offset))
            hash = cv_hash_add(hash, block, length);
    }
    return hash;
}

cv_stamp cv_stamp_take(int fd, const struct stat *file)
{
    cv_hash version = add_sample(hash_size_and_time(file), fd, file->st_size);
    return (cv_stamp){.version = version.low, .status = hash_status(file)};
}

/* The file at the path may also be another by now, or gone. */
static bool check_by_path(cv_watch *watch, cv_error *err)
{
    struct stat file;
    if (stat(watch->path, &file) == 0 && hash_status(&file) == watch->stamp.status)
        return true;

    watch->fd = open(watch->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (watch->fd < 0)
        return cv_refuse(err, CV_CHANGED, watch->path);

    bool is_unchanged = cv_watch_check(watch, err);
    close(watch->fd);
    watch->fd = -1;
    return is_unchanged;
}

bool cv_watch_check(cv_watch *watch, cv_error *err)
{
    if (watch->fd < 0)
        return check_by_path(watch, err);

    struct stat file;
    if (fstat(watch->fd, &file) != 0)
        return cv_fail(err, "cannot read %s: %s", watch->path, strerror(errno));
    if (hash_status(&file) == watch->stamp.status)
        return true;

    cv_stamp current = cv_stamp_take(watch->fd, &file);
    if (current.version == watch->stamp.version) {
        watch->stamp = current;
        return true;
    }

    if (watch->is_decoded)
        return cv_fail(err,
                       "the copy of %s in the cache has changed while it was being read; the next run decodes it again",
                       watch->path);
    return cv_refuse(err, CV_CHANGED, watch->path);
}

void cv_watch_stop(cv_watch *watch)
{
    if (watch->path && watch->fd >= 0)
        close(watch->fd);
    free(watch->path);
    watch->path = NULL;
}
