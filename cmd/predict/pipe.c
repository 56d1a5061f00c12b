#include "predict/pipe.h"

#include "base/memory.h"
#include "data/source/box.h"
#include "formats/plain/plain.h"
#include "formats/readers/raw.h"
#include "launch/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* A sample of a recording has time as its last axis. */
static bool settle_shapes(cv_pipe *pipe, const cv_shape *trained, cv_error *err)
{
    const cv_cut *cut = &pipe->cut;
    bool has_window = cut->way == CV_BY_WINDOW;
    cv_shape instant = cut->request.sample;
    if (instant.ndim == 0 && !trained && !has_window)
        return cv_refuse(err, "the checkpoint does not say what shape a sample has; add window=N or shape=[C,N]");

    if (instant.ndim > 0 && has_window) {
        instant = cv_shape_squeezed(instant);
    } else if (instant.ndim == 0 && trained) {
        instant = *trained;
        if (has_window && instant.ndim > 0)
            instant.ndim--;
    }

    pipe->extent = has_window ? cut->extent[0] : 1;
    pipe->hop = has_window ? cut->hop[0] : 1;
    pipe->instant_bytes = cv_shape_count(instant) * cv_number_bytes(pipe->numbers);

    cv_shape *sample = &pipe->sample.shape;
    *sample = instant;
    if (has_window)
        sample->dim[sample->ndim++] = pipe->extent;
    if (cv_shape_count(*sample) > INT32_MAX)
        return cv_refuse(err, "a sample of shape %s is over the limit of 2^31 elements", cv_shape_text(*sample).text);
    return true;
}

bool cv_pipe_describe(cv_pipe *pipe, const cv_cut *cut, const cv_shape *trained, cv_error *err)
{
    pipe->cut = *cut;
    if (!cut->request.dtype)
        return cv_refuse(err, "a stream does not say what its numbers are; add a dtype, such as dtype=cf32_le, "
                              "dtype=ci16_le or dtype=rf32_le");
    if (!cv_raw_parse_dtype(cut->request.dtype, &pipe->numbers, err))
        return false;

    pipe->traits = (cv_traits){.is_recording = true};
    cv_traits_set_number_type(&pipe->traits, pipe->numbers);
    pipe->sample.dtype = pipe->numbers.is_complex ? CV_C64 : CV_F32;
    return settle_shapes(pipe, trained, err);
}

bool cv_pipe_start(cv_pipe *pipe, int64_t samples, cv_error *err)
{
    /* The usual 64 kB would keep the batches small when the writer is ahead. It fails, harmlessly, on a file. */
    enum { PIPE_BYTES = 1 << 20 };
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);

    /* A window's worth may be left from before each read. */
    pipe->room = (samples + 1) * pipe->extent * pipe->instant_bytes;
    pipe->held = cv_alloc(pipe->room, 1, err);
    pipe->converted = cv_alloc(1, cv_type_bytes(&pipe->sample), err);

    pipe->held_from = -pipe->cut.request.offset;
    pipe->arrived = pipe->held_from;
    return pipe->held && pipe->converted;
}

void cv_pipe_close(cv_pipe *pipe)
{
    free(pipe->held);
    free(pipe->converted);
}

/* Counting */

int64_t cv_pipe_instants(const cv_pipe *pipe)
{
    return cv_max(0, pipe->arrived) / pipe->instant_bytes;
}

int64_t cv_pipe_spare_instants(const cv_pipe *pipe)
{
    int64_t covered = pipe->next_start > 0 ? pipe->next_start - pipe->hop + pipe->extent : 0;
    return cv_pipe_instants(pipe) - covered;
}

int64_t cv_pipe_spare_bytes(const cv_pipe *pipe)
{
    return cv_max(0, pipe->arrived) % pipe->instant_bytes;
}

static bool has_a_sample(const cv_pipe *pipe)
{
    return pipe->next_start + pipe->extent <= cv_pipe_instants(pipe);
}

/* Reading */

/* It keeps the latest window's worth, which has all of the next sample that is there, and would be the last window. */
static void drop_old_bytes(cv_pipe *pipe)
{
    int64_t first_kept = cv_last_start(cv_pipe_instants(pipe), pipe->extent) * pipe->instant_bytes;
    first_kept = cv_min(first_kept, pipe->arrived);

    memmove(pipe->held, pipe->held + (first_kept - pipe->held_from), pipe->arrived - first_kept);
    pipe->held_from = first_kept;
}

/* It also serves a stream that has been left non-blocking. */
static bool wait_for_input(cv_error *err)
{
    enum { MILLISECONDS_BETWEEN_LOOKS = 200 };
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    bool is_ready = false;
    while (!is_ready && !cv_stop_signal_caught())
        is_ready = poll(&input, 1, MILLISECONDS_BETWEEN_LOOKS) > 0;

    int number = cv_stop_signal_caught();
    if (number)
        cv_error_set(err, CV_SIGNALLED + number, "stopped by signal %d (%s), before the stream's end", number,
                     strsignal(number));
    return !number;
}

static bool receive(cv_pipe *pipe, cv_error *err)
{
    if (!wait_for_input(err))
        return false;

    drop_old_bytes(pipe);
    int64_t held = pipe->arrived - pipe->held_from;
    ssize_t count = read(STDIN_FILENO, pipe->held + held, pipe->room - held);
    if (count < 0 && errno != EINTR && errno != EAGAIN)
        return cv_fail(err, "cannot read standard input: %s", strerror(errno));

    pipe->arrived += cv_max(0, count);
    pipe->has_ended = count == 0;
    return true;
}

/* So many instants from `start` on, at the beginning of a sample. */
static void convert(const cv_pipe *pipe, int64_t start, int64_t instants, float *sample)
{
    const int64_t parts = cv_dtype_parts(pipe->sample.dtype);
    const int64_t channels = pipe->instant_bytes / cv_number_bytes(pipe->numbers);
    const int64_t floats = instants * channels * parts;
    const bool is_in_order = channels == 1 || pipe->extent == 1;

    float *to = is_in_order ? sample : pipe->converted;
    cv_numbers_convert(pipe->numbers, pipe->held + (start * pipe->instant_bytes - pipe->held_from), floats, to);
    cv_cut_apply_scale(&pipe->cut, &pipe->traits, to, floats);
    if (is_in_order)
        return;

    for (int64_t instant = 0; instant < instants; instant++)
        for (int64_t channel = 0; channel < channels; channel++)
            for (int64_t part = 0; part < parts; part++)
                sample[(channel * pipe->extent + instant) * parts + part] = *to++;
}

bool cv_pipe_read(cv_pipe *pipe, float *samples, int64_t most, int64_t *count, cv_error *err)
{
    while (!has_a_sample(pipe) && !pipe->has_ended)
        if (!receive(pipe, err))
            return false;

    const int64_t sample_floats = cv_type_floats(&pipe->sample);
    for (*count = 0; *count < most && has_a_sample(pipe); (*count)++) {
        convert(pipe, pipe->next_start, pipe->extent, samples + *count * sample_floats);
        pipe->next_start += pipe->hop;
    }
    return true;
}

void cv_pipe_last_window(cv_pipe *pipe, float *sample)
{
    int64_t length = cv_pipe_instants(pipe);
    memset(sample, 0, cv_type_bytes(&pipe->sample));
    convert(pipe, cv_last_start(length, pipe->extent), cv_min(length, pipe->extent), sample);
}
