#include "report/findings/views/examples.h"
#include "report/findings/sections.h"
#include "report/findings/views/spectrum.h"
#include "report/findings/views/traces.h"

#include <stdlib.h>

enum { CONSTELLATION_POINTS = 512 };

/* A transmitter's few symbols are worth a look too. */
static bool suits(const cv_shown_sample *sample, const cv_shown *shown)
{
    if (cv_values_count(sample->of[CV_ROLE_LABELS]) != 1)
        return false;

    cv_form form = cv_values_form(sample->of[CV_ROLE_INPUT]);
    return form == CV_FORM_SIGNAL || (form == CV_FORM_NUMBERS && shown->makes_its_input);
}

static bool is_better(const cv_class_example *candidate, const cv_class_example *best)
{
    if (!best->floats)
        return true;
    if (candidate->is_recognised != best->is_recognised)
        return candidate->is_recognised;
    return candidate->group > best->group;
}

bool cv_examples_consider(cv_class_examples *examples, const cv_shown_sample *sample, const cv_shown *shown,
                          cv_error *err)
{
    if (!suits(sample, shown))
        return true;
    float label = sample->of[CV_ROLE_LABELS].floats[0];
    if (!cv_shown_counts_label(shown, label) || label >= CV_MOST_EXAMPLES)
        return true;

    cv_class_example *best = &examples->of[(int)label];
    cv_class_example candidate = {
        .input = sample->of[CV_ROLE_INPUT],
        .is_recognised = sample->of[CV_ROLE_CLASSES].floats[0] == label,
        .group = sample->group,
    };
    if (!is_better(&candidate, best))
        return true;

    int64_t floats = cv_values_floats(candidate.input);
    candidate.floats = cv_alloc(floats, sizeof(float), err);
    if (!candidate.floats)
        return false;
    memcpy(candidate.floats, candidate.input.floats, floats * sizeof(float));
    candidate.input.floats = candidate.floats;

    free(best->floats);
    *best = candidate;
    return true;
}

void cv_examples_free(cv_class_examples *examples)
{
    for (int label = 0; label < CV_MOST_EXAMPLES; label++)
        free(examples->of[label].floats);
}

static json_t *add_tiled_section(json_t *findings, const char *title)
{
    json_t *section = cv_section_add(findings, title);
    json_object_set_new(section, "is_tiled", json_true());
    return section;
}

/* Returns its one series. */
static json_t *add_tile(json_t *section, int label, cv_frame frame, cv_mark mark)
{
    json_t *plot = cv_plot_add(section, (cv_plot_spec){.frame = frame});
    json_object_set_new(plot, "class", json_integer(label));
    return cv_series_add(plot, NULL, CV_BLUE, mark);
}

static void plot_input(json_t *section, int label, cv_values input)
{
    if (input.is_complex) {
        json_t *series = add_tile(section, label, CV_FRAME_COMPLEX_PLANE, CV_MARK_CLOUD);
        cv_constellation_trace(input, CONSTELLATION_POINTS, series);
    } else {
        json_t *series = add_tile(section, label, CV_FRAME_PLAIN, CV_MARK_LINE);
        cv_waveform_trace(input, cv_waveform_start(input), CV_REAL_PART, series);
    }
}

static void add_inputs(json_t *findings, const cv_class_examples *examples, const cv_shown *shown, bool are_complex)
{
    json_t *section = add_tiled_section(findings, "An example of each class");
    cv_shown_explain(shown, section, true);
    cv_section_note(section, "%s",
                    are_complex ? "Its constellation, with I across and Q up." : "Its first channel, around its peak.");
    cv_section_note(section, "Each is one that the model gets right, if there is any, and of the last group if there "
                             "are groups.");
    if (shown->classes > CV_MOST_EXAMPLES)
        cv_section_note(section, "Only the first %d classes are shown.", CV_MOST_EXAMPLES);

    for (int label = 0; label < CV_MOST_EXAMPLES; label++) {
        if (examples->of[label].floats)
            plot_input(section, label, examples->of[label].input);
    }
}

static bool add_spectra(json_t *findings, const cv_class_examples *examples, cv_error *err)
{
    json_t *section = add_tiled_section(findings, "The power spectra of those examples");
    cv_section_note(section, "In dB, against cycles per sample.");

    for (int label = 0; label < CV_MOST_EXAMPLES; label++) {
        cv_values input = examples->of[label].input;
        if (cv_values_form(input) != CV_FORM_SIGNAL)
            continue;

        cv_spectrum spectrum;
        if (!cv_spectrum_begin(&spectrum, input, 1, err))
            return false;
        cv_spectrum_add(&spectrum, input);
        cv_spectrum_trace(&spectrum, input.is_complex, add_tile(section, label, CV_FRAME_PLAIN, CV_MARK_LINE));
    }
    return true;
}

bool cv_view_examples(json_t *findings, const cv_class_examples *examples, const cv_shown *shown, cv_error *err)
{
    int first = 0;
    while (first < CV_MOST_EXAMPLES && !examples->of[first].floats)
        first++;
    if (first == CV_MOST_EXAMPLES)
        return true;

    cv_values input = examples->of[first].input;
    add_inputs(findings, examples, shown, input.is_complex);
    return cv_values_form(input) != CV_FORM_SIGNAL || add_spectra(findings, examples, err);
}
