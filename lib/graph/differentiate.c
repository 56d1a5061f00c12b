/* Reverse-mode differentiation: the adjoint of each record is recorded in turn, from the last to the first. */
#include "graph/internal.h"

cv_value cv_op_sum_slices(cv_graph *g, cv_value partial)
{
    return cv_graph_record(g, (cv_record){.op.kind = CV_OP_SUM_SLICES, .in = {partial}},
                           cv_type_in(CV_SHARED, partial));
}

/* a + affine(x) takes one pass in place of two. */
static cv_value add_gradients(cv_graph *g, cv_value a, cv_value b)
{
    const cv_record *maker = cv_entry_of(b)->maker;
    if (maker && maker->op.kind == CV_OP_AFFINE && !maker->in[2] && !cv_entry_of(b)->readers)
        return cv_graph_record(g, (cv_record){.op = maker->op, .in = {maker->in[0], maker->in[1], a}}, *b);
    return cv_op_binary(g, CV_MAP_ADD, a, b);
}

/* A shared value that every slice used gets the sum of their gradients: this is where exchanges come from. */
void cv_graph_accumulate(cv_graph *g, cv_value value, cv_value gradient)
{
    if (!cv_needs_gradient(value))
        return;
    cv_entry *entry = cv_entry_of(value);
    if (gradient->scope == CV_PARTIAL)
        gradient = cv_op_sum_slices(g, gradient);
    if (gradient->channels_last != value->channels_last)
        gradient = cv_op_conform(g, gradient, *value);
    entry->gradient = entry->gradient ? add_gradients(g, entry->gradient, gradient) : gradient;
}

/* Whitening and the activations after it are cheaper to repeat, from an input that is kept anyway, than to write
 * to memory and read back. */
static bool is_cheap_to_repeat(cv_value value, int depth)
{
    enum { LONGEST_CHAIN = 3 };
    const cv_record *maker = cv_entry_of(value)->maker;
    if (!maker || depth == LONGEST_CHAIN)
        return false;
    if (maker->op.kind == CV_OP_AFFINE)
        return true;
    return maker->op.kind == CV_OP_MAP && maker->in[0] && !maker->in[1] && is_cheap_to_repeat(maker->in[0], depth + 1);
}

cv_value cv_graph_recall(cv_graph *g, cv_value value)
{
    cv_entry *entry = cv_entry_of(value);
    if (!is_cheap_to_repeat(value, 0))
        return value;
    if (entry->recomputed)
        return entry->recomputed;
    cv_record again = *entry->maker;
    int layer = g->layer;
    again.adjoint = NULL;
    if (again.op.kind == CV_OP_MAP)
        again.in[0] = cv_graph_recall(g, again.in[0]);
    g->layer = again.layer;
    entry->recomputed = cv_graph_record(g, again, *value);
    g->layer = layer;
    return entry->recomputed;
}

void cv_graph_differentiate(cv_graph *g, cv_value terms)
{
    int records = g->record_count, entries = g->entry_count;
    cv_graph_accumulate(g, terms, cv_op_map(g, (cv_map){CV_MAP_FILL, false, 1}, terms, NULL, NULL));
    for (int i = records - 1; i >= 0 && !g->failed; i--) {
        const cv_record *record = g->records[i];
        cv_value gradient = cv_entry_of(record->out[0])->gradient;
        g->layer = record->layer;
        if (gradient)
            record->adjoint(g, record, gradient);
    }
    for (int i = 0; i < entries && !g->failed; i++) {
        const cv_entry *entry = g->entries[i];
        if (entry->home != CV_IN_STATE || !entry->gradient)
            continue;
        g->layer = g->tensors[entry->tensor].layer;
        cv_value so_far = cv_graph_gradient_of(g, entry->tensor);
        cv_graph_place(g, cv_op_binary(g, CV_MAP_ADD, so_far, entry->gradient), so_far);
    }
}
