/* Every layer and loss against finite differences. The registries drive this, so none can be left out. */
#include "support/lab.h"
#include "support/random_model.h"

enum { SLICES = 3, MAX_ROWS = 3 };
static const int64_t rows[SLICES] = {3, 0, 2};

/* Beyond each layer's own example. The input (4, 3, 5) plus a parameter is `a`; `b` is another such, and `c` is (3, 1).
 */
static const struct {
    const char *layers, *loss;
} cases[] = {
    {"{type: add, from: [a, c, a]}"},
    {"{type: batch_norm, name: y}, {type: sub, from: [c, y]}"},
    {"{type: mul, from: [c, a, b]}"},
    {"{type: real, name: r}, {type: batch_norm, name: y}, {type: concat, from: [r, y, b], dim: -1}"},
    {"{type: avg_pool2d, kernel_size: 3, stride: 2, padding: 1}"},
    {"batch_norm, cardioid, {type: conv2d, out_channels: 2, kernel_size: 3}, batch_norm, tanh"},
    {"flatten, batch_norm"},
    {"{type: conv2d, out_channels: 3, kernel_size: 3, padding: 1, dtype: complex}"},
    {"{type: conv2d, out_channels: 2, kernel_size: [2, 3], stride: 2, padding: 2, padding_mode: circular, groups: 2}"},
    {"{type: conv_transpose2d, out_channels: 2, kernel_size: 3, padding: 1}"},
    {"{type: conv_transpose2d, out_channels: 2, kernel_size: 2, dilation: 3, output_padding: 2, groups: 2}"},
    {"{type: reshape, shape: [1, 60]}, {type: spectral_conv1d, out_channels: 2, modes: 51}"},
    {"batch_norm, {type: fft, dims: [0, -1], norm: ortho}, to_real"},
    {"batch_norm, {type: group_norm, num_groups: 2}, layer_norm"},
    {"batch_norm, {type: reshape, shape: [-1, 6]}, {type: linear, out_features: 7}"},
    {"{type: gelu, approximate: tanh}, {type: pad, padding: [-1, 2]}"},
    {"identity", "{type: mse, target: 0.5}"},
    {"identity", "l1"},
    {"real", "{type: bce_with_logits, pos_weight: [1, 2, 3, 4]}"},
    {"abs", "cross_entropy"},
    {"real", "{type: cross_entropy, label_smoothing: 0.2, weight: [1, 3, 0.5, 2], ignore_index: 1}"},
};

typedef struct {
    cv_arena arena;
    cv_error err;
    cv_graph *g;
    cv_store store;
    cv_value x, y, terms, total;
    bool has_labels;
    cv_program *program;
    float *inputs, *targets;
} setup;

static bool record(setup *s, cv_dtype dtype, cv_shape shape, const char *layers, const char *loss_text)
{
    s->g = cv_graph_create(&s->err);
    s->x = cv_graph_add_input(s->g, dtype, shape);
    cv_value output = record_layers(s->g, &s->store, s->x, layers, &s->arena, &s->err);
    if (!output)
        return false;
    cv_yaml *args, *given = cv_yaml_parse(&s->arena, loss_text, strlen(loss_text), &(cv_origin){"loss"}, &s->err);
    const cv_loss_def *loss = (const cv_loss_def *)cv_registry_resolve(&cv_losses, &s->arena, given, &args, &s->err);
    s->has_labels = cv_equal(loss->kind.name, "cross_entropy");
    s->y = cv_graph_add_input(s->g, s->has_labels ? CV_F32 : output->dtype,
                              cv_shape_without(output->shape, s->has_labels ? 0 : -1));
    s->terms = loss->record(s->g, args, output, s->y).terms;
    s->total = cv_op_total(s->g, s->terms);
    ck_assert_msg(!cv_graph_failed(s->g), "%s", s->err.message);
    return true;
}

static float *random_floats(size_t bytes, bool are_labels)
{
    float *values = scratch(bytes);
    for (size_t k = 0; k < bytes / sizeof(float); k++)
        values[k] = are_labels ? (float)draw_between(0, 3) : (float)draw_normal();
    return values;
}

static double loss_of(setup *s)
{
    double total;
    for (int slice = 0; slice < SLICES; slice++) {
        cv_program_write(s->program, s->x, slice, (char *)s->inputs + cv_type_bytes(s->x) * MAX_ROWS * slice,
                         rows[slice]);
        cv_program_write(s->program, s->y, slice, (char *)s->targets + cv_type_bytes(s->y) * MAX_ROWS * slice,
                         rows[slice]);
        if (cv_graph_keys(s->g))
            cv_program_write(s->program, cv_graph_keys(s->g), slice, (uint64_t[]){slice, 7, 8}, rows[slice]);
    }
    ck_assert(cv_program_run(s->program, rows, &s->err));
    cv_program_read(s->program, s->total, 0, &total, 1);
    return total;
}

/* Along random directions. Some may cross a kink or a jump, but a wrong gradient would fit none. */
static void check_tensor(setup *s, const cv_tensor *tensor, float *state, const float *gradient, const char *layers)
{
    float step = 2e-3f;
    size_t bytes = tensor->count * sizeof(float);
    float *values = state + tensor->offset, *start = memcpy(scratch(bytes), values, bytes);
    int fits = 0;
    for (int trial = 0; trial < 6 && fits < 2; trial++) {
        float *direction = random_floats(bytes, false);
        double predicted = 0, size = 0, sides[2];
        for (int side = 0; side < 2; side++) {
            for (int64_t k = 0; k < tensor->count; k++)
                values[k] = start[k] + (side ? step : -step) * direction[k];
            sides[side] = loss_of(s);
        }
        for (int64_t k = 0; k < tensor->count; k++) {
            predicted += (double)gradient[tensor->offset + k] * direction[k];
            size += pow(gradient[tensor->offset + k], 2);
        }
        bool does_fit =
            fabs((sides[1] - sides[0]) / (2 * step) - predicted) <= 4e-3 * sqrt(size) + 4e-8 / step * fabs(sides[0]);
        fits += does_fit;
        if (!does_fit)
            step *= 0.6f;
    }
    memcpy(values, start, bytes);
    ck_assert_msg(fits == 2, "the gradient of %s is wrong in %s", tensor->name, layers);
}

/* False if the layers refuse this type of input. */
static bool check_gradients(cv_dtype dtype, cv_shape shape, const char *layers, const char *loss)
{
    setup s = {0};
    atomic_uint heartbeat = 0;
    if (!record(&s, dtype, shape, layers, loss ? loss : "mse")) {
        ck_assert_msg(strstr(s.err.message, "needs a real input") || strstr(s.err.message, "needs a complex input"),
                      "%s", s.err.message);
        cv_store_close(&s.store);
        cv_graph_free(s.g);
        cv_arena_free(&s.arena);
        return false;
    }
    size_t bytes = s.store.floats * sizeof(float);
    cv_backend *cpu = cv_cpu_open(&(cv_backend_settings){2, 0, true, cv_cpu_instruction_set(&s.err)}, &s.err);
    cv_transport *alone = cv_shm_open(&(cv_shm_settings){0, 1, scratch(cv_shm_bytes(1)), &heartbeat, 0}, &s.err);
    cv_placement placement = {cpu, cv_comm_create(alone, alone, cpu, SLICES, &s.err), 0, SLICES, SLICES};
    ck_assert(cv_store_allocate(&s.store, cpu, true, &s.err));
    cv_store_upload(&s.store, s.store.values, random_floats(bytes, false));
    bool *is_trained = scratch(s.store.count + 1);
    for (int k = 0; k < s.store.count; k++)
        is_trained[k] = cv_tensor_is_trainable(&s.store.tensors[k]);
    cv_program_request request = {s.g, &s.total, 1, s.terms, is_trained};
    cv_binding *bindings = cv_store_bind(&s.store, s.g, &s.err);
    s.program = cv_program_create(&request, bindings, &placement, MAX_ROWS, &s.err);
    free(bindings);
    ck_assert_msg(s.program, "%s", s.err.message);
    s.inputs = random_floats(cv_type_bytes(s.x) * SLICES * MAX_ROWS, false);
    s.targets = random_floats(cv_type_bytes(s.y) * SLICES * MAX_ROWS, s.has_labels);
    loss_of(&s);
    const float *gradient = memcpy(scratch(bytes), s.store.gradients, bytes);
    int checked = 0;
    for (int k = 0; k < s.store.count; k++) {
        const cv_tensor *tensor = &s.store.tensors[k];
        if (tensor->is_parameter)
            check_tensor(&s, tensor, s.store.values, gradient, layers);
        checked += cv_program_gives_gradient(s.program, k);
    }
    ck_assert_int_gt(checked, 0);
    cv_program_free(s.program);
    cv_store_close(&s.store);
    cv_comm_free(placement.comm);
    alone->close(alone, 0);
    cpu->ops->close(cpu);
    cv_graph_free(s.g);
    cv_arena_free(&s.arena);
    return true;
}

static bool check_after_parameters(cv_dtype dtype, cv_shape shape, const char *layers, const char *loss)
{
    const char *like_x = text_of("type: parameter, shape: [%s], dtype: %s", sizes_text(shape), cv_dtype_name(dtype));
    return check_gradients(
        dtype, shape,
        text_of("{type: parameter, shape: [3, 1], dtype: real, name: c}, {%s, name: q}, {type: normalize, mean: -5, "
                "name: b}, {%s, name: p}, {type: add, from: [input, p], name: a}, %s",
                like_x, like_x, layers),
        loss);
}

TEST_EACH(every_layer_has_the_gradients_of_finite_differences, 8)
{
    for (int k = 0; cv_layers.kinds[k]; k++) {
        const cv_layer_def *def = (const cv_layer_def *)cv_layers.kinds[k];
        if (k % 8 != i || def->only_augments || def->takes_a_source)
            continue;
        const char *entry = text_of("%s{type: %s, %s}", cv_equal(def->kind.name, "sqrt") ? "sigmoid, " : "",
                                    def->kind.name, def->example ? def->example : "");
        cv_shape shape = def->example_shape.ndim ? def->example_shape : (cv_shape){3, {4, 3, 5}};
        bool takes_real = check_after_parameters(CV_F32, shape, entry, NULL);
        ck_assert_msg(check_after_parameters(CV_C64, shape, entry, NULL) || takes_real, "%s takes no input", entry);
    }
}

TEST_EACH(combinations_and_losses_have_them_too, 2 * CV_COUNT(cases))
{
    ck_assert(check_after_parameters(i % 2, (cv_shape){3, {4, 3, 5}}, cases[i / 2].layers, cases[i / 2].loss));
}

TEST(every_loss_has_a_case)
{
    for (const cv_kind *const *kind = cv_losses.kinds; *kind; kind++) {
        bool has_case = false;
        for (int k = 0; k < CV_COUNT(cases); k++)
            has_case = has_case || (cases[k].loss && strstr(cases[k].loss, (*kind)->name));
        ck_assert_msg(has_case, "%s has no case", (*kind)->name);
    }
}

TEST_EACH(random_graphs_have_the_gradients_of_finite_differences, 100)
{
    random_model model = draw_model();
    ck_assert(check_gradients(model.dtype, model.shape, model.layers, NULL));
}

TEST_EACH(random_graphs_have_the_same_bytes_on_any_ranks, 20)
{
    random_model model = draw_model();
    write_random_spec(&model);
    run("fit spec.yaml --out one --ranks 1 --threads 2");
    run("fit spec.yaml --out more --ranks %d --threads 1", 2 + i % 2);
    assert_same_run("one", "more");
}
