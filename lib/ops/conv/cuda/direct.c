/* Each phase of direct_pass.h is one product of ops/matmul/cuda/product.h, whose left factor is the input image.
 *
 *                        rows           columns    terms          right     result
 *   output               pixels         outputs    tap, input     weight    output
 *   weight's gradient    tap, input     outputs    pixels         dy        the gradient
 *
 * So the second is the first with rows and terms exchanged, and right and result. A batch is a group. */
#include "ops/conv/cuda/direct.h"
#include "ops/conv/direct_pass.h"
#include "ops/list.h"
#include "ops/matmul/cuda/multiply.h"
#include "ops/matmul/cuda/tiling.h"

static cv_digit digit_of(int64_t size, int64_t shift, int64_t input_step, int64_t weight_step, int64_t output_step)
{
    return (cv_digit){
        .size = cv_divisor_of(size),
        .step = {.left = (int)(shift * input_step), .right = (int)weight_step, .result = (int)output_step},
        .shift = (int)shift,
    };
}

static void index_phase(const cv_conv_pass *pass, const cv_conv_phase *phase, cv_cuda_product *p)
{
    p->batches =
        cv_plain_index(pass->window.groups, false, pass->inputs, cv_conv_taps_at(pass, 1, 0, 0), pass->outputs);
    p->columns = cv_plain_index(pass->outputs, false, 0, cv_conv_taps_at(pass, 0, 0, 1), 1);
    p->terms = cv_plain_index(phase->taps * pass->inputs, false, 0, 0, 0);
    p->terms.inner = digit_of(pass->inputs, 1, 1, cv_conv_taps_at(pass, 0, 1, 0), 0);
    p->rows = cv_plain_index(phase->outputs, true, 0, 0, 0);

    int64_t input_step = pass->window.groups * pass->inputs;
    int64_t output_step = pass->window.groups * pass->outputs;
    int64_t weight_step = 1;
    for (int axis = CV_WINDOW_AXES - 1; axis >= 0; axis--) {
        const cv_phase_axis *a = &phase->axis[axis];
        p->rows.axes[axis] = digit_of(a->outputs, a->in_step, input_step, 0, a->out_step * output_step);
        p->terms.axes[axis] = digit_of(a->taps, a->in_dilation, input_step, a->tap_step * weight_step, 0);
        p->image_size[axis] = (int)a->in_size;

        p->origin.at[axis] = (int)a->in_first;
        p->origin.offset.left += (int)(a->in_first * input_step);
        p->origin.offset.right += (int)(a->tap_first * weight_step);
        p->origin.offset.result += (int)(a->out_first * output_step);

        input_step *= a->in_size;
        output_step *= a->out_size;
        weight_step *= pass->window.kernel[axis];
    }
    p->rows.outer = (cv_steps){.left = (int)input_step, .result = (int)output_step};
}

static cv_cuda_product output_product(const cv_cuda_call *call, const cv_conv_pass *pass, int64_t phase_index)
{
    static const cv_sum_form forms[] = {
        [CV_REAL_PRODUCT] = CV_ONE_CHAIN,
        [CV_FOUR_PRODUCTS] = CV_TWO_CHAINS,
        [CV_THREE_PRODUCTS] = CV_THREE_CHAINS,
    };
    const cv_conv_phase phase = cv_conv_phase_at(pass, phase_index);
    cv_cuda_product p = {
        .left = call->operands.in[0],
        .right = call->operands.in[1],
        .result = call->operands.out[0],
        .bias = (const float *)call->operands.in[2].data,
        .form = forms[cv_direct_form(pass)],
        .chunking = {.terms = 1, .size = CV_DIRECT_CHUNK},
        .conjugates_right = pass->is_adjoint,
    };
    index_phase(pass, &phase, &p);
    return p;
}

static cv_steps exchanged_steps(cv_steps step)
{
    return (cv_steps){.left = step.left, .right = step.result, .result = step.right};
}

static cv_product_index exchanged(cv_product_index index)
{
    index.inner.step = exchanged_steps(index.inner.step);
    for (int axis = 0; axis < CV_IMAGE_AXES; axis++)
        index.axes[axis].step = exchanged_steps(index.axes[axis].step);
    index.outer = exchanged_steps(index.outer);
    return index;
}

/* The definition has dy on the left, so here the planes change sides. */
static cv_cuda_product gradient_product(const cv_cuda_call *call, const cv_conv_pass *pass)
{
    const cv_cuda_product forward = output_product(call, pass, 0);
    const int x = call->call->op->primitive == CV_OP_GEMM ? 1 : 0;

    cv_cuda_product p = forward;
    p.left = call->operands.in[x];
    p.right = call->operands.in[1 - x];
    p.batches = exchanged(forward.batches);
    p.rows = exchanged(forward.terms);
    p.columns = exchanged(forward.columns);
    p.terms = exchanged(forward.rows);

    p.form = forward.form == CV_TWO_CHAINS ? CV_FOUR_CHAINS : forward.form;
    p.chunking = cv_direct_chunking(pass);
    p.conjugates_left = true;
    p.swaps_planes = true;
    return p;
}

static cv_cuda_product product_of(const cv_cuda_call *call, const cv_conv_pass *pass, int64_t phase)
{
    return pass->convolves ? output_product(call, pass, phase) : gradient_product(call, pass);
}

static bool plan(cv_cuda_call *call, cv_error *err)
{
    const cv_conv_pass pass = cv_conv_pass_of(call->call);
    for (int64_t phase = 0; phase < cv_conv_phase_count(&pass); phase++) {
        const cv_cuda_product product = product_of(call, &pass, phase);
        cv_cuda_plan_product(call, &product);
    }
    return true;
}

static void launch(const cv_cuda_call *call)
{
    const cv_conv_pass pass = cv_conv_pass_of(call->call);
    for (int64_t phase = 0; phase < cv_conv_phase_count(&pass); phase++) {
        const cv_cuda_product product = product_of(call, &pass, phase);
        cv_cuda_multiply(call, &product, call->call->op->name);
    }
}

const cv_cuda_launcher cv_direct_launcher = {.plan = plan, .launch = launch};
