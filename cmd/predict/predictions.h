/* Writing a model's outputs as they come: as they are, as a table of classes, or as a scene's class map. */
#ifndef CV_PREDICT_PREDICTIONS_H
#define CV_PREDICT_PREDICTIONS_H

#include "base/os/output.h"
#include "ir/type.h"
#include "run/setup/experiment.h"

typedef struct {
    enum { CV_AS_NPY, CV_AS_CSV, CV_AS_PNG } form;
    const cv_source *input;
    cv_type type;   /* of one sample's output */
    bool is_binary; /* each score is a choice of its own, and not one of a softmax */

    /* Once it is open: */
    cv_output file;
    int64_t written; /* samples */
    json_t *class_names;
    unsigned char *class_map; /* of a PNG: each pixel's class */
} cv_predictions;

/* Picks the form by the path's ending, and checks that the model and its input suit it. It holds nothing yet. */
bool cv_predictions_choose(cv_predictions *p, const char *path, const cv_experiment *e, const cv_type *output,
                           cv_error *err);

/* Close them even if this fails. */
bool cv_predictions_open(cv_predictions *p, const char *path, const cv_experiment *e, cv_error *err);
bool cv_predictions_add(cv_predictions *p, const float *outputs, int64_t samples, cv_error *err);

/* The file appears only if it `is_whole`. This takes predictions of zeros, too. */
bool cv_predictions_close(cv_predictions *p, bool is_whole, cv_error *err);

#endif
