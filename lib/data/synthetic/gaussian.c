/* Seeded Gaussian arrays, with no relation between x and y. */
#include "data/synthetic/gaussian.h"

enum { TARGET_STREAM = 1 };

typedef struct {
    cv_generator_args common;
    const cv_yaml *shape;
    enum { REAL_VALUES, COMPLEX_VALUES } dtype;
    double mean;
    int64_t classes;             /* 0 if left out */
    const cv_yaml *target_shape; /* NULL if left out */
} gaussian_args;

#define FIELD(member) CV_FIELD(gaussian_args, member)

static const cv_arg gaussian_table[] = {
    CV_GENERATOR_ARGS(gaussian_args),
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .required = true, FIELD(shape), .help = "Of one x."},
    {"dtype", CV_ARG_WORD, .words = "real complex", .fallback = "complex", FIELD(dtype),
     .help = "Each part has variance 1."},
    {"mean", CV_ARG_REAL, .fallback = "0", FIELD(mean), .help = "Of each part of x."},
    {"classes", CV_ARG_INT, CV_POSITIVE, .limit = 1 << 24, FIELD(classes), .help = "Makes y random labels."},
    {"target_shape", CV_ARG_INT, CV_POSITIVE, .many = true, FIELD(target_shape),
     .help = "Of one y: real and Gaussian, unless there are classes."},
    {0},
};

static bool describe(const cv_generator_args *common, cv_source *sources, cv_error *err)
{
    const gaussian_args *args = (const gaussian_args *)common;

    cv_source *x = &sources[CV_X];
    x->exists = true;
    x->is_complex = args->dtype == COMPLEX_VALUES;
    if (!cv_generator_read_shape(args->shape, "shape", &x->shape, err))
        return false;

    cv_source *y = &sources[CV_Y];
    y->exists = args->classes > 0 || args->target_shape;
    return cv_generator_read_shape(args->target_shape, "target_shape", &y->shape, err);
}

static void fill_with_normals(const cv_random *key, double mean, float *values, int64_t count)
{
    double pair[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        if (i % 2 == 0)
            cv_random_normals(key, i / 2, pair);
        values[i] = (float)(mean + pair[i % 2]);
    }
}

static void fill_with_labels(const cv_random *key, int64_t classes, float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)cv_random_below(key, i, classes);
}

static void generate(const cv_generator_args *common, const cv_source *sources, const cv_random *key,
                     float *const *places)
{
    const gaussian_args *args = (const gaussian_args *)common;
    fill_with_normals(key, args->mean, places[CV_X], sources[CV_X].floats);

    cv_random target_key = cv_generator_stream(key, TARGET_STREAM);
    if (args->classes > 0)
        fill_with_labels(&target_key, args->classes, places[CV_Y], sources[CV_Y].floats);
    else
        fill_with_normals(&target_key, 0, places[CV_Y], sources[CV_Y].floats);
}

const cv_generator cv_generator_gaussian = {
    .kind = {.name = "gaussian", .help = "Gaussian noise.", .args = gaussian_table},
    .args_size = sizeof(gaussian_args),
    .describe = describe,
    .generate = generate,
};
