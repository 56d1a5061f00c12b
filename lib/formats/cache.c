/* The disk cache of decoded files. Each source has a folder, named by a hash of its path, that holds one copy:
 *
 *   VERSION-SEAL-CHECKSUM    of the source's stamp, of the copy's own stamp, and of the copy's bytes
 *
 * So a source that has changed, or a copy that was touched or has decayed, is decoded again. A lock lets one process
 * decode while the others wait, and a copy gets its name only when whole. */
#include "formats/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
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
        cv_short_text line;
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
    if (p.is_drawn)
        cv_log_status("");
    return cv_input_check(input, err) && ok;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Whether the nearest part of the path that exists is a folder that can be written. Cuts `path` back to that. */
static bool could_be_made(char *path)
{
    for (char *slash; !cv_file_exists(path) && (slash = strrchr(path, '/'));)
        *slash = '\0';

    struct stat status;
    const char *nearest = *path ? path : "/";
    return stat(nearest, &status) == 0 && S_ISDIR(status.st_mode) && access(nearest, W_OK | X_OK) == 0;
}

/* Anyone can make a folder of this name, so it is used only if it is this user's alone. */
static bool find_temporary_root(cv_path *root, bool makes, cv_error *err)
{
    const char *parent = variable("TMPDIR") ? variable("TMPDIR") : "/tmp";
    snprintf(root->text, sizeof root->text, "%s/cvtrain-cache-%u", parent, (unsigned)geteuid());

    struct stat status;
    if ((makes && mkdir(root->text, 0700) != 0 && errno != EEXIST) || lstat(root->text, &status) != 0)
        return cv_fail(err, "neither the home folder nor %s can be written: %s", parent, strerror(errno));
    bool is_private = S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    return is_private || cv_fail(err, "%s is not this user's own folder", root->text);
}

/* A place that the user chose for cvtrain is never passed over. */
static bool find_root(cv_path *root, bool makes, cv_error *err)
{
    static const char *const homes[][2] = {{"XDG_CACHE_HOME", "cvtrain"}, {"HOME", ".cache/cvtrain"}};
    if (variable("CVTRAIN_CACHE")) {
        snprintf(root->text, sizeof root->text, "%s", variable("CVTRAIN_CACHE"));
        return true;
    }

    for (int i = 0; i < CV_COUNT(homes); i++) {
        if (!variable(homes[i][0]))
            continue;
        snprintf(root->text, sizeof root->text, "%s/%s", variable(homes[i][0]), homes[i][1]);
        cv_path nearest = *root;
        if (could_be_made(nearest.text))
            return true;
    }
    return find_temporary_root(root, makes, err);
}

static char *folder_for(const char *path, const char *variant, bool makes, cv_error *err)
{
    cv_path root;
    if (!find_root(&root, makes, err))
        return NULL;

    char *real = realpath(path, NULL);
    cv_hash name = cv_hash_add_text(cv_hash_add_text((cv_hash){0}, real ? real : path), variant);
    free(real);
    return cv_format(err, "%s/%s", root.text, cv_hash_text(name).text);
}

/* VERSION-SEAL-, as this copy's name should start. Empty if the copy cannot be read. */
static cv_short_text start_of_name(const cv_input *input, int fd)
{
    struct stat status;
    cv_short_text start = {""};
    if (fstat(fd, &status) != 0)
        return start;

    snprintf(start.text, sizeof start.text, "%016" PRIx64 "%016" PRIx64 "-%016" PRIx64 "-", input->stamp.version,
             input->stamp.status, cv_stamp_take(fd, &status).version);
    return start;
}

/* Empty if the copy cannot be read. */
static cv_short_text whole_name(cv_short_text start, int fd)
{
    cv_hash checksum;
    cv_short_text name = {""};
    if (*start.text && cv_hash_file(fd, &checksum))
        snprintf(name.text, sizeof name.text, "%.50s%.32s", start.text, cv_hash_text(checksum).text);
    return name;
}

/* A copy that fails its checksum is removed, or a reader that trusts the cache would find it. */
static bool check_copy(const cv_input *input, int folder, const char *name, int fd)
{
    cv_short_text start = start_of_name(input, fd);
    if (!*start.text || strncmp(name, start.text, strlen(start.text)) != 0)
        return false;
    if (input->request.trusts_cache || cv_equal(name, whole_name(start, fd).text))
        return true;

    unlinkat(folder, name, 0);
    return false;
}

/* -1 if the folder has no sound copy of this version. */
static int find_copy(DIR *folder, const cv_input *input)
{
    int at = dirfd(folder);
    rewinddir(folder);
    for (const struct dirent *entry; at >= 0 && (entry = readdir(folder));) {
        int fd = entry->d_name[0] == '.' ? -1 : openat(at, entry->d_name, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (check_copy(input, at, entry->d_name, fd))
            return fd;
        close(fd);
    }
    return -1;
}

static void remove_all(DIR *folder)
{
    int at = dirfd(folder);
    rewinddir(folder);
    for (const struct dirent *entry; at >= 0 && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            unlinkat(at, entry->d_name, 0);
}

static int make_copy(DIR *folder, const cv_input *input, cv_decoder *decode, void *context, cv_error *err)
{
    int at = dirfd(folder);
    if (at < 0) {
        write_failed(err);
        return -1;
    }
    remove_all(folder);

    /* Some network file systems ignore the lock, so the unfinished copy's name is this process's own. */
    cv_short_text partial = cv_unique_name();
    int fd = openat(at, partial.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (decode_into(fd, input, decode, context, err) && (fsync(fd) == 0 || write_failed(err))) {
        /* If this fails, the open copy still serves this process. */
        renameat(at, partial.text, at, whole_name(start_of_name(input, fd), fd).text);
        return fd;
    }

    unlinkat(at, partial.text, 0);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Another process may have made the copy while this one waited for the lock. */
static int make_copy_once(DIR *folder, const char *path, const cv_input *input, cv_decoder *decode, void *context,
                          cv_error *err)
{
    char *lock_path = cv_format(err, "%s.lock", path);
    int lock = lock_path ? cv_lock_open(lock_path) : -1;
    free(lock_path);
    if (lock >= 0)
        cv_lock_take(lock, INFINITY);

    int fd = find_copy(folder, input);
    if (fd < 0)
        fd = make_copy(folder, input, decode, context, err);
    if (lock >= 0)
        close(lock);
    return fd;
}

static int open_copy(const cv_input *input, const char *variant, cv_decoder *decode, void *context, cv_error *err)
{
    char *path = folder_for(input->path, variant, decode != NULL, err);
    DIR *folder = path && (!decode || cv_folder_make(path, err)) ? opendir(path) : NULL;
    if (!folder && path && cv_file_exists(path))
        write_failed(err);

    int fd = folder ? find_copy(folder, input) : -1;
    if (folder && fd < 0 && decode)
        fd = make_copy_once(folder, path, input, decode, context, err);
    if (fd < 0 && decode && err->status == CV_FAILED) {
        cv_error_prefix(err, "decoding %s into the cache %s", input->path, path ? path : "folder");
        cv_error_append(err, "; CVTRAIN_CACHE chooses another folder");
    }

    if (folder)
        closedir(folder);
    free(path);
    return fd;
}

bool cv_cache_swap(cv_input *input, const char *variant, cv_decoder *decode, void *context, cv_error *err)
{
    bool in_memory = input->request.access == CV_READ_WHOLE;
    int fd = in_memory ? memfd_create("decoded", MFD_CLOEXEC)
                       : open_copy(input, variant, decode, context, decode ? err : &(cv_error){0});
    if (in_memory && !decode_into(fd, input, decode, context, err)) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    if (fd >= 0)
        cv_input_adopt(input, fd);
    return fd >= 0;
}
