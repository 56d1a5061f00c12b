/* The fast path of the elementwise functions. Each formula is inlined into a loop of its own, which the compiler
 * vectorises. */
#include "ops/map/map.h"
#include "device/cpu/kernel.h"
#include "ops/map/activations.h"
#include "ops/map/analytic.h"
#include "ops/map/choices.h"
#include "ops/map/cpu/formula.h"

/* What a loop is made for. Once that is inlined, all of these are constants. */
typedef struct {
    cv_domain result, a, b;
    bool is_complex;
} variant;

/* The result may be in the place of an input: a gradient is added to where it is kept. */
typedef struct {
    const float *a, *b;
    float *result;
    int64_t count;
    float constant;
} operands;

CV_INLINE cv_complex load_element(const float *restrict from, int64_t i, cv_domain domain, bool is_complex)
{
    if (domain == CV_DOMAIN_N)
        return cv_complex_of(0, 0);
    if (cv_domain_is_complex(domain, is_complex))
        return cv_complex_of(from[2 * i], from[2 * i + 1]);
    return cv_complex_of(from[i], 0);
}

CV_INLINE void map_elements(cv_formula *formula, variant v, operands data)
{
#pragma omp simd
    for (int64_t i = 0; i < data.count; i++) {
        cv_complex y = formula(load_element(data.a, i, v.a, v.is_complex), load_element(data.b, i, v.b, v.is_complex),
                               data.constant);
        if (cv_domain_is_complex(v.result, v.is_complex)) {
            data.result[2 * i] = y.re;
            data.result[2 * i + 1] = y.im;
        } else {
            data.result[i] = y.re;
        }
    }
}

/* Takes the parts apart by hand. Left to itself, the compiler would keep them interleaved, and so take each root once
 * for each part. */
CV_INLINE void map_complex_vectors(cv_formula *formula, variant v, operands data)
{
    for (int64_t i = 0; i < data.count; i += CV_LANES) {
        const int64_t floats = 2 * (data.count - i);
        cv_cvec a = cv_load_unzipped(data.a + 2 * i, floats);
        cv_cvec b = v.b == CV_DOMAIN_N ? a : cv_load_unzipped(data.b + 2 * i, floats);
        cv_store_zipped(data.result + 2 * i, cv_apply(formula, a, b, data.constant), floats);
    }
}

CV_INLINE void map_variant(cv_formula *formula, variant v, operands data)
{
    bool takes_complex = cv_domain_is_complex(v.a, v.is_complex) && v.b != CV_DOMAIN_R;
    if (takes_complex && cv_domain_is_complex(v.result, v.is_complex))
        map_complex_vectors(formula, v, data);
    else
        map_elements(formula, v, data);
}

CV_INLINE void map_with(cv_formula *formula, cv_domain result, cv_domain a, cv_domain b, bool is_complex, operands data)
{
    if (is_complex)
        map_variant(formula, (variant){.result = result, .a = a, .b = b, .is_complex = true}, data);
    else
        map_variant(formula, (variant){.result = result, .a = a, .b = b, .is_complex = false}, data);
}

#define MAP_CASE(number, formula, result, a, b)                                                     \
    case number:                                                                                    \
        map_with(formula, CV_DOMAIN_##result, CV_DOMAIN_##a, CV_DOMAIN_##b, map->is_complex, data); \
        break;

static void map_run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_map *map = planned->call->attributes;
    const cv_type *type = &planned->call->out[0].type;

    /* A slice has one of each partial sum, and it is complete only after the last tile. */
    const bool is_partial = type->scope == CV_PARTIAL;
    if (is_partial && !tile->last)
        return;

    const int64_t rows = is_partial ? 1 : tile->rows;
    const operands data = {
        .a = tile->in[0],
        .b = tile->in[1],
        .result = tile->out[0],
        .count = tile->strip_elements ? tile->strip_elements : rows * cv_shape_count(type->shape),
        .constant = map->constant,
    };
    switch (map->function) {
        CV_MAPS(MAP_CASE)
    default:
        break;
    }
}

static bool always(const cv_call *call)
{
    return true;
}

const cv_kernel CV_FOR_ISA(cv_map_kernel) = {.is_elementwise = always, .run = map_run};
