/* The record itself: values, tensors and the list of primitives. */
#include "graph/internal.h"

enum { TENSOR_ALIGNMENT = CV_ALIGNMENT / sizeof(float) };
#define MAX_VALUE_ELEMENTS (INT64_C(1) << 32)

cv_graph *cv_graph_create(cv_error *err)
{
    cv_graph *g = cv_alloc(1, sizeof *g, err);
    if (!g)
        return NULL;
    g->err = err;
    g->stand_in = (cv_entry){.type.scope = CV_ROWS, .store = &g->stand_in};
    for (int i = 0; i < CV_MAX_AXES; i++)
        g->stand_in.type.shape.dim[i] = 1;
    for (int i = 0; i < CV_MAX_OUTPUTS; i++)
        g->stand_in_record.out[i] = &g->stand_in.type;
    return g;
}

void cv_graph_free(cv_graph *g)
{
    if (g)
        cv_arena_free(&g->arena);
    free(g);
}

bool cv_graph_failed(const cv_graph *g)
{
    return g->failed;
}

static cv_value give_up(cv_graph *g)
{
    g->failed = true;
    return &g->stand_in.type;
}

cv_value cv_graph_refuse(cv_graph *g, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!g->failed)
        cv_error_set_v(g->err, CV_BAD_INPUT, format, args);
    va_end(args);
    return give_up(g);
}

void cv_graph_set_layer(cv_graph *g, int layer)
{
    g->layer = layer;
}

double cv_graph_flops(const cv_graph *g)
{
    return g->flops;
}

const cv_tensor *cv_graph_tensors(const cv_graph *g, int *count)
{
    *count = g->tensor_count;
    return g->tensors;
}

int64_t cv_graph_state_floats(const cv_graph *g)
{
    return g->state_floats;
}

static cv_value add_entry(cv_graph *g, cv_entry entry)
{
    if (g->failed)
        return give_up(g);
    cv_shape shape = entry.type.shape;
    if (cv_shape_count(shape) > MAX_VALUE_ELEMENTS)
        return cv_graph_refuse(g, "a tensor of shape %s is over the limit of 2^32 elements", cv_shape_text(shape).text);
    cv_entry *added = cv_arena_alloc(&g->arena, 1, sizeof *added, g->err);
    cv_entry **entries = cv_arena_grow(&g->arena, g->entries, g->entry_count, sizeof(cv_entry *), g->err);
    if (!added || !entries)
        return give_up(g);
    *added = entry;
    added->type.channels_last = entry.type.channels_last && shape.ndim > 1;
    added->store = added;
    added->id = g->entry_count++;
    g->entries = entries;
    entries[added->id] = added;
    return &added->type;
}

const cv_record *cv_graph_record_many(cv_graph *g, cv_record record, const cv_type *types, int count)
{
    if (g->failed)
        return &g->stand_in_record;
    cv_record *added = cv_arena_alloc(&g->arena, 1, sizeof *added, g->err);
    cv_record **records = cv_arena_grow(&g->arena, g->records, g->record_count, sizeof(cv_record *), g->err);
    if (!added || !records) {
        give_up(g);
        return &g->stand_in_record;
    }
    bool needs_gradient = false;
    for (int i = 0; i < CV_MAX_INPUTS && record.in[i]; i++) {
        needs_gradient = needs_gradient || (record.adjoint && cv_needs_gradient(record.in[i]));
        cv_entry_of(record.in[i])->readers++;
    }
    for (int i = 0; i < count; i++)
        record.out[i] = add_entry(g, (cv_entry){.type = types[i], .maker = added, .needs_gradient = needs_gradient});
    if (g->failed)
        return &g->stand_in_record;
    if (record.op.kind == CV_OP_VIEW)
        cv_entry_of(record.out[0])->store = cv_entry_of(record.in[0])->store;
    record.layer = g->layer;
    *added = record;
    g->records = records;
    records[g->record_count++] = added;
    g->flops += cv_op_flops(&record.op, record.out[0]);
    return added;
}

cv_value cv_graph_record(cv_graph *g, cv_record record, cv_type type)
{
    return cv_graph_record_many(g, record, &type, 1)->out[0];
}

cv_value cv_graph_add_tensor(cv_graph *g, const cv_tensor *tensor)
{
    cv_type type = {tensor->dtype, CV_SHARED, false, tensor->shape};
    cv_value value = add_entry(g, (cv_entry){.type = type,
                                             .home = CV_IN_STATE,
                                             .tensor = g->tensor_count,
                                             .needs_gradient = tensor->is_parameter && !tensor->is_frozen});
    if (g->failed)
        return value;
    cv_tensor *tensors = cv_arena_grow(&g->arena, g->tensors, g->tensor_count, sizeof *tensors, g->err);
    const char *name = cv_arena_format(&g->arena, g->err, "%s", tensor->name);
    if (!tensors || !name)
        return give_up(g);
    g->tensors = tensors;
    cv_tensor *added = &tensors[g->tensor_count++];
    *added = *tensor;
    added->name = name;
    added->layer = g->layer;
    added->offset = g->state_floats;
    added->count = cv_shape_count(tensor->shape) * cv_dtype_parts(tensor->dtype);
    g->state_floats += cv_round_up(added->count, TENSOR_ALIGNMENT);
    return value;
}

cv_value cv_graph_gradient_of(cv_graph *g, int tensor)
{
    cv_type type = {g->tensors[tensor].dtype, CV_SHARED, false, g->tensors[tensor].shape};
    g->tensors[tensor].has_gradient = true;
    return add_entry(g, (cv_entry){.type = type, .home = CV_IN_GRADIENTS, .tensor = tensor});
}

cv_value cv_graph_add_input(cv_graph *g, cv_dtype dtype, cv_shape shape)
{
    return add_entry(g, (cv_entry){.type = {dtype, CV_ROWS, false, shape}, .home = CV_INPUT});
}

cv_value cv_graph_add_setting(cv_graph *g)
{
    return add_entry(g, (cv_entry){.type = {CV_F32, CV_SHARED}, .home = CV_INPUT});
}

cv_value cv_graph_keys(const cv_graph *g)
{
    return g->keys;
}

void *cv_graph_alloc(cv_graph *g, int64_t count, size_t size)
{
    if (count > MAX_VALUE_ELEMENTS >> 4)
        cv_graph_refuse(g, "needs a table of %" PRId64 " entries, over the limit of 2^28", count);
    void *memory = g->failed ? NULL : cv_arena_alloc(&g->arena, count, size, g->err);
    g->failed = !memory;
    return memory;
}

cv_value cv_graph_add_constant(cv_graph *g, cv_dtype dtype, cv_shape shape, const void *values)
{
    return add_entry(g, (cv_entry){.type = {dtype, CV_SHARED, false, shape}, .home = CV_CONSTANT, .constant = values});
}

void cv_graph_place(cv_graph *g, cv_value value, cv_value target)
{
    if (g->failed)
        return;
    cv_entry_of(value)->home = cv_entry_of(target)->home;
    cv_entry_of(value)->tensor = cv_entry_of(target)->tensor;
}

void cv_graph_assign(cv_graph *g, cv_value tensor, cv_value value)
{
    cv_graph_place(g, cv_op_unary(g, CV_MAP_IDENTITY, value), tensor);
}

void cv_graph_keep(cv_graph *g, cv_value value)
{
    cv_entry_of(value)->store->kept = true;
}
