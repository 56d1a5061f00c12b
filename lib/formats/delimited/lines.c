/* Reads a file in blocks that are cut just before a line's ending. So no character is split, and each block but the
 * first starts with an ASCII one, from which cv_text_decode can tell UTF-16. */
#include "formats/delimited/lines.h"

#include "base/encoding.h"
#include "base/os/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DOS_END_OF_FILE '\x1a'

enum { BLOCK_BYTES = 1 << 15 };

/* `width` is 1, or 2 for UTF-16 of either byte order. */
static bool is_character(const char *unit, int width, char wanted)
{
    if (width == 1)
        return unit[0] == wanted;
    return (unit[0] == wanted && unit[1] == 0) || (unit[0] == 0 && unit[1] == wanted);
}

/* Where the last line ending starts, or 0. Only UTF-16 has zero bytes. */
static int64_t find_cut(const char *bytes, int64_t size)
{
    int width = memchr(bytes, 0, size) ? 2 : 1;
    for (int64_t at = size - width; at > 0; at -= width) {
        if (is_character(bytes + at, width, '\r'))
            return at;
        if (is_character(bytes + at, width, '\n') && !is_character(bytes + at - width, width, '\r'))
            return at;
    }
    return 0;
}

/* Takes the whole lines among the next `size` bytes, if there are any. */
static bool try_block(cv_lines *lines, int64_t size, cv_error *err)
{
    const cv_input *input = lines->input;
    int64_t left = input->size - lines->offset;
    size = cv_min(size, left);
    char *bytes = cv_alloc(size, 1, err);
    if (!bytes)
        return false;

    bool ok = false;
    if (!cv_fd_read_at(input->fd, bytes, size, lines->offset)) {
        cv_refuse(err, "cannot be read: %s", strerror(errno));
        goto done;
    }

    int64_t cut = size == left ? size : find_cut(bytes, size);
    if (cut > 0)
        lines->block = cv_text_decode(bytes, cut, err);
    lines->offset += cut;
    ok = cut == 0 || lines->block;

done:
    if (!ok)
        cv_error_prefix(err, "%s", input->path);
    free(bytes);
    return ok;
}

/* NULL if there is no ending at `at`, since the block ends there. */
static char *pass_ending(char *at)
{
    if (*at == '\0')
        return NULL;
    return at[0] == '\r' && at[1] == '\n' ? at + 2 : at + 1;
}

static bool load_block(cv_lines *lines, cv_error *err)
{
    free(lines->block);
    lines->block = NULL;

    bool is_first = lines->offset == 0;
    for (int64_t size = BLOCK_BYTES; !lines->block; size *= 2) {
        if (size > CV_LONGEST_LINE)
            return cv_input_refuse(lines->input, err, "line %" PRId64 " is over the limit of 64 MiB",
                                   lines->number + 1);
        if (!try_block(lines, size, err))
            return false;
    }

    lines->next = is_first ? lines->block : pass_ending(lines->block);
    return true;
}

bool cv_lines_next(cv_lines *lines, const char **line, cv_error *err)
{
    *line = NULL;
    bool has_more_blocks = lines->offset < lines->input->size;
    if (!lines->next && has_more_blocks && !load_block(lines, err))
        return false;
    if (!lines->next)
        return true;

    char *start = lines->next;
    char *end = start + strcspn(start, "\r\n");
    lines->next = pass_ending(end);
    lines->number++;

    while (end > start && end[-1] == DOS_END_OF_FILE)
        end--;
    *end = '\0';
    *line = start;
    return true;
}

bool cv_lines_seek(cv_lines *lines, int64_t count, cv_error *err)
{
    if (count < lines->number) {
        cv_lines_free(lines);
        *lines = (cv_lines){.input = lines->input};
    }

    const char *line = "";
    while (line && lines->number < count)
        if (!cv_lines_next(lines, &line, err))
            return false;
    return true;
}

void cv_lines_free(cv_lines *lines)
{
    free(lines->block);
    lines->block = NULL;
}
