/* The generators use the CPU's kernel outside any program. Its plans last as long as the process. */
#include "data/synthetic/fft.h"
#include "base/memory.h"
#include "kernels/cpu.h"
#include "ops/fft/fft.h"

#include <assert.h>
#include <pthread.h>

/* A shape for each of three splits, in a few experiments. */
enum { MOST_SHAPES = 12 };

typedef struct {
    cv_fft op;
    cv_call call;
    cv_planned_call planned;
    char *memory; /* the kernel's scratch, and then its staging; NULL until it is planned */
} direction;

typedef struct {
    cv_shape shape;
    direction forward, inverse;
} shape_plans;

static shape_plans plans[MOST_SHAPES];
static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;

/* The shape's entry, or else the first that is free, or else NULL. */
static shape_plans *find_plans(cv_shape shape)
{
    for (int i = 0; i < MOST_SHAPES; i++) {
        if (!plans[i].inverse.memory || cv_shape_equal(plans[i].shape, shape))
            return &plans[i];
    }
    return NULL;
}

static bool plan_direction(direction *d, cv_shape shape, bool is_inverse, cv_error *err)
{
    const cv_operand sample = {.type = {.dtype = CV_C64, .scope = CV_ROWS, .shape = shape}};
    d->op = (cv_fft){.axes = (1u << shape.ndim) - 1, .inverse = is_inverse};
    d->call = (cv_call){&cv_fft_op, &d->op, .input_count = 1, .output_count = 1, .in = {sample}, .out = {sample}};

    const cv_kernel *kernel = cv_cpu_best_kernel(&d->call, err);
    d->planned = (cv_planned_call){.call = &d->call, .kernel = kernel, .tile_rows = 1};
    if (!kernel || !kernel->plan(&d->planned, err))
        return false;

    d->memory = cv_alloc(1, d->planned.scratch_bytes + d->planned.staging_bytes, err);
    return d->memory != NULL;
}

bool cv_generator_plan_fft(cv_shape shape, cv_error *err)
{
    shape_plans *entry = find_plans(shape);
    if (!entry)
        return cv_fail(err, "too many shapes of generated data");
    if (entry->inverse.memory)
        return true;

    entry->shape = shape;
    return plan_direction(&entry->forward, shape, false, err) && plan_direction(&entry->inverse, shape, true, err);
}

static void transform(cv_shape shape, bool is_inverse, float *values)
{
    shape_plans *entry = find_plans(shape);
    assert(entry && entry->inverse.memory);
    direction *d = is_inverse ? &entry->inverse : &entry->forward;

    cv_tile tile = {.in = {values}, .rows = 1, .scratch = d->memory, .staging = d->memory + d->planned.scratch_bytes};
    tile.out[0] = values;

    pthread_mutex_lock(&memory_lock);
    d->planned.kernel->run(&d->planned, &tile);
    pthread_mutex_unlock(&memory_lock);
}

void cv_generator_fft(cv_shape shape, float *values)
{
    transform(shape, false, values);
}

void cv_generator_inverse_fft(cv_shape shape, float *values)
{
    transform(shape, true, values);
}
