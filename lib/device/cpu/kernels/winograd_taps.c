/* Between a weight's taps and the points of winograd.h. */
#include "device/cpu/kernels/winograd.h"

/* Where the taps from input channel `i` to output channel `o` start, in floats. */
static int64_t taps_at(const cv_winograd *g, int64_t i, int64_t o)
{
    return 2 * g->taps * (g->is_adjoint ? i * g->out.channels + o : o * g->in.channels + i);
}

/* The taps from input channel `i` to a vector of output channels, as the pass applies them. */
static void load_taps(const cv_winograd *g, const float *weight, int64_t i, int64_t o, cv_cvec taps[9])
{
    float pairs[9][2 * CV_LANES] = {0};
    for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++) {
        const float *from = weight + taps_at(g, i, o + lane);
        for (int64_t tap = 0; tap < g->taps; tap++)
            memcpy(pairs[tap] + 2 * lane, from + 2 * tap, 2 * sizeof(float));
    }
    for (int64_t tap = 0; tap < g->taps; tap++) {
        cv_cvec z = cv_load_complex(pairs[g->is_adjoint ? g->taps - 1 - tap : tap], CV_LANES);
        taps[tap] = (cv_cvec){z.re, g->is_adjoint ? -z.im : z.im};
    }
}

void CV_FOR_ISA(cv_taps_to_points)(const cv_winograd *g, const float *weight, int64_t begin, int64_t end, float *points)
{
    for (int64_t o = 0; o < g->out.channels; o += CV_LANES)
        for (int64_t i = begin; i < end; i++) {
            cv_cvec taps[9], lines[6][3], out[6];
            load_taps(g, weight, i, o, taps);
            for (int x = 0; g->lines > 1 && x < 3; x++) {
                cv_spread_taps((cv_cvec[]){taps[x], taps[3 + x], taps[6 + x]}, out);
                for (int y = 0; y < 6; y++)
                    lines[y][x] = out[y];
            }
            float *to = points + o * g->in.channels + i * CV_LANES;
            for (int y = 0; y < g->lines; y++) {
                cv_spread_taps(g->lines > 1 ? lines[y] : taps, out);
                for (int x = 0; x < 6; x++, to += 3 * g->weight_plane)
                    cv_store_right(to, g->weight_plane, out[x]);
            }
        }
}

CV_INLINE void gather_line(const float *sums, int64_t plane, cv_cvec taps[3])
{
    cv_cvec points[6];
    CV_UNROLL
    for (int64_t x = 0; x < 6; x++)
        points[x] = cv_load_product(sums + 3 * x * plane, plane);
    cv_gather_taps(points, taps);
}

static void store_taps(const cv_winograd *g, cv_cvec taps[][3], int64_t i, int64_t o, float *weight)
{
    float pairs[9][2 * CV_LANES];
    for (int64_t tap = 0; tap < g->taps; tap++) {
        cv_cvec z = taps[tap / 3][tap % 3];
        cv_store_complex(pairs[g->is_adjoint ? g->taps - 1 - tap : tap], (cv_cvec){z.re, g->is_adjoint ? z.im : -z.im},
                         CV_LANES);
    }
    for (int64_t lane = 0; lane < cv_min(CV_LANES, g->out.channels - o); lane++) {
        float *to = weight + taps_at(g, i, o + lane);
        for (int64_t tap = 0; tap < g->taps; tap++)
            memcpy(to + 2 * tap, pairs[tap] + 2 * lane, 2 * sizeof(float));
    }
}

void CV_FOR_ISA(cv_points_to_taps)(const cv_winograd *g, const float *sums, float *weight)
{
    for (int64_t o = 0; o < g->out.channels; o += CV_LANES)
        for (int64_t i = 0; i < g->in.channels; i++, sums += CV_LANES) {
            cv_cvec taps[6][3], column[3];
            for (int64_t y = 0; y < g->lines; y++)
                gather_line(sums + y * CV_PLANES * g->weight_plane, g->weight_plane, taps[y]);
            for (int x = 0; g->lines > 1 && x < 3; x++) {
                cv_gather_taps((cv_cvec[]){taps[0][x], taps[1][x], taps[2][x], taps[3][x], taps[4][x], taps[5][x]},
                               column);
                for (int y = 0; y < 3; y++)
                    taps[y][x] = column[y];
            }
            store_taps(g, taps, i, o, weight);
        }
}
