/* Distributions and permutations, from the 256 bits that Philox 4x64 gives for a key and an index. */
#include "math/random.h"

#include "base/common.h"
#include "math/elementary.h"

#include <Random123/philox.h>
#include <math.h>

enum {
    FEISTEL_ROUNDS = 8,
    FEWEST_HALF_BITS = 3, /* fewer would leave the orders of a handful of items visibly uneven */
};

static philox4x64_ctr_t draw(const cv_random *key, uint64_t index)
{
    philox4x64_ctr_t counter = {{index, key->sample, key->epoch, key->stream}};
    philox4x64_key_t philox_key = {{key->seed, key->purpose}};
    return philox4x64(counter, philox_key);
}

/* The top 52 bits choose one of 2^52 equal parts of the interval. Its middle is exact, and is neither 0 nor 1. */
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

/* The Box-Muller transform. */
void cv_random_normals(const cv_random *key, uint64_t index, double pair[2])
{
    philox4x64_ctr_t bits = draw(key, index);
    double radius = sqrt(-2 * cv_double_log(unit_interval(bits.v[0])));
    cv_wave wave = cv_double_wave_at_turns(unit_interval(bits.v[1]));

    pair[0] = radius * wave.cosine;
    pair[1] = radius * wave.sine;
}

/* A Feistel network. Each round takes (left, right) to (right, left ^ f(right)), which can be undone whatever f is. So
 * the whole is a permutation of the numbers of 2 * half_bits bits. */
static uint64_t feistel(const cv_random *key, uint64_t number, int half_bits)
{
    uint64_t mask = (UINT64_C(1) << half_bits) - 1;
    uint64_t left = number >> half_bits;
    uint64_t right = number & mask;

    for (int round = 0; round < FEISTEL_ROUNDS; round++) {
        uint64_t noise = draw(key, right * FEISTEL_ROUNDS + round).v[0] & mask;
        uint64_t mixed = left ^ noise;
        left = right;
        right = mixed;
    }
    return left << half_bits | right;
}

int64_t cv_random_permute(const cv_random *key, int64_t position, int64_t count)
{
    int half_bits = FEWEST_HALF_BITS;
    while ((INT64_C(1) << (2 * half_bits)) < count)
        half_bits++;

    /* Cycle walking restricts the permutation to [0, count): the cycle through `position` must come back into it. */
    uint64_t item = feistel(key, position, half_bits);
    while (item >= (uint64_t)count)
        item = feistel(key, item, half_bits);
    return (int64_t)item;
}
