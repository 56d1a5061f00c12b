/* Files, folders and paths. Returned strings are the caller's to free. To write a file, see base/os/output.h. */
#ifndef CV_BASE_OS_FILE_H
#define CV_BASE_OS_FILE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* All of a file or a pipe, with a NUL after it. One of over `limit` bytes is refused. `size` may be NULL. */
char *cv_file_read(const char *path, size_t limit, size_t *size, cv_error *err);
bool cv_file_exists(const char *path);
bool cv_file_is_regular(const char *path);
bool cv_folder_exists(const char *path);

/* Whether both paths lead to one file. */
bool cv_file_is_same(const char *a, const char *b);

/* These move all `size` bytes, or are false with errno set. The end of the file is ENODATA. */
bool cv_fd_read_at(int fd, void *data, size_t size, int64_t offset);
bool cv_fd_write(int fd, const void *data, size_t size);

/* Makes its parents too. It may be there already. */
bool cv_folder_make(const char *path, cv_error *err);

/* The absolute folder that holds `path`. */
char *cv_path_folder(const char *path, cv_error *err);

/* The part of `path` after its last slash. */
const char *cv_path_name(const char *path);

#endif
