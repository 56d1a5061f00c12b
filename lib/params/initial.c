#include "params/initial.h"
#include "base/hash.h"
#include "math/random.h"
#include "ops/norm/channel.h"

#include <math.h>
#include <stdlib.h>

/* Takes over `values`. */
static bool write_and_free(const cv_store *store, const cv_tensor *tensor, float *values)
{
    cv_store_write(store, tensor, values);
    free(values);
    return true;
}

/* What multiplies the tensor's `init_value` in float number i. */
static double factor_at(const cv_tensor *tensor, const cv_random *key, int64_t i)
{
    switch (tensor->init) {
    case CV_INIT_CONSTANT: {
        bool is_real_part = i % cv_dtype_parts(tensor->dtype) == 0;
        return is_real_part;
    }
    case CV_INIT_UNIFORM:
        return 2 * cv_random_uniform(key, i) - 1;
    case CV_INIT_DIAGONAL: {
        int64_t side = tensor->shape.dim[tensor->shape.ndim - 1];
        int64_t row = i / side % side;
        return row == i % side;
    }
    default:
        return 0;
    }
}

/* They come in pairs. */
static void draw_normals(const cv_tensor *tensor, const cv_random *key, float *values)
{
    double pair[2] = {0};
    for (int64_t i = 0; i < tensor->count; i++) {
        if (i % 2 == 0)
            cv_random_normals(key, i / 2, pair);
        values[i] = (float)(pair[i % 2] * tensor->init_value);
    }
}

/* A tensor's draws are keyed by its name, so adding a layer leaves the others' starting values as they were. */
bool cv_store_draw(const cv_store *store, const cv_tensor *tensor, uint64_t seed, cv_error *err)
{
    float *values = cv_alloc(tensor->count, sizeof(float), err);
    if (!values)
        return false;

    cv_random key = {
        .seed = seed, .purpose = CV_RANDOM_INIT, .stream = cv_hash_add_text((cv_hash){0}, tensor->name).low};
    if (tensor->init == CV_INIT_NORMAL)
        draw_normals(tensor, &key, values);
    else
        for (int64_t i = 0; i < tensor->count; i++)
            values[i] = (float)(factor_at(tensor, &key, i) * tensor->init_value);
    return write_and_free(store, tensor, values);
}

bool cv_store_load(const cv_store *store, const cv_tensor *tensor, const cv_stored_tensor *stored, cv_error *err)
{
    float *values = cv_alloc(tensor->count, sizeof(float), err);
    if (!values)
        return false;

    for (int64_t i = 0; i < tensor->count; i++)
        values[i] = cv_stored_number(stored, i);
    return write_and_free(store, tensor, values);
}

/* The mean of x[j] or of its square, where j counts the floats of a pixel. */
static double mean_of(const double *moments, int line, int64_t line_length, int64_t j)
{
    return moments[line * line_length + j] / moments[CV_COUNT_LINE * line_length + j];
}

/* The root of the mean of |x - mean|^2, or of |x|^2. */
static float spread_of(const cv_tensor *tensor, int parts, const double *moments, int64_t channel)
{
    int64_t line_length = tensor->shape.dim[0] * parts;
    double power = 0;
    double variance = 0;
    for (int64_t j = channel * parts; j < (channel + 1) * parts; j++) {
        double mean = tensor->init == CV_INIT_DEVIATION ? mean_of(moments, CV_SUM_LINE, line_length, j) : 0;
        double square = mean_of(moments, CV_SQUARE_LINE, line_length, j);
        power += square;
        variance += square - mean * mean;
    }

    /* What is left of a constant channel is rounding. */
    const double rounding = 1e-13;
    return variance > rounding * power ? (float)sqrt(variance) : 1;
}

/* Each channel counts a class, so this is labels / (classes x count). A class with no label gets 1. */
static void balance(const double *counts, int64_t classes, float *weights)
{
    double labels = 0;
    for (int64_t k = 0; k < classes; k++)
        labels += counts[k];
    for (int64_t k = 0; k < classes; k++)
        weights[k] = counts[k] > 0 ? (float)(labels / ((double)classes * counts[k])) : 1;
}

bool cv_store_set_measured(const cv_store *store, const cv_tensor *tensor, cv_dtype dtype, const double *moments,
                           cv_error *err)
{
    float *values = cv_alloc(tensor->count, sizeof(float), err);
    if (!values)
        return false;

    if (tensor->init == CV_INIT_BALANCE) {
        balance(moments + CV_SUM_LINE * tensor->count, tensor->count, values);
        return write_and_free(store, tensor, values);
    }

    for (int64_t i = 0; i < tensor->count; i++) {
        if (tensor->init == CV_INIT_MEAN)
            values[i] = (float)mean_of(moments, CV_SUM_LINE, tensor->count, i);
        else
            values[i] = spread_of(tensor, cv_dtype_parts(dtype), moments, i);
    }
    return write_and_free(store, tensor, values);
}
