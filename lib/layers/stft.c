/* The short-time Fourier transform and its inverse, along the last axis, as torch.stft and torch.istft.
 *
 * Cutting a signal into windowed frames multiplies it by a sparse matrix, and so does adding frames back together. Each
 * is one resampling, by a table that grows as the frames do. */
#include "layers/axes.h"
#include "layers/checks.h"
#include "math/elementary.h"

#include <inttypes.h>
#include <math.h>

/* clang-format off */
#define FRAMING_ARGS \
    {.name = "n_fft", .type = CV_ARG_INT, .range = CV_POSITIVE, .required = true, .help = "The length of a frame."}, \
    {.name = "hop_length", .type = CV_ARG_INT, .range = CV_POSITIVE, \
     .help = "From each frame to the next; n_fft // 4 if left out."}, \
    {.name = "win_length", .type = CV_ARG_INT, .range = CV_POSITIVE, \
     .help = "The window's length, in the middle of the frame; n_fft if left out."}, \
    {.name = "window", .type = CV_ARG_WORD, .words = "hann hamming rectangular", .fallback = "hann", \
     .help = "Periodic, as PyTorch's are."}, \
    {.name = "center", .type = CV_ARG_BOOL, .fallback = "true", \
     .help = "Whether frame t has its middle at t hop_length, and not its start. The signal is then reflected at " \
             "its ends."}
/* clang-format on */

typedef struct {
    int64_t size, hop;
    int64_t margin;       /* how far the first frame starts before the signal */
    const double *window; /* as long as a frame */
} framing;

static int64_t argument_or(const cv_layer *layer, const char *key, int64_t otherwise)
{
    const cv_yaml *given = cv_args_get(layer->args, key);
    return given ? given->integer : otherwise;
}

/* level - (1 - level) cos(2 pi i / length), with zeros on both sides up to the frame's size. */
static const double *make_window(const cv_layer *layer, int64_t size, int64_t length)
{
    double *window = cv_graph_alloc(layer->g, size, sizeof *window);
    if (!window)
        return NULL;

    double level = 1;
    if (length > 1 && cv_args_is(layer->args, "window", "hann"))
        level = 0.5;
    if (length > 1 && cv_args_is(layer->args, "window", "hamming"))
        level = 0.54;

    for (int64_t i = 0; i < length; i++)
        window[(size - length) / 2 + i] = level - (1 - level) * cv_double_cos(2 * CV_PI * (double)i / (double)length);
    return window;
}

static bool read_framing(const cv_layer *layer, framing *f)
{
    f->size = cv_args_int(layer->args, "n_fft");
    f->hop = argument_or(layer, "hop_length", f->size / 4);
    f->margin = cv_args_bool(layer->args, "center") ? f->size / 2 : 0;
    int64_t length = argument_or(layer, "win_length", f->size);
    if (f->hop == 0) {
        cv_graph_refuse(layer->g, "an n_fft under 4 needs a hop_length");
        return false;
    }
    if (length > f->size) {
        cv_graph_refuse(layer->g, "win_length (%" PRId64 ") is more than n_fft (%" PRId64 ")", length, f->size);
        return false;
    }

    f->window = make_window(layer, f->size, length);
    return f->window != NULL;
}

/* The transform */

static const cv_arg stft_args[] = {FRAMING_ARGS, {0}};

/* From (..., length) to (..., frames, size). */
static cv_value cut_into_frames(cv_graph *g, cv_value x, const framing *f)
{
    int last = x->shape.ndim - 1;
    int64_t length = x->shape.dim[last];
    int64_t frames = (length + 2 * f->margin - f->size) / f->hop + 1;
    cv_tap *table = cv_graph_alloc(g, frames * f->size, sizeof *table);
    if (!table)
        return x;

    for (int64_t frame = 0; frame < frames; frame++) {
        for (int64_t i = 0; i < f->size; i++) {
            int64_t time = cv_reflected_index(frame * f->hop + i - f->margin, length);
            table[frame * f->size + i] = (cv_tap){.index = (int32_t)time, .weight = (float)f->window[i]};
        }
    }

    cv_shape framed = x->shape;
    framed.dim[last] = frames;
    framed.dim[framed.ndim++] = f->size;
    return cv_op_reshape(g, cv_op_resample(g, x, last, frames * f->size, 1, table), framed);
}

static cv_value stft_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    framing f;
    if (!cv_layer_expect_an_axis(layer, x) || !cv_layer_expect_room_for_an_axis(layer, x) || !read_framing(layer, &f))
        return x;

    int64_t least = f.margin > 0 ? f.margin + 1 : f.size;
    if (cv_last_axis_length(x) < least)
        return cv_graph_refuse(g,
                               "an n_fft of %" PRId64 " needs a last axis of %" PRId64 " or more, but the input is %s",
                               f.size, least, cv_shape_text(x->shape).text);

    int within_frame = x->shape.ndim;
    cv_value frames = cut_into_frames(g, x, &f);
    cv_value spectra;
    if (x->dtype == CV_C64)
        spectra = cv_op_fft(g, frames, (cv_fft){.axes = cv_axis_bit(within_frame)});
    else
        spectra = cv_op_rfft(g, frames, cv_axis_bit(within_frame), within_frame);
    return cv_op_move_axis(g, spectra, within_frame, within_frame - 1);
}

const cv_layer_def cv_layer_stft = {
    .kind.name = "stft",
    .kind.help =
        "The FFT of windowed frames of the last axis, as (..., frequencies, frames). A complex input has n_fft "
        "frequencies, and a real one the first n_fft // 2 + 1.",
    .kind.args = stft_args,
    .record = stft_record,
    .example = "n_fft: 8, hop_length: 3",
    .example_shape = {2, {2, 20}},
};

/* The inverse */

static const cv_arg istft_args[] = {
    FRAMING_ARGS,
    {.name = "length",
     .type = CV_ARG_INT,
     .range = CV_POSITIVE,
     .help = "Of the signal, which is cut or filled with zeros to fit."},
    {0},
};

/* The taps of one entry of the signal, at `time` from the start of the first frame. Each frame there was weighted by
 * its window w, so least squares gives the sum of w frame over the sum of w^2. The inverse FFT's 1 / n joins that.
 * False if frames reach the entry, but no window lets it through. */
static bool fill_taps(const framing *f, int64_t frames, int64_t time, cv_tap *taps)
{
    const double least_overlap = 1e-11; /* as in PyTorch */
    int64_t first = cv_ceil_div(cv_max(time - f->size + 1, 0), f->hop);
    int64_t last = cv_min(time / f->hop, frames - 1);
    bool is_past_the_end = first >= frames;

    double overlap = 0;
    for (int64_t frame = first; frame <= last; frame++) {
        double weight = f->window[time - frame * f->hop];
        overlap += weight * weight;
    }
    if (overlap < least_overlap)
        return is_past_the_end;

    for (int64_t frame = first; frame <= last; frame++) {
        int64_t i = time - frame * f->hop;
        taps[frame - first].index = (int32_t)(frame * f->size + i);
        taps[frame - first].weight = (float)(f->window[i] / overlap / (double)f->size);
    }
    return true;
}

/* From (..., frames, size) to (..., length). */
static cv_value overlap_and_add(cv_graph *g, cv_value x, const framing *f, int64_t length)
{
    int64_t taps = cv_ceil_div(f->size, f->hop);
    cv_tap *table = cv_graph_alloc(g, length * taps, sizeof *table);
    if (!table)
        return x;
    for (int64_t i = 0; i < length * taps; i++)
        table[i].index = CV_NO_TAP;

    int axis = x->shape.ndim - 2;
    int64_t frames = x->shape.dim[axis];
    for (int64_t i = 0; i < length; i++)
        if (!fill_taps(f, frames, i + f->margin, table + i * taps))
            return cv_graph_refuse(g,
                                   "every window is 0 at entry %" PRId64 " of the signal, so it cannot be recovered; "
                                   "try center: true, a shorter hop_length or the window hamming",
                                   i);

    cv_shape end_to_end = cv_shape_without(x->shape, axis + 1);
    end_to_end.dim[axis] = frames * f->size;
    return cv_op_resample(g, cv_op_reshape(g, x, end_to_end), axis, length, taps, table);
}

static cv_value istft_record(const cv_layer *layer, cv_value x)
{
    cv_graph *g = layer->g;
    framing f;
    if (!cv_layer_expect_dtype(layer, x, CV_C64) || !read_framing(layer, &f))
        return x;

    int last = x->shape.ndim - 1;
    int64_t frequencies = last > 0 ? x->shape.dim[last - 1] : 0;
    if (frequencies != f.size && frequencies != cv_one_sided_length(f.size))
        return cv_graph_refuse(g,
                               "needs an input of shape (..., frequencies, frames), with %" PRId64
                               " frequencies for a real signal or %" PRId64 " for a complex one, not %s",
                               cv_one_sided_length(f.size), f.size, cv_shape_text(x->shape).text);

    int64_t covered = (x->shape.dim[last] - 1) * f.hop + f.size;
    int64_t length = argument_or(layer, "length", covered - 2 * f.margin);
    if (length == 0)
        return cv_graph_refuse(g, "one centred frame leaves nothing of the signal; give a length");

    cv_value spectra = cv_op_move_axis(g, x, last - 1, last);
    cv_value frames;
    if (frequencies == f.size)
        frames = cv_op_fft(g, spectra, (cv_fft){.axes = cv_axis_bit(last), .inverse = true});
    else
        frames = cv_op_irfft(g, spectra, cv_axis_bit(last), last, f.size);
    return overlap_and_add(g, frames, &f, length);
}

const cv_layer_def cv_layer_istft = {
    .kind.name = "istft",
    .kind.help = "The inverse of stft. The signal is complex if there are n_fft frequencies, and otherwise real.",
    .kind.args = istft_args,
    .record = istft_record,
    .example = "n_fft: 8, hop_length: 3",
    .example_shape = {3, {2, 5, 6}},
};
