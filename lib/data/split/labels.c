/* Labels are the numbers of classes, or one-hot: a share for each class, along the first axis. */
#include "data/split/labels.h"

#include <inttypes.h>
#include <math.h>

/* How far from 1 the shares may add up, as after being stored with few digits. */
static const double SUM_TOLERANCE = 1e-2;

static bool are_shares(const float *y, int64_t classes, int64_t stride)
{
    double sum = 0;
    for (int64_t k = 0; k < classes; k++) {
        float share = y[k * stride];
        if (share < 0)
            return false;
        sum += share;
    }
    return fabs(sum - 1) <= SUM_TOLERANCE;
}

static bool check_one_hot(const cv_split *split, const cv_targets *y, cv_error *err)
{
    int64_t classes = split->expected.classes;
    int64_t pixels = y->floats / classes;
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        if (!are_shares(y->values + pixel, classes, pixels))
            return cv_refuse(err,
                             "%s: row %" PRId64 " has a value for each of the %" PRId64
                             " classes, but is not one-hot: they must be 0 or more and add up to 1",
                             y->where, y->row, classes);
    }
    return true;
}

static bool check_class_numbers(const cv_split *split, const cv_targets *y, cv_error *err)
{
    int64_t classes = split->expected.classes;
    for (int64_t i = 0; i < y->floats; i++) {
        float label = y->values[i];
        bool is_a_class = label >= 0 && label < (float)classes && label == floorf(label);
        if (is_a_class || label == (float)split->expected.ignored_label)
            continue;

        cv_refuse(err,
                  "%s: row %" PRId64 " has the label %.9g, but the model scores %" PRId64
                  " classes, numbered 0 to %" PRId64,
                  y->where, y->row, label, classes, classes - 1);
        if (label == (float)classes && !split->generator)
            cv_error_append(err, "; for labels counted from 1, give y `label_offset: 1`");
        return false;
    }
    return true;
}

static bool check_binary(const cv_targets *y, cv_error *err)
{
    for (int64_t i = 0; i < y->floats; i++) {
        float target = y->values[i];
        if (target >= 0 && target <= 1)
            continue;

        return cv_refuse(err,
                         "%s: row %" PRId64 " has the target %.9g, but bce_with_logits needs them from 0 to 1; "
                         "`scale` or `label_offset` on the source, or data.target_transforms, can bring them there",
                         y->where, y->row, target);
    }
    return true;
}

static void ignore_pixels_under_offset(const cv_split *split, const cv_targets *y)
{
    bool is_label_map = y->floats > 1;
    if (!is_label_map || split->sources[CV_Y].cut.label_offset <= 0 || !split->expected.has_ignored_label)
        return;

    for (int64_t i = 0; i < y->floats; i++)
        if (y->values[i] < 0)
            y->values[i] = (float)split->expected.ignored_label;
}

bool cv_targets_check(const cv_split *split, const cv_targets *y, cv_error *err)
{
    ignore_pixels_under_offset(split, y);

    switch (split->expected.kind) {
    case CV_CLASS_NUMBERS:
        return check_class_numbers(split, y, err);
    case CV_CLASS_SHARES:
        return check_one_hot(split, y, err);
    case CV_BINARY_TARGETS:
        return check_binary(y, err);
    default:
        return true;
    }
}
