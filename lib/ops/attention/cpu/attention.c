/* The fast path of attention. The lanes of vectors are queries, of which a chunk is worked on at a time. So its scores
 * have a row for each key, and no sum runs across lanes. */
#include "device/cpu/long_sum.h"
#include "device/cpu/share.h"
#include "device/cpu/simd/multiply.h"
#include "device/cpu/simd/transpose.h"
#include "ops/attention/formulas.h"

#include <string.h>

enum { CHUNK = CV_ATTENTION_CHUNK };

/* A number for each query of a chunk. */
typedef float by_query[CHUNK];

/* Some tokens of one head. */
typedef struct {
    int64_t first, count;
} tokens;

static tokens chunk_from(const cv_attention *op, int64_t first)
{
    return (tokens){.first = first, .count = cv_min(CHUNK, op->tokens - first)};
}

static int64_t lanes_of(tokens queries)
{
    return cv_round_up(queries.count, CV_LANES);
}

static void scale_columns(by_query *rows, int64_t count, tokens queries, float scale)
{
    for (int64_t row = 0; row < count; row++)
        for (int64_t i = 0; i < lanes_of(queries); i += CV_LANES)
            cv_store(rows[row] + i, cv_load(rows[row] + i) * scale);
}

/* From a row for each query to a row for each feature, and back. */

static void load_transposed(const cv_attention *op, const float *from, int64_t stride, tokens queries, by_query *to)
{
    if (queries.count < CHUNK)
        memset(to, 0, op->width * sizeof(by_query));
    const cv_transposition shape = {1, queries.count, op->width, stride, CHUNK};
    CV_FOR_ISA(cv_transpose)(&shape, from + queries.first * stride, *to);
}

static void store_transposed(const cv_attention *op, by_query *from, tokens queries, float *to, int64_t stride)
{
    const cv_transposition shape = {1, op->width, queries.count, CHUNK, stride};
    CV_FOR_ISA(cv_transpose)(&shape, *from, to + queries.first * stride);
}

/* Products. `of_keys` is k or v, which are read where they lie. */

/* to[key][query] = <of_keys[key], features[query]> */
static void dot_products(const cv_attention *op, const float *of_keys, int64_t stride, tokens keys, by_query *features,
                         tokens queries, by_query *to)
{
    const cv_product product = {
        .rows = keys.count,
        .columns = queries.count,
        .walk = {.depth = op->width, .left_row = stride, .left_term = 1, .right_vector = CV_LANES, .right_term = CHUNK},
        .result_row = CHUNK,
        .result_vector = CV_LANES,
    };
    CV_FOR_ISA(cv_multiply)(&product, of_keys + keys.first * stride, *features, *to);
}

/* to[feature][query] += the sum over a chunk of keys of of_keys[key][feature] factors[key][query] */
static void blend_keys(const cv_attention *op, const float *of_keys, int64_t stride, tokens keys, by_query *factors,
                       tokens queries, by_query *to)
{
    const cv_product product = {
        .rows = op->width,
        .columns = queries.count,
        .walk =
            {.depth = keys.count, .left_row = 1, .left_term = stride, .right_vector = CV_LANES, .right_term = CHUNK},
        .result_row = CHUNK,
        .result_vector = CV_LANES,
        .mode = keys.first == 0 ? CV_OVERWRITE : CV_ADD,
    };
    CV_FOR_ISA(cv_multiply)(&product, of_keys + keys.first * stride, *factors, *to);
}

/* Forward. The scratch has the queries, their results, and their scores with all the keys. */

static void find_largest(by_query *restrict scores, int64_t keys, int64_t lanes, float *restrict largest)
{
    for (int64_t i = 0; i < lanes; i++)
        largest[i] = -INFINITY;
    for (int64_t key = 0; key < keys; key++) {
#pragma omp simd
        for (int64_t i = 0; i < lanes; i++)
            largest[i] = cv_larger_score(scores[key][i], largest[i]);
    }
}

static void turn_into_strengths(by_query *restrict scores, tokens keys, int64_t lanes, const float *restrict largest,
                                float *restrict totals)
{
    by_query sums = {0};
    for (int64_t key = 0; key < keys.count; key++) {
#pragma omp simd
        for (int64_t i = 0; i < lanes; i++) {
            scores[key][i] = cv_strength(scores[key][i], largest[i]);
            sums[i] += scores[key][i];
        }
    }
    for (int64_t i = 0; i < lanes; i++)
        totals[i] += sums[i];
}

static void attend(const cv_attention *op, const cv_head *h, tokens queries, by_query *scratch)
{
    const int64_t lanes = lanes_of(queries);
    by_query *q = scratch;
    by_query *o = q + op->width;
    by_query *scores = o + op->width;

    load_transposed(op, h->q, h->stride, queries, q);
    scale_columns(q, op->width, queries, op->scale);
    dot_products(op, h->k, h->stride, (tokens){0, op->tokens}, q, queries, scores);

    by_query largest;
    by_query sums = {0};
    find_largest(scores, op->tokens, lanes, largest);
    for (int64_t first = 0; first < op->tokens; first += CHUNK) {
        turn_into_strengths(scores + first, chunk_from(op, first), lanes, largest, sums);
        blend_keys(op, h->v, h->stride, chunk_from(op, first), scores + first, queries, o);
    }

    for (int64_t i = 0; i < lanes; i += CV_LANES) {
        const cv_vec inverse_sum = 1 / cv_load(sums + i);
        for (int64_t d = 0; d < op->width; d++)
            cv_store(o[d] + i, cv_load(o[d] + i) * inverse_sum);
        cv_store_up_to(h->largest + queries.first + i, cv_load(largest + i), queries.count - i);
        cv_store_up_to(h->inverse_sum + queries.first + i, inverse_sum, queries.count - i);
    }
    store_transposed(op, o, queries, h->o, h->o_stride);
}

static void attend_chunks(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const cv_attention *op = context;
    const int64_t chunks = cv_ceil_div(op->tokens, CHUNK);
    for (int64_t item = begin; item < end; item++) {
        const cv_head head = cv_head_at(op, item / chunks, tile->in[0], tile->out[0], tile->out[1]);
        attend(op, &head, chunk_from(op, item % chunks * CHUNK), tile->scratch);
    }
}

static int64_t work_of_a_query(const cv_attention *op)
{
    return op->tokens * (2 + 2 * op->width / CV_PRODUCTS_FOR_A_FLOAT);
}

static bool plan_forward(cv_planned_call *planned, cv_error *err)
{
    const cv_attention *op = planned->call->attributes;
    planned->scratch_bytes = (2 * op->width + op->tokens) * sizeof(by_query);
    return true;
}

static void run_forward(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_attention *op = planned->call->attributes;
    const int64_t chunks = tile->rows * op->heads * cv_ceil_div(op->tokens, CHUNK);
    cv_share(tile, chunks, cv_min(CHUNK, op->tokens) * work_of_a_query(op), attend_chunks, op);
}

/* Backward. The gradients of a head's keys and values are a long sum over its queries, with a padded row for each key
 * and then one for each value. */

typedef struct {
    const cv_attention *op;
    int64_t row;
} sample;

static int64_t padded_width(const cv_attention *op)
{
    return cv_round_up(op->width, CV_LANES);
}

static cv_head head_of(const sample *s, const cv_tile *tile, int64_t head)
{
    const float *const in[] = {tile->in[0], tile->in[1], tile->in[2], tile->in[3]};
    return cv_head_with_gradients(s->op, s->row * s->op->heads + head, in, tile->out[0]);
}

static void copy_rows(const cv_attention *op, const float *from, int64_t stride, tokens queries, float scale, float *to)
{
    for (int64_t i = 0; i < queries.count; i++)
        for (int64_t d = 0; d < op->width; d += CV_LANES)
            cv_store(to + i * padded_width(op) + d,
                     scale * cv_load_up_to(from + (queries.first + i) * stride + d, op->width - d));
}

/* to[key] = the sum over the queries of factors[key][query] rows[query] */
static void blend_queries(const cv_attention *op, by_query *factors, tokens keys, const float *rows, tokens queries,
                          float *to)
{
    const int64_t row = padded_width(op);
    const cv_product product = {
        .rows = keys.count,
        .columns = op->width,
        .walk =
            {.depth = queries.count, .left_row = CHUNK, .left_term = 1, .right_vector = CV_LANES, .right_term = row},
        .result_row = row,
        .result_vector = CV_LANES,
    };
    CV_FOR_ISA(cv_multiply)(&product, *factors, rows, to + keys.first * row);
}

typedef struct {
    by_query largest, inverse_sum, along_o;
} query_numbers;

static void find_query_numbers(const cv_attention *op, const cv_head *h, tokens queries, by_query *o, by_query *d_o,
                               query_numbers *found)
{
    for (int64_t i = 0; i < queries.count; i += CV_LANES) {
        cv_vec along_o = cv_splat(0);
        for (int64_t d = 0; d < op->width; d++)
            along_o = cv_fma(cv_load(d_o[d] + i), cv_load(o[d] + i), along_o);

        cv_store(found->along_o + i, along_o);
        cv_store(found->largest + i, cv_load_up_to(h->largest + queries.first + i, queries.count - i));
        cv_store(found->inverse_sum + i, cv_load_up_to(h->inverse_sum + queries.first + i, queries.count - i));
    }
}

/* Scores become shares, and the gradients of those the gradients of the scores. */
static void pair_up(const query_numbers *restrict of, int64_t keys, int64_t lanes, by_query *restrict shares,
                    by_query *restrict gradients)
{
    for (int64_t key = 0; key < keys; key++) {
#pragma omp simd
        for (int64_t i = 0; i < lanes; i++) {
            cv_token_pair pair =
                cv_token_pair_of(shares[key][i], of->largest[i], of->inverse_sum[i], gradients[key][i], of->along_o[i]);
            shares[key][i] = pair.share;
            gradients[key][i] = pair.score_gradient;
        }
    }
}

static void attend_grad(const void *context, const cv_tile *tile, const cv_terms *terms)
{
    const sample *s = context;
    const cv_attention *op = s->op;
    const cv_head h = head_of(s, tile, terms->band);
    const tokens queries = chunk_from(op, terms->begin);
    float *dk = terms->chain;
    float *dv = dk + op->tokens * padded_width(op);

    by_query *shares = tile->scratch;
    by_query *gradients = shares + CHUNK;
    by_query *q = gradients + CHUNK;
    by_query *d_o = q + op->width;
    by_query *dq = d_o + op->width;
    float *q_rows = *(dq + op->width);
    float *d_o_rows = q_rows + CHUNK * padded_width(op);

    load_transposed(op, h.q, h.stride, queries, q);
    scale_columns(q, op->width, queries, op->scale);
    load_transposed(op, h.d_o, h.o_stride, queries, d_o);
    copy_rows(op, h.q, h.stride, queries, op->scale, q_rows);
    copy_rows(op, h.d_o, h.o_stride, queries, 1, d_o_rows);

    /* dq has the result until it is needed. */
    query_numbers numbers = {0};
    load_transposed(op, h.o, h.o_stride, queries, dq);
    find_query_numbers(op, &h, queries, dq, d_o, &numbers);

    for (int64_t first = 0; first < op->tokens; first += CHUNK) {
        const tokens keys = chunk_from(op, first);
        dot_products(op, h.k, h.stride, keys, q, queries, shares);
        dot_products(op, h.v, h.stride, keys, d_o, queries, gradients);
        pair_up(&numbers, keys.count, lanes_of(queries), shares, gradients);

        blend_queries(op, shares, keys, d_o_rows, queries, dv);
        blend_queries(op, gradients, keys, q_rows, queries, dk);
        blend_keys(op, h.k, h.stride, keys, gradients, queries, dq);
    }

    scale_columns(dq, op->width, queries, op->scale);
    store_transposed(op, dq, queries, h.dq, h.stride);
}

static cv_long_sum sum_over_queries(const cv_attention *op)
{
    return (cv_long_sum){
        .chunking = {.terms = op->tokens, .size = CHUNK},
        .bands = op->heads,
        .dtype = CV_F32,
        .chain_bytes = 2 * op->tokens * padded_width(op) * sizeof(float),
        .work = 2 * work_of_a_query(op),
        .extend = attend_grad,
    };
}

static void store_totals(const void *context, const cv_tile *tile, int64_t begin, int64_t end)
{
    const sample *s = context;
    const cv_attention *op = s->op;
    const cv_long_sum sum = sum_over_queries(op);

    for (int64_t head = begin; head < end; head++) {
        const cv_head h = head_of(s, tile, head);
        const float *dk = cv_long_sum_total(&sum, tile, head);
        const float *dv = dk + op->tokens * padded_width(op);
        for (int64_t key = 0; key < op->tokens; key++) {
            memcpy(h.dk + key * h.stride, dk + key * padded_width(op), op->width * sizeof(float));
            memcpy(h.dv + key * h.stride, dv + key * padded_width(op), op->width * sizeof(float));
        }
    }
}

static bool plan_backward(cv_planned_call *planned, cv_error *err)
{
    const cv_attention *op = planned->call->attributes;
    const cv_long_sum sum = sum_over_queries(op);
    planned->scratch_bytes = (2L * CHUNK + 3 * op->width + 2 * padded_width(op)) * sizeof(by_query);
    cv_long_sum_plan(&sum, planned);
    return true;
}

static void run_backward(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_attention *op = planned->call->attributes;
    const cv_long_sum sum = sum_over_queries(op);

    for (sample s = {.op = op}; s.row < tile->rows; s.row++) {
        cv_long_sum_of_a_sample(&sum, tile, &s);
        cv_share(tile, op->heads, 4 * op->tokens * op->width, store_totals, &s);
    }
}

const cv_kernel CV_FOR_ISA(cv_attention_kernel) = {.plan = plan_forward, .run = run_forward};
const cv_kernel CV_FOR_ISA(cv_attention_grad_kernel) = {.plan = plan_backward, .run = run_backward};
