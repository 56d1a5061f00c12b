/* Whether the rows of a source go with those of x, and how. */
#ifndef CV_DATA_CATALOGUE_PAIRING_H
#define CV_DATA_CATALOGUE_PAIRING_H

#include "data/source/survey.h"

typedef struct {
    const cv_survey *x, *other;
    const char *name;    /* of the other */
    const cv_yaml *node; /* the split's, to locate errors */
} cv_pair;

bool cv_pairs_file_by_file(const cv_pair *pair);

/* Refuses a source that lacks a row for each of x's. */
bool cv_pair_by_row(const cv_pair *pair, cv_error *err);

/* False if it has neither a row for each of x's files nor one for all. */
bool cv_pair_by_file(const cv_pair *pair, cv_pairing *pairing);

/* Under `hop: random`, refuses a source whose rows could not move with x's windows. */
bool cv_pair_check_random_offsets(const cv_pair *pair, cv_pairing pairing, cv_error *err);

#endif
