/* Colours from hue, saturation and brightness, and PNG files by libpng. */
#include "formats/picture.h"

#include "base/memory.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

enum { CHANNELS = 3, PALETTE_SIZE = 256 };

static double clamp_to_unit(double value)
{
    return fmin(1, fmax(0, value));
}

/* HSV to RGB. With n = 5, 3 and 1 for red, green and blue, and k = (n + 6 hue) mod 6, a channel is
 * brightness * (1 - saturation * clamp(min(k, 4 - k))). */
void cv_colour(double hue, double saturation, double brightness, unsigned char *rgb)
{
    for (int channel = 0; channel < CHANNELS; channel++) {
        double k = fmod(5 - 2 * channel + 6 * (hue - floor(hue)), 6);
        double fade = fmax(0, fmin(1, fmin(k, 4 - k)));
        rgb[channel] = (unsigned char)lround(255 * clamp_to_unit(brightness) * (1 - saturation * fade));
    }
}

/* Hues a golden angle apart put any few classes far from each other. */
void cv_class_colour(int64_t number, unsigned char *rgb)
{
    const double first_hue = 0.58; /* blue */
    const double golden_angle = 0.381966;

    double hue = first_hue + golden_angle * (double)number;
    double saturation = number % 3 == 2 ? 0.45 : 0.85;
    double brightness = number % 2 ? 0.7 : 0.95;
    cv_colour(hue, saturation, brightness, rgb);
}

void *cv_png_encode(const unsigned char *pixels, int64_t height, int64_t width, int classes, size_t *size,
                    cv_error *err)
{
    unsigned char palette[PALETTE_SIZE][CHANNELS];
    for (int number = 0; number < classes; number++)
        cv_class_colour(number, palette[number]);

    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = (png_uint_32)width,
        .height = (png_uint_32)height,
        .format = classes ? PNG_FORMAT_RGB_COLORMAP : PNG_FORMAT_RGB,
        .colormap_entries = classes,
    };
    png_alloc_size_t byte_count = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = cv_alloc(byte_count, 1, err);
    if (!bytes)
        return NULL;

    if (!png_image_write_to_memory(&image, bytes, &byte_count, 0, pixels, 0, palette)) {
        cv_fail(err, "cannot make a PNG: %s", image.message);
        free(bytes);
        return NULL;
    }
    *size = byte_count;
    return bytes;
}
