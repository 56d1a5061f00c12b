#include "ops/conv/direct_pass.h"

static int64_t phases_along(const cv_conv_pass *pass, int axis)
{
    return pass->is_adjoint ? cv_min(pass->window.stride[axis], pass->window.in[axis]) : 1;
}

int64_t cv_conv_phase_count(const cv_conv_pass *pass)
{
    return phases_along(pass, 0) * phases_along(pass, 1) * phases_along(pass, 2);
}

static cv_phase_axis forward_axis(const cv_window *w, int axis)
{
    return (cv_phase_axis){
        .in_size = w->in[axis],
        .out_size = w->out[axis],
        .outputs = w->out[axis],
        .out_step = 1,
        .in_first = -w->pad[axis],
        .in_step = w->stride[axis],
        .in_dilation = w->dilation[axis],
        .taps = w->kernel[axis],
        .tap_step = 1,
    };
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* Tap t takes dy[j] to dx[p], with p = stride j + dilation t - pad. So it reaches the phase if the stride divides
 * phase + pad - dilation t, and such taps lie a period apart. The last of them reads the earliest dy, and goes first.
 */
static cv_phase_axis adjoint_axis(const cv_window *w, int axis, int64_t phase)
{
    const int64_t stride = w->stride[axis];
    const int64_t dilation = w->dilation[axis];
    const int64_t reach = phase + w->pad[axis];
    const int64_t period = stride / greatest_common_divisor(stride, dilation);

    int64_t least = dilation == 1 ? reach % stride : 0;
    while (least < w->kernel[axis] && (reach - dilation * least) % stride != 0)
        least++;
    const int64_t taps = cv_ceil_div(cv_max(0, w->kernel[axis] - least), period);
    const int64_t last = least + (taps - 1) * period;

    return (cv_phase_axis){
        .in_size = w->out[axis],
        .out_size = w->in[axis],
        .outputs = cv_ceil_div(w->in[axis] - phase, stride),
        .out_first = phase,
        .out_step = stride,
        .in_first = (reach - dilation * last) / stride,
        .in_step = 1,
        .in_dilation = dilation * period / stride,
        .taps = taps,
        .tap_first = last,
        .tap_step = -period,
    };
}

cv_conv_phase cv_conv_phase_at(const cv_conv_pass *pass, int64_t index)
{
    cv_conv_phase phase = {.outputs = 1, .taps = 1};
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        if (pass->is_adjoint)
            phase.axis[axis] = adjoint_axis(&pass->window, axis, index % phases_along(pass, axis));
        else
            phase.axis[axis] = forward_axis(&pass->window, axis);
        index /= phases_along(pass, axis);

        phase.outputs *= phase.axis[axis].outputs;
        phase.taps *= phase.axis[axis].taps;
    }
    return phase;
}

cv_conv_phase cv_conv_phase_of_pixels(int64_t pixels)
{
    const cv_conv_pass one_tap = {.window = cv_window_of_one_tap((cv_shape){.ndim = 2, .dim = {1, pixels}})};
    return cv_conv_phase_at(&one_tap, 0);
}

int64_t cv_phase_tap_in_weight(const cv_conv_pass *pass, const cv_conv_phase *phase, int64_t tap)
{
    int64_t found = 0;
    int64_t step = 1;
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        const cv_phase_axis *along = &phase->axis[axis];
        found += step * (along->tap_first + tap % along->taps * along->tap_step);
        step *= pass->window.kernel[axis];
        tap /= along->taps;
    }
    return found;
}

int64_t cv_phase_input_pixel(const cv_conv_phase *phase, int64_t output, int64_t tap)
{
    int64_t found = 0;
    int64_t step = 1;
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        const cv_phase_axis *along = &phase->axis[axis];
        int64_t at = cv_input_along(along, output % along->outputs, tap % along->taps);
        if (at < 0 || at >= along->in_size)
            return CV_IN_THE_PADDING;

        found += step * at;
        step *= along->in_size;
        output /= along->outputs;
        tap /= along->taps;
    }

    const int64_t sample = output;
    return sample * step + found;
}

int64_t cv_phase_output_pixel(const cv_conv_phase *phase, int64_t output)
{
    int64_t found = 0;
    int64_t step = 1;
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        const cv_phase_axis *along = &phase->axis[axis];
        found += step * (along->out_first + output % along->outputs * along->out_step);
        step *= along->out_size;
        output /= along->outputs;
    }

    const int64_t sample = output;
    return sample * step + found;
}

bool cv_conv_is_pointwise(const cv_conv_pass *pass)
{
    const cv_window *w = &pass->window;
    for (int axis = 0; axis < CV_WINDOW_AXES; axis++)
        if (w->kernel[axis] != 1 || w->stride[axis] != 1 || w->pad[axis] != 0 || w->in[axis] != w->out[axis])
            return false;
    return true;
}

/* Three products pay once each packed number is used often enough. */
cv_product_form cv_direct_form(const cv_conv_pass *pass)
{
    enum { FEWEST_INPUTS = 16, FEWEST_TERMS = 32, FEWEST_OUTPUTS = 32 };
    if (pass->parts == 1)
        return CV_REAL_PRODUCT;

    bool has_many_terms = pass->inputs >= FEWEST_INPUTS && pass->inputs * pass->taps >= FEWEST_TERMS;
    return has_many_terms && pass->outputs >= FEWEST_OUTPUTS ? CV_THREE_PRODUCTS : CV_FOUR_PRODUCTS;
}

cv_chunking cv_direct_chunking(const cv_conv_pass *pass)
{
    return (cv_chunking){.terms = cv_volume(pass->window.out), .size = CV_DIRECT_CHUNK};
}
