/* Open files, and the files beside them. */
#include "formats/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void look_at(cv_input *input, const struct stat *status)
{
    input->stamp = cv_stamp_take(input->fd, status);
    memset(input->magic, 0, sizeof input->magic);
    input->size = input->is_folder ? 0 : lseek(input->fd, 0, SEEK_END);
    lseek(input->fd, 0, SEEK_SET);
    cv_fd_read_at(input->fd, input->magic, cv_max(0, cv_min(input->size, CV_MAGIC_BYTES)), 0);
}

bool cv_input_open(cv_input *input, const char *path, const cv_request *request, cv_error *err)
{
    struct stat status;
    *input = (cv_input){path, *request, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return cv_refuse(err, "cannot read %s: %s", path, strerror(errno));
    input->is_folder = S_ISDIR(status.st_mode);
    if (!input->is_folder && !S_ISREG(status.st_mode))
        return cv_refuse(err, "%s is not a regular file", path);

    look_at(input, &status);

    /* A folder's times move with any file that is put there. */
    if (request->opened && !input->is_folder)
        *request->opened = cv_hash_add(*request->opened, &input->stamp.version, sizeof input->stamp.version);
    return true;
}

void cv_input_close(cv_input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    input->fd = -1;
}

void cv_input_adopt(cv_input *input, int fd)
{
    cv_input_close(input);
    input->fd = fd;
    input->is_decoded = true;

    struct stat status = {0};
    fstat(fd, &status);
    look_at(input, &status);
}

cv_path cv_input_sibling(const cv_input *input, size_t cut, const char *end)
{
    cv_path path;
    snprintf(path.text, sizeof path.text, "%.*s%s", (int)(strlen(input->path) - cut), input->path, end);
    return path;
}

cv_path cv_input_path(const cv_input *input)
{
    cv_path path = cv_input_sibling(input, 0, "");
    if (input->is_decoded)
        snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", input->fd);
    return path;
}

char *cv_input_text(const cv_input *input, int64_t offset, int64_t size, int64_t limit, cv_error *err)
{
    char *bytes = NULL, *text = NULL;
    if (size > limit)
        cv_refuse(err, "over the limit of %s for such a file", cv_bytes_text((double)limit).text);
    else
        bytes = cv_alloc(size + 1, 1, err);
    if (bytes &&
        (cv_fd_read_at(input->fd, bytes, size, offset) || cv_refuse(err, "cannot be read: %s", strerror(errno))))
        text = cv_text_decode(bytes, size, err);
    if (!text)
        cv_error_prefix(err, "%s", input->path);
    free(bytes);
    return text;
}
