/* FFTW's plans for the generators. They last as long as the process. */
#include "data/synthetic/fft.h"

#include <assert.h>
#include <fftw3.h>

/* A shape for each of three splits, in a few experiments. */
enum { MOST_SHAPES = 12 };

typedef struct {
    cv_shape shape;
    fftwf_plan forward; /* NULL if the entry is free */
    fftwf_plan inverse;
} shape_plans;

static shape_plans plans[MOST_SHAPES];

/* The shape's entry, or else the first that is free, or else NULL. */
static shape_plans *find_plans(cv_shape shape)
{
    for (int i = 0; i < MOST_SHAPES; i++) {
        if (!plans[i].forward || cv_shape_equal(plans[i].shape, shape))
            return &plans[i];
    }
    return NULL;
}

static fftwf_plan make_plan(cv_shape shape, int sign)
{
    int sizes[CV_MAX_AXES];
    for (int i = 0; i < shape.ndim; i++)
        sizes[i] = (int)shape.dim[i];

    /* FFTW_ESTIMATE reads none of this. But unless it has the full size, the plan depends on its address. */
    fftwf_complex *values = fftwf_alloc_complex(cv_shape_count(shape));
    if (!values)
        return NULL;

    /* Without SIMD, so that every processor generates the same bits. */
    unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED | FFTW_NO_SIMD;
    fftwf_plan plan = fftwf_plan_dft(shape.ndim, sizes, values, values, sign, flags);
    fftwf_free(values);
    return plan;
}

bool cv_generator_plan_fft(cv_shape shape, cv_error *err)
{
    shape_plans *entry = find_plans(shape);
    if (!entry)
        return cv_fail(err, "too many shapes of generated data");

    if (!entry->forward) {
        entry->shape = shape;
        entry->forward = make_plan(shape, FFTW_FORWARD);
        entry->inverse = make_plan(shape, FFTW_BACKWARD);
    }
    if (!entry->forward || !entry->inverse)
        return cv_fail(err, "FFTW has no plan for the shape %s", cv_shape_text(shape).text);
    return true;
}

static const shape_plans *plans_of(cv_shape shape)
{
    const shape_plans *entry = find_plans(shape);
    assert(entry && entry->forward && entry->inverse);
    return entry;
}

void cv_generator_fft(cv_shape shape, float *values)
{
    fftwf_execute_dft(plans_of(shape)->forward, (fftwf_complex *)values, (fftwf_complex *)values);
}

void cv_generator_inverse_fft(cv_shape shape, float *values)
{
    fftwf_execute_dft(plans_of(shape)->inverse, (fftwf_complex *)values, (fftwf_complex *)values);
}
