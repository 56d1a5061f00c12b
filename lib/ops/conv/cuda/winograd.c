/* The launcher of Winograd's convolutions, and their table: the corners of the input's patches and views, those of the
 * output's, and then the taps. */
#include "ops/conv/cuda/winograd.h"
#include "device/cuda/queue/launch.h"
#include "ops/conv/cuda/direct.h"
#include "ops/conv/winograd_pass.h"

static int64_t views_of(const cv_winograd *w, bool of_input)
{
    return of_input ? w->in_views : w->out_views;
}

static int64_t corner_count(const cv_winograd *w)
{
    return 2 * w->patches + w->in_views + w->out_views;
}

static cv_pixel pixel_of(cv_corner corner)
{
    return (cv_pixel){(int)corner.at[CV_DEEP], (int)corner.at[CV_DOWN], (int)corner.at[CV_ACROSS]};
}

/* Returns where they end. */
static cv_pixel *list_corners(const cv_winograd *w, bool of_input, cv_pixel *next)
{
    for (int64_t patch = 0; patch < w->patches; patch++) {
        cv_corner in, out;
        cv_winograd_patch_corners(w, patch, &in, &out);
        *next++ = pixel_of(of_input ? in : out);
    }
    for (int64_t view = 0; view < views_of(w, of_input); view++)
        *next++ = pixel_of(cv_winograd_view_corner(w, of_input, view));
    return next;
}

static bool fill_table(cv_cuda_call *call, const cv_winograd *w, cv_error *err)
{
    const int64_t tap_count = w->in_views * w->out_views * w->taps;
    cv_pixel *next = cv_cuda_alloc_table(call, corner_count(w) * sizeof(cv_pixel) + tap_count * sizeof(int), err);
    if (!next)
        return false;
    next = list_corners(w, true, next);
    next = list_corners(w, false, next);

    int *taps = (int *)next;
    for (int64_t i = 0; i < tap_count; i++)
        taps[i] = (int)cv_winograd_tap(w, i / w->taps / w->out_views, i / w->taps % w->out_views, i % w->taps);
    return true;
}

static cv_winograd_image image_of(const cv_winograd *w, bool of_input, cv_place image, const cv_pixel *corners)
{
    const cv_winograd_side *sides[CV_WINDOW_AXES];
    for (int axis = 0; axis < CV_WINDOW_AXES; axis++)
        sides[axis] = of_input ? &w->axis[axis].in : &w->axis[axis].out;
    const int64_t channels = of_input ? w->pass.inputs : w->pass.outputs;

    return (cv_winograd_image){
        .image = image,
        .size = {(int)sides[CV_DEEP]->size, (int)sides[CV_DOWN]->size, (int)sides[CV_ACROSS]->size},
        .image_channels = cv_divisor_of(channels),
        .channels = (int)(channels * views_of(w, of_input)),
        .weight_step = (int)cv_conv_taps_at(&w->pass, 0, of_input, !of_input),
        .rows = (int)cv_winograd_rows(w, of_input),
        .row_down = cv_winograd_is_folded(w) ? 0 : (int)sides[CV_DOWN]->step,
        .row_across = (int)sides[CV_ACROSS]->fold_step,
        .column_across = (int)sides[CV_ACROSS]->step,
        .patch_corners = corners,
        .view_corners = corners + w->patches,
    };
}

static int count_chunks(const cv_cuda_call *call, const cv_winograd *w)
{
    return cv_count_chunks(cv_winograd_chunking(w), call->max_rows * w->patches);
}

static int64_t tiles_of_channels(const cv_winograd *w, bool of_input)
{
    return cv_ceil_div((of_input ? w->pass.inputs : w->pass.outputs) * views_of(w, of_input), CV_WINOGRAD_TILE);
}

static bool plan(cv_cuda_call *call, cv_error *err)
{
    const cv_winograd w = cv_winograd_of(call->call);
    if (!w.pass.convolves) {
        call->counter_count = tiles_of_channels(&w, true) * tiles_of_channels(&w, false);
        call->scratch_bytes =
            sizeof(float) * CV_WINOGRAD_LINE_FLOATS * call->counter_count * count_chunks(call, &w) * w.lines;
    }
    return fill_table(call, &w, err);
}

/* The weight's gradient has the adjoint pass, whose input is dy, and in whose output's place is x. */
static void launch(const cv_cuda_call *call)
{
    const cv_winograd w = cv_winograd_of(call->call);
    const cv_cuda_operands *operands = &call->operands;
    const bool convolves = w.pass.convolves;
    const cv_pixel *corners = (const cv_pixel *)call->device_table;

    const cv_winograd_args args = {
        .slice_rows = operands->rows,
        .in = image_of(&w, true, operands->in[convolves ? 0 : 1], corners),
        .out = image_of(&w, false, convolves ? operands->out[0] : operands->in[0], corners + w.patches + w.in_views),
        .patches = cv_divisor_of(w.patches),
        .lines = (int)w.lines,
        .weight = convolves ? operands->in[1] : operands->out[0],
        .bias = (const float *)operands->in[2].data,
        .conjugates_weight = w.pass.is_adjoint,
        .taps = (int)w.taps,
        .out_views = (int)w.out_views,
        .tap_table = (const int *)(corners + corner_count(&w)),
        .cuts = cv_cuts_of(cv_winograd_chunking(&w)),
        .chunks = count_chunks(call, &w),
        .scratch = call->scratch,
        .counters = call->counters,
    };

    if (convolves) {
        const int64_t tiles = cv_ceil_div(call->max_rows * w.patches, CV_WINOGRAD_TILE) * tiles_of_channels(&w, false);
        cv_cuda_launch(call->gpu, cv_winograd_cuda_kernel, tiles, call->slices, &args, sizeof args);
    } else {
        const int64_t blocks = call->counter_count * args.chunks * args.lines;
        cv_cuda_launch(call->gpu, cv_winograd_gradient_cuda_kernel, blocks, call->slices, &args, sizeof args);
    }
}

static bool takes_winograd(const cv_cuda_call *call)
{
    return cv_takes_winograd(call->call);
}

const cv_cuda_launcher cv_winograd_launcher = {
    .accepts = takes_winograd,
    .otherwise = &cv_direct_launcher,
    .plan = plan,
    .launch = launch,
};
