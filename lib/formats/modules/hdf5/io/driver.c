/* A file driver for libhdf5, which only reads. Unlike the library's own, it tells which files were opened and why one
 * could not be, refuses those that are being written, gives no zeros beyond a file's end, and has headers downgraded.
 */
#include "formats/modules/hdf5/io/driver.h"

#include "base/os/file.h"
#include "formats/modules/hdf5/io/headers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DONE = 0, FAILED = -1, LARGEST_HEADER = 1 << 24 };

typedef struct {
    H5FD_t base;
    int fd;
    struct stat status;
    haddr_t claimed_end; /* by the superblock */

    /* The first block of the latest object header, downgraded. The library reads it in two parts. */
    unsigned char *header;
    haddr_t header_at;
    size_t header_size;
    bool has_creation_order;
} open_file;

static cv_journal *current_journal;

void cv_driver_keep_journal(cv_journal *journal)
{
    current_journal = journal;
}

bool cv_driver_blame_obstacle(cv_error *err)
{
    if (!current_journal || current_journal->obstacle.status == CV_OK)
        return false;
    *err = current_journal->obstacle;
    return true;
}

/* A writer holds a lock. It is tried and not held, so that a file system with no locks needs none. */
static bool is_locked(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}

/* A writer that lets others read meanwhile (SWMR) holds no lock, but sets a flag in a superblock of version 3. */
static bool is_flagged(int fd)
{
    enum { VERSION_AT = 8, FLAGS_AT = 11, OPEN_FOR_WRITING = 0x05, SMALLEST_USER_BLOCK = 512 };
    unsigned char start[FLAGS_AT + 1];
    for (int64_t at = 0; cv_fd_read_at(fd, start, sizeof start, at); at = cv_max(2 * at, SMALLEST_USER_BLOCK))
        if (memcmp(start, "\x89HDF\r\n\x1a\n", VERSION_AT) == 0)
            return start[VERSION_AT] >= 3 && (start[FLAGS_AT] & OPEN_FOR_WRITING);
    return false;
}

/* The library tries several places for a file that another names, so one that is out of reach is no obstacle. */
static bool open_descriptor(open_file *file, const char *path, cv_error *obstacle)
{
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
        return false;
    if (file->fd < 0 || fstat(file->fd, &file->status) != 0)
        return cv_refuse(obstacle, "cannot read %s: %s", path, strerror(errno));

    if (is_locked(file->fd))
        return cv_refuse(obstacle, "%s is still being written: a program has it open for writing", path);
    if (is_flagged(file->fd))
        return cv_refuse(obstacle, "%s is still being written, or its writer died; if so, `h5clear -s` frees it", path);
    return true;
}

static herr_t driver_close(H5FD_t *self)
{
    open_file *file = (open_file *)self;
    if (file->fd >= 0)
        close(file->fd);
    free(file->header);
    free(file);
    return DONE;
}

static H5FD_t *driver_open(const char *path, unsigned flags, hid_t access, haddr_t largest_address)
{
    cv_error ignored;
    cv_error *obstacle = current_journal ? &current_journal->obstacle : &ignored;
    open_file *file = cv_alloc(1, sizeof *file, obstacle);
    if (!file)
        return NULL;

    bool ok = open_descriptor(file, path, obstacle);
    if (ok && current_journal)
        ok = cv_names_add(&current_journal->opened, path, strlen(path), obstacle) >= 0;
    if (!ok) {
        driver_close(&file->base);
        return NULL;
    }
    return &file->base;
}

static int driver_compare(const H5FD_t *first, const H5FD_t *second)
{
    const struct stat *a = &((const open_file *)first)->status;
    const struct stat *b = &((const open_file *)second)->status;
    if (a->st_dev != b->st_dev)
        return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

/* With a descriptor, the library follows a symbolic link to the folder in which to look for a file's sources. */
static herr_t driver_query(const H5FD_t *self, unsigned long *features)
{
    *features = H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_POSIX_COMPAT_HANDLE;
    return DONE;
}

static herr_t driver_get_handle(H5FD_t *self, hid_t access, void **handle)
{
    *handle = &((open_file *)self)->fd;
    return DONE;
}

static haddr_t driver_get_claimed_end(const H5FD_t *self, H5FD_mem_t kind)
{
    return ((const open_file *)self)->claimed_end;
}

static herr_t driver_set_claimed_end(H5FD_t *self, H5FD_mem_t kind, haddr_t end)
{
    ((open_file *)self)->claimed_end = end;
    return DONE;
}

static haddr_t driver_get_end(const H5FD_t *self, H5FD_mem_t kind)
{
    return ((const open_file *)self)->status.st_size;
}

static bool keep_header(open_file *file, haddr_t at, size_t size)
{
    free(file->header);
    file->header_size = 0;
    file->header = malloc(size);
    if (!file->header || !cv_fd_read_at(file->fd, file->header, size, (int64_t)at))
        return false;

    cv_header_downgrade(file->header, size, &file->has_creation_order);
    file->header_at = at;
    file->header_size = size;
    return true;
}

/* The library guesses the size of a header's first block, and then reads any rest. It reads other blocks whole. */
static bool downgrade(open_file *file, haddr_t at, size_t size, unsigned char *bytes)
{
    size_t header_size = size >= CV_HEADER_PREFIX_BYTES ? cv_header_size(bytes) : 0;
    if (header_size > 0 && header_size <= LARGEST_HEADER && !keep_header(file, at, header_size))
        return false;

    haddr_t offset = at - file->header_at; /* one before the header wraps round */
    if (offset < file->header_size)
        memcpy(bytes, file->header + offset, cv_min((int64_t)size, (int64_t)(file->header_size - offset)));
    else
        cv_header_downgrade(bytes, size, &file->has_creation_order);
    return true;
}

static herr_t driver_read(H5FD_t *self, H5FD_mem_t kind, hid_t transfer, haddr_t at, size_t size, void *bytes)
{
    open_file *file = (open_file *)self;
    if (!cv_fd_read_at(file->fd, bytes, size, (int64_t)at))
        return FAILED;
    if (kind == H5FD_MEM_OHDR && !downgrade(file, at, size, bytes))
        return FAILED;
    return DONE;
}

static herr_t driver_write(H5FD_t *self, H5FD_mem_t kind, hid_t transfer, haddr_t at, size_t size, const void *bytes)
{
    return FAILED;
}

hid_t cv_driver_access_list(void)
{
    static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION
        .version = H5FD_CLASS_VERSION,
        .value = H5_VFD_RESERVED, /* the first number that the library does not keep for itself */
#endif
        .name = "cvtrain",
        .maxaddr = INT64_MAX,
        .fc_degree = H5F_CLOSE_WEAK,
        .open = driver_open,
        .close = driver_close,
        .cmp = driver_compare,
        .query = driver_query,
        .get_eoa = driver_get_claimed_end,
        .set_eoa = driver_set_claimed_end,
        .get_eof = driver_get_end,
        .get_handle = driver_get_handle,
        .read = driver_read,
        .write = driver_write,
    };
    static hid_t access;
    if (access > 0)
        return access;

    access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_driver(access, H5FDregister(&driver), NULL);

    /* No cache of chunks: pieces cover whole chunks, and a row on demand should not fetch one. */
    H5Pset_cache(access, 0, 1, 0, 1);
    return access;
}
