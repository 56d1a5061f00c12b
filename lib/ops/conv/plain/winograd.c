/* The definition of a convolution by Winograd's algorithm, in the terms of winograd_pass.h.
 *
 * Transforms to the points go down a patch first, and then across. Transforms back go across first. Channels are
 * numbered by view, and then as they are in the image. At each point, each of the three planes has its own sum:
 *
 *                        left            right              terms
 *   output               B^T input       G weight           one chain over the input channels
 *   weight's gradient    B^T dy          A conj x           chunks of patches, whose sums go back to taps one by one */
#include "ops/conv/plain/algorithms.h"
#include "ops/conv/product_forms.h"
#include "ops/conv/winograd_pass.h"
#include "ops/conv/winograd_transforms.h"

#include <string.h>

enum { SIDE = CV_WINOGRAD_POINTS, MOST_PLANES = SIDE * SIDE * CV_3M_PLANES };

/* Pixels, taps or points, from the top left. */
typedef struct {
    cv_cvec at[SIDE][SIDE];
} patch;

/* By line, point and plane. */
typedef struct {
    float of[MOST_PLANES];
} planes;

typedef void transform(const cv_cvec *from, cv_cvec *to);

static void transform_down(const cv_winograd *w, transform *apply, patch *p)
{
    for (int x = 0; w->lines > 1 && x < SIDE; x++) {
        cv_cvec column[SIDE];
        cv_cvec result[SIDE] = {0};
        for (int y = 0; y < SIDE; y++)
            column[y] = p->at[y][x];
        apply(column, result);
        for (int y = 0; y < SIDE; y++)
            p->at[y][x] = result[y];
    }
}

static void transform_across(const cv_winograd *w, transform *apply, patch *p)
{
    for (int y = 0; y < w->lines; y++) {
        cv_cvec result[SIDE] = {0};
        apply(p->at[y], result);
        memcpy(p->at[y], result, sizeof result);
    }
}

static void to_planes(const cv_winograd *w, transform *apply, patch p, bool is_left, planes *to)
{
    transform_down(w, apply, &p);
    transform_across(w, apply, &p);

    for (int64_t point = 0; point < w->lines * SIDE; point++) {
        if (is_left)
            cv_3m_store_left(to->of + point * CV_3M_PLANES, 1, p.at[point / SIDE][point % SIDE]);
        else
            cv_3m_store_right(to->of + point * CV_3M_PLANES, 1, p.at[point / SIDE][point % SIDE]);
    }
}

static patch from_planes(const cv_winograd *w, transform *apply, const planes *sums)
{
    patch p = {0};
    for (int64_t point = 0; point < w->lines * SIDE; point++)
        p.at[point / SIDE][point % SIDE] = cv_3m_load_product(sums->of + point * CV_3M_PLANES, 1);

    transform_across(w, apply, &p);
    transform_down(w, apply, &p);
    return p;
}

static void add_products(const cv_winograd *w, planes *sums, const planes *left, const planes *right)
{
    for (int64_t plane = 0; plane < w->lines * SIDE * CV_3M_PLANES; plane++)
        sums->of[plane] = fmaf(left->of[plane], right->of[plane], sums->of[plane]);
}

/* Images */

enum { OUTSIDE = -1 };

/* For each pixel of a patch, where one of the pass's channels is in the image. Patches are numbered through the
 * samples. */
static void locate_patch(const cv_winograd *w, bool of_input, int64_t index, int64_t channel, int64_t at[SIDE][SIDE])
{
    const int64_t channels = of_input ? w->pass.inputs : w->pass.outputs;
    cv_corner in, out;
    cv_winograd_patch_corners(w, index % w->patches, &in, &out);
    const cv_corner corner = of_input ? in : out;
    const cv_corner view = cv_winograd_view_corner(w, of_input, channel / channels);

    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
        const int64_t row = pixel / SIDE;
        const int64_t column = pixel % SIDE;
        bool is_inside =
            row < cv_winograd_rows(w, of_input) && column < (of_input ? CV_WINOGRAD_INPUTS : CV_WINOGRAD_OUTPUTS);

        const int64_t within[CV_WINDOW_AXES] = {0, cv_winograd_is_folded(w) ? 0 : row, column};
        int64_t found = index / w->patches;
        for (int axis = 0; axis < CV_WINDOW_AXES; axis++) {
            const cv_winograd_side *side = of_input ? &w->axis[axis].in : &w->axis[axis].out;
            int64_t place = corner.at[axis] + view.at[axis] + within[axis] * side->step + row * side->fold_step;
            is_inside = is_inside && place >= 0 && place < side->size;
            found = found * side->size + place;
        }
        at[pixel / SIDE][pixel % SIDE] = is_inside ? found * channels + channel % channels : OUTSIDE;
    }
}

/* The output side is read only as conj x. */
static patch load_patch(const cv_winograd *w, bool of_input, const cv_cvec *image, int64_t index, int64_t channel)
{
    int64_t at[SIDE][SIDE];
    locate_patch(w, of_input, index, channel, at);

    patch p = {0};
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            if (at[y][x] != OUTSIDE)
                p.at[y][x] = of_input ? image[at[y][x]] : cv_cvec_conj(image[at[y][x]]);
    return p;
}

static void store_patch(const cv_winograd *w, const patch *p, cv_cvec bias, cv_cvec *image, int64_t index,
                        int64_t channel)
{
    int64_t at[SIDE][SIDE];
    locate_patch(w, false, index, channel, at);

    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            if (at[y][x] != OUTSIDE)
                image[at[y][x]] = cv_cvec_add(p->at[y][x], bias);
}

/* Weights */

/* Where a tap from one of the pass's channels to another is in the weight. */
static int64_t locate_tap(const cv_winograd *w, int64_t input, int64_t output, int64_t tap)
{
    const cv_conv_pass *pass = &w->pass;
    int64_t found = cv_winograd_tap(w, input / pass->inputs, output / pass->outputs, tap);
    if (found == CV_NO_SUCH_TAP)
        return OUTSIDE;
    return cv_conv_taps_at(pass, 0, input % pass->inputs, output % pass->outputs) + found;
}

static patch load_taps(const cv_winograd *w, const cv_cvec *weight, int64_t input, int64_t output)
{
    patch p = {0};
    for (int64_t tap = 0; tap < w->taps; tap++) {
        int64_t at = locate_tap(w, input, output, tap);
        if (at != OUTSIDE)
            p.at[tap / CV_WINOGRAD_TAPS][tap % CV_WINOGRAD_TAPS] =
                w->pass.is_adjoint ? cv_cvec_conj(weight[at]) : weight[at];
    }
    return p;
}

static void add_taps(const cv_winograd *w, const patch *p, cv_cvec *gradient, int64_t input, int64_t output)
{
    for (int64_t tap = 0; tap < w->taps; tap++) {
        int64_t at = locate_tap(w, input, output, tap);
        if (at != OUTSIDE)
            gradient[at] = cv_cvec_add(gradient[at], p->at[tap / CV_WINOGRAD_TAPS][tap % CV_WINOGRAD_TAPS]);
    }
}

/* The passes. The scratch has planes for each input channel of a patch, and then for each pair of channels. */

typedef struct {
    cv_winograd w;
    int64_t inputs, outputs, patches;
    planes *of_input, *of_pair;
} work;

static work work_of(const cv_call *call, const cv_tile *tile)
{
    work job = {.w = cv_winograd_of(call)};
    job.inputs = job.w.in_views * job.w.pass.inputs;
    job.outputs = job.w.out_views * job.w.pass.outputs;
    job.patches = tile->rows * job.w.patches;
    job.of_input = tile->scratch;
    job.of_pair = job.of_input + job.inputs;
    return job;
}

static void transform_inputs(const work *job, const float *image, int64_t index)
{
    for (int64_t i = 0; i < job->inputs; i++) {
        patch pixels = load_patch(&job->w, true, (const cv_cvec *)image, index, i);
        to_planes(&job->w, cv_winograd_bt, pixels, true, &job->of_input[i]);
    }
}

static void convolve(const work *job, const cv_conv_operands *data)
{
    const cv_winograd *w = &job->w;
    for (int64_t pair = 0; pair < job->outputs * job->inputs; pair++) {
        patch taps = load_taps(w, (const cv_cvec *)data->weight, pair % job->inputs, pair / job->inputs);
        to_planes(w, cv_winograd_g, taps, false, &job->of_pair[pair]);
    }

    for (int64_t index = 0; index < job->patches; index++) {
        transform_inputs(job, data->input, index);
        for (int64_t o = 0; o < job->outputs; o++) {
            planes sums = {0};
            for (int64_t i = 0; i < job->inputs; i++)
                add_products(w, &sums, &job->of_input[i], &job->of_pair[o * job->inputs + i]);

            patch outputs = from_planes(w, cv_winograd_at, &sums);
            cv_cvec bias = data->bias ? ((const cv_cvec *)data->bias)[o] : cv_cvec_zero();
            store_patch(w, &outputs, bias, (cv_cvec *)data->output, index, o);
        }
    }
}

static void sum_chunk(const work *job, const cv_conv_operands *data, int64_t begin, int64_t end)
{
    const cv_winograd *w = &job->w;
    memset(job->of_pair, 0, job->outputs * job->inputs * sizeof(planes));

    for (int64_t index = begin; index < end; index++) {
        transform_inputs(job, data->dy, index);
        for (int64_t o = 0; o < job->outputs; o++) {
            planes of_x;
            to_planes(w, cv_winograd_a, load_patch(w, false, (const cv_cvec *)data->x, index, o), false, &of_x);
            for (int64_t i = 0; i < job->inputs; i++)
                add_products(w, &job->of_pair[o * job->inputs + i], &job->of_input[i], &of_x);
        }
    }
}

static void sum_weight_gradient(const work *job, const cv_conv_operands *data)
{
    const cv_winograd *w = &job->w;
    cv_cvec *gradient = (cv_cvec *)data->weight_gradient;
    for (int64_t i = 0; i < w->pass.inputs * w->pass.outputs * w->pass.taps; i++)
        gradient[i] = cv_cvec_of(CV_EMPTY_TOTAL, CV_EMPTY_TOTAL);

    for (int64_t begin = 0; begin < job->patches;) {
        const int64_t end = cv_end_of_chunk(cv_winograd_chunking(w), begin, job->patches);
        sum_chunk(job, data, begin, end);

        for (int64_t pair = 0; pair < job->outputs * job->inputs; pair++) {
            patch taps = from_planes(w, cv_winograd_gt, &job->of_pair[pair]);
            add_taps(w, &taps, gradient, pair % job->inputs, pair / job->inputs);
        }
        begin = end;
    }
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_winograd w = cv_winograd_of(planned->call);
    planned->scratch_bytes = w.in_views * w.pass.inputs * (1 + w.out_views * w.pass.outputs) * sizeof(planes);
    return true;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const work job = work_of(planned->call, tile);
    const cv_conv_operands data = cv_conv_operands_of(planned->call, tile);
    if (job.w.pass.convolves)
        convolve(&job, &data);
    else
        sum_weight_gradient(&job, &data);
}

const cv_kernel CV_FOR_ISA(cv_winograd_definition) = {.plan = plan, .run = run};
