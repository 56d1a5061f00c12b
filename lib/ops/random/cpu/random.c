/* Filling each sample with random values from its own key. */
#include "device/cpu/kernel.h"
#include "ops/random/draws.h"

#include <string.h>

enum { KEY_WORDS = 2 };

static void random_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_draw op = *(const cv_draw *)planned->call->attributes;
    const int64_t floats = (int64_t)(cv_type_bytes(&planned->call->out[0].type) / sizeof(float));
    const int64_t whole_quads = floats / 4;

    for (int64_t row = 0; row < tile->rows; row++) {
        const uint32_t *key = (const uint32_t *)tile->in[0] + row * KEY_WORDS;
        float *out = (float *)tile->out[0] + row * floats;
        for (int64_t quad = 0; quad < whole_quads; quad++)
            cv_draw_four(&op, key, quad, out + 4 * quad);

        float last_quad[4];
        cv_draw_four(&op, key, whole_quads, last_quad);
        memcpy(out + 4 * whole_quads, last_quad, floats % 4 * sizeof(float));
    }
}

const cv_kernel CV_FOR_ISA(cv_random_kernel) = {.run = random_run};
