/* Random values for dropout and augmentation, for any back end's compiler. They come four floats at a time, as a pure
 * function of the sample's key, the draw's stream and their place in the sample. */
#ifndef CV_OPS_RANDOM_DRAWS_H
#define CV_OPS_RANDOM_DRAWS_H

#include "base/common.h"
#include "ops/map/formulas.h"
#include "ops/random/random.h"

#include <Random123/philox.h>

enum { CV_DRAW_PHILOX_ROUNDS = 10 };

/* The middle of one of 2^32 equal parts of (0, 1), so never 0 or 1. */
CV_FORMULA double cv_draw_uniform(uint32_t bits)
{
    return (bits + 0.5) * 0x1p-32;
}

/* Two values from two uniform ones. */
CV_FORMULA void cv_draw_pair(const cv_draw *op, double u, double v, float out[2])
{
    if (op->distribution == CV_DRAW_COIN) {
        out[0] = (float)(u > op->constant);
        out[1] = (float)(v > op->constant);
        return;
    }
    if (op->distribution == CV_DRAW_BELOW) {
        out[0] = (float)floor(u * op->constant);
        out[1] = (float)floor(v * op->constant);
        return;
    }

    /* A point at a uniform angle. At Box and Muller's radius, its two coordinates are independent normal values. */
    float radius = 1;
    if (op->distribution == CV_DRAW_NORMAL)
        radius = sqrtf((float)(-2 * cv_log_in_double((float)u)));
    cv_complex point = cv_point_at_turns(v);
    out[0] = radius * point.re;
    out[1] = radius * point.im;
}

/* The floats of a sample from number 4 quad on. */
CV_FORMULA void cv_draw_four(const cv_draw *op, const uint32_t key[2], int64_t quad, float out[4])
{
    philox4x32_ctr_t counter = {{(uint32_t)quad, 0, (uint32_t)op->stream, (uint32_t)(op->stream >> 32)}};
    philox4x32_key_t philox_key = {{key[0], key[1]}};
    philox4x32_ctr_t bits = philox4x32_R(CV_DRAW_PHILOX_ROUNDS, counter, philox_key);

    CV_UNROLL
    for (int i = 0; i < 4; i += 2) {
        double u = cv_draw_uniform(bits.v[i]);
        double v = cv_draw_uniform(bits.v[i + 1]);
        cv_draw_pair(op, u, v, out + i);
    }
}

#endif
