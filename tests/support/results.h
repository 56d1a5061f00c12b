/* Reading what the program has made: run folders, arrays and metrics. */
#ifndef CV_SUPPORT_RESULTS_H
#define CV_SUPPORT_RESULTS_H

#include "support/test.h"

/* Element `index` of a tensor in a run's last checkpoint. */
double complex stored(const char *folder, const char *name, int index);
const void *stored_whole(const char *folder, const char *name);

/* A cell of a run's log, with rows counted from 1; NaN if it is empty. */
double logged(const char *folder, int row, const char *column);
int logged_rows(const char *folder);

/* A value of a run's summary.json, by a path such as "workers.0.pid". */
const char *summary_field(const char *folder, const char *path);
double summary_number(const char *folder, const char *path);

/* Compares both checkpoints, and the log apart from its times. */
void assert_same_run(const char *a, const char *b);
/* The run in the folder `cut`, which the command `fit` began, must go on for two epochs as an unbroken run does. */
void assert_cut_run_resumes(const char *fit, int ranks);

/* All the numbers of a .npy file, with complex ones as pairs. `shape` must be its shape, as in "(2, 3)". */
const float *read_npy(const char *path, const char *shape);
/* Reads any array at random, in this process. Returns the error's message, which is empty if there was none. */
const char *try_read_array(const char *path, float *numbers);
/* What `convert` makes of a file and its options, as "(2, 2) 1 2 3+1i 4". */
const char *converted(const char *arguments);
/* A metric that `eval` gives for the training split of spec.yaml, with more arguments. */
double evaluated(const char *metric, const char *arguments);

#endif
