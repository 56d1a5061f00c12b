/* A scene's scores as a PNG, in which each pixel has the colour of its class. */
#ifndef CV_PREDICT_OUTPUT_CLASS_MAP_H
#define CV_PREDICT_OUTPUT_CLASS_MAP_H

#include "predict/output/scoring.h"

enum { CV_MOST_MAPPED_CLASSES = 256 };

/* It holds a byte for each pixel, until it is closed. */
cv_writer *cv_class_map_open(const cv_output *file, const cv_array_plan *plan, cv_scoring scoring, cv_error *err);

/* Says which colour each class has. */
void cv_class_map_log_legend(const cv_experiment *e, cv_scoring scoring);

#endif
