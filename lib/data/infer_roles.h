/* Inferring which of a file's arrays are x, y and the group, from their names, shapes and ranges. */
#ifndef CV_DATA_INFER_ROLES_H
#define CV_DATA_INFER_ROLES_H

#include "data/summary.h"

/* The side of the patches that are suggested for a scene. */
enum { CV_USUAL_PATCH = 13 };

/* What y holds. */
typedef enum {
    CV_TARGET_VALUES,    /* numbers to regress on */
    CV_TARGET_LABELS,    /* a class for each sample */
    CV_TARGET_ONE_HOT,   /* a row of 0s and 1s for each sample */
    CV_TARGET_LABEL_MAP, /* a class for each pixel of x, which is a scene */
} cv_target_kind;

typedef struct {
    /* Any of these may be NULL; if x is, all are. */
    const cv_array_summary *x;
    const cv_array_summary *y;
    const cv_array_summary *group;

    int sample_axis; /* of x */
    cv_target_kind target;
} cv_roles;

/* x is from the first array's file. The result points into `arrays`. */
cv_roles cv_infer_roles(const cv_array_summary *arrays, int count);

#endif
