/* Opening a checkpoint, and finding how far its run had got. */
#include "run/files/checkpoint_file.h"

#include "base/text.h"
#include "engine/session.h"
#include "run/files/migration.h"
#include "run/monitors.h"

static bool check_format(const cv_safetensors *file, const char *path, cv_error *err)
{
    const char *format = cv_safetensors_metadata(file, "cvtrain_format");
    if (!format || !cv_safetensors_metadata(file, "spec"))
        return cv_refuse(
            err,
            "%s is damaged, or holds tensors alone and no spec; to start from such a file, name it in model.weights",
            path);

    if (!cv_equal(format, CV_CHECKPOINT_FORMAT) && !cv_equal(format, "1"))
        return cv_refuse(
            err, "%s has checkpoint format %s, and needs a newer cvtrain than this one, which reads formats 1 to %s",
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

static bool read_position(const cv_safetensors *current, cv_run_position *position, cv_error *err)
{
    cv_position at = {0};
    cv_monitors monitors = {0};
    cv_state state = {.err = err};
    cv_position_list_state(&at, &state);
    cv_monitors_list_best(&monitors, &state);

    bool ok = cv_state_restore(&state, current);
    cv_state_close(&state);

    *position =
        (cv_run_position){.epoch = at.epoch, .batch = at.batch, .step = at.step, .best_epoch = monitors.best.epoch};
    return ok;
}

bool cv_checkpoint_position(const cv_safetensors *file, cv_run_position *position, cv_error *err)
{
    cv_safetensors current;
    bool ok = cv_checkpoint_migrate(file, NULL, &current, err);
    if (ok)
        ok = read_position(&current, position, err);

    cv_arena_free(&current.arena);
    return ok;
}
