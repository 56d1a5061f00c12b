/* Noticing that a file has changed, without reading it. Linux moves a file's times before it changes its bytes. So if
 * the stamp is still the same after a read, what was read is of the file as it was. */
#include "io/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static uint64_t chain(uint64_t before, const int64_t *numbers, int count)
{
    return cv_hash_add((cv_hash){.low = before}, numbers, count * sizeof *numbers).low;
}

cv_stamp cv_stamp_add(cv_stamp stamp, const struct stat *file)
{
    const int64_t contents[] = {file->st_size, file->st_mtim.tv_sec, file->st_mtim.tv_nsec};
    const int64_t status[] = {file->st_ctim.tv_sec, file->st_ctim.tv_nsec};
    const int64_t attributes[] = {file->st_mode, file->st_uid, file->st_gid, (int64_t)file->st_nlink};
    return (cv_stamp){
        .contents = chain(stamp.contents, contents, CV_COUNT(contents)),
        .status = chain(stamp.status, status, CV_COUNT(status)),
        .attributes = chain(stamp.attributes, attributes, CV_COUNT(attributes)),
    };
}

/* A writer can put the time of modification back, but not the time of the status. That also moves on chmod, chown and
 * ln, which are harmless, so it counts only if they do not explain it. */
bool cv_stamp_differs(cv_stamp before, cv_stamp now)
{
    return now.contents != before.contents || (now.status != before.status && now.attributes == before.attributes);
}

static bool is_still_at_its_path(const cv_watch *watch, const struct stat *file)
{
    struct stat named;
    return stat(watch->path, &named) == 0 && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

bool cv_watch_check(const cv_watch *watch, cv_error *err)
{
    struct stat file;
    if (fstat(watch->fd, &file) != 0) return cv_fail(err, "cannot read %s: %s", watch->path, strerror(errno));

    cv_stamp now = cv_stamp_add((cv_stamp){0}, &file);
    if (!cv_stamp_differs(watch->stamp, now)) return true;

    bool was_only_moved = now.contents == watch->stamp.contents && !is_still_at_its_path(watch, &file);
    if (was_only_moved) return true;

    if (watch->is_decoded)
        return cv_fail(err,
                       "the copy of %s in the cache has changed while it was being read; the next run decodes it again",
                       watch->path);
    return cv_refuse(err, CV_CHANGED, watch->path);
}

bool cv_input_check(const cv_input *input, cv_error *err)
{
    cv_watch watch = {
        .path = (char *)input->path, .fd = input->fd, .stamp = input->stamp, .is_decoded = input->is_decoded};
    return cv_watch_check(&watch, err);
}

bool cv_watch_start(cv_watch *watch, const cv_input *input, cv_error *err)
{
    *watch = (cv_watch){.fd = -1, .stamp = input->stamp, .is_decoded = input->is_decoded};
    watch->path = cv_format(err, "%s", input->path);
    if (!watch->path) return false;

    watch->fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    return watch->fd >= 0 || cv_fail(err, "cannot open %s: %s", input->path, strerror(errno));
}

void cv_watch_stop(cv_watch *watch)
{
    if (watch->path && watch->fd >= 0) close(watch->fd);
    free(watch->path);
    watch->path = NULL;
}
