/* The arithmetic of attention within one head of one sample, for any back end's compiler. All of it is real.
 *
 *   s[i, j] = <scale q[i], k[j]>        P[i, j] = exp(s[i, j] - m[i]) / l[i]        o[i] = sum over j of P[i, j] v[j]
 *
 * where m[i] is the largest score of query i, and l[i] makes its shares sum to 1. Only those two are kept. The backward
 * pass makes the shares again, and with dP[i, j] = <do[i], v[j]> the softmax gives
 *
 *   ds[i, j] = P[i, j] (dP[i, j] - sum over j of P[i, j] dP[i, j]) = P[i, j] (dP[i, j] - <do[i], o[i]>)
 *
 *   dq[i] = scale sum over j of ds[i, j] k[j]     dk[j] = sum over i of ds[i, j] scale q[i]     dv[j] = sum over i of
 * P[i, j] do[i]
 *
 * A dot product is one chain. A sum over tokens goes in chunks, each a chain from zero, which are added in order. */
#ifndef CV_OPS_ATTENTION_FORMULAS_H
#define CV_OPS_ATTENTION_FORMULAS_H

#include "math/elementary.h"

enum { CV_ATTENTION_CHUNK = 64 };

/* A token has the queries of all the heads, then their keys, and then their values. */
typedef struct {
    int64_t tokens, heads, width;
    float scale;
} cv_attention;

/* One head's operands, each at its first token. Those that a pass lacks are NULL. */
typedef struct {
    const float *q, *k, *v;
    float *o;
    float *largest, *inverse_sum; /* m and 1 / l, by token */
    const float *d_o;
    float *dq, *dk, *dv;
    int64_t stride, o_stride; /* from token to token: of q, k, v and their gradients; of o and its gradient */
} cv_head;

/* `index` counts the heads of all the samples. */
CV_FORMULA cv_head cv_head_at(const cv_attention *op, int index, const float *projected, float *o, float *kept)
{
    const int64_t features = op->heads * op->width;
    const int heads = (int)op->heads;
    const int64_t first_token = index / heads * op->tokens;
    const int64_t column = index % heads * op->width;

    cv_head head = {0};
    head.stride = 3 * features;
    head.o_stride = features;
    head.q = projected + first_token * head.stride + column;
    head.k = head.q + features;
    head.v = head.k + features;
    head.o = o + first_token * features + column;
    head.largest = kept + 2 * op->tokens * index;
    head.inverse_sum = head.largest + op->tokens;
    return head;
}

/* The same from the operands of attention_grad. It writes only the gradients. */
CV_FORMULA cv_head cv_head_with_gradients(const cv_attention *op, int index, const float *const in[4], float *gradient)
{
    cv_head head = cv_head_at(op, index, in[0], (float *)in[1], (float *)in[2]);
    head.d_o = in[3] + (head.o - in[1]);
    head.dq = gradient + (head.q - in[0]);
    head.dk = gradient + (head.k - in[0]);
    head.dv = gradient + (head.v - in[0]);
    return head;
}

/* A key 2^64 times as weak as the strongest counts for nothing, so its products do not become subnormal. */
CV_FORMULA float cv_strength(float score, float largest)
{
    const float least_exponent = -44;
    return score - largest < least_exponent ? 0.0f : cv_exp(score - largest);
}

CV_FORMULA float cv_larger_score(float score, float largest)
{
    return score > largest ? score : largest;
}

CV_FORMULA float cv_scaled_dot(float scale, const float *a, const float *b, int64_t width)
{
    float sum = 0;
    for (int64_t d = 0; d < width; d++)
        sum = fmaf(scale * a[d], b[d], sum);
    return sum;
}

CV_FORMULA float cv_score(const cv_attention *op, const cv_head *h, int64_t query, int64_t key)
{
    return cv_scaled_dot(op->scale, h->q + query * h->stride, h->k + key * h->stride, op->width);
}

/* total += factor (scale row), as the term of this token in a sum over all of them. */
CV_FORMULA void cv_add_token(const cv_attention *op, int64_t token, float factor, float scale, const float *row,
                             int64_t width, float *chain, float *total)
{
    const bool begins_chunk = token % CV_ATTENTION_CHUNK == 0;
    const bool ends_chunk = (token + 1) % CV_ATTENTION_CHUNK == 0 || token + 1 == op->tokens;

    for (int64_t d = 0; d < width; d++) {
        chain[d] = fmaf(factor, scale * row[d], begins_chunk ? 0.0f : chain[d]);
        if (ends_chunk)
            total[d] = token < CV_ATTENTION_CHUNK ? chain[d] : total[d] + chain[d];
    }
}

/* From here on, `chains` is scratch of twice the head's width. */

CV_FORMULA void cv_attend(const cv_attention *op, const cv_head *h, int64_t query, float *chains)
{
    float largest = -INFINITY;
    for (int64_t key = 0; key < op->tokens; key++)
        largest = cv_larger_score(cv_score(op, h, query, key), largest);

    const float one = 1;
    float sum = 0;
    float *o = h->o + query * h->o_stride;
    for (int64_t key = 0; key < op->tokens; key++) {
        float strength = cv_strength(cv_score(op, h, query, key), largest);
        cv_add_token(op, key, strength, 1, h->v + key * h->stride, op->width, chains, o);
        cv_add_token(op, key, strength, 1, &one, 1, chains + op->width, &sum);
    }

    h->largest[query] = largest;
    h->inverse_sum[query] = 1 / sum;
    for (int64_t d = 0; d < op->width; d++)
        o[d] *= h->inverse_sum[query];
}

typedef struct {
    float share, score_gradient;
} cv_token_pair;

/* `along_o` is <do, o>. */
CV_FORMULA cv_token_pair cv_token_pair_of(float score, float largest, float inverse_sum, float share_gradient,
                                          float along_o)
{
    float share = cv_strength(score, largest) * inverse_sum;
    cv_token_pair pair = {share, share * (share_gradient - along_o)};
    return pair;
}

CV_FORMULA cv_token_pair cv_token_pair_at(const cv_attention *op, const cv_head *h, int64_t query, int64_t key)
{
    const float *d_o = h->d_o + query * h->o_stride;
    float share_gradient = cv_scaled_dot(1, d_o, h->v + key * h->stride, op->width);
    float along_o = cv_scaled_dot(1, d_o, h->o + query * h->o_stride, op->width);
    return cv_token_pair_of(cv_score(op, h, query, key), h->largest[query], h->inverse_sum[query], share_gradient,
                            along_o);
}

/* Of the token's query, its key and its value. */
CV_FORMULA void cv_attend_grad(const cv_attention *op, const cv_head *h, int64_t token, float *chains)
{
    float *dq = h->dq + token * h->stride;
    for (int64_t key = 0; key < op->tokens; key++) {
        cv_token_pair pair = cv_token_pair_at(op, h, token, key);
        cv_add_token(op, key, pair.score_gradient, 1, h->k + key * h->stride, op->width, chains, dq);
    }
    for (int64_t d = 0; d < op->width; d++)
        dq[d] *= op->scale;

    float *dk = h->dk + token * h->stride;
    float *dv = h->dv + token * h->stride;
    for (int64_t query = 0; query < op->tokens; query++) {
        cv_token_pair pair = cv_token_pair_at(op, h, query, token);
        cv_add_token(op, query, pair.score_gradient, op->scale, h->q + query * h->stride, op->width, chains, dk);
        cv_add_token(op, query, pair.share, 1, h->d_o + query * h->o_stride, op->width, chains + op->width, dv);
    }
}

#endif
