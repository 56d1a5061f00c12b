/* Writing a WAV file of float32, by libsndfile. Each number of an item is a channel, so I and Q are stereo. */
#include "base/memory.h"
#include "formats/writers/modules.h"

#include <inttypes.h>
#include <math.h>
#include <sndfile.h>
#include <stdlib.h>

enum { USUAL_RATE = 48000, MOST_CHANNELS = 1024 };

typedef struct {
    cv_writer base;
    SNDFILE *sound;
    const char *path;
} sound_writer;

static bool add_frames(cv_writer *self, const float *items, int64_t count, cv_error *err)
{
    const sound_writer *w = (const sound_writer *)self;
    if (sf_writef_float(w->sound, items, count) != count)
        return cv_fail(err, "cannot write %s: %s", w->path, sf_strerror(w->sound));
    return true;
}

static bool close_sound(cv_writer *self, bool is_whole, cv_error *err)
{
    sound_writer *w = (sound_writer *)self;
    int code = sf_close(w->sound);
    if (is_whole && code != 0)
        is_whole = cv_fail(err, "cannot write %s: %s", w->path, sf_error_number(code));

    free(w);
    return is_whole;
}

static bool describe(const cv_output *file, const cv_array_plan *plan, SF_INFO *info, cv_error *err)
{
    int64_t channels = cv_plan_item_floats(plan);
    if (channels > MOST_CHANNELS)
        return cv_refuse(err, "%s would have %" PRId64 " channels, but a WAV file has at most %d; write .npy",
                         file->path, channels, MOST_CHANNELS);
    if (plan->rate > INT32_MAX)
        return cv_refuse(err, "%s cannot have the input's rate of %.10g samples a second; write .cf32 or .npy",
                         file->path, plan->rate);

    *info = (SF_INFO){
        .samplerate = plan->rate > 0 ? (int)cv_max(1, lround(plan->rate)) : USUAL_RATE,
        .channels = (int)channels,
        .format = SF_FORMAT_RF64 | SF_FORMAT_FLOAT,
    };
    return true;
}

static cv_writer *open_writer(const cv_output *file, const cv_array_plan *plan, cv_error *err)
{
    SF_INFO info;
    if (!describe(file, plan, &info, err))
        return NULL;
    sound_writer *w = cv_alloc(1, sizeof *w, err);
    if (!w)
        return NULL;

    *w = (sound_writer){.base = {.add = add_frames, .close = close_sound}, .path = file->path};
    w->sound = sf_open_fd(file->fd, SFM_WRITE, &info, SF_FALSE);
    if (!w->sound) {
        cv_fail(err, "cannot write %s: %s", file->path, sf_strerror(NULL));
        free(w);
        return NULL;
    }

    /* It stays an RF64 only if it passes the 4 GB that a WAV header can count. */
    sf_command(w->sound, SFC_RF64_AUTO_DOWNGRADE, NULL, SF_TRUE);
    return &w->base;
}

CV_MODULE_WRITER = open_writer;
