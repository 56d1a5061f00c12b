/* Undersampled MRI of random heads. The image y is a bright rim with ellipses of all sizes inside it, under a smooth
 * gain and phase, plus noise. A scanner measures some columns of its centred, orthonormal spectrum:
 *
 *   kspace = mask * fftshift(fft(ifftshift(y))) / sqrt(H W).
 *
 * With coils, y has no noise. Each coil sees it through a map of its own sensitivity, and adds noise of its own, so its
 * spectrum is that of map * y + noise.
 *
 * Places in the image are in units of half the field of view, from its centre: pixel j of n is at 2 j / n - 1. */
#include "data/synthetic/phantom.h"

#include "base/common.h"
#include "data/synthetic/coils.h"
#include "data/synthetic/fft.h"
#include "math/elementary.h"

#include <math.h>
#include <string.h>

#define KSPACE_NAME "kspace"

enum { KSPACE = CV_X, IMAGE = CV_Y, MASK = CV_Y + 1, MAPS };
enum { SHAPE_STREAM = 1, MASK_STREAM, NOISE_STREAM, COIL_STREAM };
enum { INNER_ELLIPSES = 60 };

typedef struct {
    cv_generator_args common;
    const cv_yaml *shape;
    double acceleration;
    double center_fraction;
    double noise;
    int64_t coils; /* 0 if left out */
} phantom_args;

#define FIELD(member) CV_FIELD(phantom_args, member)

static const cv_arg phantom_table[] = {
    CV_GENERATOR_ARGS(phantom_args),
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "[1, 64, 64]", FIELD(shape),
     .help = "Of one image: (H, W) or (1, H, W)."},
    {"acceleration", CV_ARG_REAL, CV_POSITIVE, .fallback = "4", FIELD(acceleration),
     .help = "One column in so many is measured."},
    {"center_fraction", CV_ARG_REAL, CV_ZERO_TO_ONE, .fallback = "0.08", FIELD(center_fraction),
     .help = "The share of columns, at the centre, that always are."},
    {"noise", CV_ARG_REAL, CV_NOT_NEGATIVE, .fallback = "0.01", FIELD(noise),
     .help = "The deviation of each part of the noise, in the image and so in k-space."},
    {"coils", CV_ARG_INT, CV_POSITIVE, .limit = CV_MAX_COILS, FIELD(coils),
     .help = "Gives `kspace` the shape (coils, H, W), and adds the input `maps` of that shape. Each coil measures "
             "maps * y with its own noise, and y has none. The squared moduli of the maps add up to 1."},
    {0},
};

/* The last two axes. */
static cv_shape plane_of(const cv_shape *shape)
{
    return (cv_shape){.ndim = 2, .dim = {shape->dim[shape->ndim - 2], shape->dim[shape->ndim - 1]}};
}

static bool describe(const cv_generator_args *common, cv_source *sources, cv_error *err)
{
    const phantom_args *args = (const phantom_args *)common;
    cv_shape shape;
    if (!cv_generator_read_shape(args->shape, "shape", &shape, err))
        return false;
    if (shape.ndim < 2 || cv_shape_count(shape) != cv_shape_count(plane_of(&shape)))
        return cv_yaml_refuse(args->shape, err, "a phantom's shape is (H, W) or (1, H, W)");

    sources[KSPACE] = (cv_source){.exists = true, .name = KSPACE_NAME, .is_complex = true, .shape = shape};
    sources[IMAGE] = (cv_source){.exists = true, .is_complex = true, .shape = shape};
    sources[MASK] = (cv_source){.exists = true, .name = "mask", .shape = shape};

    if (args->coils > 0) {
        cv_shape by_coil = cv_shape_in_rows(args->coils, plane_of(&shape));
        if (cv_shape_count(by_coil) > INT32_MAX)
            return cv_yaml_refuse(args->shape, err, "all the coils together are limited to 2^31 elements");
        sources[KSPACE].shape = by_coil;
        sources[MAPS] = (cv_source){.exists = true, .name = "maps", .is_complex = true, .shape = by_coil};
    }
    return cv_generator_plan_fft(plane_of(&shape), err);
}

/* Uniform numbers, one after another. Results depend on the order of the draws, so each is a statement of its own. */
typedef struct {
    cv_random key;
    uint64_t drawn;
} uniform_stream;

static double draw_between(uniform_stream *stream, double low, double high)
{
    double uniform = cv_random_uniform(&stream->key, stream->drawn);
    stream->drawn++;
    return low + (high - low) * uniform;
}

/* Complex pixels. While the head is painted, a pixel's real part is its brightness, and its imaginary part is how much
 * of it lies inside the head. */
typedef struct {
    float *values;
    int64_t height, width;
} complex_image;

static double place_of(int64_t pixel, int64_t pixels)
{
    return 2 * (double)pixel / (double)pixels - 1;
}

typedef struct {
    double x, y;
    double long_radius, short_radius;
    double angle; /* of the long axis */
} ellipse;

typedef struct {
    double brightness;
    double opacity;
    bool bounds_the_head; /* otherwise it is painted only inside the head */
} paint;

typedef struct {
    int64_t first, end;
} pixel_range;

/* The pixels of an axis that are within `reach` of `centre`. */
static pixel_range pixels_near(double centre, double reach, int64_t pixels)
{
    double length = (double)pixels;
    return (pixel_range){
        .first = (int64_t)fmax(0, (centre - reach + 1) * length / 2),
        .end = (int64_t)ceil(fmin(length, (centre + reach + 1) * length / 2)),
    };
}

static void paint_pixel(float *pixel, double cover, const paint *with)
{
    double weight = cover * with->opacity;
    if (with->bounds_the_head)
        pixel[1] = (float)cover;
    else
        weight *= pixel[1];
    pixel[0] += (float)(weight * (with->brightness - pixel[0]));
}

/* Turned and scaled by the ellipse's axes, a point is at (u, v), and the rim is where r = |(u, v)| is 1. The point is
 * then about (1 - r) short_radius inside the rim, and a unit is width / 2 pixels. The share of a pixel that is covered
 * goes from 0 to 1 as its centre goes from half a pixel outside to half a pixel inside. */
static void paint_ellipse(const complex_image *image, const ellipse *shape, const paint *with)
{
    double height = (double)image->height;
    double width = (double)image->width;
    double cosine = cv_double_cos(shape->angle);
    double sine = cv_double_sin(shape->angle);

    double one_pixel = 2 / fmin(height, width);
    double reach = fmax(shape->long_radius, shape->short_radius) + one_pixel;
    pixel_range rows = pixels_near(shape->y, reach, image->height);
    pixel_range columns = pixels_near(shape->x, reach, image->width);

    for (int64_t row = rows.first; row < rows.end; row++) {
        for (int64_t column = columns.first; column < columns.end; column++) {
            double dx = place_of(column, image->width) - shape->x;
            double dy = place_of(row, image->height) - shape->y;
            double u = (dx * cosine + dy * sine) / shape->long_radius;
            double v = (dy * cosine - dx * sine) / shape->short_radius;

            double cover = 0.5 + (1 - sqrt(u * u + v * v)) * shape->short_radius * width / 2;
            if (cover <= 0)
                continue;
            if (cover > 1)
                cover = 1;
            paint_pixel(image->values + 2 * (row * image->width + column), cover, with);
        }
    }
}

/* Three ellipses, each a little smaller than the one before and painted over it. */
static void paint_head(const complex_image *image, uniform_stream *stream)
{
    static const struct {
        double darkest, brightest;
    } tissues[] = {
        {0.6, 1},    /* fat */
        {0, 0.2},    /* bone */
        {0.25, 0.5}, /* brain */
    };

    ellipse head;
    head.x = draw_between(stream, -0.1, 0.1);
    head.y = draw_between(stream, -0.1, 0.1);
    head.long_radius = draw_between(stream, 0.7, 0.95);
    head.short_radius = draw_between(stream, 0.6, 0.85);
    head.angle = draw_between(stream, 0, CV_PI);

    for (int i = 0; i < CV_COUNT(tissues); i++) {
        paint tissue = {.opacity = 1, .bounds_the_head = true};
        tissue.brightness = draw_between(stream, tissues[i].darkest, tissues[i].brightest);
        paint_ellipse(image, &head, &tissue);

        head.long_radius -= draw_between(stream, 0.02, 0.06);
        head.short_radius -= draw_between(stream, 0.02, 0.06);
    }
}

/* The radius of the n-th falls as 1 / sqrt(n), so its area as 1 / n: each halving of size covers about as much. */
static void paint_structures(const complex_image *image, uniform_stream *stream)
{
    for (int i = 0; i < INNER_ELLIPSES; i++) {
        ellipse structure;
        structure.x = draw_between(stream, -0.7, 0.7);
        structure.y = draw_between(stream, -0.7, 0.7);
        structure.long_radius = draw_between(stream, 0.3, 1) * 0.5 / sqrt(1 + i);
        structure.short_radius = structure.long_radius * draw_between(stream, 0.1, 1);
        structure.angle = draw_between(stream, 0, CV_PI);

        paint tissue = {.bounds_the_head = false};
        tissue.brightness = draw_between(stream, 0, 0.8);
        tissue.opacity = draw_between(stream, 0.2, 1);
        paint_ellipse(image, &structure, &tissue);
    }
}

/* Turns brightness into a complex value, with a linear gain and a quadratic phase, as a coil and an uneven field would
 * give. With each c uniform in (-1, 1):
 *
 *   gain  = 1 + (c0 x + c1 y) / 5
 *   phase = pi c2 + 2 (c3 x + c4 y) + c5 x^2 + c6 x y + c7 y^2 */
static void apply_field_and_noise(const complex_image *image, double deviation, uniform_stream *stream)
{
    double c[8];
    for (int i = 0; i < CV_COUNT(c); i++)
        c[i] = draw_between(stream, -1, 1);
    cv_random noise_key = cv_generator_stream(&stream->key, NOISE_STREAM);

    for (int64_t row = 0; row < image->height; row++) {
        for (int64_t column = 0; column < image->width; column++) {
            int64_t index = row * image->width + column;
            float *pixel = image->values + 2 * index;
            double x = place_of(column, image->width);
            double y = place_of(row, image->height);

            double modulus = pixel[0] * (1 + 0.2 * (c[0] * x + c[1] * y));
            double phase = CV_PI * c[2] + 2 * (c[3] * x + c[4] * y) + c[5] * x * x + c[6] * x * y + c[7] * y * y;

            double noise[2];
            cv_random_normals(&noise_key, index, noise);
            cv_wave wave = cv_double_wave(phase);
            pixel[0] = (float)(modulus * wave.cosine + deviation * noise[0]);
            pixel[1] = (float)(modulus * wave.sine + deviation * noise[1]);
        }
    }
}

/* One row of the mask: the central columns, and as many others as make up width / acceleration. Those are the first in
 * a random permutation of the outer columns. */
static void draw_mask_row(float *mask, int64_t width, const phantom_args *args, const cv_random *key)
{
    int64_t central = llround(args->center_fraction * (double)width);
    int64_t first_central = (width - central + 1) / 2;
    int64_t measured = llround(fmin((double)width / args->acceleration, (double)width));
    cv_random mask_key = cv_generator_stream(key, MASK_STREAM);

    for (int64_t column = 0; column < width; column++) {
        if (column >= first_central && column < first_central + central) {
            mask[column] = 1;
            continue;
        }
        int64_t outer_column = column < first_central ? column : column - central;
        mask[column] = cv_random_permute(&mask_key, outer_column, width - central) < measured - central;
    }
}

static void reverse(float *values, int64_t count)
{
    for (int64_t i = 0; i < count / 2; i++) {
        float swapped = values[i];
        values[i] = values[count - 1 - i];
        values[count - 1 - i] = swapped;
    }
}

/* Brings values[first] to the front, in place: AB becomes BA by reversing A, then B, then the whole. */
static void rotate(float *values, int64_t count, int64_t first)
{
    reverse(values, first);
    reverse(values + first, count - first);
    reverse(values, count);
}

/* Brings a pixel to the corner, with the others wrapping round. */
static void roll(const complex_image *image, int64_t row, int64_t column)
{
    int64_t row_floats = 2 * image->width;
    rotate(image->values, image->height * row_floats, row * row_floats);
    for (int64_t i = 0; i < image->height; i++)
        rotate(image->values + i * row_floats, row_floats, 2 * column);
}

/* fftshift(fft(ifftshift(image))), in place and unnormalised. The two shifts differ on an axis of odd length. */
static void transform_about_centre(const complex_image *image, cv_shape plane)
{
    roll(image, image->height / 2, image->width / 2);
    cv_generator_fft(plane, image->values);
    roll(image, (image->height + 1) / 2, (image->width + 1) / 2);
}

/* Turns an image into its measured spectrum, in place. */
static void measure(const complex_image *image, cv_shape plane, const float *mask)
{
    transform_about_centre(image, plane);

    int64_t pixels = cv_shape_count(plane);
    float scale = (float)(1 / sqrt((double)pixels));
    for (int64_t i = 0; i < pixels; i++) {
        image->values[2 * i] *= scale * mask[i];
        image->values[2 * i + 1] *= scale * mask[i];
    }
}

static void measure_with_coils(const phantom_args *args, cv_shape plane, const cv_random *key, float *const *places)
{
    int64_t pixels = cv_shape_count(plane);
    const float *y = places[IMAGE];
    cv_random coil_key = cv_generator_stream(key, COIL_STREAM);
    cv_random noise_key = cv_generator_stream(key, NOISE_STREAM);
    cv_draw_coil_maps(places[MAPS], (int)args->coils, plane, &coil_key);

    for (int64_t coil = 0; coil < args->coils; coil++) {
        const float *map = places[MAPS] + 2 * coil * pixels;
        float *seen = places[KSPACE] + 2 * coil * pixels;

        for (int64_t i = 0; i < pixels; i++) {
            double noise[2];
            cv_random_normals(&noise_key, coil * pixels + i, noise);
            seen[2 * i] = (float)(map[2 * i] * y[2 * i] - map[2 * i + 1] * y[2 * i + 1] + args->noise * noise[0]);
            seen[2 * i + 1] = (float)(map[2 * i] * y[2 * i + 1] + map[2 * i + 1] * y[2 * i] + args->noise * noise[1]);
        }
        measure(&(complex_image){.values = seen, .height = plane.dim[0], .width = plane.dim[1]}, plane, places[MASK]);
    }
}

static void generate(const cv_generator_args *common, const cv_source *sources, const cv_random *key,
                     float *const *places)
{
    const phantom_args *args = (const phantom_args *)common;
    cv_shape plane = plane_of(&sources[IMAGE].shape);
    int64_t pixels = cv_shape_count(plane);
    size_t image_bytes = 2 * pixels * sizeof(float);
    bool has_coils = args->coils > 0;

    complex_image image = {.values = places[IMAGE], .height = plane.dim[0], .width = plane.dim[1]};
    uniform_stream stream = {.key = cv_generator_stream(key, SHAPE_STREAM)};
    memset(image.values, 0, image_bytes);
    paint_head(&image, &stream);
    paint_structures(&image, &stream);
    apply_field_and_noise(&image, has_coils ? 0 : args->noise, &stream);

    float *mask = places[MASK];
    draw_mask_row(mask, image.width, args, key);
    for (int64_t i = image.width; i < pixels; i++)
        mask[i] = mask[i - image.width];

    if (has_coils) {
        measure_with_coils(args, plane, key, places);
        return;
    }
    complex_image kspace = {.values = places[KSPACE], .height = image.height, .width = image.width};
    memcpy(kspace.values, image.values, image_bytes);
    measure(&kspace, plane, mask);
}

const cv_generator cv_generator_phantom = {
    .kind.name = "phantom",
    .kind.help =
        "Undersampled MRI. The named inputs are `kspace`, which is fftshift(fft(ifftshift(y))) with norm ortho, "
        "times `mask`, which is 1 in the measured columns. y is the complex image, of modulus up to about 1.",
    .kind.args = phantom_table,
    .args_size = sizeof(phantom_args),
    .first_input = KSPACE_NAME,
    .describe = describe,
    .generate = generate,
};
