/* The messages borrow the model's names and numbers. Their types have no `const`, but packing only reads them. */
#include "export/onnx/file.h"
#include "base/os/output.h"
#include "base/version.h"

#include <onnx.pb-c.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a tensor's raw data is little-endian");

static const int32_t element_types[] = {
    [CV_ONNX_FLOAT] = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT, [CV_ONNX_DOUBLE] = ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE,
    [CV_ONNX_INT32] = ONNX__TENSOR_PROTO__DATA_TYPE__INT32, [CV_ONNX_INT64] = ONNX__TENSOR_PROTO__DATA_TYPE__INT64,
    [CV_ONNX_BOOL] = ONNX__TENSOR_PROTO__DATA_TYPE__BOOL,
};

/* A message with no field set; NULL once the model has failed. */
static void *new_message(cv_onnx_model *m, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = cv_onnx_alloc(m, 1, descriptor->sizeof_message);
    if (message)
        protobuf_c_message_init(descriptor, message);
    return message;
}

/* Room for a repeated field of messages or of strings. */
static void *new_pointers(cv_onnx_model *m, int count)
{
    return cv_onnx_alloc(m, count, sizeof(void *));
}

/* Tensors */

static Onnx__TensorProto *describe_constant(cv_onnx_model *m, const cv_onnx_tensor *constant)
{
    Onnx__TensorProto *message = new_message(m, &onnx__tensor_proto__descriptor);
    if (!message)
        return NULL;

    message->name = (char *)constant->name;
    message->n_dims = constant->shape->count;
    message->dims = (int64_t *)constant->shape->at;
    message->has_data_type = true;
    message->data_type = element_types[constant->type];
    message->has_raw_data = true;
    message->raw_data = (ProtobufCBinaryData){.len = constant->bytes, .data = (uint8_t *)constant->data};
    return message;
}

/* In a loop's body, the rows may be a multiple of the batch, so their number has no name. */
static Onnx__TensorShapeProto__Dimension *describe_length(cv_onnx_model *m, int64_t length, bool is_in_body)
{
    Onnx__TensorShapeProto__Dimension *message = new_message(m, &onnx__tensor_shape_proto__dimension__descriptor);
    if (!message)
        return NULL;

    if (length != CV_ONNX_ANY_LENGTH) {
        message->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        message->dim_value = length;
    } else if (!is_in_body) {
        message->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        message->dim_param = "batch";
    }
    return message;
}

static Onnx__ValueInfoProto *describe_port(cv_onnx_model *m, const cv_onnx_tensor *port)
{
    Onnx__ValueInfoProto *message = new_message(m, &onnx__value_info_proto__descriptor);
    Onnx__TypeProto *type = new_message(m, &onnx__type_proto__descriptor);
    Onnx__TypeProto__Tensor *tensor = new_message(m, &onnx__type_proto__tensor__descriptor);
    Onnx__TensorShapeProto *shape = new_message(m, &onnx__tensor_shape_proto__descriptor);
    Onnx__TensorShapeProto__Dimension **lengths = new_pointers(m, port->shape->count);
    if (!message || !type || !tensor || !shape || !lengths)
        return NULL;

    for (int axis = 0; axis < port->shape->count; axis++)
        lengths[axis] = describe_length(m, port->shape->at[axis], port->graph->is_body);
    shape->n_dim = port->shape->count;
    shape->dim = lengths;

    tensor->has_elem_type = true;
    tensor->elem_type = element_types[port->type];
    tensor->shape = shape;

    type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    type->tensor_type = tensor;

    message->name = (char *)port->name;
    message->type = type;
    return message;
}

static Onnx__ValueInfoProto **describe_ports(cv_onnx_model *m, cv_onnx_tensors ports)
{
    Onnx__ValueInfoProto **messages = new_pointers(m, ports.count);
    for (int i = 0; messages && i < ports.count; i++)
        messages[i] = describe_port(m, ports.items[i]);
    return messages;
}

/* Nodes and graphs */

static Onnx__GraphProto *describe_graph(cv_onnx_model *m, const cv_onnx_graph *graph);

static Onnx__AttributeProto *describe_attribute(cv_onnx_model *m, const cv_onnx_attribute *attribute)
{
    Onnx__AttributeProto *message = new_message(m, &onnx__attribute_proto__descriptor);
    if (!message)
        return NULL;

    message->name = (char *)attribute->name;
    message->has_type = true;
    switch (attribute->kind) {
    case CV_ONNX_INTEGER:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
        message->has_i = true;
        message->i = attribute->integer;
        break;
    case CV_ONNX_ELEMENT_TYPE:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
        message->has_i = true;
        message->i = element_types[attribute->integer];
        break;
    case CV_ONNX_REAL:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT;
        message->has_f = true;
        message->f = attribute->real;
        break;
    case CV_ONNX_TEXT:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING;
        message->has_s = true;
        message->s = (ProtobufCBinaryData){.len = strlen(attribute->text), .data = (uint8_t *)attribute->text};
        break;
    case CV_ONNX_LIST:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
        message->n_ints = attribute->list->count;
        message->ints = (int64_t *)attribute->list->at;
        break;
    case CV_ONNX_GRAPH:
        message->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__GRAPH;
        message->g = describe_graph(m, attribute->graph);
        break;
    }
    return message;
}

/* A node has the name of its first output. */
static Onnx__NodeProto *describe_node(cv_onnx_model *m, const cv_onnx_node *node)
{
    Onnx__NodeProto *message = new_message(m, &onnx__node_proto__descriptor);
    char **inputs = new_pointers(m, CV_ONNX_MAX_OPERANDS);
    char **outputs = new_pointers(m, CV_ONNX_MAX_OPERANDS);
    Onnx__AttributeProto **attributes = new_pointers(m, CV_ONNX_MAX_ATTRIBUTES);
    if (!message || !inputs || !outputs || !attributes)
        return NULL;

    for (int i = 0; i < CV_ONNX_MAX_OPERANDS && node->in[i]; i++)
        inputs[message->n_input++] = (char *)node->in[i]->name;
    for (int i = 0; i < CV_ONNX_MAX_OPERANDS && node->out[i]; i++)
        outputs[message->n_output++] = (char *)node->out[i]->name;
    for (int i = 0; i < CV_ONNX_MAX_ATTRIBUTES && node->attributes[i].name; i++)
        attributes[message->n_attribute++] = describe_attribute(m, &node->attributes[i]);

    message->name = outputs[0];
    message->op_type = (char *)node->op;
    message->input = inputs;
    message->output = outputs;
    message->attribute = attributes;
    return message;
}

static Onnx__GraphProto *describe_graph(cv_onnx_model *m, const cv_onnx_graph *graph)
{
    Onnx__GraphProto *message = new_message(m, &onnx__graph_proto__descriptor);
    Onnx__NodeProto **nodes = new_pointers(m, graph->node_count);
    if (!message || !nodes)
        return NULL;

    for (int n = 0; n < graph->node_count; n++)
        if (cv_onnx_node_is_needed(graph->nodes[n]))
            nodes[message->n_node++] = describe_node(m, graph->nodes[n]);

    message->name = (char *)graph->name;
    message->node = nodes;
    message->n_input = graph->inputs.count;
    message->input = describe_ports(m, graph->inputs);
    message->n_output = graph->outputs.count;
    message->output = describe_ports(m, graph->outputs);
    return message;
}

/* The constants are all in the main graph, where a loop's body can see them too. */
static Onnx__GraphProto *describe_main_graph(cv_onnx_model *m)
{
    Onnx__GraphProto *message = describe_graph(m, &m->main);
    Onnx__TensorProto **constants = new_pointers(m, m->constants.count);
    if (!message || !constants)
        return NULL;

    for (int i = 0; i < m->constants.count; i++)
        if (m->constants.items[i]->is_needed)
            constants[message->n_initializer++] = describe_constant(m, m->constants.items[i]);
    message->initializer = constants;
    return message;
}

/* The model */

static Onnx__StringStringEntryProto **describe_metadata(cv_onnx_model *m, const cv_metadata *metadata, int count)
{
    Onnx__StringStringEntryProto **messages = new_pointers(m, count);
    for (int i = 0; messages && i < count; i++) {
        messages[i] = new_message(m, &onnx__string_string_entry_proto__descriptor);
        if (!messages[i])
            return NULL;
        messages[i]->key = (char *)metadata[i].key;
        messages[i]->value = (char *)metadata[i].value;
    }
    return messages;
}

bool cv_onnx_check_size(size_t bytes, cv_error *err)
{
    if (bytes <= INT32_MAX)
        return true;
    return cv_refuse(err, "the model takes %s, and an ONNX file holds at most 2 GiB",
                     cv_bytes_text((double)bytes).text);
}

bool cv_onnx_write(cv_onnx_model *m, const cv_metadata *metadata, int metadata_count, const char *path)
{
    cv_onnx_mark_needed(&m->main);

    Onnx__OperatorSetIdProto standard = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    standard.domain = "";
    standard.has_version = true;
    standard.version = CV_ONNX_OPSET;
    Onnx__OperatorSetIdProto *operator_sets[] = {&standard};

    Onnx__ModelProto message = ONNX__MODEL_PROTO__INIT;
    message.has_ir_version = true;
    message.ir_version = CV_ONNX_IR_VERSION;
    message.n_opset_import = CV_COUNT(operator_sets);
    message.opset_import = operator_sets;
    message.producer_name = "cvtrain";
    message.producer_version = CV_VERSION;
    message.graph = describe_main_graph(m);
    message.n_metadata_props = metadata_count;
    message.metadata_props = describe_metadata(m, metadata, metadata_count);
    if (m->has_failed)
        return false;

    size_t size = onnx__model_proto__get_packed_size(&message);
    if (!cv_onnx_check_size(size, m->err))
        return false;
    uint8_t *packed = cv_onnx_alloc(m, 1, size);
    if (!packed)
        return false;

    onnx__model_proto__pack(&message, packed);
    return cv_file_replace(path, &(cv_bytes){packed, size}, 1, m->err);
}
