/* Power spectra by Welch's method: the mean of |FFT|^2 over half-overlapping segments under a Hann window. */
#ifndef CV_REPORT_FINDINGS_VIEWS_SPECTRUM_H
#define CV_REPORT_FINDINGS_VIEWS_SPECTRUM_H

#include "base/error.h"
#include "report/findings/values.h"

#include <jansson.h>

enum { CV_LONGEST_SEGMENT = 256 };

typedef struct {
    int length; /* of a segment */
    int64_t segments;
    double power[CV_LONGEST_SEGMENT]; /* summed over the segments, in the FFT's order */
} cv_spectrum;

/* With segments that suit so many signals like this one. Not safe in threads. */
bool cv_spectrum_begin(cv_spectrum *spectrum, cv_values signal, int signals, cv_error *err);

/* Adds every channel. A segment that is not finite is left out, and so is a signal that is shorter than one. */
void cv_spectrum_add(cv_spectrum *spectrum, cv_values signal);

/* Appends the power density in dB, against cycles per sample: from -1/2 up to 1/2, or with one side, from 0 to 1/2.
 * Either way the density's integral is the mean power. Signals of all zeros give no points. */
void cv_spectrum_trace(const cv_spectrum *spectrum, bool has_two_sides, json_t *series);

#endif
