/* Writes a file under a temporary name, syncs it and renames it. A living writer holds a lock on its temporary file,
 * so one without a lock was left by a writer that was killed. */
#include "base/os/output.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/listing.h"
#include "base/os/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNIQUE_DIGITS = 16 };

cv_short_text cv_unique_name(void)
{
    uint64_t bits = 0;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits) {
        uint64_t nanoseconds = (uint64_t)(1e9 * cv_seconds());
        bits = ((uint64_t)getpid() << 40) ^ nanoseconds;
    }

    cv_short_text name;
    snprintf(name.text, sizeof name.text, "%0*" PRIx64, UNIQUE_DIGITS, bits);
    return name;
}

/* Whether a folder's entry is NAME.RANDOM.tmp. */
static bool is_temporary_for(const char *entry, const char *name)
{
    if (strncmp(entry, name, strlen(name)) != 0)
        return false;

    const char *rest = entry + strlen(name);
    if (*rest != '.' || strspn(rest + 1, "0123456789abcdef") != UNIQUE_DIGITS)
        return false;
    return cv_equal(rest + 1 + UNIQUE_DIGITS, ".tmp");
}

static void remove_if_abandoned(int folder_fd, const char *name)
{
    int fd = openat(folder_fd, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return;

    if (cv_lock_take(fd, 0) != CV_LOCK_BUSY)
        unlinkat(folder_fd, name, 0);
    close(fd);
}

static bool list_folder_of(const char *path, cv_listing *listing)
{
    cv_error ignored;
    char *folder = cv_path_folder(path, &ignored);
    if (!folder)
        return false;

    bool is_open = cv_listing_open(listing, folder);
    free(folder);
    return is_open;
}

void cv_file_remove_unfinished(const char *path)
{
    cv_listing listing;
    if (!list_folder_of(path, &listing))
        return;

    for (const char *name = cv_listing_first(&listing); name; name = cv_listing_next(&listing))
        if (is_temporary_for(name, cv_path_name(path)))
            remove_if_abandoned(listing.fd, name);
    cv_listing_close(&listing);
}

/* Makes a rename outlast a power cut. Some file systems cannot sync a folder, so this is best effort. */
static void sync_folder_of(const char *path)
{
    cv_error ignored;
    char *folder = cv_path_folder(path, &ignored);
    if (!folder)
        return;

    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(folder);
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

static bool fail_to_write(const cv_output *out, cv_error *err)
{
    return cv_fail(err, "cannot write %s: %s", out->path, strerror(errno));
}

bool cv_output_open(cv_output *out, const char *path, cv_error *err)
{
    *out = (cv_output){.path = path, .fd = -1};

    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        const char *what = S_ISDIR(status.st_mode) ? "a folder" : "not a regular file";
        return cv_fail(err, "cannot write %s: it is %s", path, what);
    }

    cv_file_remove_unfinished(path);

    out->temporary = cv_format(err, "%s.%s.tmp", path, cv_unique_name().text);
    if (!out->temporary)
        return false;
    out->fd = create_locked(out->temporary);
    if (out->fd < 0)
        return fail_to_write(out, err);
    return true;
}

bool cv_output_write(cv_output *out, const void *data, size_t size, cv_error *err)
{
    if (!cv_fd_write(out->fd, data, size))
        return fail_to_write(out, err);
    return true;
}

static bool put_in_place(const cv_output *out, cv_error *err)
{
    if (fsync(out->fd) != 0)
        return fail_to_write(out, err);
    if (rename(out->temporary, out->path) != 0)
        return fail_to_write(out, err);
    return true;
}

bool cv_output_close(cv_output *out, bool is_whole, cv_error *err)
{
    if (!out->temporary)
        return false;

    /* Closing gives up the lock, so it comes after the rename. */
    bool is_in_place = false;
    if (is_whole)
        is_in_place = put_in_place(out, err);
    if (out->fd >= 0)
        close(out->fd);

    if (is_in_place)
        sync_folder_of(out->path);
    else
        unlink(out->temporary);

    free(out->temporary);
    out->temporary = NULL;
    return is_in_place;
}

bool cv_file_replace(const char *path, const cv_bytes *pieces, int count, cv_error *err)
{
    cv_output out;
    bool ok = cv_output_open(&out, path, err);
    for (int i = 0; ok && i < count; i++)
        ok = cv_output_write(&out, pieces[i].data, pieces[i].size, err);
    return cv_output_close(&out, ok, err);
}
