/* The WAV module, by libsndfile. Stereo is I and Q; integers keep the values that are stored. */
#include "formats/format.h"

#include <sndfile.h>
#include <stdio.h>

typedef struct {
    cv_array base;
    SNDFILE *file;
    SF_INFO info;
} sound;

static bool wav_read(cv_array *self, int64_t first, int64_t count, float *out, cv_error *err)
{
    const sound *s = (const sound *)self;
    int64_t each = s->info.channels > 2 ? s->info.channels : 1;
    if (sf_seek(s->file, first / each, SEEK_SET) < 0 || sf_readf_float(s->file, out, count / each) != count / each)
        return cv_refuse(err, "%s: cannot read from sample %" PRId64 ": %s", self->path, first / each,
                         sf_strerror(s->file));
    for (int64_t i = 0; (s->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_U8 && i < count / each * s->info.channels;
         i++)
        out[i] += 128;
    return true;
}

static void wav_close(cv_array *self)
{
    if (((sound *)self)->file)
        sf_close(((sound *)self)->file);
}

/* libsndfile reads what there is of a cut file, and only its log tells. A recorder that streams leaves the size at its
 * largest, which is no claim. */
static bool is_cut_short(SNDFILE *file)
{
    char log[4096] = "";
    sf_command(file, SFC_GET_LOG_INFO, log, sizeof log);
    const char *line = strstr(log, "\ndata : ");
    if (!line)
        return false;
    char *end;
    int64_t claimed = strtoll(line + strlen("\ndata : "), &end, 10);
    return strncmp(end, " (should be", 11) == 0 && claimed != UINT32_MAX &&
           (claimed < 0x7ffff000 || claimed > INT32_MAX);
}

static cv_array *wav_open(const cv_input *input, cv_error *err)
{
    sound *s = cv_array_create(input, sizeof *s, err);
    if (!s)
        return NULL;
    cv_array *array = &s->base;
    array->read = wav_read;
    array->close = wav_close;
    s->file = sf_open(cv_input_path(input).text, SFM_READ, &s->info);
    if (!s->file || is_cut_short(s->file))
        return cv_array_unless_failed(array,
                                      cv_input_refuse(input, err, "the WAV file is %s",
                                                      s->file ? "cut short" : "damaged, or of an unknown encoding"));
    sf_command(s->file, SFC_SET_NORM_FLOAT, NULL, SF_FALSE);
    SF_FORMAT_INFO encoding = {.format = s->info.format & SF_FORMAT_SUBMASK, .name = ""};
    sf_command(NULL, SFC_GET_FORMAT_INFO, &encoding, sizeof encoding);
    snprintf(array->element, sizeof array->element, "%s", encoding.name ? encoding.name : "");
    array->is_complex = s->info.channels == 2;
    if (s->info.channels > 2)
        array->piece = (int64_t)4096 * s->info.channels;
    return cv_array_unless_failed(
        array, cv_array_set_shape(array, (cv_shape){s->info.channels > 2 ? 2 : 1, {s->info.frames, s->info.channels}},
                                  false, err));
}

CV_MODULE_FORMAT = {.open = wav_open};
