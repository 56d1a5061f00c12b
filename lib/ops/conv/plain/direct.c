/* The definition of a direct convolution, in the terms of direct_pass.h.
 *
 * Every sum is of products `left` times `right`, in one of the forms of product_forms.h. Each real product of the form
 * has its own sum, which goes in chunks, and the complex number is put together at the end.
 *
 *                        left    right                                 terms
 *   output               input   weight, conjugated in the adjoint     by tap, and then by channel
 *   weight's gradient    dy      conj x                                by pixel of dy, through the slice */
#include "ops/conv/direct_pass.h"
#include "ops/conv/plain/algorithms.h"

enum { MOST_SUMS = 4 };

typedef struct {
    float of[MOST_SUMS];
} sums;

static const sums zeros = {{0}};
static const sums empty_totals = {{CV_EMPTY_TOTAL, CV_EMPTY_TOTAL, CV_EMPTY_TOTAL, CV_EMPTY_TOTAL}};

static cv_cvec load_number(const float *from, int64_t parts, int64_t element)
{
    return cv_cvec_of(from[element * parts], parts == 2 ? from[2 * element + 1] : 0);
}

static void store_number(float *to, int64_t parts, int64_t element, cv_cvec z)
{
    to[element * parts] = z.re;
    if (parts == 2)
        to[2 * element + 1] = z.im;
}

static void add_chunk(sums *total, const sums *chunk)
{
    for (int i = 0; i < MOST_SUMS; i++)
        total->of[i] += chunk->of[i];
}

static void add_three_products(sums *chain, cv_cvec left, cv_cvec right)
{
    float left_planes[CV_3M_PLANES];
    float right_planes[CV_3M_PLANES];
    cv_3m_store_left(left_planes, 1, left);
    cv_3m_store_right(right_planes, 1, right);

    for (int plane = 0; plane < CV_3M_PLANES; plane++)
        chain->of[plane] = fmaf(left_planes[plane], right_planes[plane], chain->of[plane]);
}

/* The terms of one output of a phase, in one group. */
static void gather_window(const cv_conv_pass *pass, const cv_conv_phase *phase, const float *image, int64_t group,
                          int64_t output, cv_cvec *terms)
{
    for (int64_t tap = 0; tap < phase->taps; tap++) {
        const int64_t pixel = cv_phase_input_pixel(phase, output, tap);
        const int64_t first = (pixel * pass->window.groups + group) * pass->inputs;
        for (int64_t input = 0; input < pass->inputs; input++)
            *terms++ = pixel == CV_IN_THE_PADDING ? cv_cvec_zero() : load_number(image, pass->parts, first + input);
    }
}

/* The output */

/* With four products, each part is one chain of two multiply-adds a term. */
static void add_term(cv_product_form form, sums *chain, cv_cvec left, cv_cvec right)
{
    if (form == CV_THREE_PRODUCTS) {
        add_three_products(chain, left, right);
    } else if (form == CV_FOUR_PRODUCTS) {
        chain->of[0] = fmaf(left.im, -right.im, fmaf(left.re, right.re, chain->of[0]));
        chain->of[1] = fmaf(left.im, right.re, fmaf(left.re, right.im, chain->of[1]));
    } else {
        chain->of[0] = fmaf(left.re, right.re, chain->of[0]);
    }
}

static cv_cvec sum_of_products(cv_product_form form, const cv_cvec *left, const cv_cvec *right, int64_t count)
{
    if (count == 0)
        return cv_cvec_zero();

    sums total = empty_totals;
    for (int64_t begin = 0; begin < count; begin += CV_DIRECT_CHUNK) {
        sums chain = zeros;
        for (int64_t term = begin; term < cv_min(count, begin + CV_DIRECT_CHUNK); term++)
            add_term(form, &chain, left[term], right[term]);
        add_chunk(&total, &chain);
    }
    return form == CV_THREE_PRODUCTS ? cv_3m_load_product(total.of, 1) : cv_cvec_of(total.of[0], total.of[1]);
}

/* By output channel, and then by term. */
static void gather_weights(const cv_conv_pass *pass, const cv_conv_phase *phase, const float *weight, int64_t group,
                           cv_cvec *weights)
{
    for (int64_t output = 0; output < pass->outputs; output++) {
        for (int64_t tap = 0; tap < phase->taps; tap++) {
            const int64_t stored_tap = cv_phase_tap_in_weight(pass, phase, tap);
            for (int64_t input = 0; input < pass->inputs; input++) {
                cv_cvec w = load_number(weight, pass->parts, cv_conv_taps_at(pass, group, input, output) + stored_tap);
                *weights++ = pass->is_adjoint ? cv_cvec_conj(w) : w;
            }
        }
    }
}

static void convolve_phase(const cv_conv_pass *pass, const cv_conv_phase *phase, const cv_conv_operands *data,
                           int64_t group, const cv_tile *tile)
{
    const cv_product_form form = cv_direct_form(pass);
    const int64_t terms = phase->taps * pass->inputs;
    cv_cvec *window = tile->scratch;
    cv_cvec *weights = window + terms;
    gather_weights(pass, phase, data->weight, group, weights);

    for (int64_t output = 0; output < tile->rows * phase->outputs; output++) {
        gather_window(pass, phase, data->input, group, output, window);
        const int64_t pixel = cv_phase_output_pixel(phase, output);

        for (int64_t o = 0; o < pass->outputs; o++) {
            const int64_t channel = group * pass->outputs + o;
            cv_cvec y = sum_of_products(form, window, weights + o * terms, terms);
            if (data->bias)
                y = cv_cvec_add(y, load_number(data->bias, pass->parts, channel));
            store_number(data->output, pass->parts, pixel * pass->window.groups * pass->outputs + channel, y);
        }
    }
}

/* The weight's gradient. With four products, each is a chain of its own. */

static void add_pixel(cv_product_form form, sums *chain, cv_cvec dy, cv_cvec x)
{
    if (form == CV_THREE_PRODUCTS) {
        add_three_products(chain, dy, cv_cvec_conj(x));
        return;
    }

    chain->of[0] = fmaf(dy.re, x.re, chain->of[0]);
    if (form == CV_FOUR_PRODUCTS) {
        chain->of[1] = fmaf(dy.re, x.im, chain->of[1]);
        chain->of[2] = fmaf(dy.im, x.re, chain->of[2]);
        chain->of[3] = fmaf(dy.im, x.im, chain->of[3]);
    }
}

static cv_cvec gradient_of(cv_product_form form, const sums *total)
{
    if (form == CV_THREE_PRODUCTS)
        return cv_3m_load_product(total->of, 1);
    if (form == CV_FOUR_PRODUCTS)
        return cv_cvec_of(total->of[0] + total->of[3], total->of[2] - total->of[1]);
    return cv_cvec_of(total->of[0], 0);
}

static void sum_weight_gradient(const cv_conv_pass *pass, const cv_conv_operands *data, int64_t group,
                                const cv_tile *tile)
{
    const cv_product_form form = cv_direct_form(pass);
    const cv_conv_phase phase = cv_conv_phase_at(pass, 0);
    const int64_t terms = pass->taps * pass->inputs;
    const int64_t weights = pass->outputs * terms;
    const int64_t pixels = tile->rows * phase.outputs;

    cv_cvec *window = tile->scratch;
    sums *chains = (sums *)(window + terms);
    sums *totals = chains + weights;
    for (int64_t w = 0; w < weights; w++) {
        chains[w] = zeros;
        totals[w] = empty_totals;
    }

    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        gather_window(pass, &phase, data->x, group, pixel, window);
        for (int64_t o = 0; o < pass->outputs; o++) {
            cv_cvec dy = load_number(data->dy, pass->parts, (pixel * pass->window.groups + group) * pass->outputs + o);
            for (int64_t term = 0; term < terms; term++)
                add_pixel(form, &chains[o * terms + term], dy, window[term]);
        }

        bool ends_chunk = pixel + 1 == cv_end_of_chunk(cv_direct_chunking(pass), pixel, pixels);
        for (int64_t w = 0; ends_chunk && w < weights; w++) {
            add_chunk(&totals[w], &chains[w]);
            chains[w] = zeros;
        }
    }

    for (int64_t w = 0; w < weights; w++) {
        int64_t at = cv_conv_taps_at(pass, group, w % pass->inputs, w / terms) + w % terms / pass->inputs;
        store_number(data->weight_gradient, pass->parts, at, gradient_of(form, &totals[w]));
    }
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_conv_pass pass = cv_conv_pass_of(planned->call);
    const size_t for_each_weight = pass.convolves ? sizeof(cv_cvec) : 2 * sizeof(sums);
    planned->scratch_bytes = pass.taps * pass.inputs * (sizeof(cv_cvec) + pass.outputs * for_each_weight);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_conv_pass pass = cv_conv_pass_of(planned->call);
    const cv_conv_operands data = cv_conv_operands_of(planned->call, tile);

    for (int64_t group = 0; group < pass.window.groups; group++) {
        if (pass.gives_weight_gradient)
            sum_weight_gradient(&pass, &data, group, tile);

        for (int64_t index = 0; pass.convolves && index < cv_conv_phase_count(&pass); index++) {
            const cv_conv_phase phase = cv_conv_phase_at(&pass, index);
            convolve_phase(&pass, &phase, &data, group, tile);
        }
    }
}

const cv_kernel CV_FOR_ISA(cv_direct_definition) = {.plan = plan, .run = run};
