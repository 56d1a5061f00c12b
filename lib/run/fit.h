/* The fit loop: epochs of training and validation, with their log and their checkpoints. */
#ifndef CV_RUN_FIT_H
#define CV_RUN_FIT_H

#include "run/client.h"

typedef struct {
    cv_experiment *experiment; /* with its data open */
    cv_rank rank;
    cv_stop_request stop;

    /* Only rank 0's count: */
    const char *folder;      /* that run/setup/prepare.h has made ready */
    const char *resume;      /* a checkpoint to go on from, or NULL */
    const char *stored_spec; /* the text for the checkpoints */
    json_t *workers;         /* what the ranks have said of themselves, for the summary */
} cv_fit_request;

/* All ranks call it together. It returns a new object. Rank 0's is the run's summary, with its `folder`. If the run was
 * interrupted, every rank's has the `signal`. */
json_t *cv_fit(const cv_fit_request *request, cv_error *err);

#endif
