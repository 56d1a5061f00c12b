/* A square of n x n elements is n vectors. Interleaving vector i with vector i + n / 2 gives vectors 2 i and 2 i + 1,
 * which rotates the bits of each element's (row, column) by one. So log2 n such rounds exchange row and column. */
#include "device/cpu/simd/transpose.h"
#include "device/cpu/simd/simd.h"

#include <string.h>

CV_INLINE cv_vec interleave(int parts, cv_vec a, cv_vec b, int half)
{
    return parts == 2 ? cv_merge_pairs(a, b, half) : cv_merge(cv_cvec_of(a, b), half);
}

CV_INLINE void transpose_square(int parts, const cv_transposition *t, int64_t rows, int64_t columns, const float *from,
                                float *to)
{
    const int side = CV_LANES / parts;
    cv_vec v[CV_LANES];
    CV_UNROLL
    for (int row = 0; row < side; row++)
        v[row] = row < rows ? cv_load_up_to(from + row * t->from_row, columns * parts) : cv_splat(0);

    CV_UNROLL
    for (int done = 1; done < side; done *= 2) {
        cv_vec mixed[CV_LANES];
        CV_UNROLL
        for (int i = 0; i < side; i++)
            mixed[i] = interleave(parts, v[i / 2], v[i / 2 + side / 2], i % 2);
        CV_UNROLL
        for (int i = 0; i < side; i++)
            v[i] = mixed[i];
    }

    CV_UNROLL
    for (int column = 0; column < side; column++)
        if (column < columns)
            cv_store_up_to(to + column * t->to_row, v[column], rows * parts);
}

CV_INLINE void move_one_by_one(int parts, const cv_transposition *t, int64_t rows, int64_t columns, const float *from,
                               float *to)
{
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            memcpy(to + column * t->to_row + row * parts, from + row * t->from_row + column * parts,
                   parts * sizeof(float));
}

/* A square, or what is left of one at an edge. */
CV_INLINE void transpose_part(int parts, const cv_transposition t, int64_t rows, int64_t columns, const float *from,
                              float *to)
{
    const int64_t side = CV_LANES / parts;
    if (rows == side && columns == side)
        transpose_square(parts, &t, side, side, from, to);
    else
        transpose_square(parts, &t, rows, columns, from, to);
}

/* Inlined into the loops, each row would get a pointer of its own, which takes longer than a small matrix does. */
__attribute__((noinline)) static void transpose_real_part(const cv_transposition *t, int64_t rows, int64_t columns,
                                                          const float *from, float *to)
{
    transpose_part(1, *t, rows, columns, from, to);
}

__attribute__((noinline)) static void transpose_complex_part(const cv_transposition *t, int64_t rows, int64_t columns,
                                                             const float *from, float *to)
{
    transpose_part(2, *t, rows, columns, from, to);
}

CV_INLINE void transpose(int parts, const cv_transposition t, const float *from, float *to)
{
    const int64_t side = CV_LANES / parts;
    for (int64_t row = 0; row < t.rows; row += side) {
        for (int64_t column = 0; column < t.columns; column += side) {
            const float *source = from + row * t.from_row + column * parts;
            float *target = to + column * t.to_row + row * parts;
            const int64_t rows = cv_min(side, t.rows - row);
            const int64_t columns = cv_min(side, t.columns - column);

            if (rows == 1)
                move_one_by_one(parts, &t, 1, columns, source, target);
            else if (columns == 1)
                move_one_by_one(parts, &t, rows, 1, source, target);
            else if (parts == 2)
                transpose_complex_part(&t, rows, columns, source, target);
            else
                transpose_real_part(&t, rows, columns, source, target);
        }
    }
}

void CV_FOR_ISA(cv_transpose)(const cv_transposition *t, const float *from, float *to)
{
    bool is_one_line = (t->columns == 1 && t->from_row == t->parts) || (t->rows == 1 && t->to_row == t->parts);
    if (is_one_line)
        memcpy(to, from, t->rows * t->columns * t->parts * sizeof(float));
    else if (t->parts == 2)
        transpose(2, *t, from, to);
    else
        transpose(1, *t, from, to);
}
