#include "device/cuda/libraries.h"
#include "device/cuda/queue/launch.h"
#include "device/cuda/queue/timing.h"

#include <assert.h>

bool cv_cuda_prefers_library(const cv_cuda_call *call, bool slice_fills_a_gpu)
{
    const cv_kernel_choice choice = call->gpu->settings.kernels;
    return choice == CV_LIBRARY_KERNELS || (choice == CV_KERNELS_BY_SIZE && slice_fills_a_gpu);
}

void *cv_cuda_handle_of(cv_cuda *gpu, const cv_cuda_library *library)
{
    assert(gpu->set->library_count <= CV_COUNT(gpu->handles));

    for (int i = 0; i < gpu->set->library_count; i++) {
        if (gpu->set->libraries[i] != library)
            continue;
        if (!gpu->handles[i] && library->open && !gpu->error.status)
            gpu->handles[i] = library->open(gpu);
        return gpu->handles[i];
    }

    assert(!library);
    return NULL;
}

void cv_cuda_close_libraries(cv_cuda *gpu)
{
    for (int i = 0; i < gpu->set->library_count; i++)
        if (gpu->handles[i])
            gpu->set->libraries[i]->close(gpu->handles[i]);
}

int64_t cv_rows_of(const cv_cuda_call *call, int slice)
{
    assert(slice >= 0 && slice < call->slices);

    bool is_shared_work = !call->operands.rows.samples;
    return is_shared_work ? 1 : cv_call_rows(call->call, call->gpu->host_rows[slice]);
}

void cv_cuda_begin_library_call(cv_cuda *gpu)
{
    cv_cuda_launch_held(gpu);
    cv_cuda_start_clock(gpu);
}

void cv_cuda_end_library_call(cv_cuda *gpu, const char *name)
{
    cv_cuda_stop_clock(gpu, name);
}
