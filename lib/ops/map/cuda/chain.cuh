/* A chain of elementwise calls in one kernel. A thread takes a pair of elements through each stage in turn, and keeps
 * the latest results in registers. */
#ifndef CV_OPS_MAP_CUDA_CHAIN_CUH
#define CV_OPS_MAP_CUDA_CHAIN_CUH

#include "device/cuda/kernels/kernel.cuh"
#include "ops/map/activations.h"
#include "ops/map/analytic.h"
#include "ops/map/choices.h"
#include "ops/map/functions.h"
#include "ops/norm/cuda/affine.cuh"

enum { CV_LONGEST_CHAIN = 16, CV_RECENT_RESULTS = 4, CV_STAGE_INPUTS = 2 };

typedef enum { CV_MAP_STAGE, CV_AFFINE_STAGE, CV_REPEAT_STAGE } cv_stage_kind;

/* One call. An affine map's inputs are x and the addend. */
typedef struct {
    cv_place in[CV_STAGE_INPUTS]; /* NULL for one that it lacks, which is 0 */
    cv_place out;                 /* NULL if the result is needed only while it is recent */
    uint8_t kind, function;
    uint8_t ages[CV_STAGE_INPUTS]; /* how many stages ago each input was made; 0 to load it */
    bool in_is_complex[CV_STAGE_INPUTS], out_is_complex;
    float constant;

    /* Element i has entry i / run % period of a shared table: of coefficients, or of the values that it repeats. */
    const float *table;
    cv_divisor run, period;
} cv_chain_stage;

typedef struct {
    cv_row_counts rows;
    int elements; /* in a row */
    int stage_count;
    cv_chain_stage stages[CV_LONGEST_CHAIN];
} cv_chain_args;

extern "C" const cv_cuda_kernel cv_chain_cuda_kernel;

#define CV_FUNCTION_CASE(number, formula, ...) \
    case number:                               \
        return {formula(a.first, b.first, k), formula(a.second, b.second, k)};

CV_DEVICE cv_pair cv_map_pair(int function, cv_pair a, cv_pair b, float k)
{
    switch (function) {
        CV_MAPS(CV_FUNCTION_CASE) /* NOLINT(bugprone-branch-clone): some functions differ only in their types */
    default:
        return a;
    }
}

CV_DEVICE cv_complex cv_from_table(const cv_chain_stage &stage, int element, cv_complex x, cv_complex addend)
{
    const int entry = cv_remainder(cv_quotient(element, stage.run), stage.period);
    if (stage.kind == CV_REPEAT_STAGE)
        return cv_load_element(stage.table, entry, stage.out_is_complex);

    const cv_affine map = cv_load_affine(stage.table, entry, stage.period.value, stage.out_is_complex);
    const cv_complex y = cv_apply_affine(map, x, stage.out_is_complex);
    return stage.in[1].data ? cv_formula_add(y, addend, 0) : y;
}

/* Part by part: the compiler would make a choice between whole structs one between their addresses. */
CV_DEVICE cv_complex cv_chosen(bool is_first, cv_complex first, cv_complex second)
{
    return cv_complex_of(is_first ? first.re : second.re, is_first ? first.im : second.im);
}

/* Registers cannot be indexed, so this selects. */
CV_DEVICE cv_pair cv_stage_input(const cv_chain_stage &stage, int input, const cv_pair *recent, int pair, int count)
{
    if (!stage.in[input].data)
        return {};
    if (stage.ages[input] == 0)
        return cv_load_pair(cv_floats_here(stage.in[input]), pair, count, stage.in_is_complex[input]);

    cv_pair found = recent[0];
    CV_UNROLL
    for (int age = 2; age <= CV_RECENT_RESULTS; age++) {
        found.first = cv_chosen(stage.ages[input] == age, recent[age - 1].first, found.first);
        found.second = cv_chosen(stage.ages[input] == age, recent[age - 1].second, found.second);
    }
    return found;
}

CV_DEVICE cv_pair cv_run_stage(const cv_chain_stage &stage, const cv_pair *recent, int pair, int count)
{
    const cv_pair a = cv_stage_input(stage, 0, recent, pair, count);
    const cv_pair b = cv_stage_input(stage, 1, recent, pair, count);

    cv_pair y;
    if (stage.kind == CV_MAP_STAGE)
        y = cv_map_pair(stage.function, a, b, stage.constant);
    else
        y = {cv_from_table(stage, 2 * pair, a.first, b.first), cv_from_table(stage, 2 * pair + 1, a.second, b.second)};

    /* As if it had been stored, and loaded again. */
    if (!stage.out_is_complex) {
        y.first.im = 0;
        y.second.im = 0;
    }
    return y;
}

CV_DEVICE void cv_run_chain(const cv_chain_args &a)
{
    const int count = cv_rows_here(a.rows) * a.elements;

    CV_EACH (pair, (count + 1) / 2) {
        cv_pair recent[CV_RECENT_RESULTS] = {};
        for (int s = 0; s < a.stage_count; s++) {
            const cv_chain_stage &stage = a.stages[s];
            const cv_pair y = cv_run_stage(stage, recent, pair, count);
            if (stage.out.data)
                cv_store_pair(cv_floats_here(stage.out), pair, count, stage.out_is_complex, y);

            CV_UNROLL
            for (int age = CV_RECENT_RESULTS - 1; age > 0; age--)
                recent[age] = recent[age - 1];
            recent[0] = y;
        }
    }
}

#endif
