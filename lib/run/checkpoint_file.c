/* Opening a checkpoint, and finding how far its run had got. */
#include "run/checkpoint_file.h"

#include "base/text.h"

#include <string.h>

static bool check_format(const cv_safetensors *file, const char *path, cv_error *err)
{
    const char *format = cv_safetensors_metadata(file, "cvtrain_format");
    if (!format || !cv_safetensors_metadata(file, "spec"))
        return cv_refuse(
            err,
            "%s is damaged, or holds tensors alone and no spec; to start from such a file, name it in model.weights",
            path);

    if (!cv_equal(format, CV_CHECKPOINT_FORMAT))
        return cv_refuse(err,
                         "%s has checkpoint format %s, and needs a newer cvtrain than this one, which reads format %s",
                         path, format, CV_CHECKPOINT_FORMAT);
    return true;
}

cv_safetensors *cv_checkpoint_read(const char *path, cv_error *err)
{
    cv_safetensors *file = cv_safetensors_read(path, err);
    if (!file)
        return NULL;

    if (!check_format(file, path, err)) {
        cv_safetensors_free(file);
        return NULL;
    }
    return file;
}

bool cv_checkpoint_position(const cv_safetensors *file, cv_run_position *position, cv_error *err)
{
    /* The other counters of format 1 belong to early stopping and the plateau schedule. */
    enum { EPOCH, BATCH, STEP, BEST_EPOCH, COUNTERS = 9 };
    const char *name = "_run.counters";
    int64_t counters[COUNTERS];

    const cv_stored_tensor *stored = cv_safetensors_find(file, name);
    if (!stored || stored->bytes != sizeof counters)
        return cv_refuse(err, "%s cannot be resumed: its %s is missing or misshapen", file->path, name);
    memcpy(counters, stored->data, sizeof counters);

    *position = (cv_run_position){
        .epoch = counters[EPOCH],
        .batch = counters[BATCH],
        .step = counters[STEP],
        .best_epoch = counters[BEST_EPOCH],
    };
    return true;
}
