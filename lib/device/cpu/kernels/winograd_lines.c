/* Between images and the lines of winograd.h. */
#include "device/cpu/kernels/winograd.h"

/* A column of a patch: how many rows it has, and those of them that are in the image. */
typedef struct {
    int side, top, bottom;
    int64_t row_step, line;
} column;

CV_INLINE void spread_vector(column at, bool conjugates, const float *data, int64_t offset, int64_t channels, float *to)
{
    const int lines = at.side == 1 ? 1 : 6;
    cv_cvec in[6], out[6];
    CV_UNROLL
    for (int y = 0; y < at.side; y++) {
        in[y] = (cv_cvec){{0}, {0}};
        if (y >= at.top && y < at.bottom)
            in[y] = cv_load_complex(data + (offset + y * at.row_step), channels);
        if (conjugates)
            in[y].im = -in[y].im;
    }
    if (at.side == 1)
        out[0] = in[0];
    if (at.side == 4)
        cv_spread_outputs(in, out);
    if (at.side == 6)
        cv_spread_inputs(in, out);
    CV_UNROLL
    for (int y = 0; y < lines; y++)
        cv_store_parts(to + y * at.line, out[y]);
}

CV_INLINE void spread_columns(column at, bool conjugates, const cv_image *image, const float *data, int64_t offset,
                              int64_t columns, float *to)
{
    const int64_t channels = image->channels, rest = channels % CV_LANES;
    const int64_t whole = rest ? channels - rest : channels * columns;
    for (int64_t i = rest ? columns : 1; i > 0; i--, offset += 2 * channels, to += 2 * image->padded) {
        for (int64_t c = 0; c < whole; c += CV_LANES)
            spread_vector(at, conjugates, data, offset + 2 * c, CV_LANES, to + 2 * c);
        if (rest)
            spread_vector(at, conjugates, data, offset + 2 * whole, rest, to + 2 * whole);
    }
}

CV_INLINE void clear(float *lines, int64_t begin, int64_t end, int64_t count, int64_t stride)
{
    for (int64_t i = begin; i < end; i += (int64_t)2 * CV_LANES)
        for (int64_t line = 0; line < count; line++)
            cv_store_parts(lines + line * stride + i, (cv_cvec){{0}, {0}});
}

CV_INLINE void spread_batch(const cv_winograd *g, const cv_patch_batch *batch, int side, bool is_input,
                            const float *data, float *lines)
{
    const cv_image image = is_input ? g->in : g->out;
    const int64_t step = 2 * image.padded;
    for (const cv_patch_run *run = batch->runs; run < batch->runs + batch->run_count; run++) {
        int64_t y = run->y - (is_input ? g->pad_top : 0), x = run->x - (is_input ? g->pad_left : 0);
        int64_t columns = 4 * run->patches + (is_input ? 2 : 0), begin = cv_min(columns, cv_max(0, -x));
        int64_t end = cv_max(begin, cv_min(columns, image.width - x));
        int64_t offset = ((run->sample * image.height + y) * image.width + x + begin) * 2 * image.channels;
        column at = {side, 0, side, image.width * 2 * image.channels, image.line};
        if (y >= 0 && y + side <= image.height) {
            spread_columns(at, !is_input, &image, data, offset, end - begin, lines + begin * step);
        } else {
            at.top = (int)cv_max(0, -y);
            at.bottom = (int)cv_min(side, image.height - y);
            spread_columns(at, !is_input, &image, data, offset, end - begin, lines + begin * step);
        }
        clear(lines, 0, begin * step, g->lines, image.line);
        clear(lines, end * step, columns * step, g->lines, image.line);
        lines += columns * step;
    }
}

void CV_FOR_ISA(cv_inputs_to_lines)(const cv_winograd *g, const cv_patch_batch *batch, const float *x, float *lines)
{
    if (g->lines == 1)
        spread_batch(g, batch, 1, true, x, lines);
    else
        spread_batch(g, batch, 6, true, x, lines);
}

void CV_FOR_ISA(cv_outputs_to_lines)(const cv_winograd *g, const cv_patch_batch *batch, const float *dy, float *lines)
{
    if (g->lines == 1)
        spread_batch(g, batch, 1, false, dy, lines);
    else
        spread_batch(g, batch, 4, false, dy, lines);
}

CV_INLINE void gather_vector(column at, const float *from, const float *bias, int64_t channels, float *to)
{
    const int lines = at.side == 1 ? 1 : 6;
    cv_cvec in[6], out[4];
    CV_UNROLL
    for (int y = 0; y < lines; y++)
        in[y] = cv_load_parts(from + y * at.line);
    if (at.side == 1)
        out[0] = in[0];
    if (at.side == 4)
        cv_gather_outputs(in, out);
    cv_cvec shift = bias ? cv_load_complex(bias, channels) : (cv_cvec){{0}, {0}};
    CV_UNROLL
    for (int y = 0; y < at.side; y++)
        if (y < at.bottom)
            cv_store_complex(to + y * at.row_step, cv_sum(out[y], shift), channels);
}

CV_INLINE void gather_batch(const cv_winograd *g, const cv_patch_batch *batch, int side, const float *lines,
                            const float *bias, float *y)
{
    const cv_image image = g->out;
    const int64_t rest = image.channels % CV_LANES, whole = image.channels - rest;
    for (const cv_patch_run *run = batch->runs; run < batch->runs + batch->run_count; run++) {
        column at = {side, 0, (int)cv_min(side, image.height - run->y), image.width * 2 * image.channels, image.line};
        const float *from = lines + 4 * run->first * 2 * image.padded;
        float *to = y + ((run->sample * image.height + run->y) * image.width + run->x) * 2 * image.channels;
        for (int64_t i = cv_min(4 * run->patches, image.width - run->x); i > 0;
             i--, from += 2 * image.padded, to += 2 * image.channels) {
            for (int64_t c = 0; c < 2 * whole; c += (int64_t)2 * CV_LANES)
                gather_vector(at, from + c, bias ? bias + c : NULL, CV_LANES, to + c);
            if (rest)
                gather_vector(at, from + 2 * whole, bias ? bias + 2 * whole : NULL, rest, to + 2 * whole);
        }
    }
}

void CV_FOR_ISA(cv_lines_to_outputs)(const cv_winograd *g, const cv_patch_batch *batch, const float *lines,
                                     const float *bias, float *y)
{
    if (g->lines == 1)
        gather_batch(g, batch, 1, lines, bias, y);
    else
        gather_batch(g, batch, 4, lines, bias, y);
}
