/* Rows of real or complex numbers, to the real factors of product_forms.h and back from their products. */
#ifndef CV_OPS_CONV_CPU_FACTORS_H
#define CV_OPS_CONV_CPU_FACTORS_H

#include "device/cpu/simd/simd.h"
#include "ops/conv/product_forms.h"

CV_INLINE int64_t cv_form_planes(cv_product_form form)
{
    return form == CV_THREE_PRODUCTS ? CV_3M_PLANES : 1;
}

/* The floats that a number takes in one plane. */
CV_INLINE int64_t cv_form_width(cv_product_form form)
{
    return form == CV_FOUR_PRODUCTS ? 2 : 1;
}

/* What a row becomes. A right factor of this kind is always the x of a weight's gradient. */
typedef enum { CV_PACK_REAL, CV_PACK_PAIRS, CV_PACK_LEFT_PLANES, CV_PACK_CONJUGATE_RIGHT_PLANES } cv_row_packing;

CV_INLINE cv_row_packing cv_packing_of(cv_product_form form, bool is_left)
{
    if (form == CV_THREE_PRODUCTS)
        return is_left ? CV_PACK_LEFT_PLANES : CV_PACK_CONJUGATE_RIGHT_PLANES;
    return form == CV_FOUR_PRODUCTS ? CV_PACK_PAIRS : CV_PACK_REAL;
}

/* Packs `count` numbers, or zeros if `from` is NULL. It stores whole vectors, so `to` needs a cv_padded_row. */
CV_INLINE void cv_pack_row(cv_row_packing packing, const float *from, int64_t count, float *to, int64_t plane_stride)
{
    if (packing == CV_PACK_REAL || packing == CV_PACK_PAIRS) {
        const int64_t floats = packing == CV_PACK_PAIRS ? 2 * count : count;
        for (int64_t j = 0; j < floats; j += CV_LANES)
            cv_store(to + j, from ? cv_load_up_to(from + j, floats - j) : cv_splat(0));
        return;
    }

    for (int64_t j = 0; j < count; j += CV_LANES) {
        cv_cvec z = from ? cv_load_complex(from + 2 * j, count - j) : cv_cvec_zero();
        if (packing == CV_PACK_LEFT_PLANES)
            cv_3m_store_left(to + j, plane_stride, z);
        else
            cv_3m_store_right(to + j, plane_stride, cv_cvec_conj(z));
    }
}

/* `count` outputs from their sums, with the bias if there is one. */
CV_INLINE void cv_unpack_outputs(cv_product_form form, const float *sums, int64_t plane_stride, int64_t count,
                                 const float *bias, float *to)
{
    if (form == CV_THREE_PRODUCTS) {
        for (int64_t j = 0; j < count; j += CV_LANES) {
            cv_cvec z = cv_3m_load_product(sums + j, plane_stride);
            if (bias)
                z = cv_cvec_add(z, cv_load_complex(bias + 2 * j, count - j));
            cv_store_complex(to + 2 * j, z, count - j);
        }
        return;
    }

    const int64_t floats = count * cv_form_width(form);
    for (int64_t j = 0; j < floats; j += CV_LANES) {
        cv_vec y = cv_load(sums + j);
        if (bias)
            y += cv_load_up_to(bias + j, floats - j);
        cv_store_up_to(to + j, y, floats - j);
    }
}

/* `count` elements of a weight's gradient from their sums. With four products, dy = a + ib has two rows of sums, of
 * (ac, ad) and of (bc, bd), and dy conj x = (ac + bd) + i(bc - ad). */
CV_INLINE void cv_unpack_gradient(cv_product_form form, const float *sums, int64_t row_stride, int64_t plane_stride,
                                  int64_t count, float *to)
{
    if (form != CV_FOUR_PRODUCTS) {
        cv_unpack_outputs(form, sums, plane_stride, count, NULL, to);
        return;
    }

    for (int64_t j = 0; j < 2 * count; j += CV_LANES) {
        cv_vec of_a = cv_load(sums + j);
        cv_vec of_b = cv_load(sums + row_stride + j);
        cv_store_up_to(to + j, cv_swap(of_b) + of_a * cv_pairs(1, -1), 2 * count - j);
    }
}

#endif
