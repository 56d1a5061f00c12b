/* Digital modulations to tell apart. Each sample is a burst of random symbols of unit mean power, with raised-cosine
 * transitions between them, an unknown carrier phase and symbol timing, and white noise. */
#include "data/internal.h"
#include "math/random.h"

#include <math.h>

enum { BPSK, QPSK, PSK8, QAM16, PAM4, MODULATIONS };
enum { SYMBOL_STREAM = 1, NOISE_STREAM };

static const cv_arg radio_args[] = {
    CV_TASK_ARGS,
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "[1, 128]",
     .help = "Of one burst; its elements are in time order."},
    {"classes", CV_ARG_INT, CV_POSITIVE, .limit = MODULATIONS, .fallback = "5",
     .help = "The first so many of BPSK, QPSK, 8PSK, 16QAM and 4PAM."},
    {"snr_db", CV_ARG_REAL, .fallback = "18", .help = "Symbol power over noise power, in decibels."},
    {"samples_per_symbol", CV_ARG_INT, CV_POSITIVE, .fallback = "2", .help = "Oversampling."},
    {0},
};

static bool radio_describe(const cv_yaml *args, cv_source *sources, cv_error *err)
{
    sources[CV_X].exists = sources[CV_X].is_complex = sources[CV_Y].exists = true;
    if (fabs(cv_yaml_real(args, "snr_db")) > 300)
        return cv_yaml_refuse(cv_yaml_get(args, "snr_db"), err, "'snr_db' must be from -300 to 300");
    return cv_task_shape(args, "shape", &sources[CV_X].shape, err);
}

static void draw_symbol(int modulation, const cv_random *key, int64_t index, double symbol[2])
{
    int bits = (int)cv_random_below(key, index, 16);
    if (modulation <= PSK8) {
        double angle = 2 * CV_PI * bits / (2 << modulation);
        symbol[0] = cos(angle);
        symbol[1] = sin(angle);
    } else {
        symbol[0] = (2 * (bits & 3) - 3) / sqrt(modulation == QAM16 ? 10 : 5);
        symbol[1] = modulation == QAM16 ? (2 * (bits >> 2) - 3) / sqrt(10) : 0;
    }
}

static void radio_generate(const cv_yaml *args, const cv_source *sources, const cv_random *key, float *const *places)
{
    float *x = places[CV_X], *y = places[CV_Y];
    cv_random symbols = *key, noise = *key;
    symbols.stream = SYMBOL_STREAM;
    noise.stream = NOISE_STREAM;
    int modulation = (int)cv_random_below(key, 0, cv_yaml_int(args, "classes"));
    int64_t period = cv_yaml_int(args, "samples_per_symbol"), delay = (int64_t)cv_random_below(key, 1, period);
    double phase = 2 * CV_PI * cv_random_uniform(key, 2), cosine = cos(phase), sine = sin(phase);
    double deviation = sqrt(0.5 * pow(10, -cv_yaml_real(args, "snr_db") / 10)), from[2] = {0}, to[2], pair[2];
    draw_symbol(modulation, &symbols, 0, to);
    for (int64_t t = 0; t < sources[CV_X].floats / 2; t++) {
        int64_t within = (t + delay) % period;
        if (t == 0 || within == 0) {
            memcpy(from, to, sizeof from);
            draw_symbol(modulation, &symbols, (t + delay) / period + 1, to);
        }
        double blend = 0.5 - 0.5 * cos(CV_PI * (double)within / (double)period);
        double re = from[0] + blend * (to[0] - from[0]), im = from[1] + blend * (to[1] - from[1]);
        cv_random_normals(&noise, t, pair);
        x[2 * t] = (float)(re * cosine - im * sine + deviation * pair[0]);
        x[2 * t + 1] = (float)(re * sine + im * cosine + deviation * pair[1]);
    }
    *y = (float)modulation;
}

const cv_task_def cv_task_radio = {
    {"radio", .help = "Modulated bursts, labelled by modulation.", .args = radio_args}, radio_describe, radio_generate};
