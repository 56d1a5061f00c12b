/* Filling each sample with random values from its own key. */
#include "device/cpu/share.h"
#include "ops/random/draws.h"

#include <string.h>

enum { KEY_WORDS = 2, WORK_OF_A_QUAD = 32 * CV_WORK_OF_A_SCALAR };

/* With the distribution as a constant, the loop vectorises. */
CV_INLINE void draw_whole_quads(cv_draw op, cv_distribution distribution, const uint32_t *given_key, int64_t begin,
                                int64_t end, float *out)
{
    const uint32_t key[KEY_WORDS] = {given_key[0], given_key[1]};
    op.distribution = distribution;
    for (int64_t quad = begin; quad < end; quad++)
        cv_draw_four(&op, key, quad, out + 4 * quad);
}

/* Quads are counted through the samples. */
static void draw_quads(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_call *call = context;
    const cv_draw op = *(const cv_draw *)call->attributes;
    const int64_t floats = cv_type_floats(&call->out[0].type);
    const int64_t quads = cv_ceil_div(floats, 4);

    for (int64_t row = begin / quads; row * quads < end; row++) {
        const uint32_t *key = (const uint32_t *)tile->in[0] + row * KEY_WORDS;
        float *out = (float *)tile->out[0] + row * floats;
        const int64_t last = cv_min(quads, end - row * quads);
        const int64_t first = cv_max(0, begin - row * quads);
        const int64_t last_whole = cv_min(last, floats / 4);
        if (op.distribution == CV_DRAW_COIN)
            draw_whole_quads(op, CV_DRAW_COIN, key, first, last_whole, out);
        else if (op.distribution == CV_DRAW_NORMAL)
            draw_whole_quads(op, CV_DRAW_NORMAL, key, first, last_whole, out);
        else
            draw_whole_quads(op, op.distribution, key, first, last_whole, out);

        if (4 * last > floats) {
            float short_quad[4];
            cv_draw_four(&op, key, last - 1, short_quad);
            memcpy(out + 4 * (last - 1), short_quad, floats % 4 * sizeof(float));
        }
    }
}

static void random_run(cv_planned_call *planned, const cv_tile *tile)
{
    const int64_t quads = tile->rows * cv_ceil_div(cv_type_floats(&planned->call->out[0].type), 4);
    cv_share(tile, quads, WORK_OF_A_QUAD, draw_quads, planned->call);
}

const cv_kernel CV_FOR_ISA(cv_random_definition) = {.run = random_run};
