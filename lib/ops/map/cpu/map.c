/* Elementwise functions. Each formula is inlined into a loop of its own, which the compiler vectorises. */
#include "ops/map/map.h"
#include "device/cpu/kernel.h"
#include "ops/map/cpu/formula.h"

typedef struct {
    cv_domain result, a, b;
} slots;

CV_INLINE cv_complex fetch(const float *restrict from, int64_t i, cv_domain slot, bool is_complex)
{
    if (slot == CV_DOMAIN_N)
        return cv_complex_of(0, 0);
    return cv_domain_is_complex(slot, is_complex) ? cv_complex_of(from[2 * i], from[2 * i + 1])
                                                  : cv_complex_of(from[i], 0);
}

/* The result may be in the place of an input: a gradient is added to where it is kept. */
CV_INLINE void loop(cv_formula *formula, slots types, bool is_complex, const cv_tile *tile, int64_t count, float k)
{
    const float *a = tile->in[0], *b = tile->in[1];
    float *out = tile->out[0];
    int64_t done = 0;
    /* Left to itself, the compiler would take each root once for each part. */
    bool is_all_complex = is_complex && types.result == CV_DOMAIN_T && types.a == CV_DOMAIN_T && types.b != CV_DOMAIN_R;
    for (; is_all_complex && done + CV_LANES <= count; done += CV_LANES) {
        const int64_t floats = (int64_t)2 * CV_LANES;
        cv_cvec first = cv_load_unzipped(a + 2 * done, floats), second = first;
        if (types.b == CV_DOMAIN_T)
            second = cv_load_unzipped(b + 2 * done, floats);
        cv_store_zipped(out + 2 * done, cv_apply(formula, first, second, k), floats);
    }
#pragma omp simd
    for (int64_t i = done; i < count; i++) {
        cv_complex y = formula(fetch(a, i, types.a, is_complex), fetch(b, i, types.b, is_complex), k);
        if (cv_domain_is_complex(types.result, is_complex)) {
            out[2 * i] = y.re;
            out[2 * i + 1] = y.im;
        } else {
            out[i] = y.re;
        }
    }
}

CV_INLINE void apply(cv_formula *formula, slots types, const cv_map *op, const cv_tile *tile, int64_t count)
{
    if (op->is_complex)
        loop(formula, types, true, tile, count, op->constant);
    else
        loop(formula, types, false, tile, count, op->constant);
}

#define MAP_CASE(name, formula, result, first, second)                                                       \
    case name:                                                                                               \
        apply(formula, (slots){CV_DOMAIN_##result, CV_DOMAIN_##first, CV_DOMAIN_##second}, op, tile, count); \
        break;

static void map_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_map *op = planned->call->attributes;
    const cv_type *result = &planned->call->out[0].type;

    /* A slice has one of each partial sum, and it is complete only after the last tile. */
    if (result->scope == CV_PARTIAL && !tile->last)
        return;
    int64_t rows = result->scope == CV_PARTIAL ? 1 : tile->rows;

    int64_t count = rows * cv_shape_count(result->shape);
    switch (op->function) {
        CV_MAPS(MAP_CASE)
    default:
        break;
    }
}

const cv_kernel CV_FOR_ISA(cv_map_kernel) = {.run = map_run};
