/* The primitives of a loop. In a loop, a tile is a whole slice. */
#include "device/cpu/kernel.h"
#include "ops/loop/turns.h"

#include <string.h>

static cv_turn turn_at(const void *counter)
{
    cv_turn turn;
    memcpy(&turn, counter, sizeof turn);
    return turn;
}

static void count_run(cv_planned_call *planned, const cv_tile *tile)
{
    cv_turn next = cv_next_turn(planned->call->attributes, turn_at(tile->in[0]));
    memcpy(tile->out[0], &next, sizeof next);
}

static void take_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_sequence *op = planned->call->attributes;
    const cv_turn turn = turn_at(tile->in[1]);
    const float *sequence = tile->in[0];
    float *entries = tile->out[0];

    for (int64_t row = 0; row < tile->rows; row++)
        memcpy(entries + row * op->entry_floats, sequence + cv_entry_start(op, turn, row),
               op->entry_floats * sizeof(float));
}

static void put_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_sequence *op = planned->call->attributes;
    const cv_turn turn = turn_at(tile->in[2]);
    const float *entries = tile->in[1];
    float *sequence = tile->out[0];

    for (int64_t row = 0; row < tile->rows; row++)
        memcpy(sequence + cv_entry_start(op, turn, row), entries + row * op->entry_floats,
               op->entry_floats * sizeof(float));
}

static void add_floats(cv_chunk_place place, int64_t count, const float *restrict terms, float *restrict chunks,
                       float *restrict totals)
{
    for (int64_t i = 0; i < count; i++)
        cv_accumulate_float(place, terms[i], &chunks[i], &totals[i]);
}

static void add_doubles(cv_chunk_place place, int64_t count, const double *terms, double *chunks, double *totals)
{
    for (int64_t i = 0; i < count; i++)
        cv_accumulate_double(place, terms[i], &chunks[i], &totals[i]);
}

static void accumulate_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_type *type = &planned->call->out[0].type;
    const cv_chunk_place place = cv_chunk_place_of(planned->call->attributes, turn_at(tile->in[1]));
    const int64_t rows = type->scope == CV_ROWS ? tile->rows : 1;
    const int64_t count = rows * cv_shape_count(type->shape) * cv_dtype_parts(type->dtype);

    if (type->dtype == CV_F64)
        add_doubles(place, count, tile->in[0], tile->out[1], tile->out[0]);
    else
        add_floats(place, count, tile->in[0], tile->out[1], tile->out[0]);
}

const cv_kernel CV_FOR_ISA(cv_count_definition) = {.run = count_run};
const cv_kernel CV_FOR_ISA(cv_take_definition) = {.run = take_run};
const cv_kernel CV_FOR_ISA(cv_put_definition) = {.run = put_run};
const cv_kernel CV_FOR_ISA(cv_accumulate_definition) = {.run = accumulate_run};
