/* Colours and PNG files. */
#ifndef CV_FORMATS_PICTURE_H
#define CV_FORMATS_PICTURE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Both fill in three bytes. The hue is in turns, and the others are from 0 to 1. */
void cv_colour(double hue, double saturation, double brightness, unsigned char *rgb);
void cv_class_colour(int64_t number, unsigned char *rgb);

/* A PNG of 8-bit pixels, for the caller to free: RGB, or with `classes` from 1 to 256, each one's colour. */
void *cv_png_encode(const unsigned char *pixels, int64_t height, int64_t width, int classes, size_t *size,
                    cv_error *err);

#endif
