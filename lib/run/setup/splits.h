/* An experiment's data: opening its splits, and what follows from them. */
#ifndef CV_RUN_SETUP_SPLITS_H
#define CV_RUN_SETUP_SPLITS_H

#include "run/setup/experiment.h"

/* Looks at the splits whose bits are set in `wanted`, and settles the slices. */
bool cv_experiment_open_data(cv_experiment *e, unsigned wanted, cv_error *err);

/* What that settles them at. */
int64_t cv_experiment_planned_slices(const cv_experiment *e);

/* Opens the data from the catalogue that another process has made. */
bool cv_experiment_adopt_catalogue(cv_experiment *e, json_t *catalogue, cv_error *err);

/* Once the model is known to score so many classes, settles which keep the numbers that model.weights gave them. */
bool cv_experiment_fit_classes(cv_experiment *e, int64_t scored, cv_error *err);

/* Numbers the open splits' classes by this list, which it takes over. */
bool cv_experiment_set_classes(cv_experiment *e, json_t *classes, cv_error *err);

/* How an open split is visited, in training or in evaluation. */
bool cv_experiment_sampling(const cv_experiment *e, cv_split_id split, bool training, cv_sampling *sampling,
                            cv_error *err);

/* Of the open splits. */
cv_hash cv_experiment_fingerprint(const cv_experiment *e);

/* A new list of the classes' names; or failing those, of their numbers as the labels' file has them. */
json_t *cv_experiment_class_names(const cv_experiment *e, int64_t count);

#endif
