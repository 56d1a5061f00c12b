#include "formats/formats.h"

#include <math.h>
#include <png.h>

void cv_colour(double hue, double saturation, double brightness, unsigned char *rgb)
{
    for (int part = 0; part < 3; part++) {
        double k = fmod(5 - 2 * part + 6 * (hue - floor(hue)), 6), away = fmax(0, fmin(1, fmin(k, 4 - k)));
        rgb[part] = (unsigned char)lround(255 * fmin(1, fmax(0, brightness)) * (1 - saturation * away));
    }
}

/* Steps of the golden angle keep any few classes far apart. */
void cv_class_colour(int64_t number, unsigned char *rgb)
{
    cv_colour(0.58 + 0.381966 * (double)number, number % 3 == 2 ? 0.45 : 0.85, number % 2 ? 0.7 : 0.95, rgb);
}

void *cv_png_encode(const unsigned char *pixels, int64_t height, int64_t width, int classes, size_t *size,
                    cv_error *err)
{
    unsigned char palette[256][3];
    for (int k = 0; k < classes; k++)
        cv_class_colour(k, palette[k]);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = classes ? PNG_FORMAT_RGB_COLORMAP : PNG_FORMAT_RGB,
                       .colormap_entries = classes};
    png_alloc_size_t room = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = cv_alloc(room, 1, err);
    if (bytes && !png_image_write_to_memory(&image, bytes, &room, 0, pixels, 0, palette)) {
        cv_fail(err, "cannot make a PNG: %s", image.message);
        free(bytes);
        return NULL;
    }
    *size = room;
    return bytes;
}
