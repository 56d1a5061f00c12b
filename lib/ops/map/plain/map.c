/* The definition of the elementwise functions: a formula for each element. */
#include "ops/map/map.h"
#include "device/cpu/kernel.h"
#include "ops/map/activations.h"
#include "ops/map/analytic.h"
#include "ops/map/choices.h"

#define FORMULA_ROW(number, formula, ...) [number] = (formula),

static cv_formula *const formulas[CV_MAP_COUNT] = {CV_MAPS(FORMULA_ROW)};

static cv_complex element_of(const cv_call *call, const cv_tile *tile, int input, int64_t i)
{
    const float *from = tile->in[input];
    if (!from)
        return cv_complex_of(0, 0);
    if (call->in[input].type.dtype == CV_C64)
        return cv_complex_of(from[2 * i], from[2 * i + 1]);
    return cv_complex_of(from[i], 0);
}

static void run(cv_planned_call *planned, const cv_tile *tile)
{
    const cv_call *call = planned->call;
    const cv_map *map = call->attributes;
    const cv_type *type = &call->out[0].type;
    const int64_t rows = type->scope == CV_PARTIAL ? 1 : tile->rows;
    float *result = tile->out[0];

    for (int64_t i = 0; i < rows * cv_shape_count(type->shape); i++) {
        cv_complex y =
            formulas[map->function](element_of(call, tile, 0, i), element_of(call, tile, 1, i), map->constant);
        if (type->dtype == CV_C64) {
            result[2 * i] = y.re;
            result[2 * i + 1] = y.im;
        } else {
            result[i] = y.re;
        }
    }
}

const cv_kernel CV_FOR_ISA(cv_map_definition) = {.run = run};
