#include "report/findings/samples.h"

#include <math.h>
#include <string.h>

enum { KEPT_IMAGES = 4, KEPT_GENERATED_IMAGES = 48, KEPT_SIGNALS = 64, KEPT_NUMBERS = 2000, MOST_FLOATS = 16 << 20 };

static void store_at(float *floats, bool is_complex, int64_t index, double complex value)
{
    if (is_complex) {
        floats[2 * index] = (float)creal(value);
        floats[2 * index + 1] = (float)cimag(value);
    } else {
        floats[index] = (float)creal(value);
    }
}

static bool copy_values(cv_kept_samples *kept, cv_values *values, cv_error *err)
{
    int64_t count = cv_values_floats(*values);
    float *copy = cv_arena_alloc(&kept->arena, count, sizeof(float), err);
    if (!copy)
        return false;

    memcpy(copy, values->floats, count * sizeof(float));
    values->floats = copy;
    kept->floats += count;
    return true;
}

static bool add_error(cv_kept_samples *kept, cv_shown_sample *sample, cv_error *err)
{
    cv_values output = sample->of[CV_ROLE_OUTPUT];
    cv_values target = sample->of[CV_ROLE_TARGET];
    cv_values error = output.is_complex ? output : target;
    float *floats = cv_arena_alloc(&kept->arena, cv_values_floats(error), sizeof(float), err);
    if (!floats)
        return false;

    for (int64_t i = 0; i < cv_values_count(error); i++)
        store_at(floats, error.is_complex, i, cv_values_at(output, i) - cv_values_at(target, i));

    error.floats = floats;
    sample->of[CV_ROLE_ERROR] = error;
    return true;
}

bool cv_samples_keep(cv_kept_samples *kept, const cv_shown_sample *sample, cv_error *err)
{
    cv_shown_sample copy = *sample;
    for (int role = 0; role < CV_ROLE_COUNT; role++) {
        if (copy.of[role].floats && !copy_values(kept, &copy.of[role], err))
            return false;
    }
    if (copy.of[CV_ROLE_TARGET].floats && !add_error(kept, &copy, err))
        return false;

    cv_shown_sample *items = cv_arena_grow(&kept->arena, kept->items, kept->count, sizeof *items, err);
    if (!items)
        return false;
    kept->items = items;
    kept->items[kept->count++] = copy;
    return true;
}

cv_form cv_sample_form(const cv_shown_sample *sample)
{
    bool is_classified = sample->of[CV_ROLE_CLASSES].floats != NULL;
    return cv_values_form(sample->of[is_classified ? CV_ROLE_CLASSES : CV_ROLE_OUTPUT]);
}

bool cv_samples_are_enough(const cv_kept_samples *kept, bool are_generated)
{
    if (kept->count == 0)
        return false;
    if (kept->floats >= MOST_FLOATS)
        return true;

    switch (cv_sample_form(&kept->items[0])) {
    case CV_FORM_IMAGE:
        return kept->count >= (are_generated ? KEPT_GENERATED_IMAGES : KEPT_IMAGES);
    case CV_FORM_SIGNAL:
        return kept->count >= KEPT_SIGNALS;
    case CV_FORM_NUMBERS:
        return kept->count >= KEPT_NUMBERS;
    default:
        return true;
    }
}

/* |g o - t|^2 is least at g = sum(t conj(o)) / sum(|o|^2). */
void cv_sample_fit_gain(const cv_shown_sample *sample, float *output)
{
    cv_values values = sample->of[CV_ROLE_OUTPUT];
    double energy = cv_values_energy(values);
    if (!isnormal(energy))
        return;

    double complex correlation = 0;
    for (int64_t i = 0; i < cv_values_count(values); i++)
        correlation += cv_values_at(sample->of[CV_ROLE_TARGET], i) * conj(cv_values_at(values, i));

    for (int64_t i = 0; i < cv_values_count(values); i++)
        store_at(output, values.is_complex, i, correlation / energy * cv_values_at(values, i));
}
