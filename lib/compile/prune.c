#include "compile/prune.h"
#include "ir/ir.h"

static bool must_run(const cv_node *node, const bool *is_read)
{
    if (node->op == &cv_alias_op)
        return false;

    for (int i = 0; i < node->output_count; i++) {
        const cv_value_info *result = cv_info(node->out[i]);
        if (result->is_output || result->home != CV_HOME_PROGRAM || is_read[result->id])
            return true;
    }
    return false;
}

void cv_prune(cv_graph *g)
{
    bool *is_read = cv_graph_alloc(g, g->value_count, sizeof(bool));
    if (!is_read)
        return;

    cv_node_list list = cv_graph_take_nodes(g);
    for (int n = list.count - 1; n >= 0; n--) {
        const cv_node *node = list.nodes[n];
        if (!must_run(node, is_read))
            continue;
        for (int i = 0; i < node->input_count; i++)
            is_read[cv_storage_id(node->in[i])] = true;
    }

    for (int n = 0; n < list.count; n++)
        if (must_run(list.nodes[n], is_read))
            cv_graph_push(g, list.nodes[n]);
}
