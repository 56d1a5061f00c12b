/* The disk cache of decoded files. Each source has a folder, named by a hash of its path, that holds one copy, named
 * by a hash of the source's size and times. So a changed source is decoded again, and replaces its old copy. A lock
 * on the folder lets one process decode while the others wait, and a copy gets its name only when whole. */
#include "io/formats.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_failed(cv_error *err)
{
    return cv_fail(err, "cannot write: %s", strerror(errno));
}

typedef struct {
    cv_sink base;
    const char *name;
    double shown;
    bool is_drawn;
} progress;

static bool write_and_show(cv_sink *self, const void *data, size_t size, double share, cv_error *err)
{
    progress *p = (progress *)self;
    if (!cv_log_is_muted() && cv_seconds() - p->shown > (!p->is_drawn ? 1 : cv_log_columns() ? 0.1 : 5)) {
        cv_brief line;
        snprintf(line.text, sizeof line.text, "decoding %.50s into the cache: %.0f%%", p->name, 100 * share);
        if (cv_log_columns())
            cv_log_status(line.text);
        else
            cv_log("%s", line.text);
        p->shown = cv_seconds();
        p->is_drawn = true;
    }
    return cv_fd_write(self->fd, data, size) || write_failed(err);
}

static bool decode_into(int fd, const cv_input *input, cv_decoder *decode, void *context, cv_error *err)
{
    progress p = {{write_and_show, fd}, cv_path_name(input->path), cv_seconds()};
    bool ok = fd >= 0 ? decode(input, context, &p.base, err) : write_failed(err);
    if (p.is_drawn) cv_log_status("");
    return ok;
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

static int make_copy(DIR *folder, const char *name, const cv_input *input, cv_decoder *decode, void *context,
                     cv_error *err)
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
    if (decode_into(fd, input, decode, context, err) && (fsync(fd) == 0 || write_failed(err))) {
        renameat(at, partial, at, name); /* if this fails, the open copy still serves this process */
        return fd;
    }
    unlinkat(at, partial, 0);
    if (fd >= 0) close(fd);
    return -1;
}

static int open_copy(const cv_input *input, const char *variant, cv_decoder *decode, void *context, cv_error *err)
{
    struct stat status = {0};
    fstat(input->fd, &status);
    const int64_t version[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec};
    cv_brief name = cv_hash_text(cv_hash_add((cv_hash){0}, version, sizeof version));
    char *path = folder_for(input->path, variant, err);
    DIR *folder = path && (!decode || cv_folder_make(path, err)) ? opendir(path) : NULL;
    int fd = folder ? openat(dirfd(folder), name.text, O_RDONLY | O_CLOEXEC) : -1;
    if (folder && fd < 0 && decode) fd = make_copy(folder, name.text, input, decode, context, err);
    if (!folder && path && cv_file_exists(path)) write_failed(err);
    if (fd < 0 && decode && err->status == CV_FAILED) {
        cv_error_prefix(err, "decoding %s into the cache %s", input->path, path ? path : "folder");
        cv_error_append(err, "; CVTRAIN_CACHE chooses another folder");
    }
    if (folder) closedir(folder);
    free(path);
    return fd;
}

bool cv_cache_swap(cv_input *input, const char *variant, cv_decoder *decode, void *context, cv_error *err)
{
    bool in_memory = input->request.access == CV_READ_WHOLE;
    int fd = in_memory ? memfd_create("decoded", MFD_CLOEXEC)
                       : open_copy(input, variant, decode, context, decode ? err : &(cv_error){0});
    if (in_memory && !decode_into(fd, input, decode, context, err)) {
        if (fd >= 0) close(fd);
        return false;
    }
    if (fd >= 0) cv_input_adopt(input, fd);
    return fd >= 0;
}
