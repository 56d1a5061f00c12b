/* A window is gathered in runs of terms that lie side by side in the image: a whole row of taps if those are neighbours
 * and there is one group, and otherwise the channels of one tap. */
#include "ops/conv/cpu/windows.h"

#include <string.h>

void CV_FOR_ISA(cv_find_stretches)(const cv_conv_phase *phase, int64_t first, int64_t outputs, cv_stretches *found)
{
    cv_stretch next;
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        next.at[axis] = first % phase->axis[axis].outputs;
        first /= phase->axis[axis].outputs;
    }
    next.sample = first;

    for (found->count = 0; outputs > 0; found->count++) {
        next.count = cv_min(outputs, phase->axis[2].outputs - next.at[2]);
        found->at[found->count] = next;
        outputs -= next.count;

        /* On to the next row, like an odometer. */
        int axis = 1;
        for (next.at[2] = 0; axis >= 0 && ++next.at[axis] == phase->axis[axis].outputs; axis--)
            next.at[axis] = 0;
        if (axis < 0)
            next.sample++;
    }
}

typedef struct {
    int64_t tap[CV_WINDOW_AXES]; /* of its first term */
    int64_t channel;             /* likewise; with a row of taps, this counts on through them */
    int64_t terms;
} run;

/* The numbers from `start` on of a line of the image, with zeros beyond its ends. */
CV_INLINE void pack_clipped(cv_row_packing packing, const float *line, int64_t length, int64_t start, int64_t count,
                            float *to, int64_t plane_stride)
{
    const int64_t parts = packing == CV_PACK_REAL ? 1 : 2;
    const int64_t width = packing == CV_PACK_PAIRS ? 2 : 1;
    const int64_t begin = cv_min(count, cv_max(0, -start));
    const int64_t end = cv_max(begin, cv_min(count, length - start));

    cv_pack_row(packing, NULL, begin, to, plane_stride);
    if (begin < end)
        cv_pack_row(packing, line + (start + begin) * parts, end - begin, to + begin * width, plane_stride);
    cv_pack_row(packing, NULL, count - end, to + end * width, plane_stride);
}

/* The run of each output of a stretch. Sizes are in numbers, and strides in floats. */
typedef struct {
    const float *line;
    int64_t length; /* of the line; 0 if it is in the padding */
    int64_t start, step, terms;
    int64_t row_stride, plane_stride;
    bool has_room_after; /* a few floats beyond the line can be read */
} runs;

/* A short run is copied in whole pieces. What lies beyond it is written over by the next, or is in the row's padding.
 */
enum { PIECE_FLOATS = 8, MOST_PIECES = 5 };

CV_INLINE void copy_pieces(const float *from, int64_t floats, float *to)
{
    CV_UNROLL
    for (int64_t at = 0; at < (int64_t)MOST_PIECES * PIECE_FLOATS; at += PIECE_FLOATS)
        if (at < floats)
            memcpy(to + at, from + at, PIECE_FLOATS * sizeof(float));
}

CV_INLINE float *gather_stretch(cv_row_packing packing, runs r, int64_t outputs, float *to)
{
    const int64_t parts = packing == CV_PACK_REAL ? 1 : 2;
    const bool is_a_copy = packing == CV_PACK_REAL || packing == CV_PACK_PAIRS;
    const bool is_short = is_a_copy && r.terms * parts <= (int64_t)MOST_PIECES * PIECE_FLOATS && r.has_room_after;
    const int64_t end = r.start + outputs * r.step;
    const int64_t inside_end = cv_min(end, r.length - r.terms + 1);

    if (r.length == 0) {
        for (int64_t i = 0; i < outputs; i++)
            cv_pack_row(packing, NULL, r.terms, to + i * r.row_stride, r.plane_stride);
        return to + outputs * r.row_stride;
    }

    for (; r.start < cv_min(0, end); r.start += r.step, to += r.row_stride)
        pack_clipped(packing, r.line, r.length, r.start, r.terms, to, r.plane_stride);

    const bool is_one_piece = is_short && r.terms * parts <= PIECE_FLOATS;
    for (; is_one_piece && r.start < inside_end; r.start += r.step, to += r.row_stride)
        copy_pieces(r.line + r.start * parts, PIECE_FLOATS, to);
    for (; is_short && r.start < inside_end; r.start += r.step, to += r.row_stride)
        copy_pieces(r.line + r.start * parts, r.terms * parts, to);
    for (; r.start < inside_end; r.start += r.step, to += r.row_stride)
        cv_pack_row(packing, r.line + r.start * parts, r.terms, to, r.plane_stride);

    for (; r.start < end; r.start += r.step, to += r.row_stride)
        pack_clipped(packing, r.line, r.length, r.start, r.terms, to, r.plane_stride);
    return to;
}

CV_INLINE void gather_run(cv_row_packing packing, const cv_gathering *how, const cv_stretches *outputs, run r,
                          const float *image, float *to)
{
    const cv_phase_axis *deep = &how->phase->axis[0];
    const cv_phase_axis *down = &how->phase->axis[1];
    const cv_phase_axis *across = &how->phase->axis[2];
    const int64_t line_length = across->in_size * how->channels;
    const int64_t line_floats = packing == CV_PACK_REAL ? line_length : 2 * line_length;

    for (const cv_stretch *s = outputs->at; s < outputs->at + outputs->count; s++) {
        const int64_t z = cv_input_along(deep, s->at[0], r.tap[0]);
        const int64_t y = cv_input_along(down, s->at[1], r.tap[1]);
        runs of_stretch = {
            .start = cv_input_along(across, s->at[2], r.tap[2]) * how->channels + how->first_channel + r.channel,
            .step = across->in_step * how->channels,
            .terms = r.terms,
            .row_stride = how->row_stride,
            .plane_stride = how->plane_stride,
        };
        if (z >= 0 && z < deep->in_size && y >= 0 && y < down->in_size) {
            of_stretch.line = image + ((s->sample * deep->in_size + z) * down->in_size + y) * line_floats;
            of_stretch.length = line_length;
            of_stretch.has_room_after = y + 1 < down->in_size && line_floats >= CV_CACHE_LINE;
        }
        to = gather_stretch(packing, of_stretch, s->count, to);
    }
}

CV_INLINE void gather(cv_row_packing packing, const cv_gathering *how, const cv_stretches *outputs, const float *image,
                      float *to)
{
    const cv_phase_axis *axes = how->phase->axis;
    const bool takes_rows = axes[2].in_dilation == 1 && how->group_channels == how->channels;
    const int64_t taps_in_run = takes_rows ? axes[2].taps : 1;
    const int64_t longest = taps_in_run * how->group_channels;
    const int64_t end = how->first_term + how->terms;

    for (int64_t term = how->first_term; term < end;) {
        const int64_t tap = term / longest * taps_in_run;
        run r = {
            .tap = {tap / (axes[1].taps * axes[2].taps), tap / axes[2].taps % axes[1].taps, tap % axes[2].taps},
            .channel = term % longest,
        };
        r.terms = cv_min(longest - r.channel, end - term);

        gather_run(packing, how, outputs, r, image, to);
        to += packing == CV_PACK_PAIRS ? 2 * r.terms : r.terms;
        term += r.terms;
    }
}

void CV_FOR_ISA(cv_gather_windows)(const cv_gathering *how, const cv_stretches *outputs, const float *image, float *to)
{
    switch (how->packing) {
    case CV_PACK_REAL:
        gather(CV_PACK_REAL, how, outputs, image, to);
        break;
    case CV_PACK_PAIRS:
        gather(CV_PACK_PAIRS, how, outputs, image, to);
        break;
    case CV_PACK_LEFT_PLANES:
        gather(CV_PACK_LEFT_PLANES, how, outputs, image, to);
        break;
    default:
        gather(CV_PACK_CONJUGATE_RIGHT_PLANES, how, outputs, image, to);
        break;
    }
}
