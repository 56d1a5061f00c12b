/* Primitives that work on so few numbers that plain loops serve every instruction set. */
#include "backend/cpu/cpu.h"
#include "ops/channels.h"

static int64_t first_largest(const float *line, int64_t length)
{
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++)
        if (line[i] > line[best]) best = i;
    return best;
}

static void log_softmax_run(cv_step *step, const cv_tile *tile)
{
    const cv_lines *op = &step->call->op.lines;
    const float *x = tile->in[0];
    float *y = tile->out[0];
    for (int64_t line = 0; line < tile->rows * op->lines; line++, x += op->length, y += op->length) {
        float largest = x[first_largest(x, op->length)];
        double sum = 0;
        for (int64_t i = 0; i < op->length; i++) sum += expf(x[i] - largest);
        float log_sum = (float)log(sum);
        for (int64_t i = 0; i < op->length; i++) y[i] = x[i] - largest - log_sum;
    }
}

static void argmax_run(cv_step *step, const cv_tile *tile)
{
    const cv_lines *op = &step->call->op.lines;
    const float *x = tile->in[0];
    float *y = tile->out[0];
    for (int64_t line = 0; line < tile->rows * op->lines; line++)
        y[line] = (float)first_largest(x + line * op->length, op->length);
}

static void channel_run(cv_step *step, const cv_tile *tile)
{
    const cv_channel *op = &step->call->op.channel;
    for (int64_t c = 0; c < op->channels; c++) cv_channel_apply(op, tile->in, tile->out, c);
}

const cv_kernel cv_log_softmax_kernel = {.run = log_softmax_run};
const cv_kernel cv_argmax_kernel = {.run = argmax_run};
const cv_kernel cv_channel_kernel = {.run = channel_run};
