/* A generator makes the samples of a split from its arguments; a spec chooses one with `task:`. A sample is a function
 * of those arguments and its row, so any rank can make any sample. */
#ifndef CV_DATA_SYNTHETIC_GENERATOR_H
#define CV_DATA_SYNTHETIC_GENERATOR_H

#include "base/memory.h"
#include "data/source/source.h"
#include "math/random.h"
#include "yaml/registry.h"

/* The first member, named `common`, of each generator's own struct of arguments. */
typedef struct {
    const cv_yaml *node; /* to locate errors */
    int64_t samples;
    int64_t seed;
} cv_generator_args;

/* The first rows of each generator's table. `type` is its struct of arguments. */
/* clang-format off */
#define CV_GENERATOR_ARGS(type) \
    {"samples", CV_ARG_INT, CV_POSITIVE, .required = true, CV_FIELD(type, common.samples), \
     .help = "How many samples."}, \
    {"seed", CV_ARG_INT, CV_NOT_NEGATIVE, .limit = INT64_MAX, .fallback = "0", CV_FIELD(type, common.seed), \
     .help = "Picks the samples; give each split its own."}
/* clang-format on */

typedef struct {
    cv_kind kind;
    size_t args_size;
    const char *first_input; /* its name, if the generator names its inputs */

    /* Sets `exists`, `name`, `is_complex` and `shape` in the sources that it makes, which start as zeros. */
    bool (*describe)(const cv_generator_args *args, cv_source *sources, cv_error *err);

    /* Writes a sample of each source to its place. `key` is the sample's own. Threads may call it at the same time. */
    void (*generate)(const cv_generator_args *args, const cv_source *sources, const cv_random *key,
                     float *const *places);
} cv_generator;

/* The generator's own struct, filled from a mapping that has been resolved against its table. */
const cv_generator_args *cv_generator_read_args(const cv_generator *generator, const cv_yaml *resolved, cv_arena *arena,
                                                cv_error *err);

/* The shape that the argument `key` gives as `sizes`, which may be NULL. */
bool cv_generator_read_shape(const cv_yaml *sizes, const char *key, cv_shape *shape, cv_error *err);

/* The same key, for another of a sample's independent streams of numbers. */
static inline cv_random cv_generator_stream(const cv_random *key, uint64_t stream)
{
    cv_random other = *key;
    other.stream = stream;
    return other;
}

#endif
