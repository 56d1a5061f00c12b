/* Finds what stands between the cells of a text. */
#ifndef CV_FORMATS_DELIMITED_DELIMITER_H
#define CV_FORMATS_DELIMITED_DELIMITER_H

#include "formats/delimited/splitter.h"

#define CV_DELIMITERS ";\t, "

/* Start from zeros. */
typedef struct {
    int64_t lines;
    int64_t for_delimiter[sizeof CV_DELIMITERS - 1];
    int64_t for_one_column;
} cv_delimiter_votes;

/* Give it lines from the top of the file, in order, but no comments or empty ones. The splitter is for its own use. */
bool cv_delimiter_vote(cv_delimiter_votes *votes, const char *line, cv_splitter *splitter, cv_error *err);

/* A comma if there seems to be one column. */
char cv_delimiter_winner(const cv_delimiter_votes *votes);

#endif
