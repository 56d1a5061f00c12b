/* Inferring which of a file's arrays are x, y and the group, from their names, shapes and values. */
#ifndef CV_DATA_GUESS_ROLES_H
#define CV_DATA_GUESS_ROLES_H

#include "data/guess/summary.h"
#include "data/source/cut.h"
#include "data/split/spec.h"

/* The side of the patches that are suggested for a scene. */
enum { CV_USUAL_PATCH = 13 };

/* What y holds. */
typedef enum {
    CV_TARGET_VALUES,    /* numbers to regress on */
    CV_TARGET_LABELS,    /* a class for each sample */
    CV_TARGET_ONE_HOT,   /* a row of 0s and 1s for each sample */
    CV_TARGET_MASKS,     /* a class for each position of each sample */
    CV_TARGET_LABEL_MAP, /* a class for each pixel of x, which is a scene */
    CV_TARGET_IMAGES,    /* those that x, which is k-space, should give */
} cv_target_kind;

typedef struct {
    /* Any of these may be NULL; if x is, all are. */
    cv_array_summary *x;
    cv_array_summary *y;
    cv_array_summary *group;

    int sample_axis; /* of x */
    cv_target_kind target;
} cv_roles;

/* If `x_is_given`, it is the first array. `cut` is what the user has asked for. The result points into the list. */
cv_roles cv_infer_roles(const cv_summaries *list, bool x_is_given, const cv_cut *cut);

/* For roles that have a y. */
cv_target_kind cv_kind_of_target(const cv_roles *roles);

/* The array that is to another split what this one is to training, as x_test is to x_train; or NULL. It takes NULL. */
const cv_array_summary *cv_counterpart_in(const cv_summaries *list, const cv_array_summary *array, cv_split_id split);

#endif
