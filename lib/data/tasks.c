/* What generators share. */
#include "data/internal.h"

#include <fftw3.h>

const cv_registry cv_tasks = {"task", (const cv_kind *const[]){&cv_task_gaussian.kind, &cv_task_phantom.kind,
                                                               &cv_task_radio.kind, &cv_task_schrodinger.kind, NULL}};

bool cv_task_shape(const cv_yaml *args, const char *key, cv_shape *shape, cv_error *err)
{
    const cv_yaml *sizes = cv_yaml_get(args, key);
    *shape = (cv_shape){.ndim = (int)cv_min(cv_yaml_length(sizes), CV_MAX_AXES)};
    for (int i = 0; i < shape->ndim; i++)
        shape->dim[i] = cv_yaml_item(sizes, i)->integer;
    if (cv_yaml_length(sizes) <= CV_MAX_AXES && cv_shape_count(*shape) <= INT32_MAX)
        return true;
    return cv_yaml_refuse(sizes, err, "'%s' is limited to %d axes and 2^31 elements", key, CV_MAX_AXES);
}

/* Plans last as long as the process: one for each split's shape. */
static struct {
    cv_shape shape;
    fftwf_plan directions[2];
} plans[4 * CV_SPLIT_COUNT];

static int find_plan(cv_shape shape)
{
    int i = 0;
    while (i < CV_COUNT(plans) && plans[i].directions[0] && !cv_shape_equal(plans[i].shape, shape))
        i++;
    return i;
}

/* Without SIMD, so that every processor generates the same bits. */
bool cv_task_plan_fft(cv_shape shape, cv_error *err)
{
    int at = find_plan(shape), sizes[CV_MAX_AXES];
    if (at == CV_COUNT(plans))
        return cv_fail(err, "too many shapes of generated data");
    fftwf_complex *unread = fftwf_alloc_complex(cv_shape_count(shape)); /* full size, or the plan follows its address */
    for (int i = 0; i < shape.ndim; i++)
        sizes[i] = (int)shape.dim[i];
    for (int i = 0; unread && i < 2 && !plans[at].directions[i]; i++) {
        plans[at].shape = shape;
        plans[at].directions[i] = fftwf_plan_dft(shape.ndim, sizes, unread, unread, i ? FFTW_BACKWARD : FFTW_FORWARD,
                                                 FFTW_ESTIMATE | FFTW_UNALIGNED | FFTW_NO_SIMD);
    }
    fftwf_free(unread);
    return (plans[at].directions[0] && plans[at].directions[1]) ||
           cv_fail(err, "FFTW has no plan for the shape %s", cv_shape_text(shape).text);
}

void cv_task_fft(cv_shape shape, float *values, bool inverse)
{
    fftwf_execute_dft(plans[find_plan(shape)].directions[inverse], (fftwf_complex *)values, (fftwf_complex *)values);
}
