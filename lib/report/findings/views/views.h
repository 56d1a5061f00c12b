/* Views of a split's first samples, of which there is at least one. Each adds its sections to the findings. */
#ifndef CV_REPORT_FINDINGS_VIEWS_VIEWS_H
#define CV_REPORT_FINDINGS_VIEWS_VIEWS_H

#include "report/findings/shown.h"

/* The input, the output, the target and the error; or the input, the classes, the labels and where those differ. */
bool cv_view_images(json_t *findings, const cv_kept_samples *kept, const cv_shown *shown, cv_error *err);

/* Waveforms, power spectra, and a constellation if they are complex. */
bool cv_view_signals(json_t *findings, const cv_kept_samples *kept, const cv_shown *shown, cv_error *err);

/* Predicted against true. */
void cv_view_regression(json_t *findings, const cv_kept_samples *kept, const cv_shown *shown);

/* The outputs beside the inputs, which are the data that they imitate. */
bool cv_view_generator(json_t *findings, const cv_kept_samples *kept, cv_error *err);

#endif
