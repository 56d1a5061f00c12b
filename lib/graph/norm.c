/* Recording normalisation. The activations are touched only by moments and by per-channel affine maps, forward and
 * backward; all else is the small shared arithmetic of ops/channels.h. */
#include "graph/internal.h"
#include "ops/channels.h"

static cv_op pixel_op(cv_op_kind kind, cv_value x)
{
    return (cv_op){
        .kind = kind,
        .lines = {cv_shape_count(cv_shape_without(x->shape, 0)), x->shape.dim[0] * cv_dtype_parts(x->dtype)}};
}

/* `like` has the channels on axis 0, and the type of the data. */
static cv_op channel_op(cv_channel_function function, cv_value like, double constant)
{
    return (cv_op){.kind = CV_OP_CHANNEL, .channel = {function, like->shape.dim[0], like->dtype == CV_C64, constant}};
}

static cv_type four_lines(cv_dtype dtype, cv_scope scope, cv_value like)
{
    return (cv_type){dtype, scope, false, {2, {4, like->shape.dim[0] * cv_dtype_parts(like->dtype)}}};
}

static cv_type statistics_type(cv_value like)
{
    return (cv_type){CV_F64, CV_SHARED, false, {2, {like->shape.dim[0], CV_STATISTICS_LENGTH}}};
}

static cv_value affine(cv_graph *g, cv_value x, cv_value coefficients, cv_adjoint *adjoint)
{
    return cv_graph_record(g, (cv_record){.op = pixel_op(CV_OP_AFFINE, x), .in = {x, coefficients}, .adjoint = adjoint},
                           *x);
}

static cv_value input_of(cv_value value)
{
    return cv_entry_of(value)->maker->in[0];
}

/* One adjoint serves the three records that make the statistics. Going straight back to x keeps the gradient centred
 * on the mean, where going by way of the raw moments would lose digits. */
static void statistics_adjoint(cv_graph *g, const cv_record *record, cv_value gradient)
{
    cv_value x = input_of(input_of(record->in[0]));
    cv_record step = {.op = channel_op(CV_CHANNEL_STATISTICS_GRAD, x, 0), .in = {record->out[0], gradient}};
    cv_graph_accumulate(g, x, affine(g, x, cv_graph_record(g, step, four_lines(CV_F32, CV_SHARED, x)), NULL));
}

cv_value cv_op_moments(cv_graph *g, cv_value x)
{
    cv_record moments = {.op = pixel_op(CV_OP_MOMENTS, x), .in = {cv_op_channels_last(g, x)}};
    return cv_op_sum_slices(g, cv_graph_record(g, moments, four_lines(CV_F64, CV_PARTIAL, x)));
}

cv_value cv_op_batch_statistics(cv_graph *g, cv_value x)
{
    cv_record step = {
        .op = channel_op(CV_CHANNEL_STATISTICS, x, 0), .in = {cv_op_moments(g, x)}, .adjoint = statistics_adjoint};
    cv_value statistics = cv_graph_record(g, step, statistics_type(x));
    cv_entry_of(statistics)->needs_gradient = cv_needs_gradient(x);
    return statistics;
}

cv_value cv_op_running_statistics(cv_graph *g, cv_value mean, cv_value variance)
{
    cv_record step = {.op = channel_op(CV_CHANNEL_RUNNING_STATISTICS, mean, 0), .in = {mean, variance}};
    return cv_graph_record(g, step, statistics_type(mean));
}

void cv_op_track_statistics(cv_graph *g, cv_value statistics, cv_value mean, cv_value variance, double momentum)
{
    cv_record step = {.op = channel_op(CV_CHANNEL_TRACK, mean, momentum), .in = {statistics, mean, variance}};
    const cv_record *moved = cv_graph_record_many(g, step, (cv_type[]){*mean, *variance}, 2);
    cv_graph_assign(g, mean, moved->out[0]);
    cv_graph_assign(g, variance, moved->out[1]);
}

/* The gradient of the coefficients is held as the cross moments, which whiten_adjoint knows how to read. */
static void affine_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_value x = record->in[0], coefficients = record->in[1];
    cv_record moments = {.op = pixel_op(CV_OP_CROSS_MOMENTS, x), .in = {x, dy, coefficients}};
    cv_graph_accumulate(g, coefficients, cv_graph_record(g, moments, four_lines(CV_F64, CV_PARTIAL, x)));
    cv_record transpose = {.op = channel_op(CV_CHANNEL_TRANSPOSE, x, 0), .in = {coefficients}};
    cv_graph_accumulate(g, x, affine(g, dy, cv_graph_record(g, transpose, *coefficients), NULL));
}

static void whiten_adjoint(cv_graph *g, const cv_record *record, cv_value moments)
{
    cv_record step = {.op = record->op, .in = {record->in[0], record->in[1], moments}};
    step.op.channel.function = CV_CHANNEL_WHITEN_GRAD;
    const cv_record *gradients =
        cv_graph_record_many(g, step, (cv_type[]){*record->in[0], *record->in[1], *record->in[2]}, 3);
    for (int i = 0; i < 3; i++)
        cv_graph_accumulate(g, record->in[i], gradients->out[i]);
}

cv_value cv_op_whiten(cv_graph *g, cv_value x, cv_value statistics, cv_value weight, cv_value bias, double eps)
{
    x = cv_op_channels_last(g, x);
    cv_record step = {
        .op = channel_op(CV_CHANNEL_WHITEN, x, eps), .in = {statistics, weight, bias}, .adjoint = whiten_adjoint};
    return affine(g, x, cv_graph_record(g, step, four_lines(CV_F32, CV_SHARED, x)), affine_adjoint);
}

/* With a mean and a covariance of zero and an eps of 1, whitening does nothing. */
cv_value cv_op_channel_affine(cv_graph *g, cv_value x, cv_value weight, cv_value bias)
{
    const cv_statistics *zeros = cv_graph_alloc(g, x->shape.dim[0], sizeof *zeros);
    return cv_op_whiten(g, x, cv_graph_add_constant(g, CV_F64, statistics_type(x).shape, zeros), weight, bias, 1);
}

static void standardize_adjoint(cv_graph *g, const cv_record *record, cv_value dy)
{
    cv_record back = {.op = {.kind = CV_OP_STANDARDIZE_GRAD, .groups = record->op.groups}, .in = {record->in[0], dy}};
    cv_graph_accumulate(g, record->in[0], cv_graph_record(g, back, *dy));
}

static cv_value standardize(cv_graph *g, cv_value x, int64_t pixels, int64_t groups, double eps)
{
    cv_groups op = {pixels, groups, cv_shape_count(x->shape) / (pixels * groups) * cv_dtype_parts(x->dtype), eps};
    return cv_graph_record(
        g, (cv_record){.op = {.kind = CV_OP_STANDARDIZE, .groups = op}, .in = {x}, .adjoint = standardize_adjoint}, *x);
}

cv_value cv_op_standardize_groups(cv_graph *g, cv_value x, int64_t groups, double eps)
{
    return standardize(g, x, x->channels_last ? cv_shape_count(cv_shape_without(x->shape, 0)) : 1, groups, eps);
}

cv_value cv_op_standardize_lines(cv_graph *g, cv_value x, double eps)
{
    return standardize(g, cv_op_row_major(g, x), 1, cv_shape_count(cv_shape_without(x->shape, x->shape.ndim - 1)), eps);
}
