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
#include <signal.h>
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

/* If a folder's entry is NAME.RANDOM.tmp, the length of NAME; otherwise 0. */
static size_t length_of_final_name(const char *entry)
{
    const size_t added = strlen(".") + UNIQUE_DIGITS + strlen(".tmp");
    if (strlen(entry) <= added)
        return 0;

    size_t length = strlen(entry) - added;
    const char *rest = entry + length;
    bool is_temporary = *rest == '.' && strspn(rest + 1, "0123456789abcdef") == UNIQUE_DIGITS &&
                        cv_equal(rest + 1 + UNIQUE_DIGITS, ".tmp");
    return is_temporary ? length : 0;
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

/* Beside `path`, for the names that end in `end`; or if `is_whole_name`, that are `end`. */
static void remove_unfinished(const char *path, const char *end, bool is_whole_name)
{
    cv_listing listing;
    if (!list_folder_of(path, &listing))
        return;

    const size_t end_length = strlen(end);
    for (const char *entry = cv_listing_first(&listing); entry; entry = cv_listing_next(&listing)) {
        size_t length = length_of_final_name(entry);
        bool has_room = is_whole_name ? length == end_length : length >= end_length;
        if (length > 0 && has_room && cv_starts_with(entry + length - end_length, end))
            remove_if_abandoned(listing.fd, entry);
    }
    cv_listing_close(&listing);
}

void cv_file_remove_unfinished(const char *path)
{
    remove_unfinished(path, cv_path_name(path), true);
}

void cv_files_remove_unfinished(const char *path)
{
    const char *ending = strrchr(cv_path_name(path), '.');
    if (ending)
        remove_unfinished(path, ending, false);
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
        int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd < 0)
            return -1;

        cv_lock_take(fd, INFINITY);
        if (cv_file_exists(path))
            return fd;
        close(fd);
    }
}

bool cv_output_fail(const cv_output *out, cv_error *err)
{
    int status = errno == EPIPE ? CV_SIGNALLED + SIGPIPE : CV_FAILED;
    cv_error_set(err, status, "cannot write %s: %s", out->path, strerror(errno));
    return false;
}

bool cv_output_create(cv_output *out, const char *path, cv_error *err)
{
    *out = (cv_output){.path = path, .fd = -1};

    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        const char *what = S_ISDIR(status.st_mode) ? "a folder" : "not a regular file";
        return cv_fail(err, "cannot write %s: it is %s", path, what);
    }

    out->temporary = cv_format(err, "%s.%s.tmp", path, cv_unique_name().text);
    if (!out->temporary)
        return false;
    out->fd = create_locked(out->temporary);
    if (out->fd < 0)
        return cv_output_fail(out, err);
    return true;
}

bool cv_output_open(cv_output *out, const char *path, cv_error *err)
{
    cv_file_remove_unfinished(path);
    return cv_output_create(out, path, err);
}

cv_output cv_standard_output(void)
{
    return (cv_output){.path = "standard output", .fd = STDOUT_FILENO};
}

bool cv_output_write(const cv_output *out, const void *data, size_t size, cv_error *err)
{
    if (!cv_fd_write(out->fd, data, size))
        return cv_output_fail(out, err);
    return true;
}

static bool put_in_place(const cv_output *out, cv_error *err)
{
    if (fsync(out->fd) != 0)
        return cv_output_fail(out, err);
    if (rename(out->temporary, out->path) != 0)
        return cv_output_fail(out, err);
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

bool cv_file_put(const char *path, const cv_bytes *pieces, int count, cv_error *err)
{
    cv_output out;
    bool ok = cv_output_create(&out, path, err);
    for (int i = 0; ok && i < count; i++)
        ok = cv_output_write(&out, pieces[i].data, pieces[i].size, err);
    return cv_output_close(&out, ok, err);
}

bool cv_file_replace(const char *path, const cv_bytes *pieces, int count, cv_error *err)
{
    cv_file_remove_unfinished(path);
    return cv_file_put(path, pieces, count, err);
}

bool cv_file_print(const char *path, cv_printer *print, const void *subject, cv_error *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return cv_fail(err, "out of memory");

    bool ok = print(out, subject, err);
    if (fclose(out) != 0)
        ok = cv_fail(err, "out of memory");
    if (ok)
        ok = cv_file_replace(path, &(cv_bytes){.data = text, .size = size}, 1, err);

    free(text);
    return ok;
}
