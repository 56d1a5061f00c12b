/* The definition of average pooling and its adjoint, in the terms of ops/pool/boxes.h. */
#include "device/cpu/kernel.h"
#include "ops/list.h"
#include "ops/pool/boxes.h"

#include <math.h>

/* `source` is at one float of a sample's first pixel. */
static float sum_box(const cv_pixel_span box[CV_WINDOW_AXES], const int64_t *size, const float *source, int64_t length,
                     float share)
{
    float total = 0;
    float chain = 0;
    int64_t terms = 0;
    for (int64_t z = box[0].begin; z < box[0].end; z++) {
        for (int64_t y = box[1].begin; y < box[1].end; y++) {
            for (int64_t x = box[2].begin; x < box[2].end; x++) {
                chain = fmaf(source[((z * size[1] + y) * size[2] + x) * length], share, chain);
                if (++terms % CV_POOL_CHUNK == 0) {
                    total += chain;
                    chain = 0;
                }
            }
        }
    }
    return total + chain;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_window *w = planned->call->attributes;
    const bool is_adjoint = planned->call->op->primitive == CV_OP_POOL_GRAD;
    const int64_t *source_size = is_adjoint ? w->out : w->in;
    const int64_t *result_size = is_adjoint ? w->in : w->out;
    const int64_t length = w->in_channels * cv_dtype_parts(planned->call->out[0].type.dtype);
    float *result = tile->out[0];

    for (int64_t pixel = 0; pixel < tile->rows * cv_volume(result_size); pixel++) {
        cv_pixel_span box[CV_WINDOW_AXES];
        int64_t rest = pixel;
        for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
            box[axis] = cv_pool_span(w, axis, rest % result_size[axis], is_adjoint);
            rest /= result_size[axis];
        }

        const float *sample = (const float *)tile->in[0] + rest * cv_volume(source_size) * length;
        for (int64_t j = 0; j < length; j++)
            result[pixel * length + j] = sum_box(box, source_size, sample + j, length, cv_pool_share(w));
    }
}

const cv_kernel CV_FOR_ISA(cv_pool_definition) = {.run = run};
