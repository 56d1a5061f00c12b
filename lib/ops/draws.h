/* Random values for dropout and augmentation, for any back end's compiler. They come four floats at a time, as a pure
 * function of the sample's key, the draw's stream and their place in the sample. */
#ifndef CV_DRAWS_H
#define CV_DRAWS_H

#include "ops/attributes.h"
#include "ops/map/formulas.h"

#include <Random123/philox.h>

CV_FORMULA void cv_draw_four(const cv_draw *op, const uint32_t key[2], int64_t quad, float out[4])
{
    philox4x32_ctr_t counter = {{(uint32_t)quad, 0, (uint32_t)op->stream, (uint32_t)(op->stream >> 32)}};
    philox4x32_key_t secret = {{key[0], key[1]}};
    philox4x32_ctr_t bits = philox4x32_R(10, counter, secret);
    for (int i = 0; i < 4; i += 2) {
        double u = (bits.v[i] + 0.5) * 0x1p-32, v = (bits.v[i + 1] + 0.5) * 0x1p-32;
        if (op->distribution == CV_DRAW_COIN) {
            out[i] = (float)(u > op->constant);
            out[i + 1] = (float)(v > op->constant);
        } else if (op->distribution == CV_DRAW_BELOW) {
            out[i] = (float)floor(u * op->constant);
            out[i + 1] = (float)floor(v * op->constant);
        } else {
            float radius = op->distribution == CV_DRAW_NORMAL ? sqrtf(-2 * logf((float)u)) : 1,
                  angle = (float)(2 * CV_PI * v);
            out[i] = radius * cosf(angle);
            out[i + 1] = radius * sinf(angle);
        }
    }
}

#endif
