#include "kernels/cpu.h"
#include "device/cpu/cpu.h"
#include "device/cpu/plan.h"
#include "kernels/cpu/set.h"

#include <assert.h>

static const cv_kernel_set *const sets[] = {
    [CV_PORTABLE] = &cv_kernel_set_portable,
#ifdef __x86_64__
    [CV_AVX2] = &cv_kernel_set_avx2,
    [CV_AVX512] = &cv_kernel_set_avx512,
#elif defined(__aarch64__)
    [CV_NEON] = &cv_kernel_set_neon,
#endif
};

cv_backend *cv_cpu_open(const cv_backend_settings *settings, cv_error *err)
{
    assert(settings->instruction_set >= 0 && settings->instruction_set < CV_COUNT(sets));
    return cv_cpu_create(settings, sets[settings->instruction_set], err);
}

const cv_kernel *cv_cpu_best_kernel(const cv_call *call, cv_error *err)
{
    int instruction_set = cv_cpu_instruction_set(err);
    return instruction_set < 0 ? NULL : cv_cpu_choose_kernel(sets[instruction_set], call);
}
