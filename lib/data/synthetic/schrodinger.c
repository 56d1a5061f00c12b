/* The cubic Schrodinger equation on a periodic box of side 2 pi, so that wavenumbers are whole:
 *
 *   i dpsi/dt = -laplacian(psi) / 2 + g |psi|^2 psi.
 *
 * Each term alone is solved exactly, over a time h, by turning phases:
 *
 *   N(h), the nonlinear term, leaves |psi| as it is, so   psi(x) *= exp(-i g |psi(x)|^2 h);
 *   L(h), the Laplacian, is -|k|^2 on a Fourier mode, so  psi(k) *= exp(-i |k|^2 h / 2).
 *
 * Strang splitting takes N(h/2) L(h) N(h/2) for the two together, which is right to second order in h. Neighbouring
 * halves merge, so the whole is N(h/2) L(h) N(h) L(h) ... N(h) L(h) N(h/2). */
#include "data/synthetic/schrodinger.h"

#include "data/synthetic/fft.h"
#include "math/elementary.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum { TIME_INTERVALS = 16 };

typedef struct {
    cv_generator_args common;
    const cv_yaml *shape;
    double time;
    double nonlinearity;
    double bandwidth;
} schrodinger_args;

#define FIELD(member) CV_FIELD(schrodinger_args, member)

static const cv_arg schrodinger_table[] = {
    CV_GENERATOR_ARGS(schrodinger_args),
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "[1, 64]", FIELD(shape),
     .help = "Of one wave function. Every axis longer than 1 is one of space."},
    {"time", CV_ARG_REAL, .fallback = "0.25", FIELD(time), .help = "How far y is ahead of x."},
    {"nonlinearity", CV_ARG_REAL, .fallback = "1", FIELD(nonlinearity), .help = "g; with 0 the particle is free."},
    {"bandwidth", CV_ARG_REAL, CV_POSITIVE, .fallback = "2", FIELD(bandwidth),
     .help = "The spectrum of x falls as exp(-k^2 / (2 bandwidth^2))."},
    {0},
};

static bool describe(const cv_generator_args *common, cv_source *sources, cv_error *err)
{
    const schrodinger_args *args = (const schrodinger_args *)common;
    cv_source wave = {.exists = true, .is_complex = true};
    if (!cv_generator_read_shape(args->shape, "shape", &wave.shape, err))
        return false;

    sources[CV_X] = wave;
    sources[CV_Y] = wave;
    return cv_generator_plan_fft(wave.shape, err);
}

typedef struct {
    double k_squared;
    uint64_t id; /* depends on the wave vector and not on the grid, so a finer grid draws the same coefficients */
} fourier_mode;

/* The mode at an index of the FFT, whose wavenumbers on an axis of length 6 are 0, 1, 2, -3, -2, -1. */
static fourier_mode mode_at(const cv_shape *shape, int64_t index)
{
    const uint64_t id_radix = 0x100001;

    fourier_mode mode = {0};
    for (int axis = shape->ndim - 1; axis >= 0; axis--) {
        int64_t length = shape->dim[axis];
        int64_t k = (index % length + length / 2) % length - length / 2;
        index /= length;

        mode.k_squared += (double)(k * k);
        if (length > 1)
            mode.id = mode.id * id_radix + (uint64_t)k;
    }
    return mode;
}

/* The coefficients are Gaussian, under the envelope exp(-|k|^2 / (2 bandwidth^2)). By Parseval's theorem, the mean of
 * |psi|^2 after an unnormalised inverse FFT is the sum of their squares, which is scaled to 1. */
static void draw_wave(float complex *psi, const cv_shape *shape, double bandwidth, const cv_random *key)
{
    int64_t count = cv_shape_count(*shape);
    double power = 0;
    for (int64_t i = 0; i < count; i++) {
        fourier_mode mode = mode_at(shape, i);
        double envelope = cv_double_exp(-mode.k_squared / (2 * bandwidth * bandwidth));

        double normals[2];
        cv_random_normals(key, mode.id, normals);
        psi[i] = (float)(envelope * normals[0]) + (float)(envelope * normals[1]) * I;
        power += envelope * envelope * (normals[0] * normals[0] + normals[1] * normals[1]);
    }

    for (int64_t i = 0; i < count; i++)
        psi[i] /= (float)sqrt(power);
    cv_generator_inverse_fft(*shape, (float *)psi);
}

/* z * scale * exp(i angle) */
static float complex turned(float complex z, double angle, double scale)
{
    cv_wave wave = cv_double_wave(angle);
    float re = (float)(scale * wave.cosine);
    float im = (float)(scale * wave.sine);
    return (crealf(z) * re - cimagf(z) * im) + (crealf(z) * im + cimagf(z) * re) * I;
}

/* N(h) */
static void apply_nonlinearity(float complex *psi, const cv_shape *shape, double g, double h)
{
    int64_t count = cv_shape_count(*shape);
    for (int64_t i = 0; i < count; i++) {
        float density = crealf(psi[i]) * crealf(psi[i]) + cimagf(psi[i]) * cimagf(psi[i]);
        psi[i] = turned(psi[i], -h * g * density, 1);
    }
}

/* L(h). The two FFTs multiply by the count, which is divided out between them. */
static void apply_laplacian(float complex *psi, const cv_shape *shape, double h)
{
    int64_t count = cv_shape_count(*shape);
    cv_generator_fft(*shape, (float *)psi);
    for (int64_t i = 0; i < count; i++)
        psi[i] = turned(psi[i], -h * mode_at(shape, i).k_squared / 2, 1 / (double)count);
    cv_generator_inverse_fft(*shape, (float *)psi);
}

static void evolve(float complex *psi, const cv_shape *shape, const schrodinger_args *args)
{
    double h = args->time / TIME_INTERVALS;
    double g = args->nonlinearity;

    apply_nonlinearity(psi, shape, g, h / 2);
    for (int interval = 1; interval < TIME_INTERVALS; interval++) {
        apply_laplacian(psi, shape, h);
        apply_nonlinearity(psi, shape, g, h);
    }
    apply_laplacian(psi, shape, h);
    apply_nonlinearity(psi, shape, g, h / 2);
}

static void generate(const cv_generator_args *common, const cv_source *sources, const cv_random *key,
                     float *const *places)
{
    const schrodinger_args *args = (const schrodinger_args *)common;
    const cv_shape *shape = &sources[CV_X].shape;
    float complex *start = (float complex *)places[CV_X];
    float complex *end = (float complex *)places[CV_Y];

    draw_wave(start, shape, args->bandwidth, key);
    memcpy(end, start, cv_shape_count(*shape) * sizeof *end);
    evolve(end, shape, args);
}

const cv_generator cv_generator_schrodinger = {
    .kind.name = "schrodinger",
    .kind.help = "x is a smooth random wave function of mean power 1, periodic on [0, 2 pi). y is where i dpsi/dt = "
                 "-laplacian(psi) / 2 + g |psi|^2 psi takes it. A finer grid samples the same functions.",
    .kind.args = schrodinger_table,
    .args_size = sizeof(schrodinger_args),
    .describe = describe,
    .generate = generate,
};
