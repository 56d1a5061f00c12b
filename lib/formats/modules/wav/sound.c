/* The WAV module, by libsndfile. Mono is real, stereo is I and Q, and more channels are (samples, channels). Integers
 * have the values that are stored. */
#include "formats/format.h"

#include <inttypes.h>
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEREO = 2,
    PIECE_FRAMES = 4096,
    UINT8_CENTRE = 128, /* which libsndfile takes off */
    LOG_BYTES = 4096,
};

/* A frame is a sample of each channel. */
typedef struct {
    cv_array base;
    SNDFILE *file;
    SF_INFO info;
} sound;

static bool has_channel_axis(const sound *s)
{
    return s->info.channels > STEREO;
}

static int encoding_of(const sound *s)
{
    return s->info.format & SF_FORMAT_SUBMASK;
}

typedef struct {
    int code;
    cv_encoding encoding;
    int bits;         /* of the numbers that the library gives */
    int stored_bytes; /* 0 if numbers are packed in blocks */
} coding;

/* The library expands compressed sound to 16 bits. */
static coding coding_of(const sound *s)
{
    static const coding known[] = {
        {SF_FORMAT_PCM_U8, CV_ENCODING_UNSIGNED, 8, 1}, {SF_FORMAT_PCM_16, CV_ENCODING_SIGNED, 16, 2},
        {SF_FORMAT_PCM_24, CV_ENCODING_SIGNED, 24, 3},  {SF_FORMAT_PCM_32, CV_ENCODING_SIGNED, 32, 4},
        {SF_FORMAT_FLOAT, CV_ENCODING_FLOAT, 32, 4},    {SF_FORMAT_DOUBLE, CV_ENCODING_FLOAT, 64, 8},
        {SF_FORMAT_ULAW, CV_ENCODING_SIGNED, 16, 1},    {SF_FORMAT_ALAW, CV_ENCODING_SIGNED, 16, 1},
    };
    for (int i = 0; i < CV_COUNT(known); i++)
        if (known[i].code == encoding_of(s))
            return known[i];
    return (coding){.code = encoding_of(s), .encoding = CV_ENCODING_SIGNED, .bits = 16};
}

static bool read_frames(const sound *s, int64_t first, int64_t count, float *out)
{
    if (sf_seek(s->file, first, SEEK_SET) < 0)
        return false;
    return sf_readf_float(s->file, out, count) == count;
}

static bool wav_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    const sound *s = (const sound *)self;
    int64_t elements_per_frame = has_channel_axis(s) ? s->info.channels : 1;
    int64_t first_frame = first / elements_per_frame;
    int64_t frames = count / elements_per_frame;
    if (!read_frames(s, first_frame, frames, out))
        return cv_refuse(err, "%s: cannot read from sample %" PRId64 ": %s", self->path, first_frame,
                         sf_strerror(s->file));

    if (encoding_of(s) == SF_FORMAT_PCM_U8)
        for (int64_t i = 0; i < frames * s->info.channels; i++)
            out[i] += UINT8_CENTRE;
    return true;
}

static void wav_close(cv_array *self)
{
    sound *s = (sound *)self;
    if (s->file)
        sf_close(s->file);
}

/* A recorder that streams leaves the size at or near its largest, signed or not. */
static bool is_placeholder_size(int64_t size)
{
    const int64_t nearly_int32_max = 0x7ffff000;
    return size == UINT32_MAX || (size >= nearly_int32_max && size <= INT32_MAX);
}

/* libsndfile reads what there is of a cut file, and only its log tells, with a line "data : 8000 (should be 5000)". */
static bool is_cut_short(SNDFILE *file)
{
    static const char label[] = "\ndata : ";
    char log[LOG_BYTES] = "";
    sf_command(file, SFC_GET_LOG_INFO, log, sizeof log);
    const char *line = strstr(log, label);
    if (!line)
        return false;

    char *remark;
    int64_t claimed = strtoll(line + strlen(label), &remark, 10);
    return cv_starts_with(remark, " (should be") && !is_placeholder_size(claimed);
}

static bool open_file(sound *s, const cv_input *input, cv_error *err)
{
    s->file = sf_open(cv_input_path(input).text, SFM_READ, &s->info);
    if (!s->file)
        return cv_input_refuse(input, err, "the WAV file is damaged, or of an unknown encoding");
    if (is_cut_short(s->file))
        return cv_input_refuse(input, err, "the WAV file is cut short");

    sf_command(s->file, SFC_SET_NORM_FLOAT, NULL, SF_FALSE);
    return true;
}

static bool describe(sound *s, cv_error *err)
{
    cv_array *array = &s->base;
    SF_FORMAT_INFO encoding = {.format = encoding_of(s), .name = ""};
    sf_command(NULL, SFC_GET_FORMAT_INFO, &encoding, sizeof encoding);
    snprintf(array->element, sizeof array->element, "%s", encoding.name ? encoding.name : "");
    array->is_complex = s->info.channels == STEREO;

    coding numbers = coding_of(s);
    array->traits.encoding = numbers.encoding;
    array->traits.bits = numbers.bits;
    array->traits.is_recording = true;
    array->traits.rate = s->info.samplerate;

    cv_shape shape = {.ndim = 1, .dim = {s->info.frames, s->info.channels}};
    if (has_channel_axis(s)) {
        shape.ndim = 2;
        array->piece = (int64_t)PIECE_FRAMES * s->info.channels; /* the library reads only whole frames */
    }
    return cv_array_set_shape(array, shape, CV_LAST_AXIS_FASTEST, err);
}

static cv_array *wav_open(const cv_input *input, cv_error *err)
{
    sound *s = cv_array_create(input, sizeof *s, err);
    if (!s)
        return NULL;
    s->base.read = wav_read;
    s->base.close = wav_close;

    if (!open_file(s, input, err))
        goto failed;
    if (!describe(s, err))
        goto failed;
    return &s->base;

failed:
    cv_array_close(&s->base);
    return NULL;
}

CV_MODULE_FORMAT = {.open = wav_open};
