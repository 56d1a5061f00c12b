/* Repeats an augmentation on the named inputs and on y. */
#include "model/follow.h"

#include "layers/draws.h"

#include <assert.h>

/* False if the value does not take the change, and so stays as it is. */
static bool follow(cv_wire *wire, const cv_layer *layer, bool is_target)
{
    cv_value changed = layer->def->follow(layer, wire->value, is_target);
    if (!changed)
        return false;

    wire->value = changed;
    return true;
}

static void follow_with_target(cv_wire *target, const cv_layer *layer)
{
    cv_target_rule rule = cv_target_rule_of(layer->args);
    if (rule == CV_TARGET_STAYS)
        return;

    cv_value y = target->value;
    if (!y) {
        if (rule == CV_TARGET_FOLLOWS)
            cv_graph_refuse(layer->g, "target is true, but the data has no y");
        return;
    }

    bool has_followed = follow(target, layer, true);
    if (!has_followed && rule == CV_TARGET_FOLLOWS)
        cv_graph_refuse(
            layer->g, "target is true, but y is %s, of shape %s, and cannot take the draw for an x of shape %s",
            cv_dtype_name(y->dtype), cv_shape_text(y->shape).text, cv_shape_text(layer->inputs[0]->shape).text);
}

void cv_sample_follow(cv_sample *sample, const cv_layer *layer)
{
    assert(layer->def->follow);

    for (int i = 1; i < sample->inputs.count; i++)
        follow(&sample->inputs.items[i], layer, false);
    follow_with_target(&sample->target, layer);
}
