/* The coils stand around the field of view, about evenly, on a ring that is turned at random. Take places as complex
 * numbers, in units of half the field of view. A coil at c with the phase p then has, at z, the sensitivity
 *
 *   e^(i p) (z - c) / |z - c|^3,
 *
 * which falls as the square of the distance, and whose phase winds around the coil, as a loop's field does. */
#include "data/synthetic/coils.h"

#include "base/common.h"
#include "math/elementary.h"

#include <assert.h>
#include <math.h>

typedef struct {
    double x, y;
    double cosine, sine; /* of its phase */
} coil;

static void place_coils(coil *array, int coils, const cv_random *key)
{
    /* The corners are sqrt 2 from the centre, so no pixel lies on a coil. */
    const double least_radius = 1.5, most_radius = 1.8;
    const double most_jitter = 0.4; /* of the angle between neighbours */

    uint64_t drawn = 0;
    double turn = cv_random_uniform(key, drawn++);
    for (int i = 0; i < coils; i++) {
        double jitter = most_jitter * cv_random_uniform(key, drawn++);
        double radius = least_radius + (most_radius - least_radius) * cv_random_uniform(key, drawn++);
        double phase = 2 * CV_PI * cv_random_uniform(key, drawn++);
        double angle = 2 * CV_PI * (turn + (i + jitter) / coils);
        array[i] = (coil){.x = radius * cv_double_cos(angle),
                          .y = radius * cv_double_sin(angle),
                          .cosine = cv_double_cos(phase),
                          .sine = cv_double_sin(phase)};
    }
}

/* Writes one pixel of each map. They lie `stride` floats apart. */
static void sense_at(const coil *array, int coils, double x, double y, float *pixel, int64_t stride)
{
    double re[CV_MAX_COILS];
    double im[CV_MAX_COILS];
    double power = 0;
    for (int i = 0; i < coils; i++) {
        double dx = x - array[i].x;
        double dy = y - array[i].y;
        double square = dx * dx + dy * dy;
        double falloff = 1 / (square * sqrt(square));

        re[i] = (dx * array[i].cosine - dy * array[i].sine) * falloff;
        im[i] = (dx * array[i].sine + dy * array[i].cosine) * falloff;
        power += re[i] * re[i] + im[i] * im[i];
    }

    double scale = 1 / sqrt(power);
    for (int i = 0; i < coils; i++) {
        pixel[i * stride] = (float)(re[i] * scale);
        pixel[i * stride + 1] = (float)(im[i] * scale);
    }
}

void cv_draw_coil_maps(float *maps, int coils, cv_shape plane, const cv_random *key)
{
    assert(coils <= CV_MAX_COILS);
    coil array[CV_MAX_COILS];
    place_coils(array, coils, key);

    int64_t height = plane.dim[0];
    int64_t width = plane.dim[1];
    for (int64_t row = 0; row < height; row++) {
        for (int64_t column = 0; column < width; column++) {
            double x = 2 * (double)column / (double)width - 1;
            double y = 2 * (double)row / (double)height - 1;
            sense_at(array, coils, x, y, maps + 2 * (row * width + column), 2 * height * width);
        }
    }
}
