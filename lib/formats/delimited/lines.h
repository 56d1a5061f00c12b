/* A text file of any size, a line at a time, as UTF-8. Lines may end in LF, CRLF or CR. */
#ifndef CV_FORMATS_DELIMITED_LINES_H
#define CV_FORMATS_DELIMITED_LINES_H

#include "formats/input.h"

enum { CV_LONGEST_LINE = 64 << 20 }; /* in bytes */

/* Start from zeros, with `input` set. */
typedef struct {
    const cv_input *input;
    int64_t number; /* of the latest line, from 1 */
    int64_t offset; /* of the next block in the file */
    char *block;    /* whole lines, decoded */
    char *next;     /* the next line in the block, or NULL */
} cv_lines;

/* Gives the next line without its ending, or NULL after the last. It lasts until the next call. */
bool cv_lines_next(cv_lines *lines, const char **line, cv_error *err);

/* Goes to where `count` lines have been read, or to the end. */
bool cv_lines_seek(cv_lines *lines, int64_t count, cv_error *err);
void cv_lines_free(cv_lines *lines);

#endif
