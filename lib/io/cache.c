/* The disk cache of decoded files. Each source has a folder, named by a hash of its path, that holds one copy, named
 * by a hash of the source's size and times. So a changed source is decoded again, and replaces its old copy. A lock
 * on the folder lets one process decode while the others wait, and a copy gets its name only when whole. */
#include "io/formats.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool cv_cache_write_failed(cv_error *err)
{
    return cv_fail(err, "cannot write: %s", strerror(errno));
}

static char *folder_for(const char *path, const char *variant, cv_error *err)
{
    static const char *const places[][2] = {
        {"CVTRAIN_CACHE", ""}, {"XDG_CACHE_HOME", "/cvtrain"}, {"HOME", "/.cache/cvtrain"}};
    char *real = realpath(path, NULL);
    cv_brief name = cv_hash_text(cv_hash_add_text(cv_hash_add_text((cv_hash){0}, real ? real : path), variant));
    free(real);
    for (int i = 0; i < CV_COUNT(places); i++) {
        const char *root = getenv(places[i][0]);
        if (root && *root) return cv_format(err, "%s%s/%s", root, places[i][1], name.text);
    }
    cv_fail(err, "HOME is not set");
    return NULL;
}

static void remove_all(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.') unlinkat(dirfd(folder), entry->d_name, 0);
}

static int make_copy(DIR *folder, const char *name, const cv_input *input, cv_decoder *decode, cv_error *err)
{
    int at = dirfd(folder);
    while (flock(at, LOCK_EX) != 0 && errno == EINTR) continue;
    int fd = openat(at, name, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) return fd;
    remove_all(folder);
    /* Some network file systems ignore the lock, so the unfinished copy's name is this process's own. */
    char partial[64];
    snprintf(partial, sizeof partial, "partial-%d-%.0f", (int)getpid(), 1e6 * cv_seconds());
    fd = openat(at, partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        cv_cache_write_failed(err);
        return -1;
    }
    if (decode(input, fd, err) && (fsync(fd) == 0 || cv_cache_write_failed(err))) {
        renameat(at, partial, at, name); /* if this fails, the open copy still serves this process */
        return fd;
    }
    unlinkat(at, partial, 0);
    close(fd);
    return -1;
}

bool cv_cache_swap(cv_input *input, const char *variant, cv_decoder *decode, cv_error *err)
{
    struct stat status = {0};
    fstat(input->fd, &status);
    const int64_t version[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec};
    cv_brief name = cv_hash_text(cv_hash_add((cv_hash){0}, version, sizeof version));
    char *path = folder_for(input->path, variant, err);
    DIR *folder = path && cv_folder_make(path, err) ? opendir(path) : NULL;
    int fd = folder ? openat(dirfd(folder), name.text, O_RDONLY | O_CLOEXEC) : -1;
    if (folder && fd < 0) fd = make_copy(folder, name.text, input, decode, err);
    if (!folder && path && cv_file_exists(path)) cv_cache_write_failed(err);
    if (fd < 0 && err->status == CV_FAILED) {
        cv_error_prefix(err, "decoding %s into the cache %s", input->path, path ? path : "folder");
        cv_error_append(err, "; CVTRAIN_CACHE chooses another folder");
    }
    if (folder) closedir(folder);
    free(path);
    if (fd < 0) return false;
    close(input->fd);
    input->fd = fd;
    input->size = lseek(fd, 0, SEEK_END);
    input->is_decoded = true;
    return true;
}
