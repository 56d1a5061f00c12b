#include "kernels/cpu.h"
#include "device/cpu/cpu.h"
#include "kernels/cpu/set.h"
#include "ops/conv/onednn.h"
#include "ops/fft/fftw.h"

#include <assert.h>

static const cv_kernel_set *const sets[] = {
    [CV_PORTABLE] = &cv_kernel_set_portable,
#ifdef __x86_64__
    [CV_AVX2] = &cv_kernel_set_avx2,
    [CV_AVX512] = &cv_kernel_set_avx512,
#endif
};

cv_backend *cv_cpu_open(const cv_backend_settings *settings, cv_error *err)
{
    assert(settings->instruction_set >= 0 && settings->instruction_set < CV_COUNT(sets));
    cv_backend *backend = cv_cpu_create(settings, sets[settings->instruction_set], err);
    if (!backend)
        return NULL;

    cv_onednn_configure(settings->instruction_set, &backend->libraries[0]);
    cv_fftw_configure(&backend->libraries[1]);
    return backend;
}
