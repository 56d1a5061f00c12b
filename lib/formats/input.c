/* Opens a file for a format, and takes its size, its stamp and its first bytes. */
#include "formats/input.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/os/file.h"
#include "base/spelling.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void examine(cv_input *input, const struct stat *status)
{
    input->stamp = cv_stamp_take(input->fd, status);

    input->size = input->is_folder ? 0 : lseek(input->fd, 0, SEEK_END);
    lseek(input->fd, 0, SEEK_SET);

    memset(input->magic, 0, sizeof input->magic);
    if (input->size > 0)
        cv_fd_read_at(input->fd, input->magic, cv_min(input->size, CV_MAGIC_BYTES), 0);
}

bool cv_input_open(cv_input *input, const char *path, const cv_request *request, cv_error *err)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer before it could be refused. */
    *input = (cv_input){.path = path, .name = cv_path_of(path), .request = *request};
    input->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return cv_refuse(err, "cannot read %s: %s", path, strerror(errno));
    input->is_folder = S_ISDIR(status.st_mode);
    if (!input->is_folder && !S_ISREG(status.st_mode))
        return cv_refuse(err, "%s is not a regular file", path);

    examine(input, &status);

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
    examine(input, &status);
}

cv_input cv_input_duplicate(const cv_input *input)
{
    cv_input duplicate = *input;
    duplicate.fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    return duplicate;
}

bool cv_input_has_at(const cv_input *input, size_t offset, const char *signature)
{
    size_t length = strlen(signature);
    assert(offset + length <= CV_MAGIC_BYTES);
    return memcmp(input->magic + offset, signature, length) == 0;
}

bool cv_input_starts_with(const cv_input *input, const char *signature)
{
    return cv_input_has_at(input, 0, signature);
}

bool cv_input_ends_with(const cv_input *input, const char *ending)
{
    return cv_ends_with(input->name.text, ending);
}

/* Not every kind of tar has a signature. All have the sum of the header's bytes in octal, with its own as spaces. */
bool cv_input_is_tar(const cv_input *input)
{
    enum { SUM_AT = 148, SUM_BYTES = 8 };
    char digits[SUM_BYTES + 1] = "";
    memcpy(digits, input->magic + SUM_AT, SUM_BYTES);

    long sum = 0;
    for (int i = 0; i < CV_MAGIC_BYTES; i++) {
        bool is_own_byte = i >= SUM_AT && i < SUM_AT + SUM_BYTES;
        sum += is_own_byte ? ' ' : input->magic[i];
    }
    return strtol(digits, NULL, 8) == sum;
}

static char *read_text(int fd, int64_t offset, int64_t size, cv_error *err)
{
    char *bytes = cv_alloc(size + 1, 1, err);
    if (!bytes)
        return NULL;

    char *text = NULL;
    if (cv_fd_read_at(fd, bytes, size, offset))
        text = cv_text_decode(bytes, size, err);
    else
        cv_refuse(err, "cannot be read: %s", strerror(errno));

    free(bytes);
    return text;
}

char *cv_input_text(const cv_input *input, int64_t offset, int64_t size, int64_t limit, cv_error *err)
{
    if (size > limit) {
        cv_input_refuse(input, err, "over the limit of %s for such a file", cv_bytes_text((double)limit).text);
        return NULL;
    }

    char *text = read_text(input->fd, offset, size, err);
    if (!text)
        cv_error_prefix(err, "%s", input->path);
    return text;
}

bool cv_input_check(const cv_input *input, cv_error *err)
{
    cv_watch borrowed = {
        .path = (char *)input->path,
        .fd = input->fd,
        .stamp = input->stamp,
        .is_decoded = input->is_decoded,
    };
    return cv_watch_check(&borrowed, err);
}

bool cv_input_watch(const cv_input *input, cv_watch *watch, cv_error *err)
{
    *watch = (cv_watch){.fd = -1, .stamp = input->stamp, .is_decoded = input->is_decoded};
    watch->path = cv_format(err, "%s", input->path);
    if (!watch->path)
        return false;

    watch->fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0);
    if (watch->fd < 0)
        return cv_fail(err, "cannot open %s: %s", input->path, strerror(errno));
    return true;
}

cv_path cv_input_path(const cv_input *input)
{
    cv_path path;
    if (input->is_decoded)
        snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", input->fd);
    else
        snprintf(path.text, sizeof path.text, "%s", input->path);
    return path;
}

cv_path cv_input_sibling(const cv_input *input, size_t cut, const char *end)
{
    cv_path path;
    int stem_length = (int)(strlen(input->path) - cut);
    snprintf(path.text, sizeof path.text, "%.*s%s", stem_length, input->path, end);
    return path;
}

void cv_input_add_context(const cv_input *input, cv_error *err)
{
    bool names_it_already = strstr(err->message, input->path) != NULL;
    if (!names_it_already)
        cv_error_prefix(err, "%s", cv_path_name(input->path));
}

bool cv_input_refuse_key(const cv_input *input, const cv_names *keys, cv_error *err)
{
    const char *key = input->request.key;
    cv_spelling spelling = {.word = ""};
    for (int i = 0; i < keys->count; i++)
        cv_spelling_offer(&spelling, keys->items[i]);

    if (keys->count == 0)
        return cv_input_refuse(input, err, "it holds no arrays");
    if (key)
        return cv_input_refuse(input, err, "it has no array or column '%s'; it has: %s", key, spelling.choices);
    return cv_input_refuse(input, err, "say which array or column to read, with `key`; it has: %s", spelling.choices);
}
