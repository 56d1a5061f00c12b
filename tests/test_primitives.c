/* Every primitive against a plain loop in double, on each instruction set that this processor has. */
#include "backend/backend.h"
#include "ops/activations.h"
#include "ops/channels.h"
#include "support/test.h"

enum { SETS = 3, ROWS = 7, TILE_ROWS = 3 };

static cv_operand noise(cv_dtype dtype, cv_scope scope, int64_t count)
{
    int64_t elements = count * (scope == CV_ROWS ? ROWS : 1);
    cv_operand operand = {{dtype, scope, false, {1, {count}}}, scratch(elements * cv_dtype_size(dtype)), 0};
    for (int64_t k = 0; dtype != CV_F64 && k < elements * cv_dtype_parts(dtype); k++)
        ((float *)operand.data)[k] = (float)draw_normal();
    return operand;
}

static double complex at(const cv_operand *operand, int64_t k)
{
    const float *values = (const float *)operand->data;
    if (operand->type.dtype == CV_F64) return ((const double *)operand->data)[k];
    return operand->type.dtype == CV_C64 ? values[2 * k] + values[2 * k + 1] * I : values[k];
}

static int64_t size_of(const cv_operand *operand)
{
    return cv_shape_count(operand->type.shape) * (operand->type.scope == CV_ROWS ? ROWS : 1);
}

static double complex *zeros_like(const cv_operand *operand)
{
    return scratch(size_of(operand) * sizeof(double complex));
}

/* Outputs start as noise, so a kernel that adds to them or skips a part is caught. */
static void execute_as(cv_call call, int set, bool is_wide)
{
    cv_error err = {0};
    int64_t rows = ROWS;
    while (call.input_count < CV_MAX_INPUTS && call.in[call.input_count].data) call.input_count++;
    while (call.output_count < CV_MAX_OUTPUTS && call.out[call.output_count].data) call.output_count++;
    cv_backend *cpu =
        cv_cpu_open(&(cv_backend_settings){1, 0, true, (int)cv_min(set, cv_cpu_instruction_set(&err))}, &err);
    cv_task *task = cpu->ops->plan(cpu,
                                   &(cv_segment){&call, 1, call.out[0].type.scope != CV_SHARED, 1, 0,
                                                 is_wide ? ROWS : TILE_ROWS, 0, is_wide, 0, 1},
                                   &err);
    ck_assert_msg(task && cpu->ops->run(cpu, task, &rows, &err), "%s", err.message);
    cpu->ops->drop(cpu, task);
    cpu->ops->close(cpu);
}

static void execute(cv_call call, int set)
{
    execute_as(call, set, false);
}

static void assert_matches(const cv_operand *got, const double complex *want, double tolerance)
{
    double power = 0;
    for (int64_t k = 0; k < size_of(got); k++) power += creal(want[k] * conj(want[k])) / (double)size_of(got);
    for (int64_t k = 0; k < size_of(got); k++)
        assert_near(at(got, k), want[k], tolerance * (sqrt(power) + cabs(want[k])));
}

static double complex formula(cv_map_function function, double complex a, double complex b, double k);

/* The gradient of Re(conj(g) f(z)), by differences. */
static double complex gradient_of(cv_map_function function, double complex z, double complex g)
{
    const double h = 1e-7;
    double complex along_re = formula(function, z + h, 0, 1.5) - formula(function, z - h, 0, 1.5);
    double complex along_im = formula(function, z + h * I, 0, 1.5) - formula(function, z - h * I, 0, 1.5);
    return (creal(conj(g) * along_re) + creal(conj(g) * along_im) * I) / (2 * h);
}

static double on_a_part(cv_map_function function, double x, double k)
{
    switch (function) {
    case CV_MAP_LEAKY_RELU: return x > 0 ? x : k * x;
    case CV_MAP_ELU: return x > 0 ? x : k * expm1(x);
    case CV_MAP_GELU: return x * erfc(-x / sqrt(2)) / 2;
    case CV_MAP_GELU_TANH: return x * (1 + tanh(sqrt(2 / CV_PI) * (x + 0.044715 * x * x * x))) / 2;
    case CV_MAP_SILU: return x / (1 + exp(-x));
    case CV_MAP_SIGMOID: return 1 / (1 + exp(-x));
    default: return tanh(x);
    }
}

static double complex formula(cv_map_function function, double complex a, double complex b, double k)
{
    switch (function) {
    case CV_MAP_FILL: return k;
    case CV_MAP_IDENTITY:
    case CV_MAP_TO_COMPLEX: return a;
    case CV_MAP_REAL: return creal(a);
    case CV_MAP_TURN: return a * k * I;
    case CV_MAP_PLUS: return a + k;
    case CV_MAP_TIMES: return a * k;
    case CV_MAP_ADD: return a + b;
    case CV_MAP_SUB: return a - b;
    case CV_MAP_SCALE: return a * b;
    case CV_MAP_DOT: return creal(a * conj(b));
    case CV_MAP_EQUAL: return a == b;
    case CV_MAP_EXP: return cexp(a);
    case CV_MAP_ABS: return cabs(a);
    case CV_MAP_ABS2: return a * conj(a);
    case CV_MAP_SIGN: return a / cabs(a);
    case CV_MAP_SIGN_GRAD: return gradient_of(CV_MAP_SIGN, a, b);
    case CV_MAP_RELU: return fmax(creal(a), 0) + fmax(cimag(a), 0) * I;
    case CV_MAP_RELU_GRAD: return gradient_of(CV_MAP_RELU, a, b);
    case CV_MAP_CARDIOID: return (1 + cos(carg(a))) * a / 2;
    case CV_MAP_CARDIOID_GRAD: return gradient_of(CV_MAP_CARDIOID, a, b);
    case CV_MAP_MUL: return a * b;
    case CV_MAP_MUL_CONJ: return a * conj(b);
    case CV_MAP_DIVIDE: return a / b;
    case CV_MAP_CONJ: return conj(a);
    case CV_MAP_COMPLEX: return a + b * I;
    case CV_MAP_QUADRANT: return creal(a) > 0 && cimag(a) > 0;
    case CV_MAP_ANGLE: return carg(a);
    case CV_MAP_ANGLE_GRAD: return b * I / conj(a);
    case CV_MAP_SQRT: return csqrt(a);
    case CV_MAP_SQRT_GRAD: return b / (2 * csqrt(a));
    case CV_MAP_LOG1P: return clog(1 + a);
    case CV_MAP_SOFTPLUS: return clog(1 + cexp(a));
    case CV_MAP_LEAKY_RELU:
    case CV_MAP_ELU:
    case CV_MAP_GELU:
    case CV_MAP_GELU_TANH:
    case CV_MAP_SILU:
    case CV_MAP_SIGMOID:
    case CV_MAP_TANH: return on_a_part(function, creal(a), k) + on_a_part(function, cimag(a), k) * I;
    case CV_MAP_LEAKY_RELU_GRAD:
    case CV_MAP_ELU_GRAD:
    case CV_MAP_GELU_GRAD:
    case CV_MAP_GELU_TANH_GRAD:
    case CV_MAP_SILU_GRAD:
    case CV_MAP_SIGMOID_GRAD:
    case CV_MAP_TANH_GRAD: return gradient_of(function - 1, a, b);
    default: return NAN;
    }
}

TEST_EACH(maps_follow_their_formulas, 2 * SETS)
{
    for (int function = 0; function < CV_MAP_COUNT; function++) {
        const cv_map_signature *signature = &cv_map_signatures[function];
        cv_call call = {.op = {CV_OP_MAP, .map = {function, i % 2, 1.5f}}};
        for (int k = 0; k < 2 && signature->inputs[k] != CV_SLOT_N; k++)
            call.in[k] = noise(cv_slot_is_complex(signature->inputs[k], i % 2) ? CV_C64 : CV_F32, CV_ROWS, 23);
        call.out[0] = noise(cv_slot_is_complex(signature->result, i % 2) ? CV_C64 : CV_F32, CV_ROWS, 23);
        if (function == CV_MAP_EQUAL) memcpy(call.in[1].data, call.in[0].data, 40);
        bool needs_positives = function == CV_MAP_SQRT || function == CV_MAP_SQRT_GRAD || function == CV_MAP_LOG1P;
        for (int64_t k = 0; needs_positives && k < size_of(call.in); k++)
            ((float *)call.in[0].data)[k] = (float)cabs(at(call.in, k));
        execute(call, i / 2);
        for (int64_t k = 0; k < size_of(call.out); k++) {
            double complex want = formula(function, call.in[0].data ? at(&call.in[0], k) : 0,
                                          call.in[1].data ? at(&call.in[1], k) : 0, 1.5);
            assert_near(at(call.out, k), call.out->type.dtype == CV_C64 ? want : creal(want), 2e-6 * (1 + cabs(want)));
        }
    }
}

TEST(the_modulus_neither_overflows_nor_vanishes)
{
    assert_near(cv_formula_abs(cv_complex_of(3e30f, 4e30f), cv_complex_of(0, 0), 0).re, 5e30, 1e24);
    assert_near(cv_formula_abs(cv_complex_of(3e-30f, -4e-30f), cv_complex_of(0, 0), 0).re, 5e-30, 1e-36);
    assert_near(cv_formula_sign(cv_complex_of(3e-30f, -4e-30f), cv_complex_of(0, 0), 0).im, -0.8, 1e-6);
}

static const cv_view views[] = {
    {2, {5, 12}, {1, 5}, 0},       {2, {40, 19}, {0, 1}, 3}, {2, {6, 21}, {2, 0}, 1},
    {3, {2, 3, 4}, {20, 0, 3}, 7}, {1, {9}, {-2}, 30},
};

TEST_EACH(copy_and_reduce_follow_their_view, 2 * SETS)
{
    for (const cv_view *view = views; view < views + CV_COUNT(views); view++)
        for (int is_shared = 0; is_shared < 2; is_shared++) {
            int64_t count = 1, span = 60;
            for (int axis = 0; axis < view->rank; axis++) count *= view->size[axis];
            cv_operand source = noise(i % 2, is_shared ? CV_SHARED : CV_ROWS, span),
                       dense = noise(i % 2, CV_ROWS, count);
            cv_operand copied = noise(i % 2, CV_ROWS, count),
                       summed = noise(i % 2, is_shared ? CV_PARTIAL : CV_ROWS, span);
            double complex *want_copied = zeros_like(&copied), *want_summed = zeros_like(&summed);
            for (int64_t k = 0; k < ROWS * count; k++) {
                int64_t place = view->offset + (is_shared ? 0 : k / count * span), rest = k % count;
                for (int axis = view->rank - 1; axis >= 0; rest /= view->size[axis--])
                    place += rest % view->size[axis] * view->stride[axis];
                want_copied[k] = at(&source, place);
                want_summed[place] += at(&dense, k);
            }
            execute((cv_call){{CV_OP_COPY, .view = *view}, .in = {source}, .out = {copied}}, i / 2);
            execute((cv_call){{CV_OP_REDUCE, .view = *view}, .in = {dense}, .out = {summed}}, i / 2);
            assert_matches(&copied, want_copied, 0);
            assert_matches(&summed, want_summed, 1e-6);
        }
}

TEST_EACH(matrix_products_match, 16 * SETS)
{
    int64_t m = i % 4 < 2 ? 1 : 50, n = draw_between(1, 110), k = i % 8 < 4 ? draw_between(1, 40) : 300;
    cv_dtype dtype = i % 2;
    cv_operand x = noise(dtype, CV_ROWS, m * k), w = noise(dtype, CV_SHARED, n * k), dy = noise(dtype, CV_ROWS, m * n);
    cv_operand y = noise(dtype, CV_ROWS, m * n), dx = noise(dtype, CV_ROWS, m * k),
               dw = noise(dtype, CV_PARTIAL, n * k);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx), *want_dw = zeros_like(&dw);
    for (int64_t row = 0; row < ROWS * m; row++)
        for (int64_t out = 0; out < n; out++)
            for (int64_t in = 0; in < k; in++) {
                want_y[row * n + out] += at(&x, row * k + in) * at(&w, out * k + in);
                want_dx[row * k + in] += at(&dy, row * n + out) * conj(at(&w, out * k + in));
                want_dw[out * k + in] += at(&dy, row * n + out) * conj(at(&x, row * k + in));
            }
    execute_as((cv_call){{CV_OP_GEMM, .gemm = {m, n, k, .transpose_b = true}}, .in = {x, w}, .out = {y}}, i / 16,
               i & 8);
    execute_as((cv_call){{CV_OP_GEMM, .gemm = {m, k, n, .conjugate_b = true}}, .in = {dy, w}, .out = {dx}}, i / 16,
               i & 8);
    execute_as((cv_call){{CV_OP_GEMM, .gemm = {n, k, m, .transpose_a = true, .conjugate_b = true}},
                         .in = {dy, x},
                         .out = {dw}},
               i / 16, i & 8);
    assert_matches(&y, want_y, 3e-6);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
}

/* rank, groups, channels in and out, then for each axis: in, out, kernel, stride, dilation, padding in front */
static const cv_window windows[] = {
    {2, 1, 1, 16, {1, 14, 13}, {1, 14, 13}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}},
    {2, 1, 19, 35, {1, 7, 6}, {1, 5, 8}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 2}},
    {2, 1, 16, 7, {1, 1, 2}, {1, 1, 6}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 3}},
    {2, 1, 2, 11, {1, 9, 17}, {1, 4, 6}, {1, 5, 4}, {1, 2, 3}, {1, 1, 1}, {0, 1, 2}},
    {1, 1, 1, 3, {1, 1, 300}, {1, 1, 296}, {1, 1, 7}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}},
    {2, 1, 8, 16, {1, 9, 90}, {1, 9, 90}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}},
    {2, 1, 3, 2, {1, 2, 3}, {1, 16, 19}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 8, 9}},
    {2, 1, 4, 5, {1, 7, 6}, {1, 3, 7}, {1, 3, 2}, {1, 2, 1}, {1, 1, 1}, {0, 0, 1}},
    {2, 4, 4, 4, {1, 5, 6}, {1, 5, 6}, {1, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, 1, 1}},
    {2, 1, 16, 24, {1, 8, 8}, {1, 4, 4}, {1, 1, 1}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}},
    {1, 2, 4, 6, {1, 1, 11}, {1, 1, 6}, {1, 1, 4}, {1, 1, 2}, {1, 1, 2}, {0, 0, 3}},
    {1, 1, 16, 16, {1, 1, 12}, {1, 1, 12}, {1, 1, 4}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}},
    {1, 1, 11, 19, {1, 1, 301}, {1, 1, 301}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 1}},
    {1, 1, 16, 3, {1, 1, 6}, {1, 1, 4}, {1, 1, 3}, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}},
    {3, 1, 2, 3, {5, 4, 4}, {3, 4, 3}, {3, 3, 2}, {2, 1, 1}, {1, 1, 1}, {1, 1, 0}},
};

/* The input pixel under a tap of an output pixel, both counted over all rows; -1 in the padding. */
static int64_t pixel_under(const cv_window *w, int64_t pixel, int64_t tap)
{
    int64_t found = 0, step = 1;
    for (int axis = 2; axis >= 0; pixel /= w->out[axis], tap /= w->kernel[axis], step *= w->in[axis--]) {
        int64_t place =
            pixel % w->out[axis] * w->stride[axis] + tap % w->kernel[axis] * w->dilation[axis] - w->pad[axis];
        if (place < 0 || place >= w->in[axis]) return -1;
        found += place * step;
    }
    return found + pixel * step;
}

TEST_EACH(convolutions_and_their_gradients_match, 2 * SETS * CV_COUNT(windows))
{
    const cv_window *w = &windows[i / (2 * SETS)];
    cv_dtype dtype = i % 2;
    int64_t ins = w->in_channels, outs = w->out_channels, each = ins / w->groups, taps = cv_volume(w->kernel);
    cv_operand x = noise(dtype, CV_ROWS, cv_volume(w->in) * ins), dx = noise(dtype, CV_ROWS, cv_volume(w->in) * ins);
    cv_operand y = noise(dtype, CV_ROWS, cv_volume(w->out) * outs),
               dy = noise(dtype, CV_ROWS, cv_volume(w->out) * outs);
    cv_operand weight = noise(dtype, CV_SHARED, outs * each * taps), dw = noise(dtype, CV_PARTIAL, outs * each * taps);
    cv_operand bias = noise(dtype, CV_SHARED, outs);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx), *want_dw = zeros_like(&dw);
    for (int64_t k = 0; k < size_of(&y); k++) {
        int64_t out = k % outs;
        want_y[k] = at(&bias, out);
        for (int64_t tap = 0; tap < taps; tap++)
            for (int64_t in = 0, pixel = pixel_under(w, k / outs, tap); pixel >= 0 && in < each; in++) {
                int64_t from = pixel * ins + out / (outs / w->groups) * each + in, by = (out * each + in) * taps + tap;
                want_y[k] += at(&x, from) * at(&weight, by);
                want_dx[from] += at(&dy, k) * conj(at(&weight, by));
                want_dw[by] += at(&dy, k) * conj(at(&x, from));
            }
    }
    execute((cv_call){{CV_OP_CONV, .window = *w}, .in = {x, weight, bias}, .out = {y}}, i / 2 % SETS);
    execute((cv_call){{CV_OP_CONV_INPUT_GRAD, .window = *w}, .in = {dy, weight}, .out = {dx}}, i / 2 % SETS);
    execute((cv_call){{CV_OP_CONV_WEIGHT_GRAD, .window = *w}, .in = {x, dy}, .out = {dw}}, i / 2 % SETS);
    assert_matches(&y, want_y, 3e-6);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
    if (dtype == CV_F32 || w->rank > 2 || w->groups > 1 || taps != (w->rank == 1 ? 3 : 9)) return;
    dx = noise(dtype, CV_ROWS, cv_volume(w->in) * ins);
    dw = noise(dtype, CV_PARTIAL, outs * each * taps);
    execute((cv_call){{CV_OP_CONV_GRADS, .window = *w}, .in = {dy, weight, x}, .out = {dx, dw}}, i / 2 % SETS);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
}

/* The root of the mean square error, against that of a plain sum in float. */
TEST_EACH(winograd_errs_at_most_twice_as_much_as_the_direct_way, 4 * SETS)
{
    const int64_t channels = i % 2 ? 48 : 8, side = i & 2 ? 1 : 8, taps = i & 2 ? 3 : 9;
    const cv_window w = {i & 2 ? 1 : 2,    1,         channels,  channels,        {1, side, 8}, {1, side, 8},
                         {1, taps / 3, 3}, {1, 1, 1}, {1, 1, 1}, {0, side > 1, 1}};
    cv_operand x = noise(CV_C64, CV_ROWS, side * 8 * channels), y = noise(CV_C64, CV_ROWS, side * 8 * channels);
    cv_operand weight = noise(CV_C64, CV_SHARED, channels * channels * taps);
    execute((cv_call){{CV_OP_CONV, .window = w}, .in = {x, weight}, .out = {y}}, i / 4);
    double own = 0, direct = 0;
    for (int64_t k = 0; k < size_of(&y); k++) {
        double complex exact = 0;
        float complex rounded = 0;
        for (int64_t tap = 0; tap < taps; tap++)
            for (int64_t in = 0, pixel = pixel_under(&w, k / channels, tap); pixel >= 0 && in < channels; in++) {
                double complex a = at(&x, pixel * channels + in),
                               b = at(&weight, (k % channels * channels + in) * taps + tap);
                exact += a * b;
                rounded += (float complex)a * (float complex)b;
            }
        own += pow(cabs(at(&y, k) - exact), 2);
        direct += pow(cabs(rounded - exact), 2);
    }
    ck_assert_double_le(sqrt(own), 2 * sqrt(direct));
}

static const cv_window pools[] = {
    {3, 1, 11, 11, {4, 7, 6}, {2, 4, 5}, {2, 3, 2}, {2, 2, 1}, {1, 1, 1}, {0, 1, 0}},
    {2, 1, 16, 16, {1, 4, 6}, {1, 2, 3}, {1, 2, 2}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}},
    {2, 1, 16, 16, {1, 5, 7}, {1, 2, 3}, {1, 2, 2}, {1, 2, 2}, {1, 1, 1}, {0, 0, 0}},
    {1, 1, 32, 32, {1, 1, 9}, {1, 1, 4}, {1, 1, 2}, {1, 1, 2}, {1, 1, 1}, {0, 0, 0}},
};

TEST_EACH(pooling_and_its_gradient_match, 2 * SETS * CV_COUNT(pools))
{
    const cv_window w = pools[i / (2 * SETS)];
    const int64_t width = w.in_channels, taps = cv_volume(w.kernel);
    cv_operand x = noise(i % 2, CV_ROWS, cv_volume(w.in) * width), dx = noise(i % 2, CV_ROWS, cv_volume(w.in) * width);
    cv_operand y = noise(i % 2, CV_ROWS, cv_volume(w.out) * width),
               dy = noise(i % 2, CV_ROWS, cv_volume(w.out) * width);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx);
    for (int64_t k = 0; k < size_of(&y); k++)
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t pixel = pixel_under(&w, k / width, tap);
            if (pixel < 0) continue;
            want_y[k] += at(&x, pixel * width + k % width) / (double)taps;
            want_dx[pixel * width + k % width] += at(&dy, k) / (double)taps;
        }
    execute((cv_call){{CV_OP_POOL, .window = w}, .in = {x}, .out = {y}}, i / 2 % SETS);
    execute((cv_call){{CV_OP_POOL_GRAD, .window = w}, .in = {dy}, .out = {dx}}, i / 2 % SETS);
    assert_matches(&y, want_y, 1e-6);
    assert_matches(&dx, want_dx, 1e-6);
}

TEST_EACH(the_fft_is_the_plain_sum, 8)
{
    int64_t down = i % 2 ? 3 : 4, across = 17;
    bool does_both = i & 2, inverse = i & 4;
    cv_operand x = noise(CV_C64, CV_ROWS, down * across), y = noise(CV_C64, CV_ROWS, down * across);
    x.type.shape = y.type.shape = (cv_shape){2, {down, across}};
    double complex *want = zeros_like(&y);
    for (int64_t k = 0, count = down * across; k < ROWS * count; k++)
        for (int64_t from = 0; from < count; from++) {
            int64_t row = k % count / across, from_row = from / across;
            double turns = (double)(k % across * (from % across)) / (double)across +
                           (does_both ? (double)(row * from_row) / (double)down : 0);
            if (does_both || row == from_row)
                want[k] += at(&x, k / count * count + from) * cexp((inverse ? 2 : -2) * CV_PI * I * turns);
        }
    execute((cv_call){{CV_OP_FFT, .fft = {does_both ? 3 : 2, inverse}}, .in = {x}, .out = {y}}, SETS);
    assert_matches(&y, want, 1e-6);
}

TEST_EACH(log_softmax_and_argmax_work_along_lines, SETS)
{
    cv_operand x = noise(CV_F32, CV_ROWS, 15), y = noise(CV_F32, CV_ROWS, 15), top = noise(CV_F32, CV_ROWS, 3);
    ((float *)x.data)[1] = ((float *)x.data)[3] = 500;
    execute((cv_call){{CV_OP_LOG_SOFTMAX, .lines = {3, 5}}, .in = {x}, .out = {y}}, i);
    execute((cv_call){{CV_OP_ARGMAX, .lines = {3, 5}}, .in = {x}, .out = {top}}, i);
    assert_near(at(&top, 0), 1, 0);
    for (int64_t k = 0; k < size_of(&x); k++) {
        double sum = 0;
        for (int64_t other = k / 5 * 5; other < k / 5 * 5 + 5; other++) sum += exp(creal(at(&x, other)));
        assert_near(at(&y, k), at(&x, k) - log(sum), 1e-6 * (1 + cabs(at(&y, k))));
        ck_assert(creal(at(&x, k)) <= creal(at(&x, k / 5 * 5 + (int64_t)creal(at(&top, k / 5)))));
    }
}

TEST_EACH(moments_and_affine_maps_match, 2 * SETS)
{
    int64_t parts = 1 + i % 2, length = 19 * parts, pixels = 15;
    cv_operand x = noise(i % 2, CV_ROWS, pixels * 19), dy = noise(i % 2, CV_ROWS, pixels * 19),
               y = noise(i % 2, CV_ROWS, pixels * 19);
    cv_operand coefficients = noise(CV_F32, CV_SHARED, 4 * length), moments = noise(CV_F64, CV_PARTIAL, 4 * length),
               cross = noise(CV_F64, CV_PARTIAL, 4 * length);
    const float *xs = (float *)x.data, *dys = (float *)dy.data, *c = (float *)coefficients.data;
    double complex *want_moments = zeros_like(&moments), *want_cross = zeros_like(&cross), *want_y = zeros_like(&y);
    for (int64_t k = 0; k < ROWS * pixels * length; k++) {
        int64_t j = k % length;
        double u = (double)xs[k] - c[j], twin = parts == 2 ? xs[k ^ 1] : 0, twin_u = parts == 2 ? twin - c[j ^ 1] : 0;
        double own[] = {1, xs[k], (double)xs[k] * xs[k], xs[k] * twin},
               mixed[] = {1, dys[k], dys[k] * u, dys[k] * twin_u};
        for (int line = 0; line < 4; line++) {
            want_moments[line * length + j] += own[line];
            want_cross[line * length + j] += mixed[line];
        }
        want_y[k / parts] +=
            (c[length + j] * u + c[2 * length + j] * twin_u + c[3 * length + j] + dys[k]) * (k % parts ? I : 1);
    }
    cv_lines lines = {pixels, length};
    execute((cv_call){{CV_OP_MOMENTS, .lines = lines}, .in = {x}, .out = {moments}}, i / 2);
    execute((cv_call){{CV_OP_CROSS_MOMENTS, .lines = lines}, .in = {x, dy, coefficients}, .out = {cross}}, i / 2);
    execute((cv_call){{CV_OP_AFFINE, .lines = lines}, .in = {x, coefficients, dy}, .out = {y}}, i / 2);
    assert_matches(&moments, want_moments, 1e-14);
    assert_matches(&cross, want_cross, 1e-6);
    assert_matches(&y, want_y, 1e-6);
}

static void assert_same_bytes(const cv_operand *a, const cv_operand *b)
{
    ck_assert_mem_eq(a->data, b->data, size_of(a) * cv_dtype_size(a->type.dtype));
}

#define ACTIVATION_NAME(name, ...) name,
static const cv_map_function activations[] = {CV_ACTIVATIONS(ACTIVATION_NAME)};

TEST_EACH(fused_passes_give_the_bytes_of_their_parts, SETS *CV_COUNT(activations))
{
    const cv_lines lines = {15, 2 * draw_between(17, 31)};
    const cv_map map = {activations[i / SETS], true, 0.2f}, gradient = {map.function + 1, true, 0.2f};
    cv_operand rows[5], c[2], sums[2];
    for (int k = 0; k < 5; k++) rows[k] = noise(CV_C64, CV_ROWS, lines.lines * lines.length / 2);
    for (int k = 0; k < 2; k++)
        c[k] = noise(CV_F32, CV_SHARED, 4 * lines.length), sums[k] = noise(CV_F64, CV_PARTIAL, 4 * lines.length);
    const cv_operand x = rows[0], dy = rows[1], u = rows[2], apart = rows[3], fused = rows[4];
    execute((cv_call){{CV_OP_AFFINE, .lines = lines}, .in = {x, c[0]}, .out = {u}}, i % SETS);

    execute((cv_call){{CV_OP_MAP, .map = map}, .in = {u}, .out = {apart}}, i % SETS);
    execute((cv_call){{CV_OP_ACTIVATE, .activation = {lines, map}}, .in = {x, c[0]}, .out = {fused}}, i % SETS);
    assert_same_bytes(&fused, &apart);

    execute((cv_call){{CV_OP_MAP, .map = gradient}, .in = {u, dy}, .out = {apart}}, i % SETS);
    execute((cv_call){{CV_OP_CROSS_MOMENTS, .lines = lines}, .in = {x, apart, c[0]}, .out = {sums[0]}}, i % SETS);
    execute(
        (cv_call){{CV_OP_ACTIVATE_GRAD, .activation = {lines, gradient}}, .in = {x, c[0], dy}, .out = {fused, sums[1]}},
        i % SETS);
    assert_same_bytes(&fused, &apart);
    assert_same_bytes(&sums[1], &sums[0]);

    execute((cv_call){{CV_OP_AFFINE, .lines = lines}, .in = {dy, c[1], u}, .out = {apart}}, i % SETS);
    execute((cv_call){{CV_OP_AFFINE_PAIR, .lines = lines}, .in = {dy, c[1], x, c[0]}, .out = {fused}}, i % SETS);
    assert_same_bytes(&fused, &apart);
}

TEST_EACH(whitening_is_the_symmetric_inverse_root, 10)
{
    double a = draw_normal(), b = draw_normal(), c = draw_normal(), d = draw_normal(), eps = 0.01;
    cv_statistics v = {0, {0, 0}, a * a + b * b, a * c + b * d, c * c + d * d};
    cv_matrix root = cv_root_of(v, eps).inverse, padded = {{{v.rr + eps, v.ri}, {v.ri, v.ii + eps}}};
    cv_matrix identity = cv_matrix_product(root, cv_matrix_product(padded, root));
    for (int k = 0; k < 4; k++) assert_near(identity.at[k / 2][k % 2], k / 2 == k % 2, 1e-12);
    ck_assert(root.at[0][1] == root.at[1][0] && root.at[0][0] > 0 && root.at[1][1] > 0);
}

TEST(the_exponential_is_good_to_a_few_ulps_over_its_whole_range)
{
    for (int k = -8600; k < 8800; k += 7) {
        float x = (float)k / 100, small = -fabsf(x) * 1e-6f;
        assert_near(cv_exp(x) / exp((double)x), 1, 3e-7);
        assert_near(cv_expm1(small) / expm1((double)small), 1, 3e-7);
    }
    ck_assert(cv_exp(-1e30f) == 0 && isinf(cv_exp(1e30f)) && isnan(cv_exp(NAN)));
    ck_assert(cv_sigmoid(-1e30f, 0).value == 0 && cv_tanh(1e30f, 0).value == 1 && cv_gelu(-1e10f, 0).value == 0);
}

TEST_EACH(batched_products_match, 8 * SETS)
{
    bool is_adjoint = i & 2, is_shared = i & 4;
    int64_t m = draw_between(1, 14), n = draw_between(1, 40), k = draw_between(1, 20), count = 2;
    cv_operand a = noise(i % 2, is_shared ? CV_SHARED : CV_ROWS, (is_shared ? 1 : count) * m * k),
               b = noise(i % 2, CV_ROWS, count * k * n), c = noise(i % 2, CV_ROWS, count * m * n);
    double complex *want = zeros_like(&c);
    for (int64_t e = 0; e < size_of(&c); e++)
        for (int64_t t = 0, which = e / (m * n), row = e / n % m, start = is_shared ? 0 : which * m * k; t < k; t++)
            want[e] += (is_adjoint ? conj(at(&a, start + t * m + row)) : at(&a, start + row * k + t)) *
                       at(&b, (which * k + t) * n + e % n);
    execute((cv_call){{CV_OP_MATMUL,
                       .gemm = {m, n, k, .transpose_a = is_adjoint, .conjugate_a = is_adjoint, .count = count}},
                      .in = {a, b},
                      .out = {c}},
            i / 8);
    assert_matches(&c, want, 3e-6);
}

TEST_EACH(mixing_and_its_gradients_match, SETS)
{
    const int64_t ins = 7, outs = 3, modes = 13;
    cv_operand x = noise(CV_C64, CV_ROWS, ins * modes), dx = noise(CV_C64, CV_ROWS, ins * modes),
               y = noise(CV_C64, CV_ROWS, outs * modes), dy = noise(CV_C64, CV_ROWS, outs * modes);
    cv_operand w = noise(CV_C64, CV_SHARED, ins * outs * modes), dw = noise(CV_C64, CV_PARTIAL, ins * outs * modes);
    double complex *want_y = zeros_like(&y), *want_dx = zeros_like(&dx), *want_dw = zeros_like(&dw);
    for (int64_t row = 0; row < ROWS; row++)
        for (int64_t e = 0; e < size_of(&w); e++) {
            int64_t from = (row * ins + e / (outs * modes)) * modes + e % modes,
                    to = row * outs * modes + e % (outs * modes);
            want_y[to] += at(&x, from) * at(&w, e);
            want_dx[from] += at(&dy, to) * conj(at(&w, e));
            want_dw[e] += at(&dy, to) * conj(at(&x, from));
        }
    execute((cv_call){{CV_OP_MIX, .gemm = {1, outs, ins, .count = modes}}, .in = {x, w}, .out = {y}}, i);
    execute((cv_call){{CV_OP_MIX, .gemm = {1, ins, outs, .transpose_b = true, .conjugate_b = true, .count = modes}},
                      .in = {dy, w},
                      .out = {dx}},
            i);
    execute((cv_call){{CV_OP_MIX, .gemm = {ins, outs, 1, .transpose_a = true, .conjugate_a = true, .count = modes}},
                      .in = {x, dy},
                      .out = {dw}},
            i);
    assert_matches(&y, want_y, 3e-6);
    assert_matches(&dx, want_dx, 3e-6);
    assert_matches(&dw, want_dw, 3e-6);
}
