#include "run/epochs/ownership.h"

#include "base/log.h"
#include "base/os/file.h"
#include "run/epochs/names.h"
#include "run/files/checkpoint_file.h"
#include "run/setup/resume.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const mode_t write_permissions = S_IWUSR | S_IWGRP | S_IWOTH;

static bool stands_at_row(const cv_safetensors *file, int64_t epoch)
{
    cv_error ignored;
    cv_run_position at;
    if (!cv_checkpoint_position(file, &at, &ignored))
        return false;

    bool is_open = at.batch > 0;
    return epoch == (is_open ? at.epoch + 1 : at.epoch);
}

bool cv_is_checkpoint_of_epoch(const char *path, const cv_experiment *e, int64_t epoch)
{
    if (!cv_file_is_regular(path))
        return false;

    cv_error ignored;
    cv_safetensors *file = cv_checkpoint_read(path, &ignored);
    bool is_own = file && stands_at_row(file, epoch) && cv_resume_is_same_run(file, e);
    cv_safetensors_free(file);
    return is_own;
}

void cv_epoch_checkpoint_remove(const char *folder, const cv_experiment *e, int64_t epoch)
{
    cv_path path = cv_epoch_path(folder, epoch);
    struct stat status;
    if (stat(path.text, &status) != 0 || !(status.st_mode & write_permissions))
        return;

    if (cv_is_checkpoint_of_epoch(path.text, e, epoch) && unlink(path.text) != 0)
        cv_log("warning: cannot remove %s: %s", path.text, strerror(errno));
}

bool cv_epoch_checkpoint_protect(const char *folder, const cv_experiment *e, int64_t epoch)
{
    cv_path path = cv_epoch_path(folder, epoch);
    struct stat status;
    if (stat(path.text, &status) != 0 || !cv_is_checkpoint_of_epoch(path.text, e, epoch))
        return false;
    return chmod(path.text, status.st_mode & ~write_permissions) == 0;
}
