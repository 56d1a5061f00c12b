#include "export/onnx/onnx.h"
#include "export/onnx/file.h"
#include "export/onnx/folding.h"
#include "export/onnx/registry.h"

#include <stdlib.h>

static const char output_name[] = "output";

/* Inputs and the output */

static cv_onnx_port port_for(const char *name, cv_value value)
{
    cv_onnx_port port = {name, CV_ONNX_FLOAT, cv_onnx_lengths(CV_ONNX_ANY_LENGTH, value->shape)};
    if (value->dtype == CV_C64)
        port.shape.at[port.shape.count++] = 2;
    return port;
}

static void add_input(cv_onnx_translation *t, const char *name, cv_value input)
{
    cv_onnx_model *m = t->model;
    cv_onnx_value value = {cv_onnx_add_input(m, &m->main, port_for(name, input))};
    if (!t->batch_size)
        t->batch_size = cv_onnx_add(m, (cv_onnx_node){"Shape", {value.re}, {{"end", .integer = 1}}});

    if (input->dtype == CV_C64)
        value = cv_onnx_split_parts(m, value, 1 + input->shape.ndim);
    t->values[cv_info(input)->id] = value;
    cv_onnx_give_all_rows(t, input);
}

static const char *name_of_input(const cv_network *network, int part)
{
    return cv_input_name(&network->samples.parts[part]);
}

static bool add_inputs(cv_onnx_translation *t, const cv_network *network, const bool *is_needed, cv_error *err)
{
    for (int part = 0; part < CV_MAX_SOURCES; part++) {
        cv_value input = network->inputs[part];
        if (!input || !is_needed[cv_info(input)->id])
            continue;

        if (part == CV_Y)
            return cv_refuse(err, "the output is made from the target y, which an exported model does not have");
        if (cv_equal(name_of_input(network, part), output_name))
            return cv_refuse(err, "an input is called `output`, which in the ONNX file is the output's name");
        add_input(t, name_of_input(network, part), input);
    }

    /* An output that reads no input must still be told the batch size. */
    if (!t->batch_size)
        add_input(t, name_of_input(network, CV_X), network->inputs[CV_X]);
    return true;
}

static void add_output(cv_onnx_translation *t, cv_value output)
{
    cv_onnx_model *m = t->model;
    m->layer = output_name;

    cv_onnx_value value = cv_onnx_operand_in_rows(t, output);
    if (output->dtype == CV_C64)
        value = cv_onnx_join_parts(m, value, 1 + output->shape.ndim);
    cv_onnx_add_output(m, &m->main, port_for(output_name, output), value.re);
}

/* Nodes */

static void lower_node(cv_onnx_translation *t, const cv_node *node)
{
    cv_value result = node->out[0];
    for (int i = 0; i < node->input_count; i++)
        if (result->scope == CV_ROWS && t->has_all_rows[cv_info(node->in[i])->id])
            cv_onnx_give_all_rows(t, result);

    const cv_onnx_lowering *lowering = cv_onnx_find_lowering(node->op->name);
    if (!lowering)
        cv_onnx_refuse(t, "one of its ops has no lowering");
    else if (!lowering->lower)
        cv_onnx_refuse(t, lowering->refusal);
    else
        t->values[cv_info(result)->id] = lowering->lower(t, node);
}

static bool lower_nodes(cv_onnx_translation *t, const cv_network *network, const bool *is_needed)
{
    cv_onnx_model *m = t->model;
    const cv_graph *g = network->graph;
    for (int n = 0; n < g->node_count && !m->has_failed; n++) {
        const cv_node *node = g->nodes[n];
        int result = cv_info(node->out[0])->id;
        if (!is_needed[result] || t->numbers[result])
            continue;

        m->layer = cv_network_layer_name(network, node->layer);
        lower_node(t, node);
        if (m->has_failed && node->layer < network->model.layer_count)
            cv_error_prefix(m->err, "layer %s (%s)", m->layer, network->model.layers[node->layer].type);
    }
    return !m->has_failed;
}

static bool translate(cv_onnx_model *m, const cv_onnx_source *source, const cv_onnx_folding *folding)
{
    int value_count = source->network->graph->value_count;
    cv_onnx_translation t = {.model = m, .numbers = folding->numbers};
    t.values = cv_onnx_alloc(m, value_count, sizeof *t.values);
    t.has_all_rows = cv_onnx_alloc(m, value_count, sizeof *t.has_all_rows);
    if (!t.values || !t.has_all_rows)
        return false;

    if (!add_inputs(&t, source->network, folding->is_needed, m->err))
        return false;
    if (!lower_nodes(&t, source->network, folding->is_needed))
        return false;
    add_output(&t, source->output);
    return !m->has_failed;
}

/* The file */

/* A last axis of 2 does not show whether a tensor is complex, so the metadata lists those that are. */
static json_t *list_complex_ports(const cv_onnx_model *m, const cv_onnx_source *source)
{
    const cv_network *network = source->network;
    json_t *names = json_array();
    for (int part = 0; part < CV_MAX_SOURCES; part++) {
        if (part == CV_Y || !network->inputs[part] || network->inputs[part]->dtype != CV_C64)
            continue;
        for (int i = 0; i < m->main.inputs.count; i++)
            if (cv_equal(m->main.inputs.items[i]->name, name_of_input(network, part)))
                json_array_append_new(names, json_string(name_of_input(network, part)));
    }

    if (source->output->dtype == CV_C64)
        json_array_append_new(names, json_string(output_name));
    return names;
}

static bool write_with_metadata(cv_onnx_model *m, const cv_onnx_source *source, const char *path)
{
    json_t *complex_ports = list_complex_ports(m, source);
    char *complex_text = json_dumps(complex_ports, 0);
    char *classes_text = source->classes ? json_dumps(source->classes, 0) : NULL;
    const cv_metadata metadata[] = {{"complex", complex_text}, {"classes", classes_text}};

    bool ok = complex_text && (classes_text || !source->classes);
    if (ok)
        ok = cv_onnx_write(m, metadata, classes_text ? 2 : 1, path);
    else
        cv_fail(m->err, "out of memory");

    free(classes_text);
    free(complex_text);
    json_decref(complex_ports);
    return ok;
}

bool cv_export_onnx(const cv_onnx_source *source, const char *path, cv_error *err)
{
    cv_onnx_folding folding = {0};
    cv_onnx_model model;
    cv_onnx_model_open(&model, err);

    bool ok = cv_onnx_fold(&folding, source->context, source->network, source->output, err);
    ok = ok && translate(&model, source, &folding);
    cv_onnx_folding_close(&folding);

    ok = ok && write_with_metadata(&model, source, path);
    cv_onnx_model_close(&model);
    return ok;
}
