/* Digital modulations to tell apart. A sample is a burst of random symbols s[0], s[1], ... of unit mean power, with P
 * points to a symbol, an unknown delay d of less than a symbol, an unknown carrier phase, and white noise:
 *
 *   x[t] = (s[n] + b (s[n + 1] - s[n])) exp(i phase) + noise[t],   where t + d = n P + r, with 0 <= r < P,
 *                                                                  and b = (1 - cos(pi r / P)) / 2.
 *
 * So b is a raised cosine that goes from 0 to 1 over a symbol. The label is the modulation. */
#include "data/synthetic/radio.h"

#include "base/common.h"
#include "math/elementary.h"
#include "yaml/fields.h"

#include <math.h>

typedef enum { BPSK, QPSK, PSK8, QAM16, PAM4, MODULATION_COUNT } modulation_kind;

enum { SYMBOL_STREAM = 1, NOISE_STREAM };

/* The indices of the draws on a sample's own key. */
enum { MODULATION_DRAW, DELAY_DRAW, PHASE_DRAW };

enum { LARGEST_SNR_DB = 300 };

typedef struct {
    cv_generator_args common;
    const cv_yaml *shape;
    int64_t classes;
    double snr_db;
    int64_t samples_per_symbol;
} radio_args;

#define FIELD(member) CV_FIELD(radio_args, member)

static const cv_arg radio_table[] = {
    CV_GENERATOR_ARGS(radio_args),
    {"shape", CV_ARG_INT, CV_POSITIVE, .many = true, .fallback = "[1, 128]", FIELD(shape),
     .help = "Of one burst; its elements are in time order."},
    {"classes", CV_ARG_INT, CV_POSITIVE, .limit = MODULATION_COUNT, .fallback = "5", FIELD(classes),
     .help = "The first so many of BPSK, QPSK, 8PSK, 16QAM and 4PAM."},
    {"snr_db", CV_ARG_REAL, .fallback = "18", FIELD(snr_db), .help = "Symbol power over noise power, in decibels."},
    {"samples_per_symbol", CV_ARG_INT, CV_POSITIVE, .fallback = "2", FIELD(samples_per_symbol),
     .help = "Oversampling."},
    {0},
};

static bool describe(const cv_generator_args *common, cv_source *sources, cv_error *err)
{
    const radio_args *args = (const radio_args *)common;
    if (fabs(args->snr_db) > LARGEST_SNR_DB)
        return cv_yaml_refuse(cv_args_get(common->node, "snr_db"), err, "'snr_db' must be from -%d to %d",
                              LARGEST_SNR_DB, LARGEST_SNR_DB);

    sources[CV_X].exists = true;
    sources[CV_X].is_complex = true;
    sources[CV_Y].exists = true;
    return cv_generator_read_shape(args->shape, "shape", &sources[CV_X].shape, err);
}

typedef struct {
    double re, im;
} iq_point;

/* One of `count` points, evenly spaced on the unit circle. A `number` beyond them goes round again. */
static iq_point psk_point(int number, int count)
{
    double angle = 2 * CV_PI * number / count;
    return (iq_point){.re = cv_double_cos(angle), .im = cv_double_sin(angle)};
}

/* Two bits as -3, -1, 1 or 3. The mean square of these is 5, so a pair of them has the mean power 10. */
static int amplitude_level(int two_bits)
{
    return 2 * two_bits - 3;
}

static iq_point draw_symbol(modulation_kind modulation, const cv_random *key, int64_t index)
{
    int bits = (int)cv_random_below(key, index, 16);
    switch (modulation) {
    case BPSK:
        return psk_point(bits, 2);
    case QPSK:
        return psk_point(bits, 4);
    case PSK8:
        return psk_point(bits, 8);
    case QAM16:
        return (iq_point){.re = amplitude_level(bits & 3) / sqrt(10), .im = amplitude_level(bits >> 2) / sqrt(10)};
    default: /* PAM4 */
        return (iq_point){.re = amplitude_level(bits & 3) / sqrt(5), .im = 0};
    }
}

static void generate(const cv_generator_args *common, const cv_source *sources, const cv_random *key,
                     float *const *places)
{
    const radio_args *args = (const radio_args *)common;
    cv_random symbol_key = cv_generator_stream(key, SYMBOL_STREAM);
    cv_random noise_key = cv_generator_stream(key, NOISE_STREAM);

    modulation_kind modulation = (modulation_kind)cv_random_below(key, MODULATION_DRAW, args->classes);
    int64_t period = args->samples_per_symbol;
    int64_t delay = (int64_t)cv_random_below(key, DELAY_DRAW, period);
    double phase = 2 * CV_PI * cv_random_uniform(key, PHASE_DRAW);
    iq_point carrier = {.re = cv_double_cos(phase), .im = cv_double_sin(phase)};

    /* The symbols have power 1, so the noise has power 10^(-snr / 10): half of it in each part. */
    double deviation = sqrt(0.5 * cv_double_power(10, -args->snr_db / 10));

    float *x = places[CV_X];
    int64_t length = sources[CV_X].floats / 2;
    iq_point from = {0};
    iq_point to = draw_symbol(modulation, &symbol_key, 0);
    for (int64_t t = 0; t < length; t++) {
        int64_t within_symbol = (t + delay) % period;
        if (t == 0 || within_symbol == 0) {
            from = to;
            to = draw_symbol(modulation, &symbol_key, (t + delay) / period + 1);
        }

        double blend = 0.5 - 0.5 * cv_double_cos(CV_PI * (double)within_symbol / (double)period);
        double re = from.re + blend * (to.re - from.re);
        double im = from.im + blend * (to.im - from.im);

        double noise[2];
        cv_random_normals(&noise_key, t, noise);
        x[2 * t] = (float)(re * carrier.re - im * carrier.im + deviation * noise[0]);
        x[2 * t + 1] = (float)(re * carrier.im + im * carrier.re + deviation * noise[1]);
    }

    *places[CV_Y] = (float)modulation;
}

const cv_generator cv_generator_radio = {
    .kind = {.name = "radio", .help = "Modulated bursts, labelled by modulation.", .args = radio_table},
    .args_size = sizeof(radio_args),
    .describe = describe,
    .generate = generate,
};
