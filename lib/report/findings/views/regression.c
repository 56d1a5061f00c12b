/* Predicted against true, for outputs that are neither images nor signals. */
#include "report/findings/sections.h"
#include "report/findings/views/views.h"

#include <math.h>

enum {
    MOST_POINTS = 2000,      /* of a series */
    MOST_SEPARATE_PLOTS = 6, /* more values of a sample than this share one plot */
    ALL_VALUES = -1,
};

/* Sums over pairs of an output o and a target t. */
typedef struct {
    double count;
    double complex mean; /* of t */
    double variation;    /* of |t - mean|^2 */
    double residual;     /* of |o - t|^2 */
} fit_sums;

/* By Welford's update, which keeps its digits when the mean is far from 0. */
static void add_pair(fit_sums *sums, double complex output, double complex target)
{
    double complex deviation = target - sums->mean;
    sums->count++;
    sums->mean += deviation / sums->count;
    sums->variation += creal(deviation * conj(target - sums->mean));
    sums->residual += creal((output - target) * conj(output - target));
}

/* R^2 is the share of the targets' variation that the outputs explain. Constant targets have none. */
static void set_title(json_t *plot, int64_t which, const fit_sums *sums)
{
    cv_short_text name = {"All values"};
    if (which != ALL_VALUES)
        snprintf(name.text, sizeof name.text, "Value %d", (int)which);

    double r_squared = 1 - sums->residual / sums->variation;
    if (isfinite(r_squared))
        json_object_set_new(plot, "title", json_sprintf("%s, R\u00b2 = %.4g", name.text, r_squared));
    else
        json_object_set_new(plot, "title", json_string(name.text));
}

static int64_t count_all_values(const cv_kept_samples *kept)
{
    int64_t count = 0;
    for (int i = 0; i < kept->count; i++)
        count += cv_values_count(kept->items[i].of[CV_ROLE_TARGET]);
    return count;
}

/* `which` is an index into each sample's values, or ALL_VALUES. */
static void plot_values(json_t *section, const cv_kept_samples *kept, int64_t which)
{
    bool is_complex = kept->items[0].of[CV_ROLE_ERROR].is_complex;
    json_t *plot = cv_plot_add(section, (cv_plot_spec){.x = "true", .y = "predicted", .frame = CV_FRAME_DIAGONAL});
    json_t *real_parts = cv_series_add(plot, is_complex ? "real part" : NULL, CV_BLUE, CV_MARK_CLOUD);
    json_t *imaginary_parts = is_complex ? cv_series_add(plot, "imaginary part", CV_ORANGE, CV_MARK_CLOUD) : NULL;

    /* Where there are too many points, the first samples give them. All count for R^2. */
    fit_sums sums = {0};
    for (int i = 0; i < kept->count; i++) {
        const cv_shown_sample *sample = &kept->items[i];
        for (int64_t k = 0; k < cv_values_count(sample->of[CV_ROLE_TARGET]); k++) {
            if (which != ALL_VALUES && k != which)
                continue;

            double complex output = cv_values_at(sample->of[CV_ROLE_OUTPUT], k);
            double complex target = cv_values_at(sample->of[CV_ROLE_TARGET], k);
            add_pair(&sums, output, target);
            if (sums.count > MOST_POINTS)
                continue;

            cv_series_append(real_parts, creal(target), creal(output));
            if (is_complex)
                cv_series_append(imaginary_parts, cimag(target), cimag(output));
        }
    }
    set_title(plot, which, &sums);
}

void cv_view_regression(json_t *findings, const cv_kept_samples *kept, const cv_shown *shown)
{
    json_t *section = cv_section_add(findings, "Predicted against true");
    cv_shown_explain(shown, section, false);
    cv_section_note(section, "From the first %d sample%s. A perfect model lies on the diagonal.", kept->count,
                    kept->count == 1 ? "" : "s");

    int64_t values = cv_values_count(kept->items[0].of[CV_ROLE_TARGET]);
    if (values > 1 && values <= MOST_SEPARATE_PLOTS) {
        for (int64_t which = 0; which < values; which++)
            plot_values(section, kept, which);
        return;
    }

    if (count_all_values(kept) > MOST_POINTS)
        cv_section_note(section, "Only the first %d values are drawn.", MOST_POINTS);
    plot_values(section, kept, ALL_VALUES);
}
