/* The WAV module, by libsndfile. Mono is real, stereo is I and Q, and more channels are (samples, channels). Integers
 * have the values that are stored. */
#include "formats/format.h"
#include "formats/modules/wav/chunks.h"

#include <inttypes.h>
#include <sndfile.h>
#include <stdio.h>

enum {
    STEREO = 2,
    PIECE_FRAMES = 4096,
    UINT8_CENTRE = 128, /* which libsndfile takes off */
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

/* The header has given the encoding. This has the library take the samples as bare numbers, whatever their size. */
static bool reopen_as_raw(sound *s, const cv_input *input, const cv_wav_samples *samples)
{
    sf_close(s->file);
    s->info.format = SF_FORMAT_RAW | encoding_of(s) | (samples->is_big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    s->file = sf_open(cv_input_path(input).text, SFM_READ, &s->info);
    if (!s->file)
        return false;

    sf_count_t offset = samples->offset;
    return sf_command(s->file, SFC_SET_RAW_START_OFFSET, &offset, sizeof offset) == 0;
}

/* Sets the number of frames. Where numbers are packed in blocks, only the library can count them. */
static bool count_frames(sound *s, const cv_input *input, const cv_wav_samples *samples, cv_error *err)
{
    int64_t frame_bytes = (int64_t)coding_of(s).stored_bytes * s->info.channels;
    if (frame_bytes == 0) {
        bool is_uncounted = samples->size > UINT32_MAX || (samples->size > 0 && s->info.frames == 0);
        if (is_uncounted)
            return cv_input_refuse(input, err, "the WAV file is compressed, and its header does not give its size");
        return true;
    }

    int64_t frames = samples->size / frame_bytes;
    if (frames > s->info.frames && !reopen_as_raw(s, input, samples))
        return cv_input_refuse(input, err, "the WAV file cannot be read beyond the size in its header");
    s->info.frames = frames;
    return true;
}

static bool open_file(sound *s, const cv_input *input, cv_error *err)
{
    cv_wav_samples samples;
    if (!cv_wav_find_samples(input, &samples, err))
        return false;

    s->file = sf_open(cv_input_path(input).text, SFM_READ, &s->info);
    if (!s->file)
        return cv_input_refuse(input, err, "the WAV file is damaged, or of an unknown encoding");
    if (!count_frames(s, input, &samples, err))
        return false;
    sf_command(s->file, SFC_SET_NORM_FLOAT, NULL, SF_FALSE);

    if (samples.verdict == CV_WAV_SIZE_UNSET)
        cv_array_warn(&s->base, "the size in its header was never filled in, so it is read to the end of the file");
    if (samples.verdict == CV_WAV_SIZE_DOUBTED)
        cv_array_warn(&s->base, "%" PRId64 " bytes follow the samples that its header counts, and are left out",
                      input->size - samples.offset - samples.size);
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
