#include "compile/recompute.h"
#include "ir/ir.h"

/* Beyond this many nodes, making a value again costs more than reading it back. */
enum { LONGEST_CHAIN = 3 };

/* A value is cheap if a short chain of functions of one input leads back to an op that is cheap in itself. */
static bool is_cheap_to_repeat(cv_value value)
{
    for (int length = 0; length < LONGEST_CHAIN; length++) {
        const cv_node *maker = cv_info(value)->maker;
        if (!maker || maker->op->recompute == CV_ALWAYS_KEPT)
            return false;
        if (maker->op->recompute == CV_CHEAP_TO_RECOMPUTE)
            return true;
        if (maker->input_count != 1)
            return false;
        value = maker->in[0];
    }
    return false;
}

/* `copies` has, by id, those that have been made again already, so that all readers share one. */
static cv_value repeat(cv_graph *g, cv_value value, cv_value *copies)
{
    cv_value *copy = &copies[cv_info(value)->id];
    if (*copy)
        return *copy;

    cv_node again = *cv_info(value)->maker;
    if (again.op->recompute == CV_CHEAP_WITH_ITS_INPUT)
        again.in[0] = repeat(g, again.in[0], copies);

    cv_graph_set_layer(g, again.layer);
    *copy = cv_graph_append(g, again, *value);
    return *copy;
}

void cv_recompute(cv_graph *g)
{
    cv_value *copies = cv_graph_alloc(g, g->value_count, sizeof(cv_value));
    cv_value *replacements = cv_graph_alloc(g, g->value_count, sizeof(cv_value));
    if (!copies || !replacements)
        return;

    cv_node_list list = cv_graph_take_nodes(g);
    for (int n = 0; n < list.count && !cv_graph_failed(g); n++) {
        cv_node *node = list.nodes[n];
        if (node->op == &cv_recompute_op) {
            cv_value wanted = node->in[0];
            replacements[cv_info(node->out[0])->id] = is_cheap_to_repeat(wanted) ? repeat(g, wanted, copies) : wanted;
            continue;
        }

        for (int i = 0; i < node->input_count; i++) {
            cv_value replacement = replacements[cv_info(node->in[i])->id];
            if (replacement)
                node->in[i] = replacement;
        }
        cv_graph_push(g, node);
    }
}
