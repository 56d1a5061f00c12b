/* Every fast path gives the bits of its primitive's definition, on seeded random shapes, in tiles of any size and on
 * any number of threads. With --emulated, so does every CUDA kernel. The suites beside this one check that those bits
 * are right. */
#include "ops/conv/winograd_pass.h"
#include "ops/copy/view.h"
#include "ops/norm/channel_formulas.h"
#include "ops/norm/fused.h"
#include "ops/ops.h"
#include "ops/recurrence/recurrence.h"
#include "support/emulated_call.h"
#include "support/primitive.h"
#include "support/text.h"

static size_t bytes_of(cv_operand operand)
{
    return (operand.type.scope == CV_ROWS ? ROWS : 1) * cv_type_bytes(&operand.type);
}

static void assert_same_bits(const cv_call *call, const char *how, cv_operand got, cv_operand want)
{
    if (memcmp(got.data, want.data, bytes_of(want)) == 0)
        return;

    size_t byte = 0;
    while (got.data[byte] == want.data[byte])
        byte++;
    ck_abort_msg("%s, %s: byte %zu of %zu differs", call->op->name, how, byte, bytes_of(want));
}

static cv_call with_new_outputs(cv_call call)
{
    for (int i = 0; i < CV_MAX_OUTPUTS && call.out[i].data; i++)
        call.out[i] = noise_like(call.out[i]);
    return call;
}

static void assert_same_outputs(const cv_call *got, const cv_call *want, const char *how)
{
    for (int i = 0; i < CV_MAX_OUTPUTS && want->out[i].data; i++)
        assert_same_bits(want, how, got->out[i], want->out[i]);
}

/* In the two that follow, the call's outputs hold what it should give. */

static void assert_cpu_gives(cv_call call, bool is_whole_batch)
{
    if (count_instruction_sets() == 1)
        skip_test("this processor has no fast paths");

    for (int set = 1; set < count_instruction_sets(); set++) {
        for (int threads = 1; threads <= 3; threads += 2) {
            const execution how = {set, threads, .tile_rows = draw_between(1, ROWS), .is_whole_batch = is_whole_batch};
            const cv_call fast = with_new_outputs(call);

            execute_with(fast, how);

            assert_same_outputs(
                &fast, &call,
                text_of("on instruction set %d with %d threads and tiles of %d", set, threads, (int)how.tile_rows));
        }
    }
}

static void assert_fast_paths_give(cv_call call)
{
    if (!uses_emulator()) {
        assert_cpu_gives(call, false);
        return;
    }

    const cv_call emulated = with_new_outputs(call);
    execute_on_emulator(emulated);
    assert_same_outputs(&emulated, &call, "on the emulator");
}

static void define(cv_call call)
{
    execute_with(call, (execution){.threads = 1});
}

/* Leaves the definition's results in the outputs. */
static void check(cv_call call)
{
    define(call);
    assert_fast_paths_give(call);
}

/* Drawing */

static bool one_in(int times)
{
    return draw_between(1, times) == 1;
}

static cv_dtype draw_dtype(void)
{
    return one_in(3) ? CV_F32 : CV_C64;
}

/* Small ones are as likely as large ones. */
static int draw_size(int most)
{
    return draw_between(1, draw_between(1, most));
}

static cv_operand perhaps(cv_operand operand)
{
    return one_in(2) ? operand : (cv_operand){0};
}

typedef struct {
    const char *name;
    int ndim;
    int channels, groups, side, taps, stride, dilation; /* the most of each */
    int least_channels;
    bool has_square_groups;
} window_family;

static cv_window draw_window(window_family family)
{
    cv_window w = cv_window_of_one_tap((cv_shape){.ndim = 1 + family.ndim, .dim = {1, 1, 1, 1}});
    w.groups = family.has_square_groups ? draw_between(2, family.groups) : draw_between(1, family.groups);
    w.in_channels = w.groups * draw_between(family.least_channels, family.channels);
    w.out_channels =
        family.has_square_groups ? w.in_channels : w.groups * draw_between(family.least_channels, family.channels);

    for (int axis = CV_WINDOW_AXES - family.ndim; axis < CV_WINDOW_AXES; axis++) {
        w.kernel[axis] = one_in(3) ? cv_min(3, family.taps) : draw_between(1, family.taps);
        w.stride[axis] = draw_size(family.stride);
        w.dilation[axis] = draw_size(family.dilation);
        w.pad[axis] = draw_between(0, (int)w.kernel[axis]);

        const int64_t span = (w.kernel[axis] - 1) * w.dilation[axis] + 1;
        const int64_t padding = w.pad[axis] + draw_between(0, (int)w.kernel[axis]);
        w.in[axis] = cv_max(span - padding, draw_between(1, family.side));
        w.out[axis] = (w.in[axis] + padding - span) / w.stride[axis] + 1;
    }
    return w;
}

/* Convolutions */

/* clang-format off */
static const window_family convolutions[] = {
    /*                        axes channels groups side taps stride dilation least */
    {"lines",                  1,   20,      1,     90,  9,   3,     3,       1},
    {"long lines",             1,    4,      1,   5000,  3,   1,     2,       3},
    {"folded lines",           1,   20,      1,    120, 20,   2,     2,       3},
    {"folded rows",            2,    5,      1,     30,  9,   3,     1,       3},
    {"long kernels",           1,    2,      1,     40, 300,  9,     1,       1},
    {"images",                 2,   19,      1,     14,  5,   3,     2,       1},
    {"images of stride 1",     2,    9,      1,     30,  4,   1,     1,       3},
    {"volumes",                3,    6,      1,      8,  3,   2,     2,       1},
    {"groups",                 2,    5,      4,      9,  3,   2,     2,       1},
    {"whole fours of channels", 2,  20,      1,      9,  3,   2,     2,      20},
    {"many channels",          2,   70,      1,      4,  3,   2,     1,      30},
    {"one tap, very wide",     1,  300,      1,      3,  1,   2,     1,     200},
    {"depthwise images",       2,    1,     40,     14,  5,   2,     2,       1, true},
    {"pairs of channels",      1,    2,      9,     30, 200,  2,     1,       2, true},
    {"fours of channels",      2,    4,      9,      9,  4,   2,     2,       4, true},
    {"eights of channels",     2,    8,      3,      9,  4,   2,     2,       8, true},
    {"depthwise long kernels", 1,    1,      9,     60, 300,  2,     1,       1, true},
};
/* clang-format on */

TEST_REPEATED_CASES(convolutions_and_their_gradients, convolutions, 8)
{
    const cv_window w = draw_window(given);
    const cv_dtype dtype = draw_dtype();
    const int64_t weights = w.out_channels * (w.in_channels / w.groups) * cv_volume(w.kernel);
    cv_operand x = noise(dtype, CV_ROWS, cv_volume(w.in) * w.in_channels);
    cv_operand dy = noise(dtype, CV_ROWS, cv_volume(w.out) * w.out_channels);
    cv_operand weight = noise(dtype, CV_SHARED, weights);
    cv_operand bias = perhaps(noise(dtype, CV_SHARED, w.out_channels));
    cv_operand dx = noise_like(x);
    cv_operand dw = noise(dtype, CV_PARTIAL, weights);

    check((cv_call){&cv_conv_op, &w, .in = {x, weight, bias}, .out = {noise_like(dy)}});
    check((cv_call){&cv_conv_input_grad_op, &w, .in = {dy, weight}, .out = {dx}});
    check((cv_call){&cv_conv_weight_grad_op, &w, .in = {x, dy}, .out = {dw}});

    const cv_call fused = {&cv_conv_grads_op, &w, .in = {dy, weight, x}, .out = {dx, dw}};
    if (cv_takes_winograd(&fused) && !uses_emulator())
        assert_cpu_gives(fused, false);
}

/* Products */

TEST_EACH(linear_layers_tile_by_tile_and_on_the_whole_batch, 24)
{
    const bool has_many_lines = i % 4 == 0;
    const int64_t lines = draw_size(has_many_lines ? 400 : 3);
    const int64_t inputs = draw_size(has_many_lines ? 40 : 600);
    const int64_t outputs = draw_size(has_many_lines ? 40 : 120);
    const cv_dtype dtype = draw_dtype();
    cv_operand x = noise(dtype, CV_ROWS, lines * inputs);
    cv_operand dy = noise(dtype, CV_ROWS, lines * outputs);
    cv_operand w = noise(dtype, CV_SHARED, outputs * inputs);

    const cv_gemm forward = {.m = lines, .n = outputs, .k = inputs, .transpose_b = true};
    const cv_gemm to_input = {.m = lines, .n = inputs, .k = outputs, .conjugate_b = true};
    const cv_gemm to_weight = {.m = outputs, .n = inputs, .k = lines, .transpose_a = true, .conjugate_b = true};
    const cv_call calls[] = {
        {&cv_gemm_op, &forward, .in = {x, w}, .out = {noise_like(dy)}},
        {&cv_gemm_op, &to_input, .in = {dy, w}, .out = {noise_like(x)}},
        {&cv_gemm_op, &to_weight, .in = {dy, x}, .out = {noise(dtype, CV_PARTIAL, outputs * inputs)}},
    };
    for (int c = 0; c < CV_COUNT(calls); c++) {
        check(calls[c]);
        if (!uses_emulator())
            assert_cpu_gives(calls[c], true);
    }
}

TEST_EACH(products_within_a_sample, 16)
{
    cv_gemm op = {.m = draw_size(60), .n = draw_size(40), .k = draw_size(20), .count = draw_size(2)};
    if (i % 4 == 0)
        op.k = draw_between(200, 600);
    op.transpose_a = op.conjugate_a = one_in(2);
    const cv_dtype dtype = draw_dtype();
    cv_operand a = one_in(2) ? noise(dtype, CV_SHARED, op.m * op.k) : noise(dtype, CV_ROWS, op.count * op.m * op.k);
    cv_operand b = noise(dtype, CV_ROWS, op.count * op.k * op.n);

    check((cv_call){&cv_matmul_op, &op, .in = {a, b}, .out = {noise(dtype, CV_ROWS, op.count * op.m * op.n)}});
}

TEST_EACH(mixing_modes, 8)
{
    const int64_t ins = draw_size(9);
    const int64_t outs = draw_size(9);
    const int64_t modes = draw_size(40);
    cv_operand x = noise(CV_C64, CV_ROWS, ins * modes);
    cv_operand dy = noise(CV_C64, CV_ROWS, outs * modes);
    cv_operand w = noise(CV_C64, CV_SHARED, ins * outs * modes);

    const cv_gemm forward = {.m = 1, .n = outs, .k = ins, .count = modes};
    const cv_gemm to_input = {.m = 1, .n = ins, .k = outs, .count = modes, .transpose_b = true, .conjugate_b = true};
    const cv_gemm to_weight = {.m = ins, .n = outs, .k = 1, .count = modes, .transpose_a = true, .conjugate_a = true};
    check((cv_call){&cv_mix_op, &forward, .in = {x, w}, .out = {noise_like(dy)}});
    check((cv_call){&cv_mix_op, &to_input, .in = {dy, w}, .out = {noise_like(x)}});
    check((cv_call){&cv_mix_op, &to_weight, .in = {x, dy}, .out = {noise(CV_C64, CV_PARTIAL, ins * outs * modes)}});
}

TEST_EACH(attention_and_its_gradient, 10)
{
    const bool is_long = i % 2;
    const cv_attention op = {
        .tokens = is_long ? draw_between(60, 140) : draw_size(30),
        .heads = draw_size(3),
        .width = draw_size(is_long ? 6 : 40),
        .scale = one_in(3) ? 9.0f : 0.3f,
    };
    const int64_t features = op.heads * op.width;
    cv_operand projected = noise(CV_F32, CV_ROWS, op.tokens * 3 * features);
    cv_operand y = noise(CV_F32, CV_ROWS, op.tokens * features);
    cv_operand kept = noise(CV_F32, CV_ROWS, 2 * op.heads * op.tokens);

    check((cv_call){&cv_attention_op, &op, .in = {projected}, .out = {y, kept}});
    check((cv_call){&cv_attention_grad_op, &op, .in = {projected, y, kept, noise_like(y)},
                    .out = {noise_like(projected)}});
}

TEST_EACH(recurrences_and_their_gradients, 12)
{
    const cv_dtype dtype = draw_dtype();
    cv_recurrence op = {i % 3, one_in(2), cv_dtype_parts(dtype), draw_size(4), draw_size(6), draw_size(40)};
    bool overflows_shared_memory = i == 0 && uses_emulator();
    if (overflows_shared_memory)
        op = (cv_recurrence){CV_CELL_RNN, false, op.parts, .sequences = 1, .steps = 2, .hidden = 2734 / op.parts};
    const int64_t units = op.sequences * op.steps * op.hidden;
    const int64_t gates = cv_cell_gates(op.cell);
    cv_operand p = noise(dtype, CV_ROWS, units * gates);
    cv_operand weight = noise(dtype, CV_SHARED, gates * op.hidden * op.hidden);
    cv_operand bias = perhaps(noise(dtype, CV_SHARED, gates * op.hidden));
    cv_operand y = noise(dtype, CV_ROWS, units);
    cv_operand kept = noise(dtype, CV_ROWS, units * cv_cell_kept(op.cell));
    cv_operand dq = cv_cell_has_two_gradients(op.cell) ? noise_like(p) : (cv_operand){0};

    check((cv_call){&cv_recurrence_op, &op, .in = {p, weight, bias}, .out = {y, kept}});
    check((cv_call){&cv_recurrence_grad_op, &op, .in = {noise_like(y), kept, weight}, .out = {noise_like(p), dq}});
}

/* Transforms */

static cv_operand shaped(cv_dtype dtype, cv_shape shape)
{
    cv_operand operand = noise(dtype, CV_ROWS, cv_shape_count(shape));
    operand.type.shape = shape;
    return operand;
}

TEST_EACH(fourier_transforms, 40)
{
    static const int long_lines[] = {128, 184, 254, 1000, 1024, 1331, 32 * 61, 4099, 18 * 1024};
    cv_shape shape = {3, {draw_size(20), draw_size(80), draw_size(40)}};
    if (i < 2 * CV_COUNT(long_lines))
        shape = (cv_shape){3, {1, long_lines[i / 2], 1 + i % 2}};

    const cv_fft op = {.axes = i < 2 * CV_COUNT(long_lines) ? 2 : draw_between(1, 7), .inverse = one_in(2)};
    cv_operand x = shaped(CV_C64, shape);
    x.type.channels_last = one_in(2);

    check((cv_call){&cv_fft_op, &op, .in = {x}, .out = {noise_like(x)}});
}

TEST_EACH(resampling, 8)
{
    const cv_along op = {draw_size(5), draw_size(9), draw_size(20), .inner = draw_size(40), .taps = draw_size(3)};
    cv_operand table = noise(CV_C64, CV_SHARED, op.out * op.taps);
    for (int64_t t = 0; t < op.out * op.taps; t++)
        ((cv_tap *)table.data)[t].index = draw_between(CV_NO_TAP, (int)op.in - 1);
    cv_operand x = noise(CV_F32, CV_ROWS, op.outer * op.in * op.inner);

    check((cv_call){&cv_resample_op, &op, .in = {x, table},
                    .out = {noise(CV_F32, CV_ROWS, op.outer * op.out * op.inner)}});
}

TEST_EACH(pooling_and_its_gradient, 24)
{
    const bool is_long = i % 8 == 0;
    cv_window w = draw_window((window_family){"", is_long ? 2 : 1 + i % 3, 40, 1, 9, 3, 3, 1, 1});
    w.out_channels = w.in_channels;
    for (int axis = CV_WINDOW_AXES - w.ndim; axis < CV_WINDOW_AXES; axis++) {
        w.kernel[axis] = is_long ? 20 : w.kernel[axis];
        w.pad[axis] = draw_between(0, (int)w.kernel[axis] / 2);
        w.in[axis] += w.kernel[axis];
        w.out[axis] = (w.in[axis] + 2 * w.pad[axis] - w.kernel[axis]) / w.stride[axis] + 1;
    }
    const cv_dtype dtype = draw_dtype();
    cv_operand x = noise(dtype, CV_ROWS, cv_volume(w.in) * w.in_channels);
    cv_operand dy = noise(dtype, CV_ROWS, cv_volume(w.out) * w.in_channels);
    cv_operand winners = noise(CV_F32, CV_ROWS, cv_volume(w.out) * w.in_channels);

    check((cv_call){&cv_pool_op, &w, .in = {x}, .out = {noise_like(dy)}});
    check((cv_call){&cv_pool_grad_op, &w, .in = {dy}, .out = {noise_like(x)}});
    check((cv_call){&cv_max_pool_op, &w, .in = {x}, .out = {noise_like(dy), winners}});
    check((cv_call){&cv_max_pool_grad_op, &w, .in = {dy, winners}, .out = {noise_like(x)}});
}

/* Sums */

TEST_EACH(sums_over_any_axes_and_their_adjoints, 32)
{
    cv_shape shape = {3, {draw_size(9), draw_size(9), draw_size(40)}};
    if (i % 2)
        shape.dim[draw_between(0, 2)] = draw_between(500, 1500);
    cv_operand x = shaped(draw_dtype(), shape);

    for (int axis = 0; axis < shape.ndim; axis++)
        shape.dim[axis] = one_in(2) ? 1 : shape.dim[axis];
    cv_operand sums = shaped(x.type.dtype, shape);
    const cv_view view = cv_view_repeating(&x.type, &sums.type);
    cv_operand partial = noise(x.type.dtype, CV_PARTIAL, cv_shape_count(shape));
    cv_operand shared = noise(x.type.dtype, CV_SHARED, cv_shape_count(shape));

    check((cv_call){&cv_reduce_op, &view, .in = {x}, .out = {sums}});
    check((cv_call){&cv_reduce_op, &view, .in = {x}, .out = {partial}});
    check((cv_call){&cv_copy_op, &view, .in = {sums}, .out = {noise_like(x)}});
    check((cv_call){&cv_copy_op, &view, .in = {shared}, .out = {noise_like(x)}});
}

TEST_EACH(changes_of_layout, 12)
{
    cv_operand x = shaped(draw_dtype(), (cv_shape){3, {draw_size(i % 2 ? 4 : 80), draw_between(4, 80), draw_size(70)}});
    int64_t strides[CV_MAX_AXES];
    cv_type_strides(&x.type, strides);
    cv_operand y = noise_like(x);
    y.type.channels_last = i % 2 == 0;
    if (!y.type.channels_last) {
        y.type.shape = (cv_shape){3, {x.type.shape.dim[0], x.type.shape.dim[2], x.type.shape.dim[1]}};
        strides[2] = strides[1];
        strides[1] = 1;
    }
    const cv_view view = cv_view_through(&y.type, strides, 0);

    check((cv_call){&cv_copy_op, &view, .in = {x}, .out = {y}});
    check((cv_call){&cv_reduce_op, &view, .in = {y}, .out = {noise_like(x)}});
}

TEST_EACH(batch_norm_and_its_fusions, 16)
{
    static const cv_map_function fused[][2] = {
        {CV_MAP_CARDIOID, CV_MAP_CARDIOID_GRAD},
        {CV_MAP_RELU, CV_MAP_RELU_GRAD},
        {CV_MAP_LEAKY_RELU, CV_MAP_LEAKY_RELU_GRAD},
        {CV_MAP_GELU, CV_MAP_GELU_GRAD},
    };
    const cv_dtype dtype = draw_dtype();
    const int64_t channels = draw_size(40);
    const cv_lines lines = {.lines = draw_size(i % 3 ? 400 : 2500), .length = channels * cv_dtype_parts(dtype)};
    cv_operand x = noise(dtype, CV_ROWS, lines.lines * channels);
    cv_operand dy = noise_like(x);
    cv_operand z = noise_like(x);
    cv_operand map = noise(CV_F32, CV_SHARED, CV_NORM_LINES * lines.length);
    cv_operand moments = noise(CV_F64, CV_PARTIAL, CV_NORM_LINES * lines.length);

    check((cv_call){&cv_moments_op, &lines, .in = {x}, .out = {moments}});
    check((cv_call){&cv_affine_op, &lines, .in = {x, map}, .out = {z}});
    cv_operand sum = noise_like(x);
    check((cv_call){&cv_affine_op, &lines, .in = {dy, map, z}, .out = {sum}});

    const cv_activation forward = {lines,
                                   {.function = fused[i % 4][0], .is_complex = dtype == CV_C64, .constant = 0.1f}};
    const cv_activation backward = {lines,
                                    {.function = fused[i % 4][1], .is_complex = dtype == CV_C64, .constant = 0.1f}};
    cv_operand y = noise_like(x);
    cv_operand dz = noise_like(x);
    define((cv_call){&cv_map_op, &forward.map, .in = {z}, .out = {y}});
    define((cv_call){&cv_map_op, &backward.map, .in = {z, dy}, .out = {dz}});
    check((cv_call){&cv_cross_moments_op, &lines, .in = {x, dz, map}, .out = {moments}});
    if (dtype != CV_C64)
        return;

    assert_fast_paths_give((cv_call){&cv_affine_pair_op, &lines, .in = {dy, map, x, map}, .out = {sum}});
    assert_fast_paths_give((cv_call){&cv_activate_op, &forward, .in = {x, map}, .out = {y}});
    assert_fast_paths_give((cv_call){&cv_activate_grad_op, &backward, .in = {x, map, dy}, .out = {dz, moments}});
}

TEST_EACH(whitening_within_a_sample, 12)
{
    const cv_dtype dtype = draw_dtype();
    const int64_t numbers = 1 + draw_size(i % 2 ? 5 : 90);
    const cv_groups op = {i % 2 ? draw_size(2500) : 1, draw_size(5), numbers * cv_dtype_parts(dtype), 1e-5};
    cv_operand x = noise(dtype, CV_ROWS, op.pixels * op.groups * numbers);

    check((cv_call){&cv_standardize_op, &op, .in = {x}, .out = {noise_like(x)}});
    check((cv_call){&cv_standardize_grad_op, &op, .in = {x, noise_like(x)}, .out = {noise_like(x)}});
}

TEST_EACH(softmax, 8)
{
    const cv_lines lines = {.lines = draw_size(9), .length = draw_size(200)};
    cv_operand x = noise(CV_F32, CV_ROWS, lines.lines * lines.length);

    check((cv_call){&cv_log_softmax_op, &lines, .in = {x}, .out = {noise_like(x)}});
}

/* Elementwise functions */

/* Some of the numbers are zeros, and some so small that they or their products are subnormal. */
static cv_operand awkward_noise(cv_domain domain, cv_map map, int64_t count)
{
    static const float scales[] = {1, 1, 1, 1, 5, 0, 0x1p-63f, 0x1p-126f, 0x1p-140f};
    if (domain == CV_DOMAIN_N)
        return (cv_operand){0};

    cv_operand operand = noise(cv_domain_is_complex(domain, map.is_complex) ? CV_C64 : CV_F32, CV_ROWS, count);
    for (size_t k = 0; k < bytes_of(operand) / sizeof(float); k++)
        ((float *)operand.data)[k] *= scales[draw_between(0, CV_COUNT(scales) - 1)];
    return operand;
}

/* The sign and the payload of a NaN are not promised. Where one comes out, the inputs become ones. */
static void replace_inputs_of_nans(const cv_call *call)
{
    for (int64_t element = 0; element < size_of(call->out[0]); element++) {
        double complex y = at(call->out[0], element);
        for (int input = 0; (isnan(creal(y)) || isnan(cimag(y))) && call->in[input].data; input++) {
            int64_t parts = cv_dtype_parts(call->in[input].type.dtype);
            for (int64_t part = 0; part < parts; part++)
                ((float *)call->in[input].data)[element * parts + part] = 1;
        }
    }
}

TEST_EACH(elementwise_functions, 2 * CV_MAP_COUNT)
{
    const cv_map map = {.function = i / 2, .is_complex = i % 2, .constant = 0.7f};
    const cv_map_signature *signature = &cv_map_signatures[map.function];
    const int64_t count = draw_size(700);
    cv_operand a = awkward_noise(signature->inputs[0], map, count);
    cv_operand b = awkward_noise(signature->inputs[1], map, count);
    const cv_call call = {&cv_map_op, &map, .in = {a, b}, .out = {awkward_noise(signature->result, map, count)}};
    define(call);
    replace_inputs_of_nans(&call);

    check(call);
}
