/* Writing a model's outputs as they come, in the order of the samples. The other files here are its parts:
 *
 *   destination   which samples go into which file
 *   form          what a file holds
 *   join, table, class_map, and those of formats/writers   writers, which each file has a chain of
 */
#ifndef CV_PREDICT_OUTPUT_PREDICTIONS_H
#define CV_PREDICT_OUTPUT_PREDICTIONS_H

#include "predict/output/form.h"
#include "run/inference.h"

/* Of the outputs, or of the labels. */
typedef struct {
    char *path;
    cv_type type; /* of a sample's */
    cv_form form;
    cv_output file;
    cv_writer *writer; /* NULL unless it is open */
} cv_prediction_file;

/* Set the destination, and leave the rest zero. */
typedef struct {
    cv_destination destination;
    int64_t added;      /* samples */
    int64_t file_count; /* of those that are whole, not counting labels */

    cv_portion portion; /* of the open files */
    cv_prediction_file outputs, labels;
} cv_predictions;

/* Refuses what can be known to fail before anything is run. `label` is NULL if there are none. */
bool cv_predictions_check(const cv_destination *destination, const cv_type *output, const cv_type *label,
                          cv_error *err);

/* The labels count only if the destination has any. A file appears as soon as it is whole. */
bool cv_predictions_add(cv_predictions *p, cv_rows outputs, cv_rows labels, int64_t samples, cv_error *err);

/* Says how long a stream that is being joined has turned out to be, before its last window if that overhangs. */
bool cv_predictions_set_length(cv_predictions *p, int64_t length, cv_error *err);

/* A file that is still open appears only if it `is_whole`. This takes predictions that have had no sample, too. */
bool cv_predictions_close(cv_predictions *p, bool is_whole, cv_error *err);

/* A new object: {"samples", "output", "files"} */
json_t *cv_predictions_outcome(const cv_predictions *p);

#endif
