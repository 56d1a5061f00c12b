#include "ir/print.h"
#include "ir/graph.h"

#include <ctype.h>

cv_short_text cv_op_name(const cv_op_def *op, int function)
{
    cv_short_text name;
    if (op->function_count)
        snprintf(name.text, sizeof name.text, "%s_%s", op->name, op->function_name(function));
    else
        snprintf(name.text, sizeof name.text, "%s", op->name);

    for (char *c = name.text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return name;
}

int cv_op_function(const cv_op_def *op, const void *attributes)
{
    return op->function_count ? op->function_of(attributes) : 0;
}

static void print_value(const cv_graph *g, cv_value value, FILE *out)
{
    const cv_value_info *info = cv_info(value);
    if (info->home == CV_HOME_TENSOR)
        fputs(cv_graph_tensor_name(g, info->tensor), out);
    else if (info->home == CV_HOME_GRADIENT)
        fprintf(out, "%s.grad", cv_graph_tensor_name(g, info->tensor));
    else
        fprintf(out, "%%%d", info->id);
}

static void print_type(const cv_type *type, FILE *out)
{
    static const char *const scopes[] = {[CV_SHARED] = "shared", [CV_ROWS] = "rows", [CV_PARTIAL] = "partial"};

    fprintf(out, " %s %s %s", cv_dtype_name(type->dtype), scopes[type->scope], cv_shape_text(type->shape).text);
    if (type->channels_last)
        fputs(" channels-last", out);
}

void cv_node_print(const cv_graph *g, const cv_node *node, FILE *out)
{
    for (int i = 0; i < node->output_count; i++) {
        fputs(i ? ", " : "", out);
        print_value(g, node->out[i], out);
        print_type(node->out[i], out);
    }

    int function = cv_op_function(node->op, node->attributes);
    fprintf(out, " = %s(", cv_op_name(node->op, function).text);
    for (int i = 0; i < node->input_count; i++) {
        fputs(i ? ", " : "", out);
        print_value(g, node->in[i], out);
    }
    fputs(")\n", out);
}

void cv_graph_print(const cv_graph *g, FILE *out)
{
    for (int n = 0; n < g->node_count; n++)
        cv_node_print(g, g->nodes[n], out);
}
