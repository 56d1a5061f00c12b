#include "report/findings/views/pictures.h"
#include "base/common.h"
#include "base/memory.h"
#include "formats/formats.h"

#include <math.h>
#include <stdlib.h>

enum { RGB = 3 };

static int64_t height_of(cv_values image)
{
    return image.shape.dim[image.shape.ndim - 2];
}

int64_t cv_picture_pixels(cv_values image)
{
    return height_of(image) * cv_values_length(image);
}

double cv_picture_white_level(cv_values image, double headroom)
{
    double largest = 0;
    double sum = 0;
    for (int64_t i = 0; i < cv_picture_pixels(image); i++) {
        double modulus = cabs(cv_values_at(image, i));
        if (!isfinite(modulus))
            continue;

        sum += modulus;
        if (modulus > largest)
            largest = modulus;
    }
    return fmin(largest, headroom * sum / (double)cv_picture_pixels(image));
}

cv_picture cv_picture_by_itself(cv_values image)
{
    if (image.is_complex)
        return (cv_picture){.image = image, .paint = CV_PAINT_PHASE, .white = cv_picture_white_level(image, INFINITY)};

    /* GCC 12 for ARM crashes on this loop if it has fmin and fmax. */
    cv_picture picture = {.image = image, .paint = CV_PAINT_GREY, .black = INFINITY, .white = -INFINITY};
    for (int64_t i = 0; i < cv_picture_pixels(image); i++) {
        if (isfinite(image.floats[i]) && image.floats[i] < picture.black)
            picture.black = image.floats[i];
        if (isfinite(image.floats[i]) && image.floats[i] > picture.white)
            picture.white = image.floats[i];
    }
    return picture;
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

/* 0 at the black level and 1 at the white. */
static double brightness_of(const cv_picture *picture, double value)
{
    if (picture->white <= picture->black)
        return 0;
    return (value - picture->black) / (picture->white - picture->black);
}

/* From black through red and yellow to white: each third of the range turns up one more channel. */
static void paint_heat(double heat, unsigned char rgb[RGB])
{
    for (int channel = 0; channel < RGB; channel++) {
        double level = fmin(1, fmax(0, RGB * heat - channel));
        rgb[channel] = (unsigned char)lround(255 * level);
    }
}

/* A pixel that is left alone is black. */
static void paint(const cv_picture *picture, double complex value, unsigned char rgb[RGB])
{
    const double saturation = 0.8;
    const double largest_label = 1 << 24;
    if (!isfinite(cabs(value)))
        return;

    switch (picture->paint) {
    case CV_PAINT_PHASE: {
        bool has_hue = picture->image.is_complex || creal(value) < 0;
        cv_colour(carg(value) / (2 * CV_PI), has_hue ? saturation : 0, brightness_of(picture, cabs(value)), rgb);
        break;
    }
    case CV_PAINT_GREY:
        cv_colour(0, 0, brightness_of(picture, creal(value)), rgb);
        break;
    case CV_PAINT_HEAT:
        paint_heat(brightness_of(picture, cabs(value)), rgb);
        break;
    case CV_PAINT_CLASS:
        if (creal(value) >= 0)
            cv_class_colour((int64_t)fmin(creal(value), largest_label), rgb);
        break;
    }
}

json_t *cv_picture_encode(const cv_picture *picture, int64_t largest_side, cv_error *err)
{
    int64_t height = height_of(picture->image);
    int64_t width = cv_values_length(picture->image);
    int64_t stride = cv_ceil_div(cv_max(height, width), largest_side);
    int64_t rows = cv_ceil_div(height, stride);
    int64_t columns = cv_ceil_div(width, stride);
    unsigned char *pixels = cv_alloc(rows * columns, RGB, err);
    if (!pixels)
        return NULL;

    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
            double complex value = cv_values_at(picture->image, row * stride * width + column * stride);
            paint(picture, value, pixels + RGB * (row * columns + column));
        }
    }

    size_t size = 0;
    unsigned char *png = cv_png_encode(pixels, rows, columns, 0, &size, err);
    json_t *text = png ? base64(png, size, err) : NULL;
    free(png);
    free(pixels);
    return text;
}
