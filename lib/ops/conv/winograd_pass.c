#include "ops/conv/winograd_pass.h"
#include "ops/conv/direct_pass.h"
#include "ops/conv/winograd_transforms.h"

/* Geometry
 *
 * Let s be the stride, d the dilation, and r the taps from a view to another. The taps of one phase f < s are f, f + s,
 * f + 2 s and so on, and they come in pieces of r. Tap u of piece q is t = f + s (r q + u). Either s or d is 1.
 *
 *   forward   y[j] takes x[s j + d t - pad]. So there is a view of x for each piece of each phase.
 *   adjoint   dx[f - pad + s j] takes dy[j - (r q + u)], if d is 1. So dx has a view for each phase, and dy for each
 *             piece, whose taps go backwards. Both are counted from j = pad / s, where dx begins. */

static int64_t pieces_of_a_phase(const cv_winograd_axis *a)
{
    return cv_ceil_div(a->kernel, a->stride * a->taps);
}

/* Each is the number of taps from a view to another. */
typedef enum { PLAIN = 1, TRANSFORMED = CV_WINOGRAD_TAPS, FOLDED = CV_WINOGRAD_TAPS * CV_WINOGRAD_TAPS } treatment;

static void fold(cv_winograd_side *side)
{
    side->fold_step = side->step;
    side->step *= CV_FOLDED_OUTPUTS;
}

static cv_winograd_axis axis_of(const cv_conv_pass *pass, int axis, treatment how)
{
    const cv_window *w = &pass->window;
    cv_winograd_axis a = {
        .taps = how,
        .kernel = w->kernel[axis],
        .stride = w->stride[axis],
        .dilation = w->dilation[axis],
        .pad = w->pad[axis],
        .is_adjoint = pass->is_adjoint,
    };
    const int64_t pieces = pieces_of_a_phase(&a);
    const int64_t step = a.stride * a.dilation;

    int64_t outputs = w->out[axis];
    if (pass->is_adjoint) {
        a.in = (cv_winograd_side){.size = w->out[axis], .views = pieces, .step = a.dilation};
        a.out = (cv_winograd_side){.size = w->in[axis], .views = a.stride, .step = step};
        outputs = cv_ceil_div(w->in[axis] + a.pad % a.stride, a.stride);
    } else {
        int64_t phases_of_last_piece = cv_min(a.stride, a.kernel - (pieces - 1) * a.stride * a.taps);
        a.in = (cv_winograd_side){.size = w->in[axis], .views = (pieces - 1) * a.stride, .step = step};
        a.in.views += phases_of_last_piece;
        a.out = (cv_winograd_side){.size = w->out[axis], .views = 1, .step = a.dilation};
    }

    a.in.width = how == PLAIN ? 1 : CV_WINOGRAD_INPUTS;
    a.out.width = how == PLAIN ? 1 : CV_WINOGRAD_OUTPUTS;
    a.subgrids = cv_min(a.dilation, outputs);
    a.patches_in_subgrid = cv_ceil_div(outputs, a.dilation * a.out.width);
    if (how == FOLDED) {
        fold(&a.in);
        fold(&a.out);
        a.patches_in_subgrid = cv_ceil_div(a.patches_in_subgrid, CV_FOLDED_OUTPUTS);
    }
    return a;
}

static int64_t view_origin(const cv_winograd_axis *a, bool of_input, int64_t view)
{
    if (!a->is_adjoint)
        return of_input ? a->dilation * (view % a->stride + view / a->stride * a->stride * a->taps) - a->pad : 0;
    if (of_input)
        return a->pad / a->stride - a->dilation * (view * a->taps + a->taps - 1);
    return view - a->pad % a->stride;
}

static int64_t tap_along(const cv_winograd_axis *a, int64_t in_view, int64_t out_view, int64_t u)
{
    if (a->is_adjoint)
        return out_view + a->stride * (in_view * a->taps + a->taps - 1 - u);
    return in_view % a->stride + a->stride * (in_view / a->stride * a->taps + u);
}

void cv_winograd_patch_corners(const cv_winograd *w, int64_t patch, cv_corner *in, cv_corner *out)
{
    for (int axis = CV_ACROSS; axis >= 0; axis--) {
        const cv_winograd_axis *a = &w->axis[axis];
        const int64_t first_output = patch % a->patches_in_subgrid * a->out.width;
        patch /= a->patches_in_subgrid;
        const int64_t subgrid = patch % a->subgrids;
        patch /= a->subgrids;

        in->at[axis] = subgrid + first_output * a->in.step;
        out->at[axis] = subgrid + first_output * a->out.step;
    }
}

cv_corner cv_winograd_view_corner(const cv_winograd *w, bool of_input, int64_t view)
{
    cv_corner corner;
    for (int axis = CV_ACROSS; axis >= 0; axis--) {
        const cv_winograd_axis *a = &w->axis[axis];
        const int64_t views = of_input ? a->in.views : a->out.views;
        corner.at[axis] = view_origin(a, of_input, view % views);
        view /= views;
    }
    return corner;
}

int64_t cv_winograd_tap(const cv_winograd *w, int64_t in_view, int64_t out_view, int64_t tap)
{
    if (cv_winograd_is_folded(w))
        tap = tap % CV_WINOGRAD_TAPS * CV_WINOGRAD_TAPS + tap / CV_WINOGRAD_TAPS;

    int64_t found = 0;
    int64_t step = 1;
    for (int axis = CV_ACROSS; axis >= 0; axis--) {
        const cv_winograd_axis *a = &w->axis[axis];
        const int64_t along = tap_along(a, in_view % a->in.views, out_view % a->out.views, tap % a->taps);
        if (along >= a->kernel)
            return CV_NO_SUCH_TAP;

        found += along * step;
        step *= a->kernel;
        in_view /= a->in.views;
        out_view /= a->out.views;
        tap /= a->taps;
    }
    return found;
}

/* The choice of algorithm */

static cv_winograd geometry_of(cv_conv_pass pass, treatment down, treatment across)
{
    cv_winograd w = {.pass = pass, .in_views = 1, .out_views = 1, .patches = 1, .taps = 1};
    w.axis[CV_DEEP] = axis_of(&pass, CV_DEEP, PLAIN);
    w.axis[CV_DOWN] = axis_of(&pass, CV_DOWN, down);
    w.axis[CV_ACROSS] = axis_of(&pass, CV_ACROSS, across);
    w.lines = across == FOLDED ? CV_FOLDED_LINES : w.axis[CV_DOWN].in.width;

    for (int axis = 0; axis < CV_WINDOW_AXES; axis++) {
        const cv_winograd_axis *a = &w.axis[axis];
        w.in_views *= a->in.views;
        w.out_views *= a->out.views;
        w.patches *= a->subgrids * a->patches_in_subgrid;
        w.taps *= a->taps;
    }
    return w;
}

/* For a pair of the image's channels. */
static double weight_points(const cv_winograd *w)
{
    return (double)w->in_views * (double)w->out_views * (double)(w->lines * CV_WINOGRAD_POINTS);
}

static double multiplications(const cv_winograd *w)
{
    return CV_3M_PLANES * weight_points(w) * (double)w->patches;
}

/* The way with the fewest multiplications, or the simplest of those. */
cv_winograd cv_winograd_of(const cv_call *call)
{
    cv_conv_pass pass = cv_conv_pass_of(call);
    if (!pass.convolves)
        pass = cv_conv_adjoint_of(pass);

    const cv_winograd ways[] = {
        geometry_of(pass, PLAIN, TRANSFORMED),
        geometry_of(pass, TRANSFORMED, TRANSFORMED),
        geometry_of(pass, PLAIN, FOLDED),
    };
    const cv_winograd *best = &ways[0];
    for (int i = 1; i < CV_COUNT(ways); i++)
        if (multiplications(&ways[i]) < multiplications(best))
            best = &ways[i];
    return *best;
}

static bool has_views(const cv_conv_pass *pass)
{
    const cv_window *w = &pass->window;
    for (int axis = 0; axis < CV_WINDOW_AXES; axis++)
        if (w->stride[axis] > 1 && w->dilation[axis] > 1)
            return false;
    return pass->parts == 2 && w->groups == 1;
}

/* The transforms work on vectors of channels, which one or two would leave nearly empty. */
static bool has_enough_channels(const cv_conv_pass *pass)
{
    enum { FEWEST = 3 };
    bool gives_only_dx = pass->is_adjoint && !pass->gives_weight_gradient;
    return pass->window.in_channels >= FEWEST || (gives_only_dx && pass->window.out_channels >= FEWEST);
}

/* The transforms take time too, so it must save a good part of the direct way's multiplications. And the weight at all
 * its points must stay in cache. */
static bool saves_enough(const cv_winograd *w)
{
    const double most_share = 0.7;
    const double most_weights = 36 << 14;
    const cv_conv_pass *pass = &w->pass;

    const double weights = weight_points(w) * (double)pass->inputs * (double)pass->outputs;
    double direct = cv_direct_form(pass) == CV_THREE_PRODUCTS ? CV_3M_PLANES : 4;
    direct *= (double)pass->taps * (double)cv_volume(pass->window.out);
    return multiplications(w) <= most_share * direct && weights <= most_weights;
}

bool cv_takes_winograd(const cv_call *call)
{
    const cv_conv_pass pass = cv_conv_pass_of(call);
    if (pass.window.algorithm == CV_DIRECT_ALGORITHM || !has_views(&pass) || !has_enough_channels(&pass))
        return false;

    const cv_winograd w = cv_winograd_of(call);
    return saves_enough(&w);
}

/* Each chunk's sum is transformed back to taps. That is best done seldom, unless one sample has work for many threads.
 */
cv_chunking cv_winograd_chunking(const cv_winograd *w)
{
    enum { LARGE_SAMPLE = 1024, SHORT_CHUNK = 64, LONG_CHUNK = 256 };
    return (cv_chunking){.terms = w->patches, .size = w->patches >= LARGE_SAMPLE ? SHORT_CHUNK : LONG_CHUNK};
}
