/* A cutter is one open file, seen as rows of samples. data/source/box.h reads them.
 *
 * Every way of cutting comes down to a grid of boxes. Along each axis of the file there are some positions, a hop
 * between them, and an extent; rows count the positions in row-major order. For a scene of shape (3, 100, 60):
 *
 *                              axis 0          axis 1            axis 2           rows
 *   tiles of 32, hop 16        1 of extent 3   5 of 32, by 16    2 of 32, by 16   10
 *   patches of 13              1 of extent 3   100 of 13, by 1   60 of 13, by 1   6000
 *   rows along axis 0          3 of extent 1   1 of 100          1 of 60          3
 *
 * A patch starts half its extent before its pixel. The positions of windows start afresh in each stretch.
 */
#ifndef CV_DATA_SOURCE_CUTTER_H
#define CV_DATA_SOURCE_CUTTER_H

#include "data/source/cut.h"
#include "data/source/stretches.h"

/* At a position, a box has `extent` entries from start + position * hop. Those outside the array are zeros. */
typedef struct {
    int64_t positions;
    int64_t hop;
    int64_t start;
    int64_t extent;
    int64_t out_stride; /* floats between neighbours on this axis, in a sample */
} cv_axis_cut;

typedef struct {
    cv_array *array;
    cv_cut cut;
    int64_t rows;

    /* Of one sample. */
    cv_shape shape;
    int64_t floats;
    bool is_complex;
    bool is_text;

    cv_axis_cut axes[CV_MAX_AXES]; /* for each axis of the array */
    int along;                     /* the axis that rows or windows follow */
    cv_grid grid;
    cv_stretches stretches; /* of a recording */

    /* From 0 to below 1: how far on the next windows start, as a share of the most that they could. */
    double offset;

    float *scratch; /* for a box whose entries are not stored in the sample's order */
    int64_t scratch_floats;
} cv_cutter;

static inline bool cv_cutter_is_of_a_recording(const cv_cutter *cutter)
{
    return cutter->cut.way == CV_BY_WINDOW || cutter->cut.follows_annotations;
}

/* Borrows `path`. */
cv_cutter *cv_cutter_open(const char *path, const cv_cut *cut, cv_access access, cv_error *err);

/* The same for a file that has been surveyed, which is refused if it has changed since. */
cv_cutter *cv_cutter_reopen(const char *path, const cv_cut *cut, cv_access access, uint64_t version, cv_error *err);

void cv_cutter_close(cv_cutter *cutter);

#endif
