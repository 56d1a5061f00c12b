/* The stretches of a recording that samples are taken from. No window reaches from one into another. */
#ifndef CV_DATA_SOURCE_STRETCHES_H
#define CV_DATA_SOURCE_STRETCHES_H

#include "data/source/cut.h"

/* A whole recording, one of its captures, or what an annotation covers of one. */
typedef struct {
    int64_t start, count; /* along the axis of time */
    int label;            /* of its annotation */
} cv_stretch;

/* Start from zeros. */
typedef struct {
    cv_stretch *items;   /* only those that give a sample */
    int64_t *first_rows; /* of each */
    int64_t count, room;
    int64_t rows; /* of all */
} cv_stretches;

/* For a cut into windows or by annotations. `time` is the array's axis. Free them even if this fails. */
bool cv_stretches_find(cv_stretches *found, const cv_array *array, const cv_cut *cut, int time, cv_error *err);
void cv_stretches_free(cv_stretches *stretches);

/* The number of the stretch that a row is from. */
int64_t cv_stretch_holding(const cv_stretches *stretches, int64_t row);

#endif
