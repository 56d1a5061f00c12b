/* Winograd's transforms down the columns: between images and the lines of winograd_layout.h. */
#include "ops/conv/cpu/winograd_lines.h"

/* The part of a run of patches that lies within the image, in one view. Strides are in floats. */
typedef struct {
    int rows;            /* cv_winograd_rows, and a constant where this is inlined */
    int64_t top, bottom; /* the rows from `top` up to `bottom` are in the image */
    int64_t begin, end;  /* and so are these columns */
    int64_t offset;      /* in the image, of row 0 of column `begin`; it may lie outside */
    int64_t row_stride, column_stride, line_stride;
} area;

CV_INLINE bool is_folded(int rows)
{
    return rows == CV_FOLDED_OUTPUTS || rows == CV_FOLDED_LINES;
}

CV_INLINE int lines_of(area a)
{
    if (is_folded(a.rows))
        return CV_FOLDED_LINES;
    return a.rows == 1 ? 1 : CV_WINOGRAD_POINTS;
}

/* How many of `count` pixels, from `first` on and a step apart, lie before `limit`. */
CV_INLINE int64_t pixels_before(int64_t limit, int64_t first, int64_t step, int64_t count)
{
    int64_t distance = cv_max(0, limit - first);
    return cv_min(count, step == 1 ? distance : cv_ceil_div(distance, step));
}

CV_INLINE area area_of(const cv_winograd_image *image, int64_t sample, const cv_corner *corner, int64_t view, int rows,
                       int64_t columns)
{
    const cv_winograd_side *deep = &image->axis[CV_DEEP];
    const cv_winograd_side *down = &image->axis[CV_DOWN];
    const cv_winograd_side *across = &image->axis[CV_ACROSS];
    const int64_t z = corner->at[CV_DEEP] + image->view_corners[view].at[CV_DEEP];
    const int64_t y = corner->at[CV_DOWN] + image->view_corners[view].at[CV_DOWN];
    const int64_t x = corner->at[CV_ACROSS] + image->view_corners[view].at[CV_ACROSS];
    const int64_t pixel_floats = 2 * image->channels;

    area a = {
        .rows = rows,
        .top = pixels_before(0, y, down->step, rows),
        .bottom = pixels_before(down->size, y, down->step, rows),
        .begin = pixels_before(0, x, across->step, columns),
        .end = pixels_before(across->size, x, across->step, columns),
        .row_stride = down->step * across->size * pixel_floats,
        .column_stride = across->step * pixel_floats,
        .line_stride = image->line_stride,
    };
    if (z < 0 || z >= deep->size)
        a.bottom = a.top;
    a.offset = (((sample * deep->size + z) * down->size + y) * across->size + x) * pixel_floats;
    a.offset += a.begin * a.column_stride;
    return a;
}

/* The rows of a folded column lie along the image's row, so the columns near its ends each have rows of their own.
 * This is the area from the column `first` on in which all have the same. */
CV_INLINE area folded_area(const cv_winograd_image *image, int64_t sample, cv_corner corner, int64_t view, int rows,
                           int64_t first, int64_t columns)
{
    const cv_winograd_side *across = &image->axis[CV_ACROSS];
    const int64_t pixel_floats = 2 * image->channels;
    const int64_t origin = image->view_corners[view].at[CV_ACROSS];
    const int64_t x = corner.at[CV_ACROSS] + origin + first * across->step;

    corner.at[CV_ACROSS] = -origin;
    area a = area_of(image, sample, &corner, view, 1, 1);
    const bool has_row = a.top < a.bottom;

    a.rows = rows;
    a.top = pixels_before(0, x, across->fold_step, rows);
    a.bottom = has_row ? pixels_before(across->size, x, across->fold_step, rows) : a.top;
    a.row_stride = across->fold_step * pixel_floats;
    a.offset += x * pixel_floats;

    const int64_t last_row = x + (rows - 1) * across->fold_step;
    const int64_t whole_columns = x < 0 ? 0 : pixels_before(across->size, last_row, across->step, columns - first);
    a.begin = first;
    a.end = first + cv_max(1, whole_columns);
    return a;
}

CV_INLINE bool has_all_rows(area a)
{
    return a.top == 0 && a.bottom == a.rows;
}

/* The same, so that the compiler knows it and makes code with no tests. */
CV_INLINE area with_all_rows(area a)
{
    a.top = 0;
    a.bottom = a.rows;
    return a;
}

/* From an image */

/* One vector of channels of one column. */
CV_INLINE void vector_to_lines(area a, bool is_input, const float *data, int64_t offset, int64_t channels, float *to)
{
    cv_cvec pixels[CV_WINOGRAD_INPUTS];
    CV_UNROLL
    for (int y = 0; y < CV_WINOGRAD_INPUTS; y++) {
        pixels[y] = cv_cvec_zero();
        if (y < a.rows && y >= a.top && y < a.bottom) {
            cv_cvec z = cv_load_complex(data + (offset + y * a.row_stride), channels);
            pixels[y] = is_input ? z : cv_cvec_conj(z);
        }
    }

    cv_cvec points[CV_WINOGRAD_POINTS];
    if (a.rows == 1)
        points[0] = pixels[0];
    else if (is_input)
        cv_winograd_bt(pixels, points);
    else
        cv_winograd_a(pixels, points);

    const int lines = lines_of(a);
    CV_UNROLL
    for (int line = 0; line < lines; line++)
        cv_line_store(to + line * a.line_stride, points[line]);
}

CV_INLINE void columns_to_lines(area a, bool is_input, const cv_winograd_image *image, const float *data, float *lines)
{
    const int64_t column_floats = image->column_floats;
    const int64_t rest = image->channels % CV_LANES;
    const int64_t whole_floats = 2 * (image->channels - rest);

    for (int64_t column = a.begin; column < a.end; column++) {
        float *to = lines + column * column_floats;
        for (int64_t at = 0; at < whole_floats; at += CV_CVEC_FLOATS)
            vector_to_lines(a, is_input, data, a.offset + at, CV_LANES, to + at);
        if (rest > 0)
            vector_to_lines(a, is_input, data, a.offset + whole_floats, rest, to + whole_floats);
        a.offset += a.column_stride;
    }
}

CV_INLINE void area_to_lines(area a, bool is_input, const cv_winograd_image *image, const float *data, float *lines)
{
    if (has_all_rows(a))
        columns_to_lines(with_all_rows(a), is_input, image, data, lines);
    else
        columns_to_lines(a, is_input, image, data, lines);
}

CV_INLINE void clear_columns(area a, const cv_winograd_image *image, int64_t begin, int64_t end, float *lines)
{
    const int64_t view_floats = 2 * image->padded_channels;
    const int line_count = lines_of(a);

    for (int64_t column = begin; column < end; column++) {
        float *to = lines + column * image->column_floats;
        for (int64_t at = 0; at < view_floats; at += CV_CVEC_FLOATS) {
            CV_UNROLL
            for (int line = 0; line < line_count; line++)
                cv_line_store(to + at + line * a.line_stride, cv_cvec_zero());
        }
    }
}

CV_INLINE void view_to_lines(const cv_winograd_image *image, const cv_patch_run *run, int64_t view, int rows,
                             int64_t columns, bool is_input, const float *data, float *lines)
{
    const cv_corner *corner = is_input ? &run->in : &run->out;
    if (is_folded(rows)) {
        for (area a = {0}; a.end < columns;) {
            a = folded_area(image, run->sample, *corner, view, rows, a.end, columns);
            area_to_lines(a, is_input, image, data, lines);
        }
        return;
    }

    const area a = area_of(image, run->sample, corner, view, rows, columns);
    area_to_lines(a, is_input, image, data, lines);
    clear_columns(a, image, 0, a.begin, lines);
    clear_columns(a, image, a.end, columns, lines);
}

CV_INLINE void group_to_lines(const cv_winograd_image image, const cv_patch_group *group, int rows, bool is_input,
                              const float *data, float *lines)
{
    for (const cv_patch_run *run = group->runs; run < group->runs + group->run_count; run++) {
        const int64_t columns = run->patches * CV_WINOGRAD_OUTPUTS + (is_input ? CV_PATCH_OVERLAP : 0);
        for (int64_t view = 0; view < image.views; view++)
            view_to_lines(&image, run, view, rows, columns, is_input, data, lines + view * 2 * image.padded_channels);
        lines += columns * image.column_floats;
    }
}

void CV_FOR_ISA(cv_inputs_to_lines)(const cv_winograd_layout *w, const cv_patch_group *group, const float *x,
                                    float *lines)
{
    if (w->shape.lines == 1)
        group_to_lines(w->in, group, 1, true, x, lines);
    else if (cv_winograd_is_folded(&w->shape))
        group_to_lines(w->in, group, CV_FOLDED_LINES, true, x, lines);
    else
        group_to_lines(w->in, group, CV_WINOGRAD_INPUTS, true, x, lines);
}

void CV_FOR_ISA(cv_outputs_to_lines)(const cv_winograd_layout *w, const cv_patch_group *group, const float *x,
                                     float *lines)
{
    if (w->shape.lines == 1)
        group_to_lines(w->out, group, 1, false, x, lines);
    else if (cv_winograd_is_folded(&w->shape))
        group_to_lines(w->out, group, CV_FOLDED_OUTPUTS, false, x, lines);
    else
        group_to_lines(w->out, group, CV_WINOGRAD_OUTPUTS, false, x, lines);
}

/* To an image */

/* One vector of channels of one column, which starts `at` floats into `from`, `bias` and the image's pixel alike. */
CV_INLINE void lines_to_vector(area a, const float *from, const float *bias, float *data, int64_t at, int64_t channels)
{
    const int lines = lines_of(a);
    cv_cvec points[CV_WINOGRAD_POINTS];
    points[CV_FOLDED_LINES] = cv_cvec_zero();
    CV_UNROLL
    for (int line = 0; line < lines; line++)
        points[line] = cv_line_load(from + at + line * a.line_stride);

    cv_cvec pixels[CV_WINOGRAD_OUTPUTS];
    if (a.rows > 1)
        cv_winograd_at(points, pixels);
    else
        pixels[0] = points[0];

    cv_cvec shift = cv_cvec_zero();
    if (bias)
        shift = cv_load_complex(bias + at, channels);

    CV_UNROLL
    for (int y = 0; y < a.rows; y++) {
        if (y >= a.top && y < a.bottom)
            cv_store_complex(data + (a.offset + at + y * a.row_stride), cv_cvec_add(pixels[y], shift), channels);
    }
}

CV_INLINE void lines_to_area(area a, const cv_winograd_image *image, const float *lines, const float *bias, float *data)
{
    const int64_t column_floats = image->column_floats;
    const int64_t rest = image->channels % CV_LANES;
    const int64_t whole_floats = 2 * (image->channels - rest);

    for (int64_t column = a.begin; column < a.end; column++) {
        const float *from = lines + column * column_floats;
        for (int64_t at = 0; at < whole_floats; at += CV_CVEC_FLOATS)
            lines_to_vector(a, from, bias, data, at, CV_LANES);
        if (rest > 0)
            lines_to_vector(a, from, bias, data, whole_floats, rest);
        a.offset += a.column_stride;
    }
}

CV_INLINE void lines_to_view(const cv_winograd_image *image, const cv_patch_run *run, int64_t view, int rows,
                             int64_t columns, const float *lines, const float *bias, float *y)
{
    if (is_folded(rows)) {
        for (area a = {0}; a.end < columns;) {
            a = folded_area(image, run->sample, run->out, view, rows, a.end, columns);
            lines_to_area(a, image, lines, bias, y);
        }
        return;
    }

    lines_to_area(area_of(image, run->sample, &run->out, view, rows, columns), image, lines, bias, y);
}

CV_INLINE void lines_to_group(const cv_winograd_image image, const cv_patch_group *group, int rows, const float *lines,
                              const float *bias, float *y)
{
    for (const cv_patch_run *run = group->runs; run < group->runs + group->run_count; run++) {
        const int64_t columns = run->patches * CV_WINOGRAD_OUTPUTS;
        for (int64_t view = 0; view < image.views; view++)
            lines_to_view(&image, run, view, rows, columns, lines + view * 2 * image.padded_channels, bias, y);
        lines += columns * image.column_floats;
    }
}

void CV_FOR_ISA(cv_lines_to_outputs)(const cv_winograd_layout *w, const cv_patch_group *group, const float *lines,
                                     const float *bias, float *y)
{
    if (w->shape.lines == 1)
        lines_to_group(w->out, group, 1, lines, bias, y);
    else if (cv_winograd_is_folded(&w->shape))
        lines_to_group(w->out, group, CV_FOLDED_OUTPUTS, lines, bias, y);
    else
        lines_to_group(w->out, group, CV_WINOGRAD_OUTPUTS, lines, bias, y);
}

void CV_FOR_ISA(cv_queue_group)(const cv_winograd_layout *w, const cv_patch_group *group, bool is_input,
                                const float *data, cv_prefetch_queue *queue)
{
    const cv_winograd_image *image = is_input ? &w->in : &w->out;
    for (const cv_patch_run *run = group->runs; run < group->runs + group->run_count; run++) {
        const area a = area_of(image, run->sample, is_input ? &run->in : &run->out, image->views - 1,
                               (int)image->axis[CV_DOWN].width, run->patches * CV_WINOGRAD_OUTPUTS);

        for (int64_t y = a.top; y < a.bottom && a.begin < a.end; y++) {
            const float *row = data + (a.offset + y * a.row_stride);
            const float *end = row + (a.end - a.begin - 1) * a.column_stride + 2 * image->channels;
            cv_queue_prefetch(queue, row, end);
        }
    }
}
