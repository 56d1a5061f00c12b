/* Every layer and loss against finite differences. The registries drive this, so none can be left out. */
#include "model/model.h"
#include "support/test.h"

enum { SLICES = 3, MAX_ROWS = 3 };
static const int64_t rows[SLICES] = {3, 0, 2};

/* The layers follow x, which is the input plus a parameter; `other` is a second value of shape (3, 1). */
static const struct {
    const char *kind, *layers, *loss;
    int rank;
    bool needs_complex;
} cases[] = {
    {"abs", "abs"},
    {"add", "{type: add, from: [x, other, x]}"},
    {"avg_pool1d", "{type: avg_pool1d, kernel_size: 2}", .rank = 2},
    {"avg_pool2d", "{type: avg_pool2d, kernel_size: 3, stride: 2, padding: 1}"},
    {"avg_pool3d", "{type: avg_pool3d, kernel_size: [1, 2, 2]}", .rank = 4},
    {"batch_norm", "batch_norm"},
    {"batch_norm", "batch_norm, cardioid, {type: conv2d, out_channels: 2, kernel_size: 3}, batch_norm, modrelu",
     .needs_complex = true},
    {"batch_norm", "batch_norm, {type: conv2d, out_channels: 2, kernel_size: 3}, batch_norm"},
    {"batch_norm", "flatten, batch_norm"},
    {"cardioid", "cardioid"},
    {"conv1d", "{type: conv1d, out_channels: 6, kernel_size: 2, padding: same, groups: 3}", .rank = 2},
    {"conv2d", "{type: conv2d, out_channels: 3, kernel_size: 3, padding: 1, dtype: complex}"},
    {"conv2d", "{type: conv2d, out_channels: 3, kernel_size: [2, 3], stride: 2, padding: 2, padding_mode: circular}"},
    {"conv3d", "{type: conv3d, out_channels: 2, kernel_size: 2, bias: false}", .rank = 4},
    {"fft", "batch_norm, {type: fft, dims: [0, -1], norm: ortho}"},
    {"flatten", "batch_norm, {type: flatten, start_dim: 1}"},
    {"identity", "identity"},
    {"ifft", "ifft"},
    {"imag", "imag", .needs_complex = true},
    {"linear", "batch_norm, {type: linear, out_features: 7}"},
    {"modrelu", "{type: modrelu, per_channel: true}"},
    {"parameter", "{type: parameter, shape: [2, 2]}"},
    {"real", "real"},
    {"relu", "relu"},
    {"reshape", "batch_norm, {type: reshape, shape: [-1, 6]}"},
    {"sub", "{type: batch_norm, name: y}, {type: sub, from: [other, y]}"},
    {"to_real", "batch_norm, to_real", .needs_complex = true},
    {"mse", "identity", "{type: mse, target: 0.5}"},
    {"cross_entropy", "abs", "cross_entropy"},
    {"cross_entropy", "real", "{type: cross_entropy, label_smoothing: 0.2, weight: [1, 3, 0.5, 2], ignore_index: 1}"},
};

typedef struct {
    cv_arena arena;
    cv_error err;
    cv_graph *g;
    cv_value x, y, total;
    bool has_labels;
    cv_program *program;
    float *inputs, *targets;
} setup;

static cv_node *parse(setup *s, const char *text)
{
    static const cv_origin origin = {"case"};
    cv_node *node = cv_spec_parse(&s->arena, text, strlen(text), &origin, &s->err);
    ck_assert_msg(node, "%s", s->err.message);
    return node;
}

static void record(setup *s, int index, cv_dtype dtype)
{
    int rank = cases[index].rank ? cases[index].rank : 3;
    cv_shape shape = rank == 2   ? (cv_shape){2, {3, 5}}
                     : rank == 3 ? (cv_shape){3, {4, 3, 5}}
                                 : (cv_shape){4, {2, 4, 3, 5}};
    const char *sizes = rank == 2 ? "3, 5" : rank == 3 ? "4, 3, 5" : "2, 4, 3, 5", *type = cv_dtype_name(dtype);
    cv_model_source source = {.training = true};
    source.layers = parse(s, text_of("[{type: parameter, shape: [3, 1], dtype: real, name: other}, {type: parameter, "
                                     "shape: [%s], dtype: %s, name: p},"
                                     " {type: add, from: [input, p], name: x}, %s]",
                                     sizes, type, cases[index].layers));
    cv_model model;
    cv_node *args;
    s->g = cv_graph_create(&s->err);
    s->x = cv_graph_add_input(s->g, dtype, shape);
    ck_assert_msg(cv_model_record(&model, s->g, &source, s->x, &s->arena, &s->err), "%s", s->err.message);
    const cv_loss_def *loss = (const cv_loss_def *)cv_registry_resolve(
        &cv_losses, &s->arena, parse(s, cases[index].loss ? cases[index].loss : "mse"), &args, &s->err);
    s->has_labels = cv_equal(loss->kind.name, "cross_entropy");
    s->y = cv_graph_add_input(s->g, s->has_labels ? CV_F32 : model.output->dtype,
                              cv_shape_without(model.output->shape, s->has_labels ? 0 : -1));
    cv_value terms = loss->record(s->g, args, model.output, s->y).terms;
    s->total = cv_op_total(s->g, terms);
    cv_graph_keep(s->g, s->total);
    cv_graph_differentiate(s->g, terms);
    ck_assert_msg(!cv_graph_failed(s->g), "%s", s->err.message);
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
    }
    ck_assert(cv_program_run(s->program, rows, &s->err));
    cv_program_read(s->program, s->total, 0, &total, 1);
    return total;
}

/* Along random directions. Of three, one may cross a kink. */
static void check_tensor(setup *s, const cv_tensor *tensor, float *state, const float *gradient)
{
    const float step = 2e-3f;
    size_t bytes = tensor->count * sizeof(float);
    float *values = state + tensor->offset, *start = memcpy(scratch(bytes), values, bytes);
    int misses = 0;
    for (int trial = 0; trial < 3; trial++) {
        float *direction = random_floats(bytes, false);
        double predicted = 0, size = 0, sides[2];
        for (int side = 0; side < 2; side++) {
            for (int64_t k = 0; k < tensor->count; k++) values[k] = start[k] + (side ? step : -step) * direction[k];
            sides[side] = loss_of(s);
        }
        for (int64_t k = 0; k < tensor->count; k++) {
            predicted += (double)gradient[tensor->offset + k] * direction[k];
            size += pow(gradient[tensor->offset + k], 2);
        }
        misses += !(fabs((sides[1] - sides[0]) / (2 * step) - predicted) <= 4e-3 * sqrt(size) + 2e-5 * sides[0]);
    }
    memcpy(values, start, bytes);
    ck_assert_msg(misses <= 1, "the gradient of %s is wrong", tensor->name);
}

TEST_EACH(gradients_match_finite_differences, 2 * CV_COUNT(cases))
{
    setup s = {0};
    atomic_uint pulse = 0;
    record(&s, i / 2, cases[i / 2].needs_complex ? CV_C64 : i % 2);
    size_t bytes = cv_graph_state_floats(s.g) * sizeof(float);
    cv_backend *cpu = cv_cpu_open(&(cv_backend_settings){2, 0, true, cv_cpu_instruction_set(&s.err)}, &s.err);
    cv_transport *alone = cv_shm_open(&(cv_shm_settings){0, 1, scratch(cv_shm_bytes(1)), &pulse, 0}, &s.err);
    cv_placement placement = {
        cpu,           cv_comm_create(alone, alone, cpu, SLICES, &s.err), SLICES, MAX_ROWS, random_floats(bytes, false),
        scratch(bytes)};
    s.program = cv_program_create(s.g, &placement, &s.err);
    ck_assert_msg(s.program, "%s", s.err.message);
    s.inputs = random_floats(cv_type_bytes(s.x) * SLICES * MAX_ROWS, false);
    s.targets = random_floats(cv_type_bytes(s.y) * SLICES * MAX_ROWS, s.has_labels);
    loss_of(&s);
    const float *gradient = memcpy(scratch(bytes), placement.gradients, bytes);
    int count, checked = 0;
    for (const cv_tensor *tensor = cv_graph_tensors(s.g, &count); count--; tensor++) {
        if (tensor->is_parameter) check_tensor(&s, tensor, placement.state, gradient);
        checked += tensor->has_gradient;
    }
    ck_assert_int_gt(checked, 0);
    cv_program_free(s.program);
    cv_comm_free(placement.comm);
    alone->close(alone, 0);
    cpu->ops->close(cpu);
    cv_graph_free(s.g);
    cv_arena_free(&s.arena);
}

TEST_EACH(every_layer_and_loss_has_a_case_and_is_in_the_manual, 2)
{
    cv_error err;
    char *manual =
        cv_file_read(i ? SOURCE_FOLDER "/docs/spec.md" : SOURCE_FOLDER "/docs/layers.md", 1 << 20, NULL, &err);
    ck_assert_msg(manual, "%s", err.message);
    for (const cv_kind *const *kind = (i ? cv_losses : cv_layers).kinds; *kind; kind++) {
        bool has_case = false;
        for (int k = 0; k < CV_COUNT(cases); k++) has_case = has_case || cv_equal(cases[k].kind, (*kind)->name);
        ck_assert_msg(has_case, "%s has no case", (*kind)->name);
        assert_contains(manual, text_of("`%s`", (*kind)->name));
        for (const cv_arg *arg = (*kind)->args; arg && arg->name; arg++)
            assert_contains(manual, text_of("`%s`", arg->name));
    }
    free(manual);
}
