/* What each primitive is. The graph records these and a back end runs them; neither knows of layers.
 *
 * The gradient of a complex value is dL/dRe + i dL/dIm. */
#ifndef CV_OPS_H
#define CV_OPS_H

#include "base/base.h"

typedef enum { CV_F32, CV_C64, CV_F64 } cv_dtype;

typedef enum {
    CV_SHARED,  /* one value, the same on every rank */
    CV_ROWS,    /* one for each sample of a slice, side by side */
    CV_PARTIAL, /* one for each slice: a sum over its samples that awaits the sum across slices */
} cv_scope;

/* `shape` is that of one sample, in PyTorch's order. Memory is dense, with axis 0 innermost if `channels_last`. */
typedef struct {
    cv_dtype dtype;
    cv_scope scope;
    bool channels_last;
    cv_shape shape;
} cv_type;

static inline size_t cv_dtype_size(cv_dtype dtype)
{
    return dtype == CV_F32 ? 4 : 8;
}
/* Real numbers in an element. */
static inline int cv_dtype_parts(cv_dtype dtype)
{
    return dtype == CV_C64 ? 2 : 1;
}
const char *cv_dtype_name(cv_dtype dtype);
/* Of one sample, for CV_ROWS. */
size_t cv_type_bytes(const cv_type *type);
void cv_type_strides(const cv_type *type, int64_t strides[CV_MAX_AXES]);

/* Elementwise functions: X(name, formula in formulas.h or activations.h, result, first input, second input). A type is
 * always real (R), always complex (C), whichever the call is made on (T), or absent (N). */
#define CV_MAPS(X)                                                 \
    X(CV_MAP_FILL, cv_formula_fill, T, N, N)                       \
    X(CV_MAP_IDENTITY, cv_formula_identity, T, T, N)               \
    X(CV_MAP_TO_COMPLEX, cv_formula_identity, C, R, N)             \
    X(CV_MAP_REAL, cv_formula_identity, R, C, N)                   \
    X(CV_MAP_TURN, cv_formula_turn, C, C, N)                       \
    X(CV_MAP_PLUS, cv_formula_plus, T, T, N)                       \
    X(CV_MAP_TIMES, cv_formula_times, T, T, N)                     \
    X(CV_MAP_ADD, cv_formula_add, T, T, T)                         \
    X(CV_MAP_SUB, cv_formula_sub, T, T, T)                         \
    X(CV_MAP_SCALE, cv_formula_scale, T, T, R)                     \
    X(CV_MAP_DOT, cv_formula_dot, R, T, T)                         \
    X(CV_MAP_EQUAL, cv_formula_equal, R, R, R)                     \
    X(CV_MAP_EXP, cv_formula_exp, R, R, N)                         \
    X(CV_MAP_ABS, cv_formula_abs, R, T, N)                         \
    X(CV_MAP_ABS2, cv_formula_abs2, R, T, N)                       \
    X(CV_MAP_SIGN, cv_formula_sign, T, T, N)                       \
    X(CV_MAP_SIGN_GRAD, cv_formula_sign_grad, T, T, T)             \
    X(CV_MAP_RELU, cv_formula_relu, T, T, N)                       \
    X(CV_MAP_RELU_GRAD, cv_formula_relu_grad, T, T, T)             \
    X(CV_MAP_CARDIOID, cv_formula_cardioid, T, T, N)               \
    X(CV_MAP_CARDIOID_GRAD, cv_formula_cardioid_grad, T, T, T)     \
    X(CV_MAP_MUL, cv_formula_mul, T, T, T)                         \
    X(CV_MAP_MUL_CONJ, cv_formula_mul_conj, T, T, T)               \
    X(CV_MAP_DIVIDE, cv_formula_divide, T, T, R)                   \
    X(CV_MAP_CONJ, cv_formula_conj, T, T, N)                       \
    X(CV_MAP_COMPLEX, cv_formula_complex, C, R, R)                 \
    X(CV_MAP_QUADRANT, cv_formula_quadrant, R, C, N)               \
    X(CV_MAP_ANGLE, cv_formula_angle, R, T, N)                     \
    X(CV_MAP_ANGLE_GRAD, cv_formula_angle_grad, T, T, R)           \
    X(CV_MAP_SQRT, cv_formula_sqrt, R, R, N)                       \
    X(CV_MAP_SQRT_GRAD, cv_formula_sqrt_grad, R, R, R)             \
    X(CV_MAP_LOG1P, cv_formula_log1p, R, R, N)                     \
    X(CV_MAP_SOFTPLUS, cv_formula_softplus, R, R, N)               \
    X(CV_MAP_LEAKY_RELU, cv_formula_leaky_relu, T, T, N)           \
    X(CV_MAP_LEAKY_RELU_GRAD, cv_formula_leaky_relu_grad, T, T, T) \
    X(CV_MAP_ELU, cv_formula_elu, T, T, N)                         \
    X(CV_MAP_ELU_GRAD, cv_formula_elu_grad, T, T, T)               \
    X(CV_MAP_GELU, cv_formula_gelu, T, T, N)                       \
    X(CV_MAP_GELU_GRAD, cv_formula_gelu_grad, T, T, T)             \
    X(CV_MAP_GELU_TANH, cv_formula_gelu_tanh, T, T, N)             \
    X(CV_MAP_GELU_TANH_GRAD, cv_formula_gelu_tanh_grad, T, T, T)   \
    X(CV_MAP_SILU, cv_formula_silu, T, T, N)                       \
    X(CV_MAP_SILU_GRAD, cv_formula_silu_grad, T, T, T)             \
    X(CV_MAP_SIGMOID, cv_formula_sigmoid, T, T, N)                 \
    X(CV_MAP_SIGMOID_GRAD, cv_formula_sigmoid_grad, T, T, T)       \
    X(CV_MAP_TANH, cv_formula_tanh, T, T, N)                       \
    X(CV_MAP_TANH_GRAD, cv_formula_tanh_grad, T, T, T)

/* The maps that can be fused with a batch norm, each with its _GRAD: X(name, first, value, gradient). With d =
 * first(z), they are value(z, d) and gradient(d, g). */
#define CV_ACTIVATIONS(X)                                                                        \
    X(CV_MAP_CARDIOID, cv_formula_direction, cv_cardioid_along, cv_cardioid_grad_along)          \
    X(CV_MAP_RELU, cv_formula_identity, cv_formula_relu, cv_formula_relu_grad)                   \
    X(CV_MAP_LEAKY_RELU, cv_formula_identity, cv_formula_leaky_relu, cv_formula_leaky_relu_grad) \
    X(CV_MAP_GELU, cv_formula_identity, cv_formula_gelu, cv_formula_gelu_grad)

#define CV_MAP_ENUM(name, formula, result, first, second) name,
typedef enum { CV_MAPS(CV_MAP_ENUM) CV_MAP_COUNT } cv_map_function;
typedef enum { CV_SLOT_N, CV_SLOT_R, CV_SLOT_C, CV_SLOT_T } cv_slot;
typedef struct {
    const char *name;
    cv_slot result, inputs[2];
} cv_map_signature;
extern const cv_map_signature cv_map_signatures[CV_MAP_COUNT];

static inline bool cv_slot_is_complex(cv_slot slot, bool call_is_complex)
{
    return slot == CV_SLOT_C || (slot == CV_SLOT_T && call_is_complex);
}

typedef struct {
    cv_map_function function;
    bool is_complex;
    float constant;
} cv_map;

/* Pairs each element of a dense sample with the element at offset + sum(index * stride) of another. Strides of 0
 * repeat elements; apart from them no element is reached twice. */
typedef struct {
    int ndim;
    int64_t size[CV_MAX_AXES], stride[CV_MAX_AXES], offset;
} cv_view;

/* C (m, n) = A (m, k) B (k, n) on dense matrices, each perhaps stored transposed.
 *
 * GEMM: the samples of a slice extend m when C is CV_ROWS (B is then shared), and k when C is CV_PARTIAL (A is then
 *       transposed, and B is not).
 * MIX: the same, but each element is a vector of `count` complex numbers, which are multiplied one by one.
 * MATMUL: a sample holds `count` matrices B, and as many A unless one is shared by all. B is as stored, and A as
 *       stored or its conjugate transpose. */
typedef struct {
    int64_t m, n, k;
    bool transpose_a, transpose_b, conjugate_a, conjugate_b;
    int64_t count;
} cv_gemm;

/* A sample as (outer, length, inner), with `inner` in floats and a length of `in` going to one of `out`. */
typedef struct {
    int64_t outer, in, out, inner;
    int64_t taps; /* in each row of a resampling table */
} cv_along;

/* A row of a resampling table ends early with an index of -1. */
typedef struct {
    int32_t index;
    float weight;
} cv_tap;

/* A sample as (pixels, groups, width), with `width` in floats. */
typedef struct {
    int64_t pixels, groups, width;
    double eps;
} cv_groups;

typedef enum {
    CV_DRAW_COIN,   /* 0 with the chance `constant`, else 1 */
    CV_DRAW_BELOW,  /* a whole number below `constant` */
    CV_DRAW_NORMAL, /* each float a standard normal */
    CV_DRAW_PHASE,  /* on the unit circle */
} cv_distribution;

typedef struct {
    cv_distribution distribution;
    double constant;
    uint64_t stream; /* tells apart the draws of one sample */
} cv_draw;

/* A window that slides over channels-last samples. With under three axes, the first entries are 1 (`pad`: 0).
 * `pad` is the padding in front of each axis; that behind follows from `out`. */
typedef struct {
    int ndim;
    int64_t groups, in_channels, out_channels;
    int64_t in[3], out[3], kernel[3], stride[3], dilation[3], pad[3];
} cv_window;

/* Unnormalised, over the axes whose bits are set in `axes`. */
typedef struct {
    unsigned axes;
    bool inverse;
} cv_fft;

/* The steps of normalisation that work on one channel at a time. They are defined in channels.h. */
typedef enum {
    CV_CHANNEL_STATISTICS,
    CV_CHANNEL_STATISTICS_GRAD,
    CV_CHANNEL_RUNNING_STATISTICS,
    CV_CHANNEL_TRACK,
    CV_CHANNEL_WHITEN,
    CV_CHANNEL_WHITEN_GRAD,
    CV_CHANNEL_TRANSPOSE,
    CV_CHANNEL_COUNT,
} cv_channel_function;
typedef struct {
    cv_channel_function function;
    int64_t channels;
    bool is_complex;
    double constant;
} cv_channel;

/* A channels-last sample as one line of floats for each pixel. */
typedef struct {
    int64_t lines, length;
} cv_lines;

typedef struct {
    cv_lines lines;
    cv_map map;
} cv_activation;

typedef enum {
    CV_OP_MAP,              /* out = f(a, b) on operands of one shape and layout */
    CV_OP_COPY,             /* out[i] = a[view(i)]; a shared `a` serves every sample */
    CV_OP_REDUCE,           /* its adjoint: out = 0, then out[view(i)] += a[i], summed in double */
    CV_OP_GEMM,             /* (A, B) */
    CV_OP_CONV,             /* (x, weight, bias if any): cross-correlation; the weight is in PyTorch's order */
    CV_OP_CONV_INPUT_GRAD,  /* (dy, weight) */
    CV_OP_CONV_WEIGHT_GRAD, /* (x, dy), partial */
    CV_OP_POOL,             /* (x): the mean over a window, padding included */
    CV_OP_POOL_GRAD,        /* (dy) */
    CV_OP_MAX_POOL,         /* (x): the first largest, by modulus if complex; a second output has its tap, as a float */
    CV_OP_MAX_POOL_GRAD,    /* (dy, taps) */
    CV_OP_MATMUL,           /* (A, B) */
    CV_OP_MIX,              /* (A, B) */
    CV_OP_RESAMPLE,         /* (x, table): out[i] = the sum of weight x[index] over row i of the table */
    CV_OP_SHIFT,            /* (x, amount): out[(i + amount) mod length] = x[i], with each sample's own amount */
    CV_OP_CONCAT,           /* (a, b): `in` is a's length, and `out` that of both */
    CV_OP_RANDOM,      /* (key): a function of the sample's eight bytes of key and the place in memory; see draws.h */
    CV_OP_STANDARDIZE, /* (x): whitens each group of each sample */
    CV_OP_STANDARDIZE_GRAD, /* (x, dy) */
    CV_OP_FFT,              /* (x) */
    CV_OP_LOG_SOFTMAX,      /* (x), along each line */
    CV_OP_ARGMAX,           /* (x): the first largest of each line, as a float */
    /* In the next three, j runs along a line, and j' is the other part of the same complex number. For real values
     * the terms in j' are absent. Results and coefficients are four lines long. */
    CV_OP_MOMENTS,       /* (x): the count, and the sums of x[j], x[j] x[j] and x[j] x[j']; partial, in double */
    CV_OP_CROSS_MOMENTS, /* (x, dy, coefficients): the same of dy[j], dy[j] u[j] and dy[j] u[j'] */
    CV_OP_AFFINE, /* (x, coefficients, addend if any): diagonal[j] u[j] + cross[j] u[j'] + shift[j], u = x - centre */
    CV_OP_CHANNEL,
    CV_OP_KERNEL_COUNT,
    /* Fused primitives, on complex values. Nothing records them, and only a back end that asks for them gets them. */
    CV_OP_ACTIVATE = CV_OP_KERNEL_COUNT, /* (x, coefficients): map(affine(x)) */
    CV_OP_ACTIVATE_GRAD, /* (x, coefficients, dy): map(affine(x), dy); a second output has its cross moments with x */
    CV_OP_AFFINE_PAIR,   /* (x, coefficients, x2, coefficients2): affine(x) + affine(x2) */
    CV_OP_CONV_GRADS,    /* (dy, weight, x): the gradients of the input and of the weight */
    CV_OP_FUSED_COUNT,
    /* The graph deals with the rest itself. */
    CV_OP_VIEW,       /* the same memory under another type */
    CV_OP_SUM_SLICES, /* partial to shared, in the fixed tree */
} cv_op_kind;

enum { CV_MAX_INPUTS = 4, CV_MAX_OUTPUTS = 3 };
enum { CV_COUNT_LINE, CV_SUM_LINE, CV_SQUARE_LINE, CV_PRODUCT_LINE };
enum { CV_CENTRE_LINE, CV_DIAGONAL_LINE, CV_CROSS_LINE, CV_SHIFT_LINE };

typedef struct {
    cv_op_kind kind;
    union {
        cv_map map;
        cv_view view;
        cv_gemm gemm;
        cv_window window;
        cv_fft fft;
        cv_lines lines;
        cv_activation activation;
        cv_channel channel;
        cv_along along;
        cv_groups groups;
        cv_draw draw;
    };
} cv_op;

/* A number for each thing that a back end must be able to do: each elementwise function, each per-channel step, and
 * each other kind of op that is not fused. */
enum { CV_PRIMITIVE_COUNT = CV_MAP_COUNT + CV_CHANNEL_COUNT + CV_OP_KERNEL_COUNT - 2 };
int cv_primitive_of(const cv_op *op);
cv_short_text cv_primitive_name(int primitive);

/* Floating-point operations for one sample, as the direct algorithm would do them. */
double cv_op_flops(const cv_op *op, const cv_type *result);

static inline int64_t cv_volume(const int64_t sizes[3])
{
    return sizes[0] * sizes[1] * sizes[2];
}

/* One optimiser step on one tensor; see update.h. */
typedef enum { CV_UPDATE_SGD, CV_UPDATE_ADAM, CV_UPDATE_RMSPROP } cv_update_rule;
enum { CV_MAX_SLOTS = 3 };
typedef struct {
    cv_update_rule rule;
    float divisor, clip;        /* the gradient is (sum / divisor) * clip */
    float weight_decay, shrink; /* added to the gradient, and multiplied into the weight */
    float rate;
    float keep, take, keep_square, take_square; /* running mean = keep * mean + take * new */
    float square_correction, eps;
    bool nesterov, amsgrad, shares_square, centered;
} cv_update;

/* A trained tensor's floats in the state, the gradients and each slot. */
typedef struct {
    int64_t offset, count; /* the count is even */
    bool is_complex;
    int64_t overflowed_at; /* the step whose update was not finite, or 0 */
} cv_span;

typedef enum { CV_STEP_FINE, CV_LOSS_NOT_FINITE, CV_GRADIENT_NOT_FINITE, CV_UPDATE_NOT_FINITE } cv_step_failure;
/* Kept on the device, so that a step needs no answer from it. After a failure, steps change nothing. */
typedef struct {
    double loss[2]; /* the sums of terms and of weights since the last step */
    float divisor, clip;
    cv_step_failure failure;
    int span; /* whose gradient is not finite */
    int64_t failed_step;
} cv_step_status;

/* All pointers are to the device's memory. Slots that the rule does not need are NULL. */
typedef struct {
    cv_update update; /* for complex weights, without the divisor and the clipping */
    double clip_limit;
    int64_t step, longest_span;
    float *weights, *gradients, *slots[CV_MAX_SLOTS];
    cv_span *spans;
    int span_count;
    cv_step_status *status;
} cv_step_job;

#endif
