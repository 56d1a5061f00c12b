/* A stand-in for cuFFT's batched transform of dense lines. */
#include "base/common.h"
#include "cuda/emulator/counts.h"
#include "cuda/emulator/emulator.h"
#include "cuda/emulator/memory.h"
#include "cuda/emulator/queue.h"

#include <complex.h>
#include <cufft.h>
#include <stdlib.h>

enum { MOST_PLANS = 1024, WORK_BYTES = 4096 };

typedef struct {
    bool exists;
    int64_t length, batch; /* 0 until the plan is made */
    bool allocates, has_work_area;
    cudaStream_t stream;
} fft_plan;

/* A handle is an index. */
static fft_plan plans[MOST_PLANS];

cufftResult cufftGetVersion(int *version)
{
    *version = 0;
    return CUFFT_SUCCESS;
}

cufftResult cufftCreate(cufftHandle *handle)
{
    REQUIRE(!is_capturing());

    int unused = 0;
    while (unused < MOST_PLANS && plans[unused].exists)
        unused++;
    REQUIRE(unused < MOST_PLANS);

    plans[unused] = (fft_plan){.exists = true, .allocates = true};
    *handle = unused;
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle)
{
    REQUIRE(plans[handle].exists);
    plans[handle].exists = false;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates)
{
    REQUIRE(plans[handle].length == 0);
    plans[handle].allocates = allocates;
    return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int ndim, long long *lengths, long long *in_embed,
                                long long in_stride, long long in_distance, long long *out_embed, long long out_stride,
                                long long out_distance, cufftType type, long long batch, size_t *work_bytes)
{
    fft_plan *plan = &plans[handle];
    REQUIRE(plan->exists && plan->length == 0);
    REQUIRE(ndim == 1 && !in_embed && !out_embed && type == CUFFT_C2C);
    REQUIRE(lengths[0] > 0 && batch > 0);

    plan->length = lengths[0];
    plan->batch = batch;
    *work_bytes = WORK_BYTES;
    return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *area)
{
    plans[handle].has_work_area = is_device_range(area, WORK_BYTES, DEVICE_ALIGNMENT);
    return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream)
{
    plans[handle].stream = stream;
    return CUFFT_SUCCESS;
}

typedef struct {
    const float complex *in;
    float complex *out; /* may be `in` */
    int64_t length, batch;
    int sign; /* of the exponent, which is how cuFFT numbers its directions */
} transform;

static double complex coefficient(const transform *t, const float complex *line, int64_t k)
{
    double complex sum = 0;
    for (int64_t j = 0; j < t->length; j++)
        sum += line[j] * cexp(t->sign * 2 * CV_PI * I * (double)(j * k) / (double)t->length);
    return sum;
}

static bool do_transform(void *data)
{
    counts.library_calls++;
    if (is_idle())
        return true;

    const transform *t = data;
    double complex *spectrum = zeroed(t->length * sizeof *spectrum);

    for (int64_t start = 0; start < t->batch * t->length; start += t->length) {
        for (int64_t k = 0; k < t->length; k++)
            spectrum[k] = coefficient(t, t->in + start, k);
        for (int64_t k = 0; k < t->length; k++)
            t->out[start + k] = (float complex)spectrum[k];
    }

    free(spectrum);
    return true;
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *in, cufftComplex *out, int direction)
{
    const fft_plan *plan = &plans[handle];
    size_t bytes = plan->length * plan->batch * sizeof *in;
    REQUIRE(plan->exists && plan->length > 0);
    REQUIRE(plan->allocates || plan->has_work_area);
    REQUIRE(is_device_range(in, bytes, DEVICE_ALIGNMENT) && is_device_range(out, bytes, DEVICE_ALIGNMENT));

    if (setting_is("EMULATOR_WRONG_FFT", "status"))
        return CUFFT_EXEC_FAILED;

    transform t = {
        .in = (const float complex *)in,
        .out = (float complex *)out,
        .length = plan->length,
        .batch = plan->batch,
        .sign = setting_is("EMULATOR_WRONG_FFT", "result") ? -direction : direction,
    };
    count_host_call();
    enqueue(plan->stream, do_transform, &t, sizeof t);
    return CUFFT_SUCCESS;
}
