#include "report/findings/views/traces.h"
#include "report/findings/sections.h"
#include "report/findings/views/spectrum.h"

enum { WAVEFORM_LENGTH = 200, CONSTELLATION_POINTS = 2000 };

int64_t cv_waveform_start(cv_values signal)
{
    int64_t length = cv_values_length(signal);
    int64_t loudest = 0;
    double peak = 0;
    for (int64_t n = 0; n < length; n++) {
        double modulus = cabs(cv_values_at(signal, n));
        if (modulus > peak) {
            peak = modulus;
            loudest = n;
        }
    }

    int64_t start = cv_min(loudest - WAVEFORM_LENGTH / 2, length - WAVEFORM_LENGTH);
    return cv_max(0, start);
}

void cv_waveform_trace(cv_values signal, int64_t start, cv_part part, json_t *series)
{
    int64_t end = cv_min(start + WAVEFORM_LENGTH, cv_values_length(signal));
    for (int64_t n = start; n < end; n++) {
        double complex value = cv_values_at(signal, n);
        cv_series_append(series, (double)n, part == CV_REAL_PART ? creal(value) : cimag(value));
    }
}

void cv_constellation_trace(cv_values values, int64_t most, json_t *series)
{
    /* An odd step does not keep to one phase of a signal with 2, 4 or 8 samples a symbol. */
    int64_t step = cv_ceil_div(cv_values_count(values), most) | 1;
    for (int64_t i = 0; i < cv_values_count(values); i += step)
        cv_series_append(series, creal(cv_values_at(values, i)), cimag(cv_values_at(values, i)));
}

static bool any_is_a_complex_signal(const cv_shown_sample *sample, const cv_trace *traces, int count)
{
    for (int i = 0; i < count; i++) {
        cv_values values = sample->of[traces[i].role];
        if (values.is_complex && cv_values_form(values) == CV_FORM_SIGNAL)
            return true;
    }
    return false;
}

bool cv_plot_spectra(json_t *section, const cv_kept_samples *kept, const cv_trace *traces, int count, cv_error *err)
{
    const cv_shown_sample *first = &kept->items[0];
    bool has_two_sides = any_is_a_complex_signal(first, traces, count);
    json_t *plot = cv_plot_add(section, (cv_plot_spec){.title = "Power spectrum", .x = "cycles per sample", .y = "dB"});

    for (int i = 0; i < count; i++) {
        cv_role role = traces[i].role;
        if (cv_values_form(first->of[role]) != CV_FORM_SIGNAL)
            continue;

        cv_spectrum spectrum;
        if (!cv_spectrum_begin(&spectrum, first->of[role], kept->count, err))
            return false;
        for (int k = 0; k < kept->count; k++)
            cv_spectrum_add(&spectrum, kept->items[k].of[role]);

        json_t *series = cv_series_add(plot, traces[i].name, traces[i].colour, CV_MARK_LINE);
        cv_spectrum_trace(&spectrum, has_two_sides, series);
    }
    return true;
}

void cv_plot_constellation(json_t *section, const cv_kept_samples *kept, const cv_trace *traces, int count)
{
    cv_plot_spec spec = {.title = "Constellation", .x = "I", .y = "Q", .frame = CV_FRAME_COMPLEX_PLANE};
    json_t *plot = cv_plot_add(section, spec);

    int64_t points_of_a_sample = cv_max(1, CONSTELLATION_POINTS / kept->count);
    for (int i = 0; i < count; i++) {
        json_t *series = cv_series_add(plot, traces[i].name, traces[i].colour, CV_MARK_CLOUD);
        for (int k = 0; k < kept->count; k++)
            cv_constellation_trace(kept->items[k].of[traces[i].role], points_of_a_sample, series);
    }
}
