/* The fast path of Winograd's algorithm: the way through a tile's patches, a group at a time. */
#include "base/memory.h"
#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"
#include "ops/conv/cpu/kernels.h"
#include "ops/conv/cpu/winograd_lines.h"
#include "ops/conv/cpu/winograd_products.h"
#include "ops/conv/cpu/winograd_taps.h"

typedef struct {
    cv_winograd_layout layout;
    cv_long_sum sum;
    cv_corner corners[]; /* of the views, and after them the other tables */
} state;

/* A thread's scratch has, for each side of the pass, all its lines and then the planes of one of them. */
typedef struct {
    float *in_lines, *in_planes;
    float *out_lines, *out_planes;
} workspace;

static int64_t side_floats(const cv_winograd_layout *w, const cv_winograd_image *image)
{
    return w->shape.lines * image->line_stride + CV_LINE_PLANES * image->plane_stride;
}

static workspace workspace_in(const cv_winograd_layout *w, float *scratch)
{
    float *out_lines = scratch + side_floats(w, &w->in);
    return (workspace){
        .in_lines = scratch,
        .in_planes = scratch + w->shape.lines * w->in.line_stride,
        .out_lines = out_lines,
        .out_planes = out_lines + w->shape.lines * w->out.line_stride,
    };
}

/* Groups */

/* Two blocks keep a line's planes near the first cache. The last group also takes what little would be left. */
static int64_t group_size(int64_t remaining)
{
    return remaining < CV_GROUP_PATCHES ? remaining : 2 * CV_BLOCK_ROWS;
}

/* Makes a group of the tile's patches from `first` on. */
static void take_patches(const cv_winograd *shape, int64_t first, int64_t end, cv_patch_group *group)
{
    const int64_t side_by_side = shape->axis[CV_ACROSS].patches_in_subgrid;
    group->patches = group_size(end - first);
    group->run_count = 0;

    for (int64_t taken = 0; taken < group->patches;) {
        const int64_t in_sample = (first + taken) % shape->patches;
        cv_patch_run run = {
            .sample = (first + taken) / shape->patches,
            .patches = cv_min(side_by_side - in_sample % side_by_side, group->patches - taken),
        };
        cv_winograd_patch_corners(shape, in_sample, &run.in, &run.out);

        for (int64_t patch = taken; patch < taken + run.patches; patch++)
            group->input_columns[patch] = patch * CV_WINOGRAD_OUTPUTS + group->run_count * CV_PATCH_OVERLAP;

        group->runs[group->run_count] = run;
        group->run_count++;
        taken += run.patches;
    }
}

/* The sums of the weight's gradient, if there are any. */
typedef struct {
    float *chain;
    bool continues;
} sums;

/* The sums read the line of outputs before the convolution writes over it. They need the planes of the whole group,
 * which then serve the convolution too. Alone, it makes those of one block at a time, which stay in the first cache. */
static void run_line(const cv_planned_call *planned, const cv_tile *tile, const cv_patch_group *group, int64_t line,
                     sums s)
{
    const cv_winograd_layout *w = planned->state;
    const workspace space = workspace_in(w, tile->scratch);
    const float *in_line = space.in_lines + line * w->in.line_stride;
    float *out_line = space.out_lines + line * w->out.line_stride;
    const int64_t weight_offset = line * CV_LINE_PLANES * w->weight_plane_stride;
    const int64_t patches = group->patches;

    if (s.chain) {
        CV_FOR_ISA(cv_line_to_planes)(&w->in, group->input_columns, patches, in_line, space.in_planes);
        CV_FOR_ISA(cv_sum_planes)
        (w, patches, space.in_planes, out_line, space.out_planes, s.chain + weight_offset, s.continues, tile->prefetch);
    }
    if (!w->shape.pass.convolves)
        return;

    for (int64_t patch = 0; patch < patches;) {
        int64_t count = cv_block_height(patches - patch);
        float *planes = space.in_planes;
        if (s.chain)
            planes += patch * w->in.plane_row;
        else
            CV_FOR_ISA(cv_line_to_planes)(&w->in, group->input_columns + patch, count, in_line, planes);

        float *to = out_line + patch * CV_WINOGRAD_OUTPUTS * w->out.column_floats;
        CV_FOR_ISA(cv_convolve_planes)
        (w, count, planes, planned->packed + weight_offset, space.out_planes, to, tile->prefetch);
        patch += count;
    }
}

static void run_group(const cv_planned_call *planned, const cv_tile *tile, const cv_conv_operands *data,
                      const cv_patch_group *group, sums s)
{
    const cv_winograd_layout *w = planned->state;
    const workspace space = workspace_in(w, tile->scratch);

    CV_FOR_ISA(cv_inputs_to_lines)(w, group, s.chain ? data->dy : data->input, space.in_lines);
    if (s.chain)
        CV_FOR_ISA(cv_outputs_to_lines)(w, group, data->x, space.out_lines);

    for (int64_t line = 0; line < w->shape.lines; line++)
        run_line(planned, tile, group, line, s);

    if (w->shape.pass.convolves)
        CV_FOR_ISA(cv_lines_to_outputs)(w, group, space.out_lines, data->bias, data->output);
}

/* Where the images are too large for the cache, a group's products hide the wait for what is needed after them. */
static void queue_images(const cv_winograd_layout *w, const cv_conv_operands *data, const cv_patch_group *group,
                         const cv_patch_group *next, cv_prefetch_queue *queue)
{
    queue->count = 0;
    if (data->x)
        CV_FOR_ISA(cv_queue_group)(w, next, false, data->x, queue);
    CV_FOR_ISA(cv_queue_group)(w, next, true, data->x ? data->dy : data->input, queue);
    if (data->output)
        CV_FOR_ISA(cv_queue_group)(w, group, false, data->output, queue);
}

static void run_patches(const cv_planned_call *planned, const cv_tile *tile, int64_t begin, int64_t end, sums s)
{
    const cv_winograd_layout *w = planned->state;
    const cv_conv_operands data = cv_conv_operands_of(planned->call, tile);
    const bool is_large = tile->rows * cv_type_bytes(&planned->call->in[0].type) > CV_CACHED_BYTES;

    cv_prefetch_queue queue;
    cv_tile own = *tile;
    if (is_large)
        own.prefetch = &queue;

    cv_patch_group groups[2];
    take_patches(&w->shape, begin, end, &groups[0]);
    for (int64_t first = begin, i = 0; first < end; i = 1 - i) {
        first += groups[i].patches;
        take_patches(&w->shape, first, end, &groups[1 - i]);
        if (is_large)
            queue_images(w, &data, &groups[i], &groups[1 - i], &queue);

        run_group(planned, &own, &data, &groups[i], s);
        s.continues = true;
    }
}

/* A tile */

/* The items are blocks of patches. */
static void convolve_blocks(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_planned_call *planned = context;
    const cv_winograd_layout *w = planned->state;
    const int64_t patches = tile->rows * w->shape.patches;
    run_patches(planned, tile, begin * CV_BLOCK_ROWS, cv_min(patches, end * CV_BLOCK_ROWS), (sums){0});
}

static void extend_sums(const void *planned, const cv_tile *tile, const cv_terms *terms)
{
    run_patches(planned, tile, terms->begin, terms->end, (sums){.chain = terms->chain, .continues = !terms->is_fresh});
}

static void finish_chunk(const void *context, const void *chain, void *taps)
{
    const cv_planned_call *planned = context;
    CV_FOR_ISA(cv_points_to_taps)(planned->state, chain, taps);
}

static void store_gradient(const cv_conv_pass *pass, const float *taps, float *gradient)
{
    for (int64_t o = 0; o < pass->outputs; o += CV_LANES) {
        CV_FOR_ISA(cv_store_block)(pass, taps, (cv_weight_block){.first_output = o, .inputs = pass->inputs}, gradient);
        taps += pass->inputs * pass->taps * CV_CVEC_FLOATS;
    }
}

static int64_t weight_floats(const cv_winograd_layout *w)
{
    return w->shape.lines * CV_LINE_PLANES * w->weight_plane_stride;
}

static int64_t work_of_a_patch(const cv_winograd_layout *w)
{
    return weight_floats(w) / CV_PRODUCTS_FOR_A_FLOAT;
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const state *s = planned->state;
    const cv_winograd *shape = &s->layout.shape;
    if (!shape->pass.gives_weight_gradient) {
        int64_t blocks = cv_ceil_div(tile->rows * shape->patches, CV_BLOCK_ROWS);
        cv_share(tile, blocks, CV_BLOCK_ROWS * work_of_a_patch(&s->layout), convolve_blocks, planned);
        return;
    }

    cv_long_sum_add(&s->sum, tile, planned);
    if (tile->last)
        store_gradient(&shape->pass, cv_long_sum_total(&s->sum, tile, 0),
                       cv_conv_operands_of(planned->call, tile).weight_gradient);
}

static void pack(cv_planned_call *planned, int part, void *scratch)
{
    const cv_winograd_layout *w = planned->state;
    const float *weight = (const float *)planned->call->in[1].data;
    const int64_t blocks = CV_FOR_ISA(cv_block_count)(&w->shape.pass);

    for (int64_t i = part * blocks / planned->pack_parts; i < (part + 1) * blocks / planned->pack_parts; i++)
        CV_FOR_ISA(cv_taps_to_points)(w, weight, CV_FOR_ISA(cv_block_at)(&w->shape.pass, i), planned->packed, scratch);
}

/* Planning */

static cv_winograd_image image_of(const cv_winograd *shape, bool is_input, cv_corner *corners)
{
    cv_winograd_image image = {
        .views = is_input ? shape->in_views : shape->out_views,
        .channels = is_input ? shape->pass.inputs : shape->pass.outputs,
        .view_corners = corners,
    };
    for (int axis = 0; axis < CV_WINDOW_AXES; axis++)
        image.axis[axis] = is_input ? shape->axis[axis].in : shape->axis[axis].out;
    for (int64_t view = 0; view < image.views; view++)
        corners[view] = cv_winograd_view_corner(shape, is_input, view);

    image.padded_channels = cv_round_up(image.channels, CV_LANES);
    image.column_floats = 2 * image.views * image.padded_channels;
    image.line_stride = cv_padded_row((int64_t)CV_GROUP_PATCHES * CV_WINOGRAD_INPUTS * image.column_floats);

    const int64_t before_last_view = (image.views - 1) * (is_input ? image.channels : image.padded_channels);
    image.plane_row = cv_round_up(before_last_view + image.padded_channels, CV_LANES);
    image.plane_stride = cv_padded_row(CV_GROUP_PATCHES * image.plane_row);
    return image;
}

static state *state_of(const cv_winograd *shape, cv_error *err)
{
    const int64_t views = shape->in_views + shape->out_views;
    const int64_t tap_count = shape->in_views * shape->out_views * shape->taps;
    const int64_t view_vectors = cv_ceil_div(shape->pass.inputs, CV_LANES);
    const int64_t vectors = shape->in_views * view_vectors;
    state *s = cv_alloc(1, sizeof *s + views * sizeof(cv_corner) + (tap_count + vectors) * sizeof(int64_t), err);
    if (!s)
        return NULL;

    int64_t *taps = (int64_t *)(s->corners + views);
    for (int64_t i = 0; i < tap_count; i++) {
        const int64_t pair = i / shape->taps;
        taps[i] = cv_winograd_tap(shape, pair / shape->out_views, pair % shape->out_views, i % shape->taps);
    }

    int64_t *vector_columns = taps + tap_count;
    for (int64_t v = 0; v < vectors; v++)
        vector_columns[v] = v / view_vectors * shape->pass.inputs + v % view_vectors * CV_LANES;

    cv_winograd_layout *w = &s->layout;
    w->shape = *shape;
    w->in = image_of(shape, true, s->corners);
    w->out = image_of(shape, false, s->corners + shape->in_views);
    w->depth = w->in.views * w->in.channels;
    w->weight_plane_stride = cv_padded_row(w->depth * w->out.plane_row);
    w->in.vector_columns = vector_columns;
    w->taps = taps;
    return s;
}

static bool plan(cv_planned_call *planned, cv_error *err)
{
    const cv_winograd shape = cv_winograd_of(planned->call);
    const cv_conv_pass *pass = &shape.pass;
    state *s = state_of(&shape, err);
    if (!s)
        return false;
    planned->state = s;

    const cv_winograd_layout *w = &s->layout;
    const size_t group_bytes = (side_floats(w, &w->in) + side_floats(w, &w->out)) * sizeof(float);
    planned->scratch_bytes = cv_max(group_bytes, CV_FOR_ISA(cv_block_bytes)(pass));
    if (pass->convolves) {
        planned->packed_bytes = weight_floats(w) * sizeof(float);
        planned->pack_parts = cv_pack_parts_for(planned);
    }
    if (!pass->gives_weight_gradient)
        return true;

    s->sum = (cv_long_sum){
        .chunking = cv_winograd_chunking(&shape),
        .bands = 1,
        .dtype = CV_F32,
        .chain_bytes = weight_floats(w) * sizeof(float),
        .work = work_of_a_patch(w),
        .extend = extend_sums,
        .total_bytes = 2 * w->out.padded_channels * pass->inputs * pass->taps * sizeof(float),
        .finish = finish_chunk,
    };
    cv_long_sum_plan(&s->sum, planned);
    return true;
}

const cv_kernel CV_FOR_ISA(cv_winograd_kernel) = {
    .accepts = cv_takes_winograd,
    .otherwise = &CV_FOR_ISA(cv_depthwise_kernel),
    .plan = plan,
    .pack = pack,
    .run = run,
};
