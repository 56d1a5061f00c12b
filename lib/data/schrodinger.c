/* The cubic Schrodinger equation on a periodic box of side 2 pi, solved by Strang splitting. */
#include "data/internal.h"
#include "math/random.h"

#include <complex.h>
#include <math.h>

enum { SUBSTEPS = 16 };

static const cv_arg schrodinger_args[] = {
    CV_TASK_ARGS,
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "[1, 64]",
     .help = "Of one wave function. Every axis longer than 1 is one of space."},
    {"time", CV_ARG_REAL, .fallback = "0.25", .help = "How far y is ahead of x."},
    {"nonlinearity", CV_ARG_REAL, .fallback = "1", .help = "g; with 0 the particle is free."},
    {"bandwidth", CV_ARG_REAL, CV_POSITIVE, .fallback = "2",
     .help = "The spectrum of x falls as exp(-k^2 / (2 bandwidth^2))."},
    {0},
};

static bool schrodinger_describe(const cv_yaml *args, cv_source *sources, cv_error *err)
{
    sources[CV_X].exists = sources[CV_X].is_complex = true;
    if (!cv_task_shape(args, "shape", &sources[CV_X].shape, err))
        return false;
    sources[CV_Y] = sources[CV_X];
    return cv_task_plan_fft(sources[CV_X].shape, err);
}

/* |k|^2 of a Fourier coefficient. `*name` tells it apart in a way that does not depend on the grid. */
static double wavenumber_squared(const cv_shape *shape, int64_t index, uint64_t *name)
{
    double square = 0;
    *name = 0;
    for (int axis = shape->ndim - 1; axis >= 0; index /= shape->dim[axis--]) {
        int64_t length = shape->dim[axis], k = (index % length + length / 2) % length - length / 2;
        square += (double)(k * k);
        if (length > 1)
            *name = *name * 0x100001 + (uint64_t)k;
    }
    return square;
}

static float complex turned(float complex z, double angle, double scale)
{
    float re = (float)(scale * cos(angle)), im = (float)(scale * sin(angle));
    return (crealf(z) * re - cimagf(z) * im) + (crealf(z) * im + cimagf(z) * re) * I;
}

static void schrodinger_generate(const cv_yaml *args, const cv_source *sources, const cv_random *key,
                                 float *const *places)
{
    const cv_shape *shape = &sources[CV_X].shape;
    float complex *start = (float complex *)places[CV_X], *psi = (float complex *)places[CV_Y];
    int64_t count = cv_shape_count(*shape);
    double step = cv_yaml_real(args, "time") / SUBSTEPS, g = cv_yaml_real(args, "nonlinearity"),
           width = cv_yaml_real(args, "bandwidth"), power = 0, pair[2];
    uint64_t name;
    for (int64_t i = 0; i < count; i++) {
        double size = exp(-wavenumber_squared(shape, i, &name) / (2 * width * width));
        cv_random_normals(key, name, pair);
        start[i] = (float)(size * pair[0]) + (float)(size * pair[1]) * I;
        power += size * size * (pair[0] * pair[0] + pair[1] * pair[1]);
    }
    for (int64_t i = 0; i < count; i++)
        start[i] /= (float)sqrt(power);
    cv_task_fft(*shape, places[CV_X], true);
    memcpy(psi, start, count * sizeof *psi);
    for (int turn = 0; turn <= SUBSTEPS; turn++) {
        double share = turn == 0 || turn == SUBSTEPS ? 0.5 : 1;
        for (int64_t i = 0; i < count; i++)
            psi[i] = turned(psi[i],
                            -share * step * g * (crealf(psi[i]) * crealf(psi[i]) + cimagf(psi[i]) * cimagf(psi[i])), 1);
        if (turn == SUBSTEPS)
            break;
        cv_task_fft(*shape, places[CV_Y], false);
        for (int64_t i = 0; i < count; i++)
            psi[i] = turned(psi[i], -step * wavenumber_squared(shape, i, &name) / 2, 1 / (double)count);
        cv_task_fft(*shape, places[CV_Y], true);
    }
}

const cv_task_def cv_task_schrodinger = {
    {"schrodinger",
     .help = "x is a smooth random wave function of mean power 1, periodic on [0, 2 pi). y is where i dpsi/dt = "
             "-laplacian(psi) / 2 + g |psi|^2 psi takes it. A finer grid samples the same functions.",
     .args = schrodinger_args},
    schrodinger_describe,
    schrodinger_generate};
