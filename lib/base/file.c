#include "base/base.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNIQUE_DIGITS = 16 };

char *cv_file_read(const char *path, size_t limit, size_t *size, cv_error *err)
{
    char *data = NULL;
    size_t used = 0, room = 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        goto unreadable;
    /* The size is not asked for, so that pipes work too. */
    while (used == room) {
        room = room ? 2 * room : 16384;
        char *larger = realloc(data, room + 1);
        if (!larger)
            goto unreadable;
        data = larger;
        used += fread(data + used, 1, room - used, file);
        if (ferror(file))
            goto unreadable;
        if (used > limit) {
            cv_refuse(err, "%s: larger than the limit of %zu bytes", path, limit);
            goto failed;
        }
    }
    fclose(file);
    data[used] = '\0';
    if (size)
        *size = used;
    return data;
unreadable:
    cv_refuse(err, "cannot read %s: %s", path, strerror(errno));
failed:
    if (file)
        fclose(file);
    free(data);
    return NULL;
}

bool cv_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool cv_fd_read_at(int fd, void *data, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)data + done, size - done, offset + (int64_t)done);
        if (got == 0)
            errno = ENODATA;
        if (got <= 0 && errno != EINTR)
            return false;
        if (got > 0)
            done += got;
    }
    return true;
}

bool cv_fd_write(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)data + done, size - done);
        if (put < 0 && errno != EINTR)
            return false;
        if (put > 0)
            done += put;
    }
    return true;
}

/* Makes a rename outlast a power cut. Some file systems cannot sync a folder, so this is best effort. */
static void sync_folder_of(const char *path)
{
    cv_error ignored;
    char *folder = cv_path_folder(path, &ignored);
    int fd = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(folder);
}

bool cv_file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool write_failed(const cv_output *out, cv_error *err)
{
    return cv_fail(err, "cannot write %s: %s", out->path, strerror(errno));
}

cv_short_text cv_unique_name(void)
{
    uint64_t bits = 0;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        bits = (uint64_t)getpid() << 40 ^ (uint64_t)(1e9 * cv_seconds());

    cv_short_text name;
    snprintf(name.text, sizeof name.text, "%0*" PRIx64, UNIQUE_DIGITS, bits);
    return name;
}

static bool is_temporary_for(const char *entry, const char *name)
{
    if (strncmp(entry, name, strlen(name)) != 0)
        return false;

    const char *rest = entry + strlen(name);
    if (*rest != '.' || strspn(rest + 1, "0123456789abcdef") != UNIQUE_DIGITS)
        return false;
    return cv_equal(rest + 1 + UNIQUE_DIGITS, ".tmp");
}

/* A living writer holds a lock on its file. */
static void remove_if_abandoned(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return;

    if (cv_lock_take(fd, 0) != CV_LOCK_BUSY)
        unlinkat(folder, name, 0);
    close(fd);
}

void cv_file_remove_unfinished(const char *path)
{
    cv_error ignored;
    char *folder = cv_path_folder(path, &ignored);
    DIR *listing = folder ? opendir(folder) : NULL;
    free(folder);
    if (!listing)
        return;

    int at = dirfd(listing);
    for (const struct dirent *entry; at >= 0 && (entry = readdir(listing));)
        if (is_temporary_for(entry->d_name, cv_path_name(path)))
            remove_if_abandoned(at, entry->d_name);
    closedir(listing);
}

/* Until it is locked, another writer may take the file for abandoned and remove it. Then it is made again. */
static int create_locked(const char *path)
{
    for (;;) {
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd < 0)
            return -1;

        cv_lock_take(fd, INFINITY);
        if (cv_file_exists(path))
            return fd;
        close(fd);
    }
}

bool cv_output_open(cv_output *out, const char *path, cv_error *err)
{
    struct stat status;
    *out = (cv_output){path, NULL, -1};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return cv_fail(err, "cannot write %s: it is %s", path,
                       S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");

    cv_file_remove_unfinished(path);
    out->temporary = cv_format(err, "%s.%s.tmp", path, cv_unique_name().text);
    if (out->temporary)
        out->fd = create_locked(out->temporary);
    return out->temporary && (out->fd >= 0 || write_failed(out, err));
}

bool cv_output_write(cv_output *out, const void *data, size_t size, cv_error *err)
{
    return cv_fd_write(out->fd, data, size) || write_failed(out, err);
}

bool cv_output_close(cv_output *out, bool is_whole, cv_error *err)
{
    if (!out->temporary)
        return false;
    bool ok = is_whole && ((fsync(out->fd) == 0 && rename(out->temporary, out->path) == 0) || write_failed(out, err));
    if (out->fd >= 0)
        close(out->fd);
    if (ok)
        sync_folder_of(out->path);
    else
        unlink(out->temporary);
    free(out->temporary);
    out->temporary = NULL;
    return ok;
}

bool cv_file_replace(const char *path, const cv_bytes *pieces, int count, cv_error *err)
{
    cv_output out;
    bool ok = cv_output_open(&out, path, err);
    for (int i = 0; ok && i < count; i++)
        ok = cv_output_write(&out, pieces[i].data, pieces[i].size, err);
    return cv_output_close(&out, ok, err);
}

bool cv_folder_make(const char *path, cv_error *err)
{
    char *partial = cv_format(err, "%s/", path);
    bool ok = partial != NULL;
    for (char *slash = ok ? strchr(partial + 1, '/') : NULL; ok && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!cv_file_exists(partial) && mkdir(partial, 0777) != 0 && errno != EEXIST)
            ok = cv_fail(err, "cannot make the folder %s: %s", path, strerror(errno));
        *slash = '/';
    }
    free(partial);
    return ok;
}

const char *cv_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *cv_path_folder(const char *path, cv_error *err)
{
    char *written = cv_format(err, "%.*s.", (int)(cv_path_name(path) - path), path);
    if (!written)
        return NULL;
    char *folder = realpath(written, NULL);
    if (!folder)
        cv_refuse(err, "cannot find the folder of %s: %s", path, strerror(errno));
    free(written);
    return folder;
}
