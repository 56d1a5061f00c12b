/* Reading a split one sample at a time, with its values and labels checked. A reader is for one thread. */
#ifndef CV_DATA_SPLIT_READER_H
#define CV_DATA_SPLIT_READER_H

#include "data/split/open_files.h"
#include "data/split/split.h"

/* Set the first two members, and leave the rest zero. */
typedef struct {
    const cv_split *split;
    cv_access access;
    cv_open_files files;
} cv_reader;

/* Writes each source's values to its place. In a split of files, a source whose place is NULL is skipped. */
bool cv_reader_read(cv_reader *reader, int64_t sample, float *const places[CV_MAX_SOURCES], cv_error *err);

/* Source number `index` of a row, in a split of files. */
bool cv_reader_read_source(cv_reader *reader, int index, int64_t row, float *place, cv_error *err);

void cv_reader_close(cv_reader *reader);

/* Reads all the labels at once, unless there are too many; they are checked again as they are used. */
bool cv_split_check_labels(const cv_split *split, cv_error *err);

#endif
