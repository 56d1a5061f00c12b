#include "kernels/cuda/set.h"
#include "kernels/cuda/series.h"
#include "kernels/cuda/updates.h"
#include "ops/conv/cuda/cudnn.h"
#include "ops/fft/cuda/cufft.h"
#include "ops/list.h"
#include "ops/matmul/cuda/cublas.h"

#define DECLARE_LAUNCHER(number, op, definition, fast_path, launcher) extern const cv_cuda_launcher launcher;
#define LAUNCHER_ROW(number, op, definition, fast_path, launcher) [number] = &(launcher),

CV_PRIMITIVES(DECLARE_LAUNCHER)

/* The back end refuses to plan a call that has this. */
const cv_cuda_launcher cv_no_launcher = {0};

static const cv_cuda_launcher *const launchers[CV_OP_COUNT] = {CV_PRIMITIVES(LAUNCHER_ROW)};

static const cv_cuda_library *const libraries[] = {&cv_cudnn, &cv_cublas, &cv_cufft};

const cv_cuda_kernel_set cv_cuda_kernels = {
    .launchers = launchers,
    .launcher_count = CV_OP_COUNT,
    .series_kernel = &cv_cuda_series_kernel,
    .kernels_in_series = cv_cuda_kernels_in_series,
    .updates = cv_cuda_updates,
    .update_count = CV_RULE_COUNT,
    .libraries = libraries,
    .library_count = CV_COUNT(libraries),
};
