/* Holding out by place. A scene is cut into squares, or a recording into stretches, and each of these blocks goes whole
 * to one side. Pieces reach beyond their block, so those held-out ones that overlap a piece which stays are dropped:
 *
 *   s s s s . . h h h h h h . . s s s s      s stays, h is held out, . is dropped
 *   [ block ][ block ][ block ][ block ]     for patches three pixels wide
 *
 * So no value is in a sample of both sides. */
#include "data/hold_out/ways.h"

#include "yaml/fields.h"

#include <limits.h>
#include <stdlib.h>

/* Unless the spec says, a block is this many pieces wide, so that most of a held-out one is left. */
enum { PIECES_IN_A_BLOCK = 4 };

/* Where a piece is, or its block. A recording is a scene of one line. */
typedef struct {
    int file, stratum;
    int64_t line, column;
    int64_t sample;
} place;

/* Of the piece's corner, but for a shift that all pieces share. */
static place place_of(const cv_split *whole, int64_t sample)
{
    const cv_source *x = &whole->sources[CV_X];
    int64_t row = cv_split_row(whole, sample);
    place at = {.file = cv_source_file_holding(x, row), .sample = sample};
    if (x->cut.way == CV_BY_WINDOW) {
        at.column = cv_source_interval(x, row).start;
        return at;
    }

    int64_t width = x->grids[at.file].width;
    at.line = (row - x->first_rows[at.file]) / width;
    at.column = (row - x->first_rows[at.file]) % width;
    if (x->cut.way == CV_BY_TILE) {
        at.line *= x->cut.hop[0];
        at.column *= x->cut.hop[1];
    }
    return at;
}

static int compare_places(const void *first, const void *second)
{
    const place *a = first;
    const place *b = second;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->stratum > b->stratum) - (a->stratum < b->stratum);
}

/* Under `stratify`, each class of a block is a group of its own. */
bool cv_selection_group_by_block(cv_selection *chosen, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    const cv_cut *cut = &whole->sources[CV_X].cut;
    if (!cv_cut_is_into_pieces(cut))
        return cv_yaml_refuse(cv_args_get(chosen->node, "by"), err,
                              "`by: block` needs an x that is cut into windows, tiles or patches");
    if (whole->samples > INT_MAX)
        return cv_yaml_refuse(chosen->node, err, "`by: block` takes at most %d samples", INT_MAX);

    int64_t size = chosen->how->block_size;
    if (size == 0)
        size = PIECES_IN_A_BLOCK * cv_max(cut->extent[0], cut->extent[1]);

    place *blocks = cv_arena_alloc(&chosen->arena, whole->samples, sizeof *blocks, err);
    if (!blocks)
        return false;
    for (int64_t sample = 0; sample < whole->samples; sample++) {
        blocks[sample] = place_of(whole, sample);
        blocks[sample].line /= size;
        blocks[sample].column /= size;
        blocks[sample].stratum = chosen->stratum_of[sample];
    }
    qsort(blocks, whole->samples, sizeof *blocks, compare_places);

    for (int64_t i = 0; i < whole->samples; i++) {
        if (i == 0 || compare_places(&blocks[i - 1], &blocks[i]) != 0)
            chosen->group_count++;
        chosen->group_of[blocks[i].sample] = chosen->group_count - 1;
    }
    return true;
}

/* The pieces that stay, in order. */
typedef struct {
    place *places;
    int64_t count;
    int64_t height, width; /* of a piece */
} staying_pieces;

/* NULL if all come before `least`. */
static const place *first_from(const staying_pieces *staying, place least)
{
    int64_t low = 0;
    int64_t high = staying->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (compare_places(&staying->places[middle], &least) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < staying->count ? &staying->places[low] : NULL;
}

/* Two pieces overlap if their corners are under a height and a width apart. The search goes down the lines that are
 * near enough, and skips those in which no piece stays. */
static bool overlaps_one_that_stays(const staying_pieces *staying, place held)
{
    place least = {.file = held.file, .line = held.line - staying->height + 1};
    least.column = held.column - staying->width + 1;

    while (true) {
        const place *next = first_from(staying, least);
        if (!next || next->file != held.file || next->line >= held.line + staying->height)
            return false;
        if (llabs(next->column - held.column) < staying->width)
            return true;

        bool line_is_done = next->column > held.column;
        least.line = line_is_done ? next->line + 1 : next->line;
    }
}

bool cv_selection_drop_overlaps(cv_selection *chosen, cv_error *err)
{
    const cv_split *whole = chosen->whole;
    const cv_cut *cut = &whole->sources[CV_X].cut;
    staying_pieces staying = {.height = cut->extent[0], .width = cut->extent[1]};
    if (cut->way == CV_BY_WINDOW)
        staying = (staying_pieces){.height = 1, .width = cut->extent[0]};

    staying.places = cv_arena_alloc(&chosen->arena, whole->samples, sizeof(place), err);
    if (!staying.places)
        return false;
    for (int64_t sample = 0; sample < whole->samples; sample++)
        if (chosen->fates[sample] == CV_SAMPLE_STAYS)
            staying.places[staying.count++] = place_of(whole, sample);
    qsort(staying.places, staying.count, sizeof(place), compare_places);

    for (int64_t sample = 0; sample < whole->samples; sample++)
        if (chosen->fates[sample] == CV_SAMPLE_IS_HELD && overlaps_one_that_stays(&staying, place_of(whole, sample)))
            chosen->fates[sample] = CV_SAMPLE_IS_DROPPED;
    return true;
}
