/* The lowerings: models with drawn tensors are exported in this process, and ONNX Runtime must give what they do here.
 */
#include "engine/engine.h"
#include "export/onnx/file.h"
#include "export/onnx/onnx.h"
#include "export/onnx/ops/elementwise.h"
#include "export/onnx/registry.h"
#include "export/runtime.h"
#include "kernels/cpu.h"
#include "layers/registry.h"
#include "params/initial.h"
#include "support/lab.h"
#include "support/lone_rank.h"
#include "support/random_model.h"

#include <sys/stat.h>

enum { ROWS = 3 };

static const cv_shape USUAL_SHAPE = {3, {4, 3, 5}};

typedef struct {
    const char *name, *layers;
    cv_shape shape; /* USUAL_SHAPE if left out */
    bool has_no_axes;
    bool mixes_samples;
    bool is_exact;        /* each number of the output must be right by its own size */
    const float *numbers; /* of the input; drawn if left out */
} example;

/* Variances stay positive, and no tensor keeps a value such as 0 or 1 that would hide a mistake. */
static void draw_tensors(const cv_store *store)
{
    for (const cv_tensor *tensor = store->tensors; tensor < store->tensors + store->count; tensor++) {
        cv_error err = {0};
        assert_ok(cv_store_draw(store, tensor, 0, &err), err);

        float *values = store->values + tensor->offset;
        for (int64_t i = 0; i < tensor->count; i++)
            values[i] += 0.002f * (float)draw_between(-50, 50);
    }
}

static void write_rows(const char *path, cv_value type, const float *numbers)
{
    const char *shape = text_of("(%d, %s)", ROWS, sizes_text(type->shape));
    write_array(path, type->dtype == CV_C64 ? "<c8" : "<f4", shape, numbers);
}

static void write_expected(const char *stem, const example *given, cv_predictor *predictor)
{
    cv_variant *variant = predictor->variants.first;
    cv_value input = variant->network->inputs[CV_X];
    cv_value output = cv_predictor_output(variant);
    const float *x = given->numbers ? given->numbers : draw_normals(ROWS * cv_type_bytes(input) / sizeof(float));
    float *y = scratch(ROWS * cv_type_bytes(output));

    cv_error err = {0};
    cv_batch batch = {.samples = ROWS, .rows = (int64_t[]){ROWS}, .values[CV_X] = (float *)x};
    assert_ok(cv_pass_run(&variant->pass, &batch, &err), err);
    assert_ok(cv_pass_gather(&variant->pass, output, y, &err), err);

    write_rows(text_of("%s.input.npy", stem), input, x);
    write_rows(text_of("%s.output.npy", stem), output, y);
    if (given->mixes_samples)
        write_file(text_of("%s.mixes", stem), "");
    if (given->is_exact)
        write_file(text_of("%s.exact", stem), "");
}

typedef enum { EXPORTED, NOT_RECORDED, REFUSED } fate;

/* Writes NAME_real.onnx or NAME_complex.onnx, and what it must give. */
static fate export_as(const example *given, cv_dtype dtype, cv_error *err)
{
    cv_shape shape = given->shape.ndim > 0 || given->has_no_axes ? given->shape : USUAL_SHAPE;
    cv_samples samples = {.split = "test", .parts[CV_X] = {.exists = true, .dtype = dtype, .shape = shape}};
    samples.max_rows = ROWS;

    cv_arena arena = {0};
    const char *spec = text_of("data: {batch_size: %d}\nmodel: {layers: [%s]}\nloss: mse", ROWS, given->layers);
    cv_backend_settings settings = {.threads = 1, .instruction_set = cv_cpu_instruction_set(err)};
    cv_rank rank = open_lone_rank_with(&settings);
    cv_context context;
    assert_ok(cv_context_open(&context, load_config(&arena, spec), (cv_constants){0}, rank, 1, err), *err);

    fate result = NOT_RECORDED;
    cv_predictor predictor = {0};
    if (cv_predictor_open(&predictor, &context, &samples, err)) {
        draw_tensors(&context.store);
        cv_variant *variant = predictor.variants.first;
        cv_onnx_source source = {&context, variant->network, cv_predictor_output(variant)};

        const char *stem = text_of("%s_%s", given->name, cv_dtype_name(dtype));
        result = cv_export_onnx(&source, text_of("%s.onnx", stem), err) ? EXPORTED : REFUSED;
        if (result == EXPORTED)
            write_expected(stem, given, &predictor);
    }

    cv_predictor_close(&predictor);
    cv_context_close(&context);
    close_lone_rank(rank);
    cv_arena_free(&arena);
    return result;
}

/* For each type of input that the layers take, of which there must be one. */
static void export_example(const example *given)
{
    cv_error err = {0};
    fate as_real = export_as(given, CV_F32, &err);
    ck_assert_msg(as_real != REFUSED, "%s: %s", given->name, err.message);

    fate as_complex = export_as(given, CV_C64, &err);
    ck_assert_msg(as_complex != REFUSED, "%s: %s", given->name, err.message);
    ck_assert_msg(as_real == EXPORTED || as_complex == EXPORTED, "%s: %s", given->name, err.message);
}

static const char *check_examples(const example *examples, int count)
{
    for (int i = 0; i < count; i++)
        export_example(&examples[i]);
    return run_in_onnx_runtime();
}

/* Nothing is forgotten */

TEST(every_op_has_a_lowering_or_a_reason)
{
    outcome found = try_shell("cd '" SOURCE_FOLDER "/lib' && find . -name '*.c' | xargs cat | tr -d '\\n' | "
                              "grep -oE 'cv_op_def [a-z0-9_]+ = [{][^}]*' | sed -E 's/.*[.]name = \"([^\"]*).*/\\1/'");
    text_list names = split_lines(found.out);

    ck_assert_int_gt(names.count, 50);
    for (int n = 0; n < names.count; n++) {
        const cv_onnx_lowering *row = cv_onnx_find_lowering(names.items[n]);
        ck_assert_msg(row && (row->lower || row->refusal), "%s has no row in lib/export/onnx", names.items[n]);
        for (int k = 0; k < n; k++)
            ck_assert_msg(!cv_equal(names.items[k], names.items[n]), "two ops are called %s", names.items[n]);
    }
}

TEST(every_elementwise_function_has_a_lowering_or_serves_gradients)
{
    for (int function = 0; function < CV_MAP_COUNT; function++)
        ck_assert_msg(cv_onnx_knows_function(function), "%s has no row in lib/export/onnx/ops/elementwise.c",
                      cv_map_signatures[function].name);
}

/* Each layer, with its own example */

static bool is_among(const char *names, const cv_layer_def *def)
{
    return strstr(names, text_of(" %s ", def->kind.name)) != NULL;
}

/* The examples read `a`, `b` and `c`, as in test_gradients. */
static example example_of(const cv_layer_def *def)
{
    const char *before = "";
    if (is_among(" sqrt log log10 log1p ", def))
        before = "sigmoid, ";
    if (is_among(" where ", def))
        before = "condition = real(input) > 0, ";
    if (is_among(" one_hot embedding ", def))
        before = "'floor(clamp(2 * abs(input), max=4))', ";

    const char *layers = text_of("{type: parameter, shape: [3, 1], dtype: real, name: c}, b = 5 + tanh(input), "
                                 "a = 1 * input, %s{type: %s, %s}",
                                 before, def->kind.name, def->example ? def->example : "");
    return (example){def->kind.name, layers, def->example_shape, .mixes_samples = is_among(" batch_mean ", def)};
}

TEST(every_layer_agrees_with_onnx_runtime_or_is_refused_for_its_draws)
{
    int exported = 0;
    for (const cv_kind *const *kind = cv_layers.kinds; *kind; kind++) {
        const cv_layer_def *def = (const cv_layer_def *)*kind;
        if (def->only_augments || def->takes_a_source)
            continue;

        example given = example_of(def);
        if (is_among(" rand randn randint column_mask ", def)) {
            cv_error err = {0};
            ck_assert_int_eq(export_as(&given, CV_C64, &err), REFUSED);
            assert_contains(err.message, text_of("layer 3 (%s): ONNX cannot hold this, because it draws", given.name));
        } else {
            export_example(&given);
            exported++;
        }
    }

    ck_assert_int_gt(count_occurrences(run_in_onnx_runtime(), "operators"), exported);
}

/* Beyond the examples */

#define CONV "type: conv2d, out_channels: 4, kernel_size: 3"
#define UP "type: conv_transpose2d, out_channels: 4"

static const example windows[] = {
    {"strided", "{" CONV ", stride: [2, 3], padding: [1, 0], dilation: [2, 1]}", {3, {2, 9, 8}}},
    {"grouped", "{" CONV ", groups: 2}, {type: conv2d, out_channels: 4, kernel_size: 2, groups: 4, padding: same}"},
    {"causal", "{type: conv1d, out_channels: 2, kernel_size: 3, dilation: 2, padding: causal}", {2, {3, 9}}},
    {"circular", "{" CONV ", padding: 1, padding_mode: circular, dtype: complex}"},
    {"normed", "{" CONV "}, batch_norm, relu, {" CONV ", padding: 1, bias: false, groups: 2}, batch_norm"},
    {"normed_and_read", "{" CONV ", name: c}, batch_norm, _ + c"},
    {"normed_constant", "{type: parameter, shape: [2, 5, 7]}, {" CONV "}, batch_norm, _ + input"},
    {"normed_ones", "{type: ones, shape: [2, 5, 7]}, {" CONV "}, batch_norm, _ + input"},
    {"transposed", "{" UP ", kernel_size: 3, stride: [2, 3], padding: [1, 0], output_padding: [1, 2], groups: 2}"},
    {"transposed_dilated", "{" UP ", kernel_size: 2, dilation: 3, output_padding: 2}"},
    {"transposed_same", "{" UP ", kernel_size: [1, 5], stride: [3, 2], padding: same}"},
    {"frames", "{type: conv_transpose1d, out_channels: 1, kernel_size: 8, stride: 4, padding: 2}", {2, {3, 9}}},
    {"max_pool", "{type: max_pool2d, kernel_size: 3, stride: 2, padding: 1}", {3, {2, 6, 7}}},
    {"max_pool_ties", "floor(real(_)) + 1j * floor(imag(_)), {type: max_pool2d, kernel_size: 3, stride: 1}"},
    {"max_pool_padded", "_ - 9, {type: pad, padding: [0, 0, 1, 1]}, {type: max_pool2d, kernel_size: 2}"},
    {"avg_pool", "{type: pad, padding: [3, 3]}, {type: avg_pool2d, kernel_size: [3, 2], stride: 2, padding: 1}"},
    {"bilinear", "{type: upsample, scale_factor: 2, mode: bilinear}"},
    {"far_from_zero", "_ + 1000, instance_norm"},
    {"parts_alike", "real(_) * (1 + 1j), instance_norm"},
    {"one_element", "{type: group_norm, num_groups: 4}", {1, {4}}},
};

TEST(convolutions_pools_and_norms_agree_with_onnx_runtime)
{
    const char *found = check_examples(windows, CV_COUNT(windows));

    /* Four real convolutions for a complex one, and batch norm's root has been taken. */
    assert_near(number_field(found, "normed_complex.operators.Conv"), 8, 0);
    assert_lacks(field(found, "normed_complex.operators"), "Sqrt");
}

static const example spectra[] = {
    {"length_1", "fft", {2, {3, 1}}},
    {"power_of_two", "{type: fft, dims: [0, 1]}, ifft", {2, {256, 256}}},
    {"composite", "{type: ifft, dims: [1], centered: true}", {3, {2, 330, 3}}},
    {"long_composite", "fft", {1, {48000}}},
    {"short_prime", "fft", {1, {131}}},
    {"long_prime", "{type: ifft, dims: [1]}", {3, {2, 1031, 2}}},
    {"twice_a_prime", "fft", {1, {2 * 521}}},
    {"phase", "real(_) - 1, fft, '_[:, ::128]', angle", {2, {8, 256}}},
    {"speech",
     "{type: stft, n_fft: 20, hop_length: 7}, _ * abs(_), {type: istft, n_fft: 20, hop_length: 7}",
     {1, {90}}},
    {"modes", "{type: spectral_conv2d, out_channels: 3, modes: [3, 2]}", {3, {2, 16, 12}}},
};

TEST(transforms_of_any_length_agree_with_onnx_runtime)
{
    const char *found = check_examples(spectra, CV_COUNT(spectra));

    assert_near(number_field(found, "power_of_two_complex.operators.DFT"), 3, 0);
}

#define CELL "input + state, {type: linear, out_features: 5}, tanh"
#define SCAN "type: scan, state_shape: [3, 5]"

static const example loops[] = {
    {"scan", "{" SCAN ", layers: [" CELL "]}"},
    {"long_scan", "{" SCAN ", layers: [" CELL "]}", {3, {400, 3, 5}}},
    {"reversed", "{type: scan, reverse: true, from: [input, first], layers: [" CELL "]}"},
    {"stateless", "{" SCAN ", layers: [tanh]}"},
    {"deaf", "{" SCAN ", layers: [cos(state)]}"},
    {"fixed", "{" SCAN ", layers: [{type: parameter, shape: [3, 5]}]}"},
    {"of_a_ramp", "{type: arange, start: 4}, {type: scan, state_shape: [1], layers: [state + input]}"},
    {"nested", "{" SCAN ", layers: [{type: scan, state_shape: [5], layers: [" CELL "]}, _ + state]}"},
    {"twice", "{" SCAN ", layers: [" CELL "]}, {" SCAN ", layers: [" CELL "]}"},
    {"gru_in_scan", "{" SCAN ", layers: [input + state, {type: gru, hidden_size: 5}]}"},
    {"map_in_scan", "{" SCAN ", layers: [input + state, {type: map, layers: ['softmax(abs(_), dim=0)']}]}"},
    {"scan_in_map", "{type: map, layers: [{type: scan, state_shape: [5], layers: [" CELL "]}]}"},
    {"map_reads_outside",
     "{type: map, layers: [{type: map, layers: ['concat(_, mean(first, dims=[0]), arange(2))']}]}"},
    {"map_of_fixed", "{type: map, layers: [{type: parameter, shape: [2]}, exp, batch_norm]}"},
    {"batch_in_scan", "{" SCAN ", layers: [input + batch_mean(state)]}", .mixes_samples = true},
    {"batch_in_map", "{type: map, layers: [_ - batch_mean(_)]}", .mixes_samples = true},
    {"batch_as_weight", "'_[0] @ batch_mean(permute(_[1], dims=[1, 0]))'", .mixes_samples = true},
    {"rnn", "{type: rnn, hidden_size: 3, bidirectional: true, bias: false}"},
    {"gru", "{type: gru, hidden_size: 3, bidirectional: true, num_layers: 2, dtype: complex}"},
    {"lstm", "{type: lstm, hidden_size: 3, bidirectional: true}", {2, {40, 2}}},
};

static int64_t size_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_size;
}

TEST(loops_stay_loops_and_agree_with_onnx_runtime)
{
    for (int n = 0; n < CV_COUNT(loops); n++) {
        example given = loops[n];
        given.layers = text_of("'first = input[0]', 1 * input, %s", given.layers);
        export_example(&given);
    }
    const char *found = run_in_onnx_runtime();

    assert_near(number_field(found, "scan_complex.operators.Loop"), 1, 0);
    assert_near(number_field(found, "lstm_complex.operators.LSTM"), 2, 0);
    ck_assert_int_lt(size_of("long_scan_complex.onnx"), size_of("scan_complex.onnx") + 16);
}

/* Zeros of both signs, the axes, and numbers whose squares a float cannot hold. As real numbers, it is the first half.
 */
static const float edges[ROWS * 8 * 2] = {
    0,  0,      -0.0f, 0,     0,      -0.0f, -0.0f, -0.0f,  -2,    0,     -2,    -0.0f, 0, 3,  -0.0f, -3,
    2,  0,      1e-30, 1e-30, -3e-25, 4e-25, 1e30,  -1e30f, -3e25, -4e25, 1e-20, 1e20,  3, -4, -1,    1e-9f,
    -1, -1e-9f, 1,     1,     -1,     1,     -1,    -1,     1,     -1,    5,     0,     0, 0,  -0.5f, -0.5f,
};

static const char *const at_edges[] = {
    "abs",
    "angle",
    "sign",
    "sqrt",
    "log",
    "zrelu",
    "1 / _",
    "_ ** 0.3",
    "angle(conj(_))",
    "_ == 0",
    "where(_ != 0, 1 / _, 0)",
    "log1p(abs(_))",
    "log1p(real(_))",
    "log1p_amplitude",
    "modrelu",
    "log(sigmoid(-30 * sign(_)))",
};

TEST(zeros_branch_cuts_and_extremes_agree_with_onnx_runtime)
{
    for (int n = 0; n < CV_COUNT(at_edges); n++) {
        const char *layers = text_of("'%s'", at_edges[n]);
        export_example(&(example){text_of("edge%d", n), layers, {1, {8}}, .is_exact = true, .numbers = edges});
    }
    export_example(&(example){"cardioid", "cardioid(sign(_))", {1, {8}}, .numbers = edges});

    run_in_onnx_runtime();
}

static const example shapes[] = {
    {"no_axes", "_ * sum(_) + batch_mean(abs(_))", .has_no_axes = true, .mixes_samples = true},
    {"to_no_axes", "mean"},
    {"most_axes",
     "'cumsum(flip(fft(_, dims=[0, 15]), dims=[8]), dim=0)', {type: linear, out_features: 2}, batch_norm, "
     "'_ / amax(abs(_), dims=[0, 8], keepdim=true)', {type: pad, padding: [1, 1]}, layer_norm, fftshift, "
     "{type: map, layers: [tanh], name: a}, 'first = a[0]', {type: scan, from: [a, first], layers: [state * input]}",
     {16, {2, 1, 1, 1, 1, 1, 1, 1, 3, 1, 1, 1, 1, 1, 1, 2}}},
    {"only_input", "identity"},
    {"reads_no_input", "{type: parameter, shape: [2, 3]}, exp"},
    {"parts_broadcast", "'complex(abs(_[:, :1]), arange(5))'"},
    {"steps", "'_[1::2, -2:, ::3]'"},
    {"products", "{type: parameter, shape: [2, 3]}, '_ @ input', 'einsum(\"aij,bij->ab\", _, _)'"},
    {"folded", "{type: parameter, shape: [5]}, 'input * exp(1j * angle(_))'"},
};

TEST(any_shape_agrees_with_onnx_runtime)
{
    const char *found = check_examples(shapes, CV_COUNT(shapes));

    assert_lacks(field(found, "folded_complex.operators"), "Atan");
    ck_assert_str_eq(field(found, "reads_no_input_real.output"), "['batch', 2, 3, 2]");
}

TEST(random_models_agree_with_onnx_runtime)
{
    enum { MODELS = 20 };
    for (int n = 0; n < MODELS; n++) {
        random_model model = draw_model();
        example given = {text_of("model%d", n), model.layers, model.shape};

        cv_error err = {0};
        assert_ok(export_as(&given, model.dtype, &err) == EXPORTED, err);
    }

    ck_assert_int_eq(count_occurrences(run_in_onnx_runtime(), "operators"), MODELS);
}

/* The constant is never read, so its memory is never touched. */
TEST(a_model_over_two_gibibytes_is_refused)
{
    cv_error err = {0};
    cv_onnx_model model;
    cv_onnx_model_open(&model, &err);
    cv_onnx_tensor *huge = cv_onnx_scalar(&model, CV_ONNX_FLOAT, 1);
    huge->bytes = INT32_MAX;
    cv_onnx_add_output(&model, &model.main, (cv_onnx_port){"output"}, huge);

    ck_assert(!cv_onnx_write(&model, NULL, 0, "huge.onnx"));

    assert_contains(err.message, "an ONNX file holds at most 2 GiB");
    ck_assert(!cv_file_exists("huge.onnx"));
    cv_onnx_model_close(&model);
}
