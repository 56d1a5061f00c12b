#include "report/findings/pictures.h"
#include "base/memory.h"
#include "formats/formats.h"

#include <math.h>
#include <stdlib.h>

enum { SMALLEST_SIDE = 8, LARGEST_SIDE = 256, RGB = 3 };

static int64_t height_of(const cv_type *type)
{
    return type->shape.dim[type->shape.ndim - 2];
}

static int64_t width_of(const cv_type *type)
{
    return type->shape.dim[type->shape.ndim - 1];
}

bool cv_is_a_picture(const cv_type *type)
{
    return type && type->shape.ndim >= 2 && height_of(type) >= SMALLEST_SIDE && width_of(type) >= SMALLEST_SIDE;
}

static double modulus_at(cv_picture picture, int64_t i)
{
    if (picture.type->dtype == CV_C64)
        return hypotf(picture.values[2 * i], picture.values[2 * i + 1]);
    return fabsf(picture.values[i]);
}

double cv_picture_white_level(cv_picture picture, double headroom)
{
    int64_t pixels = height_of(picture.type) * width_of(picture.type);
    double largest = 0;
    double sum = 0;
    for (int64_t i = 0; i < pixels; i++) {
        largest = fmax(largest, modulus_at(picture, i));
        sum += modulus_at(picture, i);
    }

    const double never_zero = 1e-30;
    return fmax(never_zero, fmin(largest, headroom * sum / (double)pixels));
}

/* Three bytes become four digits of six bits, and `=` stands for each byte that the last three lack. */
static json_t *base64(const unsigned char *bytes, size_t size, cv_error *err)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = cv_alloc(cv_ceil_div(size, 3) + 1, 4, err);
    if (!text)
        return NULL;

    char *end = text;
    for (size_t start = 0; start < size; start += 3) {
        size_t count = cv_min(3, size - start);
        unsigned bits = 0;
        for (size_t k = 0; k < 3; k++)
            bits = bits << 8 | (k < count ? bytes[start + k] : 0);
        for (size_t k = 0; k < 4; k++)
            *end++ = (char)(k <= count ? digits[bits >> (18 - 6 * k) & 63] : '=');
    }

    json_t *string = json_string(text);
    free(text);
    return string;
}

/* The values that are shown as black and as white. */
typedef struct {
    double black, white;
} levels;

/* A pixel that is left alone is black. */
typedef void painter(cv_picture picture, int64_t i, levels range, unsigned char rgb[RGB]);

static void paint_value(cv_picture picture, int64_t i, levels range, unsigned char rgb[RGB])
{
    const double saturation = 0.8;
    const double hue_of_negatives = 0.5;
    double brightness = modulus_at(picture, i) / range.white;

    if (picture.type->dtype == CV_C64) {
        double turns = atan2f(picture.values[2 * i + 1], picture.values[2 * i]) / (2 * CV_PI);
        cv_colour(turns, saturation, brightness, rgb);
    } else {
        cv_colour(hue_of_negatives, picture.values[i] < 0 ? saturation : 0, brightness, rgb);
    }
}

static void paint_grey(cv_picture picture, int64_t i, levels range, unsigned char rgb[RGB])
{
    if (range.white > range.black)
        cv_colour(0, 0, (picture.values[i] - range.black) / (range.white - range.black), rgb);
}

static void paint_class(cv_picture picture, int64_t i, levels range, unsigned char rgb[RGB])
{
    const float largest_label = 1 << 24;
    if (picture.values[i] >= 0)
        cv_class_colour((int64_t)fminf(picture.values[i], largest_label), rgb);
}

static json_t *draw(cv_picture picture, painter *paint, levels range, cv_error *err)
{
    int64_t width = width_of(picture.type);
    int64_t stride = cv_ceil_div(cv_max(height_of(picture.type), width), LARGEST_SIDE);
    int64_t rows = cv_ceil_div(height_of(picture.type), stride);
    int64_t columns = cv_ceil_div(width, stride);
    unsigned char *pixels = cv_alloc(rows * columns, RGB, err);
    if (!pixels)
        return NULL;

    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
            int64_t i = row * stride * width + column * stride;
            if (isfinite(modulus_at(picture, i)))
                paint(picture, i, range, pixels + RGB * (row * columns + column));
        }
    }

    size_t size = 0;
    unsigned char *png = cv_png_encode(pixels, rows, columns, 0, &size, err);
    json_t *text = png ? base64(png, size, err) : NULL;
    free(png);
    free(pixels);
    return text;
}

json_t *cv_picture_of_values(cv_picture picture, double white_level, cv_error *err)
{
    return draw(picture, paint_value, (levels){.white = white_level}, err);
}

json_t *cv_picture_of_classes(cv_picture picture, cv_error *err)
{
    return draw(picture, paint_class, (levels){0}, err);
}

json_t *cv_picture_of_image(cv_picture picture, cv_error *err)
{
    if (picture.type->dtype == CV_C64)
        return cv_picture_of_values(picture, cv_picture_white_level(picture, INFINITY), err);

    /* GCC 12 for ARM crashes on this loop if it has fmin and fmax. */
    levels range = {.black = INFINITY, .white = -INFINITY};
    for (int64_t i = 0; i < height_of(picture.type) * width_of(picture.type); i++) {
        if (picture.values[i] < range.black)
            range.black = picture.values[i];
        if (picture.values[i] > range.white)
            range.white = picture.values[i];
    }
    return draw(picture, paint_grey, range, err);
}
