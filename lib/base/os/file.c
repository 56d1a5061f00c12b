/* Reading files, making folders and taking paths apart. */
#include "base/os/file.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 16384 };

static bool refuse_unreadable(const char *path, cv_error *err)
{
    return cv_refuse(err, "cannot read %s: %s", path, strerror(errno));
}

/* Doubles the buffer until a read no longer fills it. The size is not asked for, so that pipes work too. */
static char *read_to_end(FILE *file, const char *path, size_t limit, size_t *size, cv_error *err)
{
    char *data = NULL;
    size_t used = 0;
    for (size_t room = FIRST_READ_BYTES;; room *= 2) {
        char *larger = realloc(data, room + 1);
        if (!larger) {
            refuse_unreadable(path, err);
            goto failed;
        }
        data = larger;

        used += fread(data + used, 1, room - used, file);
        if (ferror(file)) {
            refuse_unreadable(path, err);
            goto failed;
        }
        if (used > limit) {
            cv_refuse(err, "%s: larger than the limit of %zu bytes", path, limit);
            goto failed;
        }
        if (used < room)
            break;
    }

    data[used] = '\0';
    if (size)
        *size = used;
    return data;

failed:
    free(data);
    return NULL;
}

char *cv_file_read(const char *path, size_t limit, size_t *size, cv_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        refuse_unreadable(path, err);
        return NULL;
    }

    char *data = read_to_end(file, path, limit, size, err);
    fclose(file);
    return data;
}

bool cv_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool cv_file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool cv_folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool cv_file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    if (stat(a, &first) != 0)
        return false;
    if (stat(b, &second) != 0)
        return false;
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool cv_fd_read_at(int fd, void *data, size_t size, int64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (char *)data + done, size - done, offset + (int64_t)done);
        if (count == 0) {
            errno = ENODATA;
            return false;
        }

        if (count > 0)
            done += count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool cv_fd_write(int fd, const void *data, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count >= 0)
            done += count;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Another process may make the folder at the same moment. */
static bool make_one_folder(const char *path)
{
    if (cv_file_exists(path))
        return true;
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

bool cv_folder_make(const char *path, cv_error *err)
{
    char *partial = cv_format(err, "%s/", path);
    if (!partial)
        return false;

    /* The path is cut at each slash in turn, except one at its start. */
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!make_one_folder(partial)) {
            cv_fail(err, "cannot make the folder %s: %s", path, strerror(errno));
            free(partial);
            return false;
        }
        *slash = '/';
    }

    free(partial);
    return true;
}

const char *cv_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *cv_path_folder(const char *path, cv_error *err)
{
    /* A dot takes the name's place, so that a bare name gives the current folder. */
    int folder_length = (int)(cv_path_name(path) - path);
    char *as_written = cv_format(err, "%.*s.", folder_length, path);
    if (!as_written)
        return NULL;

    char *folder = realpath(as_written, NULL);
    if (!folder)
        cv_refuse(err, "cannot find the folder of %s: %s", path, strerror(errno));
    free(as_written);
    return folder;
}
