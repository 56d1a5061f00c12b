/* Between a weight's taps and the points of winograd_pass.h: G W G^T, and for the gradient G^T S G.
 *
 * Each works on the taps from one input channel `i` to a vector of output channels from `o` on. Input and output are
 * those of the pass, so in the adjoint pass they are the layer's output and input. */
#include "ops/conv/cpu/winograd_taps.h"

#include <string.h>

enum {
    MAX_TAPS = CV_WINOGRAD_TAPS * CV_WINOGRAD_TAPS,
    COMPLEX_BYTES = 2 * sizeof(float),
};

/* Where the taps from channel `i` to channel `o` start in the weight, in floats. */
static int64_t taps_offset(const cv_winograd *pass, int64_t i, int64_t o)
{
    if (pass->is_adjoint)
        return 2 * pass->taps * (i * pass->out.channels + o);
    return 2 * pass->taps * (o * pass->in.channels + i);
}

/* Where a tap of the pass lies in the weight. Reversing the order of all the taps flips both axes. */
CV_INLINE int64_t stored_tap(const cv_winograd *pass, int64_t tap)
{
    return pass->is_adjoint ? pass->taps - 1 - tap : tap;
}

/* The taps as the pass applies them, with zeros past the last output channel. */
static void load_taps(const cv_winograd *pass, const float *weight, int64_t i, int64_t o, cv_cvec taps[MAX_TAPS])
{
    const int64_t lanes = cv_min(CV_LANES, pass->out.channels - o);
    float by_tap[MAX_TAPS][CV_CVEC_FLOATS] = {0};
    for (int64_t lane = 0; lane < lanes; lane++) {
        const float *from = weight + taps_offset(pass, i, o + lane);
        for (int64_t tap = 0; tap < pass->taps; tap++)
            memcpy(by_tap[tap] + 2 * lane, from + 2 * tap, COMPLEX_BYTES);
    }

    for (int64_t tap = 0; tap < pass->taps; tap++) {
        cv_cvec z = cv_load_complex(by_tap[stored_tap(pass, tap)], CV_LANES);
        taps[tap] = pass->is_adjoint ? cv_cvec_conj(z) : z;
    }
}

/* By G, down each column of 3 x 3 taps. */
CV_INLINE void taps_to_lines(const cv_cvec taps[MAX_TAPS], cv_cvec lines[][CV_WINOGRAD_TAPS])
{
    for (int x = 0; x < CV_WINOGRAD_TAPS; x++) {
        cv_cvec column[CV_WINOGRAD_TAPS];
        for (int y = 0; y < CV_WINOGRAD_TAPS; y++)
            column[y] = taps[y * CV_WINOGRAD_TAPS + x];

        cv_cvec points[CV_WINOGRAD_POINTS];
        cv_winograd_g(column, points);
        for (int line = 0; line < CV_WINOGRAD_POINTS; line++)
            lines[line][x] = points[line];
    }
}

/* By G, along one line. */
CV_INLINE void line_to_planes(const cv_cvec line[CV_WINOGRAD_TAPS], float *planes, int64_t plane_stride)
{
    cv_cvec points[CV_WINOGRAD_POINTS];
    cv_winograd_g(line, points);
    for (int64_t point = 0; point < CV_WINOGRAD_POINTS; point++)
        cv_3m_store_right(planes + CV_3M_PLANES * point * plane_stride, plane_stride, points[point]);
}

void CV_FOR_ISA(cv_taps_to_points)(const cv_winograd *pass, const float *weight, int64_t begin, int64_t end,
                                   float *points)
{
    const int64_t plane_stride = pass->weight_plane_stride;

    for (int64_t o = 0; o < pass->out.channels; o += CV_LANES) {
        for (int64_t i = begin; i < end; i++) {
            cv_cvec taps[MAX_TAPS];
            load_taps(pass, weight, i, o, taps);

            float *to = points + o * pass->in.channels + i * CV_LANES;
            if (pass->lines == 1) {
                line_to_planes(taps, to, plane_stride);
                continue;
            }

            cv_cvec lines[CV_WINOGRAD_POINTS][CV_WINOGRAD_TAPS];
            taps_to_lines(taps, lines);
            for (int64_t line = 0; line < CV_WINOGRAD_POINTS; line++)
                line_to_planes(lines[line], to + line * CV_LINE_PLANES * plane_stride, plane_stride);
        }
    }
}

/* By G^T, along one line. */
CV_INLINE void planes_to_line(const float *planes, int64_t plane_stride, cv_cvec line[CV_WINOGRAD_TAPS])
{
    cv_cvec points[CV_WINOGRAD_POINTS];
    CV_UNROLL
    for (int64_t point = 0; point < CV_WINOGRAD_POINTS; point++)
        points[point] = cv_3m_load_product(planes + CV_3M_PLANES * point * plane_stride, plane_stride);
    cv_winograd_gt(points, line);
}

/* By G^T, down each column of the lines. */
CV_INLINE void lines_to_taps(cv_cvec lines[][CV_WINOGRAD_TAPS], cv_cvec taps[MAX_TAPS])
{
    for (int x = 0; x < CV_WINOGRAD_TAPS; x++) {
        cv_cvec points[CV_WINOGRAD_POINTS];
        for (int line = 0; line < CV_WINOGRAD_POINTS; line++)
            points[line] = lines[line][x];

        cv_cvec column[CV_WINOGRAD_TAPS];
        cv_winograd_gt(points, column);
        for (int y = 0; y < CV_WINOGRAD_TAPS; y++)
            taps[y * CV_WINOGRAD_TAPS + x] = column[y];
    }
}

/* The sums of the plain pass give the gradient's conjugate, and those of the adjoint pass give it flipped. */
static void store_taps(const cv_winograd *pass, const cv_cvec taps[MAX_TAPS], int64_t i, int64_t o, float *gradient)
{
    float by_tap[MAX_TAPS][CV_CVEC_FLOATS];
    for (int64_t tap = 0; tap < pass->taps; tap++) {
        cv_cvec z = pass->is_adjoint ? taps[tap] : cv_cvec_conj(taps[tap]);
        cv_store_complex(by_tap[stored_tap(pass, tap)], z, CV_LANES);
    }

    const int64_t lanes = cv_min(CV_LANES, pass->out.channels - o);
    for (int64_t lane = 0; lane < lanes; lane++) {
        float *to = gradient + taps_offset(pass, i, o + lane);
        for (int64_t tap = 0; tap < pass->taps; tap++)
            memcpy(to + 2 * tap, by_tap[tap] + 2 * lane, COMPLEX_BYTES);
    }
}

void CV_FOR_ISA(cv_points_to_taps)(const cv_winograd *pass, const float *sums, float *gradient)
{
    const int64_t plane_stride = pass->weight_plane_stride;

    for (int64_t o = 0; o < pass->out.channels; o += CV_LANES) {
        for (int64_t i = 0; i < pass->in.channels; i++) {
            const float *from = sums + o * pass->in.channels + i * CV_LANES;

            cv_cvec taps[MAX_TAPS];
            if (pass->lines == 1) {
                planes_to_line(from, plane_stride, taps);
            } else {
                cv_cvec lines[CV_WINOGRAD_POINTS][CV_WINOGRAD_TAPS];
                for (int64_t line = 0; line < CV_WINOGRAD_POINTS; line++)
                    planes_to_line(from + line * CV_LINE_PLANES * plane_stride, plane_stride, lines[line]);
                lines_to_taps(lines, taps);
            }

            store_taps(pass, taps, i, o, gradient);
        }
    }
}
