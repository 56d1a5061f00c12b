#include "data/split/signatures.h"

#include "base/hash.h"
#include "base/names.h"

static int64_t shape_number(const cv_split *split, int64_t row, int index)
{
    const cv_source *source = &split->sources[index];
    if (source->shape_count <= 1)
        return 0;
    return source->shape_numbers[cv_source_file_holding(source, cv_split_source_row(split, index, row))];
}

cv_shape cv_signature_shape(const cv_split *split, int signature, int index)
{
    const cv_source *source = &split->sources[index];
    if (source->shape_count <= 1)
        return source->shape;
    return source->shapes[shape_number(split, split->signature_rows[signature], index)];
}

static bool has_mixed_shapes(const cv_split *split)
{
    for (int index = 0; index < CV_MAX_SOURCES; index++)
        if (split->sources[index].shape_count > 1)
            return true;
    return false;
}

static cv_hash hash_signature(const cv_split *split, int64_t row)
{
    int64_t numbers[CV_MAX_SOURCES];
    for (int index = 0; index < CV_MAX_SOURCES; index++)
        numbers[index] = shape_number(split, row, index);
    return cv_hash_add((cv_hash){0}, numbers, sizeof numbers);
}

static bool number_signatures(cv_split *split, int *signatures, cv_names *known, cv_arena *arena, cv_error *err)
{
    int64_t *first_rows = NULL;
    cv_hash previous = {0};
    int number = 0;

    for (int64_t sample = 0; sample < split->samples; sample++) {
        int64_t row = cv_split_row(split, sample);
        cv_hash hash = hash_signature(split, row);
        int count = known->count;
        if (sample == 0 || hash.low != previous.low || hash.high != previous.high)
            number = cv_names_add(known, cv_hash_text(hash).text, sizeof(cv_short_text), err);
        if (number < 0)
            return false;

        if (number == count) {
            first_rows = cv_arena_grow(arena, first_rows, count, sizeof row, err);
            if (!first_rows)
                return false;
            first_rows[number] = row;
        }
        signatures[row] = number;
        previous = hash;
    }

    split->signatures = signatures;
    split->signature_rows = first_rows;
    split->signature_count = known->count;
    return true;
}

bool cv_split_find_signatures(cv_split *split, cv_arena *arena, cv_error *err)
{
    split->signature_count = 1;
    if (!has_mixed_shapes(split))
        return true;

    const cv_source *x = &split->sources[CV_X];
    int *signatures = cv_arena_alloc(arena, x->first_rows[x->file_count], sizeof(int), err);
    if (!signatures)
        return false;

    cv_names known = {0};
    bool ok = number_signatures(split, signatures, &known, arena, err);
    cv_names_free(&known);
    return ok;
}

static int64_t signature_floats(const cv_split *split, int signature)
{
    int64_t floats = 0;
    for (int index = 0; index < CV_MAX_SOURCES; index++)
        if (split->sources[index].exists)
            floats += cv_source_floats(&split->sources[index], cv_signature_shape(split, signature, index));
    return floats;
}

int cv_split_largest_signature(const cv_split *split)
{
    int largest = 0;
    int64_t most_floats = -1;
    int previous = -1;

    for (int64_t sample = 0; split->signatures && sample < split->samples; sample++) {
        int signature = cv_split_signature(split, sample);
        if (signature != previous && signature_floats(split, signature) > most_floats) {
            largest = signature;
            most_floats = signature_floats(split, signature);
        }
        previous = signature;
    }
    return largest;
}
