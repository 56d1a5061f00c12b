/* Copying, adding and clearing arrays, and adding them up in a tree. */
#ifndef CV_DEVICE_CUDA_KERNELS_BUILTINS_CUH
#define CV_DEVICE_CUDA_KERNELS_BUILTINS_CUH

#include "device/cuda/kernels/builtins.h"
#include "device/cuda/kernels/kernel.cuh"
#include "device/tree_sum.h"

/* The first move that ends after this tile. */
CV_DEVICE const cv_move *cv_move_of_tile(const cv_move *moves, int count, int tile)
{
    int low = 0;
    int high = count - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (moves[middle].end_tile > tile)
            high = middle;
        else
            low = middle + 1;
    }
    return &moves[low];
}

template <int count> CV_DEVICE void cv_move_floats(cv_move_kind kind, float *to, const float *from)
{
    cv_floats<count> moved = cv_load_floats<count>(from);
    if (kind == CV_ADD_FLOATS) {
        const cv_floats<count> there = cv_load_floats<count>(to);
        for (int i = 0; i < count; i++)
            moved.at[i] += there.at[i];
    }
    *(cv_floats<count> *)to = moved;
}

/* A thread takes 16 bytes of a tile. */
CV_DEVICE void cv_move_all(const cv_move *moves, int count)
{
    CV_EACH_BLOCK (tile, moves[count - 1].end_tile) {
        const cv_move *move = cv_move_of_tile(moves, count, tile);
        const int first_tile = move == moves ? 0 : move[-1].end_tile;
        const size_t begin = (size_t)(tile - first_tile) * CV_MOVE_TILE_BYTES + 16 * threadIdx.x;
        const size_t end = begin + 16 < move->bytes ? begin + 16 : move->bytes;
        const bool is_aligned = ((uintptr_t)move->to | (uintptr_t)move->from) % 16 == 0;

        if (move->kind == CV_ADD_DOUBLES) {
            for (size_t at = begin; at < end; at += sizeof(double))
                *(double *)(move->to + at) += *(const double *)(move->from + at);
        } else if (is_aligned && end == begin + 16) {
            cv_move_floats<4>(move->kind, (float *)(move->to + begin), (const float *)(move->from + begin));
        } else {
            for (size_t at = begin; at < end; at += sizeof(float))
                cv_move_floats<1>(move->kind, (float *)(move->to + at), (const float *)(move->from + at));
        }
    }
}

CV_DEVICE void cv_run_moves(const cv_moves_args &a)
{
    cv_move_all(a.moves, a.count);
}

CV_DEVICE void cv_run_clear(const cv_clear_args &a)
{
    CV_EACH (i, a.floats)
        cv_floats_here(a.place)[i] = 0;
}

/* The top of the stack is always at 0, so that all its indices are constants, and it stays in registers. */
template <typename Number> CV_DEVICE void cv_add_tree_at(const cv_tree_sum &a, size_t offset)
{
    Number stack[CV_TREE_DEPTH] = {};

    for (int first = 0; first < a.count; first += CV_LOADS_AT_ONCE) {
        Number terms[CV_LOADS_AT_ONCE];
        CV_UNROLL
        for (int i = 0; i < CV_LOADS_AT_ONCE; i++)
            terms[i] = first + i < a.count ? *(const Number *)(a.terms[first + i].data + offset) : 0;

        CV_UNROLL
        for (int i = 0; i < CV_LOADS_AT_ONCE; i++) {
            if (first + i >= a.count)
                break;
            for (int level = CV_TREE_DEPTH - 1; level > 0; level--)
                stack[level] = stack[level - 1];
            stack[0] = terms[i];

            for (int left = (int)a.terms[first + i].additions; left > 0; left--) {
                stack[0] += stack[1];
                for (int level = 1; level < CV_TREE_DEPTH - 1; level++)
                    stack[level] = stack[level + 1];
            }
        }
    }
    *(Number *)(a.total + offset) = stack[0];
}

/* A thread for each number. */
CV_DEVICE void cv_run_tree(const cv_tree_sum &a)
{
    CV_EACH (i, a.double_bytes / sizeof(double))
        cv_add_tree_at<double>(a, i * sizeof(double));
    CV_EACH (i, (a.bytes - a.double_bytes) / sizeof(float))
        cv_add_tree_at<float>(a, a.double_bytes + i * sizeof(float));
}

#endif
