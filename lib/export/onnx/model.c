#include "export/onnx/model.h"
#include "base/hash.h"

#include <assert.h>

void cv_onnx_model_open(cv_onnx_model *m, cv_error *err)
{
    *m = (cv_onnx_model){.main.name = "cvtrain", .layer = "input", .err = err};
    m->stand_in.graph = &m->main;
    for (int i = 0; i < CV_ONNX_MAX_OPERANDS; i++)
        m->stand_in_node.out[i] = &m->stand_in;
}

void cv_onnx_model_close(cv_onnx_model *m)
{
    cv_names_free(&m->constant_keys);
    cv_names_free(&m->node_keys);
    cv_arena_free(&m->arena);
}

/* Memory */

static void *fail_unless(cv_onnx_model *m, void *memory)
{
    if (!memory)
        m->has_failed = true;
    return memory;
}

void *cv_onnx_alloc(cv_onnx_model *m, int64_t count, size_t size)
{
    if (m->has_failed)
        return NULL;
    return fail_unless(m, cv_arena_alloc(&m->arena, count, size, m->err));
}

static void *copy_of(cv_onnx_model *m, const void *data, size_t size)
{
    void *copy = cv_onnx_alloc(m, 1, size);
    if (copy)
        memcpy(copy, data, size);
    return copy;
}

static void push_tensor(cv_onnx_model *m, cv_onnx_tensors *list, cv_onnx_tensor *tensor)
{
    cv_onnx_tensor **items = fail_unless(m, cv_arena_grow(&m->arena, list->items, list->count, sizeof tensor, m->err));
    if (!items)
        return;
    items[list->count++] = tensor;
    list->items = items;
}

static cv_onnx_node **with_node(cv_onnx_model *m, cv_onnx_node **nodes, int count, cv_onnx_node *node)
{
    nodes = fail_unless(m, cv_arena_grow(&m->arena, nodes, count, sizeof node, m->err));
    if (nodes)
        nodes[count] = node;
    return nodes;
}

static void add_key(cv_onnx_model *m, cv_names *keys, const char *key)
{
    if (cv_names_add(keys, key, strlen(key), m->err) < 0)
        m->has_failed = true;
}

/* Tensors */

/* Such as "encoder.0/Conv_17". No input's name has a slash. */
static const char *new_name(cv_onnx_model *m, const char *kind)
{
    return fail_unless(m, cv_arena_format(&m->arena, m->err, "%s/%s_%d", m->layer, kind, m->tensor_count++));
}

static cv_onnx_tensor *new_tensor(cv_onnx_model *m, cv_onnx_graph *graph, const char *kind)
{
    cv_onnx_tensor *tensor = cv_onnx_alloc(m, 1, sizeof *tensor);
    if (!tensor)
        return &m->stand_in;

    tensor->id = m->tensor_count;
    tensor->name = new_name(m, kind);
    tensor->graph = graph;
    return tensor;
}

static cv_hash hash_list(cv_hash hash, const cv_onnx_list *list)
{
    return cv_hash_add(hash, list->at, list->count * sizeof *list->at);
}

cv_onnx_tensor *cv_onnx_constant(cv_onnx_model *m, cv_onnx_type type, cv_onnx_list shape, const void *data)
{
    static const size_t element_bytes[] = {
        [CV_ONNX_FLOAT] = 4, [CV_ONNX_DOUBLE] = 8, [CV_ONNX_INT32] = 4, [CV_ONNX_INT64] = 8, [CV_ONNX_BOOL] = 1,
    };
    if (m->has_failed)
        return &m->stand_in;

    size_t bytes = element_bytes[type];
    for (int axis = 0; axis < shape.count; axis++)
        bytes *= shape.at[axis];

    cv_hash hash = cv_hash_add((cv_hash){0}, &type, sizeof type);
    hash = hash_list(hash, &shape);
    cv_short_text key = cv_hash_text(cv_hash_add(hash, data, bytes));
    int known = cv_names_find(&m->constant_keys, key.text);
    if (known >= 0)
        return m->constants.items[known];

    cv_onnx_tensor *constant = new_tensor(m, &m->main, "constant");
    constant->type = type;
    constant->shape = copy_of(m, &shape, sizeof shape);
    constant->data = data;
    constant->bytes = bytes;

    push_tensor(m, &m->constants, constant);
    add_key(m, &m->constant_keys, key.text);
    return constant;
}

cv_onnx_tensor *cv_onnx_scalar(cv_onnx_model *m, cv_onnx_type type, double number)
{
    union {
        float as_float;
        double as_double;
        int32_t as_int32;
        int64_t as_int64;
        bool as_bool;
    } element = {.as_double = number};

    if (type == CV_ONNX_FLOAT)
        element.as_float = (float)number;
    else if (type == CV_ONNX_INT32)
        element.as_int32 = (int32_t)number;
    else if (type == CV_ONNX_INT64)
        element.as_int64 = (int64_t)number;
    else if (type == CV_ONNX_BOOL)
        element.as_bool = number != 0;
    return cv_onnx_constant(m, type, (cv_onnx_list){0}, copy_of(m, &element, sizeof element));
}

cv_onnx_tensor *cv_onnx_integers(cv_onnx_model *m, cv_onnx_list list)
{
    const int64_t *data = copy_of(m, list.at, list.count * sizeof *list.at);
    return cv_onnx_constant(m, CV_ONNX_INT64, (cv_onnx_list){1, {list.count}}, data);
}

/* Nodes */

static cv_short_text key_of_node(const cv_onnx_node *node)
{
    cv_hash hash = cv_hash_add_text((cv_hash){0}, node->op);
    for (int i = 0; i < CV_ONNX_MAX_OPERANDS && node->in[i]; i++)
        hash = cv_hash_add(hash, &node->in[i]->id, sizeof node->in[i]->id);

    for (int i = 0; i < CV_ONNX_MAX_ATTRIBUTES && node->attributes[i].name; i++) {
        const cv_onnx_attribute *attribute = &node->attributes[i];
        hash = cv_hash_add_text(hash, attribute->name);
        hash = cv_hash_add(hash, &attribute->integer, sizeof attribute->integer);
        hash = cv_hash_add(hash, &attribute->real, sizeof attribute->real);
        if (attribute->text)
            hash = cv_hash_add_text(hash, attribute->text);
        if (attribute->list)
            hash = hash_list(hash, attribute->list);
        if (attribute->graph)
            hash = cv_hash_add_text(hash, attribute->graph->name);
    }
    return cv_hash_text(hash);
}

static cv_onnx_graph *graph_of_inputs(cv_onnx_model *m, const cv_onnx_node *node)
{
    for (int i = 0; i < CV_ONNX_MAX_OPERANDS && node->in[i]; i++)
        if (node->in[i]->graph->is_body)
            return node->in[i]->graph;
    return &m->main;
}

static cv_onnx_node *append(cv_onnx_model *m, cv_onnx_graph *graph, const cv_onnx_node *node, int output_count)
{
    assert(output_count >= 1 && output_count <= CV_ONNX_MAX_OPERANDS);
    cv_onnx_node *added = copy_of(m, node, sizeof *node);
    if (!added)
        return &m->stand_in_node;

    for (int i = 0; i < CV_ONNX_MAX_ATTRIBUTES; i++)
        if (node->attributes[i].list)
            added->attributes[i].list = copy_of(m, node->attributes[i].list, sizeof(cv_onnx_list));
    for (int i = 0; i < output_count; i++) {
        added->out[i] = new_tensor(m, graph, node->op);
        added->out[i]->maker = added;
    }

    graph->nodes = with_node(m, graph->nodes, graph->node_count++, added);
    return added;
}

const cv_onnx_node *cv_onnx_add_many(cv_onnx_model *m, cv_onnx_node node, int output_count)
{
    if (m->has_failed)
        return &m->stand_in_node;

    cv_short_text key = key_of_node(&node);
    int known = cv_names_find(&m->node_keys, key.text);
    if (known >= 0) {
        assert(m->shared_nodes[known]->out[output_count - 1]);
        return m->shared_nodes[known];
    }

    cv_onnx_node *added = append(m, graph_of_inputs(m, &node), &node, output_count);
    m->shared_nodes = with_node(m, m->shared_nodes, m->node_keys.count, added);
    add_key(m, &m->node_keys, key.text);
    return added;
}

cv_onnx_tensor *cv_onnx_add(cv_onnx_model *m, cv_onnx_node node)
{
    return cv_onnx_add_many(m, node, 1)->out[0];
}

cv_onnx_tensor *cv_onnx_unary(cv_onnx_model *m, const char *op, cv_onnx_tensor *x)
{
    return cv_onnx_add(m, (cv_onnx_node){op, {x}});
}

cv_onnx_tensor *cv_onnx_binary(cv_onnx_model *m, const char *op, cv_onnx_tensor *a, cv_onnx_tensor *b)
{
    return cv_onnx_add(m, (cv_onnx_node){op, {a, b}});
}

cv_onnx_tensor *cv_onnx_binary_with(cv_onnx_model *m, const char *op, cv_onnx_tensor *a, double b)
{
    return cv_onnx_binary(m, op, a, cv_onnx_scalar(m, CV_ONNX_FLOAT, b));
}

cv_onnx_tensor *cv_onnx_where(cv_onnx_model *m, cv_onnx_tensor *condition, cv_onnx_tensor *a, cv_onnx_tensor *b)
{
    return cv_onnx_add(m, (cv_onnx_node){"Where", {condition, a, b}});
}

cv_onnx_tensor *cv_onnx_cast(cv_onnx_model *m, cv_onnx_tensor *x, cv_onnx_type type)
{
    return cv_onnx_add(m, (cv_onnx_node){"Cast", {x}, {{"to", CV_ONNX_ELEMENT_TYPE, .integer = type}}});
}

/* Graphs */

cv_onnx_graph *cv_onnx_add_body(cv_onnx_model *m)
{
    cv_onnx_graph *body = cv_onnx_alloc(m, 1, sizeof *body);
    if (body)
        *body = (cv_onnx_graph){.name = new_name(m, "body"), .is_body = true};
    return body;
}

static void make_port(cv_onnx_model *m, cv_onnx_tensors *ports, cv_onnx_tensor *tensor, const cv_onnx_port *port)
{
    if (port->name)
        tensor->name = port->name;
    tensor->type = port->type;
    tensor->shape = copy_of(m, &port->shape, sizeof port->shape);
    push_tensor(m, ports, tensor);
}

cv_onnx_tensor *cv_onnx_add_input(cv_onnx_model *m, cv_onnx_graph *graph, cv_onnx_port port)
{
    if (m->has_failed)
        return &m->stand_in;

    cv_onnx_tensor *input = new_tensor(m, graph, "input");
    make_port(m, &graph->inputs, input, &port);
    return input;
}

/* Each output needs a name of its own, and a node of its own graph to make it. */
void cv_onnx_add_output(cv_onnx_model *m, cv_onnx_graph *graph, cv_onnx_port port, cv_onnx_tensor *x)
{
    if (m->has_failed)
        return;

    cv_onnx_node *identity = append(m, graph, &(cv_onnx_node){"Identity", {x}}, 1);
    make_port(m, &graph->outputs, identity->out[0], &port);
}

bool cv_onnx_node_is_needed(const cv_onnx_node *node)
{
    for (int i = 0; i < CV_ONNX_MAX_OPERANDS && node->out[i]; i++)
        if (node->out[i]->is_needed)
            return true;
    return false;
}

void cv_onnx_mark_needed(cv_onnx_graph *graph)
{
    for (int i = 0; i < graph->outputs.count; i++)
        graph->outputs.items[i]->is_needed = true;

    for (int n = graph->node_count - 1; n >= 0; n--) {
        const cv_onnx_node *node = graph->nodes[n];
        if (!cv_onnx_node_is_needed(node))
            continue;

        for (int i = 0; i < CV_ONNX_MAX_OPERANDS && node->in[i]; i++)
            node->in[i]->is_needed = true;
        for (int i = 0; i < CV_ONNX_MAX_ATTRIBUTES; i++)
            if (node->attributes[i].graph)
                cv_onnx_mark_needed(node->attributes[i].graph);
    }
}
