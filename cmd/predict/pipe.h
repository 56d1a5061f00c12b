/* Samples from raw numbers on standard input, as they arrive.
 *
 * The numbers make *instants*, which are what is cut into windows, each with its channels side by side. Without a
 * window, an instant is a whole sample. */
#ifndef CV_PREDICT_PIPE_H
#define CV_PREDICT_PIPE_H

#include "data/source/cut.h"
#include "formats/plain/numbers.h"
#include "ir/type.h"

/* Start from zeros. */
typedef struct {
    cv_cut cut;
    cv_number_type numbers;
    cv_traits traits;
    cv_type sample;

    int64_t instant_bytes;
    int64_t extent, hop; /* in instants */
    int64_t next_start;  /* the instant at which the next sample begins */

    /* The latest bytes, counted from the first after the offset. */
    unsigned char *held;
    int64_t held_from, arrived, room;
    bool has_ended;

    float *converted; /* a sample, as it lies in the stream */
} cv_pipe;

/* `trained` is the shape of a sample in training, or NULL if that is not known. It says what the cut leaves open. */
bool cv_pipe_describe(cv_pipe *pipe, const cv_cut *cut, const cv_shape *trained, cv_error *err);

/* Makes room for so many samples. */
bool cv_pipe_start(cv_pipe *pipe, int64_t samples, cv_error *err);
void cv_pipe_close(cv_pipe *pipe);

/* Waits for one sample, and gives all that have arrived, up to `most`. `*count` is 0 at the end. */
bool cv_pipe_read(cv_pipe *pipe, float *samples, int64_t most, int64_t *count, cv_error *err);

/* These are for after the end. */

int64_t cv_pipe_instants(const cv_pipe *pipe);

/* Those that come after the last whole sample. */
int64_t cv_pipe_spare_instants(const cv_pipe *pipe);

/* Those that come after the last whole instant. */
int64_t cv_pipe_spare_bytes(const cv_pipe *pipe);

/* The window that ends with the stream, with zeros after a stream that is shorter. */
void cv_pipe_last_window(cv_pipe *pipe, float *sample);

#endif
