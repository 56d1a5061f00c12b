/* The plots of signals that several views share. */
#ifndef CV_REPORT_FINDINGS_VIEWS_TRACES_H
#define CV_REPORT_FINDINGS_VIEWS_TRACES_H

#include "report/findings/samples.h"

#include <jansson.h>

/* One role of the kept samples, as a series of a plot. */
typedef struct {
    cv_role role;
    const char *name;
    int colour;
} cv_trace;

typedef enum { CV_REAL_PART, CV_IMAGINARY_PART } cv_part;

/* Where to start a waveform of the first channel, so that it has the signal's peak. */
int64_t cv_waveform_start(cv_values signal);
/* Appends a few hundred samples of the first channel from there on. */
void cv_waveform_trace(cv_values signal, int64_t start, cv_part part, json_t *series);

/* Appends at most so many values as points of the complex plane, taken at even steps. */
void cv_constellation_trace(cv_values values, int64_t most, json_t *series);

/* Each adds a plot of all the kept samples. The first leaves out a role that is no signal. */
bool cv_plot_spectra(json_t *section, const cv_kept_samples *kept, const cv_trace *traces, int count, cv_error *err);
void cv_plot_constellation(json_t *section, const cv_kept_samples *kept, const cv_trace *traces, int count);

#endif
