/* Reading a generator's arguments. */
#include "data/synthetic/generator.h"

#include "data/source/options.h"
#include "yaml/fields.h"

#include <assert.h>

const cv_generator_args *cv_generator_read_args(const cv_generator *generator, const cv_yaml *resolved, cv_arena *arena,
                                                cv_error *err)
{
    assert(resolved->table == generator->kind.args);
    cv_generator_args *args = cv_arena_alloc(arena, 1, generator->args_size, err);
    if (!args)
        return NULL;

    cv_args_fill(resolved, args);
    args->node = resolved;
    return args;
}

bool cv_generator_read_shape(const cv_yaml *sizes, const char *key, cv_shape *shape, cv_error *err)
{
    *shape = cv_shape_of_sizes(sizes);
    if (cv_yaml_length(sizes) > CV_MAX_AXES || cv_shape_count(*shape) > INT32_MAX)
        return cv_yaml_refuse(sizes, err, "'%s' is limited to %d axes and 2^31 elements", key, CV_MAX_AXES);
    return true;
}
