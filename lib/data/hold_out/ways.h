/* The ways of choosing. Each sets the fates of an open selection. */
#ifndef CV_DATA_HOLD_OUT_WAYS_H
#define CV_DATA_HOLD_OUT_WAYS_H

#include "data/hold_out/selection.h"

/* `count` samples at random, or about as many if groups stay whole. */
bool cv_select_at_random(cv_selection *chosen, int64_t count, cv_error *err);

/* One of the folds, of samples or of groups. */
bool cv_select_fold(cv_selection *chosen, cv_error *err);

/* What lies between two shares of each recording or scene, or of the rows. `earlier` is the share of them that the
 * whole still has. */
typedef struct {
    double from, to, earlier;
} cv_period;

bool cv_select_period(cv_selection *chosen, cv_period period, cv_error *err);

/* For `by: block`: the first comes before one of the ways above, and the second after it. */
bool cv_selection_group_by_block(cv_selection *chosen, cv_error *err);
bool cv_selection_drop_overlaps(cv_selection *chosen, cv_error *err);

#endif
