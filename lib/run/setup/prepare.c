/* Starts a run's files: empty, or with what its earlier part left. That part's folder is called the origin. */
#include "run/setup/prepare.h"

#include "base/log.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "run/epochs/earlier_epochs.h"
#include "run/epochs/names.h"
#include "run/files/checkpoint_file.h"
#include "run/files/config_file.h"
#include "run/files/events.h"
#include "run/files/log_file.h"
#include "run/setup/splits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static void remove_unfinished_files(const cv_run_folder *folder)
{
    const char *const files[] = {
        folder->config, folder->log,  folder->summary,      folder->test,
        folder->last,   folder->best, folder->settled_best, folder->hidden_settled_best,
    };
    for (int i = 0; i < CV_COUNT(files); i++) {
        cv_file_remove_unfinished(files[i]);

        /* The first release's temporary names had no unique part. */
        cv_error ignored;
        char *released = cv_format(&ignored, "%s.tmp", files[i]);
        if (released)
            unlink(released);
        free(released);
    }
    cv_epoch_files_remove_unfinished(folder->path);
}

/* `*origin` gets no paths if the checkpoint lies alone, or among the files of another run. */
static bool find_origin(const cv_run_folder *folder, cv_experiment *e, const cv_safetensors *resumed,
                        cv_run_folder *origin, cv_error *err)
{
    if (cv_equal(resumed->path, folder->last)) {
        *origin = *folder;
        return true;
    }

    int folder_length = (int)(cv_path_name(resumed->path) - resumed->path);
    const char *path = cv_arena_format(&e->arena, err, "%.*s.", folder_length, resumed->path);
    if (!path)
        return false;
    if (!cv_run_folder_name(origin, path, &e->arena, err))
        return false;

    const char *data = cv_safetensors_metadata(resumed, "data_fingerprint");
    if (!data || !cv_config_file_has_run(origin->config, e->settled_spec, data))
        *origin = (cv_run_folder){0};
    return true;
}

static bool start_logs(const cv_run_folder *folder, const cv_config *config, const cv_run_folder *origin,
                       const cv_run_position *at, cv_error *err)
{
    if (!cv_log_file_start(folder->log, config, origin->log, at->epoch, err))
        return false;

    json_t *last_row = cv_log_file_last_row(folder->log);
    cv_events_history history = {
        .folder = origin->path,
        .last_step = at->step,
        .last_epoch_step = json_integer_value(json_object_get(last_row, "step")),
    };
    json_decref(last_row);
    return cv_events_start(folder->path, config, &history, err);
}

static bool was_saved_at_end_of(const char *checkpoint, int64_t epoch)
{
    cv_error ignored;
    cv_safetensors *file = cv_checkpoint_read(checkpoint, &ignored);
    if (!file)
        return false;

    cv_run_position at;
    bool has_position = cv_checkpoint_position(file, &at, &ignored);
    cv_safetensors_free(file);
    return has_position && at.epoch == epoch && at.batch == 0;
}

/* The origin's `best` may be of an epoch that was provisional, or that came after the checkpoint. */
static bool restore_best(const cv_run_folder *folder, const cv_run_folder *origin, const char *resumed,
                         int64_t best_epoch, cv_error *err)
{
    const char *const candidates[] = {origin->best, origin->settled_best, origin->hidden_settled_best, resumed};
    for (int i = 0; i < CV_COUNT(candidates); i++)
        if (candidates[i] && was_saved_at_end_of(candidates[i], best_epoch))
            return cv_run_folder_set_best(folder, candidates[i], err);

    if (!cv_file_exists(folder->best))
        cv_log("note: the best epoch so far, %" PRId64
               ", has no checkpoint beside %s, so there is a best.safetensors only if a later one beats it",
               best_epoch, resumed);
    return true;
}

static bool carry_over(const cv_run_folder *folder, cv_experiment *e, const cv_safetensors *resumed,
                       int64_t earlier_every_n_epochs, cv_error *err)
{
    cv_run_position at;
    if (!cv_checkpoint_position(resumed, &at, err))
        return false;
    cv_run_folder origin;
    if (!find_origin(folder, e, resumed, &origin, err))
        return false;

    if (!start_logs(folder, e->config, &origin, &at, err))
        return false;
    if (at.best_epoch > 0 && !restore_best(folder, &origin, resumed->path, at.best_epoch, err))
        return false;

    unlink(folder->settled_best);
    unlink(folder->hidden_settled_best);

    cv_earlier_part earlier = {
        .checkpoint = resumed->path,
        .at = at,
        .origin = origin.path,
        .every_n_epochs = earlier_every_n_epochs,
    };
    return cv_earlier_epochs_restore(folder, e, &earlier, err);
}

bool cv_run_prepare(const cv_run_folder *folder, cv_experiment *e, const cv_safetensors *resumed, cv_error *err)
{
    remove_unfinished_files(folder);
    int64_t earlier_every_n_epochs = resumed ? cv_earlier_every_n_epochs(folder) : 0;

    cv_short_text data = cv_hash_text(cv_experiment_fingerprint(e));
    if (!cv_config_file_write(folder->config, e->settled_spec, data.text, err))
        return false;

    if (resumed)
        return carry_over(folder, e, resumed, earlier_every_n_epochs, err);

    const cv_run_folder no_origin = {0};
    const cv_run_position beginning = {0};
    return start_logs(folder, e->config, &no_origin, &beginning, err);
}
