/* A pixel is the weighted mean of what the pieces that cover it say. A model knows least at the edges of its input, so
 * along each axis the weight is a bump that falls to zero there: at a distance a from one end and b from the other, it
 * is (a b)^2. Two pieces thus fade smoothly into each other, and a pixel that only one covers is that one's, exactly.
 *
 * Piece k is due to start at k hop. The last one is moved back so that it ends at the edge, and has real samples to
 * look at where it would have had zeros. It counts only from where it was due, so that all before k hop is final once
 * piece k - 1 is in, even in a stream whose end nobody knows. For a length of 11, an extent of 4 and a hop of 3:
 *
 *   0 1 2 3 4 5 6 7 8 9 10
 *   x x x x
 *         x x x x
 *               x x x x
 *                 . . x x
 *
 * Only a band of rows, as high as a piece, is held. */
#include "predict/output/join.h"

#include "base/memory.h"
#include "data/source/cut.h"

#include <stdlib.h>

enum { FLOATS_WORTH_A_WRITE = 1 << 14 };

typedef struct {
    cv_writer base;
    cv_join_layout layout;
    cv_writer *sink;
    int64_t floats; /* of a pixel */

    /* Where the next piece goes: */
    int64_t capture;
    int64_t line, column; /* among the capture's pieces */

    double *sums; /* for each pixel of the band: its weighted floats, and then the total weight */

    /* Finished pixels wait here until a call ends, so that short windows do not cost a write each. */
    float *waiting;
    int64_t waiting_count, waiting_room;
} joiner;

/* A piece's entries from `first` up to `end` count, and the first of them is at `due`. */
typedef struct {
    int64_t due;
    int64_t first, end;
} span;

static span span_of(cv_join_axis axis, int64_t piece)
{
    int64_t due = piece * axis.hop;
    int64_t start = cv_min(due, cv_last_start(axis.length, axis.extent));
    return (span){.due = due, .first = due - start, .end = cv_min(axis.extent, axis.length - start)};
}

static double weight_at(span counted, int64_t entry)
{
    double from_start = (double)(entry - counted.first) + 0.5;
    double from_end = (double)(counted.end - entry) - 0.5;
    return from_start * from_end * from_start * from_end;
}

static bool is_last(cv_join_axis axis, int64_t piece)
{
    return piece * axis.hop + axis.extent >= axis.length;
}

/* The axis that the current capture has of its own. */
static cv_join_axis down_the_capture(const joiner *j)
{
    const cv_join_layout *layout = &j->layout;
    int64_t start = j->capture > 0 ? layout->breaks[j->capture - 1] : 0;
    int64_t end = j->capture < layout->break_count ? layout->breaks[j->capture] : layout->down.length;

    cv_join_axis down = layout->down;
    down.length = end - start;
    return down;
}

/* `element` is the pixel's own in the piece's first channel. */
static void add_pixel(const joiner *j, const float *element, double weight, double *sums)
{
    const cv_join_layout *layout = &j->layout;
    const int64_t parts = layout->is_complex ? 2 : 1;
    const int64_t channel_floats = layout->down.extent * layout->across.extent * parts;

    for (int64_t channel = 0; channel < layout->channels; channel++)
        for (int64_t part = 0; part < parts; part++)
            sums[channel * parts + part] += weight * element[channel * channel_floats + part];
    sums[j->floats] += weight;
}

/* The band starts where the current line of pieces is due. */
static void add_to_band(const joiner *j, const float *piece)
{
    const cv_join_axis across = j->layout.across;
    const int64_t parts = j->layout.is_complex ? 2 : 1;
    const span rows = span_of(down_the_capture(j), j->line);
    const span columns = span_of(across, j->column);

    for (int64_t row = rows.first; row < rows.end; row++) {
        for (int64_t column = columns.first; column < columns.end; column++) {
            int64_t pixel = (row - rows.first) * across.length + columns.due + (column - columns.first);
            double weight = weight_at(rows, row) * weight_at(columns, column);
            add_pixel(j, piece + (row * across.extent + column) * parts, weight, j->sums + pixel * (j->floats + 1));
        }
    }
}

static bool flush(joiner *j, cv_error *err)
{
    int64_t count = j->waiting_count;
    j->waiting_count = 0;
    return j->sink->add(j->sink, j->waiting, count, err);
}

/* Takes out the band's top rows, and moves the rest up. */
static bool finish_rows(joiner *j, int64_t rows, cv_error *err)
{
    const int64_t stride = j->floats + 1;
    const int64_t finished = rows * j->layout.across.length;
    const int64_t kept = j->layout.down.extent * j->layout.across.length - finished;
    if (j->waiting_count + finished > j->waiting_room && !flush(j, err))
        return false;

    for (int64_t pixel = 0; pixel < finished; pixel++) {
        const double *sums = j->sums + pixel * stride;
        float *means = j->waiting + j->waiting_count++ * j->floats;
        for (int64_t i = 0; i < j->floats; i++)
            means[i] = (float)(sums[i] / sums[j->floats]);
    }

    memmove(j->sums, j->sums + finished * stride, kept * stride * sizeof(double));
    memset(j->sums + kept * stride, 0, finished * stride * sizeof(double));
    return true;
}

static bool finish_line(joiner *j, cv_error *err)
{
    cv_join_axis down = down_the_capture(j);
    if (!is_last(down, j->line)) {
        j->line++;
        return finish_rows(j, down.hop, err);
    }

    int64_t rest = down.length - j->line * down.hop;
    j->capture++;
    j->line = 0;
    return finish_rows(j, rest, err);
}

static bool add_pieces(cv_writer *self, const float *pieces, int64_t count, cv_error *err)
{
    joiner *j = (joiner *)self;
    const int64_t piece_floats = j->layout.down.extent * j->layout.across.extent * j->floats;

    for (int64_t i = 0; i < count; i++) {
        add_to_band(j, pieces + i * piece_floats);

        bool ends_line = is_last(j->layout.across, j->column);
        j->column = ends_line ? 0 : j->column + 1;
        if (ends_line && !finish_line(j, err))
            return false;
    }
    return flush(j, err);
}

bool cv_join_set_length(cv_writer *join, int64_t length, cv_error *err)
{
    joiner *j = (joiner *)join;
    cv_join_axis *down = &j->layout.down;
    down->length = length;

    bool has_had_its_last = j->line > 0 && is_last(*down, j->line - 1);
    if (!has_had_its_last)
        return true;
    return finish_rows(j, length - j->line * down->hop, err) && flush(j, err);
}

static bool close_join(cv_writer *self, bool is_whole, cv_error *err)
{
    joiner *j = (joiner *)self;
    bool is_finished = j->sink->close(j->sink, is_whole, err);

    free(j->sums);
    free(j->waiting);
    free(j);
    return is_finished;
}

cv_writer *cv_join_open(const cv_join_layout *layout, cv_writer *sink, cv_error *err)
{
    joiner *j = cv_alloc(1, sizeof *j, err);
    if (!j) {
        sink->close(sink, false, err);
        return NULL;
    }

    *j = (joiner){.base = {.add = add_pieces, .close = close_join}, .layout = *layout, .sink = sink};
    j->floats = layout->channels * (layout->is_complex ? 2 : 1);

    int64_t band_pixels = layout->down.extent * layout->across.length;
    j->sums = cv_alloc(band_pixels, (j->floats + 1) * sizeof(double), err);
    j->waiting_room = cv_max(band_pixels, FLOATS_WORTH_A_WRITE / j->floats);
    j->waiting = cv_alloc(j->waiting_room, j->floats * sizeof(float), err);
    if (!j->sums || !j->waiting) {
        close_join(&j->base, false, err);
        return NULL;
    }
    return &j->base;
}
