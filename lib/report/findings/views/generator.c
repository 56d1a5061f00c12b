/* A generator's samples have no counterparts in the data, so the two are compared as sets. */
#include "report/findings/sections.h"
#include "report/findings/views/pictures.h"
#include "report/findings/views/traces.h"
#include "report/findings/views/views.h"

#include <math.h>

enum { LARGEST_SIDE = 128, WAVEFORMS = 3, BINS = 40 };

static const cv_trace traces[] = {
    {.role = CV_ROLE_INPUT, .name = "data", .colour = CV_ORANGE},
    {.role = CV_ROLE_OUTPUT, .name = "generated", .colour = CV_BLUE},
};

/* Images */

typedef struct {
    const char *title;
    cv_role role;
    int most_images;
    size_t most_bytes;
} gallery_spec;

static const gallery_spec galleries[] = {
    {.title = "Generated samples", .role = CV_ROLE_OUTPUT, .most_images = 48, .most_bytes = 360000},
    {.title = "Samples of the data", .role = CV_ROLE_INPUT, .most_images = 12, .most_bytes = 180000},
};

static bool add_gallery(json_t *findings, const cv_kept_samples *kept, const gallery_spec *spec, cv_error *err)
{
    if (cv_values_form(kept->items[0].of[spec->role]) != CV_FORM_IMAGE)
        return true;

    json_t *gallery = cv_section_list(cv_section_add(findings, spec->title), "gallery");
    size_t bytes = 0;
    for (int i = 0; i < kept->count && i < spec->most_images && bytes < spec->most_bytes; i++) {
        cv_values image = kept->items[i].of[spec->role];
        if (cv_values_form(image) != CV_FORM_IMAGE)
            continue;

        cv_picture picture = cv_picture_by_itself(image);
        json_t *png = cv_picture_encode(&picture, LARGEST_SIDE, err);
        if (!png)
            return false;

        bytes += json_string_length(png);
        if (bytes <= spec->most_bytes)
            json_array_append(gallery, png);
        json_decref(png);
    }
    return true;
}

/* Signals */

static void plot_waveforms(json_t *section, const cv_kept_samples *kept, const cv_trace *trace)
{
    for (int i = 0; i < WAVEFORMS && i < kept->count; i++) {
        cv_values signal = kept->items[i].of[trace->role];
        if (cv_values_form(signal) != CV_FORM_SIGNAL)
            continue;

        cv_short_text title;
        snprintf(title.text, sizeof title.text, "Waveform %d, %s%s", i + 1, trace->name,
                 signal.is_complex ? ", I" : "");
        json_t *plot = cv_plot_add(section, (cv_plot_spec){.title = title.text, .x = "time, in samples"});
        json_t *series = cv_series_add(plot, NULL, trace->colour, CV_MARK_LINE);
        cv_waveform_trace(signal, cv_waveform_start(signal), CV_REAL_PART, series);
    }
}

/* Points */

static void plot_first_two_values(json_t *section, const cv_kept_samples *kept)
{
    cv_plot_spec spec = {.title = "Samples", .x = "value 0", .y = "value 1", .frame = CV_FRAME_EQUAL};
    json_t *plot = cv_plot_add(section, spec);

    for (int i = 0; i < CV_COUNT(traces); i++) {
        json_t *series = cv_series_add(plot, traces[i].name, traces[i].colour, CV_MARK_CLOUD);
        for (int k = 0; k < kept->count; k++) {
            cv_values point = kept->items[k].of[traces[i].role];
            if (cv_values_count(point) >= 2)
                cv_series_append(series, creal(cv_values_at(point, 0)), creal(cv_values_at(point, 1)));
        }
    }
}

typedef struct {
    double low, high;
} interval;

static void widen(interval *range, cv_values values)
{
    for (int64_t i = 0; i < cv_values_count(values); i++) {
        double value = creal(cv_values_at(values, i));
        if (isfinite(value) && value < range->low)
            range->low = value;
        if (isfinite(value) && value > range->high)
            range->high = value;
    }
}

/* As steps, in per cent of the finite values. */
static void trace_histogram(const cv_kept_samples *kept, cv_role role, interval range, json_t *series)
{
    double width = (range.high - range.low) / BINS;
    double counts[BINS] = {0};
    double total = 0;
    for (int k = 0; k < kept->count; k++) {
        cv_values values = kept->items[k].of[role];
        for (int64_t i = 0; i < cv_values_count(values); i++) {
            double place = (creal(cv_values_at(values, i)) - range.low) / width;
            if (!isfinite(place))
                continue;
            counts[cv_min((int64_t)place, BINS - 1)]++;
            total++;
        }
    }

    for (int bin = 0; bin < BINS && total > 0; bin++) {
        cv_series_append(series, range.low + bin * width, 100 * counts[bin] / total);
        cv_series_append(series, range.low + (bin + 1) * width, 100 * counts[bin] / total);
    }
}

static void plot_histograms(json_t *section, const cv_kept_samples *kept)
{
    interval range = {.low = INFINITY, .high = -INFINITY};
    for (int k = 0; k < kept->count; k++) {
        for (int i = 0; i < CV_COUNT(traces); i++)
            widen(&range, kept->items[k].of[traces[i].role]);
    }
    if (range.high == range.low)
        range.high += 1;

    bool is_complex = kept->items[0].of[CV_ROLE_OUTPUT].is_complex;
    cv_plot_spec spec = {.title = "Histogram", .x = is_complex ? "real part" : "value", .y = "% of all values"};
    json_t *plot = cv_plot_add(section, spec);
    for (int i = 0; i < CV_COUNT(traces); i++) {
        json_t *series = cv_series_add(plot, traces[i].name, traces[i].colour, CV_MARK_LINE);
        trace_histogram(kept, traces[i].role, range, series);
    }
}

bool cv_view_generator(json_t *findings, const cv_kept_samples *kept, cv_error *err)
{
    cv_values first = kept->items[0].of[CV_ROLE_OUTPUT];
    cv_form form = cv_values_form(first);
    if (form == CV_FORM_IMAGE)
        return add_gallery(findings, kept, &galleries[0], err) && add_gallery(findings, kept, &galleries[1], err);

    json_t *section = cv_section_add(findings, "Generated samples beside the data");
    cv_section_note(section, "From %d of each.", kept->count);
    if (form == CV_FORM_SIGNAL) {
        for (int i = CV_COUNT(traces) - 1; i >= 0; i--)
            plot_waveforms(section, kept, &traces[i]);
        if (!cv_plot_spectra(section, kept, traces, CV_COUNT(traces), err))
            return false;
    }

    if (first.is_complex)
        cv_plot_constellation(section, kept, traces, CV_COUNT(traces));
    else if (form == CV_FORM_NUMBERS && cv_values_count(first) >= 2)
        plot_first_two_values(section, kept);
    plot_histograms(section, kept);
    return true;
}
