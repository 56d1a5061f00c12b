#include "device/cpu/kernels/kernels.h"
#include "ops/draws.h"

static void random_run(cv_step *step, const cv_tile *tile)
{
    const cv_draw op = step->call->op.draw;
    const uint32_t *keys = tile->in[0];
    int64_t count = (int64_t)(cv_type_bytes(&step->call->out[0].type) / sizeof(float));
    for (int64_t row = 0; row < tile->rows; row++) {
        float *out = (float *)tile->out[0] + row * count, rest[4];
        for (int64_t quad = 0; quad < count / 4; quad++)
            cv_draw_four(&op, keys + 2 * row, quad, out + 4 * quad);
        cv_draw_four(&op, keys + 2 * row, count / 4, rest);
        memcpy(out + count / 4 * 4, rest, count % 4 * sizeof(float));
    }
}

const cv_kernel CV_FOR_ISA(cv_random_kernel) = {.run = random_run};
