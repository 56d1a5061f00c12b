#include "data/source/agreement.h"

#include <string.h>

cv_first_file cv_first_file_of(const char *path, const cv_cutter *cutter)
{
    cv_first_file first = {
        .path = path,
        .shape = cutter->shape,
        .is_complex = cutter->is_complex,
        .is_text = cutter->is_text,
        .traits = cutter->array->traits,
    };
    memcpy(first.element, cutter->array->element, sizeof first.element);
    return first;
}

static const char *kind_name(bool is_text, bool is_complex)
{
    if (is_text)
        return "text";
    return is_complex ? "complex" : "real";
}

static bool check_type(const cv_first_file *first, const cv_cutter *cutter, cv_shape_rule rule, cv_error *err)
{
    bool shape_agrees = rule == CV_MIXED_SHAPES || cv_shape_equal(cutter->shape, first->shape);
    if (shape_agrees && cutter->is_complex == first->is_complex && cutter->is_text == first->is_text)
        return true;

    cv_refuse(err, "%s has %s samples of shape %s, but %s has %s ones of shape %s", cutter->array->path,
              kind_name(cutter->is_text, cutter->is_complex), cv_shape_text(cutter->shape).text, first->path,
              kind_name(first->is_text, first->is_complex), cv_shape_text(first->shape).text);
    if (shape_agrees)
        return false;

    if (rule == CV_ONE_SHAPE_UNLESS_MIXED)
        cv_error_append(err, "; `data.mixed_shapes: true` takes them as they are");
    cv_error_append(err, "; `size` crops or pads them to one, which for k-space changes the size of the pixels");
    return false;
}

bool cv_full_scales_differ(const cv_traits *a, const cv_traits *b)
{
    if (a->encoding == CV_ENCODING_NONE || b->encoding == CV_ENCODING_NONE)
        return false;
    if (a->encoding != b->encoding)
        return true;
    return a->encoding != CV_ENCODING_FLOAT && a->bits != b->bits;
}

/* Other arrays may well be counts or labels, whose type does not matter. */
static bool is_a_signal(const cv_first_file *first, const cv_cutter *cutter)
{
    if (first->traits.is_recording || cutter->array->traits.is_recording)
        return true;
    return cutter->cut.way == CV_BY_WINDOW || cutter->is_complex;
}

static bool check_recording(const cv_first_file *first, const cv_cutter *cutter, cv_error *err)
{
    const cv_array *array = cutter->array;
    double rate = array->traits.rate;
    if (rate > 0 && first->traits.rate > 0 && rate != first->traits.rate)
        return cv_refuse(err,
                         "%s has %.10g samples a second, but %s has %.10g; resample the recordings to one rate, or "
                         "name only those of one",
                         array->path, rate, first->path, first->traits.rate);

    bool is_on_one_scale = cutter->cut.is_full_scale || !cv_full_scales_differ(&first->traits, &array->traits);
    if (!is_on_one_scale && is_a_signal(first, cutter))
        return cv_refuse(err,
                         "%s holds %s, but %s holds %s, so their values differ in size; `scale: full` brings them all "
                         "between -1 and 1",
                         array->path, array->element, first->path, first->element);
    return true;
}

bool cv_check_agreement(const cv_first_file *first, const cv_cutter *cutter, cv_shape_rule rule, cv_error *err)
{
    if (!check_type(first, cutter, rule, err))
        return false;
    return cutter->is_text || cutter->cut.gives_annotation || check_recording(first, cutter, err);
}
