/* Undersampled MRI of random heads: a bright rim, and inside it ellipses of all sizes, under smooth shading and phase.
 */
#include "data/internal.h"
#include "math/random.h"

#include <math.h>

enum { MASK = CV_Y + 1, ELLIPSES = 60 };
enum { SHAPE_STREAM = 1, MASK_STREAM, NOISE_STREAM };

static const cv_arg phantom_args[] = {
    CV_TASK_ARGS,
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "[1, 64, 64]",
     .help = "Of one image: (H, W) or (1, H, W)."},
    {"acceleration", CV_ARG_REAL, CV_POSITIVE, .fallback = "4", .help = "One column in so many is measured."},
    {"center_fraction", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0.08",
     .help = "The share of columns, at the centre, that always are."},
    {"noise", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0.01",
     .help = "The deviation of each part of the noise, in the image and so in k-space."},
    {0},
};

static cv_shape plane_of(const cv_source *image)
{
    return (cv_shape){2, {image->shape.dim[image->shape.ndim - 2], image->shape.dim[image->shape.ndim - 1]}};
}

static bool phantom_describe(const cv_yaml *args, cv_source *sources, cv_error *err)
{
    cv_source *image = &sources[CV_Y];
    *image = (cv_source){.exists = true, .is_complex = true};
    if (!cv_task_shape(args, "shape", &image->shape, err))
        return false;
    if (image->shape.ndim < 2 || cv_shape_count(image->shape) != cv_shape_count(plane_of(image)))
        return cv_yaml_refuse(cv_yaml_get(args, "shape"), err, "a phantom's shape is (H, W) or (1, H, W)");
    sources[CV_X] = sources[MASK] = *image;
    sources[CV_X].name = CV_PHANTOM_INPUT;
    sources[MASK].name = "mask";
    sources[MASK].is_complex = false;
    return cv_task_plan_fft(plane_of(image), err);
}

typedef struct {
    cv_random key;
    uint64_t drawn;
} dice;

static double between(dice *d, double low, double high)
{
    return low + (high - low) * cv_random_uniform(&d->key, d->drawn++);
}

/* In units of half the field of view, from its centre. */
typedef struct {
    double x, y, long_radius, short_radius, angle;
} ellipse;

/* Blends `value` into the real parts, with an edge a pixel wide. The imaginary parts say what lies inside the head. */
static void paint(float *image, cv_shape plane, ellipse e, double value, double opacity, bool is_head)
{
    double height = (double)plane.dim[0], width = (double)plane.dim[1], cosine = cos(e.angle), sine = sin(e.angle);
    double reach = fmax(e.long_radius, e.short_radius) + 2 / fmin(height, width);
    for (int64_t row = (int64_t)fmax(0, (e.y - reach + 1) * height / 2);
         (double)row < fmin(height, (e.y + reach + 1) * height / 2); row++)
        for (int64_t column = (int64_t)fmax(0, (e.x - reach + 1) * width / 2);
             (double)column < fmin(width, (e.x + reach + 1) * width / 2); column++) {
            double dx = 2 * (double)column / width - 1 - e.x, dy = 2 * (double)row / height - 1 - e.y;
            double u = (dx * cosine + dy * sine) / e.long_radius, v = (dy * cosine - dx * sine) / e.short_radius;
            double cover = 0.5 + (1 - sqrt(u * u + v * v)) * e.short_radius * width / 2;
            if (cover <= 0)
                continue;
            float *pixel = image + 2 * (row * plane.dim[1] + column);
            cover = cover < 1 ? cover : 1;
            if (is_head)
                pixel[1] = (float)cover;
            pixel[0] += (float)(cover * opacity * (is_head ? 1 : pixel[1]) * (value - pixel[0]));
        }
}

static void paint_head(float *image, cv_shape plane, dice *d)
{
    ellipse head;
    head.x = between(d, -0.1, 0.1);
    head.y = between(d, -0.1, 0.1);
    head.long_radius = between(d, 0.7, 0.95);
    head.short_radius = between(d, 0.6, 0.85);
    head.angle = between(d, 0, CV_PI);
    static const double layers[][2] = {{0.6, 1}, {0, 0.2}, {0.25, 0.5}}; /* fat, bone and brain */
    for (int i = 0; i < CV_COUNT(layers); i++) {
        paint(image, plane, head, between(d, layers[i][0], layers[i][1]), 1, true);
        head.long_radius -= between(d, 0.02, 0.06);
        head.short_radius -= between(d, 0.02, 0.06);
    }
    for (int i = 0; i < ELLIPSES; i++) {
        ellipse e;
        e.x = between(d, -0.7, 0.7);
        e.y = between(d, -0.7, 0.7);
        e.long_radius = between(d, 0.3, 1) * 0.5 / sqrt(1 + i);
        e.short_radius = e.long_radius * between(d, 0.1, 1);
        e.angle = between(d, 0, CV_PI);
        double value = between(d, 0, 0.8);
        paint(image, plane, e, value, between(d, 0.2, 1), false);
    }
}

static void shade(float *image, cv_shape plane, double noise, dice *d)
{
    cv_random key = d->key;
    double terms[8], pair[2];
    key.stream = NOISE_STREAM;
    for (int i = 0; i < CV_COUNT(terms); i++)
        terms[i] = between(d, -1, 1);
    for (int64_t row = 0, i = 0; row < plane.dim[0]; row++)
        for (int64_t column = 0; column < plane.dim[1]; column++, i++) {
            double x = 2 * (double)column / (double)plane.dim[1] - 1, y = 2 * (double)row / (double)plane.dim[0] - 1;
            double modulus = image[2 * i] * (1 + 0.2 * (terms[0] * x + terms[1] * y));
            double phase = CV_PI * terms[2] + 2 * (terms[3] * x + terms[4] * y) + terms[5] * x * x + terms[6] * x * y +
                           terms[7] * y * y;
            cv_random_normals(&key, i, pair);
            image[2 * i] = (float)(modulus * cos(phase) + noise * pair[0]);
            image[2 * i + 1] = (float)(modulus * sin(phase) + noise * pair[1]);
        }
}

static void draw_mask(float *mask, int64_t width, const cv_yaml *args, cv_random key)
{
    int64_t centre = llround(cv_yaml_real(args, "center_fraction") * (double)width), start = (width - centre + 1) / 2;
    int64_t others = llround(fmin((double)width / cv_yaml_real(args, "acceleration"), (double)width)) - centre;
    key.stream = MASK_STREAM;
    for (int64_t column = 0; column < width; column++) {
        bool is_central = column >= start && column < start + centre;
        mask[column] =
            is_central || cv_random_permute(&key, column < start ? column : column - centre, width - centre) < others;
    }
}

static void reverse(float *values, int64_t count)
{
    for (int64_t i = 0; i < count / 2; i++) {
        float kept = values[i];
        values[i] = values[count - 1 - i];
        values[count - 1 - i] = kept;
    }
}

/* In place, by three reversals. */
static void rotate(float *values, int64_t count, int64_t first)
{
    reverse(values, first);
    reverse(values + first, count - first);
    reverse(values, count);
}

/* ifftshift, or with `back` fftshift. */
static void roll(cv_shape plane, float *values, bool back)
{
    int64_t line = 2 * plane.dim[1];
    rotate(values, plane.dim[0] * line, (plane.dim[0] + back) / 2 * line);
    for (int64_t row = 0; row < plane.dim[0]; row++)
        rotate(values + row * line, line, (plane.dim[1] + back) / 2 * 2);
}

static void phantom_generate(const cv_yaml *args, const cv_source *sources, const cv_random *key, float *const *places)
{
    cv_shape plane = plane_of(&sources[CV_Y]);
    int64_t pixels = cv_shape_count(plane), width = plane.dim[1];
    float *kspace = memset(places[CV_X], 0, 2 * pixels * sizeof(float)), *image = places[CV_Y], *mask = places[MASK];
    dice d = {*key};
    d.key.stream = SHAPE_STREAM;
    paint_head(kspace, plane, &d);
    shade(kspace, plane, cv_yaml_real(args, "noise"), &d);
    memcpy(image, kspace, 2 * pixels * sizeof(float));
    roll(plane, kspace, false);
    cv_task_fft(plane, kspace, false);
    roll(plane, kspace, true);
    draw_mask(mask, width, args, *key);
    float scale = (float)(1 / sqrt((double)pixels));
    for (int64_t i = 0; i < pixels; i++) {
        mask[i] = mask[i % width];
        kspace[2 * i] *= scale * mask[i];
        kspace[2 * i + 1] *= scale * mask[i];
    }
}

const cv_task_def cv_task_phantom = {
    {"phantom",
     .help = "Undersampled MRI. The named inputs are `kspace`, which is fftshift(fft(ifftshift(y))) with norm ortho, "
             "times `mask`, which is 1 in the measured columns. y is the complex image, of modulus up to about 1.",
     .args = phantom_args},
    phantom_describe,
    phantom_generate};
