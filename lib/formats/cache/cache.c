/* Finds and makes decoded copies. Each source has a folder that holds one copy, whose name is three hashes:
 *
 *   SOURCE-SEAL-CHECKSUM    of the source's stamp, of the copy's own stamp, and of the copy's bytes
 *
 * So a source that has changed, or a copy that was touched or has decayed, is decoded again. A lock lets one process
 * decode while the others wait, and a copy gets its name only when whole.
 *
 * The functions that return an int return a descriptor of the copy, or -1. */
#include "formats/cache/cache.h"

#include "base/os/file.h"
#include "base/os/listing.h"
#include "base/os/lock.h"
#include "base/os/output.h"
#include "formats/cache/location.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Such a file is not the cache's own. */
static bool is_hidden(const char *name)
{
    return name[0] == '.';
}

/* SOURCE-SEAL-, as this copy's name should start. Empty if the copy cannot be read. */
static cv_short_text start_of_name(const cv_input *input, int fd)
{
    cv_short_text start = {""};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return start;

    cv_stamp seal = cv_stamp_take(fd, &status);
    snprintf(start.text, sizeof start.text, "%016" PRIx64 "%016" PRIx64 "-%016" PRIx64 "-",
             input->stamp.version + input->sources.version, input->stamp.status + input->sources.status, seal.version);
    return start;
}

/* This reads all of the copy. Empty if it cannot. */
static cv_short_text whole_name(cv_short_text start, int fd)
{
    cv_short_text name = {""};
    cv_hash checksum;
    if (!*start.text || !cv_hash_file(fd, &checksum))
        return name;

    snprintf(name.text, sizeof name.text, "%.50s%.32s", start.text, cv_hash_text(checksum).text);
    return name;
}

/* A copy that fails its checksum is removed, or a reader that trusts the cache would find it. */
static bool check_copy(const cv_listing *folder, const char *name, int fd, const cv_input *input)
{
    cv_short_text start = start_of_name(input, fd);
    if (!*start.text || !cv_starts_with(name, start.text))
        return false;
    if (input->request.trusts_cache)
        return true;

    if (!cv_equal(name, whole_name(start, fd).text)) {
        unlinkat(folder->fd, name, 0);
        return false;
    }
    return true;
}

static int find_copy(const cv_listing *folder, const cv_input *input)
{
    for (const char *name = cv_listing_first(folder); name; name = cv_listing_next(folder)) {
        if (is_hidden(name))
            continue;

        int fd = openat(folder->fd, name, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (check_copy(folder, name, fd, input))
            return fd;
        close(fd);
    }
    return -1;
}

static bool write_copy(int fd, const cv_input *input, cv_decoder decoder, cv_error *err)
{
    if (!cv_decoder_run(decoder, input, fd, err))
        return false;
    if (fsync(fd) != 0)
        return cv_decoder_fail_to_write(err);
    return true;
}

static int make_copy(const cv_listing *folder, const cv_input *input, cv_decoder decoder, cv_error *err)
{
    for (const char *stale = cv_listing_first(folder); stale; stale = cv_listing_next(folder))
        if (!is_hidden(stale))
            unlinkat(folder->fd, stale, 0);

    /* Some network file systems ignore the lock, so the unfinished copy's name is this process's own. */
    cv_short_text unfinished = cv_unique_name();
    int fd = openat(folder->fd, unfinished.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        cv_decoder_fail_to_write(err);
        return -1;
    }
    if (!write_copy(fd, input, decoder, err)) {
        unlinkat(folder->fd, unfinished.text, 0);
        close(fd);
        return -1;
    }

    /* If this fails, the open copy still serves this process. */
    cv_short_text name = whole_name(start_of_name(input, fd), fd);
    renameat(folder->fd, unfinished.text, folder->fd, name.text);
    return fd;
}

/* Waits for the folder's lock, and gives the descriptor that holds it. Where there can be none, work goes on without.
 */
static int lock_folder(const char *folder)
{
    cv_error ignored;
    char *path = cv_format(&ignored, "%s.lock", folder);
    if (!path)
        return -1;

    int lock = cv_lock_open(path);
    free(path);
    if (lock >= 0)
        cv_lock_take(lock, INFINITY);
    return lock;
}

/* Another process may have made the copy while this one waited for the lock. */
static int make_copy_once(const char *path, const cv_listing *folder, const cv_input *input, cv_decoder decoder,
                          cv_error *err)
{
    int lock = lock_folder(path);

    int fd = find_copy(folder, input);
    if (fd < 0)
        fd = make_copy(folder, input, decoder, err);

    if (lock >= 0)
        close(lock);
    return fd;
}

static int find_or_make_copy(const char *path, const cv_input *input, cv_decoder decoder, cv_error *err)
{
    if (!cv_folder_make(path, err))
        return -1;
    cv_listing folder;
    if (!cv_listing_open(&folder, path)) {
        cv_decoder_fail_to_write(err);
        return -1;
    }

    int fd = find_copy(&folder, input);
    if (fd < 0)
        fd = make_copy_once(path, &folder, input, decoder, err);

    cv_listing_close(&folder);
    return fd;
}

static int decode_to_disk(const cv_input *input, const char *variant, cv_decoder decoder, cv_error *err)
{
    int fd = -1;
    char *path = cv_cache_location(input->path, variant, true, err);
    if (path)
        fd = find_or_make_copy(path, input, decoder, err);

    /* A refusal blames the file, and another folder would not help. */
    if (fd < 0 && err->status == CV_FAILED) {
        cv_error_prefix(err, "decoding %s into the cache %s", input->path, path ? path : "folder");
        cv_error_append(err, "; CVTRAIN_CACHE chooses another folder");
    }

    free(path);
    return fd;
}

static int decode_to_memory(const cv_input *input, cv_decoder decoder, cv_error *err)
{
    int fd = memfd_create("decoded", MFD_CLOEXEC);
    if (fd < 0) {
        cv_decoder_fail_to_write(err);
        return -1;
    }
    if (!cv_decoder_run(decoder, input, fd, err)) {
        close(fd);
        return -1;
    }
    return fd;
}

bool cv_cache_find(cv_input *input, const char *variant)
{
    cv_error ignored;
    char *path = cv_cache_location(input->path, variant, false, &ignored);
    if (!path)
        return false;

    int fd = -1;
    cv_listing folder;
    if (cv_listing_open(&folder, path)) {
        fd = find_copy(&folder, input);
        cv_listing_close(&folder);
    }
    free(path);
    if (fd < 0)
        return false;

    cv_input_adopt(input, fd);
    return true;
}

bool cv_cache_decode(cv_input *input, const char *variant, cv_decoder decoder, cv_error *err)
{
    int fd;
    if (input->request.access == CV_READ_WHOLE)
        fd = decode_to_memory(input, decoder, err);
    else
        fd = decode_to_disk(input, variant, decoder, err);
    if (fd < 0)
        return false;

    cv_input_adopt(input, fd);
    return true;
}
