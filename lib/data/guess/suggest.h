/* A guess as the splits of a spec. It must have an x. */
#ifndef CV_DATA_GUESS_SUGGEST_H
#define CV_DATA_GUESS_SUGGEST_H

#include "data/guess/guess.h"

/* Training always does. Another split does if it has a folder or arrays of its own. */
bool cv_guess_has_split(const cv_guess *guess, cv_split_id split);

/* Prints the split's key under `data`, and its sources. Paths are relative to `folder`, which is a real path; or if
 * that is NULL, as they were given. */
void cv_suggest_split(const cv_guess *guess, cv_split_id split, const char *folder, FILE *out);

/* The numbers that stand for the classes, unless those count up from 0 or 1; or NULL. `*count` gets how many classes
 * the numbers or the one-hot rows show, and otherwise 0. */
const float *cv_guess_class_numbers(const cv_guess *guess, int64_t *count);

/* Prints a line, after `prefix`, on each kind of thing that the splits leave out. */
void cv_suggest_omissions(const cv_guess *guess, const char *prefix, FILE *out);

#endif
