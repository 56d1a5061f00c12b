/* Winograd's transforms down the columns: between images and the lines of winograd_pass.h. */
#include "ops/conv/cpu/winograd_lines.h"

/* A column of a patch. */
typedef struct {
    int rows;                        /* a constant where this is inlined: 6 inputs, 4 outputs, or 1 in one dimension */
    int top, bottom;                 /* the rows from `top` up to `bottom` are in the image */
    int64_t row_stride, line_stride; /* in floats */
} column;

CV_INLINE int lines_of(column col)
{
    return col.rows == 1 ? 1 : CV_WINOGRAD_POINTS;
}

/* One vector of channels of one column. Its first row, at `offset`, may lie outside the image. */
CV_INLINE void vector_to_lines(column col, bool conjugates, const float *data, int64_t offset, int64_t channels,
                               float *to)
{
    cv_cvec pixels[CV_WINOGRAD_INPUTS];
    CV_UNROLL
    for (int y = 0; y < col.rows; y++) {
        pixels[y] = cv_cvec_zero();
        if (y >= col.top && y < col.bottom)
            pixels[y] = cv_load_complex(data + (offset + y * col.row_stride), channels);
        if (conjugates)
            pixels[y] = cv_cvec_conj(pixels[y]);
    }

    cv_cvec points[CV_WINOGRAD_POINTS];
    if (col.rows == CV_WINOGRAD_INPUTS)
        cv_winograd_bt(pixels, points);
    else if (col.rows == CV_WINOGRAD_OUTPUTS)
        cv_winograd_a(pixels, points);
    else
        points[0] = pixels[0];

    const int lines = lines_of(col);
    CV_UNROLL
    for (int line = 0; line < lines; line++)
        cv_line_store(to + line * col.line_stride, points[line]);
}

CV_INLINE void columns_to_lines(column col, bool conjugates, const cv_winograd_image *image, const float *data,
                                int64_t offset, int64_t columns, float *to)
{
    const int64_t channels = image->channels;
    const int64_t rest = channels % CV_LANES;
    int64_t whole = channels - rest;

    /* If no vector is partial, all the columns are as one with more channels. */
    if (rest == 0) {
        whole *= columns;
        columns = 1;
    }

    for (; columns > 0; columns--) {
        for (int64_t c = 0; c < whole; c += CV_LANES)
            vector_to_lines(col, conjugates, data, offset + 2 * c, CV_LANES, to + 2 * c);
        if (rest > 0)
            vector_to_lines(col, conjugates, data, offset + 2 * whole, rest, to + 2 * whole);

        offset += 2 * channels;
        to += cv_line_column_floats(image);
    }
}

/* Zeroes the floats from `begin` up to `end` of each line. */
CV_INLINE void clear_lines(float *lines, int64_t begin, int64_t end, int64_t line_count, int64_t line_stride)
{
    for (int64_t i = begin; i < end; i += CV_CVEC_FLOATS) {
        for (int64_t line = 0; line < line_count; line++)
            cv_line_store(lines + line * line_stride + i, cv_cvec_zero());
    }
}

CV_INLINE void group_to_lines(const cv_winograd *pass, const cv_patch_group *group, int rows, bool is_input,
                              const float *data, float *lines)
{
    const cv_winograd_image image = is_input ? pass->in : pass->out;
    const int64_t pixel_floats = 2 * image.channels;
    const int64_t column_floats = cv_line_column_floats(&image);
    const bool conjugates = !is_input;

    for (const cv_patch_run *run = group->runs; run < group->runs + group->run_count; run++) {
        int64_t y = run->y;
        int64_t x = run->x;
        int64_t columns = run->patches * CV_WINOGRAD_OUTPUTS;
        if (is_input) {
            y -= pass->pad_top;
            x -= pass->pad_left;
            columns += CV_PATCH_OVERLAP;
        }

        /* The run's columns from `begin` up to `end` are in the image. */
        int64_t begin = cv_min(columns, cv_max(0, -x));
        int64_t end = cv_max(begin, cv_min(columns, image.width - x));
        int64_t offset = ((run->sample * image.height + y) * image.width + x + begin) * pixel_floats;
        float *to = lines + begin * column_floats;

        /* The call is written twice so that a patch with all its rows has code with no tests. */
        column col = {
            .rows = rows,
            .top = 0,
            .bottom = rows,
            .row_stride = image.width * pixel_floats,
            .line_stride = image.line_stride,
        };
        if (y >= 0 && y + rows <= image.height) {
            columns_to_lines(col, conjugates, &image, data, offset, end - begin, to);
        } else {
            col.top = (int)cv_max(0, -y);
            col.bottom = (int)cv_min(rows, image.height - y);
            columns_to_lines(col, conjugates, &image, data, offset, end - begin, to);
        }

        clear_lines(lines, 0, begin * column_floats, pass->lines, image.line_stride);
        clear_lines(lines, end * column_floats, columns * column_floats, pass->lines, image.line_stride);
        lines += columns * column_floats;
    }
}

void CV_FOR_ISA(cv_inputs_to_lines)(const cv_winograd *pass, const cv_patch_group *group, const float *x, float *lines)
{
    if (pass->lines == 1)
        group_to_lines(pass, group, 1, true, x, lines);
    else
        group_to_lines(pass, group, CV_WINOGRAD_INPUTS, true, x, lines);
}

void CV_FOR_ISA(cv_outputs_to_lines)(const cv_winograd *pass, const cv_patch_group *group, const float *dy,
                                     float *lines)
{
    if (pass->lines == 1)
        group_to_lines(pass, group, 1, false, dy, lines);
    else
        group_to_lines(pass, group, CV_WINOGRAD_OUTPUTS, false, dy, lines);
}

/* One vector of channels of one column, which starts `at` floats into `from`, `bias` and `to` alike. */
CV_INLINE void lines_to_vector(column col, const float *from, const float *bias, float *to, int64_t at,
                               int64_t channels)
{
    const int lines = lines_of(col);
    cv_cvec points[CV_WINOGRAD_POINTS];
    CV_UNROLL
    for (int line = 0; line < lines; line++)
        points[line] = cv_line_load(from + at + line * col.line_stride);

    cv_cvec pixels[CV_WINOGRAD_OUTPUTS];
    if (col.rows == CV_WINOGRAD_OUTPUTS)
        cv_winograd_at(points, pixels);
    else
        pixels[0] = points[0];

    cv_cvec shift = cv_cvec_zero();
    if (bias)
        shift = cv_load_complex(bias + at, channels);

    CV_UNROLL
    for (int y = 0; y < col.rows; y++) {
        if (y < col.bottom)
            cv_store_complex(to + at + y * col.row_stride, cv_cvec_add(pixels[y], shift), channels);
    }
}

CV_INLINE void lines_to_group(const cv_winograd *pass, const cv_patch_group *group, int rows, const float *lines,
                              const float *bias, float *y)
{
    const cv_winograd_image image = pass->out;
    const int64_t pixel_floats = 2 * image.channels;
    const int64_t column_floats = cv_line_column_floats(&image);
    const int64_t rest = image.channels % CV_LANES;
    const int64_t whole_floats = 2 * (image.channels - rest);

    for (const cv_patch_run *run = group->runs; run < group->runs + group->run_count; run++) {
        const column col = {
            .rows = rows,
            .top = 0,
            .bottom = (int)cv_min(rows, image.height - run->y),
            .row_stride = image.width * pixel_floats,
            .line_stride = image.line_stride,
        };
        const float *from = lines + run->first_patch * CV_WINOGRAD_OUTPUTS * column_floats;
        float *to = y + ((run->sample * image.height + run->y) * image.width + run->x) * pixel_floats;

        int64_t columns = cv_min(run->patches * CV_WINOGRAD_OUTPUTS, image.width - run->x);
        for (; columns > 0; columns--) {
            for (int64_t at = 0; at < whole_floats; at += CV_CVEC_FLOATS)
                lines_to_vector(col, from, bias, to, at, CV_LANES);
            if (rest > 0)
                lines_to_vector(col, from, bias, to, whole_floats, rest);

            from += column_floats;
            to += pixel_floats;
        }
    }
}

void CV_FOR_ISA(cv_lines_to_outputs)(const cv_winograd *pass, const cv_patch_group *group, const float *lines,
                                     const float *bias, float *y)
{
    if (pass->lines == 1)
        lines_to_group(pass, group, 1, lines, bias, y);
    else
        lines_to_group(pass, group, CV_WINOGRAD_OUTPUTS, lines, bias, y);
}
