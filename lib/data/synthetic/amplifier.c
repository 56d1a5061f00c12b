/* x is a sum of tones with random phases, which fill a fifth of the band as the carriers of OFDM do. The amplifier has
 * an echo before and after a nonlinearity without memory, which makes it a Wiener-Hammerstein system:
 *
 *   u[t] = x[t] + before x[t - 1]
 *   v[t] = gain u[t] exp(i turn |u[t]|^2) / sqrt(1 + compression |u[t]|^2)
 *   y[t] = v[t] + after v[t - 2] + noise[t] */
#include "data/synthetic/amplifier.h"

#include "base/common.h"
#include "math/elementary.h"

#include <complex.h>
#include <math.h>

enum { TONES = 64, ECHO_AFTER_DELAY = 2 };
enum { FREQUENCY_STREAM = 1, PHASE_STREAM, NOISE_STREAM };

static const double bandwidth = 0.2, input_rms = 0.3, noise_rms = 0.002;
static const double gain = 1.2, turn = 0.3, compression = 0.5;
static const double complex echo_before = 0.1 * I, echo_after = -0.05;

/* exp(i angle) */
static double complex unit_at(double angle)
{
    cv_wave wave = cv_double_wave(angle);
    return wave.cosine + I * wave.sine;
}

typedef struct {
    cv_generator_args common;
    int64_t length;
} amplifier_args;

static const cv_arg amplifier_table[] = {
    CV_GENERATOR_ARGS(amplifier_args),
    {"length", CV_ARG_INT, CV_POSITIVE, .fallback = "256", CV_FIELD(amplifier_args, length), .help = "Of x and of y."},
    {0},
};

static bool describe(const cv_generator_args *common, cv_source *sources, cv_error *err)
{
    const amplifier_args *args = (const amplifier_args *)common;
    for (int i = CV_X; i <= CV_Y; i++) {
        sources[i].exists = true;
        sources[i].is_complex = true;
        sources[i].shape = (cv_shape){.ndim = 1, .dim = {args->length}};
    }
    return true;
}

typedef struct {
    double complex now[TONES];
    double complex step[TONES]; /* what each is multiplied by from one sample to the next */
} tones;

/* Each has a random place within its own share of the band, so the signal never repeats. */
static tones draw_tones(const cv_random *key)
{
    cv_random frequency_key = cv_generator_stream(key, FREQUENCY_STREAM);
    cv_random phase_key = cv_generator_stream(key, PHASE_STREAM);

    tones drawn;
    for (int k = 0; k < TONES; k++) {
        double frequency = bandwidth * ((k + cv_random_uniform(&frequency_key, k)) / TONES - 0.5);
        drawn.step[k] = unit_at(2 * CV_PI * frequency);
        drawn.now[k] = input_rms / sqrt(TONES) * unit_at(2 * CV_PI * cv_random_uniform(&phase_key, k));
    }
    return drawn;
}

static double complex next_input(tones *signal)
{
    double complex sum = 0;
    for (int k = 0; k < TONES; k++) {
        sum += signal->now[k];
        signal->now[k] *= signal->step[k];
    }
    return sum;
}

static double complex distort(double complex u)
{
    double power = creal(u * conj(u));
    return gain * u * unit_at(turn * power) / sqrt(1 + compression * power);
}

static void store(float *place, int64_t t, double complex z)
{
    place[2 * t] = (float)creal(z);
    place[2 * t + 1] = (float)cimag(z);
}

/* The amplifier is at rest before the first sample. */
static void generate(const cv_generator_args *common, const cv_source *sources, const cv_random *key,
                     float *const *places)
{
    const amplifier_args *args = (const amplifier_args *)common;
    cv_random noise_key = cv_generator_stream(key, NOISE_STREAM);
    tones signal = draw_tones(key);
    double complex x_before = 0;
    double complex v_before[ECHO_AFTER_DELAY] = {0};

    for (int64_t t = 0; t < args->length; t++) {
        double complex x = next_input(&signal);
        double complex v = distort(x + echo_before * x_before);
        double complex *delayed = &v_before[t % ECHO_AFTER_DELAY];

        double noise[2];
        cv_random_normals(&noise_key, t, noise);
        store(places[CV_X], t, x);
        store(places[CV_Y], t, v + echo_after * *delayed + noise_rms * sqrt(0.5) * (noise[0] + I * noise[1]));

        x_before = x;
        *delayed = v;
    }
}

const cv_generator cv_generator_amplifier = {
    .kind = {.name = "amplifier",
             .help =
                 "A wide-band signal as x, and as y what a power amplifier with memory makes of it. The noise in y is "
                 "about 45 dB below it.",
             .args = amplifier_table},
    .args_size = sizeof(amplifier_args),
    .describe = describe,
    .generate = generate,
};
