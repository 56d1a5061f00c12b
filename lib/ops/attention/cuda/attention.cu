/* Attention, in the order of ops/attention/formulas.h. A block has 32 tokens of one head as its *own*, and meets the
 * *others* a chunk at a time. The scores of those pairs exist only in the block, and are made again when needed.
 *
 * The own tokens are queries, except in the blocks that find the gradients of keys and values. */
#include "device/cuda/kernels/launch.cuh"
#include "ops/attention/formulas.h"

enum {
    OWN = 32,
    OTHERS = CV_ATTENTION_CHUNK,
    PIECE = 32,  /* of a head's width, that is in shared memory at a time */
    PADDING = 4, /* floats, which spread a tile's lines over the banks */

    /* A thread has so many pairs of tokens, and so many features of one own token. */
    PAIR_OWN = 2,
    PAIR_OTHERS = 4,
    FEATURES = 4,
};
static_assert(OWN * OTHERS == CV_THREADS * PAIR_OWN * PAIR_OTHERS && OWN * PIECE == CV_THREADS * FEATURES);

typedef cv_args_with<cv_attention> attention_args;

typedef struct {
    int first, count;
} token_range;

/* An operand's rows for some tokens, each times `scale`. */
typedef struct {
    const float *data;
    int stride, count;
    float scale;
} token_rows;

CV_DEVICE token_rows rows_of(const float *operand, int64_t stride, token_range tokens, float scale)
{
    return {operand + tokens.first * stride, (int)stride, tokens.count, scale};
}

CV_DEVICE token_range tokens_from(const attention_args &a, int first, int most)
{
    return {first, cv_least(most, (int)a.op.tokens - first)};
}

/* Pairs of tokens */

typedef struct {
    float of[PAIR_OWN][PAIR_OTHERS];
} pair_numbers;

/* A number for each pair, by other token. */
typedef float pair_tile[OTHERS][OWN + 1];

CV_DEVICE int first_own(void)
{
    return cv_thread() % (OWN / PAIR_OWN) * PAIR_OWN;
}

CV_DEVICE int first_other(void)
{
    return cv_thread() / (OWN / PAIR_OWN) * PAIR_OTHERS;
}

template <int tokens>
CV_DEVICE void fetch_by_feature(token_rows rows, int begin, int width, float (*tile)[tokens + PADDING])
{
    CV_EACH_IN_BLOCK (i, tokens * PIECE) {
        const int token = i / PIECE;
        const int feature = begin + i % PIECE;
        tile[i % PIECE][token] =
            token < rows.count && feature < width ? rows.scale * rows.data[token * rows.stride + feature] : 0;
    }
}

CV_DEVICE pair_numbers dot_products(token_rows own, token_rows others, int width)
{
    alignas(16) __shared__ float of_own[PIECE][OWN + PADDING];
    alignas(16) __shared__ float of_others[PIECE][OTHERS + PADDING];
    pair_numbers dots = {};

    for (int begin = 0; begin < width; begin += PIECE) {
        __syncthreads(); /* the last piece is multiplied */
        fetch_by_feature<OWN>(own, begin, width, of_own);
        fetch_by_feature<OTHERS>(others, begin, width, of_others);
        __syncthreads(); /* this piece is fetched */

        for (int feature = 0; feature < cv_least(PIECE, width - begin); feature++) {
            const auto left = cv_load_floats<PAIR_OWN>(&of_own[feature][first_own()]);
            const auto right = cv_load_floats<PAIR_OTHERS>(&of_others[feature][first_other()]);
            for (int i = 0; i < PAIR_OWN; i++)
                for (int j = 0; j < PAIR_OTHERS; j++)
                    dots.of[i][j] = fmaf(left.at[i], right.at[j], dots.of[i][j]);
        }
    }
    return dots;
}

/* Sums over the others */

/* Where such sums go. */
typedef struct {
    float *data;
    int stride, count;
    bool is_first_chunk, is_last_chunk;
} token_totals;

CV_DEVICE token_totals totals_of(const attention_args &a, float *operand, int64_t stride, token_range own,
                                 token_range others)
{
    return {
        .data = operand + own.first * stride,
        .stride = (int)stride,
        .count = own.count,
        .is_first_chunk = others.first == 0,
        .is_last_chunk = others.first + others.count == a.op.tokens,
    };
}

/* The own token whose totals a thread has. */
CV_DEVICE int blended_token(void)
{
    return cv_thread() / (PIECE / FEATURES);
}

/* Adds one chunk's sum of factors times rows to the totals. After the last, they are multiplied by `last_factor`. */
CV_DEVICE void blend(const pair_tile &factors, token_rows rows, int width, token_totals totals, float last_factor)
{
    alignas(16) __shared__ float of_rows[OTHERS][PIECE];
    const int own = blended_token();
    const int within = cv_thread() % (PIECE / FEATURES) * FEATURES;

    for (int begin = 0; begin < width; begin += PIECE) {
        __syncthreads(); /* the last piece is blended */
        CV_EACH_IN_BLOCK (i, rows.count * PIECE)
            if (begin + i % PIECE < width)
                of_rows[i / PIECE][i % PIECE] = rows.scale * rows.data[i / PIECE * rows.stride + begin + i % PIECE];
        __syncthreads(); /* this piece and the factors are there */
        if (own >= totals.count || begin + within >= width)
            continue;

        float chains[FEATURES] = {0};
        for (int other = 0; other < rows.count; other++) {
            const auto row = cv_load_floats<FEATURES>(&of_rows[other][within]);
            for (int i = 0; i < FEATURES; i++)
                chains[i] = fmaf(factors[other][own], row.at[i], chains[i]);
        }

        float *total = totals.data + own * totals.stride + begin + within;
        CV_UNROLL
        for (int i = 0; i < FEATURES; i++) {
            if (begin + within + i == width)
                break;
            const float sum = totals.is_first_chunk ? chains[i] : total[i] + chains[i];
            total[i] = totals.is_last_chunk ? sum * last_factor : sum;
        }
    }
}

/* Forward. Each of the threads that blend for a query keeps that query's largest score, and its sum of strengths. */

CV_DEVICE void find_scores(const attention_args &a, const cv_head &h, token_range queries, token_range keys,
                           pair_tile &scores)
{
    const pair_numbers dots =
        dot_products(rows_of(h.q, h.stride, queries, a.op.scale), rows_of(h.k, h.stride, keys, 1), (int)a.op.width);
    for (int i = 0; i < PAIR_OWN; i++)
        for (int j = 0; j < PAIR_OTHERS; j++)
            scores[first_other() + j][first_own() + i] = dots.of[i][j];
    __syncthreads(); /* the scores are written */
}

CV_DEVICE void attend(const attention_args &a, const cv_head &h, token_range queries)
{
    __shared__ pair_tile scores;
    const int own = blended_token();
    const int helper = cv_thread() % (PIECE / FEATURES);

    float largest = -INFINITY;
    for (int first = 0; first < a.op.tokens; first += OTHERS) {
        const token_range keys = tokens_from(a, first, OTHERS);
        find_scores(a, h, queries, keys, scores);
        for (int key = 0; key < keys.count; key++)
            largest = cv_larger_score(scores[key][own], largest);
    }

    float sum = CV_EMPTY_TOTAL;
    for (int first = 0; first < a.op.tokens; first += OTHERS) {
        const token_range keys = tokens_from(a, first, OTHERS);
        find_scores(a, h, queries, keys, scores);
        for (int key = helper; key < keys.count; key += PIECE / FEATURES)
            scores[key][own] = cv_strength(scores[key][own], largest);
        __syncthreads(); /* they are strengths now */

        float chain = 0;
        for (int key = 0; key < keys.count; key++)
            chain += scores[key][own];
        sum += chain;
        blend(scores, rows_of(h.v, h.stride, keys, 1), (int)a.op.width, totals_of(a, h.o, h.o_stride, queries, keys),
              1 / sum);
    }

    if (own < queries.count && helper == 0) {
        h.largest[queries.first + own] = largest;
        h.inverse_sum[queries.first + own] = 1 / sum;
    }
}

CV_DEVICE int blocks_of_a_head(const attention_args &a)
{
    return ((int)a.op.tokens + OWN - 1) / OWN;
}

CV_KERNEL void attention_kernel(const __grid_constant__ attention_args a)
{
    CV_EACH_BLOCK (index, cv_rows_here(a.rows) * (int)a.op.heads * blocks_of_a_head(a)) {
        const cv_head head = cv_head_at(&a.op, index / blocks_of_a_head(a), cv_floats_here(a.in[0]),
                                        cv_floats_here(a.out[0]), cv_floats_here(a.out[1]));
        attend(a, head, tokens_from(a, index % blocks_of_a_head(a) * OWN, OWN));
    }
}

/* Backward */

typedef struct {
    pair_tile shares, score_gradients;
    float largest[OTHERS], inverse_sum[OTHERS], along_o[OTHERS]; /* by query */
} pair_gradients;

CV_DEVICE void describe_queries(const attention_args &a, const cv_head &h, token_range queries, pair_gradients *pairs)
{
    __syncthreads(); /* the earlier queries are used */
    if (cv_thread() >= queries.count)
        return;

    const int query = queries.first + cv_thread();
    pairs->largest[threadIdx.x] = h.largest[query];
    pairs->inverse_sum[threadIdx.x] = h.inverse_sum[query];
    pairs->along_o[threadIdx.x] = cv_scaled_dot(1, h.d_o + query * h.o_stride, h.o + query * h.o_stride, a.op.width);
}

CV_DEVICE pair_numbers queries_dot_keys(token_rows of_queries, token_rows of_keys, bool owns_queries, int width)
{
    const token_rows own = owns_queries ? of_queries : of_keys;
    const token_rows others = owns_queries ? of_keys : of_queries;
    return dot_products(own, others, width);
}

CV_DEVICE void find_pairs(const attention_args &a, const cv_head &h, bool owns_queries, token_range queries,
                          token_range keys, pair_gradients *pairs)
{
    const int width = (int)a.op.width;
    const token_rows q = rows_of(h.q, h.stride, queries, a.op.scale);
    const token_rows k = rows_of(h.k, h.stride, keys, 1);
    const token_rows d_o = rows_of(h.d_o, h.o_stride, queries, 1);
    const token_rows v = rows_of(h.v, h.stride, keys, 1);
    const pair_numbers scores = queries_dot_keys(q, k, owns_queries, width);
    const pair_numbers share_gradients = queries_dot_keys(d_o, v, owns_queries, width);

    CV_UNROLL
    for (int n = 0; n < PAIR_OWN * PAIR_OTHERS; n++) {
        const int i = n / PAIR_OTHERS;
        const int j = n % PAIR_OTHERS;
        const int query = owns_queries ? first_own() + i : first_other() + j;
        if (query >= queries.count)
            continue;

        const cv_token_pair pair = cv_token_pair_of(scores.of[i][j], pairs->largest[query], pairs->inverse_sum[query],
                                                    share_gradients.of[i][j], pairs->along_o[query]);
        pairs->shares[first_other() + j][first_own() + i] = pair.share;
        pairs->score_gradients[first_other() + j][first_own() + i] = pair.score_gradient;
    }
}

CV_DEVICE void attend_backward(const attention_args &a, const cv_head &h, bool owns_queries, token_range own)
{
    __shared__ pair_gradients pairs;
    const int width = (int)a.op.width;

    for (int first = 0; first < a.op.tokens; first += OTHERS) {
        const token_range others = tokens_from(a, first, OTHERS);
        const token_range queries = owns_queries ? own : others;
        if (first == 0 || !owns_queries)
            describe_queries(a, h, queries, &pairs);
        find_pairs(a, h, owns_queries, queries, owns_queries ? others : own, &pairs);

        if (owns_queries) {
            blend(pairs.score_gradients, rows_of(h.k, h.stride, others, 1), width,
                  totals_of(a, h.dq, h.stride, own, others), a.op.scale);
        } else {
            blend(pairs.score_gradients, rows_of(h.q, h.stride, others, a.op.scale), width,
                  totals_of(a, h.dk, h.stride, own, others), 1);
            blend(pairs.shares, rows_of(h.d_o, h.o_stride, others, 1), width, totals_of(a, h.dv, h.stride, own, others),
                  1);
        }
    }
}

CV_KERNEL void attention_grad_kernel(const __grid_constant__ attention_args a)
{
    const float *const in[] = {cv_floats_here(a.in[0]), cv_floats_here(a.in[1]), cv_floats_here(a.in[2]),
                               cv_floats_here(a.in[3])};

    CV_EACH_BLOCK (index, 2 * cv_rows_here(a.rows) * (int)a.op.heads * blocks_of_a_head(a)) {
        const cv_head head =
            cv_head_with_gradients(&a.op, index / 2 / blocks_of_a_head(a), in, cv_floats_here(a.out[0]));
        attend_backward(a, head, index % 2 == 0, tokens_from(a, index / 2 % blocks_of_a_head(a) * OWN, OWN));
    }
}

template <auto kernel, int roles> static void launch(const cv_cuda_call *call)
{
    const cv_attention *op = cv_attributes_of<cv_attention>(call);
    cv_launch_call<kernel>(call->call->op->name, call,
                           roles * call->max_rows * op->heads * cv_ceil_div(op->tokens, OWN));
}

extern "C" const cv_cuda_launcher cv_attention_launcher = {.launch = launch<attention_kernel, 1>};
extern "C" const cv_cuda_launcher cv_attention_grad_launcher = {.launch = launch<attention_grad_kernel, 2>};
