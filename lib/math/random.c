#include "math/random.h"
#include "base/base.h"

#include <Random123/philox.h>
#include <math.h>

static philox4x64_ctr_t draw(const cv_random *key, uint64_t index)
{
    philox4x64_ctr_t counter = {{index, key->sample, key->epoch, key->stream}};
    philox4x64_key_t secret = {{key->seed, key->purpose}};
    return philox4x64(counter, secret);
}

static double unit_interval(uint64_t bits)
{
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

uint64_t cv_random_below(const cv_random *key, uint64_t index, uint64_t bound)
{
    return draw(key, index).v[0] % bound; /* the bias is under bound / 2^64 */
}

double cv_random_uniform(const cv_random *key, uint64_t index)
{
    return unit_interval(draw(key, index).v[0]);
}

void cv_random_normals(const cv_random *key, uint64_t index, double pair[2])
{
    philox4x64_ctr_t bits = draw(key, index);
    double radius = sqrt(-2 * log(unit_interval(bits.v[0]))), angle = 2 * CV_PI * unit_interval(bits.v[1]);
    pair[0] = radius * cos(angle);
    pair[1] = radius * sin(angle);
}

/* A Feistel network permutes the numbers of 2 * half bits; walking its cycle restricts that to [0, count). */
int64_t cv_random_permute(const cv_random *key, int64_t position, int64_t count)
{
    enum { ROUNDS = 8 };
    int half = 3; /* fewer bits would leave the orders of a handful of items visibly uneven */
    while ((INT64_C(1) << (2 * half)) < count)
        half++;
    uint64_t mask = (UINT64_C(1) << half) - 1, item = position;
    do {
        uint64_t left = item >> half, right = item & mask;
        for (int round = 0; round < ROUNDS; round++) {
            uint64_t mixed = left ^ (draw(key, right * ROUNDS + round).v[0] & mask);
            left = right;
            right = mixed;
        }
        item = left << half | right;
    } while (item >= (uint64_t)count);
    return (int64_t)item;
}
