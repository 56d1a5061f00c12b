/* The kernel of winograd.h: the geometry, and the way through a tile's patches. */
#include "device/cpu/kernels/winograd.h"

static cv_image image_of(const int64_t size[3], int64_t channels)
{
    int64_t padded = cv_round_up(channels, CV_LANES);
    return (cv_image){size[1],
                      size[2],
                      channels,
                      padded,
                      padded * 2 * 6 * CV_PATCHES + CV_CACHE_LINE,
                      padded * CV_PATCHES + CV_CACHE_LINE};
}

static cv_winograd geometry_of(const cv_op *op)
{
    const cv_window *w = &op->window;
    cv_image x = image_of(w->in, w->in_channels), y = image_of(w->out, w->out_channels);
    cv_winograd g = {x, y, w->pad[1], w->pad[2]};
    if (op->kind == CV_OP_CONV_INPUT_GRAD || op->kind == CV_OP_CONV_GRADS)
        g = (cv_winograd){y, x, w->kernel[1] - 1 - w->pad[1], 2 - w->pad[2], .is_adjoint = true};
    g.weight_plane = g.in.channels * g.out.padded + CV_CACHE_LINE;
    g.lines = w->ndim == 1 ? 1 : 6;
    g.taps = cv_volume(w->kernel);
    g.patches_across = cv_ceil_div(g.out.width, 4);
    g.patches_in_sample = g.patches_across * cv_ceil_div(g.out.height, 4);
    return g;
}

static bool winograd_accepts(const cv_call *call)
{
    /* Beyond this the transformed weight, 12 times the size, costs more than it saves. */
    enum { MAX_CHANNEL_PAIRS = 16384 };
    const cv_window *w = &call->op.window;
    bool fits = call->in[0].type.dtype == CV_C64 && w->ndim <= 2 && w->groups == 1;
    for (int axis = 3 - w->ndim; axis < 3; axis++)
        fits = fits && w->kernel[axis] == 3 && w->stride[axis] == 1 && w->dilation[axis] == 1;
    return fits && w->in_channels * w->out_channels <= MAX_CHANNEL_PAIRS;
}

/* Floats for an image's lines, followed by the planes of one of them. */
static int64_t room_for(const cv_winograd *g, const cv_image *image)
{
    return g->lines * image->line + CV_PLANES * image->plane;
}

static void take_patches(const cv_winograd *g, int64_t first, int64_t total, cv_patch_batch *batch)
{
    batch->patches = cv_ceil_div(total - first, cv_ceil_div(total - first, CV_PATCHES));
    batch->run_count = 0;
    for (int64_t patch = 0; patch < batch->patches; batch->run_count++) {
        int64_t within = (first + patch) % g->patches_in_sample, across = within % g->patches_across;
        int64_t count = cv_min(g->patches_across - across, batch->patches - patch);
        batch->runs[batch->run_count] = (cv_patch_run){(first + patch) / g->patches_in_sample,
                                                       within / g->patches_across * 4, 4 * across, patch, count};
        for (; count > 0; count--, patch++)
            batch->columns[patch] = 4 * patch + 2 * batch->run_count;
    }
}

static bool winograd_plan(cv_step *step, cv_error *err)
{
    cv_op_kind kind = step->call->op.kind;
    cv_winograd g = geometry_of(&step->call->op);
    size_t weight_bytes = g.lines * CV_PLANES * g.weight_plane * sizeof(float);
    step->packed_bytes = kind == CV_OP_CONV_WEIGHT_GRAD ? 0 : weight_bytes;
    step->pack_parts = (int)cv_min(CV_PACK_PARTS, cv_min(step->threads, cv_ceil_div(g.in.channels, 4)));
    step->carry_bytes = kind == CV_OP_CONV_WEIGHT_GRAD || kind == CV_OP_CONV_GRADS ? weight_bytes : 0;
    step->scratch_bytes = (room_for(&g, &g.in) + room_for(&g, &g.out)) * sizeof(float);
    return true;
}

static void winograd_pack(cv_step *step, int part, void *scratch, int thread)
{
    cv_winograd g = geometry_of(&step->call->op);
    CV_FOR_ISA(cv_taps_to_points)
    (&g, (const float *)step->call->in[1].data, part * g.in.channels / step->pack_parts,
     (part + 1) * g.in.channels / step->pack_parts, step->packed);
}

/* The sums read a line of outputs before the convolution writes it. */
static void run_line(const cv_step *step, const cv_tile *tile, const cv_winograd *g, const cv_patch_batch *batch,
                     int64_t line, bool adds)
{
    float *inputs = tile->scratch, *outputs = inputs + room_for(g, &g->in);
    float *left = inputs + g->lines * g->in.line, *right = outputs + g->lines * g->out.line;
    const int64_t weight = line * CV_PLANES * g->weight_plane;
    const bool sums = step->carry_bytes;
    inputs += line * g->in.line;
    outputs += line * g->out.line;
    if (sums) {
        CV_FOR_ISA(cv_line_to_planes)(&g->in, batch->columns, batch->patches, inputs, left);
        CV_FOR_ISA(cv_sum_planes)
        (g, batch->patches, left, outputs, right, (float *)tile->carry + weight, adds, tile->prefetch);
    }
    for (int64_t patch = 0, count; step->packed && patch < batch->patches; patch += count) {
        count = cv_block_height(batch->patches - patch);
        if (!sums)
            CV_FOR_ISA(cv_line_to_planes)(&g->in, batch->columns + patch, count, inputs, left);
        CV_FOR_ISA(cv_convolve_planes)
        (g, count, left + (sums ? patch * g->in.padded : 0), step->packed + weight, right,
         outputs + 4 * patch * 2 * g->out.padded, tile->prefetch);
    }
}

static void winograd_run(cv_step *step, const cv_tile *tile)
{
    const cv_winograd g = geometry_of(&step->call->op);
    const bool convolves = step->packed_bytes, sums = step->carry_bytes;
    float *inputs = tile->scratch, *outputs = inputs + room_for(&g, &g.in);
    cv_patch_batch batch;
    for (int64_t first = 0, total = tile->rows * g.patches_in_sample; first < total; first += batch.patches) {
        take_patches(&g, first, total, &batch);
        CV_FOR_ISA(cv_inputs_to_lines)(&g, &batch, tile->in[0], inputs);
        if (sums)
            CV_FOR_ISA(cv_outputs_to_lines)(&g, &batch, tile->in[convolves ? 2 : 1], outputs);
        for (int64_t line = 0; line < g.lines; line++)
            run_line(step, tile, &g, &batch, line, first > 0 || !tile->first);
        if (convolves)
            CV_FOR_ISA(cv_lines_to_outputs)(&g, &batch, outputs, sums ? NULL : tile->in[2], tile->out[0]);
    }
    if (sums && tile->last)
        CV_FOR_ISA(cv_points_to_taps)(&g, tile->carry, tile->out[convolves]);
}

const cv_kernel CV_FOR_ISA(cv_winograd_kernel) = {
    .accepts = winograd_accepts, .plan = winograd_plan, .pack = winograd_pack, .run = winograd_run};
