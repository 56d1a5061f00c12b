#include "report/findings/views/spectrum.h"
#include "data/synthetic/fft.h"
#include "report/findings/sections.h"

#include <assert.h>
#include <math.h>

enum {
    SHORTEST_SEGMENT = 32,
    FEWEST_SEGMENTS = 7, /* for which resolution is given up, since a single one is all noise */
    MOST_SEGMENTS_OF_A_SIGNAL = 1000,
};

static cv_shape shape_of_segment(const cv_spectrum *spectrum)
{
    return (cv_shape){.ndim = 1, .dim = {spectrum->length}};
}

static int64_t segments_in_a_channel(cv_values signal, int length)
{
    assert(length >= SHORTEST_SEGMENT);
    if (cv_values_length(signal) < length)
        return 0;
    return (cv_values_length(signal) - length) / (length / 2) + 1;
}

static int64_t segments_in(cv_values signal, int length)
{
    int64_t channels = cv_values_count(signal) / cv_values_length(signal);
    return channels * segments_in_a_channel(signal, length);
}

bool cv_spectrum_begin(cv_spectrum *spectrum, cv_values signal, int signals, cv_error *err)
{
    *spectrum = (cv_spectrum){.length = CV_LONGEST_SEGMENT};
    while (spectrum->length > SHORTEST_SEGMENT && signals * segments_in(signal, spectrum->length) < FEWEST_SEGMENTS)
        spectrum->length /= 2;

    return cv_generator_plan_fft(shape_of_segment(spectrum), err);
}

static void add_segment(cv_spectrum *spectrum, const double *window, cv_values signal, int64_t start)
{
    _Alignas(64) float floats[2 * CV_LONGEST_SEGMENT];
    for (int64_t n = 0; n < spectrum->length; n++) {
        double complex windowed = window[n] * cv_values_at(signal, start + n);
        floats[2 * n] = (float)creal(windowed);
        floats[2 * n + 1] = (float)cimag(windowed);
    }
    cv_generator_fft(shape_of_segment(spectrum), floats);

    cv_values bins = {.is_complex = true, .shape = shape_of_segment(spectrum), .floats = floats};
    if (!isfinite(cv_values_energy(bins)))
        return;

    for (int k = 0; k < spectrum->length; k++) {
        double complex bin = cv_values_at(bins, k);
        spectrum->power[k] += creal(bin * conj(bin));
    }
    spectrum->segments++;
}

void cv_spectrum_add(cv_spectrum *spectrum, cv_values signal)
{
    int length = spectrum->length;
    int64_t in_a_channel = segments_in_a_channel(signal, length);
    if (in_a_channel == 0)
        return;

    double window[CV_LONGEST_SEGMENT] = {0};
    for (int n = 0; n < length; n++)
        window[n] = 0.5 - 0.5 * cos(2 * CV_PI * n / length);

    /* Of very many segments, some are taken at even steps. */
    int64_t count = segments_in(signal, length);
    int64_t step = cv_ceil_div(count, MOST_SEGMENTS_OF_A_SIGNAL);
    for (int64_t i = 0; i < count; i += step) {
        int64_t channel_start = i / in_a_channel * cv_values_length(signal);
        add_segment(spectrum, window, signal, channel_start + i % in_a_channel * (length / 2));
    }
}

void cv_spectrum_trace(const cv_spectrum *spectrum, bool has_two_sides, json_t *series)
{
    /* Without a floor, here 100 dB below the peak, an empty band would squash the rest of the plot. */
    const double floor_over_peak = 1e-10;

    int length = spectrum->length;
    double peak = 0;
    for (int k = 0; k < length; k++) {
        if (spectrum->power[k] > peak)
            peak = spectrum->power[k];
    }

    /* The squares of a Hann window add up to 3/8 of its length. */
    double divisor = (double)spectrum->segments * 3 / 8 * length;
    int first = has_two_sides ? -length / 2 : 0;
    int last = has_two_sides ? length / 2 - 1 : length / 2;
    for (int k = first; k <= last; k++) {
        double power = fmax(spectrum->power[(k + length) % length], floor_over_peak * peak);
        bool holds_its_mirror = !has_two_sides && k != first && k != last;
        if (holds_its_mirror)
            power *= 2;
        cv_series_append(series, (double)k / length, 10 * log10(power / divisor));
    }
}
