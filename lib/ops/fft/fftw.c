/* The FFT, by FFTW: one plan for one sample, chosen by estimate and never by timing. */
#include "ops/fft/fftw.h"
#include "ops/fft/fft.h"

#include <fftw3.h>
#include <stdio.h>
#include <string.h>

void cv_fftw_configure(cv_library *library)
{
    fftwf_forget_wisdom();
    library->name = "fftw";
    snprintf(library->version, sizeof library->version, "%s", fftwf_version + strlen("fftw-"));
}

static bool fft_plan(cv_planned_call *planned, cv_error *err)
{
    const cv_fft *op = planned->call->attributes;
    const cv_type *type = &planned->call->out[0].type;
    int64_t strides[CV_MAX_AXES];
    cv_type_strides(type, strides);
    fftwf_iodim64 axes[CV_MAX_AXES], loops[CV_MAX_AXES];
    int axis_count = 0, loop_count = 0;
    for (int i = 0; i < type->shape.ndim; i++)
        *(op->axes >> i & 1 ? &axes[axis_count++] : &loops[loop_count++]) =
            (fftwf_iodim64){type->shape.dim[i], strides[i], strides[i]};

    /* An estimate reads neither array, but it does compare addresses within them to its own buffers'. With arrays of
     * full size none can be equal by chance, so the plan follows from the shape alone. */
    int64_t count = cv_shape_count(type->shape);
    fftwf_complex *in = fftwf_alloc_complex(count), *out = fftwf_alloc_complex(count);

    /* Samples with an odd count of elements do not all start on 16 bytes. */
    unsigned flags = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT | (count % 2 ? FFTW_UNALIGNED : 0);
    int sign = op->inverse ? FFTW_BACKWARD : FFTW_FORWARD;
    if (in && out)
        planned->state = fftwf_plan_guru64_dft(axis_count, axes, loop_count, loops, in, out, sign, flags);
    fftwf_free(in);
    fftwf_free(out);
    return planned->state || cv_fail(err, "FFTW has no plan for the shape %s", cv_shape_text(type->shape).text);
}

static void fft_run(cv_planned_call *planned, const cv_tile *tile)
{
    int64_t count = cv_shape_count(planned->call->out[0].type.shape);
    fftwf_complex *in = (fftwf_complex *)tile->in[0], *out = tile->out[0];
    for (int64_t row = 0; row < tile->rows; row++)
        fftwf_execute_dft(planned->state, in + row * count, out + row * count);
}

static void fft_drop(cv_planned_call *planned)
{
    fftwf_destroy_plan(planned->state);
}

const cv_kernel cv_fftw_kernel = {.plan = fft_plan, .run = fft_run, .drop = fft_drop};
