/* Outputs that are signals, beside their targets. */
#include "report/findings/sections.h"
#include "report/findings/views/traces.h"
#include "report/findings/views/views.h"

enum { REAL_WAVEFORMS = 2 };

/* The later ones are drawn over the earlier. */
static const cv_trace all_traces[] = {
    {.role = CV_ROLE_INPUT, .name = "input", .colour = CV_GREY},
    {.role = CV_ROLE_ERROR, .name = "error", .colour = CV_GREEN},
    {.role = CV_ROLE_TARGET, .name = "target", .colour = CV_ORANGE},
    {.role = CV_ROLE_OUTPUT, .name = "output", .colour = CV_BLUE},
};

static const cv_trace compared_traces[] = {
    {.role = CV_ROLE_TARGET, .name = "target", .colour = CV_ORANGE},
    {.role = CV_ROLE_OUTPUT, .name = "output", .colour = CV_BLUE},
};

static void plot_waveform(json_t *section, const cv_shown_sample *sample, cv_part part, const char *title)
{
    bool has_target = sample->of[CV_ROLE_TARGET].floats != NULL;
    int64_t start = cv_waveform_start(sample->of[has_target ? CV_ROLE_TARGET : CV_ROLE_OUTPUT]);
    json_t *plot = cv_plot_add(section, (cv_plot_spec){.title = title, .x = "time, in samples"});

    for (int i = 0; i < CV_COUNT(compared_traces); i++) {
        const cv_trace *trace = &compared_traces[i];
        cv_values signal = sample->of[trace->role];
        if (signal.floats)
            cv_waveform_trace(signal, start, part, cv_series_add(plot, trace->name, trace->colour, CV_MARK_LINE));
    }
}

static void plot_complex_signals(json_t *section, const cv_kept_samples *kept)
{
    cv_plot_constellation(section, kept, compared_traces, CV_COUNT(compared_traces));
    plot_waveform(section, &kept->items[0], CV_REAL_PART, "First waveform, I");
    plot_waveform(section, &kept->items[0], CV_IMAGINARY_PART, "First waveform, Q");
}

static void plot_real_signals(json_t *section, const cv_kept_samples *kept)
{
    static const char *const titles[REAL_WAVEFORMS] = {"First waveform", "Second waveform"};
    for (int i = 0; i < REAL_WAVEFORMS && i < kept->count; i++)
        plot_waveform(section, &kept->items[i], CV_REAL_PART, titles[i]);
}

bool cv_view_signals(json_t *findings, const cv_kept_samples *kept, const cv_shown *shown, cv_error *err)
{
    const cv_shown_sample *first = &kept->items[0];
    json_t *section = cv_section_add(findings, "Signals");
    cv_shown_explain(shown, section, cv_values_form(first->of[CV_ROLE_INPUT]) == CV_FORM_SIGNAL);
    cv_section_note(section, "Spectra are means over all channels of %d signal%s, under a Hann window.", kept->count,
                    kept->count == 1 ? "" : "s");
    cv_section_note(section, "A waveform is of the first channel, around its peak.");

    if (!cv_plot_spectra(section, kept, all_traces, CV_COUNT(all_traces), err))
        return false;

    if (first->of[CV_ROLE_OUTPUT].is_complex || first->of[CV_ROLE_TARGET].is_complex)
        plot_complex_signals(section, kept);
    else
        plot_real_signals(section, kept);
    return true;
}
