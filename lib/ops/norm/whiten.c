#include "ops/norm/whiten.h"
#include "ir/ir.h"
#include "ops/copy/broadcast.h"
#include "ops/flops.h"
#include "ops/list.h"
#include "ops/norm/channel_formulas.h"

/* In all that follows, `like` has the channels on axis 0, and the dtype of the data. */

static cv_channel channel_attributes(cv_channel_function function, cv_value like, double constant)
{
    return (cv_channel){
        .function = function,
        .channels = like->shape.dim[0],
        .is_complex = like->dtype == CV_C64,
        .constant = constant,
    };
}

static cv_shape four_lines(cv_value like)
{
    return (cv_shape){.ndim = 2, .dim = {4, cv_lines_of(like).length}};
}

static cv_type moments_type(cv_value like)
{
    return (cv_type){.dtype = CV_F64, .scope = CV_PARTIAL, .shape = four_lines(like)};
}

static cv_type coefficients_type(cv_value like)
{
    return (cv_type){.dtype = CV_F32, .scope = CV_SHARED, .shape = four_lines(like)};
}

static cv_type statistics_type(cv_value like)
{
    cv_shape shape = {.ndim = 2, .dim = {like->shape.dim[0], CV_STATISTICS_LENGTH}};
    return (cv_type){.dtype = CV_F64, .scope = CV_SHARED, .shape = shape};
}

/* Recording */

static cv_value record_affine(cv_graph *g, cv_value x, cv_value coefficients)
{
    cv_lines lines = cv_lines_of(x);
    return cv_graph_record(g, (cv_node){.op = &cv_affine_op, .attributes = &lines, .in = {x, coefficients}}, *x);
}

cv_value cv_op_moments(cv_graph *g, cv_value x)
{
    x = cv_op_for_each_sample(g, x);
    cv_lines lines = cv_lines_of(x);
    cv_node node = {.op = &cv_moments_op, .attributes = &lines, .in = {x}};
    return cv_op_sum_slices(g, cv_graph_record(g, node, moments_type(x)));
}

cv_value cv_op_batch_statistics(cv_graph *g, cv_value x)
{
    cv_channel channel = channel_attributes(CV_CHANNEL_STATISTICS, x, 0);
    cv_node node = {.op = &cv_channel_op, .attributes = &channel, .in = {cv_op_moments(g, x)}};
    return cv_graph_record(g, node, statistics_type(x));
}

cv_value cv_op_running_statistics(cv_graph *g, cv_value mean, cv_value variance)
{
    cv_channel channel = channel_attributes(CV_CHANNEL_RUNNING_STATISTICS, mean, 0);
    cv_node node = {.op = &cv_channel_op, .attributes = &channel, .in = {mean, variance}};
    return cv_graph_record(g, node, statistics_type(mean));
}

void cv_op_track_statistics(cv_graph *g, cv_value statistics, cv_value mean, cv_value variance, double momentum)
{
    cv_channel channel = channel_attributes(CV_CHANNEL_TRACK, mean, momentum);
    cv_node node = {.op = &cv_channel_op, .attributes = &channel, .in = {statistics, mean, variance}};
    const cv_node *moved = cv_graph_append_many(g, node, (cv_type[]){*mean, *variance}, 2);

    cv_graph_assign(g, mean, moved->out[0]);
    cv_graph_assign(g, variance, moved->out[1]);
}

cv_value cv_op_whiten(cv_graph *g, cv_value x, cv_value statistics, cv_value weight, cv_value bias, double eps)
{
    x = cv_op_channels_last(g, cv_op_for_each_sample(g, x));

    cv_channel channel = channel_attributes(CV_CHANNEL_WHITEN, x, eps);
    cv_node node = {.op = &cv_channel_op, .attributes = &channel, .in = {statistics, weight, bias}};
    cv_value coefficients = cv_graph_record(g, node, coefficients_type(x));

    return record_affine(g, x, coefficients);
}

/* With a mean and a covariance of zero and an eps of 1, whitening does nothing. */
cv_value cv_op_channel_affine(cv_graph *g, cv_value x, cv_value weight, cv_value bias)
{
    const cv_statistics *zeros = cv_graph_alloc(g, x->shape.dim[0], sizeof *zeros);
    cv_value statistics = cv_graph_add_constant(g, CV_F64, statistics_type(x).shape, zeros);
    return cv_op_whiten(g, x, statistics, weight, bias, 1);
}

/* The adjoints. Forward, and then backward from right to left:
 *
 *   x --moments--> --sum_slices--> --STATISTICS--> statistics --WHITEN--> coefficients --affine(x)--> y
 *
 * x gets one gradient straight from y and another through the statistics. Both are affine maps. */

/* The gradient of the coefficients is held as the cross moments, which whiten_adjoint knows how to read. */
static void affine_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    cv_value x = node->in[0];
    cv_value coefficients = node->in[1];

    if (cv_needs_gradient(g, coefficients)) {
        cv_node moments = {.op = &cv_cross_moments_op, .attributes = node->attributes, .in = {x, dy, coefficients}};
        cv_graph_add_gradient(g, coefficients, cv_graph_append(g, moments, moments_type(x)));
    }
    if (cv_needs_gradient(g, x)) {
        cv_channel channel = channel_attributes(CV_CHANNEL_TRANSPOSE, x, 0);
        cv_node transpose = {.op = &cv_channel_op, .attributes = &channel, .in = {coefficients}};
        cv_value transposed = cv_graph_append(g, transpose, *coefficients);
        cv_graph_add_gradient(g, x, record_affine(g, dy, transposed));
    }
}

static void whiten_adjoint(cv_graph *g, const cv_node *node, cv_value cross_moments)
{
    cv_value statistics = node->in[0];
    cv_value weight = node->in[1];
    cv_value bias = node->in[2];

    cv_channel channel = *(const cv_channel *)node->attributes;
    channel.function = CV_CHANNEL_WHITEN_GRAD;
    cv_node backward = {.op = &cv_channel_op, .attributes = &channel, .in = {statistics, weight, cross_moments}};
    const cv_node *gradients = cv_graph_append_many(g, backward, (cv_type[]){*statistics, *weight, *bias}, 3);

    cv_graph_add_gradient(g, statistics, gradients->out[0]);
    cv_graph_add_gradient(g, weight, gradients->out[1]);
    cv_graph_add_gradient(g, bias, gradients->out[2]);
}

/* This serves all three nodes that make the statistics. Going straight back to x keeps the gradient centred on the
 * mean, where going by way of the raw moments would lose digits. */
static void statistics_adjoint(cv_graph *g, const cv_node *node, cv_value gradient)
{
    const cv_node *sum = cv_info(node->in[0])->maker;
    const cv_node *moments = cv_info(sum->in[0])->maker;
    cv_value x = moments->in[0];
    cv_value statistics = node->out[0];

    cv_channel channel = channel_attributes(CV_CHANNEL_STATISTICS_GRAD, x, 0);
    cv_node backward = {.op = &cv_channel_op, .attributes = &channel, .in = {statistics, gradient}};
    cv_value coefficients = cv_graph_append(g, backward, coefficients_type(x));
    cv_graph_add_gradient(g, x, record_affine(g, x, coefficients));
}

static void channel_adjoint(cv_graph *g, const cv_node *node, cv_value dy)
{
    const cv_channel *channel = node->attributes;
    if (channel->function == CV_CHANNEL_WHITEN)
        whiten_adjoint(g, node, dy);
    else if (channel->function == CV_CHANNEL_STATISTICS)
        statistics_adjoint(g, node, dy);
    else
        cv_graph_refuse(g, "%s has no adjoint", cv_op_name(node->op, (int)channel->function).text);
}

/* The definitions */

static cv_value affine_with_addend(cv_graph *g, const cv_node *node, cv_value addend)
{
    if (node->in[2])
        return NULL;

    cv_node with_addend = *node;
    with_addend.in[2] = addend;
    return cv_graph_append(g, with_addend, *node->out[0]);
}

double cv_whitening_flops(const cv_node *node)
{
    double centring = cv_result_numbers(node);
    return centring + cv_product_flops(node, 1);
}

static int channel_function_of(const void *attributes)
{
    const cv_channel *channel = attributes;
    return (int)channel->function;
}

static const char *channel_function_name(int function)
{
    static const char *const names[CV_CHANNEL_COUNT] = {
        [CV_CHANNEL_STATISTICS] = "statistics",
        [CV_CHANNEL_STATISTICS_GRAD] = "statistics_grad",
        [CV_CHANNEL_RUNNING_STATISTICS] = "running_statistics",
        [CV_CHANNEL_TRACK] = "track",
        [CV_CHANNEL_WHITEN] = "whiten",
        [CV_CHANNEL_WHITEN_GRAD] = "whiten_grad",
        [CV_CHANNEL_TRANSPOSE] = "transpose",
    };
    return names[function];
}

const cv_op_def cv_moments_op = {
    .name = "moments",
    .primitive = CV_OP_MOMENTS,
    .attribute_size = sizeof(cv_lines),
    .lay_out = cv_lay_out_channels_last,
};

const cv_op_def cv_cross_moments_op = {
    .name = "cross_moments",
    .primitive = CV_OP_CROSS_MOMENTS,
    .attribute_size = sizeof(cv_lines),
};

/* It is cheaper to repeat, from an input that is kept anyway, than to write to memory and read back. */
const cv_op_def cv_affine_op = {
    .name = "affine",
    .primitive = CV_OP_AFFINE,
    .attribute_size = sizeof(cv_lines),
    .lay_out = cv_lay_out_channels_last,
    .adjoint = affine_adjoint,
    .flops = cv_whitening_flops,
    .recompute = CV_CHEAP_TO_RECOMPUTE,
    .with_addend = affine_with_addend,
};

const cv_op_def cv_channel_op = {
    .name = "channel",
    .primitive = CV_OP_CHANNEL,
    .attribute_size = sizeof(cv_channel),
    .lay_out = cv_lay_out_row_major,
    .adjoint = channel_adjoint,
    .function_count = CV_CHANNEL_COUNT,
    .function_of = channel_function_of,
    .function_name = channel_function_name,
};
