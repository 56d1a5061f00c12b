/* Each transform works on the taps from one input channel, in one view, to a vector of output channels, in one view. */
#include "ops/conv/cpu/winograd_taps.h"

enum { MAX_TAPS = CV_WINOGRAD_TAPS * CV_WINOGRAD_TAPS };

/* Views are paired by input, and then by output. */
static int64_t view_pairs(const cv_winograd_layout *w)
{
    return w->in.views * w->out.views;
}

/* Where the pair of views has these channels in a plane of the weight. */
CV_INLINE int64_t place_in_plane(const cv_winograd_layout *w, int64_t pair, int64_t input, int64_t first_output)
{
    const int64_t column = pair % w->out.views * w->out.padded_channels + first_output;
    const int64_t row = pair / w->out.views * w->in.channels + input;
    return column * w->depth + row * CV_LANES;
}

/* To the points */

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

/* `stored` has all the taps of the input channel, and `which` names the pair of views' among them. */
CV_INLINE void vector_to_points(const cv_winograd_layout *w, const float *stored, const int64_t *which, float *to)
{
    cv_cvec taps[MAX_TAPS] = {0};
    for (int64_t tap = 0; tap < w->shape.taps; tap++) {
        if (which[tap] == CV_NO_SUCH_TAP)
            continue;
        cv_cvec z = cv_load_complex(stored + which[tap] * CV_CVEC_FLOATS, CV_LANES);
        taps[tap] = w->shape.pass.is_adjoint ? cv_cvec_conj(z) : z;
    }

    const int64_t plane_stride = w->weight_plane_stride;
    if (w->shape.lines == 1) {
        line_to_planes(taps, to, plane_stride);
        return;
    }

    cv_cvec lines[CV_WINOGRAD_POINTS][CV_WINOGRAD_TAPS];
    taps_to_lines(taps, lines);
    for (int64_t line = 0; line < w->shape.lines; line++)
        line_to_planes(lines[line], to + line * CV_LINE_PLANES * plane_stride, plane_stride);
}

void CV_FOR_ISA(cv_taps_to_points)(const cv_winograd_layout *w, const float *weight, cv_weight_block block,
                                   float *points, void *scratch)
{
    const cv_conv_pass *pass = &w->shape.pass;
    float *stored = scratch;
    CV_FOR_ISA(cv_load_block)(pass, weight, block, stored);

    for (int64_t pair = 0; pair < view_pairs(w); pair++) {
        float *to = points + place_in_plane(w, pair, block.first_input, block.first_output);
        for (int64_t i = 0; i < block.inputs; i++)
            vector_to_points(w, stored + i * pass->taps * CV_CVEC_FLOATS, w->taps + pair * w->shape.taps,
                             to + i * CV_LANES);
    }
}

/* Back to taps */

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

CV_INLINE void points_to_vector(const cv_winograd_layout *w, const float *sums, const int64_t *which, float *stored)
{
    const int64_t plane_stride = w->weight_plane_stride;
    cv_cvec taps[MAX_TAPS];
    if (w->shape.lines == 1) {
        planes_to_line(sums, plane_stride, taps);
    } else {
        cv_cvec lines[CV_WINOGRAD_POINTS][CV_WINOGRAD_TAPS];
        for (int64_t line = 0; line < CV_FOLDED_LINES; line++)
            planes_to_line(sums + line * CV_LINE_PLANES * plane_stride, plane_stride, lines[line]);

        cv_cvec *last = lines[CV_FOLDED_LINES];
        if (cv_winograd_is_folded(&w->shape))
            last[0] = last[1] = last[2] = cv_cvec_zero();
        else
            planes_to_line(sums + plane_stride * CV_FOLDED_LINES * CV_LINE_PLANES, plane_stride, last);
        lines_to_taps(lines, taps);
    }

    const int64_t count = w->shape.lines == 1 ? CV_WINOGRAD_TAPS : MAX_TAPS;
    for (int64_t tap = 0; tap < count; tap++)
        if (which[tap] != CV_NO_SUCH_TAP)
            cv_store_complex(stored + which[tap] * CV_CVEC_FLOATS, taps[tap], CV_LANES);
}

void CV_FOR_ISA(cv_points_to_taps)(const cv_winograd_layout *w, const float *sums, float *taps)
{
    const cv_conv_pass *pass = &w->shape.pass;
    const int64_t input_floats = pass->taps * CV_CVEC_FLOATS;

    for (int64_t o = 0; o < pass->outputs; o += CV_LANES) {
        for (int64_t pair = 0; pair < view_pairs(w); pair++) {
            const float *from = sums + place_in_plane(w, pair, 0, o);
            for (int64_t i = 0; i < pass->inputs; i++)
                points_to_vector(w, from + i * CV_LANES, w->taps + pair * w->shape.taps, taps + i * input_floats);
        }
        taps += pass->inputs * input_floats;
    }
}
