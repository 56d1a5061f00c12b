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

static bool check_one_hot(const cv_split *split, const float *y, const char *where, int64_t row, cv_error *err)
{
    int64_t pixels = split->sources[CV_Y].floats / split->classes;
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        if (!are_shares(y + pixel, split->classes, pixels))
            return cv_refuse(err,
                             "%s: row %" PRId64 " has a value for each of the %" PRId64
                             " classes, but is not one-hot: they must be 0 or more and add up to 1",
                             where, row, split->classes);
    }
    return true;
}

static bool check_class_numbers(const cv_split *split, const float *y, const char *where, int64_t row, cv_error *err)
{
    float classes = (float)split->classes;
    for (int64_t i = 0; i < split->sources[CV_Y].floats; i++) {
        float label = y[i];
        bool is_a_class = label >= 0 && label < classes && label == floorf(label);
        if (is_a_class || label == (float)split->ignored_label)
            continue;

        cv_refuse(err,
                  "%s: row %" PRId64 " has the label %.9g, but the model scores %" PRId64
                  " classes, numbered 0 to %" PRId64,
                  where, row, label, split->classes, split->classes - 1);
        if (label == classes && !split->generator)
            cv_error_append(err, "; for labels counted from 1, give y `label_offset: 1`");
        return false;
    }
    return true;
}

bool cv_labels_check(const cv_split *split, const float *y, const char *where, int64_t row, cv_error *err)
{
    if (split->classes == 0)
        return true;
    if (split->is_one_hot)
        return check_one_hot(split, y, where, row, err);
    return check_class_numbers(split, y, where, row, err);
}
