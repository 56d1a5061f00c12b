/* Seeded Gaussian arrays, with no relation between x and y. */
#include "data/internal.h"
#include "math/random.h"

static const cv_arg gaussian_args[] = {
    CV_TASK_ARGS,
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, .help = "Of one x."},
    {"dtype", CV_ARG_WORD, .words = "real complex", .fallback = "complex", .help = "Each part has variance 1."},
    {"mean", CV_ARG_REAL, .fallback = "0", .help = "Of each part of x."},
    {"classes", CV_ARG_INT, CV_POSITIVE, .limit = 1 << 24, .help = "Makes y random labels."},
    {"target_shape", CV_ARG_INT, CV_POSITIVE, .many = true,
     .help = "Of one y: real and Gaussian, unless there are classes."},
    {0},
};

static bool gaussian_describe(const cv_yaml *args, cv_source *sources, cv_error *err)
{
    sources[CV_X].exists = true;
    sources[CV_X].is_complex = cv_yaml_is(args, "dtype", "complex");
    sources[CV_Y].exists = cv_yaml_get(args, "classes") || cv_yaml_get(args, "target_shape");
    return cv_task_shape(args, "shape", &sources[CV_X].shape, err) &&
           cv_task_shape(args, "target_shape", &sources[CV_Y].shape, err);
}

static void fill_normal(const cv_random *key, double mean, float *values, int64_t count)
{
    double pair[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            cv_random_normals(key, i / 2, pair);
        values[i] = (float)(mean + pair[i % 2]);
    }
}

static void gaussian_generate(const cv_yaml *args, const cv_source *sources, const cv_random *key, float *const *places)
{
    float *x = places[CV_X], *y = places[CV_Y];
    cv_random targets = *key;
    targets.stream = 1;
    int64_t classes = cv_yaml_int(args, "classes");
    fill_normal(key, cv_yaml_real(args, "mean"), x, sources[CV_X].floats);
    if (!classes)
        fill_normal(&targets, 0, y, sources[CV_Y].floats);
    for (int64_t i = 0; classes && i < sources[CV_Y].floats; i++)
        y[i] = (float)cv_random_below(&targets, i, classes);
}

const cv_task_def cv_task_gaussian = {
    {"gaussian", .help = "Gaussian noise.", .args = gaussian_args}, gaussian_describe, gaussian_generate};
