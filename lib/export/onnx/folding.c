#include "export/onnx/folding.h"
#include "export/onnx/file.h"
#include "ir/graph.h"
#include "ops/map/map.h"

/* The file would be larger with the result of such a node than with the node. */
static bool only_repeats(const cv_node *node)
{
    int64_t count = cv_shape_count(node->out[0]->shape);
    if (node->op == &cv_map_op && node->input_count == 0)
        return count > 1;
    if (cv_equal(node->op->name, "broadcast"))
        return count > cv_shape_count(node->in[0]->shape);
    return cv_equal(node->op->name, "pad");
}

/* A partial sum depends on the number of samples, even if its terms are fixed. */
static bool can_fold_node(const cv_node *node, const bool *can_fold)
{
    for (int i = 0; i < node->input_count; i++)
        if (!can_fold[cv_info(node->in[i])->id])
            return false;
    return cv_value_is_whole(node->out[0]) && node->out[0]->scope != CV_PARTIAL && !only_repeats(node);
}

static void find_foldable(const cv_graph *g, bool *can_fold)
{
    for (int id = 0; id < g->value_count; id++)
        can_fold[id] = g->values[id]->home == CV_HOME_TENSOR || g->values[id]->home == CV_HOME_CONSTANT;

    for (int n = 0; n < g->node_count; n++)
        can_fold[cv_info(g->nodes[n]->out[0])->id] = can_fold_node(g->nodes[n], can_fold);
}

/* Only gradients read a node's further outputs. */
static void find_needed(const cv_graph *g, cv_value output, const bool *can_fold, bool *is_needed)
{
    is_needed[cv_info(output)->id] = true;
    for (int n = g->node_count - 1; n >= 0; n--) {
        const cv_node *node = g->nodes[n];
        int result = cv_info(node->out[0])->id;
        if (!is_needed[result] || can_fold[result])
            continue;

        for (int i = 0; i < node->input_count; i++)
            is_needed[cv_info(node->in[i])->id] = true;
    }
}

/* Runs the request on one sample. */
static bool compute(cv_onnx_folding *folding, cv_context *context, const cv_network *network,
                    cv_program_request request, cv_error *err)
{
    int64_t *rows = cv_arena_alloc(&folding->arena, context->placement.slices, sizeof *rows, err);
    if (!rows)
        return false;
    rows[0] = 1;

    cv_program *program = cv_context_compile(context, network, request, "folding", err);
    bool ok = program && cv_program_run(program, rows, err);
    for (int i = 0; ok && i < request.output_count; i++) {
        cv_value value = request.outputs[i];
        void *numbers = cv_arena_alloc(&folding->arena, 1, cv_type_bytes(value), err);
        ok = numbers != NULL;
        if (ok)
            cv_program_read(program, value, 0, numbers, 1);
        folding->numbers[cv_info(value)->id] = numbers;
    }

    cv_backend *backend = context->placement.backend;
    ok = ok && backend->ops->status(backend, err);
    cv_program_free(program);
    return ok;
}

bool cv_onnx_fold(cv_onnx_folding *folding, cv_context *context, const cv_network *network, cv_value output,
                  cv_error *err)
{
    const cv_graph *g = network->graph;
    bool *can_fold = cv_arena_alloc(&folding->arena, g->value_count, sizeof *can_fold, err);
    cv_value *computed = cv_arena_alloc(&folding->arena, g->value_count, sizeof *computed, err);
    folding->is_needed = cv_arena_alloc(&folding->arena, g->value_count, sizeof *folding->is_needed, err);
    folding->numbers = cv_arena_alloc(&folding->arena, g->value_count, sizeof *folding->numbers, err);
    if (!can_fold || !computed || !folding->is_needed || !folding->numbers)
        return false;

    find_foldable(g, can_fold);
    find_needed(g, output, can_fold, folding->is_needed);

    cv_program_request request = {.outputs = computed};
    size_t tensor_bytes = 0;
    for (int id = 0; id < g->value_count; id++) {
        const cv_value_info *value = g->values[id];
        if (!folding->is_needed[id] || !can_fold[id])
            continue;

        if (value->home == CV_HOME_CONSTANT)
            folding->numbers[id] = value->constant;
        else
            computed[request.output_count++] = &value->type;
        if (value->home == CV_HOME_TENSOR)
            tensor_bytes += cv_type_bytes(&value->type);
    }

    /* Writing checks the size too, but only after the tensors have been copied. */
    if (!cv_onnx_check_size(tensor_bytes, err))
        return false;
    return request.output_count == 0 || compute(folding, context, network, request, err);
}

void cv_onnx_folding_close(cv_onnx_folding *folding)
{
    cv_arena_free(&folding->arena);
}
