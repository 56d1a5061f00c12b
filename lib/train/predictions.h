/* Writing a model's outputs as they come: as they are, as a table of classes, or as a scene's class map. */
#ifndef CV_PREDICTIONS_H
#define CV_PREDICTIONS_H

#include "train/network.h"

typedef enum { CV_AS_NPY, CV_AS_CSV, CV_AS_PNG } cv_prediction_form;

typedef struct {
    cv_prediction_form form;
    cv_output file;
    const cv_source *input;
    cv_type type;
    bool is_binary; /* each output is a choice of its own */
    json_t *names;
    int64_t written;
    unsigned char *map;
} cv_predictions;

/* By the path's suffix, and whether the model and its input suit that. */
bool cv_predictions_choose(cv_predictions *p, const char *path, const cv_experiment *e, cv_value output, cv_error *err);
bool cv_predictions_open(cv_predictions *p, const char *path, const cv_experiment *e, cv_error *err);
bool cv_predictions_add(cv_predictions *p, const float *outputs, int64_t rows, cv_error *err);
bool cv_predictions_close(cv_predictions *p, bool is_whole, cv_error *err);

#endif
