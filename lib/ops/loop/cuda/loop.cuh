/* The primitives of a loop: a thread for each number moved. The turn is in the device's memory, so one captured graph
 * serves all turns. */
#ifndef CV_OPS_LOOP_CUDA_LOOP_CUH
#define CV_OPS_LOOP_CUDA_LOOP_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "ops/list.h"
#include "ops/loop/turns.h"

struct cv_loop_args : cv_cuda_operands {
    int primitive;
    cv_loop loop;         /* of count and accumulate */
    cv_sequence sequence; /* of take and put */
    cv_divisor entry_floats;
};

extern "C" const cv_cuda_kernel cv_loop_cuda_kernel;

CV_DEVICE cv_turn cv_turn_here(cv_place counter)
{
    return *(const cv_turn *)cv_floats_here(counter);
}

/* A slice with no rows begins no turn, and so its counter stays at zero, like its other partial values. */
CV_DEVICE void cv_count_turn(const cv_loop_args &a)
{
    const cv_turn none = {0, 0};
    CV_EACH (i, 1)
        *(cv_turn *)cv_floats_here(a.out[0]) =
            cv_rows_here(a.rows) > 0 ? cv_next_turn(&a.loop, cv_turn_here(a.in[0])) : none;
}

CV_DEVICE void cv_take_or_put(const cv_loop_args &a, bool takes)
{
    const cv_turn turn = cv_turn_here(takes ? a.in[1] : a.in[2]);
    const float *from = cv_floats_here(takes ? a.in[0] : a.in[1]);
    float *to = cv_floats_here(a.out[0]);

    CV_EACH (i, cv_rows_here(a.rows) * a.entry_floats.value) {
        int row = i;
        const int within = cv_take_digit(&row, a.entry_floats);
        const int in_sequence = (int)cv_entry_start(&a.sequence, turn, row) + within;
        if (takes)
            to[i] = from[in_sequence];
        else
            to[in_sequence] = from[i];
    }
}

CV_DEVICE void cv_accumulate_turn(const cv_loop_args &a)
{
    const cv_chunk_place place = cv_chunk_place_of(&a.loop, cv_turn_here(a.in[1]));
    const int rows = a.out_is_partial ? 1 : cv_rows_here(a.rows);

    CV_EACH (i, rows * a.out_count * a.parts) {
        if (a.out_is_double)
            cv_accumulate_double(place, cv_doubles_here(a.in[0])[i], cv_doubles_here(a.out[1]) + i,
                                 cv_doubles_here(a.out[0]) + i);
        else
            cv_accumulate_float(place, cv_floats_here(a.in[0])[i], cv_floats_here(a.out[1]) + i,
                                cv_floats_here(a.out[0]) + i);
    }
}

CV_DEVICE void cv_run_loop(const cv_loop_args &a)
{
    if (a.primitive == CV_OP_COUNT_TURNS)
        cv_count_turn(a);
    else if (a.primitive == CV_OP_ACCUMULATE)
        cv_accumulate_turn(a);
    else
        cv_take_or_put(a, a.primitive == CV_OP_TAKE);
}

#endif
