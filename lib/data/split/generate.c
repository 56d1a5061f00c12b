/* A row from the split's generator, or from those that were drawn beforehand. */
#include "data/split/generate.h"

#include "base/common.h"

#include <string.h>

static void copy_drawn_row(const cv_split *split, int64_t row, float *const places[CV_MAX_SOURCES])
{
    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        int64_t floats = split->sources[index].floats;
        if (floats > 0)
            memcpy(places[index], split->drawn[index] + row * floats, floats * sizeof(float));
    }
}

void cv_split_generate(const cv_split *split, int64_t row, float *const places[CV_MAX_SOURCES])
{
    if (split->drawn_rows > 0) {
        copy_drawn_row(split, row % split->drawn_rows, places);
        return;
    }

    cv_random key = {.seed = split->generator_args->seed, .purpose = CV_RANDOM_SYNTHETIC, .sample = row};
    split->generator->generate(split->generator_args, split->sources, &key, places);
}

bool cv_split_draw_beforehand(cv_split *split, cv_arena *arena, cv_error *err)
{
    enum { MOST_FLOATS = 8 << 20 };
    if (!split->generator)
        return true;

    int64_t rows_that_fit = cv_ceil_div(MOST_FLOATS, cv_max(cv_split_sample_floats(split), 1));
    int64_t rows = cv_min(split->generator_args->samples, rows_that_fit);

    float *places[CV_MAX_SOURCES];
    for (int index = 0; index < CV_MAX_SOURCES; index++) {
        places[index] = cv_arena_alloc(arena, rows, split->sources[index].floats * sizeof(float), err);
        if (!places[index])
            return false;
        split->drawn[index] = places[index];
    }

    for (int64_t row = 0; row < rows; row++) {
        cv_split_generate(split, row, places);
        for (int index = 0; index < CV_MAX_SOURCES; index++)
            places[index] += split->sources[index].floats;
    }
    split->drawn_rows = rows;
    return true;
}
