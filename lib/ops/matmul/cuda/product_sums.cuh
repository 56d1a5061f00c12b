/* The arithmetic of one result of product.h, in each form. The definitions that it follows are in
 * ops/conv/plain/direct.c and ops/matmul/plain/matmul.c. */
#ifndef CV_OPS_MATMUL_CUDA_PRODUCT_SUMS_CUH
#define CV_OPS_MATMUL_CUDA_PRODUCT_SUMS_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "ops/conv/product_forms.h"
#include "ops/matmul/cuda/product.h"

template <cv_sum_form form> constexpr int cv_chain_count = 1 + form;
template <cv_sum_form form> constexpr int cv_plane_count = form == CV_FOUR_CHAINS ? 2 : 1 + form;

/* The real numbers that are multiplied for one element of a factor. */
template <cv_sum_form form> struct cv_planes {
    float of[cv_plane_count<form>];
};

template <cv_sum_form form> struct cv_sums {
    float of[cv_chain_count<form>];
};

template <cv_sum_form form> CV_DEVICE cv_sums<form> cv_sums_of(float value)
{
    cv_sums<form> sums;
    for (float &sum : sums.of)
        sum = value;
    return sums;
}

/* Four chains are conjugated only when they are joined. */
template <cv_sum_form form> CV_DEVICE cv_planes<form> cv_planes_of(const cv_cuda_product &p, bool is_left, cv_complex z)
{
    const bool conjugates = form != CV_FOUR_CHAINS && (is_left ? p.conjugates_left : p.conjugates_right);
    const cv_cvec number = cv_cvec_of(z.re, conjugates ? -z.im : z.im);

    if constexpr (form == CV_ONE_CHAIN) {
        return {{number.re}};
    } else if constexpr (form == CV_THREE_CHAINS) {
        cv_planes<form> planes;
        if (is_left != p.swaps_planes)
            cv_3m_store_left(planes.of, 1, number);
        else
            cv_3m_store_right(planes.of, 1, number);
        return planes;
    } else {
        return {{number.re, number.im}};
    }
}

template <cv_sum_form form>
CV_DEVICE void cv_add_term(cv_sums<form> *chains, cv_planes<form> left, cv_planes<form> right)
{
    const float *l = left.of;
    const float *r = right.of;
    float *chain = chains->of;

    if constexpr (form == CV_TWO_CHAINS) {
        chain[0] = fmaf(l[1], -r[1], fmaf(l[0], r[0], chain[0]));
        chain[1] = fmaf(l[1], r[0], fmaf(l[0], r[1], chain[1]));
    } else if constexpr (form == CV_FOUR_CHAINS) {
        for (int i = 0; i < cv_chain_count<form>; i++)
            chain[i] = fmaf(l[i / 2], r[i % 2], chain[i]);
    } else {
        for (int i = 0; i < cv_chain_count<form>; i++)
            chain[i] = fmaf(l[i], r[i], chain[i]);
    }
}

/* With left = a + ib and right = c + id, the chains are of ac, ad, bc and bd. */
CV_DEVICE cv_complex cv_join_four(const cv_cuda_product &p, const float *sums)
{
    if (p.conjugates_left)
        return cv_complex_of(sums[0] + sums[3], sums[1] - sums[2]);
    return cv_complex_of(sums[0] - sums[3], sums[1] + sums[2]);
}

template <cv_sum_form form>
CV_DEVICE void cv_add_chunk(const cv_cuda_product &p, cv_sums<form> *totals, cv_sums<form> chains)
{
    if constexpr (form == CV_FOUR_CHAINS) {
        const cv_complex joined = cv_join_four(p, chains.of);
        if (p.joins_each_chunk)
            chains = {{joined.re, joined.im}};
    }

    for (int i = 0; i < cv_chain_count<form>; i++)
        totals->of[i] += chains.of[i];
}

template <cv_sum_form form> CV_DEVICE cv_complex cv_value_of(const cv_cuda_product &p, cv_sums<form> totals)
{
    if constexpr (form == CV_ONE_CHAIN) {
        return cv_complex_of(totals.of[0], 0);
    } else if constexpr (form == CV_TWO_CHAINS) {
        return cv_complex_of(totals.of[0], totals.of[1]);
    } else if constexpr (form == CV_THREE_CHAINS) {
        const cv_cvec z = cv_3m_load_product(totals.of, 1);
        return cv_complex_of(z.re, z.im);
    } else {
        return p.joins_each_chunk ? cv_complex_of(totals.of[0], totals.of[1]) : cv_join_four(p, totals.of);
    }
}

#endif
