#include "objective/operands.h"
#include "ir/graph.h"
#include "ops/ops.h"

static cv_value evaluate(cv_model *model, cv_graph *g, const cv_yaml *expression, const char *owner, const char *key)
{
    const char *place = cv_arena_format(&g->arena, g->err, "%s %s", owner, key);
    return place ? cv_model_evaluate(model, expression, place) : cv_graph_give_up(g);
}

static cv_value fill_target(cv_graph *g, cv_value target, cv_shape of_output, bool takes_labels)
{
    if (cv_shape_count(target->shape) != 1)
        return target;

    cv_shape shape = takes_labels && of_output.ndim > 0 ? cv_shape_without(of_output, 0) : of_output;
    cv_value number = cv_op_reshape(g, target, (cv_shape){0});
    return cv_op_broadcast(g, number, shape, CV_ROW_MAJOR);
}

bool cv_operands_record(cv_operands *operands, const cv_written_operands *written, bool takes_labels, cv_model *model,
                        cv_graph *g, const char *owner)
{
    if (written->output)
        operands->output = evaluate(model, g, written->output, owner, "output");
    if (written->target && !cv_graph_failed(g))
        operands->target = evaluate(model, g, written->target, owner, "target");
    if (written->extra && !cv_graph_failed(g))
        operands->extra = evaluate(model, g, written->extra, owner, "argument");
    if (cv_graph_failed(g))
        return false;

    if (written->target)
        operands->target = fill_target(g, operands->target, operands->output->shape, takes_labels);
    return !cv_graph_failed(g);
}
