/* One syllable at 8 kHz: the harmonics of a gliding pitch, each as loud as two resonances make it, under an envelope
 * that rises and falls. */
#include "data/synthetic/voice.h"
#include "math/elementary.h"

#include <complex.h>
#include <math.h>

/* In hertz. */
static const double sample_rate = 8000, lowest_pitch = 90, highest_pitch = 260, resonance_width = 120;

enum { RESONANCES = 2, MOST_HARMONICS = 48 };

typedef struct {
    cv_generator_args common;
    int64_t length;
} voice_args;

static const cv_arg voice_table[] = {
    CV_GENERATOR_ARGS(voice_args),
    {"length", CV_ARG_INT, CV_POSITIVE, .fallback = "4096", CV_FIELD(voice_args, length), .help = "Of one x."},
    {0},
};

static bool describe(const cv_generator_args *common, cv_source *sources, cv_error *err)
{
    const voice_args *args = (const voice_args *)common;
    sources[CV_X].exists = true;
    sources[CV_X].shape = (cv_shape){.ndim = 1, .dim = {args->length}};
    return true;
}

typedef struct {
    double pitch, glide;    /* at the start, and the share of that by which it has changed at the end */
    double start, duration; /* as shares of the sample */
    double resonances[RESONANCES];
} syllable;

static double draw_between(const cv_random *key, uint64_t index, double low, double high)
{
    return low + (high - low) * cv_random_uniform(key, index);
}

static syllable draw_syllable(const cv_random *key)
{
    return (syllable){
        .pitch = draw_between(key, 0, lowest_pitch, highest_pitch),
        .glide = draw_between(key, 1, -0.2, 0.2),
        .start = draw_between(key, 2, 0, 0.3),
        .duration = draw_between(key, 3, 0.4, 0.7),
        .resonances = {draw_between(key, 4, 300, 800), draw_between(key, 5, 900, 2400)},
    };
}

/* Those that would pass half the sample rate are left out. Returns how many there are. */
static int weigh_harmonics(const syllable *voice, double amplitudes[MOST_HARMONICS])
{
    double top_pitch = voice->pitch * (1 + fmax(0, voice->glide));
    int count = (int)cv_min(MOST_HARMONICS, (int64_t)(sample_rate / 2 / top_pitch));

    for (int k = 0; k < count; k++) {
        amplitudes[k] = 0;
        for (int i = 0; i < RESONANCES; i++) {
            double distance = ((k + 1) * voice->pitch - voice->resonances[i]) / resonance_width;
            amplitudes[k] += 1 / (1 + distance * distance) / (i + 1);
        }
    }
    return count;
}

static void generate(const cv_generator_args *common, const cv_source *sources, const cv_random *key,
                     float *const *places)
{
    syllable voice = draw_syllable(key);
    double amplitudes[MOST_HARMONICS] = {0};
    int harmonics = weigh_harmonics(&voice, amplitudes);

    int64_t length = sources[CV_X].floats;
    double phase = 0;
    for (int64_t t = 0; t < length; t++) {
        double progress = ((double)t / (double)length - voice.start) / voice.duration;
        places[CV_X][t] = 0;
        if (progress <= 0 || progress >= 1)
            continue;

        /* The sum of amplitudes[k] sin((k + 1) phase), by Horner's rule. */
        phase += 2 * CV_PI * voice.pitch * (1 + voice.glide * progress) / sample_rate;
        cv_wave wave = cv_double_wave(phase);
        double complex turn = wave.cosine + I * wave.sine;
        double complex sum = 0;
        for (int k = harmonics - 1; k >= 0; k--)
            sum = (sum + amplitudes[k]) * turn;
        places[CV_X][t] = (float)(cv_double_sin(CV_PI * progress) * cimag(sum));
    }
}

const cv_generator cv_generator_voice = {
    .kind = {.name = "voice", .help = "Voiced syllables at 8 kHz, as real waveforms with no y.", .args = voice_table},
    .args_size = sizeof(voice_args),
    .describe = describe,
    .generate = generate,
};
