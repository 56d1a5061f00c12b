/* Joins the passes around a complex batch norm, and a complex convolution's two gradients. What no longer has a reader
 * is left for the schedule to drop. */
#include "graph/internal.h"

/* The record that made `value`, if that is a complex affine map with no addend. */
static const cv_record *plain_affine(cv_value value)
{
    const cv_record *maker = value ? cv_entry_of(value)->maker : NULL;
    return maker && maker->op.kind == CV_OP_AFFINE && !maker->in[2] && value->dtype == CV_C64 ? maker : NULL;
}

#define ACTIVATION_CASE(name, ...) \
    case name:                     \
        return CV_OP_ACTIVATE;     \
    case name##_GRAD:              \
        return CV_OP_ACTIVATE_GRAD;

static cv_op_kind kind_with_affine(cv_map_function function)
{
    switch (function) {
        CV_ACTIVATIONS(ACTIVATION_CASE)
    default:
        return CV_OP_MAP;
    }
}

static void fuse_activation(cv_record *map)
{
    const cv_record *affine = plain_affine(map->in[0]);
    cv_op_kind kind = kind_with_affine(map->op.map.function);
    if (!affine || kind == CV_OP_MAP)
        return;
    map->op = (cv_op){.kind = kind, .activation = {affine->op.lines, map->op.map}};
    map->in[2] = map->in[1];
    memcpy(map->in, affine->in, 2 * sizeof(cv_value));
}

static void fuse_addend(cv_record *affine)
{
    const cv_record *addend = plain_affine(affine->in[2]);
    if (!addend)
        return;
    affine->op.kind = CV_OP_AFFINE_PAIR;
    memcpy(affine->in + 2, addend->in, 2 * sizeof(cv_value));
}

static bool fuse_cross_moments(cv_record *earlier, const cv_record *moments)
{
    bool fits = earlier->op.kind == CV_OP_ACTIVATE_GRAD && !earlier->out[1] && earlier->out[0] == moments->in[1] &&
                earlier->in[0] == moments->in[0] && earlier->in[1] == moments->in[2];
    if (fits)
        earlier->out[1] = moments->out[0];
    return fits;
}

/* The weight's gradient and its sum over slices come just before the input's gradient. */
static bool fuse_gradients(cv_record *earlier, const cv_record *to_input, const cv_backend_ops *backend)
{
    cv_op both = {CV_OP_CONV_GRADS, .window = to_input->op.window};
    bool fits = earlier->op.kind == CV_OP_CONV_WEIGHT_GRAD && earlier->in[1] == to_input->in[0] &&
                earlier->in[1]->dtype == CV_C64 && earlier->layer == to_input->layer && backend->fuses(&both.window);
    if (fits)
        *earlier = (cv_record){both,
                               {to_input->in[0], to_input->in[1], earlier->in[0]},
                               {to_input->out[0], earlier->out[0]},
                               .layer = earlier->layer};
    return fits;
}

int cv_fuse(cv_record *records, int count, const cv_backend_ops *backend)
{
    int kept = 0;
    for (int r = 0; r < count; r++) {
        cv_record record = records[r];
        if (record.op.kind == CV_OP_MAP)
            fuse_activation(&record);
        if (record.op.kind == CV_OP_AFFINE)
            fuse_addend(&record);
        if (record.op.kind == CV_OP_CROSS_MOMENTS && fuse_cross_moments(&records[kept - 1], &record))
            continue;
        if (record.op.kind == CV_OP_CONV_INPUT_GRAD && kept >= 2 &&
            fuse_gradients(&records[kept - 2], &record, backend))
            continue;
        records[kept++] = record;
    }
    return kept;
}
