/* The kernel of winograd_pass.h: the geometry of a pass, and the way through a tile's patches. */
#include "ops/conv/cpu/winograd.h"
#include "ops/conv/cpu/winograd_lines.h"
#include "ops/conv/cpu/winograd_products.h"
#include "ops/conv/cpu/winograd_taps.h"
#include "ops/conv/onednn.h"
#include "ops/conv/window.h"
#include "ops/list.h"

enum {
    MAX_CHANNEL_PAIRS = 16384,  /* beyond this the transformed weight, 12 times the size, costs more than it saves */
    CHANNELS_PER_PACK_PART = 4, /* input channels that are worth a thread */
};

static cv_winograd_image image_of(const int64_t size[3], int64_t channels)
{
    const int64_t padded = cv_round_up(channels, CV_LANES);
    const int64_t max_columns = (int64_t)CV_WINOGRAD_INPUTS * CV_GROUP_PATCHES;

    return (cv_winograd_image){
        .height = size[1],
        .width = size[2],
        .channels = channels,
        .padded_channels = padded,
        .line_stride = max_columns * 2 * padded + CV_CACHE_LINE,
        .plane_stride = CV_GROUP_PATCHES * padded + CV_CACHE_LINE,
    };
}

static cv_winograd pass_of(const cv_call *call)
{
    const cv_window *w = call->attributes;
    const cv_winograd_image x = image_of(w->in, w->in_channels);
    const cv_winograd_image y = image_of(w->out, w->out_channels);

    cv_winograd pass = {
        .is_adjoint = call->op->primitive == CV_OP_CONV_INPUT_GRAD || call->op->primitive == CV_OP_CONV_GRADS,
        .lines = w->ndim == 1 ? 1 : CV_WINOGRAD_POINTS,
        .taps = cv_volume(w->kernel),
    };
    if (pass.is_adjoint) {
        pass.in = y;
        pass.out = x;
        pass.pad_top = w->kernel[1] - 1 - w->pad[1];
        pass.pad_left = w->kernel[2] - 1 - w->pad[2];
    } else {
        pass.in = x;
        pass.out = y;
        pass.pad_top = w->pad[1];
        pass.pad_left = w->pad[2];
    }

    pass.patches_across = cv_ceil_div(pass.out.width, CV_WINOGRAD_OUTPUTS);
    pass.patches_in_sample = pass.patches_across * cv_ceil_div(pass.out.height, CV_WINOGRAD_OUTPUTS);
    pass.weight_plane_stride = pass.in.channels * pass.out.padded_channels + CV_CACHE_LINE;
    return pass;
}

static bool winograd_accepts(const cv_call *call)
{
    const cv_window *w = call->attributes;
    if (call->in[0].type.dtype != CV_C64 || w->ndim > 2 || w->groups != 1)
        return false;

    for (int axis = 3 - w->ndim; axis < 3; axis++) {
        if (w->kernel[axis] != CV_WINOGRAD_TAPS || w->stride[axis] != 1 || w->dilation[axis] != 1)
            return false;
    }
    return w->in_channels * w->out_channels <= MAX_CHANNEL_PAIRS;
}

/* Whether the call gives an image: the output, or the input's gradient. */
static bool convolves(const cv_call *call)
{
    return call->op->primitive != CV_OP_CONV_WEIGHT_GRAD;
}

static bool gives_weight_gradient(const cv_call *call)
{
    return call->op->primitive == CV_OP_CONV_WEIGHT_GRAD || call->op->primitive == CV_OP_CONV_GRADS;
}

/* A thread's scratch has, for each side of the pass, all its lines and then the planes of one of them. */
typedef struct {
    float *in_lines, *in_planes;
    float *out_lines, *out_planes;
} workspace;

static int64_t side_floats(const cv_winograd *pass, const cv_winograd_image *image)
{
    return pass->lines * image->line_stride + CV_LINE_PLANES * image->plane_stride;
}

static workspace workspace_in(const cv_winograd *pass, float *scratch)
{
    float *out_lines = scratch + side_floats(pass, &pass->in);
    return (workspace){
        .in_lines = scratch,
        .in_planes = scratch + pass->lines * pass->in.line_stride,
        .out_lines = out_lines,
        .out_planes = out_lines + pass->lines * pass->out.line_stride,
    };
}

static bool winograd_plan(cv_planned_call *planned, cv_error *err)
{
    const cv_call *call = planned->call;
    const cv_winograd pass = pass_of(call);

    size_t weight_bytes = pass.lines * CV_LINE_PLANES * pass.weight_plane_stride * sizeof(float);
    if (convolves(call))
        planned->packed_bytes = weight_bytes;
    if (gives_weight_gradient(call))
        planned->carry_bytes = weight_bytes;
    planned->scratch_bytes = (side_floats(&pass, &pass.in) + side_floats(&pass, &pass.out)) * sizeof(float);

    int64_t useful_parts = cv_ceil_div(pass.in.channels, CHANNELS_PER_PACK_PART);
    planned->pack_parts = (int)cv_min(CV_PACK_PARTS, cv_min(planned->threads, useful_parts));
    return true;
}

static void winograd_pack(cv_planned_call *planned, int part, void *scratch, int thread)
{
    const cv_winograd pass = pass_of(planned->call);
    const float *weight = (const float *)planned->call->in[1].data;

    int64_t begin = part * pass.in.channels / planned->pack_parts;
    int64_t end = (part + 1) * pass.in.channels / planned->pack_parts;
    CV_FOR_ISA(cv_taps_to_points)(&pass, weight, begin, end, planned->packed);
}

/* Makes a group of the tile's patches from `first` on. They are numbered by sample, row and column. */
static void take_patches(const cv_winograd *pass, int64_t first, int64_t total, cv_patch_group *group)
{
    group->patches = cv_even_piece(total - first, CV_GROUP_PATCHES);
    group->run_count = 0;

    for (int64_t taken = 0; taken < group->patches;) {
        int64_t in_sample = (first + taken) % pass->patches_in_sample;
        int64_t down = in_sample / pass->patches_across;
        int64_t across = in_sample % pass->patches_across;
        cv_patch_run run = {
            .sample = (first + taken) / pass->patches_in_sample,
            .y = down * CV_WINOGRAD_OUTPUTS,
            .x = across * CV_WINOGRAD_OUTPUTS,
            .first_patch = taken,
            .patches = cv_min(pass->patches_across - across, group->patches - taken),
        };

        for (int64_t patch = taken; patch < taken + run.patches; patch++)
            group->input_columns[patch] = patch * CV_WINOGRAD_OUTPUTS + group->run_count * CV_PATCH_OVERLAP;

        group->runs[group->run_count] = run;
        group->run_count++;
        taken += run.patches;
    }
}

/* The sums read the line of outputs before the convolution writes over it. They need the planes of the whole group,
 * which then serve the convolution too. Alone, it makes those of one block at a time, which stay in the first cache. */
static void run_line(const cv_planned_call *planned, const cv_tile *tile, const cv_winograd *pass,
                     const cv_patch_group *group, int64_t line, bool accumulates)
{
    const workspace space = workspace_in(pass, tile->scratch);
    const float *in_line = space.in_lines + line * pass->in.line_stride;
    float *out_line = space.out_lines + line * pass->out.line_stride;
    const int64_t weight_offset = line * CV_LINE_PLANES * pass->weight_plane_stride;
    const int64_t patches = group->patches;
    cv_prefetch_queue *queue = tile->prefetch;

    const bool has_sums = gives_weight_gradient(planned->call);
    if (has_sums) {
        float *sums = (float *)tile->carry + weight_offset;
        CV_FOR_ISA(cv_line_to_planes)(&pass->in, group->input_columns, patches, in_line, space.in_planes);
        CV_FOR_ISA(cv_sum_planes)(pass, patches, space.in_planes, out_line, space.out_planes, sums, accumulates, queue);
    }
    if (!convolves(planned->call))
        return;

    const float *weight = planned->packed + weight_offset;
    for (int64_t patch = 0; patch < patches;) {
        int64_t count = cv_block_height(patches - patch);
        float *planes = space.in_planes;
        if (has_sums)
            planes += patch * pass->in.padded_channels;
        else
            CV_FOR_ISA(cv_line_to_planes)(&pass->in, group->input_columns + patch, count, in_line, planes);

        float *to = out_line + patch * CV_WINOGRAD_OUTPUTS * cv_line_column_floats(&pass->out);
        CV_FOR_ISA(cv_convolve_planes)(pass, count, planes, weight, space.out_planes, to, queue);
        patch += count;
    }
}

/* A tile's operands by their roles in the pass. Those that the op lacks are NULL. */
typedef struct {
    const float *input;
    const float *bias;
    const float *output_side; /* the other factor of the weight's gradient: dy, or x in the adjoint pass */
    float *output;
    float *weight_gradient;
} operands;

static operands operands_of(const cv_call *call, const cv_tile *tile)
{
    switch (call->op->primitive) {
    case CV_OP_CONV_WEIGHT_GRAD:
        return (operands){.input = tile->in[0], .output_side = tile->in[1], .weight_gradient = tile->out[0]};
    case CV_OP_CONV_GRADS:
        return (operands){
            .input = tile->in[0],
            .output_side = tile->in[2],
            .output = tile->out[0],
            .weight_gradient = tile->out[1],
        };
    default:
        return (operands){.input = tile->in[0], .bias = tile->in[2], .output = tile->out[0]};
    }
}

static void winograd_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_call *call = planned->call;
    const cv_winograd pass = pass_of(call);
    const operands data = operands_of(call, tile);
    const workspace space = workspace_in(&pass, tile->scratch);
    const int64_t total = tile->rows * pass.patches_in_sample;

    cv_patch_group group;
    for (int64_t first = 0; first < total; first += group.patches) {
        take_patches(&pass, first, total, &group);

        CV_FOR_ISA(cv_inputs_to_lines)(&pass, &group, data.input, space.in_lines);
        if (gives_weight_gradient(call))
            CV_FOR_ISA(cv_outputs_to_lines)(&pass, &group, data.output_side, space.out_lines);

        bool accumulates = first > 0 || !tile->first;
        for (int64_t line = 0; line < pass.lines; line++)
            run_line(planned, tile, &pass, &group, line, accumulates);

        if (convolves(call))
            CV_FOR_ISA(cv_lines_to_outputs)(&pass, &group, space.out_lines, data.bias, data.output);
    }

    if (gives_weight_gradient(call) && tile->last)
        CV_FOR_ISA(cv_points_to_taps)(&pass, tile->carry, data.weight_gradient);
}

const cv_kernel CV_FOR_ISA(cv_winograd_kernel) = {
    .accepts = winograd_accepts,
    .otherwise = &cv_onednn_kernel,
    .plan = winograd_plan,
    .pack = winograd_pack,
    .run = winograd_run,
};
