#include "ops/conv/cpu/weights.h"
#include "device/cpu/simd/transpose.h"
#include "ops/conv/cpu/factors.h"

#include <string.h>

enum { TAPS_IN_A_BLOCK = 128 }; /* of all its inputs together, so that it stays in the first cache */

int64_t CV_FOR_ISA(cv_block_inputs)(const cv_conv_pass *pass)
{
    return cv_min(pass->inputs, cv_max(1, TAPS_IN_A_BLOCK / pass->taps));
}

size_t CV_FOR_ISA(cv_block_bytes)(const cv_conv_pass *pass)
{
    return CV_FOR_ISA(cv_block_inputs)(pass) * pass->taps * pass->parts * sizeof(cv_vec);
}

static int64_t blocks_of_inputs(const cv_conv_pass *pass)
{
    return cv_ceil_div(pass->inputs, CV_FOR_ISA(cv_block_inputs)(pass));
}

int64_t CV_FOR_ISA(cv_block_count)(const cv_conv_pass *pass)
{
    return pass->window.groups * cv_ceil_div(pass->outputs, CV_LANES) * blocks_of_inputs(pass);
}

cv_weight_block CV_FOR_ISA(cv_block_at)(const cv_conv_pass *pass, int64_t index)
{
    const int64_t most_inputs = CV_FOR_ISA(cv_block_inputs)(pass);
    const int64_t vectors = cv_ceil_div(pass->outputs, CV_LANES);
    const int64_t vector = index / blocks_of_inputs(pass);

    cv_weight_block block = {.group = vector / vectors, .first_output = vector % vectors * CV_LANES};
    block.first_input = index % blocks_of_inputs(pass) * most_inputs;
    block.inputs = cv_min(most_inputs, pass->inputs - block.first_input);
    return block;
}

/* In the weight, a block is matrices with a row for each output. The forward pass has one, with the taps of all the
 * inputs, and the adjoint pass has one for each input. */
typedef struct {
    int64_t count;
    int64_t start, stride; /* in the weight, in floats */
    cv_transposition shape;
} matrices;

static matrices matrices_of(const cv_conv_pass *pass, cv_weight_block block)
{
    const int64_t start = cv_conv_taps_at(pass, block.group, block.first_input, block.first_output);
    const int64_t count = pass->is_adjoint ? block.inputs : 1;
    const cv_transposition shape = {
        .parts = pass->parts,
        .rows = cv_min(CV_LANES, pass->outputs - block.first_output),
        .columns = block.inputs * pass->taps / count,
        .from_row = cv_conv_taps_at(pass, 0, 0, 1) * pass->parts,
        .to_row = CV_LANES * pass->parts,
    };
    return (matrices){count, start * pass->parts, cv_conv_taps_at(pass, 0, 1, 0) * pass->parts, shape};
}

void CV_FOR_ISA(cv_load_block)(const cv_conv_pass *pass, const float *weight, cv_weight_block block, float *taps)
{
    const matrices m = matrices_of(pass, block);
    const int64_t matrix_floats = m.shape.columns * m.shape.to_row;
    if (m.shape.rows < CV_LANES)
        memset(taps, 0, m.count * matrix_floats * sizeof(float));

    for (int64_t i = 0; i < m.count; i++)
        CV_FOR_ISA(cv_transpose)(&m.shape, weight + m.start + i * m.stride, taps + i * matrix_floats);
}

void CV_FOR_ISA(cv_store_block)(const cv_conv_pass *pass, const float *taps, cv_weight_block block, float *weight)
{
    const matrices m = matrices_of(pass, block);
    const cv_transposition back = {
        .parts = pass->parts,
        .rows = m.shape.columns,
        .columns = m.shape.rows,
        .from_row = m.shape.to_row,
        .to_row = m.shape.from_row,
    };
    for (int64_t i = 0; i < m.count; i++)
        CV_FOR_ISA(cv_transpose)(&back, taps + i * back.rows * back.from_row, weight + m.start + i * m.stride);
}

/* With four products, CV_LANES numbers are two vectors wide, and two rows high. */
CV_INLINE void pack_term(cv_right_factor factor, bool conjugates, int64_t outputs, const float *from, float *to)
{
    if (factor.form == CV_REAL_PRODUCT) {
        cv_store(to, cv_load(from));
    } else if (factor.form == CV_THREE_PRODUCTS) {
        cv_cvec z = cv_load_complex(from, CV_LANES);
        cv_3m_store_right(to, factor.plane_stride, conjugates ? cv_cvec_conj(z) : z);
    } else {
        for (int64_t half = 0; half < 2 && half * CV_LANES < 2 * outputs; half++) {
            cv_vec pairs = cv_load(from + half * CV_LANES) * cv_pairs(1, conjugates ? -1 : 1);
            cv_store(to + half * factor.vector_stride, pairs);
            cv_store(to + half * factor.vector_stride + CV_LANES, cv_swap(pairs) * cv_pairs(-1, 1));
        }
    }
}

void CV_FOR_ISA(cv_pack_block)(const cv_conv_pass *pass, const float *weight, cv_weight_block block,
                               const cv_right_factor *factor, float *to, void *scratch)
{
    const int64_t term_floats = cv_form_width(factor->form) * CV_LANES;
    const int64_t tap_floats = pass->parts * CV_LANES;
    const int64_t input_floats = pass->taps * tap_floats;
    const int64_t outputs = pass->outputs - block.first_output;
    const bool conjugates = pass->is_adjoint;

    float *taps = scratch;
    CV_FOR_ISA(cv_load_block)(pass, weight, block, taps);

    for (int64_t tap = 0; tap < pass->taps; tap++) {
        const int64_t first_term = factor->first_terms[tap];
        for (int64_t i = 0; first_term >= 0 && i < block.inputs; i++)
            pack_term(*factor, conjugates, outputs, taps + tap * tap_floats + i * input_floats,
                      to + (first_term + i) * term_floats);
    }
}
